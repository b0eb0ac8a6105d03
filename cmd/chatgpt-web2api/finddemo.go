package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/statedir"
)

// demoPrefix starts the name of a demo's temporary state folder. It depends on the real state folder, so
// that a command for a different state folder does not find this demo.
func demoPrefix(stateDir string) string {
	sum := sha256.Sum256([]byte(stateDir))
	return fmt.Sprintf("chatgpt-web2api-demo-%x-", sum[:4])
}

// useDemoIfNoDaemon points the settings at the newest running demo, if there is no real daemon. A command
// chooses once, so that a prompt for the real account cannot reach a demo after a lost connection.
func useDemoIfNoDaemon(command *cobra.Command, cfg *config.Config) {
	isRunning := func(stateDir string) bool {
		daemon, err := client.Connect(command.Context(), config.Config{StateDir: stateDir})
		if err == nil {
			daemon.Close()
		}
		return !errors.Is(err, client.ErrNotRunning)
	}
	entries, _ := os.ReadDir(os.TempDir()) // a demo could not have started without this folder
	newest, started := "", time.Time{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), demoPrefix(cfg.StateDir)) {
			continue
		}
		// The temporary folder may be shared, and another user's program must not get the prompt or the key.
		dir := filepath.Join(os.TempDir(), entry.Name())
		if at, err := statedir.PrivateSince(dir); err == nil && at.After(started) && isRunning(dir) {
			newest, started = dir, at
		}
	}
	if newest != "" && !isRunning(cfg.StateDir) {
		cfg.StateDir = newest
		command.PrintErrln("note: your daemon is not running, so this command uses the demo. Its answers and chats are simulated.")
	}
}
