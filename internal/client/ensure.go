package client

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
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
// detached, if there is none. The daemon's console goes to daemon.log.
func Ensure(ctx context.Context, cfg config.Config, program string, args []string) (*Client, error) {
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
	exited, err := launch(exec.Command(program, args...), logPath)
	if err != nil {
		return nil, err
	}
	for {
		// The process also exits if another daemon is answering, so check once more after it exits.
		ended := false
		select {
		case <-time.After(pollEvery):
		case <-exited:
			ended = true
		case <-ctx.Done():
			return nil, fmt.Errorf("the daemon has not answered (%w); see %s", ctx.Err(), logPath)
		}
		if daemon, err = connectOrWait(ctx, cfg); !errors.Is(err, ErrNotRunning) {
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
func launch(command *exec.Cmd, logPath string) (exited <-chan struct{}, err error) {
	if err := os.Rename(logPath, logPath+".1"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the log could not be renamed; if an old daemon is stuck, end that process: %w", err)
	}
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	_, exited, err = detach.Watch(command)
	return exited, err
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
