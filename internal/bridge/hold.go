package bridge

import (
	"context"
	"errors"
	"slices"
	"time"

	"chatgpt-web2api/internal/chatgpt"
)

// WaitHold is a prepared prompt's wait for SendHeld, Cancel or the person.
const WaitHold Wait = "hold"

const howToEndHold = "Nothing is sent yet: the prompt is held in the composer of the daemon's tab, for the person to look at. " +
	"Send it (send_held, or POST /v1/turns/{operation_id}/send) or drop it (cancel_turn, or POST /v1/turns/{operation_id}/cancel)."

var (
	errHoldOver    = errors.New("the hold is over")
	errHoldExpired = CodeCancelled.Errorf("the held prompt was dropped after %s", queuedTurnExpiry)
)

// OnHold reports whether the turn's prompt is in a composer, waiting for a word.
func (t *Turn) OnHold() bool { return t.Progress.WaitingFor == WaitHold && t.willHold() }

func (t *Turn) willHold() bool { return t.Status == Queued && t.Options.Hold && !t.Released }

// checkHolds refuses a turn that would wait behind a held one, or hold a tab too many.
func (b *Bridge) checkHolds(turn *Turn) error {
	count := 0
	for _, l := range b.activeTurns() {
		other := l.snapshot()
		if !other.willHold() {
			continue
		}
		count++
		if turn.Follows == other.OperationID || turn.ConversationID != "" && turn.ConversationID == other.ConversationID {
			err := CodeHeld.Errorf("the conversation's composer has the held prompt of the turn %s", other.OperationID)
			err.Next = "Send that turn (send_held) or drop it (cancel_turn) first, or start a new conversation."
			return err
		}
	}
	if turn.Options.Hold && count >= b.config.MaxTabs {
		return CodeQueueFull.Errorf("%d prompts are held, each in a tab, which is the limit (max_tabs)", count)
	}
	return nil
}

// SendHeld lets a held turn go. Repeating it sends nothing more.
func (b *Bridge) SendHeld(operationID string) error {
	if b.config.ReadOnly {
		return CodePermissionDenied.Errorf("sending is off because W2A_READ_ONLY is set")
	}
	subscription, err := b.Subscribe(operationID)
	if err != nil {
		return err
	}
	if turn := subscription.Turn(); !turn.Options.Hold {
		return turn.describe(Invalid("operation_id", "the turn was not made with hold"))
	}
	if subscription.live == nil {
		return nil
	}
	err = subscription.live.commit(b.journal, func(turn *Turn) error {
		if !turn.willHold() {
			return errHoldOver
		}
		turn.Released = true
		return nil
	})
	if errors.Is(err, errHoldOver) {
		return nil
	}
	return err
}

// WaitHeld is Wait, but returns as soon as the turn is on hold.
func (s *Subscription) WaitHeld(ctx context.Context) (Turn, error) {
	for s.live != nil && ctx.Err() == nil {
		turn, changed := s.live.watch()
		if turn.OnHold() {
			return turn, nil
		}
		if !turn.willHold() || s.await(ctx, changed) != nil {
			break
		}
	}
	return s.Wait(ctx)
}

// hold keeps a prepared turn on show until it is released. It reports whether
// the turn has left the queue meanwhile, which the person's own press does.
func (b *Bridge) hold(ctx context.Context, l *live, c *capture, tab Tab) (left bool, err error) {
	err = l.commit(b.journal, func(turn *Turn) error {
		turn.HeldSince, turn.TabID, turn.Progress = time.Now(), tab.ID(), Progress{WaitingFor: WaitHold}
		return nil
	})
	if err != nil {
		return false, err
	}
	watch, stop := context.WithTimeoutCause(ctx, queuedTurnExpiry, errHoldExpired)
	defer stop()
	b.workers.Go(func() {
		defer stop()
		for turn, changed := l.watch(); !turn.Released; turn, changed = l.watch() {
			select {
			case <-changed:
			case <-watch.Done():
				return
			}
		}
	})
	err = tab.Watch(watch, c, func(body []byte) (bool, error) { return b.claimPress(l, body) })
	switch turn := l.snapshot(); {
	case turn.Status != Queued:
		return true, err
	case errors.Is(err, ErrSendUnseen):
		l.update(doubtHold)
		return true, err
	case CodeTabLost.Is(err):
		err = CodeCancelled.Errorf("the held prompt was dropped: %v", err)
	case turn.Released && !CodeDraft.Is(err):
		err = nil
	}
	return false, errors.Join(err, l.commit(b.journal, func(turn *Turn) error {
		turn.HeldSince = time.Time{}
		return nil
	}))
}

// claimPress takes the person's press of Send as the turn's own send, whatever
// they changed, unless it is another prompt for another conversation.
func (b *Bridge) claimPress(l *live, body []byte) (ours bool, err error) {
	turn := l.snapshot()
	if send, err := chatgpt.ParseSend(body); err == nil &&
		send.ConversationID != turn.ConversationID && turn.matchPrompt(send.Text) == chatgpt.PromptDiffers {
		return false, nil
	}
	return true, l.commit(b.journal, func(turn *Turn) error {
		if turn.CancelRequested {
			return errWithdrawn
		}
		turn.Status, turn.Sent, turn.SentByPerson = Sending, SentUnknown, true
		turn.Times.Sending, turn.Progress = time.Now(), Progress{WaitingFor: WaitSite}
		turn.warn("the person pressed Send")
		return b.pacer.CountSend()
	})
}

// doubtHold is for a held prompt that was left in a composer with no gate
// before it. The person may have sent it, so it can only be looked for.
func doubtHold(turn *Turn) {
	if turn.Status == Queued && !turn.HeldSince.IsZero() {
		turn.Status, turn.Sent, turn.Times.Sending = Recovering, SentUnknown, turn.HeldSince
		turn.warn("the daemon lost sight of the held prompt, which the person may have sent")
	}
}

// queuedAhead counts the turns that will be sent before l.
func (b *Bridge) queuedAhead(l *live) (count int) {
	active := b.activeTurns()
	for _, other := range active[:max(0, slices.Index(active, l))] {
		if turn := other.snapshot(); turn.Status == Queued && !turn.willHold() {
			count++
		}
	}
	return count
}
