package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"chatgpt-web2api/browser"
	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/view"
)

// browserState is what `browser status --json` prints.
type browserState struct {
	Running       bool   `json:"running"`
	Profile       string `json:"profile"`
	DaemonRunning bool   `json:"daemon_running"`
	Attached      bool   `json:"attached"`
	Ready         bool   `json:"ready"`
}

func browserCommand() *cobra.Command {
	var force bool
	open := forBrowser(&cobra.Command{Use: "open", Short: "Start the daemon's browser, if it is not running", Args: cobra.NoArgs}, openBrowser)
	status := forBrowser(&cobra.Command{Use: "status", Short: "Show whether the browser is running (exit code 1 if not)", Args: cobra.NoArgs}, showBrowser)
	quit := forBrowser(&cobra.Command{Use: "close", Short: "Close the browser, with all of its tabs", Args: cobra.NoArgs},
		func(command *cobra.Command, _ []string, cfg config.Config) error {
			return closeBrowser(command, cfg, force)
		})
	quit.Flags().BoolVar(&force, "force", false, "close it even if turns are in progress; the daemon may then start it again")
	command := &cobra.Command{Use: "browser", Short: "Open, check or close the daemon's browser"}
	command.AddCommand(open, status, quit)
	return withJSON(command)
}

func openBrowser(command *cobra.Command, _ []string, cfg config.Config) error {
	started, err := browser.Open(command.Context(), cfg)
	if err != nil {
		return err
	}
	state := "was already running"
	if started {
		state = "has started"
	}
	return printResult(command, object{"running": true, "started": started}, "The browser "+state+". A running daemon attaches by itself.\n")
}

// daemonHealth returns nil when no daemon runs.
func daemonHealth(command *cobra.Command, cfg config.Config) (*view.Health, error) {
	daemon, err := client.Connect(command.Context(), cfg)
	if errors.Is(err, client.ErrNotRunning) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	health, err := daemon.Health(command.Context())
	return &health, err
}

func showBrowser(command *cobra.Command, _ []string, cfg config.Config) error {
	health, err := daemonHealth(command, cfg)
	if err != nil {
		return err
	}
	_, absent := chrome.Locate(command.Context(), cfg)
	state := browserState{Running: absent == nil, Profile: cfg.UserDataDir, DaemonRunning: health != nil}
	daemon := "No daemon is running."
	if health != nil {
		state.Attached, state.Ready = health.CDPConnected, health.Ready
		daemon = "The daemon is attached and signed in."
		if !health.Ready && len(health.Problems) > 0 {
			daemon = fmt.Sprintf("The daemon is not ready: %s. %s", health.Problems[0].Message, health.Problems[0].Next)
		}
	}
	if state.Running || wantsJSON(command) {
		err = printResult(command, state, "The browser is running. "+daemon+"\n")
	}
	return errors.Join(err, absent)
}

func closeBrowser(command *cobra.Command, cfg config.Config, force bool) error {
	health, err := daemonHealth(command, cfg)
	if err != nil {
		return err
	}
	if health != nil && health.Queued+health.InProgress > 0 && !force {
		return fmt.Errorf("turns are in progress (%d), so the browser was left open; wait for them, or add --force", health.Queued+health.InProgress)
	}
	if err := browser.Quit(command.Context(), cfg); err != nil {
		return err
	}
	return printResult(command, object{"running": false}, "The browser is closed. A running daemon starts it again at your next request.\n")
}
