package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"chatgpt-web2api/browser"
	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/store"
)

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
	checks := []diag.Check{checkBrowser(ctx, cfg), checkProfile(cfg.UserDataDir), checkDatabase(cfg.StateDir)}
	if problem, fix := proxyProblem(); problem != "" {
		checks = append(checks, diag.Check{Name: "proxy", Status: diag.CheckWarn, Detail: problem, Fix: fix})
	}
	return checks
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
	_, err := chrome.Locate(ctx, cfg)
	if err == nil {
		return checkRunningBrowser(cfg)
	}
	path, findErr := chrome.Find(cfg.ChromePath)
	switch {
	case errors.Is(err, chrome.ErrEverydayClosed):
		check.Detail, check.Fix = err.Error(), chrome.HowToOpenEveryday+" To use a separate profile instead, remove user_data_dir from your settings."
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

func checkRunningBrowser(cfg config.Config) diag.Check {
	check := diag.Check{Name: "browser", Status: diag.CheckOK, Detail: "running, with its debugging port open"}
	if warning := chrome.OtherProfileWarning(cfg); warning != "" {
		check.Status, check.Detail = diag.CheckWarn, warning
	}
	return check
}

func checkProfile(dir string) diag.Check {
	check := diag.Check{Name: "profile", Status: diag.CheckOK, Detail: dir}
	_, err := os.ReadDir(dir)
	switch {
	case chrome.IsEverydayProfile(dir):
		check.Detail += " is your everyday profile, so the browser asks you to allow each connection"
	case errors.Is(err, fs.ErrNotExist):
		check.Status, check.Detail = diag.CheckWarn, dir+" does not exist yet"
		check.Fix = "Run chatgpt-web2api login; or, if you start the browser yourself, set user_data_dir to its profile."
	case err != nil:
		check.Status, check.Detail, check.Fix = diag.CheckFail, err.Error(), "Set user_data_dir to a folder that you can write to."
	}
	return check
}
