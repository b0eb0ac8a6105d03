package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

var (
	errHoldOver    = errors.New("the hold is over")
	errHoldExpired = errcode.Cancelled.Errorf("the held prompt was dropped after %s", queuedTurnExpiry)
)

// checkHolds refuses a turn that would wait behind a held one, or hold a tab too many.
func (e *Engine) checkHolds(t *turn.Turn) error {
	if !t.Continued && !t.Options.Hold {
		return nil
	}
	count := 0
	for _, a := range e.turns.all() {
		if a.place.rank != interactive {
			continue
		}
		other := a.snapshot()
		if !other.NeedsApproval() {
			continue
		}
		count++
		if t.Follows == other.OperationID || t.ConversationID != "" && t.ConversationID == other.ConversationID {
			err := errcode.ConversationHeld.Errorf("the held prompt of the turn %s is still waiting in this conversation", other.OperationID)
			err.Next = "Send that turn (send_held) or drop it (cancel_turn) first, or start a new conversation."
			return err
		}
	}
	if t.Options.Hold && count >= e.options.MaxTabs {
		return errcode.QueueFull.Errorf("%d prompts are held, each in a tab, which is the limit (max_tabs)", count)
	}
	return nil
}

// SendHeld sends a held turn. Repeating it sends nothing more.
func (e *Engine) SendHeld(operationID string) error {
	if e.options.ReadOnly {
		return errcode.PermissionDenied.Errorf("sending is off because W2A_READ_ONLY is set")
	}
	subscription, err := e.turns.Subscribe(operationID)
	if err != nil {
		return err
	}
	if t := subscription.Turn(); !t.Options.Hold {
		return t.Describe(errcode.Invalid("operation_id", "the turn was not made with hold"))
	}
	if subscription.active == nil {
		return nil
	}
	err = e.turns.commit(subscription.active, func(t *turn.Turn) error {
		if !t.NeedsApproval() {
			return errHoldOver
		}
		t.Released = true
		return nil
	})
	if errors.Is(err, errHoldOver) {
		return nil
	}
	return err
}

// hold leaves a prepared prompt in the composer until it is released. It reports
// whether the turn has left the queue, which happens if the user presses Send.
func (s *sender) hold(ctx context.Context) (left bool, err error) {
	err = s.turns.commit(s.active, func(t *turn.Turn) error {
		t.HeldSince, t.TabID, t.Progress = time.Now(), s.tab.ID(), turn.Progress{WaitingFor: turn.WaitHold}
		return nil
	})
	if err != nil {
		return false, err
	}
	watch, stop := context.WithTimeoutCause(ctx, queuedTurnExpiry, errHoldExpired)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop()
	watcher.Go(func() {
		defer stop()
		for t, changed := s.active.watch(); !t.Released; t, changed = s.active.watch() {
			select {
			case <-changed:
			case <-watch.Done():
				return
			}
		}
	})
	err = s.tab.Watch(watch, s.capture, func(body []byte) (bool, error) { return s.claimPress(body) })
	switch t := s.active.snapshot(); {
	case t.Status != turn.Queued:
		return true, err
	case errors.Is(err, ErrSendUnseen):
		s.recoverUnwatchedHold()
		return true, err
	case errcode.TabLost.Is(err):
		err = errcode.Cancelled.Errorf("the held prompt was dropped: %v", err)
	case t.Released && !errcode.DraftInComposer.Is(err):
		err = nil
	}
	return false, errors.Join(err, s.turns.commit(s.active, func(t *turn.Turn) error {
		t.HeldSince = time.Time{}
		return nil
	}))
}

// claimPress takes the user's press of Send as the turn's own send, whatever
// they changed, unless it is another prompt for another conversation.
func (s *sender) claimPress(body []byte) (ours bool, err error) {
	t := s.active.snapshot()
	if send, err := chatgpt.ParseSend(body); err == nil &&
		send.ConversationID != t.ConversationID && t.MatchPrompt(send.Text) == chatgpt.PromptDiffers {
		return false, nil
	}
	return true, s.turns.commit(s.active, func(t *turn.Turn) error {
		if t.CancelRequested {
			return errWithdrawn
		}
		t.Status, t.Sent, t.SentByUser = turn.Sending, errcode.SentUnknown, true
		t.Times.Sending, t.Progress = time.Now(), turn.Progress{WaitingFor: turn.WaitSite}
		t.Warn("you pressed Send yourself")
		return s.turns.checkWrite(s.pacer.CountSend())
	})
}

// recoverUnwatchedHold handles a held prompt that was left in a composer with no
// send gate. The user may have sent it, so the daemon can only look for it. It
// reports false if the daemon stopped before that was stored.
func (r *runner) recoverUnwatchedHold() bool {
	if r.active.snapshot().Status != turn.Queued {
		return true
	}
	return r.turns.commitEventually(r.active, func(t *turn.Turn) error {
		t.Status, t.Sent, t.Times.Sending = turn.Recovering, errcode.SentUnknown, t.HeldSince
		t.Progress = turn.Progress{WaitingFor: turn.WaitSite}
		t.Warn("the daemon could not keep watching the held prompt, so you may have sent it yourself")
		return nil
	}) == nil
}
