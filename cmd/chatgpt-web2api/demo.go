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
	"slices"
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

While your real daemon is not running, you can leave out --state-dir.
The status page is at %s/ and MCP at %s.
Press Ctrl-C to stop; the demo's state is then deleted.

`

type demoResult struct {
	statedir.Address
	StateDir string `json:"state_dir"`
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
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(temp, demoPrefix(given.StateDir))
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
	if ignored := ignoredSettings(given, cfg); len(ignored) > 0 {
		command.PrintErrln("warning: the demo ignores these settings of yours:", strings.Join(ignored, ", "))
	}
	// This browser is the demo's own, so it closes with the demo. Open ignores Ctrl-C, because a browser that is still starting cannot be closed.
	defer func() { err = errors.Join(err, browser.Quit(context.WithoutCancel(ctx), cfg)) }()
	if _, err := browser.Open(context.WithoutCancel(ctx), cfg); err != nil || ctx.Err() != nil {
		return err
	}
	sh := userShell()
	program := sh.invocation()
	defer queueOutput(command)()
	return serve(ctx, cfg, true, command.ErrOrStderr(), func(address statedir.Address) error {
		banner := fmt.Sprintf(demoBanner, sh.sampleRequest(address.REST, len(cfg.APIKeys) > 0), program, sh.quote(dir), address.REST, address.MCP)
		return printResult(command, demoResult{Address: address, StateDir: dir}, banner)
	})
}

// untilHangUp lets the demo clear up when its terminal is closed, unless it runs under nohup.
func untilHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// demoSettings are the settings that demoConfig takes from the user.
var demoSettings = []string{
	"port", "mcp_port", "api_keys", "chrome_path", "log_level", "enable_agents",
	"request_pace_send_seconds", "request_pace_read_seconds", "request_pace_cooldown_seconds",
}

// demoConfig keeps none of the user's settings that could reach their account.
func demoConfig(given config.Config, dir, siteURL string) config.Config {
	cfg := config.Default()
	cfg.StateDir, cfg.UserDataDir, cfg.SiteURL = dir, filepath.Join(dir, "chrome-profile"), siteURL
	cfg.ChromePath, cfg.CDPPort, cfg.Headless, cfg.ChromeArgs = given.ChromePath, 0, true, chrome.OfflineArgs()
	cfg.Port, cfg.MCPPort, cfg.APIKeys = portOrAny(given.Port), portOrAny(given.MCPPort), given.APIKeys
	pace := func(key string, value, quick time.Duration) time.Duration {
		if given.IsGiven(key) {
			return value
		}
		return quick
	}
	cfg.PaceSend = pace("request_pace_send_seconds", given.PaceSend, time.Second)
	cfg.PaceRead = pace("request_pace_read_seconds", given.PaceRead, 200*time.Millisecond)
	cfg.PaceCooldown = pace("request_pace_cooldown_seconds", given.PaceCooldown, 10*time.Second)
	cfg.LogLevel, cfg.EnableAgents = given.LogLevel, given.EnableAgents
	return cfg
}

// ignoredSettings lists what the user gave and the demo does not use.
func ignoredSettings(given, used config.Config) (ignored []string) {
	for _, key := range given.Given {
		switch {
		case key == "port" && used.Port != given.Port, key == "mcp_port" && used.MCPPort != given.MCPPort:
			ignored = append(ignored, key+" (that port is not free)")
		case !slices.Contains(demoSettings, key):
			ignored = append(ignored, key)
		}
	}
	return ignored
}

// portOrAny lets the demo run beside the real daemon, or another demo.
func portOrAny(port int) int {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil || listener.Close() != nil {
		return 0
	}
	return port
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
