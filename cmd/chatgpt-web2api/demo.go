package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/browser"
	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/sim"
	"chatgpt-web2api/internal/statedir"
)

const demoBanner = `
This is a demo. The answers are SIMULATED: a real browser is using a simulated site on this machine,
and nothing reaches chatgpt.com. Try, in another terminal:

  %s

or

  %s ask --state-dir %s Hello

The status page is at %s/ and MCP at %s.
Press Ctrl-C to stop; the demo's state is then deleted.

`

type demoResult struct {
	statedir.Address
	StateDir  string `json:"state_dir"`
	Simulated bool   `json:"simulated"`
}

func demoCommand() *cobra.Command {
	command := configured(&cobra.Command{Use: "demo", Short: "Run against a simulated site, with no account", Args: cobra.NoArgs}, demo)
	addServingFlags(command)
	return command
}

func demo(command *cobra.Command, _ []string, given config.Config) (err error) {
	if err := installBrowser(command, given); err != nil {
		return err
	}
	if _, err := chrome.Find(given.ChromePath); err != nil {
		return err
	}
	ctx, stop := untilHangUp(command.Context())
	defer stop()
	dir, err := os.MkdirTemp("", "chatgpt-web2api-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, removeWhenFree(dir)) }()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	site := sim.New(sim.Options{})
	server := &http.Server{Handler: site, ReadHeaderTimeout: headerTimeout}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	defer func() {
		site.Close()
		err = errors.Join(err, server.Close())
		<-served
	}()

	cfg := demoConfig(given, dir, "http://"+listener.Addr().String())
	// This browser is the demo's own, so it closes with the demo. Open ignores Ctrl-C, because a browser that is still starting cannot be closed.
	defer func() { err = errors.Join(err, browser.Quit(context.WithoutCancel(ctx), cfg)) }()
	if _, err := browser.Open(context.WithoutCancel(ctx), cfg); err != nil || ctx.Err() != nil {
		return err
	}
	return serve(ctx, cfg, command.ErrOrStderr(), func(address statedir.Address) error {
		banner := fmt.Sprintf(demoBanner, sampleRequest(address.REST), invocation(), quoted(dir), address.REST, address.MCP)
		return printResult(command, demoResult{Address: address, StateDir: dir, Simulated: true}, banner)
	})
}

// untilHangUp lets the demo clear up when its terminal is closed, unless it runs under nohup.
func untilHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// demoConfig keeps none of the user's settings that could reach their account.
func demoConfig(given config.Config, dir, siteURL string) config.Config {
	cfg := config.Default()
	cfg.StateDir, cfg.UserDataDir, cfg.SiteURL = dir, filepath.Join(dir, "chrome-profile"), siteURL
	cfg.ChromePath, cfg.CDPPort, cfg.Headless, cfg.ChromeArgs = given.ChromePath, 0, true, chrome.OfflineArgs()
	cfg.Port, cfg.MCPPort = portOrAny(given.Port), portOrAny(given.MCPPort)
	cfg.PaceSend, cfg.PaceRead, cfg.PaceCooldown = time.Second, 200*time.Millisecond, 10*time.Second
	cfg.LogLevel, cfg.EnableAgents = given.LogLevel, given.EnableAgents
	return cfg
}

// portOrAny lets the demo run beside the real daemon, or another demo.
func portOrAny(port int) int {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil || listener.Close() != nil {
		return 0
	}
	return port
}

func sampleRequest(base string) string {
	const body = `'{"messages":[{"role":"user","content":"Hello"}]}'`
	if runtime.GOOS == "windows" {
		// PowerShell's versions disagree on how to pass quotes to curl.exe.
		return fmt.Sprintf("Invoke-RestMethod %s/v1/chat/completions -Method Post -Body %s | ConvertTo-Json -Depth 5", base, body)
	}
	return fmt.Sprintf("curl %s/v1/chat/completions -d %s", base, body)
}

// invocation is how to run this program from any folder.
func invocation() string {
	program := os.Args[0]
	if absolute, err := filepath.Abs(program); err == nil && program != filepath.Base(program) {
		program = absolute
	}
	if runtime.GOOS == "windows" && quoted(program) != program {
		return "& " + quoted(program)
	}
	return quoted(program)
}

var plainWord = regexp.MustCompile(`^[\w./:~-]+$`)

// quoted makes a path one word, for a POSIX shell or on Windows for PowerShell.
func quoted(path string) string {
	switch {
	case plainWord.MatchString(filepath.ToSlash(path)):
		return path
	case runtime.GOOS == "windows":
		return "'" + strings.ReplaceAll(path, "'", "''") + "'"
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// removeWhenFree retries, because on Windows the browser's crash reporter or a virus scanner may still have a file open.
func removeWhenFree(dir string) error {
	deadline := time.Now().Add(shutdownGrace)
	for {
		err := os.RemoveAll(dir)
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}
