package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/sim"
)

func TestSignedOutThenIn(t *testing.T) {
	r := newRig(t, setup{unready: true, faults: func(f *sim.Faults) { f.SignedOut = true }})
	r.chat("early").fails(401, "invalid_api_key", "no").says("Sign in")
	r.get("/health").want(200, "ready", false, "status", "degraded", "problems.0.code", "auth_expired", "breakers.auth_required.open", true)
	r.agent().call("list_projects", nil).want(500).says("(auth_expired)")
	r.site.Set(func(f *sim.Faults) { f.SignedOut = false })
	r.awaitReady()
	id := r.chat("one").answers(echo("one")).str("conversation_id")

	// Signed out behind our back: an open page gets 401, and a new one still has a working composer.
	r.site.Set(func(f *sim.Faults) { f.SignedOut = true })
	r.chat("refused", obj{"conversation_id": id}).fails(401, "invalid_api_key", "no")
	r.chat("refused too").fails(401, "invalid_api_key", "no")
	r.site.Set(func(f *sim.Faults) { f.SignedOut = false })
	r.awaitReady()
	r.site.Set(func(f *sim.Faults) { f.SessionExpired = true })
	r.chat("expired").fails(401, "invalid_api_key", "no")
	r.site.Set(func(f *sim.Faults) { f.SessionExpired = false })
	r.chat("two", obj{"conversation_id": id}).answers(echo("two"))
	for _, prompt := range r.site.Prompts() {
		equal(t, "whether "+prompt.Text+" went out signed out", prompt.SignedOut, false)
	}
}

func TestASignInAtAnotherOriginIsLeftToTheUser(t *testing.T) {
	// The real one is at auth.openai.com.
	auth := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("Log in")) }))
	t.Cleanup(auth.Close)
	r := newRig(t, setup{unready: true, faults: func(f *sim.Faults) { f.SignedOut, f.SignInPage = true, auth.URL+"/auth/login" }})
	refusedUntilSignedIn := func() {
		t.Helper()
		for _, prompt := range []string{"refused", "refused again", "and again"} {
			r.chat(prompt, obj{"conversation_id": sim.TripChat}).fails(401, "invalid_api_key", "no").says("Sign in")
		}
		r.site.Set(func(f *sim.Faults) { f.SignedOut = false })
		r.awaitReady()
	}
	refusedUntilSignedIn()
	tabs := r.chrome.tabs(t, auth.URL)
	equal(t, "the tabs that show the sign-in", len(tabs), 1)
	r.leftAlone(tabs[0].TargetID)
	check(t, r.chrome.closeTab(tabs[0].TargetID))
	r.chat("one").answers(echo("one"))
	r.awaitSpare()

	// Signed out behind our back: now it is a turn's own new tab that is sent there.
	r.site.Set(func(f *sim.Faults) { f.SignedOut = true })
	refusedUntilSignedIn()
	eventually(t, "the refused turns have left no tab", func() bool { return len(r.chrome.tabs(t, auth.URL)) == 0 })
	r.chat("two", obj{"conversation_id": sim.TripChat}).answers(echo("two"))
	r.sent("one", "two")
}

func TestAChallengeOrAWarningStopsAllWorkUntilTheUserActs(t *testing.T) {
	r := newRig(t, setup{})
	for code, show := range map[string]func(*sim.Faults, bool){
		"challenge_required": func(f *sim.Faults, on bool) { f.Challenge = on },
		"account_warning":    func(f *sim.Faults, on bool) { f.AccountWarning = on },
	} {
		id := r.site.AddConversation(sim.Conversation{Messages: []sim.Message{{Text: "q"}, {Text: "a"}}})
		r.site.Set(func(f *sim.Faults) { show(f, true) })
		r.chat("stopped", obj{"conversation_id": id}).fails(503, code, "no")
		tab := r.tabOf(id)
		r.chat("stopped too").fails(503, code, "no")
		r.get("/health").want(200, "ready", false, "problems.0.code", code)
		equal(t, "the tab that shows it", r.tabOf(id), tab)
		equal(t, "its loads", r.loadsOf("/c/"+id), 1)

		r.site.Set(func(f *sim.Faults) { show(f, false) })
		r.awaitReady()
		r.chat("resumed", obj{"conversation_id": id}).want(200)
	}
	r.sent("resumed", "resumed")
	equal(t, "presses", len(r.site.Presses()), 0)
}

func (r *rig) awaitChallengePage() {
	r.t.Helper()
	eventually(r.t, "a tab shows the check", func() bool {
		for _, tab := range r.tabs("") {
			if tab.Title == "Just a moment..." || tab.Title == "Just a moment…" {
				return true
			}
		}
		return false
	})
}

func TestAChallengeMetByARequestIsShownToTheUser(t *testing.T) {
	r := newRig(t, setup{})
	r.site.Set(func(f *sim.Faults) { f.Challenge = true })
	r.get("/v1/projects").fails(503, "challenge_required", "no")
	r.awaitChallengePage()
	r.site.Set(func(f *sim.Faults) { f.Challenge = false })
	r.awaitReady()
	r.get("/v1/projects").want(200)
}

func TestReadsOutliveTheirTab(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_READ_ONLY=1"}})
	a := r.agent()
	onlyTab := func() proto.TargetTargetID {
		var tabs []*proto.TargetTargetInfo
		eventually(t, "one tab is left", func() bool { tabs = r.tabs(""); return len(tabs) == 1 })
		return tabs[0].TargetID
	}
	check(t, r.chrome.closeTab(onlyTab()))
	a.call("get_memories", nil).want(200)

	// Closed with a request under way: first a list's, then a file's bytes.
	for path, read := range map[string]func() reply{
		"/backend-api/gizmos/bootstrap": func() reply { return a.call("list_gpts", nil) },
		"/backend-api/estuary/content":  func() reply { return r.get("/v1/projects/Notes/files/glossary.md") },
	} {
		hold, first := sim.NewHold(), sync.Once{}
		r.site.Set(func(f *sim.Faults) {
			f.Refuse = func(request *http.Request) *sim.Refusal {
				if request.URL.Path == path {
					first.Do(func() { hold.Wait(request.Context()) })
				}
				return nil
			}
		})
		result := later(read)
		receive(t, "the request for "+path, hold.Reached())
		check(t, r.chrome.closeTab(onlyTab()))
		receive(t, "the read", result).want(200)
	}

	taken := onlyTab()
	check(t, r.chrome.inTab(taken, proto.PageNavigate{URL: anotherSite}, nil))
	t.Cleanup(func() { check(t, r.chrome.closeTab(taken)) })
	a.call("list_projects", obj{"fresh": true}).want(200)
	equal(t, "the tab that the user took", r.chrome.eval(t, taken, "document.body.textContent"), "theirs")
	equal(t, "our tabs, with no spare while read-only", len(r.tabs("")), 1)
}

func TestOneApprovalServesEveryRequest(t *testing.T) {
	r := newRig(t, setup{stopped: true, env: []string{"W2A_MAX_TABS=3"}})
	link, approval := r.relayed(), sim.NewHold()
	link.set(func() { link.approve = func(ctx context.Context) { approval.Wait(ctx) } })
	r.start()
	var ids []string
	for i := range 10 {
		ids = append(ids, r.submit(fmt.Sprint("n", i), obj{"conversation_id": []string{sim.TeaChat, sim.TripChat}[i%2]}))
	}
	eventually(t, "the status says what to do", func() bool {
		return r.get("/health").str("problems.0.message") == "the browser has not accepted the debugging connection yet"
	})
	r.get("/health").says("allow remote debugging")
	approval.Release()
	for i, id := range ids {
		r.ended(id).want(200, "content", echo(fmt.Sprint("n", i)))
	}
	equal(t, "connections", link.connections.Load(), 1)
}
