package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
)

// chatPage shows pictures and calls the daemon, as a chat client does.
const chatPage = `<!doctype html><title>chat</title><img><script>
const show = (url) => new Promise((resolve) => {
  const picture = document.images[0];
  picture.onload = () => resolve("shown, " + picture.naturalWidth + " wide");
  picture.onerror = () => resolve("broken");
  picture.src = url;
});
const call = (url, body, read, key = "page-key") =>
  fetch(url, { method: "POST", body: JSON.stringify(body), headers: {
    Authorization: "Bearer " + key, "Content-Type": "application/json", Accept: "application/json, text/event-stream", "X-Stainless-Lang": "js",
  } }).then(read, () => "blocked");
</script>`

func TestAPageOnAnotherPortShowsPicturesAndCallsOnlyIfAllowed(t *testing.T) {
	servePage := func() string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, chatPage) }))
		t.Cleanup(server.Close)
		return server.URL
	}
	allowed, other := servePage(), servePage()
	r := newRig(t, setup{
		stopped: true, env: []string{"W2A_API_KEYS=page-key", "W2A_ALLOWED_ORIGINS=" + allowed},
		faults: func(f *sim.Faults) { f.PollEvery = 100 * time.Millisecond },
	})
	r.key = "page-key"
	r.start()
	r.awaitReady()
	open := func(origin string) func(format string, args ...any) string {
		tab := r.chrome.open(t, origin+"/")
		t.Cleanup(func() { check(t, r.chrome.closeTab(tab)) })
		eventually(t, "the page has loaded", func() bool {
			tabs := r.chrome.tabs(t, origin+"/")
			return len(tabs) == 1 && tabs[0].Title == "chat" && r.chrome.eval(t, tab, "document.readyState") == "complete"
		})
		return func(format string, args ...any) string { return r.chrome.eval(t, tab, fmt.Sprintf(format, args...)) }
	}
	inAllowed, inOther := open(allowed), open(other)
	const (
		draw       = `call("%s/v1/images/generations", {prompt: %q, response_format: "url"}, %s)`
		initialize = `call(%q, {jsonrpc: "2.0", id: 1, method: "initialize", params: {protocolVersion: "2025-06-18"}}, (r) => String(r.headers.has("Mcp-Session-Id")))`
	)

	link := inAllowed(draw, r.REST, "allowed", "async (r) => (await r.json()).data[0].url")
	equal(t, "a wrong key, in the allowed page", inAllowed(draw, r.REST, "no key", `async (r) => (await r.json()).error.code, "wrong"`), "invalid_local_key")
	equal(t, "whether the allowed page gets an MCP session", inAllowed(initialize, r.MCP), "true")
	equal(t, "REST from the other page", inOther(draw, r.REST, "other", "() => 'answered'"), "blocked")
	equal(t, "MCP from the other page", inOther(initialize, r.MCP), "blocked")
	r.sent("allowed")

	equal(t, "the picture in the allowed page", inAllowed("show(%q)", link), "shown, 64 wide")
	equal(t, "the picture in the other page", inOther("show(%q)", link), "shown, 64 wide")
	byID := r.REST + "/v1/files/" + r.get("/v1/files").str("data.0.id") + "/content?key=page-key"
	equal(t, "the picture without its link", inOther("show(%q)", byID), "broken")
}
