package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/site"
)

const (
	maxDownloadBytes = 100 << 20
	// A page of the site's origin that never redirects to the sign-in.
	quietPath = "/robots.txt"
)

var errUtilityLost = errcode.TabLost.Errorf("the tab for reads was closed, hung or was taken elsewhere")

// utility makes our requests to the site's backend. They share one tab, so they
// never queue behind an answer or each other.
type utility struct {
	env  *environment
	pool *pool
}

// pageReply is the Reply of backend.js.
type pageReply struct {
	Status                  int
	RetryAfter, ContentType string
	Text                    string
	Bytes                   []byte
	SignedIn                bool
	User                    string
	Owner                   *mirror.Account
}

func (env *environment) noteOwner(reply *pageReply) {
	if reply.Owner != nil {
		env.owner.Store(reply.Owner)
	}
}

func (r *pageReply) refusal() *chatgpt.Failure {
	return chatgpt.Refusal(r.Status, r.RetryAfter, []byte(r.Text))
}

func (u *utility) fetch(ctx context.Context, ready func(context.Context) error, request site.Request) (response site.Response, err error) {
	paths := u.env.paths()
	method, path := cmp.Or(request.Method, http.MethodGet), paths.OfBackend(request.Path)
	if method == http.MethodGet && request.Download == "" {
		if err := u.env.readPauses.check(paths.ReadKind("", path)); err != nil {
			return response, err
		}
	}
	var body []byte
	if request.Body != nil {
		if body, err = json.Marshal(request.Body); err != nil {
			return response, err
		}
	}
	t, err := u.workingTab(ctx, ready)
	if err != nil {
		return response, err
	}
	ctx, cancel := u.env.withPageTimeout(ctx)
	defer cancel()
	var reply pageReply
	if request.Download != "" {
		err = t.run(ctx, &reply, "download", request.Download, maxDownloadBytes)
	} else {
		err = t.run(ctx, &reply, "callBackend", method, u.env.paths().OfBackend(request.Path), string(body))
		reply.Bytes = []byte(reply.Text)
		u.env.noteOwner(&reply)
	}
	if !errors.Is(err, context.Canceled) {
		u.env.noteOwnRequest(method, cmp.Or(request.Download, path), reply.Status)
	}
	switch {
	case errors.Is(err, errPageTimeout):
		// The tab may be at fault and not the site, so the next read gets a new one.
		t.giveUp(showsNoChat)
		return response, errcode.SiteUnreachable.Errorf("the site did not answer in %s", u.env.config.PageTimeout)
	case errcode.PageUnusable.Is(err):
		return response, errcode.SiteUnreachable.Errorf("%v", err)
	case err != nil:
		return response, err
	case reply.Status >= http.StatusBadRequest && request.Download == "":
		u.env.recheckSignIn(reply.refusal())
	}
	return site.Response{Status: reply.Status, RetryAfter: reply.RetryAfter, ContentType: reply.ContentType, Body: reply.Bytes}, nil
}

// workingTab returns the utility tab. It has one replaced that was closed, hangs, or has left the site.
func (u *utility) workingTab(ctx context.Context, ready func(context.Context) error) (*tab, error) {
	for range 2 {
		if err := ready(ctx); err != nil {
			return nil, err
		}
		if t := u.pool.utilityTab(); t != nil {
			if route, err := t.route(); err == nil && route.OnSite && keepIfAnswering(t) {
				return t, nil
			}
		}
		u.env.markUnhealthy(errUtilityLost)
	}
	return nil, errUtilityLost
}

// keepIfAnswering gives up a utility tab that hangs, and reports whether the tab is still there.
func keepIfAnswering(t *tab) bool {
	if !t.gone() && !t.answers() {
		t.giveUp(showsNoChat)
	}
	return !t.gone()
}

// recheckSignIn has the sign-in checked after a refusal that puts it in question.
func (env *environment) recheckSignIn(failure *chatgpt.Failure) {
	if failure.Kind == chatgpt.FailSignedOut || failure.Kind == chatgpt.FailChallenge {
		env.markUnhealthy(errcode.From(withoutWords(failure)))
	}
}

// readSession returns the name of the user who is signed in.
func (t *tab) readSession(ctx context.Context) (string, error) {
	var reply pageReply
	err := t.run(ctx, &reply, "readSession", false)
	t.env.noteOwner(&reply)
	if err == nil || errcode.PageUnusable.Is(err) {
		t.env.noteOwnRequest(http.MethodGet, t.env.paths().Session[0], reply.Status)
	}
	switch {
	case errcode.PageUnusable.Is(err):
		return "", errcode.SiteUnreachable.Errorf("%v", err)
	case err != nil:
		return "", err
	case reply.SignedIn:
		return reply.User, nil
	case reply.Status == http.StatusOK:
		return "", errSignedOut
	case reply.Status == http.StatusRequestHeaderFieldsTooLarge:
		return "", errTooManyCookies
	}
	return "", withoutWords(reply.refusal())
}

// checkSignIn makes sure of a utility tab on the site, and returns who is signed in.
func (u *utility) checkSignIn(conn *connection, signingIn bool) (string, error) {
	ctx, cancel := u.env.withPageTimeout(conn.ctx)
	defer cancel()
	t, err := u.placeTab(ctx, conn, signingIn)
	for reloaded := false; ; reloaded = true {
		user := ""
		if err == nil {
			user, err = u.askWhoIsSignedIn(ctx, t)
		}
		// Only a page load shows the user the check that a request met.
		_, byRequest := errors.AsType[*chatgpt.Failure](err)
		switch {
		case reloaded:
			return user, err
		case errors.Is(err, errTooManyCookies):
			if err := u.pool.cookies.removeEnded(t); err != nil {
				return "", err
			}
		case !byRequest || !errcode.Challenge.Is(err):
			return user, err
		}
		t, err = u.reload(ctx, t)
	}
}

// reload loads the site again, in a new tab if the user has a chat open in this one.
func (u *utility) reload(ctx context.Context, t *tab) (*tab, error) {
	route, err := t.route()
	if err != nil {
		return nil, err
	}
	if showsNoChat(route) {
		return t, t.load(ctx, page.Path("", ""), "")
	}
	t.detach()
	return u.placeTab(ctx, t.conn, false)
}

func (u *utility) askWhoIsSignedIn(ctx context.Context, t *tab) (user string, err error) {
	asked := false
	waitErr := t.await(ctx, func(snapshot *page.Snapshot) (bool, error) {
		if t.waitsOutChallenge(snapshot) {
			return false, nil
		}
		if needed := userNeeded(u.env.kit, snapshot); needed != nil {
			return false, needed
		}
		if !t.routeOf(snapshot).OnSite {
			return false, errSignedOut
		}
		// A page that is still loading can lack a token, so only a loaded one proves a sign-out.
		if asked && !snapshot.Loaded {
			return false, nil
		}
		asked = true
		user, err = t.readSession(ctx)
		// The page can move on under the request, as it does after a check.
		return err == nil || snapshot.Loaded && !errors.Is(err, errTabLeft), nil
	})
	return user, cmp.Or(waitErr, err)
}

// placeTab returns a utility tab that is on the site, also when it returns the error of its load.
func (u *utility) placeTab(ctx context.Context, conn *connection, signingIn bool) (*tab, error) {
	path := page.Path("", "")
	if t := u.pool.utilityTab(); t != nil && keepIfAnswering(t) {
		snapshot, err := t.inspect(ctx)
		switch {
		case err != nil:
			return nil, err
		case t.routeOf(snapshot).OnSite:
			return t, nil
		case t.routeOf(snapshot).Blank:
			u.pool.save(conn)
			return t, t.load(ctx, path, "")
		}
		// The user has it, perhaps to sign in at another site.
		t.detach()
		if signingIn {
			path = quietPath
		}
	}
	t, err := openTab(u.env, conn, utilityTab)
	if err != nil {
		return nil, err
	}
	u.pool.setUtilityTab(t)
	u.pool.save(conn)
	return t, t.load(ctx, path, "")
}
