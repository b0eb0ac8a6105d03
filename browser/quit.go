package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/detach"
)

// quitTimeout is long because a browser on a busy machine is slow to save its profile.
const quitTimeout = 45 * time.Second

var errQuitTimeout = fmt.Errorf("the browser has not closed in %s", quitTimeout)

// Quit closes the whole browser, if it is running, and waits until its profile
// is free. The daemon never calls it: only the person's own command does.
func Quit(ctx context.Context, cfg config.Config) error {
	ctx, cancel := context.WithTimeoutCause(ctx, quitTimeout, errQuitTimeout)
	defer cancel()
	address, err := chrome.Discover(ctx, cfg.CDPPort, cfg.UserDataDir)
	// Slow to answer is not closed.
	for errors.Is(err, chrome.ErrNoAnswer) {
		address, err = chrome.Discover(ctx, cfg.CDPPort, cfg.UserDataDir)
	}
	if errors.Is(err, chrome.ErrNotRunning) {
		return nil
	}
	if err == nil {
		err = quitAt(ctx, address)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func quitAt(ctx context.Context, address string) error {
	conn, err := dial(ctx, ctx, address)
	if err != nil {
		return err
	}
	defer conn.close()
	var system proto.SystemInfoGetProcessInfoResult
	if err := conn.call(ctx, "", proto.SystemInfoGetProcessInfo{}, &system); err != nil {
		return err
	}
	if err := conn.call(ctx, "", proto.BrowserClose{}, nil); err != nil && !errors.Is(err, errDisconnected) {
		return err
	}
	<-conn.ctx.Done()
	// The browser hangs up first. It and its helpers then still hold the profile, and write to it.
	for slices.ContainsFunc(system.ProcessInfo, func(p *proto.SystemInfoProcessInfo) bool { return detach.Running(p.ID) }) {
		select {
		case <-time.After(launchPoll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return ctx.Err()
}
