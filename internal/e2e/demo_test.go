package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// shell runs the command line to its end. The reply is as from a rig's shell.
func (n *newcomer) shell(args ...string) reply {
	n.t.Helper()
	command := n.run(append([]string{filepath.Join(binDir, "chatgpt-web2api")}, args...)...)
	result := reply{t: n.t, status: command.exitCode(), text: command.stdout.String() + command.stderr.String()}
	_ = json.Unmarshal([]byte(command.stdout.String()), &result.value) // not all output is JSON
	return result
}

func TestCommandsUseTheDemoUntilThereIsARealDaemon(t *testing.T) {
	t.Parallel()
	var probes atomic.Int32
	realBrowser := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { probes.Add(1) }))
	defer realBrowser.Close()
	n := newNewcomer(t, "W2A_PORT=0", "W2A_MCP_PORT=0", "W2A_CDP_PORT="+must(url.Parse(realBrowser.URL)).Port(), "W2A_LAUNCH_CHROME=false",
		"W2A_API_KEYS=demo-key", "W2A_PACE_SEND_S=0.25", "W2A_PACE_READ_S=0", "W2A_ENABLE_WRITE=1")
	demo := n.run(filepath.Join(binDir, "chatgpt-web2api"), "demo", "--json")
	stateDir, rest := demo.prints(`"state_dir":"([^"]+)"`), demo.prints(`"rest":"([^"]+)"`)
	demo.prints(`ignores these settings of yours: W2A_ENABLE_WRITE, cdp_port, launch_chrome\n`)
	(&rig{t: t}).get(rest+"/v1/models").fails(401, "invalid_local_key", "no")

	const note = "this command uses the demo"
	n.shell("ask", "--json", "Hello").want(0, "content", echo("Hello")).says(note)
	n.shell("status", "--json").want(0, "simulated", true, "health.pacing.send_seconds", 0.25, "health.pacing.cooldown_seconds", 10).says(note)
	n.shell("doctor", "--json").want(0, "checks.0.name", "browser", "checks.0.status", "ok").says(note)
	n.shell("browser", "status", "--state-dir", stateDir).want(0)
	equal(t, "requests to the real browser's port", probes.Load(), 0)
	n.shell("status", "--state-dir", filepath.Join(n.home, "another")).want(7)
	n.shell("stop", "--json").want(0, "was_running", false)
	// A folder that other users can write to may not be ours.
	check(t, os.Chmod(stateDir, 0o777))
	n.shell("status").want(7)
	check(t, os.Chmod(stateDir, 0o700))

	// The relay and ensure each start a real daemon, which has no browser here.
	n.env = append(n.env, "W2A_PAGE_TIMEOUT_SECONDS=0.1")
	t.Cleanup(func() { n.shell("stop") })
	initialize := `echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}' | "$0"`
	for _, start := range [][]string{{"sh", "-c", initialize, filepath.Join(binDir, "chatgpt-web2api-mcp")}, {filepath.Join(binDir, "chatgpt-web2api"), "ensure"}} {
		n.run(start...).exitCode()
		eventually(t, "the real daemon answers", func() bool { return !strings.Contains(n.shell("status").text, note) })
		n.shell("stop", "--json").want(0, "was_running", true)
	}
	check(t, os.RemoveAll(filepath.Join(n.home, ".chatgpt-web2api")))

	n.shell("stop", "--state-dir", stateDir).want(0)
	equal(t, "the demo's exit code", demo.exitCode(), 0)
	equal(t, "whether the output is JSON", json.Valid([]byte(demo.stdout.String())), true)
	n.shell("status").want(7)
	n.leftNothing()
}
