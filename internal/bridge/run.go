package bridge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"chatgpt-web2api/pacing"
)

const (
	// Preparing is repeated this often when a tab is lost or a page changes.
	maxPreparations = 5
	// How often a turn asks again for a browser that went away under it.
	browserRetryEvery = 250 * time.Millisecond
	// At shutdown, a send that has begun gets this long to pass the gate.
	sendGrace = 5 * time.Second
)

// outcome is how a turn ends. The zero value leaves it for the next start.
type outcome struct {
	status Status
	// sent, when set, corrects what the turn knew.
	sent   Sent
	err    error
	cancel CancelOutcome
}

func notSent(err error) outcome {
	if CodeCancelled.Is(err) {
		return outcome{status: Cancelled, sent: SentNo, err: err, cancel: Withdrawn}
	}
	return outcome{status: Failed, sent: SentNo, err: err}
}

var errWithdrawn = CodeCancelled.Errorf("the turn was withdrawn before sending")

// run takes a turn from wherever it is to its end.
func (b *Bridge) run(l *live) {
	c := newCapture(b, l)
	var result outcome
	if l.snapshot().Status == Queued {
		result = b.deliver(l, c)
	} else {
		result = b.follow(l, c, nil)
	}
	if b.requeueIfFull(l, result) {
		c.close()
		b.run(l)
		return
	}
	result = b.conclude(l, c, result)
	c.close()
	if result.status != "" {
		b.finish(l, c, result)
	}
}

// deliver takes a queued turn through the browser.
func (b *Bridge) deliver(l *live, c *capture) outcome {
	if l.origin == resumed && time.Since(l.snapshot().Times.Created) > queuedTurnExpiry {
		return notSent(CodeTimeout.Errorf("the turn was still queued after %s, most of it with the daemon down", queuedTurnExpiry))
	}
	ctx, withdraw := context.WithCancelCause(b.ctx)
	defer withdraw(nil)
	defer context.AfterFunc(l.cancelled, func() { withdraw(errWithdrawn) })()

	tab, err := b.sendWhenReady(ctx, l, c)
	if tab == nil {
		if b.ctx.Err() != nil {
			return outcome{}
		}
		return notSent(cmp.Or(context.Cause(ctx), err))
	}
	result := b.afterClick(l, c, tab, err)
	tab.Release(c.conversationID(), result.status == Completed && c.sawItAll())
	return result
}

// sendWhenReady repeats the steps before the click until it happens. It
// returns a tab exactly when the turn was committed to sending.
func (b *Bridge) sendWhenReady(ctx context.Context, l *live, c *capture) (Tab, error) {
	patient := l.origin == resumed
	waited, err := b.awaitPlace(ctx, l)
	if err != nil {
		return nil, err
	}
	patient = patient || waited
	for attempt := 1; ; attempt++ {
		if err := b.pacer.Check(pacing.Send); err != nil {
			return nil, err
		}
		if err := b.awaitBrowser(ctx, l, patient); err != nil {
			return nil, err
		}
		patient = true
		tab, err := b.attempt(ctx, l, c)
		repeatable := errors.Is(err, ErrPageChanged) || CodeTabLost.Is(err) || CodeBrowserUnavailable.Is(err)
		if tab != nil || !repeatable {
			return tab, err
		}
		if attempt == maxPreparations {
			return nil, CodeTabLost.Errorf("the page could not be kept ready in %d attempts: %v", attempt, err)
		}
	}
}

// awaitBrowser fails a fresh turn at once, so that its caller hears what the
// person must do. One that has already waited outlasts a browser's restart.
func (b *Bridge) awaitBrowser(ctx context.Context, l *live, patient bool) error {
	deadline := time.Now().Add(b.config.PageTimeout)
	for {
		if problem := b.browser.Status().Problem; problem != nil {
			l.waitFor(WaitBrowser, problem)
		}
		err := b.browser.Ready(ctx)
		if !patient || !CodeBrowserUnavailable.Is(err) || time.Now().After(deadline) {
			return err
		}
		if err := sleep(ctx, browserRetryEvery); err != nil {
			return err
		}
	}
}

// attempt prepares a tab, waits for the pace and presses Send.
func (b *Bridge) attempt(ctx context.Context, l *live, c *capture) (Tab, error) {
	l.waitFor(WaitQueue, nil)
	if err := b.readyRoom.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	leaveRoom := sync.OnceFunc(func() { b.readyRoom.Release(1) })
	defer leaveRoom()
	l.update(func(turn *Turn) { turn.Times.Started = cmp.Or(turn.Times.Started, time.Now()) })
	place, draft, err := b.plan(ctx, l)
	if err != nil {
		return nil, err
	}
	tab, err := b.browser.Lease(ctx, place)
	if err != nil {
		return nil, err
	}
	err = b.prepareAndSend(ctx, l, c, tab, draft, leaveRoom)
	if l.snapshot().Status == Queued {
		tab.Release(place.ConversationID, true)
		return nil, err
	}
	return tab, err
}

func (b *Bridge) prepareAndSend(ctx context.Context, l *live, c *capture, tab Tab, draft Draft, leaveRoom func()) error {
	l.waitFor(WaitPage, nil)
	if err := b.prepareChoice(ctx, l, tab, draft); err != nil {
		return err
	}
	if err := b.awaitIdleIfGuessing(ctx, l.snapshot().ConversationID); err != nil {
		return err
	}
	if turn := l.snapshot(); turn.willHold() {
		leaveRoom()
		if left, err := b.hold(ctx, l, c, tab); left || err != nil {
			return err
		}
	}
	l.update(func(turn *Turn) { turn.Times.Prepared, turn.Progress = time.Now(), Progress{WaitingFor: WaitPace} })
	slot, err := b.pacer.WaitSend(ctx)
	if err != nil {
		return err
	}
	defer slot.Release()

	// Neither a cancel nor a shutdown interrupts the click: each would leave it in doubt.
	sendCtx, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(b.ctx, func() { time.AfterFunc(sendGrace, abandon) })()
	return tab.Send(sendCtx, c, func(lastPromptID string) error {
		return l.commit(b.journal, func(turn *Turn) error {
			if turn.CancelRequested {
				return errWithdrawn
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			turn.Status, turn.Sent, turn.Progress = Sending, SentUnknown, Progress{WaitingFor: WaitSite}
			turn.TabID, turn.PreviousPromptID, turn.Times.Sending = tab.ID(), lastPromptID, time.Now()
			return slot.Use()
		})
	})
}

// afterClick follows a turn that was committed to sending.
func (b *Bridge) afterClick(l *live, c *capture, tab Tab, sendErr error) outcome {
	passed, blocked := c.ruling(sendErr != nil)
	if !passed && !errors.Is(sendErr, ErrSendUnseen) && (b.discard(tab) || errors.Is(sendErr, ErrNotClicked)) {
		return notSent(cmp.Or(blocked, sendErr))
	}
	if !passed {
		b.log.Warn().AnErr("cause", cmp.Or(sendErr, blocked)).Str("operation_id", l.snapshot().OperationID).
			Msg("it is not known whether the prompt left")
		c.Lost(ErrSendUnseen)
	}
	return b.follow(l, c, tab)
}

// discard reports whether the tab is gone for certain. Until then its page
// could still repeat a request, so nothing may be called unsent.
func (b *Bridge) discard(tab Tab) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(b.ctx), sendGrace)
	defer cancel()
	err := tab.Discard(ctx)
	if err != nil {
		b.log.Warn().Err(err).Msg("a tab could not be closed")
	}
	return err == nil
}

// finish stores the turn's end, and only then tells its subscribers.
func (b *Bridge) finish(l *live, c *capture, result outcome) {
	answer, conversationID := c.answer(), c.conversationID()
	b.mu.Lock()
	defer b.mu.Unlock()
	l.update(func(turn *Turn) {
		turn.Status, turn.Sent, turn.Cancel = result.status, cmp.Or(result.sent, turn.Sent), result.cancel
		turn.Answer, turn.ConversationID = answer, conversationID
		turn.Progress, turn.Times.Ended = Progress{}, time.Now()
		if result.err != nil {
			turn.Error = turn.describe(result.err)
		}
		if err := b.journal.SaveTurn(*turn); err != nil {
			b.log.Error().Err(err).Str("operation_id", turn.OperationID).Msg("the end of a turn was not stored")
		}
		b.usage.countEnd(turn)
		b.noteTurn(turn, l.origin == submitted)
		entry := b.log.Info().Str("operation_id", turn.OperationID).Str("status", string(turn.Status)).Str("sent", string(turn.Sent))
		if turn.Error != nil {
			// The message stays out: it may quote the site or the caller.
			entry = entry.Str("code", string(turn.Error.Code))
		}
		entry.Dur("took_ms", turn.Times.Ended.Sub(turn.Times.Created)).Msg("turn ended")
	})
	b.active = slices.DeleteFunc(b.active, func(other *live) bool { return other == l })
	l.cancel()
	close(l.done)
}
