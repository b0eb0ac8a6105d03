package browser

import (
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
)

const (
	launchTimeout = 30 * time.Second
	launchPoll    = 25 * time.Millisecond
)

// Open starts the browser unless it is running, and reports whether it did.
func Open(ctx context.Context, cfg config.Config) (started bool, err error) {
	_, err = chrome.Locate(ctx, cfg)
	if errors.Is(err, chrome.ErrEverydayClosed) {
		return false, unavailable(err)
	}
	if !errors.Is(err, chrome.ErrNotRunning) {
		return false, err
	}
	_, err = launch(ctx, cfg, zerolog.Nop())
	return err == nil, err
}

// unavailable gives a failure to connect its code and next step.
func unavailable(err error) *errcode.Error {
	if errors.Is(err, errDenied) {
		return errDenied
	}
	problem := errcode.BrowserUnavailable.Errorf("%v", err)
	if errors.Is(err, chrome.ErrEverydayClosed) {
		problem.Next = chrome.HowToOpenEveryday
	}
	return problem
}

// launch starts the browser and returns its debugging address.
func launch(ctx context.Context, cfg config.Config, log zerolog.Logger) (address string, err error) {
	path, err := chrome.Find(cfg.ChromePath)
	if err != nil {
		return "", err
	}
	port, err := chrome.LaunchPort(cfg)
	if err != nil {
		return "", err
	}
	pid, err := chrome.Launch(chrome.Options{
		Path: path, UserDataDir: cfg.UserDataDir, Port: port, Headless: cfg.Headless, Args: cfg.ChromeArgs, URL: "about:blank",
	})
	if err != nil {
		return "", err
	}
	log.Info().Str("path", path).Int("pid", pid).Int("port", port).Msg("started the browser")
	waiting, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	for {
		if address, err = chrome.Discover(ctx, port, cfg.UserDataDir); err == nil {
			return address, nil
		}
		if sleep.For(waiting, launchPoll) != nil {
			return "", errors.Join(errors.New("the browser was started but opened no debugging port; close any window that already uses its profile"), err)
		}
	}
}
