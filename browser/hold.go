package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"chatgpt-web2api/internal/bridge"
)

// watcher stands at the gate while a prompt is held for the person to look at.
type watcher struct {
	sending *sending
	claim   func(body []byte) (bool, error)

	// mu makes a claim and the watch's end exclude each other.
	mu            sync.Mutex
	over, claimed bool
}

// Watch implements bridge.Tab.
func (t *tab) Watch(ctx context.Context, wire bridge.Wire, claim func(body []byte) (bool, error)) error {
	w := &watcher{sending: &sending{wire: wire, ruled: make(chan error, 1)}, claim: claim}
	t.watcher.Store(w)
	defer t.watcher.Store(nil)
	t.browser.exempt(t)
	reason := t.awaitPress(ctx, w)
	w.mu.Lock()
	w.over = true
	claimed := w.claimed
	w.mu.Unlock()
	if claimed {
		// The gate rules on the request that it is holding, whatever else happens.
		return <-w.sending.ruled
	}
	return reason
}

// awaitPress returns nil once the press is claimed, or else why the watch ended.
func (t *tab) awaitPress(ctx context.Context, w *watcher) error {
	look := time.NewTicker(relookAfter)
	defer look.Stop()
	for t.currentSending() != w.sending {
		if t.document().typed == "" {
			return errTabLeft
		}
		select {
		case <-look.C:
		case <-ctx.Done():
			return cmp.Or(t.checkUnedited(), context.Cause(ctx))
		case <-t.ctx.Done():
			cause := context.Cause(t.ctx)
			if errors.Is(cause, errTabClosed) || errors.Is(cause, errTabCrashed) || errors.Is(cause, errTabGone) {
				return cause
			}
			// The page may live on, with no gate before it.
			return fmt.Errorf("%w: %w", bridge.ErrSendUnseen, cause)
		}
	}
	return nil
}

// checkUnedited hands a prompt that the person has changed over to them.
func (t *tab) checkUnedited() error {
	ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
	defer cancel()
	facts, err := t.inspect(ctx)
	// A page that does not answer is found out by the next step.
	if edited := err == nil && facts.HasDraft() && facts.Draft != t.document().shown; !edited {
		return nil
	}
	t.with(func(doc *document) { doc.typed, doc.shown = "", "" })
	return bridge.CodeDraft.Errorf("the person changed the held prompt, so it is their draft now")
}

// offerPress asks the watcher, if there is one, whether a send is its turn's.
func (t *tab) offerPress(ctx context.Context, paused *pausedRequest) *sending {
	w := t.watcher.Load()
	if w == nil {
		return nil
	}
	body, err := t.requestBody(ctx, paused)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.over {
		return nil
	}
	ours, claimErr := w.claim(body)
	if err = errors.Join(err, claimErr); err != nil {
		t.browser.log.Warn().Err(err).Msg("the person's send of a held prompt met a fault")
	}
	if claimErr != nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if ours {
		w.claimed, t.sending, t.doc.lastMessageID = true, w.sending, ""
	} else {
		t.doc.typed, t.doc.shown = "", ""
	}
	return t.sending
}

// exempt gives a held tab's place among the leases to another turn.
func (b *Browser) exempt(t *tab) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !t.exempt {
		t.exempt = true
		b.leases.Release(1)
	}
}
