package e2e

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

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

	// A real page, in the user's own browser, against a daemon with no keys.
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
