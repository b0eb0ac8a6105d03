package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/statedir"
)

const exitPolling = 20 * time.Millisecond

type stopResult struct {
	WasRunning      bool `json:"was_running"`
	PID             int  `json:"pid,omitempty"`
	UnfinishedTurns int  `json:"unfinished_turns"`
}

func stopCommand() *cobra.Command {
	return withJSON(asRealClient(&cobra.Command{
		Use: "stop", Short: "Stop the daemon, and leave the browser running", Args: cobra.NoArgs,
	}, stopDaemon))
}

func stopDaemon(command *cobra.Command, _ []string, cfg config.Config) error {
	ctx, cancel := context.WithTimeout(command.Context(), replyTimeout)
	defer cancel()
	daemon, err := client.Connect(ctx, cfg)
	if errors.Is(err, client.ErrNotRunning) {
		return printResult(command, stopResult{}, "The daemon is not running.\n")
	}
	if err != nil {
		return err
	}
	result := stopResult{WasRunning: true}
	if err := daemon.Call(ctx, http.MethodPost, "/v1/daemon/stop", nil, &result); err != nil {
		return err
	}
	if err := awaitExit(ctx, cfg.StateDir, daemon.PID); err != nil {
		return fmt.Errorf("the daemon (pid %d) was told to stop, but is still running: %w", daemon.PID, err)
	}
	text := fmt.Sprintf("Stopped (pid %d). The browser is left as it is.\n", daemon.PID)
	if result.UnfinishedTurns > 0 {
		text += counted(result.UnfinishedTurns, "unfinished turn") + " will continue at the next start.\n"
	}
	return printResult(command, result, text)
}

// awaitExit watches the daemon's address, which it deletes when it unlocks the state folder.
func awaitExit(ctx context.Context, stateDir string, pid int) error {
	for {
		// Windows may refuse to read a file that is being deleted, so other errors are only "not yet".
		address, err := statedir.ReadAddress(stateDir)
		if errors.Is(err, fs.ErrNotExist) || err == nil && address.PID != pid {
			return nil
		}
		if err := sleep.For(ctx, exitPolling); err != nil {
			return err
		}
	}
}
