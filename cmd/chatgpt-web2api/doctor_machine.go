package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chatgpt-web2api/browser"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
)

// everydayProfiles are how the paths of Chrome's own default profiles end.
var everydayProfiles = []string{"/.config/google-chrome", "/Application Support/Google/Chrome", "/Google/Chrome/User Data"}

// checkWithoutDaemon does not reach the site: only the daemon can keep the account's pace.
func checkWithoutDaemon(ctx context.Context, cfg config.Config, cause error) (bridge.Diagnosis, error) {
	drift, err := browser.ReadOverride(cfg)
	override := bridge.CheckOverride(drift)
	if drift.Overridden && drift.OverrideProblem == nil {
		override.Detail = "its keys are right; only a running daemon can try its selectors"
	}
	daemon := bridge.Check{Name: "daemon", Status: bridge.CheckFail, Detail: cause.Error(), Fix: "Start the daemon, then run doctor again."}
	if errors.Is(cause, client.ErrNoAnswer) {
		daemon.Fix = "Run doctor again once the daemon answers."
	}
	return bridge.Diagnosis{
		Checks: append(checkMachine(ctx, cfg), override, daemon,
			bridge.Check{Name: "sign-in, page and reads", Status: bridge.CheckSkipped, Detail: "they are checked through the daemon"}),
		Warnings: []string{}, FailedRequests: []bridge.FailedRequest{},
	}, err
}

func checkMachine(ctx context.Context, cfg config.Config) []bridge.Check {
	return []bridge.Check{checkBrowser(ctx, cfg), checkProfile(cfg.UserDataDir)}
}

func checkBrowser(ctx context.Context, cfg config.Config) bridge.Check {
	check := bridge.Check{Name: "browser", Status: bridge.CheckFail, Code: bridge.CodeBrowserUnavailable}
	_, err := chrome.Discover(ctx, cfg.CDPPort, cfg.UserDataDir)
	if err == nil {
		return bridge.Check{Name: check.Name, Status: bridge.CheckOK, Detail: "running, with its debugging port open"}
	}
	path, findErr := chrome.Find(cfg.ChromePath)
	switch {
	case errors.Is(err, chrome.ErrNoAnswer):
		check.Detail, check.Fix = err.Error(), "Run doctor again once the browser answers."
	case !errors.Is(err, chrome.ErrNotRunning):
		check.Detail, check.Fix = err.Error(), "Free that port, or set cdp_port to another."
	case findErr != nil:
		check.Detail, check.Fix = findErr.Error(), "Install Chrome, Chromium or Edge, or set chrome_path to it."
	default:
		check.Detail = path + " is installed, but is not running with its debugging port open"
		check.Fix = "Close any window that has its profile open, then run: chatgpt-web2api browser open"
	}
	return check
}

func checkProfile(dir string) bridge.Check {
	check := bridge.Check{Name: "profile", Status: bridge.CheckOK, Detail: dir}
	_, err := os.ReadDir(dir)
	switch {
	case slices.ContainsFunc(everydayProfiles, func(end string) bool { return strings.HasSuffix(filepath.ToSlash(dir), end) }):
		check.Status, check.Detail = bridge.CheckFail, dir+" is Chrome's everyday profile, on which it refuses debugging"
		check.Fix = "Remove user_data_dir from the settings, then run: chatgpt-web2api login"
	case errors.Is(err, fs.ErrNotExist):
		check.Status, check.Detail = bridge.CheckWarn, dir+" does not exist yet"
		check.Fix = "Run chatgpt-web2api login; or, if you start the browser yourself, set user_data_dir to its profile."
	case err != nil:
		check.Status, check.Detail, check.Fix = bridge.CheckFail, err.Error(), "Set user_data_dir to a folder that you can write to."
	}
	return check
}
