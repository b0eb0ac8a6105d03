package browser

import (
	"context"
	"errors"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"github.com/rs/zerolog"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
)

// The functions here serve the user's own commands, with or without a daemon.

const signInPoll = 2 * time.Second

// BuiltInSelectors returns the data that selectors.json in the state directory is laid over.
func BuiltInSelectors() []byte { return page.BuiltIn() }

// ReadOverride reads selectors.json in the state directory. With no page to
// ask, it cannot tell whether the selectors in it are valid.
func ReadOverride(cfg config.Config) (drift engine.Drift, err error) {
	kit, err := page.Load(cfg.StateDir)
	if err == nil {
		drift = overrideState(kit)
	}
	return drift, err
}

// SignIn opens the site in front, in the running browser, and returns once
// somebody is signed in there. It calls waiting if the user has to act.
func SignIn(ctx context.Context, cfg config.Config, waiting func() error) error {
	env, err := newEnvironment(cfg, zerolog.Nop())
	if err != nil {
		return err
	}
	address, err := chrome.Locate(ctx, cfg)
	if err != nil {
		return err
	}
	conn, err := dial(ctx, ctx, address)
	if err != nil {
		return err
	}
	defer conn.close()
	var created proto.TargetCreateTargetResult
	if err := conn.ask(proto.TargetCreateTarget{URL: cfg.SiteURL + page.Path("", "")}, &created); err != nil {
		return err
	}
	for pause, told := firstRecheck, false; ; pause = min(2*pause, signInPoll) {
		signedIn, needsUser, err := lookAtSignIn(env, conn, created.TargetID)
		if err == nil && needsUser && !told {
			told, err = true, waiting()
		}
		if signedIn || err != nil {
			return err
		}
		if err := sleep.For(conn.ctx, pause); err != nil {
			return err
		}
	}
}

// lookAtSignIn attaches only for a moment, and never to a page where a password is typed.
func lookAtSignIn(env *environment, c *connection, target proto.TargetTargetID) (signedIn, needsUser bool, err error) {
	var found proto.TargetGetTargetInfoResult
	if err := c.ask(proto.TargetGetTargetInfo{TargetID: target}, &found); errcode.TabLost.Is(asTabLost(err)) {
		return false, false, errTabClosed
	} else if err != nil {
		return false, false, err
	}
	if route := page.ParseRoute(env.config.SiteURL, found.TargetInfo.URL); !route.OnSite || route.SignIn {
		return false, route.SignIn, nil
	}
	t, err := attach(env, c, target, signInTab)
	if err != nil {
		return false, false, err
	}
	defer t.detach()
	ctx, cancel := env.withPageTimeout(t.ctx)
	defer cancel()
	snapshot, err := t.inspect(ctx)
	switch {
	case err != nil:
	case snapshot.URL == page.FailedLoad:
		return false, false, errcode.SiteUnreachable.Errorf("%s did not load", env.config.SiteURL)
	case !t.routeOf(snapshot).OnSite || !snapshot.Loaded:
		return false, false, nil
	case userNeeded(env.kit, snapshot) != nil:
		return false, true, nil
	default:
		_, err = t.readSession(ctx)
	}
	switch {
	case errcode.SignedOut.Is(err) || errcode.Challenge.Is(err):
		return false, true, nil
	case errors.Is(err, errTabLeft) || errcode.SiteUnreachable.Is(err):
		// Signing in takes the tab from page to page.
		return false, false, nil
	}
	return err == nil, false, err
}
