package browser

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

var (
	errTabClosed  = bridge.CodeTabLost.Errorf("the tab was closed")
	errTabCrashed = bridge.CodeTabLost.Errorf("the tab crashed")
	errTabGone    = bridge.CodeTabLost.Errorf("the tab was closed or discarded")
	errTabLeft    = bridge.CodeTabLost.Errorf("the tab was reloaded or taken to another page")
)

// tab is one background tab of ours.
type tab struct {
	browser *Browser
	conn    *connection
	target  proto.TargetTargetID
	session proto.TargetSessionID
	// ctx ends when the tab is closed, crashes or is let go, or the connection is lost.
	ctx    context.Context
	cancel context.CancelCauseFunc

	// The pool's books, under the Browser's lock.
	books

	// place is where the lease is for. Only its holder uses it.
	place bridge.Place
	// exchanges and inFlight belong to the event loop.
	exchanges map[proto.NetworkRequestID]*exchange
	inFlight  map[proto.NetworkRequestID]bridge.FailedRequest
	arrived   chan struct{}
	watcher   atomic.Pointer[watcher]

	mu      sync.Mutex
	mailbox []*cdp.Event
	// caughtUp closes when the events now in the mailbox have been handled.
	caughtUp chan struct{}
	doc      document
	sending  *sending
	// leaving: a navigation that we began is under way.
	leaving bool
}

// document is what is known of the page that a tab has loaded.
type document struct {
	// seen is the last look at the page, until the next call to it.
	seen   *page.Facts
	seenAt time.Time

	library    proto.RuntimeRemoteObjectID
	configured configuration
	// loadedAt is zero unless we loaded the page and nothing has outdated it.
	loadedAt time.Time
	// refusal is the site's answer when the page could not read its conversation.
	refusal error
	// typed is our text while it may be in the composer, and shown is how the editor gave it back.
	typed, shown string
	setUp        setUp
	picked       picked
	// query is what we loaded the page with.
	query string
	// lastMessageID is the conversation's end, if a read has shown it since our last send.
	lastMessageID string
	// ownEndUntil is how long the socket may still announce our own turn's end.
	ownEndUntil time.Time

	signedIn, limitReported bool
	// foreign: it is another site's. personSent: the last prompt sent from it was the person's.
	foreign, personSent bool
}

// openTab makes a blank tab without taking the person's focus.
func (b *Browser) openTab(c *connection, watched bool) (*tab, error) {
	var created proto.TargetCreateTargetResult
	if err := c.ask(proto.TargetCreateTarget{URL: "about:blank", Background: true}, &created); err != nil {
		return nil, err
	}
	return b.attach(c, created.TargetID, watched)
}

// attach takes over a tab, or gives it up if it does not answer: a crashed page,
// or a dialog opened before we came, cannot be mended. A watched tab's traffic
// is followed and its sends are gated.
func (b *Browser) attach(c *connection, target proto.TargetTargetID, watched bool) (*tab, error) {
	var attached proto.TargetAttachToTargetResult
	if err := c.ask(proto.TargetAttachToTarget{TargetID: target, Flatten: true}, &attached); err != nil {
		return nil, asTabLost(err)
	}
	t := &tab{
		browser: b, conn: c, target: target, session: attached.SessionID,
		exchanges: map[proto.NetworkRequestID]*exchange{}, arrived: make(chan struct{}, 1), caughtUp: make(chan struct{}),
	}
	t.ctx, t.cancel = context.WithCancelCause(c.ctx)
	c.mu.Lock()
	if c.ctx.Err() == nil {
		c.tabs[t.session] = t
		c.workers.Go(t.handleEvents)
	}
	c.mu.Unlock()

	// Without focus emulation a background tab drops clicks and slows its timers.
	setUp := []proto.Request{proto.InspectorEnable{}, proto.PageEnable{}, proto.EmulationSetFocusEmulationEnabled{Enabled: true}}
	if watched {
		setUp = append(setUp, networkEnable(), gateEnable(b.config.SiteURL))
	}
	ctx, cancel := context.WithTimeoutCause(t.ctx, callTimeout, bridge.CodeTabLost.Errorf("the tab does not answer"))
	defer cancel()
	for _, request := range setUp {
		if err := t.call(ctx, request, nil); err != nil {
			t.giveUp(func(route page.Route) bool { return watched && route.OnSite || showsNoChat(route) })
			return nil, asTabLost(err)
		}
	}
	return t, nil
}

// asTabLost gives a code to the browser's refusal of a call about a tab.
func asTabLost(err error) error {
	if _, refused := errors.AsType[*cdp.Error](err); refused {
		return bridge.CodeTabLost.Errorf("the tab could not be used: %v", err)
	}
	return err
}

func (t *tab) call(ctx context.Context, request proto.Request, result any) error {
	t.with(func(doc *document) { doc.seen = nil })
	ctx, cancel := joined(ctx, t.ctx)
	defer cancel()
	err := t.conn.call(ctx, t.session, request, result)
	if errors.Is(err, cdp.ErrSessionNotFound) {
		return errTabClosed
	}
	return err
}

// close closes the tab. Target.closeTarget, unlike Page.close, asks the page nothing.
func (t *tab) close() { t.part(proto.TargetCloseTarget{TargetID: t.target}) }

// letGo leaves the tab to the person.
func (t *tab) letGo() { t.part(proto.TargetDetachFromTarget{SessionID: t.session}) }

func (t *tab) part(request proto.Request) {
	t.cancel(errTabClosed)
	if err := t.conn.ask(request, nil); err != nil {
		t.browser.log.Debug().Err(err).Msg("a tab was gone already")
	}
}

func (t *tab) with(change func(*document)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.doc)
}

func (t *tab) document() document {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.doc
}

func (t *tab) outdate() { t.with(func(doc *document) { doc.loadedAt = time.Time{} }) }

// route is where the tab is, by the browser's word: the page need not answer.
func (t *tab) route() (page.Route, error) {
	var result proto.TargetGetTargetInfoResult
	if err := t.conn.ask(proto.TargetGetTargetInfo{TargetID: t.target}, &result); err != nil {
		return page.Route{}, asTabLost(err)
	}
	return page.ParseRoute(t.browser.config.SiteURL, result.TargetInfo.URL), nil
}

// load opens a path of the site, and returns when its document has replaced the old one.
func (t *tab) load(ctx context.Context, path string) error {
	if err := t.navigate(ctx, t.browser.config.SiteURL+path); err != nil {
		return err
	}
	t.with(func(doc *document) { doc.loadedAt = time.Now() })
	return nil
}

func (t *tab) navigate(ctx context.Context, address string) error {
	t.mu.Lock()
	t.leaving = true
	t.mu.Unlock()
	var result proto.PageNavigateResult
	if err := t.call(ctx, proto.PageNavigate{URL: address}, &result); err != nil {
		return asTabLost(err)
	}
	if result.ErrorText == "net::ERR_ABORTED" {
		return errTabLeft
	}
	if result.ErrorText != "" {
		return bridge.CodeNavigation.Errorf("%s did not load: %s", address, result.ErrorText)
	}
	// The reply can overtake the new document. This call waits for it.
	return asTabLost(t.call(ctx, proto.PageGetFrameTree{}, nil))
}
