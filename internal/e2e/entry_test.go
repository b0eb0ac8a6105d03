package e2e

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"chatgpt-web2api/internal/sim"
	"chatgpt-web2api/internal/statedir"
)

// adoptDetached points the rig at the daemon that a command has started.
func (r *rig) adoptDetached() {
	r.t.Helper()
	r.Address = must(statedir.ReadAddress(r.stateDir))
}

// endDetached signals the daemon of the rig's state folder, if there is one, and waits for it to let go of the folder.
func (r *rig) endDetached(signal syscall.Signal) {
	r.t.Helper()
	address, err := statedir.ReadAddress(r.stateDir)
	if err != nil {
		return
	}
	check(r.t, syscall.Kill(address.PID, signal))
	eventually(r.t, "the daemon has ended", func() bool {
		release, err := statedir.Lock(r.stateDir)
		return err == nil && release() == nil
	})
	r.log.Write(must(os.ReadFile(filepath.Join(r.stateDir, "daemon.log")))) //nolint:errcheck // a buffer cannot fail
}

func detachedRig(t *testing.T, s setup) *rig {
	s.stopped = true
	r := newRig(t, s)
	t.Cleanup(func() { r.endDetached(syscall.SIGTERM) })
	return r
}

func (r *rig) stdioAgent(command string) agent {
	r.t.Helper()
	client, err := mcpclient.NewStdioMCPClient(filepath.Join(binDir, command), r.env)
	check(r.t, err)
	return initialise(r.t, client)
}

func TestEnsureAndItsExitCodes(t *testing.T) {
	r := detachedRig(t, setup{faults: func(f *sim.Faults) { f.SignedOut = true }})
	ensure := func(wantExit int, part string, args ...string) {
		t.Helper()
		stdout, stderr, exit := r.cli(append([]string{"ensure"}, args...)...)
		if exit != wantExit || !strings.Contains(stdout+stderr, part) {
			t.Errorf("ensure exited with %d, want %d and %q: %s%s", exit, wantExit, part, stdout, stderr)
		}
	}
	port := steadyPort(t)
	holder := must(net.Listen("tcp", "127.0.0.1:"+port))
	ensure(1, "in use", "--rest-port", port)
	check(t, holder.Close())

	var together sync.WaitGroup
	for range 3 {
		together.Go(func() { ensure(2, "Sign in", "--rest-port", port, "--mcp-sse-port", "0") })
	}
	together.Wait()
	r.adoptDetached()
	equal(t, "the REST address", r.REST, "http://127.0.0.1:"+port)
	r.site.Set(func(f *sim.Faults) { f.SignedOut = false })
	r.awaitReady()
	ensure(0, "pid "+strconv.Itoa(r.PID))

	r.endDetached(syscall.SIGTERM)
	r.env = append(r.env, "W2A_PAGE_TIMEOUT_SECONDS=0.2")
	ensure(1, "browser", "--cdp-port", "0")
}

func TestStdioStartsTheDaemonAndOutlivesIt(t *testing.T) {
	r := detachedRig(t, setup{env: []string{"W2A_API_KEYS=secret", "W2A_HEARTBEAT_SECONDS=0.05"}})
	r.key = "secret"
	a := r.stdioAgent("chatgpt-web2api-mcp")
	r.adoptDetached()
	r.awaitReady()
	var pulses atomic.Int32
	a.OnNotification(func(mcp.JSONRPCNotification) { pulses.Add(1) })
	id := a.call("chat_completion", obj{"message": "One"}).want(200, "content", echo("One")).str("conversation_id")

	hold := sim.NewHold()
	r.reply(sim.Reply{Chunks: []string{"Still ", "here"}, BeforeChunk: hold.At(1)})
	cut := make(chan *mcp.CallToolResult, 1)
	go func() {
		result, _ := a.CallTool(bounded(t), mcp.CallToolRequest{Params: mcp.CallToolParams{ // a nil result fails below
			Name: "chat_completion", Arguments: obj{"message": "Two", "operation_id": "two"}, Meta: &mcp.Meta{ProgressToken: "p"},
		}})
		cut <- result
	}()
	receive(t, "the answer's start", hold.Reached())
	eventually(t, "progress comes through", func() bool { return pulses.Load() > 0 })
	a.call("get_status", nil).want(200, "in_progress", 1)
	r.endDetached(syscall.SIGKILL)
	reply{t: t, text: receive(t, "the call that was cut", cut).Content[0].(mcp.TextContent).Text}.says("sent: unknown", "get_send_status")
	hold.Release()

	a.call("wait_reply", obj{"operation_id": "two"}).want(200, "content", "Still here")
	a.call("chat_completion", obj{"message": "Three"}).want(200, "conversation_id", id, "continued", true)
	r.sent("One", "Two", "Three")
	r.adoptDetached()
	refuseAWritableDaemonAndBadLines(r)
	forwardSSE(r)
}

func refuseAWritableDaemonAndBadLines(r *rig) {
	relay := r.command("chatgpt-web2api-mcp")
	relay.Env = append(relay.Env, "W2A_READ_ONLY=1")
	relay.Stdin = strings.NewReader("not json\r\n\n" + `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`)
	lines := strings.Split(strings.TrimSpace(string(must(relay.Output()))), "\n")
	equal(r.t, "lines of output", len(lines), 2)
	reply{t: r.t, text: lines[0]}.says("-32700", `"id":null`)
	reply{t: r.t, text: lines[1]}.says("W2A_READ_ONLY", `"id":1`)
}

func forwardSSE(r *rig) {
	port := steadyPort(r.t)
	var console syncBuffer
	relay := r.command("chatgpt-web2api-mcp", "--transport", "sse", "--port", port)
	relay.Stderr, relay.Env = &console, append(relay.Env, "W2A_ALLOWED_ORIGINS=app://notes.test")
	check(r.t, relay.Start())
	defer func() {
		check(r.t, relay.Process.Signal(syscall.SIGTERM))
		check(r.t, relay.Wait())
	}()
	address := regexp.MustCompile(`http://127\.0\.0\.1:` + port + `/sse`)
	eventually(r.t, "the relay listens", func() bool { return address.MatchString(console.String()) })
	sse := address.FindString(console.String())
	client := must(mcpclient.NewSSEMCPClient(sse, mcpclient.WithHeaders(map[string]string{"Authorization": "Bearer secret"})))
	initialise(r.t, client).call("runtime_info", nil).want(200, "pid", float64(r.PID))
	r.do("GET", sse, nil, "Origin", "https://example.test").want(403)
	fromApp := r.post(strings.TrimSuffix(sse, "/sse")+"/mcp", `{"jsonrpc":"2.0","id":1,"method":"initialize"}`, "Origin", "app://notes.test", "Sec-Fetch-Site", "cross-site")
	equal(r.t, "the allowed origin", fromApp.want(200).header.Get("Access-Control-Allow-Origin"), "app://notes.test")
	r.do("GET", sse, nil, "Authorization", "Bearer wrong").want(401)
}

func TestAStartWaitsForADaemonThatIsStopping(t *testing.T) {
	r := newRig(t, setup{stopped: true})
	// A daemon holds its folder a little longer than it answers.
	release := must(statedir.Lock(r.stateDir))
	daemon := r.background("start", "--json")
	daemon.prints("Waiting for it")
	check(t, release())
	rest := daemon.prints(`"rest":"([^"]+)".*"started":true`)
	r.shell("--json").want(0, "started", false, "rest", rest, "pid", daemon.process.Process.Pid)
	equal(t, "the exit code", daemon.interrupt(), 0)
}
