package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/chrome"
)

// chromium is a browser process that the tests own. Its methods act as the user.
type chromium struct {
	profile string
	// display is the X display, or "" for headless.
	display string
	// program is the browser to run, if not the one that the product would find.
	program string
	// args are further flags, which win over the usual ones.
	args []string
	// group is the process group to join; 0 makes one of its own. kill ends the whole group.
	group int
	// port is the debugging port, the same after a restart; socket is its address.
	port, socket string
	process      *exec.Cmd
	client       *cdp.Client
}

var shared struct {
	sync.Mutex
	*chromium
}

// sharedChromium serves every test that does not harm the browser. Each has a
// site on a port of its own, and so its own origin and tabs.
func sharedChromium(t testing.TB) *chromium {
	shared.Lock()
	defer shared.Unlock()
	if shared.chromium == nil {
		c := &chromium{profile: filepath.Join(scratchDir, "shared-profile"), port: "0"}
		// The same Chromium without its window code opens a tab for far less.
		if shell, err := exec.LookPath("chromium-headless-shell"); err == nil {
			c.program = shell
		}
		c.args = []string{
			// These pages live too briefly to repay an optimising compiler.
			"--js-flags=--max-lazy --no-maglev --no-turbofan",
			// On two cores, passing work between threads and processes is much of a page's cost.
			// The browsers that tests start for themselves keep the usual ones.
			"--num-raster-threads=1", "--disable-threaded-compositing", "--disable-threaded-animation",
			"--in-process-gpu", "--enable-features=NetworkServiceInProcess2",
		}
		c.start(t)
		shared.chromium = c
	}
	return shared.chromium
}

func stopSharedChromium() {
	if shared.chromium != nil {
		shared.kill()
	}
}

// newChromium starts a browser for one test.
func newChromium(t testing.TB, display string, args ...string) *chromium {
	c := &chromium{profile: must(os.MkdirTemp(scratchDir, "profile-")), display: display, port: steadyPort(t), args: args}
	c.start(t)
	t.Cleanup(c.kill)
	return c
}

func (c *chromium) start(t testing.TB) {
	t.Helper()
	path, err := chrome.Find("")
	check(t, err)
	args := append(chrome.OfflineArgs(), "--remote-debugging-port="+c.port, "--user-data-dir="+c.profile, "--disable-gpu", "--no-default-browser-check",
		"--enable-unsafe-extension-debugging")
	if c.display == "" {
		args = append(args, "--headless=new")
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	c.process = exec.Command(cmp.Or(c.program, path), slices.Concat(args, c.args, []string{"about:blank"})...)
	c.process.Env = append(os.Environ(), "DISPLAY="+c.display)
	c.process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: c.group}
	check(t, c.process.Start())
	var port int
	_, err = fmt.Sscan(c.port, &port)
	check(t, err)
	eventually(t, "Chromium listens", func() bool {
		c.socket, err = chrome.Discover(context.Background(), port, c.profile)
		return err == nil
	})
	c.port = must(url.Parse(c.socket)).Port()
	c.client, err = cdp.StartWithURL(bounded(t), c.socket, nil)
	check(t, err)
	go func(events <-chan *cdp.Event) {
		for range events { // until the browser is gone
		}
	}(c.client.Event())
}

func (c *chromium) kill() {
	if c.process != nil {
		_ = syscall.Kill(-cmp.Or(c.group, c.process.Process.Pid), syscall.SIGKILL) // it may have exited
		_ = c.process.Wait()                                                       // "killed" is expected
		c.process = nil
	}
}

// browserProcesses lists those whose profile starts with prefix.
func browserProcesses(prefix string) (pids []int) {
	for _, path := range must(filepath.Glob("/proc/[0-9]*/cmdline")) {
		arguments, _ := os.ReadFile(path) // the process may be gone
		if bytes.Contains(arguments, []byte("--user-data-dir="+prefix)) {
			pids = append(pids, must(strconv.Atoi(filepath.Base(filepath.Dir(path)))))
		}
	}
	return pids
}

// commandLines tells, in a failure, which processes these are.
func commandLines(pids []int) (lines string) {
	for _, pid := range pids {
		arguments, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline") // the process may be gone
		lines += fmt.Sprintf("%d: %.120s\n", pid, bytes.ReplaceAll(arguments, []byte{0}, []byte(" ")))
	}
	return lines
}

func (c *chromium) try(session proto.TargetSessionID, request proto.Request, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), waitTimeout/3)
	defer cancel()
	reply, err := c.client.Call(ctx, string(session), request.ProtoReq(), request)
	if err != nil || result == nil {
		return err
	}
	return json.Unmarshal(reply, result)
}

// tabs lists the pages whose address starts with prefix.
func (c *chromium) tabs(t testing.TB, prefix string) (tabs []*proto.TargetTargetInfo) {
	t.Helper()
	var result proto.TargetGetTargetsResult
	check(t, c.try("", proto.TargetGetTargets{}, &result))
	for _, info := range result.TargetInfos {
		if info.Type == proto.TargetTargetInfoTypePage && strings.HasPrefix(info.URL, prefix) {
			tabs = append(tabs, info)
		}
	}
	return tabs
}

// open makes a tab of the user's, in front.
func (c *chromium) open(t testing.TB, address string) proto.TargetTargetID {
	t.Helper()
	var result proto.TargetCreateTargetResult
	check(t, c.try("", proto.TargetCreateTarget{URL: address}, &result))
	t.Cleanup(func() { _ = c.closeTab(result.TargetID) }) // the test may have closed it
	return result.TargetID
}

func (c *chromium) closeTab(target proto.TargetTargetID) error {
	return c.try("", proto.TargetCloseTarget{TargetID: target}, nil)
}

func (c *chromium) attach(target proto.TargetTargetID) (proto.TargetSessionID, error) {
	var attached proto.TargetAttachToTargetResult
	err := c.try("", proto.TargetAttachToTarget{TargetID: target, Flatten: true}, &attached)
	return attached.SessionID, err
}

// inTab makes one call in a tab.
func (c *chromium) inTab(target proto.TargetTargetID, request proto.Request, result any) error {
	session, err := c.attach(target)
	if err != nil {
		return err
	}
	defer func() { _ = c.try("", proto.TargetDetachFromTarget{SessionID: session}, nil) }() // the call may have ended the tab
	return c.try(session, request, result)
}

// eval returns the value of an expression in a tab's own world, as text.
func (c *chromium) eval(t testing.TB, target proto.TargetTargetID, expression string) string {
	t.Helper()
	var result proto.RuntimeEvaluateResult
	check(t, c.inTab(target, proto.RuntimeEvaluate{Expression: expression, ReturnByValue: true, AwaitPromise: true}, &result))
	if result.ExceptionDetails != nil {
		t.Fatalf("%s: %s", expression, result.ExceptionDetails.Exception.Description)
	}
	return result.Result.Value.Str()
}

// crash kills a tab's renderer. The call itself never gets a reply.
func (c *chromium) crash(target proto.TargetTargetID) error {
	session, err := c.attach(target)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	_, _ = c.client.Call(ctx, string(session), "Page.crash", struct{}{})
	return nil
}
