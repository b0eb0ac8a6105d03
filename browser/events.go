package browser

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
)

// eventQueue passes a tab's events from the connection's reader, which must never block, to the tab's event loop.
type eventQueue struct {
	arrived chan struct{}

	mu     sync.Mutex
	events []*cdp.Event
	// handled closes when the events that are now in the queue have been handled.
	handled chan struct{}
}

func newEventQueue() *eventQueue {
	return &eventQueue{arrived: make(chan struct{}, 1), handled: make(chan struct{})}
}

// add queues events, and returns a channel that closes when they and all earlier ones have been handled.
func (q *eventQueue) add(events ...*cdp.Event) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.events = append(q.events, events...)
	signal(q.arrived)
	return q.handled
}

func (q *eventQueue) takeAll() (events []*cdp.Event, handled chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	events, handled = q.events, q.handled
	q.events, q.handled = nil, make(chan struct{})
	return events, handled
}

// receive runs on the connection's reader. It handles at once what a blocked
// event loop may be waiting for, and queues the rest in order.
func (t *tab) receive(event *cdp.Event) {
	switch event.Method {
	case "Target.detachedFromTarget":
		t.cancel(errTabClosed)
	case "Inspector.targetCrashed":
		t.cancel(errTabCrashed)
	case "Inspector.detached":
		// A tab that is discarded in place says nothing else, and never answers again.
		var detached proto.InspectorDetached
		if json.Unmarshal(event.Params, &detached) == nil && detached.Reason == "Render process gone." {
			t.cancel(errTabGone)
		}
	case "Page.javascriptDialogOpening":
		t.conn.workers.Go(func() { t.answerDialog(event.Params) })
	case "Page.frameRequestedNavigation":
		var requested struct{ FrameID, Reason string }
		if json.Unmarshal(event.Params, &requested) == nil && requested.FrameID == t.id() {
			t.mu.Lock()
			t.redirecting = requested.Reason != "anchorClick"
			t.mu.Unlock()
		}
	case "Page.frameNavigated":
		if t.replaceDocument(event.Params) {
			t.events.add(event)
		}
	default:
		if strings.HasPrefix(event.Method, "Network.") || strings.HasPrefix(event.Method, "Fetch.") {
			t.events.add(event)
		}
	}
}

// replaceDocument forgets the old page if the event is of the main frame.
func (t *tab) replaceDocument(params json.RawMessage) bool {
	var event struct {
		Frame struct{ ID, URL string }
	}
	if json.Unmarshal(params, &event) != nil || event.Frame.ID != t.id() {
		return false
	}
	next := document{foreign: page.ParseRoute(t.env.config.SiteURL, event.Frame.URL).Foreign()}
	t.mu.Lock()
	// A page that moves on by itself before it has an editor, as a human check does, is still the one that we loaded.
	if old := t.doc; t.redirecting && !t.leaving && !next.foreign && !old.loadedAt.IsZero() && old.editorAt.IsZero() {
		next.loadedAt, next.checkedAt, next.query = time.Now(), time.Now(), old.query
	}
	t.doc, t.leaving, t.redirecting = next, false, false
	t.mu.Unlock()
	if next.foreign {
		signal(t.env.upkeepWanted)
	}
	return true
}

// answerDialog answers a JavaScript dialog. It agrees only to leaving a page, and only when we are the one leaving.
func (t *tab) answerDialog(params json.RawMessage) {
	var dialog proto.PageJavascriptDialogOpening
	err := json.Unmarshal(params, &dialog)
	t.mu.Lock()
	leaving, foreign := t.leaving, t.doc.foreign
	t.mu.Unlock()
	unload := dialog.Type == proto.PageDialogTypeBeforeunload
	if (unload || foreign) && !leaving {
		// The user is closing the tab or has taken it elsewhere, and is there to answer.
		return
	}
	if err := errors.Join(err, t.callBriefly(proto.PageHandleJavaScriptDialog{Accept: unload}, nil)); err != nil {
		t.env.log.Debug().Err(err).Msg("a JavaScript dialog was not answered")
	}
}

// catchUp waits until every event received so far has been handled.
func (t *tab) catchUp(ctx context.Context) error {
	select {
	case <-t.events.add():
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-t.ctx.Done():
		return context.Cause(t.ctx)
	}
}

// handleEvents is the tab's event loop.
func (t *tab) handleEvents() {
	for alive := true; alive; {
		select {
		case <-t.events.arrived:
		case <-t.ctx.Done():
			// What arrived before the end may hold the rest of an answer.
			alive = false
		}
		events, handled := t.events.takeAll()
		for _, event := range events {
			if err := t.handle(event); err != nil && !t.gone() {
				t.env.log.Warn().Err(err).Str("event", event.Method).Msg("a browser event was not handled")
			}
		}
		close(handled)
	}
	cause := context.Cause(t.ctx)
	t.gate.losePage(cause)
	t.conn.remove(t)
	if errors.Is(cause, errTabCrashed) || errors.Is(cause, errTabGone) {
		// A crashed or discarded tab stays in the window unless it is closed.
		t.giveUp(func(route page.Route) bool { return route.OnSite })
	}
	// The cookie of a temporary chat can go now.
	signal(t.env.upkeepWanted)
}

func (t *tab) handle(event *cdp.Event) error {
	switch event.Method {
	case "Fetch.requestPaused":
		return t.gate.handle(event.Params)
	case "Page.frameNavigated":
		// A reload ends a stream with no event of its own.
		t.traffic.losePage()
		t.gate.losePage(errTabLeft)
		return nil
	}
	return t.traffic.handle(event)
}
