package engine

import (
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// requeue gives a turn another start when its prompt provably was not taken: in
// a new conversation if its own was full, or after the limit if nobody waits for it.
func (r *runner) requeue(result outcome) bool {
	t := r.active.snapshot()
	if result.status != turn.Failed || result.sent != errcode.SentNo || t.SentByUser {
		return false
	}
	full := errcode.ConversationFull.Is(result.err) && r.options.rotates(&t) && t.Continued && !t.FoundFull && !t.History.Dependent
	if !full && (!t.Unattended || !canWaitOut(result.err)) {
		return false
	}
	err := r.turns.commitEventually(r.active, func(t *turn.Turn) error {
		t.Status, t.Sent, t.FoundFull = turn.Queued, errcode.SentNo, t.FoundFull || full
		t.HeldSince, t.Progress = time.Time{}, turn.Progress{WaitingFor: turn.WaitQueue}
		t.PromptID, t.PreviousPromptID, t.Times = "", "", turn.Times{Created: t.Times.Created}
		return nil
	})
	switch {
	case err != nil:
		r.log.Error().Err(err).Str("operation_id", t.OperationID).Msg("a turn could not be queued again")
	case full || errcode.ModelAllowance.Is(result.err) && r.models.CheckRefused(r.capture.state().model) != nil:
		// The refused model is on record, so the next attempt takes a fallback or waits.
		r.queue.move(r.active.place, inLine)
	default:
		r.queue.waitOut(r.active.place, result.err, true)
	}
	return err == nil
}
