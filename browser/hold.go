package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
)

// watcher stands at the gate while a prompt is held for the user to look at.
type watcher struct {
	attempt *sendAttempt
	claim   func(body []byte) (bool, error)
}

// Watch implements engine.Tab.
func (l *lease) Watch(ctx context.Context, sink engine.TrafficSink, claim func(body []byte) (bool, error)) error {
	g := l.tab.gate
	w := &watcher{attempt: newSendAttempt(sink, l.tab.document().typed), claim: claim}
	w.attempt.byUser = true
	g.setWatcher(w)
	l.freeSlot()
	l.setHeld(true)
	reason := l.awaitUserPress(ctx, w)
	g.setWatcher(nil)
	if g.currentSend() == w.attempt {
		// The gate decides on the request that it is holding, whatever else happens.
		<-w.attempt.finished.Done()
		l.afterSend()
		return w.attempt.result
	}
	// At a shutdown the prompt stays on show. The turn knows that the user may send it.
	if !errors.Is(reason, engine.ErrSendUnseen) {
		l.setHeld(false)
	}
	return reason
}

func (l *lease) setHeld(held bool) {
	ctx, cancel := context.WithTimeout(l.tab.ctx, callTimeout)
	defer cancel()
	// A page that does not answer is found out by the next step.
	if err := l.tab.run(ctx, nil, "setPromptHeld", held); err != nil {
		l.env.log.Debug().Err(err).Msg("the page was not told of a held prompt")
	}
}

// awaitUserPress returns nil once the press is claimed, or else why the watch ended.
func (l *lease) awaitUserPress(ctx context.Context, w *watcher) error {
	t := l.tab
	look := time.NewTicker(relookAfter)
	defer look.Stop()
	for t.gate.currentSend() != w.attempt {
		if t.document().typed.text == "" {
			return errTabLeft
		}
		select {
		case <-look.C:
		case <-ctx.Done():
			return cmp.Or(l.checkUnedited(), context.Cause(ctx))
		case <-t.ctx.Done():
			cause := context.Cause(t.ctx)
			if errors.Is(cause, errTabClosed) || errors.Is(cause, errTabCrashed) || errors.Is(cause, errTabGone) {
				return cause
			}
			// The page may live on, with no gate before it.
			return fmt.Errorf("%w: %w", engine.ErrSendUnseen, cause)
		}
	}
	return nil
}

// checkUnedited leaves a prompt that the user has changed to them.
func (l *lease) checkUnedited() error {
	ctx, cancel := context.WithTimeout(l.tab.ctx, callTimeout)
	defer cancel()
	snapshot, err := l.tab.inspect(ctx)
	// A page that does not answer is found out by the next step.
	if err != nil || !snapshot.HasDraft() {
		return nil
	}
	if _, whole := ownText(l.tab.document(), snapshot); whole {
		return nil
	}
	l.tab.with(func(doc *document) { doc.typed = prompt{} })
	l.c.text.files = nil
	return errcode.DraftInComposer.Errorf("you changed the held prompt, so it is your draft now")
}

func (g *gate) setWatcher(w *watcher) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.watcher = w
}

// offerToWatcher asks the held turn whether the user's send is its own. It needs the lock.
func (g *gate) offerToWatcher(body []byte) *sendAttempt {
	ours, err := g.watcher.claim(body)
	switch {
	case err != nil:
		g.tab.env.log.Warn().Err(err).Msg("the user's send of a held prompt was not stored, so it is blocked")
	case ours:
		g.send.Store(g.watcher.attempt)
	default:
		g.tab.with(func(doc *document) { doc.typed = prompt{} })
	}
	return g.currentSend()
}
