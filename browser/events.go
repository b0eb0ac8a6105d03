package browser

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
)

// receive runs on the connection's reader. It handles at once what a blocked
// event loop may be waiting for, and queues the rest in order.
func (t *tab) receive(event *cdp.Event) {
	switch event.Method {
	case "Target.detachedFromTarget":
		t.cancel(errTabClosed)
		return
	case "Inspector.targetCrashed":
		t.cancel(errTabCrashed)
		return
	case "Inspector.detached":
		// A tab that is discarded in place says nothing else, and never answers again.
		var detached proto.InspectorDetached
		if json.Unmarshal(event.Params, &detached) == nil && detached.Reason == "Render process gone." {
			t.cancel(errTabGone)
		}
		return
	case "Page.javascriptDialogOpening":
		t.conn.workers.Go(func() { t.answerDialog(event.Params) })
		return
	case "Page.frameNavigated":
		if !t.replaceDocument(event.Params) {
			return
		}
	default:
		if !strings.HasPrefix(event.Method, "Network.") && !strings.HasPrefix(event.Method, "Fetch.") {
			return
		}
	}
	t.mu.Lock()
	t.mailbox = append(t.mailbox, event)
	t.mu.Unlock()
	signal(t.arrived)
}

// replaceDocument forgets the old page if the event is of the main frame.
func (t *tab) replaceDocument(params json.RawMessage) bool {
	var event struct {
		Frame struct{ ID, URL string }
	}
	if json.Unmarshal(params, &event) != nil || event.Frame.ID != string(t.target) {
		return false
	}
	foreign := page.ParseRoute(t.browser.config.SiteURL, event.Frame.URL).Foreign()
	t.mu.Lock()
	t.doc, t.leaving = document{foreign: foreign}, false
	t.mu.Unlock()
	if foreign {
		t.browser.requestUpkeep()
	}
	return true
}

// answerDialog agrees only to leaving a page, and only when we are the one leaving.
func (t *tab) answerDialog(params json.RawMessage) {
	var dialog proto.PageJavascriptDialogOpening
	err := json.Unmarshal(params, &dialog)
	t.mu.Lock()
	leaving, foreign := t.leaving, t.doc.foreign
	t.mu.Unlock()
	unload := dialog.Type == proto.PageDialogTypeBeforeunload
	if (unload || foreign) && !leaving {
		// The person is closing the tab or has taken it elsewhere, and is there to answer.
		return
	}
	ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
	defer cancel()
	if err := errors.Join(err, t.call(ctx, proto.PageHandleJavaScriptDialog{Accept: unload}, nil)); err != nil {
		t.browser.log.Debug().Err(err).Msg("a JavaScript dialog was not answered")
	}
}

// catchUp waits until every event received so far has been handled.
func (t *tab) catchUp(ctx context.Context) error {
	t.mu.Lock()
	caughtUp := t.caughtUp
	t.mu.Unlock()
	signal(t.arrived)
	select {
	case <-caughtUp:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-t.ctx.Done():
		return context.Cause(t.ctx)
	}
}

func (t *tab) handleEvents() {
	for alive := true; alive; {
		select {
		case <-t.arrived:
		case <-t.ctx.Done():
			// What arrived before the end may hold the rest of an answer.
			alive = false
		}
		t.mu.Lock()
		events, caughtUp := t.mailbox, t.caughtUp
		t.mailbox, t.caughtUp = nil, make(chan struct{})
		t.mu.Unlock()
		for _, event := range events {
			if err := errors.Join(t.handle(event), t.notePageRequest(event)); err != nil && t.ctx.Err() == nil {
				t.browser.log.Warn().Err(err).Str("event", event.Method).Msg("a browser event was not handled")
			}
		}
		close(caughtUp)
	}
	cause := context.Cause(t.ctx)
	t.loseTraffic(cause)
	t.conn.mu.Lock()
	delete(t.conn.tabs, t.session)
	t.conn.mu.Unlock()
	if errors.Is(cause, errTabCrashed) || errors.Is(cause, errTabGone) {
		// A crashed or discarded tab leaves a husk.
		t.giveUp(func(route page.Route) bool { return route.OnSite })
	}
	t.browser.forget(t)
}
