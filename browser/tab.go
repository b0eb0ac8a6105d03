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
	"chatgpt-web2api/internal/errcode"
)

var (
	errTabClosed  = errcode.TabLost.Errorf("the tab was closed")
	errTabCrashed = errcode.TabLost.Errorf("the tab crashed")
	errTabGone    = errcode.TabLost.Errorf("the tab was closed or discarded")
	errTabLeft    = errcode.TabLost.Errorf("the tab was reloaded or taken to another page")
)

// tabKind says how much of a tab's traffic we follow.
type tabKind int

const (
	// signInTab is only looked at.
	signInTab tabKind = iota
	// utilityTab has its page loads followed.
	utilityTab
	// chatTab has all its traffic followed, and has the send gate.
	chatTab
)

// tab is the debugging session of one background tab.
type tab struct {
	env     *environment
	conn    *connection
	target  proto.TargetTargetID
	session proto.TargetSessionID
	// ctx ends when the tab is closed or crashes, or we detach, or the connection is lost.
	ctx    context.Context
	cancel context.CancelCauseFunc

	events  *eventQueue
	gate    *gate
	traffic *traffic
	// trial is set while doctor tries selectors in this tab, which is closed afterwards.
	trial atomic.Pointer[page.Data]

	mu  sync.Mutex
	doc document
	// leaving: a navigation that we began is under way. redirecting: one that the page began is.
	leaving, redirecting bool
	// challengeSince is when the tab began to show a human check, which can span several pages.
	challengeSince time.Time
}

// document is what is known of the page that a tab has loaded.
type document struct {
	library    proto.RuntimeRemoteObjectID
	configured configuration

	// loadedAt is zero unless we loaded the page, and query is what we loaded it with.
	loadedAt time.Time
	query    string
	// adopted: an earlier daemon loaded it. blank: nothing has been loaded into the tab.
	adopted, blank bool
	// outdated says that the page must be loaded again before it sends.
	outdated bool
	// editorAt is when the page was first seen with its editor, and checkedAt when it was last known to be current.
	editorAt, checkedAt time.Time
	// lastMessageID is the conversation's end, if a read has shown it since our last send.
	lastMessageID string

	// typed is our prompt while it may be in the composer.
	typed  prompt
	picked picked
	// warnings wait for the next turn in this page.
	warnings []string

	signedIn, limitReported bool
	// foreign: it is another site's. userSent: the last prompt sent from it was the user's.
	foreign, userSent bool
	// userSentOurs: that prompt had our waiting one in it. blockedRepeat: the gate has blocked a send from an earlier press.
	userSentOurs, blockedRepeat bool
}

// openTab makes a blank tab without taking the user's focus.
func openTab(env *environment, conn *connection, kind tabKind) (*tab, error) {
	var created proto.TargetCreateTargetResult
	if err := conn.ask(proto.TargetCreateTarget{URL: "about:blank", Background: true}, &created); err != nil {
		return nil, err
	}
	t, err := attach(env, conn, created.TargetID, kind)
	if err == nil {
		t.with(func(doc *document) { doc.blank = true })
	}
	return t, err
}

// attach takes over a tab. It gives up one that does not answer: a crashed page,
// or a dialog that opened before we came, cannot be fixed from here.
func attach(env *environment, conn *connection, target proto.TargetTargetID, kind tabKind) (*tab, error) {
	var attached proto.TargetAttachToTargetResult
	if err := conn.ask(proto.TargetAttachToTarget{TargetID: target, Flatten: true}, &attached); err != nil {
		return nil, asTabLost(err)
	}
	t := &tab{env: env, conn: conn, target: target, session: attached.SessionID, events: newEventQueue()}
	t.gate, t.traffic = &gate{tab: t}, newTraffic(t, kind != chatTab)
	t.ctx, t.cancel = context.WithCancelCause(conn.ctx)
	conn.add(t)

	// Without focus emulation a background tab drops clicks and slows its timers.
	setUp := []proto.Request{proto.InspectorEnable{}, proto.PageEnable{}, proto.EmulationSetFocusEmulationEnabled{Enabled: true}}
	if kind >= utilityTab {
		// The gate reads a send's body itself, so the events need none.
		setUp = append(setUp, proto.NetworkEnable{MaxPostDataSize: new(1)})
	}
	if kind == chatTab {
		setUp = append(setUp, holdKnownPaths(env))
	}
	ctx, cancel := context.WithTimeoutCause(t.ctx, callTimeout, errNoAnswer)
	defer cancel()
	for _, request := range setUp {
		if err := t.call(ctx, request, nil); err != nil {
			t.giveUp(func(route page.Route) bool { return kind == chatTab && route.OnSite || showsNoChat(route) })
			return nil, asTabLost(err)
		}
	}
	return t, nil
}

// isRefusal reports whether the browser answered a call with an error.
func isRefusal(err error) bool {
	_, refused := errors.AsType[*cdp.Error](err)
	return refused
}

// asTabLost gives a code to the browser's refusal of a call about a tab.
func asTabLost(err error) error {
	if isRefusal(err) {
		return errcode.TabLost.Errorf("the tab could not be used: %v", err)
	}
	return err
}

func (t *tab) id() string { return string(t.target) }

func (t *tab) gone() bool { return t.ctx.Err() != nil }

func (t *tab) call(ctx context.Context, request proto.Request, result any) error {
	ctx, cancel := joined(ctx, t.ctx)
	defer cancel()
	err := t.conn.call(ctx, t.session, request, result)
	if errors.Is(err, cdp.ErrSessionNotFound) {
		return errTabClosed
	}
	return err
}

// callBriefly makes a call that the browser answers at once.
func (t *tab) callBriefly(request proto.Request, result any) error {
	ctx, cancel := context.WithTimeoutCause(t.ctx, callTimeout, errNoAnswer)
	defer cancel()
	return t.call(ctx, request, result)
}

// close closes the tab. Target.closeTarget, unlike Page.close, asks the page nothing.
func (t *tab) close() { t.end(proto.TargetCloseTarget{TargetID: t.target}) }

// detach leaves the tab to the user.
func (t *tab) detach() { t.end(proto.TargetDetachFromTarget{SessionID: t.session}) }

func (t *tab) end(request proto.Request) {
	t.cancel(errTabClosed)
	if err := t.conn.ask(request, nil); err != nil {
		t.env.log.Debug().Err(err).Msg("a tab was gone already")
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

func (t *tab) outdate() { t.with(func(doc *document) { doc.outdated = true }) }

// route is where the browser says that the tab is. The page need not answer.
func (t *tab) route() (page.Route, error) {
	var result proto.TargetGetTargetInfoResult
	if err := t.conn.ask(proto.TargetGetTargetInfo{TargetID: t.target}, &result); err != nil {
		return page.Route{}, asTabLost(err)
	}
	return page.ParseRoute(t.env.config.SiteURL, result.TargetInfo.URL), nil
}

func (t *tab) routeOf(snapshot *page.Snapshot) page.Route {
	return page.ParseRoute(t.env.config.SiteURL, snapshot.URL)
}

// load opens a path of the site, and returns when its document has replaced the old one.
func (t *tab) load(ctx context.Context, path, query string) error {
	began := time.Now()
	if err := t.gate.bypassWorker(ctx, false); err != nil {
		return err
	}
	if err := t.navigate(ctx, t.env.config.SiteURL+path+query); err != nil {
		return err
	}
	t.with(func(doc *document) { doc.loadedAt, doc.checkedAt, doc.query = began, began, query })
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
	// The reply can overtake the new document. This call waits for it.
	err := asTabLost(t.call(ctx, proto.PageGetFrameTree{}, nil))
	if result.ErrorText == "" {
		return err
	}
	if err := t.catchUp(ctx); err != nil {
		return err
	}
	if refusal := t.traffic.loadRefusal(); refusal != nil {
		return refusal
	}
	return errcode.NavigationFailed.Errorf("%s did not load: %s", address, result.ErrorText)
}
