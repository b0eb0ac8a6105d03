package e2e

import (
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chatgpt-web2api/internal/sim"
)

func TestBadInputIsRefusedBeforeTheBrowserIsNeeded(t *testing.T) {
	r := newRig(t, setup{stopped: true})
	link := r.relayed()
	link.set(func() { link.socket = "" })
	r.start()
	const path = "/v1/chat/completions"
	for _, test := range []struct {
		body   any
		status int
		cause  string
	}{
		{`{"messages": [`, 400, "JSON"},
		{`{"messages": "hi"}`, 400, "messages"},
		{obj{"messages": []obj{}}, 400, "message"},
		{obj{"messages": []obj{{"role": "system", "content": "x"}}}, 400, "user"},
		{chatBody(" \n"), 400, "empty"},
		{chatBody("a\x00b"), 400, "NUL"},
		{chatBody("x", obj{"conversation_id": "../conversations"}), 400, "UUID"},
		{chatBody("x", obj{"conversation_id": "local-chatgpt:" + sim.TeaChat}), 400, "UUID"},
		{chatBody("x", obj{"if_last_message_id": "m"}), 400, "conversation_id"},
		{`{"x":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + `}`, 400, "64"},
		{chatBody(strings.Repeat("x", 11<<20)), 413, "body"},
	} {
		r.do(http.MethodPost, path, test.body, "Expect", "100-continue").want(test.status, "error.sent", "no").says(test.cause)
	}
	r.get("/v1/turns/x?wait=soon").fails(400, "invalid_request", "no")
	r.get("/v1/nothing").fails(404, "not_found", "no")
	r.get(path).want(405, "error.sent", "no")
	r.agent().call("chat_completion", obj{"message": "x", "conversation_id": "nope"}).want(500).says("UUID")
	equal(t, "turns", r.get("/v1/turns").count("data"), 0)
}

func TestTheQueueHasALimit(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_MAX_QUEUE=2"}})
	r.holdAnswers()
	r.submit("a")
	r.submit("b")
	r.chat("c").fails(503, "queue_full", "no")
}

func TestWhoMayCall(t *testing.T) {
	r := newRig(t, setup{stopped: true, env: []string{"W2A_API_KEYS=first-key,second-key"}})
	r.start()
	sse := strings.TrimSuffix(r.MCP, "/mcp")
	routes := [][2]string{{"GET", r.REST + "/v1/turns"}, {"POST", r.REST + "/v1/chat/completions"}, {"POST", r.MCP}, {"GET", sse + "/sse"}, {"POST", sse + "/messages"}}
	r.get("/health").want(200)
	for _, route := range routes {
		r.key = "wrong"
		r.do(route[0], route[1], chatBody("x")).want(401, "error.type", "auth_error")
		r.key = "second-key"
		r.do(route[0], route[1], chatBody("x"), "Origin", "https://evil.example").fails(403, "origin_not_allowed", "no")
		r.do(route[0], route[1], chatBody("x"), "Host", "evil.example").fails(403, "host_not_allowed", "no")
	}
	r.agent().call("chat_completion", obj{"message": "let in"}).want(200)
	r.stop()

	// A real page, in the person's own browser, against a daemon with no keys.
	r.env = append(r.env, "W2A_API_KEYS=")
	r.start()
	r.awaitReady()
	page := r.chrome.open(t, r.siteURL+"/robots.txt")
	eventually(t, "the page has loaded", func() bool { return r.chrome.eval(t, page, "location.origin") == r.siteURL })
	r.chrome.eval(t, page, `fetch("`+r.REST+`/v1/chat/completions", {method: "POST", mode: "no-cors",
		body: JSON.stringify({messages: [{role: "user", content: "from a page"}]})}).then((response) => response.type)`)
	r.sent("let in")

	check(t, filepath.WalkDir(r.stateDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && must(entry.Info()).Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to other users", path)
		}
		return err
	}))
	r.stop()
	r.env = append(r.env, "W2A_HOST=0.0.0.0")
	if _, stderr, code := r.cli(); code == 0 || !strings.Contains(stderr, "api_keys") {
		t.Fatalf("a start off loopback with no keys gave %d: %s", code, stderr)
	}
}

func TestDeletingIsHiddenAndRefusedByDefault(t *testing.T) {
	r := newRig(t, setup{})
	a := r.agent()
	equal(t, "whether it is listed", slices.Contains(a.toolNames(), "delete_conversation"), false)
	a.call("delete_conversation", obj{"conversation_id": sim.TeaChat}).want(500).says("W2A_ENABLE_DESTRUCTIVE")
	equal(t, "changes", len(r.site.Changes()), 0)
}
