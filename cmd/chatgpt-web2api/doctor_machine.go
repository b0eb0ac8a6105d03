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
	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/store"
)

// everydayProfiles are the endings of the paths of Chrome's default profiles.
var everydayProfiles = []string{"/.config/google-chrome", "/Application Support/Google/Chrome", "/Google/Chrome/User Data"}

// checkWithoutDaemon does not reach the site: only the daemon can keep the account's pace.
func checkWithoutDaemon(ctx context.Context, cfg config.Config, cause error) (diag.Diagnosis, error) {
	drift, err := browser.ReadOverride(cfg)
	override := diag.CheckOverride(drift)
	if drift.Overridden && drift.OverrideProblem == nil {
		override.Detail = "its keys are valid; start the daemon to test its selectors"
	}
	daemon := diag.Check{Name: "daemon", Status: diag.CheckFail, Detail: cause.Error(), Fix: "Start the daemon, then run doctor again."}
	if errors.Is(cause, client.ErrNoAnswer) {
		daemon.Fix = "Run doctor again once the daemon answers."
	}
	return diag.Diagnosis{
		Checks: append(checkMachine(ctx, cfg), override, daemon,
			diag.Check{Name: "sign-in, page and reads", Status: diag.CheckSkipped, Detail: "they are checked through the daemon"}),
		Warnings: []string{}, FailedRequests: []diag.FailedRequest{},
	}, err
}

func checkMachine(ctx context.Context, cfg config.Config) []diag.Check {
	return []diag.Check{checkBrowser(ctx, cfg), checkProfile(cfg.UserDataDir), checkDatabase(cfg.StateDir)}
}

func checkDatabase(stateDir string) diag.Check {
	check := diag.Check{Name: "database", Status: diag.CheckOK, Detail: filepath.Join(stateDir, store.FileName)}
	unreadable, err := store.Check(stateDir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		check.Detail += " will be created when the daemon starts"
	case errcode.StorageDamaged.Is(err):
		check.Status, check.Code, check.Detail, check.Fix = diag.CheckFail, errcode.StorageDamaged, err.Error(), errcode.StorageDamaged.Next()
	case err != nil:
		check.Status, check.Detail = diag.CheckFail, err.Error()
	case len(unreadable) > 0:
		check.Status, check.Detail = diag.CheckWarn, "these rows cannot be read, so lists skip them: "+strings.Join(unreadable, ", ")
		check.Fix = "You need not do anything. If such a turn blocks its conversation, run: chatgpt-web2api turns recheck ID"
	}
	return check
}

func checkBrowser(ctx context.Context, cfg config.Config) diag.Check {
	check := diag.Check{Name: "browser", Status: diag.CheckFail, Code: errcode.BrowserUnavailable}
	_, err := chrome.Discover(ctx, cfg.CDPPort, cfg.UserDataDir)
	if err == nil {
		return diag.Check{Name: check.Name, Status: diag.CheckOK, Detail: "running, with its debugging port open"}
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

func checkProfile(dir string) diag.Check {
	check := diag.Check{Name: "profile", Status: diag.CheckOK, Detail: dir}
	_, err := os.ReadDir(dir)
	switch {
	case slices.ContainsFunc(everydayProfiles, func(end string) bool { return strings.HasSuffix(filepath.ToSlash(dir), end) }):
		check.Status, check.Detail = diag.CheckFail, dir+" is Chrome's everyday profile, on which it refuses debugging"
		check.Fix = "Remove user_data_dir from the settings, then run: chatgpt-web2api login"
	case errors.Is(err, fs.ErrNotExist):
		check.Status, check.Detail = diag.CheckWarn, dir+" does not exist yet"
		check.Fix = "Run chatgpt-web2api login; or, if you start the browser yourself, set user_data_dir to its profile."
	case err != nil:
		check.Status, check.Detail, check.Fix = diag.CheckFail, err.Error(), "Set user_data_dir to a folder that you can write to."
	}
	return check
}
