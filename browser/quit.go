package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/detach"
	"chatgpt-web2api/internal/sleep"
)

// quitTimeout is long because a browser on a busy machine is slow to save its profile.
const quitTimeout = 45 * time.Second

var errQuitTimeout = fmt.Errorf("the browser has not closed in %s", quitTimeout)

// Quit closes the whole browser, if it is running, and waits until its profile
// is free. The daemon never calls it: only the user's own command does.
func Quit(ctx context.Context, cfg config.Config) error {
	ctx, cancel := context.WithTimeoutCause(ctx, quitTimeout, errQuitTimeout)
	defer cancel()
	address, err := chrome.Locate(ctx, cfg)
	// Slow to answer is not closed.
	for errors.Is(err, chrome.ErrNoAnswer) {
		address, err = chrome.Locate(ctx, cfg)
	}
	if errors.Is(err, chrome.ErrNotRunning) || errors.Is(err, chrome.ErrEverydayClosed) {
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
	running, err := watchProcesses(ctx, conn)
	if err != nil {
		return err
	}
	if err := conn.call(ctx, "", proto.BrowserClose{}, nil); err != nil && !errors.Is(err, errDisconnected) {
		return err
	}
	<-conn.ctx.Done()
	// The browser hangs up first. It and its helpers then still hold the profile, and write to it.
	for {
		if left, err := running(); !left || err != nil {
			return cmp.Or(err, ctx.Err())
		}
		if err := sleep.For(ctx, launchPoll); err != nil {
			return err
		}
	}
}

// watchProcesses returns a check of whether any of the browser's processes runs. The browser's own list is not
// enough: it lacks a helper that starts after it was given.
func watchProcesses(ctx context.Context, conn *connection) (running func() (bool, error), err error) {
	var listed proto.SystemInfoGetProcessInfoResult
	if err := conn.call(ctx, "", proto.SystemInfoGetProcessInfo{}, &listed); err != nil {
		return nil, err
	}
	var family detach.Family
	if i := slices.IndexFunc(listed.ProcessInfo, func(p *proto.SystemInfoProcessInfo) bool { return p.Type == "browser" }); i >= 0 {
		family, err = detach.FamilyOf(listed.ProcessInfo[i].ID)
	}
	return func() (bool, error) {
		if slices.ContainsFunc(listed.ProcessInfo, func(p *proto.SystemInfoProcessInfo) bool { return detach.Running(p.ID) }) {
			return true, nil
		}
		return family.Running()
	}, err
}
