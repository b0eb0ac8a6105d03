package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/pacing"
)

const (
	// MaxPreparations is how often a turn is prepared if its tab is lost or its page changes.
	MaxPreparations = 5
	// browserRetryEvery is how often a waiting turn checks whether the browser is back.
	browserRetryEvery = 250 * time.Millisecond
	// At shutdown, a send that has begun gets this long to pass the gate.
	sendGrace = 5 * time.Second
)

// sender takes a queued turn as far as the click on Send.
type sender struct{ *runner }

// send sends the turn and, if its prompt may have left, receives the answer.
func (s *sender) send() outcome {
	if t := s.active.snapshot(); t.Prompt == "" {
		return notSent(errcode.StorageDamaged.Errorf("the turn's prompt is missing from the database"))
	} else if s.active.origin == resumed && time.Since(t.Times.Created) > queuedTurnExpiry {
		return notSent(errcode.Timeout.Errorf("the turn was still queued after %s, most of it with the daemon stopped", queuedTurnExpiry))
	}
	ctx, withdraw := context.WithCancelCause(startingNow(s.ctx))
	defer withdraw(nil)
	defer context.AfterFunc(s.active.cancelled, func() { withdraw(errWithdrawn) })()

	err := s.sendWhenReady(ctx)
	if s.tab == nil {
		if s.ctx.Err() != nil {
			return outcome{}
		}
		return notSent(cmp.Or(context.Cause(ctx), err))
	}
	result := s.afterClick(err)
	s.releaseTab(s.capture.conversationID(), result.status == turn.Completed && s.capture.sawItAll())
	return result
}

// sendWhenReady repeats the steps before the click until it happens. It keeps
// a tab exactly when the turn has left the queue.
func (s *sender) sendWhenReady(ctx context.Context) error {
	waited, err := s.awaitDestination(ctx)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		if err := s.pacer.Check(pacing.Send); err != nil {
			return err
		}
		if err := s.awaitBrowser(ctx, waited || attempt > 1 || s.active.origin == resumed); err != nil {
			return err
		}
		err := s.attempt(ctx)
		repeatable := errors.Is(err, ErrPageChanged) || errcode.TabLost.Is(err) || errcode.BrowserUnavailable.Is(err)
		if s.tab != nil || !repeatable {
			return err
		}
		if attempt == MaxPreparations {
			return errcode.TabLost.Errorf("the page could not be kept ready in %d attempts: %v", attempt, err)
		}
	}
}

// awaitBrowser fails a new turn at once, so that its caller learns what to do.
// A turn that has already been queued waits for the browser to restart.
func (s *sender) awaitBrowser(ctx context.Context, hasWaited bool) error {
	deadline := time.Now().Add(s.options.PageTimeout)
	for {
		if problem := s.browser.Status().Problem; problem != nil {
			s.active.waitFor(turn.WaitBrowser, problem)
		}
		err := s.browser.Ready(ctx)
		if !hasWaited || !errcode.BrowserUnavailable.Is(err) || time.Now().After(deadline) {
			return err
		}
		if err := sleep.For(ctx, browserRetryEvery); err != nil {
			return err
		}
	}
}

// attempt prepares a tab, waits for the pace and presses Send.
func (s *sender) attempt(ctx context.Context) error {
	s.active.waitFor(turn.WaitQueue, nil)
	if err := s.prepareSlots.Acquire(ctx, 1); err != nil {
		return err
	}
	releaseSlot := sync.OnceFunc(func() { s.prepareSlots.Release(1) })
	defer releaseSlot()
	s.active.update(func(t *turn.Turn) { t.Times.Started = cmp.Or(t.Times.Started, time.Now()) })
	destination, draft, err := s.plan(ctx)
	if err != nil {
		return err
	}
	tab, err := s.browser.Lease(ctx, destination)
	if err != nil {
		return err
	}
	s.tab = tab
	err = s.prepareAndSend(ctx, draft, releaseSlot)
	if s.active.snapshot().Status == turn.Queued {
		s.releaseTab(destination.ConversationID, true)
	}
	return err
}

func (s *sender) prepareAndSend(ctx context.Context, draft Draft, releaseSlot func()) error {
	s.active.waitFor(turn.WaitPage, nil)
	if err := s.prepareModel(ctx, draft); err != nil {
		return err
	}
	if err := s.awaitIdleIfGuessing(ctx, s.active.snapshot().ConversationID); err != nil {
		return err
	}
	if t := s.active.snapshot(); t.NeedsApproval() {
		releaseSlot()
		if left, err := s.hold(ctx); left || err != nil {
			return err
		}
	}
	s.active.update(func(t *turn.Turn) {
		t.Times.Prepared, t.Progress = time.Now(), turn.Progress{WaitingFor: turn.WaitPace}
	})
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
		return s.turns.commit(s.active, func(t *turn.Turn) error {
			if t.CancelRequested {
				return errWithdrawn
			}
			if !detach() {
				return context.Cause(ctx)
			}
			t.Status, t.Sent, t.Progress = turn.Sending, errcode.SentUnknown, turn.Progress{WaitingFor: turn.WaitSite}
			t.TabID, t.PreviousPromptID, t.Times.Sending = tabID, lastPromptID, time.Now()
			return s.turns.checkWrite(slot.Use())
		})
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

// A conversation that is being answered is asked about no more often than this.
const idleRecheck = 500 * time.Millisecond

// awaitIdleIfGuessing asks the site whether the conversation is being answered.
// A page that the selectors do not fit may hide its Stop button from us, and a
// prompt sent then would join the running turn.
func (s *sender) awaitIdleIfGuessing(ctx context.Context, conversationID string) error {
	if conversationID == "" || !s.browser.Drift().Redesigned {
		return nil
	}
	for deadline := time.Now().Add(s.options.PageTimeout); time.Now().Before(deadline); {
		if streaming, err := s.site.IsStreaming(ctx, conversationID); err != nil || !streaming {
			return err
		}
		if err := sleep.For(ctx, idleRecheck); err != nil {
			return err
		}
	}
	return errcode.Generating.Errorf("the conversation was still being answered after %s", s.options.PageTimeout)
}
