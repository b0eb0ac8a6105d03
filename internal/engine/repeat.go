package engine

import (
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// bind decides which conversation the turn is for, and returns the turn
// before it there, if we have one.
func (e *Engine) bind(t *turn.Turn, request *turn.Request) (previous turn.Turn, err error) {
	t.Fingerprint = t.Digest
	switch {
	case t.ConversationID != "":
		previous, err = e.turns.Latest(turn.Query{ConversationID: t.ConversationID, MaybeSent: true})
		return previous, turn.IgnoreNotFound(err)
	case !request.ContinueSession || request.Session == "":
		return turn.Turn{}, nil
	}
	previous, err = e.turns.Latest(turn.Query{Session: request.Session, MaybeSent: true})
	if err != nil || !turn.Continues(request, &previous) {
		return turn.Turn{}, turn.IgnoreNotFound(err)
	}
	t.ConversationID = previous.ConversationID
	if t.ConversationID == "" {
		t.Follows = previous.OperationID
	}
	// Two sessions that each say "continue" mean different things.
	t.Fingerprint = turn.Digest(t.Digest, request.Session)
	return previous, nil
}

// findRepeat looks for the turn that answers the request in place of a new one.
func (e *Engine) findRepeat(t *turn.Turn, request *turn.Request) (turn.Turn, bool, error) {
	if request.Key != "" {
		earlier, err := e.turns.Latest(turn.Query{OperationID: request.Key})
		if err != nil {
			return turn.Turn{}, false, turn.IgnoreNotFound(err)
		}
		if earlier.Digest != t.Digest && !earlier.Damaged {
			conflict := errcode.KeyConflict.Errorf("operation_id %q was used for a request with other content", request.Key)
			conflict.OperationID = request.Key
			if earlier.Bundle.ID != "" && !earlier.KeyIsFree() {
				conflict.Next = "A file may have changed since. If this is a retry, do not send it again: wait for that operation_id. For a new prompt, use a new one."
			}
			return turn.Turn{}, false, conflict
		}
		// A turn that certainly sent nothing may be tried again with the same key.
		return earlier, !earlier.KeyIsFree(), nil
	}
	query := turn.Query{Fingerprint: t.Fingerprint}
	if t.Fingerprint != t.Digest {
		// The turn that this one would continue may be its own first attempt.
		query = turn.Query{Session: t.Session, MaybeSent: true}
	}
	earlier, err := e.turns.Latest(query)
	if err != nil || earlier.Digest != t.Digest && (!earlier.Damaged || earlier.Fingerprint != t.Fingerprint) {
		return turn.Turn{}, false, turn.IgnoreNotFound(err)
	}
	// If a repair of the answer was sent, the retry rule applies to the repair.
	final, err := e.turns.Final(earlier.OperationID)
	if err != nil {
		return turn.Turn{}, false, err
	}
	if final.Status.Ended() && final.Sent == errcode.SentNo {
		final = earlier
	}
	repeated, err := e.isRetry(&final, request.Retry)
	return earlier, repeated, err
}

// isRetry applies the retry rule to a request that has no key.
func (e *Engine) isRetry(earlier *turn.Turn, markedAsRetry bool) (bool, error) {
	repeat := turn.Repeat{Now: time.Now(), MarkedAsRetry: markedAsRetry, Delivered: e.deliveredAt(earlier)}
	if earlier.Status == turn.Completed {
		last, err := e.turns.Latest(turn.Query{ConversationID: earlier.ConversationID, MaybeSent: true})
		if err != nil {
			return false, err
		}
		repeat.ConversationMovedOn = last.OperationID != earlier.OperationID
	}
	return repeat.IsRetryOf(earlier), nil
}
