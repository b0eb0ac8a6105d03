package page_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/go-rod/rod/lib/proto"
)

// showWithStorage gives a page whose saved draft is "mine". Its frame, named other, stands for another tab.
func showWithStorage(t *testing.T) *document {
	tab := show(t, "").tab
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }))
	t.Cleanup(func() {
		check(t, tab.call(proto.PageNavigate{URL: "about:blank"}, nil))
		server.Close()
	})
	check(t, tab.call(proto.PageNavigate{URL: server.URL}, nil))
	d := show(t, `<iframe name="other"></iframe>`)
	d.evaluate(nil, `localStorage.draft = "mine"`)
	return d
}

func (d *document) saveInOtherTab(draft string) {
	d.t.Helper()
	d.evaluate(nil, fmt.Sprintf(`new Promise((seen) => {
		addEventListener("storage", () => seen(), {once: true});
		other.localStorage.draft = %q;
	})`, draft))
}

func TestAnotherTabsDraftIsKeptUnlessItIsACopyOfOurPrompt(t *testing.T) {
	for _, c := range []struct{ prompt, inOtherTab, want string }{
		{"hi", "hi", "mine"},
		{"our longer prompt", `{"text":"our longer prompt"}`, "mine"},
		{"hi", "this is newer", "this is newer"},
		{"our longer prompt", "newer", "newer"},
	} {
		t.Run(c.inOtherTab, func(t *testing.T) {
			d := showWithStorage(t)
			d.run(nil, "borrowComposer", c.prompt, "", "")
			d.evaluate(nil, `delete localStorage.draft`)
			d.saveInOtherTab(c.inOtherTab)
			d.run(nil, "returnComposer", false, "")
			var saved string
			d.evaluate(&saved, `localStorage.draft`)
			equal(t, "the saved draft", saved, c.want)
		})
	}
}

func TestAnEndedTurnDoesNotBringBackADraftThatAnotherTabSent(t *testing.T) {
	d := showWithStorage(t)
	d.run(nil, "borrowComposer", "ours", "", "")
	d.run(nil, "returnComposer", false, "")
	d.saveInOtherTab("newer")
	// The restore runs before the event for the removal arrives.
	var saved string
	d.evaluate(&saved, `delete other.localStorage.draft; kit.restoreSavedDrafts(); localStorage.draft ?? ""`)
	equal(t, "the saved draft", saved, "")
}
