package engine

import (
	"context"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/pacing"
)

// browserRetryEvery is how often a waiting turn checks whether the browser is back.
const browserRetryEvery = 250 * time.Millisecond

// notReadyError marks an error from awaitBrowser, which has done its own retries. The attempt is not repeated for it.
type notReadyError struct{ error }

func (n notReadyError) Unwrap() error { return n.error }

// awaitQueue waits until the turn may lease a tab. A caller that is waiting hears of a limit before that.
func (s *sender) awaitQueue(ctx context.Context, hasWaited bool) error {
	s.active.waitFor(turn.WaitQueue, nil)
	behind, err := s.awaitDestination(ctx)
	if err != nil {
		return err
	}
	attended := !s.active.snapshot().Unattended
	if attended {
		if err := s.pacer.Check(pacing.Send); err != nil {
			return err
		}
		if err := s.awaitBrowser(ctx, hasWaited || behind); err != nil {
			return notReadyError{err}
		}
		s.active.waitFor(turn.WaitQueue, nil)
	}
	if err := s.queue.awaitTab(ctx, s.active.place); err != nil {
		return err
	}
	t := s.active.snapshot()
	if err := checkWanted(&t); err != nil || attended {
		return err
	}
	if err := s.models.CheckTools(t.Options); err != nil {
		return err
	}
	return s.browser.Ready(ctx)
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
		s.queue.move(s.active.place, parked)
		if err := sleep.For(ctx, idleRecheck); err != nil {
			return err
		}
	}
	return errcode.Generating.Errorf("the conversation was still being answered after %s", s.options.PageTimeout)
}
