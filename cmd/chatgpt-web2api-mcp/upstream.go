package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/spf13/pflag"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/view"
)

const daemonName = "chatgpt-web2api"

// upstream is the daemon. Its process and port can change while the relay runs.
type upstream struct {
	config config.Config
	// program and args start it.
	program string
	args    []string
	console io.Writer
	// transport keeps no connection, so that a lost one always means that the daemon had the request.
	transport *http.Transport
	// checkedPID is the last daemon whose permissions were compared with our settings.
	checkedPID atomic.Int64
}

func newUpstream(settings *pflag.FlagSet, console io.Writer) (*upstream, error) {
	cfg, warnings, err := config.Load(settings)
	for _, warning := range warnings {
		fmt.Fprintln(console, "warning:", warning)
	}
	u := &upstream{config: cfg, program: findDaemon(), args: []string{"start"}, console: console, transport: &http.Transport{DisableKeepAlives: true}}
	settings.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			u.args = append(u.args, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	return u, err
}

// findDaemon prefers the program beside this one, which is of the same release, to one on PATH.
func findDaemon() string {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return daemonName
	}
	if sibling, err := exec.LookPath(filepath.Join(filepath.Dir(self), daemonName)); err == nil {
		return sibling
	}
	return daemonName
}

// reach finds the daemon each time, because a restart can change its port, and starts it if there is none.
func (u *upstream) reach(ctx context.Context) (*client.Client, error) {
	daemon, err := client.Ensure(ctx, u.config, u.program, u.args, u.console)
	if err != nil {
		return nil, err
	}
	defer daemon.Close()
	if u.checkedPID.Load() == int64(daemon.PID) {
		return daemon, nil
	}
	var runtime view.Runtime
	if err := daemon.Call(ctx, http.MethodGet, "/v1/runtime", nil, &runtime); err != nil {
		return nil, err
	}
	// The daemon enforces the permissions. If another program started it, it did not get our variables.
	can := func(capability string) bool { return slices.Contains(runtime.Capabilities, capability) }
	if u.config.ReadOnly && can("send") {
		return nil, errors.New("W2A_READ_ONLY is set here, but the daemon was started without it; run chatgpt-web2api stop, then try again")
	}
	if !u.config.ReadOnly && (u.config.EnableWrite && !can("write") || u.config.EnableDestructive && !can("destructive")) {
		fmt.Fprintln(u.console, "warning: the daemon was started without the W2A_ENABLE_ variables that are set here; to apply them, run chatgpt-web2api stop, then reconnect this client")
	}
	u.checkedPID.Store(int64(daemon.PID))
	return daemon, nil
}
