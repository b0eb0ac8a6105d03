package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/detach"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/statedir"
)

const (
	startTimeout = time.Minute
	pollEvery    = 20 * time.Millisecond
	retryEvery   = 250 * time.Millisecond
	logLines     = 5
)

// Ensure connects to the daemon, first starting program with these arguments,
// detached, if there is none. The daemon's console goes to daemon.log, and our warnings to console.
func Ensure(ctx context.Context, cfg config.Config, program string, args []string, console io.Writer) (*Client, error) {
	daemon, err := Connect(ctx, cfg)
	if !Unreachable(err) {
		return daemon, err
	}
	if err := statedir.MakePrivate(cfg.StateDir); err != nil {
		return nil, fmt.Errorf("the state folder %s: %w", cfg.StateDir, err)
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	// Several clients often start together, and one daemon is enough.
	lock := flock.New(filepath.Join(cfg.StateDir, "ensure.lock"))
	if _, err := lock.TryLockContext(ctx, pollEvery); err != nil {
		return nil, fmt.Errorf("waiting for another program to start the daemon: %w", err)
	}
	defer lock.Close()
	if daemon, err = connectOrWait(ctx, cfg); !errors.Is(err, ErrNotRunning) {
		return daemon, err
	}
	logPath := filepath.Join(cfg.StateDir, "daemon.log")
	started, err := launch(ctx, program, args, logPath)
	if err != nil {
		return nil, err
	}
	for {
		// The process also exits if another daemon is answering, so check once more after it exits.
		ended := false
		select {
		case <-time.After(pollEvery):
		case <-started.Exited:
			ended = true
		case <-ctx.Done():
			return nil, fmt.Errorf("the daemon has not answered (%w); see %s", ctx.Err(), logPath)
		}
		if daemon, err = connectOrWait(ctx, cfg); !errors.Is(err, ErrNotRunning) {
			if err == nil && started.Confined != nil {
				fmt.Fprintln(console, confinedWarning(started.Confined, daemon.MCP))
			}
			return daemon, err
		}
		if ended {
			return nil, fmt.Errorf("the daemon did not start. The last lines of %s are:\n%s", logPath, lastLines(logPath))
		}
	}
}

// connectOrWait waits for a daemon that is only slow, because a second one could not start.
func connectOrWait(ctx context.Context, cfg config.Config) (*Client, error) {
	for {
		daemon, err := Connect(ctx, cfg)
		if !errors.Is(err, ErrNoAnswer) {
			return daemon, err
		}
		if sleep.For(ctx, retryEvery) != nil {
			return nil, err
		}
	}
}

// launch keeps the previous run's log, which may say why that run ended.
func launch(ctx context.Context, program string, args []string, logPath string) (detach.Process, error) {
	if err := os.Rename(logPath, logPath+".1"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return detach.Process{}, fmt.Errorf("the log could not be renamed; if an old daemon is stuck, end that process: %w", err)
	}
	return detach.StartSelf(ctx, program, args, logPath)
}

func confinedWarning(cause error, mcpAddress string) string {
	return fmt.Sprintf("warning: the daemon and its browser may stop when the program that started them exits, because they "+
		"could not leave its Windows job object (%v). To keep them running, open a terminal yourself, run chatgpt-web2api stop "+
		"and then chatgpt-web2api ensure, and connect your client to %s", cause, mcpAddress)
}

func lastLines(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-logLines):], "\n")
}

// Close drops the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }
