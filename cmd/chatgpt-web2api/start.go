package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/statedir"
)

const (
	installBrowserFlag = "install-browser"
	// otherDaemonTimeout is longer than an orderly shutdown.
	otherDaemonTimeout = 3 * shutdownGrace
)

type startResult struct {
	statedir.Address
	Started bool `json:"started"`
}

func startCommand() *cobra.Command {
	command := configured(&cobra.Command{Use: "start", Short: "Run the daemon (the default)", Args: cobra.NoArgs}, start)
	addServingFlags(command)
	return command
}

func start(command *cobra.Command, _ []string, cfg config.Config) error {
	ctx := command.Context()
	if _, err := chrome.Locate(ctx, cfg); cfg.LaunchChrome && err != nil {
		// The daemon stays up without a browser, and says what is missing.
		if err := installBrowser(command, cfg); err != nil {
			command.PrintErrln("warning:", err)
		}
	}
	defer queueOutput(command)()
	for deadline, told := time.Now().Add(otherDaemonTimeout), false; ; told = true {
		err := serve(ctx, cfg, false, command.ErrOrStderr(), func(address statedir.Address) error {
			return printResult(command, startResult{address, true}, "")
		})
		if !errors.Is(err, statedir.ErrLocked) {
			return err
		}
		if other, err := client.Connect(ctx, cfg); err == nil {
			text := fmt.Sprintf("Already running (pid %d): REST at %s, MCP at %s\n", other.PID, other.REST, other.MCP)
			return printResult(command, startResult{Address: other.Address}, text)
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w, and does not answer", err)
		}
		if !told {
			command.PrintErrln("Another daemon is starting or stopping. Waiting for it.")
		}
		if err := sleep.For(ctx, exitPolling); err != nil {
			return err
		}
	}
}

func addServingFlags(command *cobra.Command) {
	// Not withJSON: start is also the root, whose every command would inherit the flag.
	command.Flags().Bool(jsonFlag, false, "print the addresses as JSON, once listening")
	command.Flags().Bool(installBrowserFlag, false, "install a browser if you have none, unless that needs a password")
}

func installBrowser(command *cobra.Command, cfg config.Config) error {
	wanted, err := command.Flags().GetBool(installBrowserFlag)
	if err != nil || !wanted {
		return err
	}
	if _, err := chrome.Find(cfg.ChromePath); !errors.Is(err, chrome.ErrNotInstalled) {
		return err
	}
	return chrome.Install(command.Context(), command.ErrOrStderr())
}
