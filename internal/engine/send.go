package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/pacing"
)

const (
	// MaxPreparations is how often a turn is prepared if its tab is lost or its page changes.
	MaxPreparations = 5
	// At shutdown, a send that has begun gets this long to pass the gate.
	sendGrace = 5 * time.Second
)

var errExpired = errcode.Expired.Errorf("the batch ended before this item was sent")

// checkWanted refuses a turn that is cancelled or has expired. It goes by the
// clock, because a timer stands still while the machine sleeps.
func checkWanted(t *turn.Turn) error {
	switch {
	case t.CancelRequested:
		return errWithdrawn
	case !t.Expires.IsZero() && !time.Now().Before(t.Expires.Round(0)):
		return errExpired
	}
	return nil
}

// sender takes a queued turn as far as the click on Send.
type sender struct{ *runner }

// send sends the turn and, if its prompt may have left, receives the answer.
func (s *sender) send() outcome {
	t := s.active.snapshot()
	if t.Prompt == "" {
		return notSent(errcode.StorageDamaged.Errorf("the turn's prompt is missing from the database"))
	} else if s.active.tooOld {
		return notSent(errcode.Timeout.Errorf("the turn was still queued, and the daemon had been stopped for over %s", queuedTurnExpiry))
	}
	ctx, withdraw := context.WithCancelCause(startingNow(s.ctx))
	defer withdraw(nil)
	defer context.AfterFunc(s.active.cancelled, func() { withdraw(errWithdrawn) })()
	if !t.Expires.IsZero() {
		defer time.AfterFunc(time.Until(t.Expires), func() { withdraw(errExpired) }).Stop()
	}

	err := s.sendWhenReady(ctx)
	if s.tab == nil {
		if s.ctx.Err() != nil {
			return outcome{}
		}
		return notSent(cmp.Or(context.Cause(ctx), err))
	}
	s.queue.move(s.active.place, unconfirmed)
	result := s.afterClick(err)
	s.releaseTab(s.capture.conversationID(), result.status == turn.Completed && s.capture.sawItAll())
	return result
}

// sendWhenReady repeats the steps before the click until it happens. It keeps
// a tab exactly when the turn has left the queue.
func (s *sender) sendWhenReady(ctx context.Context) error {
	waited := s.active.origin == resumed
	for failures := 0; ; waited = true {
		err := s.attempt(ctx, waited)
		lostPage := errors.Is(err, ErrPageChanged) || errcode.TabLost.Is(err) || errcode.BrowserUnavailable.Is(err)
		switch {
		case s.tab != nil || ctx.Err() != nil:
			return err
		case canWaitOut(err) && s.active.snapshot().Unattended:
			s.forgetPreparation()
			s.queue.waitOut(s.active.place, err, false)
			// The next attempt may need the site or the disk before it asks for a tab, so the wait is here.
			if err := s.queue.awaitTab(ctx, s.active.place); err != nil {
				return err
			}
			continue
		case errors.Is(err, errGiveWay):
			s.forgetPreparation()
		case !lostPage || errors.As(err, new(notReadyError)):
			return err
		default:
			if failures++; failures == MaxPreparations {
				return errcode.TabLost.Errorf("the page could not be kept ready in %d attempts: %v", failures, err)
			}
		}
		s.queue.move(s.active.place, inLine)
	}
}

// forgetPreparation makes the coming wait count as time in the queue.
func (s *sender) forgetPreparation() {
	s.active.update(func(t *turn.Turn) { t.Times = turn.Times{Created: t.Times.Created} })
}

// attempt prepares a tab, waits for the pace and presses Send.
func (s *sender) attempt(ctx context.Context, hasWaited bool) error {
	if err := s.awaitQueue(ctx, hasWaited); err != nil {
		return err
	}
	s.active.update(func(t *turn.Turn) { t.Times.Started = cmp.Or(t.Times.Started, time.Now()) })
	if err := s.addBundle(); err != nil {
		return err
	}
	destination, draft, err := s.plan(ctx)
	if err != nil {
		return err
	}
	tab, err := s.browser.Lease(ctx, destination)
	if err != nil {
		return err
	}
	s.tab = tab
	err = s.prepareAndSend(ctx, draft)
	if t := s.active.snapshot(); t.Status == turn.Queued {
		s.releaseTab(destination.ConversationID, true)
		if t.Unattended && ctx.Err() == nil && !canWaitOut(err) && !errors.Is(err, errGiveWay) {
			s.queue.noteFailure(err)
		}
	}
	return err
}

func (s *sender) prepareAndSend(ctx context.Context, draft Draft) error {
	s.active.waitFor(turn.WaitPage, nil)
	if err := s.prepareModel(ctx, draft); err != nil {
		return err
	}
	if err := s.awaitIdleIfGuessing(ctx, s.active.snapshot().ConversationID); err != nil {
		return err
	}
	if t := s.active.snapshot(); t.NeedsApproval() {
		s.queue.hold(s.active.place)
		if left, err := s.hold(ctx); left || err != nil {
			return err
		}
	}
	s.active.update(func(t *turn.Turn) {
		t.Times.Prepared, t.Progress = time.Now(), turn.Progress{WaitingFor: turn.WaitPace}
	})
	if err := s.queue.awaitSlot(ctx, s.active.place); err != nil {
		return err
	}
	if err := s.capture.checkModel(); err != nil {
		return err
	}
	slot, err := s.pacer.WaitSend(ctx)
	if err != nil {
		return err
	}
	defer slot.Release()
	s.active.waitFor(turn.WaitPage, nil)
	return s.click(ctx, slot)
}

// click has the tab press Send. A cancel or a shutdown interrupts the tab only
// until it commits: after that, it would leave the send in doubt.
func (s *sender) click(ctx context.Context, slot *pacing.Slot) error {
	sendCtx, interrupt := context.WithCancelCause(context.WithoutCancel(ctx))
	defer interrupt(nil)
	// detach reports false if the tab has been interrupted already.
	detach := sync.OnceValue(context.AfterFunc(ctx, func() { interrupt(context.Cause(ctx)) }))
	defer detach()
	defer context.AfterFunc(s.ctx, func() { time.AfterFunc(sendGrace, func() { interrupt(nil) }) })()
	tabID := s.tab.ID()
	return s.tab.Send(sendCtx, s.capture, func(lastPromptID string) error {
		if err := cmp.Or(s.queue.check(s.active.place), s.capture.checkModel()); err != nil {
			return err
		}
		return s.turns.commit(s.active, func(t *turn.Turn) error {
			if err := checkWanted(t); err != nil {
				return err
			}
			if !detach() {
				return context.Cause(ctx)
			}
			t.Status, t.Sent, t.Progress = turn.Sending, errcode.SentUnknown, turn.Progress{WaitingFor: turn.WaitSite}
			t.TabID, t.PreviousPromptID, t.Times.Sending = tabID, lastPromptID, time.Now()
			err := slot.Use()
			if err == nil && t.Batch != "" {
				err = s.queue.batchBudget.CountSend()
			}
			return s.turns.checkWrite(err)
		}, func(*turn.Turn) { s.queue.noteClick(s.active.place) })
	})
}

// afterClick follows a turn that was committed to sending.
func (s *sender) afterClick(sendErr error) outcome {
	passed, blocked := s.capture.gateResult(sendErr != nil)
	if !passed && !errors.Is(sendErr, ErrSendUnseen) && (s.discard(s.tab) || errors.Is(sendErr, ErrNotClicked)) {
		return notSent(cmp.Or(blocked, sendErr))
	}
	if !passed {
		s.log.Warn().AnErr("cause", cmp.Or(sendErr, blocked)).Str("operation_id", s.active.snapshot().OperationID).
			Msg("it is not known whether the prompt left")
		s.capture.Lost(ErrSendUnseen)
	}
	return s.receive()
}
