package enginetest

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/site"
)

// Browser is a fake bridge.Browser, whose tabs follow a script.
type Browser struct {
	site *Site
	// streams are the answers that are still arriving.
	streams sync.WaitGroup

	mu      sync.Mutex
	script  func(engine.Draft) Script
	fetch   func(site.Request) (site.Response, error)
	problem *errcode.Error
	account mirror.Account
	tabs    int
	leased  int
}

// NewBrowser returns a signed-in browser in which every prompt is answered at once.
func NewBrowser(account *Site) *Browser { return &Browser{site: account} }

// Script sets the function that is asked, at each Prepare, how the tab is to behave.
func (b *Browser) Script(script func(engine.Draft) Script) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.script = script
}

// Always has every tab follow one script.
func (b *Browser) Always(script Script) { b.Script(func(engine.Draft) Script { return script }) }

// OnFetch answers backend requests in place of the site; nil undoes it.
func (b *Browser) OnFetch(fetch func(site.Request) (site.Response, error)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.fetch = fetch
}

// SetProblem makes the browser unready, or with nil ready again.
func (b *Browser) SetProblem(problem *errcode.Error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.problem = problem
}

// SignIn changes who is signed in.
func (b *Browser) SignIn(account mirror.Account) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.account = account
}

// Leased returns how many tabs have not been released.
func (b *Browser) Leased() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.leased
}

// Wait returns when no stream is running. A stream stops when its tab is released.
func (b *Browser) Wait() { b.streams.Wait() }

// Status implements bridge.Browser.
func (b *Browser) Status() engine.BrowserStatus {
	b.mu.Lock()
	defer b.mu.Unlock()
	return engine.BrowserStatus{Running: true, Attached: true, User: "user", Account: b.account, Problem: b.problem}
}

// Ready implements bridge.Browser.
func (b *Browser) Ready(context.Context) error {
	if problem := b.Status().Problem; problem != nil {
		return problem
	}
	return nil
}

// Lease implements bridge.Browser.
func (b *Browser) Lease(ctx context.Context, destination engine.Destination) (engine.Tab, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tabs++
	b.leased++
	t := &tab{browser: b, id: fmt.Sprint("tab-", b.tabs), destination: destination, stopped: make(chan struct{})}
	t.lease, t.endLease = context.WithCancel(context.Background())
	return t, nil
}

// Fetch implements bridge.Browser.
func (b *Browser) Fetch(_ context.Context, request site.Request) (site.Response, error) {
	b.mu.Lock()
	fetch := b.fetch
	b.mu.Unlock()
	if fetch != nil {
		return fetch(request)
	}
	return b.site.Serve(request), nil
}

// Locate implements bridge.Browser. No tab is known, so recovery searches the list of chats.
func (*Browser) Locate(string) string { return "" }

// Free implements bridge.Browser.
func (*Browser) Free(string) {}

// SetLastMessage implements bridge.Browser.
func (*Browser) SetLastMessage(_, _ string) {}

// Drift implements bridge.Browser.
func (*Browser) Drift() engine.Drift { return engine.Drift{} }

// FailedRequests implements bridge.Browser.
func (*Browser) FailedRequests() []diag.FailedRequest { return nil }

// Survey implements bridge.Browser.
func (*Browser) Survey(context.Context, string) (diag.PageSurvey, error) {
	return diag.PageSurvey{}, errNoPage
}

var errNoPage = errors.New("the fake browser has no page")

// ReadPicker implements bridge.Browser.
func (*Browser) ReadPicker(context.Context, engine.Tab) error { return errNoPage }

// FindSelector implements bridge.Browser.
func (*Browser) FindSelector(context.Context, diag.Control, map[string]string, bool) (string, error) {
	return "", errNoPage
}

// AddSelectors implements bridge.Browser.
func (*Browser) AddSelectors(map[string]string) (string, error) { return "", errNoPage }
