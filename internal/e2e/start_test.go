package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"chatgpt-web2api/internal/chrome"
)

// A start script links the program, which is slow on a busy machine.
const buildTimeout = 5 * waitTimeout

// job is a command in the foreground of a shell of its own.
type job struct {
	t              testing.TB
	process        *exec.Cmd
	stdout, stderr syncBuffer
	done           chan struct{}
}

func startJob(t testing.TB, command *exec.Cmd) *job {
	t.Helper()
	j := &job{t: t, process: command, done: make(chan struct{})}
	command.Stdout, command.Stderr = &j.stdout, &j.stderr
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(t, command.Start())
	go func() {
		defer close(j.done)
		_ = command.Wait() // the exit code is read from its state
	}()
	t.Cleanup(func() {
		if !j.ended() {
			j.interrupt()
		}
		if t.Failed() || strings.Contains(j.stderr.String(), "DATA RACE") {
			t.Errorf("%v printed:\n%s%s", command.Args, &j.stdout, &j.stderr)
		}
	})
	return j
}

func (j *job) ended() bool { return isClosed(j.done) }

// prints waits for a match in what the job has printed, and returns its first group.
func (j *job) prints(pattern string) string {
	j.t.Helper()
	wanted := regexp.MustCompile(pattern + "()")
	for deadline := time.Now().Add(buildTimeout); ; time.Sleep(20 * time.Millisecond) {
		last := j.ended() || time.Now().After(deadline)
		if match := wanted.FindStringSubmatch(j.stdout.String() + j.stderr.String()); match != nil {
			return match[1]
		}
		if last {
			j.t.Fatalf("%v did not print %s", j.process.Args, pattern)
		}
	}
}

func (j *job) exitCode() int {
	j.t.Helper()
	receive(j.t, "the command's exit", j.done)
	return j.process.ProcessState.ExitCode()
}

// interrupt does what Ctrl-C does: it signals the whole foreground group.
func (j *job) interrupt() int {
	j.t.Helper()
	check(j.t, syscall.Kill(-j.process.Process.Pid, syscall.SIGINT))
	return j.exitCode()
}

// newcomer runs the start scripts with a home and a temporary folder of its own.
type newcomer struct {
	t          *testing.T
	home, temp string
	env        []string
}

func newNewcomer(t *testing.T, env ...string) *newcomer {
	n := &newcomer{t: t, home: must(os.MkdirTemp(scratchDir, "home-")), temp: must(os.MkdirTemp(scratchDir, "tmp-"))}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "W2A_") && !strings.HasPrefix(variable, "XDG_") {
			n.env = append(n.env, variable)
		}
	}
	// The scripts reuse what these tests have compiled already.
	names := []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOENV", "CGO_ENABLED", "GOFLAGS"}
	values := strings.Split(string(must(exec.Command("go", append([]string{"env"}, names...)...).Output())), "\n")
	for i, name := range names {
		n.env = append(n.env, name+"="+values[i])
	}
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		if setting.Key == "-race" {
			n.env[len(n.env)-1] += " -race"
		}
	}
	n.env = append(n.env, "GORACE=atexit_sleep_ms=0", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_EnableDiagnostics=0")
	n.env = append(append(n.env, env...), "HOME="+n.home, "TMPDIR="+n.temp)
	t.Cleanup(func() {
		for _, pid := range n.browsers() {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may be exiting
		}
	})
	return n
}

func (n *newcomer) run(words ...string) *job {
	n.t.Helper()
	command := exec.Command(words[0], words[1:]...)
	command.Env, command.Dir = n.env, n.home
	return startJob(n.t, command)
}

func (n *newcomer) browsers() []int {
	return append(browserProcesses(n.temp+"/"), browserProcesses(n.home+"/")...)
}

func (n *newcomer) leftNothing() {
	n.t.Helper()
	equal(n.t, "the browser's processes that are left", commandLines(n.browsers()), "")
	left := must(filepath.Glob(filepath.Join(n.temp, "*")))
	left = append(left, must(filepath.Glob(filepath.Join(n.home, ".chatgpt-web2api")))...)
	equal(n.t, "what was left behind", strings.Join(left, " "), "")
}

// The scripts share the checkout's bin folder, so they take turns.
func TestTheStartScripts(t *testing.T) {
	t.Parallel()
	script := filepath.Join(repoRoot, "start.sh")
	t.Run("start.sh --demo", func(t *testing.T) { runTheDemoTwice(t, script) })
	t.Run("start.ps1 --demo", func(t *testing.T) {
		needPowerShell(t)
		runTheDemoTwice(t, "pwsh", "-NoProfile", "-File", filepath.Join(repoRoot, "start.ps1"))
	})
	t.Run("start.sh", func(t *testing.T) { startTwice(t, script) })
	t.Run("modules cannot be downloaded", func(t *testing.T) {
		n := newNewcomer(t, "GOPROXY=off", "GOMODCACHE="+t.TempDir())
		for _, words := range [][]string{{script, "--demo"}, {"pwsh", "-NoProfile", "-File", filepath.Join(repoRoot, "start.ps1"), "--demo"}} {
			if words[0] == "pwsh" {
				needPowerShell(t)
			}
			start := n.run(words...)
			equal(t, "the exit code", start.exitCode(), 1)
			start.prints("could not download the modules.*GOPROXY")
		}
	})
}

func runTheDemoTwice(t *testing.T, script ...string) {
	n := newNewcomer(t)
	var demos []*job
	// The second finds its port taken by the first.
	for port := "0"; len(demos) < 2; {
		demo := n.run(append(script, "--demo", "--port", port, "--mcp-port", "0")...)
		demo.prints("The answers are SIMULATED")
		curl := n.run("sh", "-c", demo.prints(`(?m)^  (curl .*)\n`))
		curl.prints(`"content":"` + echo("Hello") + `"`)
		port, demos = demo.prints(`curl http://127.0.0.1:(\d+)`), append(demos, demo)
	}
	n.run("sh", "-c", demos[0].prints(`(?m)^  (.* ask .*)\n`)).prints(echo("Hello"))
	equal(t, "whether the demos have browsers", len(n.browsers()) > 0, true)
	for _, demo := range demos {
		if code := demo.interrupt(); code != 0 && len(script) == 1 {
			t.Errorf("the demo exited with %d", code)
		}
	}
	n.leftNothing()
}

func TestADemoStoppedWhileItsBrowserStartsLeavesNothing(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	slow, gate := filepath.Join(folder, "slow-browser"), filepath.Join(folder, "gate")
	check(t, syscall.Mkfifo(gate, 0o600))
	check(t, os.WriteFile(slow, []byte("#!/bin/sh\nread -r browser <\"$GATE\"\nexec \"$browser\" \"$@\"\n"), 0o700))
	n := newNewcomer(t, "GATE="+gate, "W2A_CHROME_PATH="+slow)
	demo := n.run(filepath.Join(binDir, "chatgpt-web2api"), "demo", "--port", "0", "--mcp-port", "0")
	var launch *os.File
	eventually(t, "the browser is being started", func() bool {
		launch, _ = os.OpenFile(gate, os.O_WRONLY|syscall.O_NONBLOCK, 0) // fails until it has a reader
		return launch != nil
	})

	check(t, demo.process.Process.Signal(syscall.SIGINT))
	must(launch.WriteString(must(chrome.Find("")) + "\n"))
	check(t, launch.Close())
	equal(t, "the exit code", demo.exitCode(), 0)
	n.leftNothing()
}

func startTwice(t *testing.T, script string) {
	r := newRig(t, setup{chrome: &chromium{}, stopped: true, serial: true})
	n := newNewcomer(t, "W2A_SITE_URL="+r.siteURL, "W2A_PORT=0", "W2A_MCP_PORT=0", "W2A_CDP_PORT=0", "W2A_HEADLESS=true",
		"W2A_CHROME_ARGS="+strings.Join(chrome.OfflineArgs(), " "), "W2A_PACE_SEND_S=0", "W2A_PACE_READ_S=0")
	r.stateDir = filepath.Join(n.home, ".chatgpt-web2api")
	const launched = `started the browser.* pid=(\d+)`
	start := func() *job {
		daemon := n.run(script)
		daemon.prints("INF listening")
		daemon.prints("attached and signed in")
		r.adoptDetached()
		return daemon
	}

	first := start()
	browser := must(strconv.Atoi(first.prints(launched)))
	conversationID := r.chat("one").answers(echo("one")).str("conversation_id")
	again := n.run(script)
	equal(t, "the pid that a second run names", again.prints(`Already running \(pid (\d+)\)`), strconv.Itoa(r.PID))
	equal(t, "the exit code of a second run", again.exitCode(), 0)
	r.do("DELETE", "/v1/conversations/"+conversationID, nil).fails(403, "permission_denied", "no").says("W2A_ENABLE_DESTRUCTIVE")
	a := r.agent()
	equal(t, "whether a destructive tool is offered", strings.Contains(strings.Join(a.toolNames(), " "), "delete_"), false)
	check(t, a.Close())

	equal(t, "the exit code after Ctrl-C", first.interrupt(), 0)
	check(t, syscall.Kill(browser, 0))
	second := start()
	r.chat("two", obj{"conversation_id": conversationID}).answers(echo("two"))
	equal(t, "whether the restart launched a browser", strings.Contains(second.stderr.String(), "started the browser"), false)

	check(t, syscall.Kill(-browser, syscall.SIGKILL))
	eventually(t, "the daemon misses its browser", func() bool { return !r.get("/health").is("chrome_running") })
	equal(t, "whether a browser came back unasked", strings.Contains(second.stderr.String(), "started the browser"), false)
	r.chat("three", obj{"conversation_id": conversationID}).answers(echo("three"))
	second.prints(launched)
	r.sent("one", "two", "three")
}
