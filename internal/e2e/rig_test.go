package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/sim"
	"chatgpt-web2api/internal/sim/simtest"
	"chatgpt-web2api/internal/statedir"
)

// rig is one simulated account, a browser, and a daemon process on both.
type rig struct {
	t       testing.TB
	site    *sim.Site
	siteURL string
	chrome  *chromium

	stateDir string
	// env holds the daemon's variables; a later entry wins, from the next start.
	env []string
	// dir is the commands' working folder, if set.
	dir string
	// key is presented to the daemon, if set.
	key string
	// Address has the running daemon's REST and MCP URLs.
	statedir.Address
	process *exec.Cmd
	exited  chan error
	log     syncBuffer
}

// setup is what a rig differs in. The zero value is layout C with no pacing,
// in the shared browser, and waits until the daemon is ready.
type setup struct {
	layout sim.Layout
	env    []string
	faults func(*sim.Faults)
	chrome *chromium
	// unready does not wait for the browser; stopped does not start the daemon.
	unready, stopped bool
	// serial keeps the test from running beside others, as one must that fills a
	// core for seconds: pasting a very long prompt does. Benchmarks always are.
	serial bool
}

func newRig(t testing.TB, s setup) *rig {
	t.Helper()
	if test, ok := t.(*testing.T); ok && !s.serial {
		test.Parallel()
	}
	r := &rig{t: t, chrome: s.chrome, stateDir: filepath.Join(t.TempDir(), "state")}
	if r.chrome == nil {
		r.chrome = sharedChromium(t)
	}
	if s.layout == "" {
		s.layout = sim.LayoutC
	}
	r.site, r.siteURL = simtest.Serve(t, s.layout)
	if s.faults != nil {
		r.site.Set(s.faults)
	}
	r.env = append([]string{
		"HOME=" + t.TempDir(), "W2A_STATE_DIR=" + r.stateDir, "W2A_SITE_URL=" + r.siteURL,
		"W2A_PORT=0", "W2A_MCP_PORT=0", "W2A_CDP_PORT=" + r.chrome.port, "W2A_LAUNCH_CHROME=false",
		"W2A_PACE_SEND_S=0", "W2A_PACE_READ_S=0", "W2A_LOG_LEVEL=debug", "GORACE=atexit_sleep_ms=0",
	}, s.env...)
	if s.chrome == nil {
		// Several of these daemons share the cores, and a second thread in each would mostly look for work.
		r.env = append(r.env, "GOMAXPROCS=1")
	}
	t.Cleanup(r.finish)
	if !s.stopped {
		r.start()
		if !s.unready {
			r.awaitReady()
		}
	}
	return r
}

// command prepares one of the built commands, with the rig's settings.
func (r *rig) command(name string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(binDir, name), args...)
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "W2A_") {
			command.Env = append(command.Env, variable)
		}
	}
	command.Env, command.Dir = append(command.Env, r.env...), r.dir
	return command
}

// cli runs the command line to its end.
func (r *rig) cli(args ...string) (stdout, stderr string, exitCode int) {
	r.t.Helper()
	var out, errs bytes.Buffer
	command := r.command("chatgpt-web2api", args...)
	command.Stdout, command.Stderr = &out, &errs
	if err := command.Run(); command.ProcessState == nil {
		r.t.Fatal(err)
	}
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

// start runs the daemon and returns when it listens. Its ports are new each time.
func (r *rig) start() {
	r.t.Helper()
	process, exited := r.command("chatgpt-web2api"), make(chan error, 1)
	process.Stdout, process.Stderr = &r.log, &r.log
	check(r.t, process.Start())
	go func() { exited <- process.Wait() }()
	r.process, r.exited = process, exited
	eventually(r.t, "the daemon listens", func() bool {
		if len(exited) > 0 {
			r.t.Fatal("the daemon exited at start")
		}
		address, err := statedir.ReadAddress(r.stateDir)
		if err != nil || address.PID != process.Process.Pid {
			return false
		}
		r.Address = address
		return true
	})
}

func (r *rig) awaitReady() {
	r.t.Helper()
	eventually(r.t, "the daemon is ready", func() bool { return r.get("/health").is("ready") })
}

// stop shuts the daemon down in order, and kill does not.
func (r *rig) stop() {
	r.t.Helper()
	check(r.t, r.signal(syscall.SIGTERM))
}

func (r *rig) kill() { _ = r.signal(syscall.SIGKILL) } // "killed" is expected

func (r *rig) signal(signal syscall.Signal) error {
	r.t.Helper()
	check(r.t, r.process.Process.Signal(signal))
	r.process = nil
	return receive(r.t, "the daemon's exit", r.exited)
}

func (r *rig) restart() {
	r.t.Helper()
	r.stop()
	r.start()
	r.awaitReady()
}

func (r *rig) finish() {
	defer func() {
		if r.t.Failed() {
			log := r.log.String()
			r.t.Logf("the daemon's log:\n%s", log[max(0, len(log)-6000):])
		}
	}()
	if r.process != nil {
		if err := r.signal(syscall.SIGTERM); err != nil {
			r.t.Errorf("the daemon did not shut down cleanly: %v", err)
		}
	}
	if strings.Contains(r.log.String(), "DATA RACE") {
		r.t.Errorf("the daemon has a data race:\n%s", r.log.String())
	}
	if r.chrome.process != nil {
		for i, tab := range r.tabs("") {
			if i == 0 {
				// A later test's site may get the same port, and so the same origin.
				forget := proto.StorageClearDataForOrigin{Origin: r.siteURL, StorageTypes: "local_storage,service_workers"}
				_ = r.chrome.inTab(tab.TargetID, forget, nil) // it may be closing already
			}
			_ = r.chrome.closeTab(tab.TargetID) // it may be closing already
		}
	}
}

// tabs lists the browser's tabs whose path on the site starts with prefix.
func (r *rig) tabs(prefix string) []*proto.TargetTargetInfo {
	r.t.Helper()
	return r.chrome.tabs(r.t, r.siteURL+"/"+strings.TrimPrefix(prefix, "/"))
}

// tabOf waits for the one tab that shows a conversation.
func (r *rig) tabOf(conversationID string) (target proto.TargetTargetID) {
	r.t.Helper()
	eventually(r.t, "exactly one tab shows "+conversationID, func() bool {
		count := 0
		for _, tab := range r.tabs("") {
			if strings.Contains(tab.URL, "/c/"+conversationID) {
				target = tab.TargetID
				count++
			}
		}
		return count == 1
	})
	return target
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
