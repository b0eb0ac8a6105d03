package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/chatgpt"
)

const (
	maxDownloadBytes = 100 << 20
	// A page of the site's origin that never redirects to the sign-in.
	quietPath = "/robots.txt"
)

// pageReply is the Reply of backend.js.
type pageReply struct {
	Status                  int
	RetryAfter, ContentType string
	Text                    string
	Bytes                   []byte
	SignedIn                bool
	User                    string
}

func (r *pageReply) refusal() *chatgpt.Failure {
	return chatgpt.Refusal(r.Status, r.RetryAfter, []byte(r.Text))
}

// Fetch implements bridge.Browser. Requests share the utility tab, so they
// never queue behind a generation or each other.
func (b *Browser) Fetch(ctx context.Context, request bridge.SiteRequest) (bridge.SiteResponse, error) {
	t, err := b.readyUtility(ctx)
	if err != nil {
		return bridge.SiteResponse{}, err
	}
	var body []byte
	if request.Body != nil {
		if body, err = json.Marshal(request.Body); err != nil {
			return bridge.SiteResponse{}, err
		}
	}
	ctx, cancel := b.withPageTimeout(ctx)
	defer cancel()
	var reply pageReply
	if request.Download != "" {
		err = t.run(ctx, &reply, "download", request.Download, maxDownloadBytes)
	} else {
		err = t.run(ctx, &reply, "callBackend", cmp.Or(request.Method, http.MethodGet), request.Path, string(body))
		reply.Bytes = []byte(reply.Text)
	}
	if !errors.Is(err, context.Canceled) {
		b.noteOwnRequest(request.Method, cmp.Or(request.Download, "/backend-api"+request.Path), reply.Status)
	}
	switch {
	case errors.Is(err, errPageTimeout):
		b.checkAlive(t.conn)
		return bridge.SiteResponse{}, bridge.CodeSiteUnreachable.Errorf("the site did not answer in %s", b.config.PageTimeout)
	case bridge.CodePageUnusable.Is(err):
		return bridge.SiteResponse{}, bridge.CodeSiteUnreachable.Errorf("%v", err)
	case err != nil:
		return bridge.SiteResponse{}, err
	case reply.Status >= http.StatusBadRequest && request.Download == "":
		b.doubt(reply.refusal())
	}
	return bridge.SiteResponse{Status: reply.Status, RetryAfter: reply.RetryAfter, ContentType: reply.ContentType, Body: reply.Bytes}, nil
}

// readyUtility returns the utility tab, replacing one that was closed or taken off the site.
func (b *Browser) readyUtility(ctx context.Context) (*tab, error) {
	for replaced := false; ; replaced = true {
		if err := b.Ready(ctx); err != nil {
			return nil, err
		}
		b.mu.Lock()
		t := b.utility
		b.mu.Unlock()
		route, err := t.route()
		if err == nil && route.OnSite && t.ctx.Err() == nil {
			return t, nil
		}
		lost := bridge.CodeTabLost.Errorf("the tab for reads was closed or taken elsewhere")
		b.suspect(lost)
		if replaced {
			return nil, lost
		}
	}
}

// readSession returns the signed-in person's name.
func (t *tab) readSession(ctx context.Context) (string, error) {
	var reply pageReply
	err := t.run(ctx, &reply, "readSession", false)
	if err == nil || bridge.CodePageUnusable.Is(err) {
		t.browser.noteOwnRequest(http.MethodGet, "/api/auth/session", reply.Status)
	}
	switch {
	case bridge.CodePageUnusable.Is(err):
		return "", bridge.CodeSiteUnreachable.Errorf("%v", err)
	case err != nil:
		return "", err
	case reply.SignedIn:
		return reply.User, nil
	case reply.Status == http.StatusOK:
		return "", errSignedOut
	}
	return "", withoutWords(reply.refusal())
}

// checkSignIn makes sure of a utility tab on the site, and of the sign-in.
func (b *Browser) checkSignIn(ctx context.Context, c *connection, was *bridge.Error) (string, error) {
	ctx, cancel := b.withPageTimeout(ctx)
	defer cancel()
	t, err := b.placeUtility(ctx, c, was != nil && was.Code == bridge.CodeSignedOut)
	if err != nil {
		return "", err
	}
	for reloaded := false; ; reloaded = true {
		user, err := b.askWhoIsIn(ctx, t)
		if _, byRequest := errors.AsType[*chatgpt.Failure](err); !byRequest || !bridge.CodeChallenge.Is(err) || reloaded {
			return user, err
		}
		// Only a page load shows the person the check that a request met.
		if t, err = b.reloadUtility(ctx, t); err != nil {
			return "", err
		}
	}
}

// reloadUtility loads the site afresh, in a new tab if the person has a chat open in this one.
func (b *Browser) reloadUtility(ctx context.Context, t *tab) (*tab, error) {
	route, err := t.route()
	if err != nil {
		return nil, err
	}
	if showsNoChat(route) {
		return t, t.load(ctx, page.Path("", ""))
	}
	t.letGo()
	return b.placeUtility(ctx, t.conn, false)
}

func (b *Browser) askWhoIsIn(ctx context.Context, t *tab) (user string, err error) {
	asked := false
	_, waitErr := t.await(ctx, func(facts *page.Facts) (bool, error) {
		if needed := b.personNeeded(facts); needed != nil {
			return false, needed
		}
		if !t.routeOf(facts).OnSite {
			return false, errSignedOut
		}
		// A page that is still loading can lack a token, so only a loaded one proves a sign-out.
		if asked && !facts.Loaded {
			return false, nil
		}
		asked = true
		user, err = t.readSession(ctx)
		return err == nil || facts.Loaded, nil
	})
	return user, cmp.Or(waitErr, err)
}

func (b *Browser) placeUtility(ctx context.Context, c *connection, signingIn bool) (*tab, error) {
	b.mu.Lock()
	t := b.utility
	b.mu.Unlock()
	path := page.Path("", "")
	if t != nil && t.ctx.Err() == nil {
		facts, err := t.inspect(ctx)
		switch {
		case errors.Is(err, errPageTimeout):
			t.giveUp(showsNoChat)
			return nil, err
		case err != nil:
			return nil, err
		case t.routeOf(facts).OnSite:
			return t, nil
		case t.routeOf(facts).Blank:
			b.saveTabs()
			return t, t.load(ctx, path)
		}
		// The person is using it, perhaps to sign in at another site.
		t.letGo()
		if signingIn {
			path = quietPath
		}
	}
	t, err := b.openTab(c, false)
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	b.utility = t
	b.mu.Unlock()
	b.saveTabs()
	return t, t.load(ctx, path)
}
