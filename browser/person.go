package browser

import (
	"context"
	"errors"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"github.com/rs/zerolog"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/config"
)

// What is here serves the person's own commands, with or without a daemon.

const signInPoll = 2 * time.Second

// BuiltInSelectors returns the data that selectors.json in the state directory is laid over.
func BuiltInSelectors() []byte { return page.BuiltIn() }

// ReadOverride reads selectors.json in the state directory. With no page to
// ask, it cannot tell whether the selectors in it are valid.
func ReadOverride(cfg config.Config) (bridge.Drift, error) {
	b, err := withoutDaemon(context.Background(), cfg)
	if err != nil {
		return bridge.Drift{}, err
	}
	return b.Drift(), nil
}

// withoutDaemon returns a Browser that runs no workers and keeps no tabs.
func withoutDaemon(ctx context.Context, cfg config.Config) (*Browser, error) {
	kit, err := page.Load(cfg.StateDir)
	return &Browser{config: cfg, log: zerolog.Nop(), kit: kit, ctx: ctx}, err
}

// Open starts the browser unless it is running, and reports whether it did.
func Open(ctx context.Context, cfg config.Config) (started bool, err error) {
	_, err = chrome.Discover(ctx, cfg.CDPPort, cfg.UserDataDir)
	if !errors.Is(err, chrome.ErrNotRunning) {
		return false, err
	}
	b, err := withoutDaemon(ctx, cfg)
	if err == nil {
		_, err = b.launch()
	}
	return err == nil, err
}

// SignIn opens the site in front, in the running browser, and returns once
// somebody is signed in there. It calls waiting if that takes the person.
func SignIn(ctx context.Context, cfg config.Config, waiting func() error) error {
	b, err := withoutDaemon(ctx, cfg)
	if err != nil {
		return err
	}
	address, err := chrome.Discover(ctx, cfg.CDPPort, cfg.UserDataDir)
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
		signedIn, personNeeded, err := b.lookAtSignIn(conn, created.TargetID)
		if err == nil && personNeeded && !told {
			told, err = true, waiting()
		}
		if signedIn || err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-conn.ctx.Done():
			return context.Cause(conn.ctx)
		}
	}
}

// lookAtSignIn attaches only for a moment, and never to a page where a password is typed.
func (b *Browser) lookAtSignIn(c *connection, target proto.TargetTargetID) (signedIn, personNeeded bool, err error) {
	var found proto.TargetGetTargetInfoResult
	if err := c.ask(proto.TargetGetTargetInfo{TargetID: target}, &found); bridge.CodeTabLost.Is(asTabLost(err)) {
		return false, false, errTabClosed
	} else if err != nil {
		return false, false, err
	}
	if route := page.ParseRoute(b.config.SiteURL, found.TargetInfo.URL); !route.OnSite || route.SignIn {
		return false, route.SignIn, nil
	}
	t, err := b.attach(c, target, false)
	if err != nil {
		return false, false, err
	}
	defer t.letGo()
	ctx, cancel := b.withPageTimeout(t.ctx)
	defer cancel()
	facts, err := t.inspect(ctx)
	switch {
	case err != nil:
	case facts.URL == page.FailedLoad:
		return false, false, bridge.CodeSiteUnreachable.Errorf("%s did not load", b.config.SiteURL)
	case !t.routeOf(facts).OnSite || !facts.Loaded:
		return false, false, nil
	case b.personNeeded(facts) != nil:
		return false, true, nil
	default:
		_, err = t.readSession(ctx)
	}
	switch {
	case bridge.CodeSignedOut.Is(err) || bridge.CodeChallenge.Is(err):
		return false, true, nil
	case errors.Is(err, errTabLeft) || bridge.CodeSiteUnreachable.Is(err):
		// Signing in takes the tab from page to page.
		return false, false, nil
	}
	return err == nil, false, err
}
