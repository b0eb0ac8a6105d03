package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"chatgpt-web2api/internal/mirror/mirrordb"
	"chatgpt-web2api/internal/sim"
	"chatgpt-web2api/internal/statedir"
)

// shell runs the command line. The reply's status is the exit code, its text
// all that was printed, and its value standard output's JSON.
func (r *rig) shell(args ...string) reply {
	r.t.Helper()
	stdout, stderr, code := r.cli(args...)
	result := reply{t: r.t, status: code, text: stdout + stderr}
	_ = json.Unmarshal([]byte(stdout), &result.value) // not all output is JSON
	return result
}

func (r *rig) background(args ...string) *job {
	r.t.Helper()
	return startJob(r.t, r.command("chatgpt-web2api", args...))
}

func TestAskAndTheCommandsAroundIt(t *testing.T) {
	r := newRig(t, setup{stopped: true, env: []string{"W2A_API_KEYS=secret-key", "W2A_REQUIRE_CONFIRM=1"}})
	r.key = "secret-key"
	r.shell("ask", "anybody?").want(7).says("ensure")
	r.shell("stats").want(4).says("did you mean", "status")
	r.shell("ensure", "--no-such-flag").want(1)
	r.shell("version", "--json").want(0).says(`"version"`)
	r.start()
	r.awaitReady()

	r.shell("ask", "--continue", "what?").want(4).says("no earlier ask")
	r.shell("ask", "bad \xff bytes").want(4).says("UTF-8")
	r.shell("ask", "--file", filepath.Join(t.TempDir(), "missing"), "x").want(4).says("missing")
	r.shell("ask", "--json", "--project", "Research", "x").want(4, "sent", "no").says(sim.ResearchTwin, `"exit_code":4`)
	equal(t, "the output", r.shell("ask", "Hello", "there").want(0).text, echo("Hello there")+"\n")
	r.chat("another caller", obj{"confirm": true}).want(200)
	piped := r.command("chatgpt-web2api", "ask", "--continue", "--json", "Review:", "-")
	piped.Stdin = strings.NewReader("  indented\n\n中文\n")
	equal(t, "the exit code", startJob(t, piped).exitCode(), 0)
	r.shell("ask", "--json", "--model", "gpt-5.6-thinking", "--effort", "high", "--project", "Notes",
		"--file", localFile(t, `notes "1".txt`, []byte("the notes")), "Read it").want(0, "content", echo("Read it"), "project_id", sim.NotesProject)
	r.askedFor("gpt-5-6-thinking", "extended")
	equal(t, "the attachment", string(r.lastPrompt().Attachments[0].Data), "the notes")
	r.reply(sim.Reply{Chunks: []string{"Half an ", "answer", "."}, Failure: &sim.Failure{Message: "It broke.", AfterChunks: 1}})
	r.shell("ask", "--conversation", "green tea", "fail").want(6).says("It broke", "sent: yes")
	prompts := r.sent("Hello there", "another caller", "Review:\n\n  indented\n\n中文", "Read it", "fail")
	equal(t, "the conversation that --continue chose", prompts[2].ConversationID, prompts[0].ConversationID)
	equal(t, "the conversation that a title chose", prompts[4].ConversationID, sim.TeaChat)

	r.shell("turns", "--status", "failed").want(0).says("turn_failed", "invalid_request")
	id := r.shell("turns", "--json", "--status", "completed", "-n", "1").want(0, "has_more", true).str("data.0.operation_id")
	r.shell("turns", "show", id).want(0).says(echo("Read it"))
	r.shell("__complete", "turns", "show", "").want(0).says(id)
	r.shell("status", "--json").want(0, "health.ready", true, "pid", r.PID, "health.pacing.sends_last_hour", 5)
	r.shell("ensure", "--json").want(0, "rest", r.REST)
	r.shell("browser", "open", "--json").want(0, "started", false)
	printSettings(r)

	r.post("/v1/daemon/stop", nil, "X-Forwarded-For", "192.0.2.1").fails(403, "permission_denied", "no")
	r.post("/v1/daemon/stop", nil, "Authorization", "Bearer wrong").fails(401, "invalid_local_key", "no")
	// Another folder's stale address does not lead to this daemon.
	stale := t.TempDir()
	check(t, statedir.WriteAddress(stale, statedir.Address{PID: r.PID + 1, REST: r.REST}))
	r.shell("stop", "--json", "--state-dir", stale).want(0, "was_running", false)

	r.reply(sim.Reply{Refusal: sim.TooManyRequests(time.Hour)})
	r.shell("ask", "limited").want(5).says("Try again in")
	r.shell("status").want(5).says("not ready", "Cooldown")
}

func TestSetupForStdioAndBehindAProxy(t *testing.T) {
	stateDir := filepath.Join(t.TempDir(), "状态 😀")
	r := newRig(t, setup{chrome: &chromium{port: "0"}, stopped: true, env: []string{
		"W2A_STATE_DIR=" + stateDir, "W2A_MCP_PORT=" + steadyPort(t), "HTTP_PROXY=http://me:secret@127.0.0.1:1", "NO_PROXY=intranet", "no_proxy=",
	}})
	relay := must(filepath.EvalSymlinks(filepath.Join(binDir, "chatgpt-web2api-mcp")))
	for _, name := range []string{"claude-code", "claude-desktop", "cursor", "codex", "opencode", "opencode-v1"} {
		args := []string{"setup", name, "--json", "--stdio"}
		if name == "claude-desktop" {
			args = args[:3]
		}
		text := r.shell(args...).want(0).str("settings")
		equal(t, "whether the settings are ASCII", isASCII(text), true)
		decode, settings := json.Unmarshal, obj{}
		if name == "codex" {
			decode = toml.Unmarshal
		}
		check(t, decode([]byte(text), &settings))
		parsed := reply{t: t, text: text, value: settings}
		if path, found := map[string]string{"opencode": "mcp.servers.chatgpt", "opencode-v1": "mcp.chatgpt"}[name]; found {
			parsed.want(0, path+".type", "local", path+".command", []string{relay, "--state-dir", stateDir})
			continue
		}
		path := cmp.Or(map[string]string{"codex": "mcp_servers"}[name], "mcpServers") + ".chatgpt"
		parsed.want(0, path+".command", relay, path+".args", []string{"--state-dir", stateDir})
	}
	for _, printed := range []reply{r.shell("setup", "codex").want(0), r.shell("doctor").want(1)} {
		printed.says("HTTP_PROXY is set", "NO_PROXY='intranet,127.0.0.1,localhost'")
		equal(t, "whether the proxy's password is printed", strings.Contains(printed.text, "secret"), false)
	}
}

func printSettings(r *rig) {
	asModel := r.shell("setup", "claude-code", "--as-model").want(0).says(`"ANTHROPIC_BASE_URL": "`+r.REST+`"`, "Set ANTHROPIC_AUTH_TOKEN")
	equal(r.t, "whether a token would hide the user's own", strings.Contains(asModel.text, `"ANTHROPIC_AUTH_TOKEN"`), false)
	for name, path := range map[string]string{
		"claude-code": "mcpServers.chatgpt", "cursor": "mcpServers.chatgpt", "codex": "mcp_servers.chatgpt",
		"opencode": "mcp.servers.chatgpt", "opencode-v1": "mcp.chatgpt",
	} {
		stdout, stderr, code := r.cli("setup", name)
		decode, settings := json.Unmarshal, obj{}
		if name == "codex" {
			decode = toml.Unmarshal
		}
		check(r.t, decode([]byte(stdout), &settings))
		reply{t: r.t, status: code, text: stdout, value: settings}.want(0, path+".url", r.MCP).says("CHATGPT_WEB2API_KEY")
		equal(r.t, "whether the key is printed", strings.Contains(stdout+stderr, r.key), false)
	}
}

func TestASuspendedDaemonIsNotTakenForAStoppedOne(t *testing.T) {
	r := newRig(t, setup{})
	// As Ctrl-Z does.
	check(t, r.process.Process.Signal(syscall.SIGSTOP))
	resume := func() { check(t, r.process.Process.Signal(syscall.SIGCONT)) }
	t.Cleanup(resume)

	ensure := r.background("ensure")
	for _, command := range []*job{r.background("stop"), r.background("status"), r.background("ask", "anybody?")} {
		equal(t, "the exit code", command.exitCode(), 1)
		contains(t, command.stderr.String(), "the daemon does not answer", strconv.Itoa(r.PID))
	}
	resume()
	equal(t, "the exit code of ensure", ensure.exitCode(), 0)
	_, err := os.Stat(filepath.Join(r.stateDir, "daemon.log"))
	equal(t, "whether ensure started a second daemon", err == nil, false)
	r.sent()
}

func TestAFullDaemonIsNotTakenForAStoppedOne(t *testing.T) {
	r := newRig(t, setup{unready: true})
	r.post("/v1/queue/pause", nil).want(200)
	id := r.submit("waits")
	for range 512 {
		conn := must(net.Dial("tcp", strings.TrimPrefix(r.REST, "http://")))
		defer conn.Close()
		// An idle or stalled connection would make way. One that follows a turn does not.
		check(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		must(io.WriteString(conn, "GET /v1/turns/"+id+"/events HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"))
		equal(t, "the reply", must(bufio.NewReader(conn).ReadString('\n')), "HTTP/1.1 200 OK\r\n")
	}
	r.shell("stop").want(1).says("the daemon does not answer", "512 open connections")
}

func TestAskNeverSendsTwice(t *testing.T) {
	r := newRig(t, setup{})
	loseTheReceipt(r)

	for _, leave := range []func(){r.kill, func() {
		r.shell("stop").want(0).says("Stopped", "1 unfinished turn")
		r.process = nil
		check(t, receive(t, "the daemon's exit", r.exited))
	}} {
		hold := r.holdAnswers()
		ask := r.background("ask", "restarts")
		ask.prints("^About ")
		leave()
		ask.prints("The daemon has stopped")
		hold.Release()
		r.start()
		equal(t, "the exit code", ask.exitCode(), 0)
		equal(t, "the output", ask.stdout.String(), "About restarts.\n")
	}

	hold := r.holdAnswers()
	sent := r.background("ask", "--conversation", sim.TeaChat, "sent")
	sent.prints("^About ")
	queued := r.background("ask", "--continue", "queued")
	eventually(t, "the second prompt is queued", func() bool { return r.get("/health").at("queued") == 1.0 })
	equal(t, "the exit code", queued.interrupt(), 130)
	queued.prints("cancelled, and not sent")
	equal(t, "the exit code", sent.interrupt(), 130)
	id := sent.prints(`(?s)sent: yes\) and continues.*turns show (\S+)`)
	hold.Release()
	equal(t, "the output", r.shell("turns", "show", id).want(0).text, "About sent.\n")

	id, _, _ = r.midAnswer("cancelled")
	r.shell("turns", "cancel", id, "--json").want(0, "cancel", "stopped")
	r.sent("receipt", "restarts", "restarts", "sent", "cancelled")
}

// loseTheReceipt drops the connection on which the daemon accepts a prompt, once that is answered and collected.
func loseTheReceipt(r *rig) {
	var posts atomic.Int32
	daemon := httputil.NewSingleHostReverseProxy(must(url.Parse(r.REST)))
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodPost && posts.Add(1) == 1 {
			r.ended(r.post(request.URL.Path, string(must(io.ReadAll(request.Body)))).str("operation_id"))
			panic(http.ErrAbortHandler)
		}
		daemon.ServeHTTP(w, request)
	}))
	defer flaky.Close()
	through := r.t.TempDir()
	check(r.t, statedir.WriteAddress(through, statedir.Address{PID: r.PID, REST: flaky.URL}))
	equal(r.t, "the output", r.shell("ask", "--state-dir", through, "receipt").want(0).text, echo("receipt")+"\n")
	equal(r.t, "submissions", posts.Load(), 2)
}

func TestListingsAndAnExportThatResumes(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_PACE_COOLDOWN_S=1"}})
	odd := r.site.AddConversation(sim.Conversation{
		Title: "../CON: a/b\\c \x1b[31m" + strings.Repeat("茶", 200), Updated: time.Now().Add(-time.Hour), Messages: []sim.Message{{Text: "q"}, {Text: "a"}},
	})
	listed := r.shell("conversations", "-n", "2").want(0).says(odd, "Trip plan", "There are more")
	equal(t, "whether a title's escape character is printed", strings.Contains(listed.text, "\x1b"), false)
	r.shell("conversations", "--json", "water").want(0, "data.0.id", sim.TeaChat)
	r.shell("projects").want(0).says(sim.NotesProject + "  Notes")
	r.shell("memories", "--json").want(0).says("Prefers metric units.")
	r.shell("export").want(4).says("--all")
	r.shell("export", "Green tea", "--json").want(0, "messages.1.content", "About 80 °C.")

	folder := filepath.Join(t.TempDir(), "out")
	hold := sim.NewHold()
	r.intercept("/conversation/"+sim.TeaChat, func(request *http.Request) *sim.Refusal {
		hold.Wait(request.Context())
		return nil
	})
	first := r.background("export", "--all", "--out", folder)
	receive(t, "the third chat's read", hold.Reached())
	equal(t, "the exit code", first.interrupt(), 130)
	first.prints("(?s)2 chats written.*same command to resume")
	hold.Release()

	r.limitAt("/conversation/"+sim.NotesChat, 1)
	r.shell("export", "--all", "--out", folder, "--json").want(0, "up_to_date", 2, "failed", "[]").says("rate-limited")
	var names []string
	for _, entry := range must(os.ReadDir(folder)) {
		names = append(names, entry.Name())
	}
	equal(t, "the files", strings.Join(names, " "), ".chatgpt-web2api-export CON-a-b-c-31m"+strings.Repeat("茶", 29)+"_"+odd+".md Green-tea_"+sim.TeaChat+
		".md Meeting-outline_"+sim.NotesChat+".md Old-shopping-list_"+sim.ArchivedChat+".md Trip-plan_"+sim.TripChat+".md")

	must(r.site.AddMessages(sim.TeaChat, "", sim.Message{Role: "user", Text: "And for black tea?"}))
	// A copy made in the second of a change could lack another in that second, and would be written again below.
	changed := time.Now().Unix()
	eventually(t, "that second is over", func() bool { return time.Now().Unix() > changed })
	r.shell("export", "--all", "--out", folder).want(0).says("1 chat written", "4 already up to date")
	reply{t: t, text: string(must(os.ReadFile(filepath.Join(folder, names[2]))))}.says("About 80 °C.", "And for black tea?")

	r.intercept("/conversation/"+sim.NotesChat, always(500, `{"detail":"broken"}`))
	r.shell("export", "--project", "Notes", "--format", "json", "--out", folder, "--json").want(1, "failed.0.id", sim.NotesChat)

	syncThroughAKill(r)
	r.shell("export", "--all", "--out", folder).want(0).says("0 chats written", "5 already up to date")
}

func syncThroughAKill(r *rig) {
	hold := sim.NewHold()
	r.intercept("/conversation/"+sim.NotesChat, func(request *http.Request) *sim.Refusal {
		hold.Wait(request.Context())
		return nil
	})
	r.shell("sync", "--no-wait").want(0)
	receive(r.t, "the fourth chat's read", hold.Reached())
	r.kill()
	hold.Release()
	held := must(mirrordb.In(r.stateDir).Status(r.t.Context()))
	equal(r.t, "the mirror after the kill", fmt.Sprint(held.Conversations, held.Partial, held.Accounts), "3 true [account@example.com in workspace "+sim.AccountID+"]")
	r.start()
	r.get("/v1/sync?wait=60").want(200, "state", "completed", "added", 2)
	r.shell("sync").want(0).says("0 chats added")
	r.shell("conversations", "--json", "pancakes").want(0, "source", "mirror", "data.0.id", sim.ArchivedChat)
}
