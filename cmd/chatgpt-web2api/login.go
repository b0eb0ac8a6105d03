package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/browser"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
)

func loginCommand() *cobra.Command {
	var timeout time.Duration
	command := forBrowser(&cobra.Command{Use: "login", Short: "Open ChatGPT in the daemon's browser, and wait until you have signed in", Args: cobra.NoArgs},
		func(command *cobra.Command, _ []string, cfg config.Config) error {
			return login(command, cfg, timeout)
		})
	command.Flags().DurationVar(&timeout, "timeout", 10*time.Minute, "how long to wait for the sign-in")
	return withJSON(command)
}

func login(command *cobra.Command, cfg config.Config, timeout time.Duration) error {
	if timeout <= 0 {
		return errcode.Invalid("", "--timeout must be more than 0, such as 10m")
	}
	ctx, cancel := context.WithTimeoutCause(command.Context(), timeout, &exitError{fmt.Errorf("you did not sign in within %s; run the command again, or raise --timeout", timeout), exitSignIn})
	defer cancel()
	_, err := browser.Open(ctx, cfg)
	if err == nil {
		err = browser.SignIn(ctx, cfg, func() error {
			if cfg.Headless {
				return &exitError{errors.New("signing in needs a window: run `chatgpt-web2api browser close`, then `chatgpt-web2api login --headless=false`"), exitSignIn}
			}
			command.PrintErrln("Sign in to ChatGPT in the tab that has opened. Waiting.")
			return nil
		})
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return printResult(command, object{"signed_in": true}, "Signed in. You stay signed in, and you do not need to restart the daemon.\n")
}
