package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/sim"
)

const anotherSite = "data:text/html,theirs"

// take has the user go to an address in one of our tabs.
func (r *rig) take(tab proto.TargetTargetID, address string) {
	r.t.Helper()
	check(r.t, r.chrome.inTab(tab, proto.PageNavigate{URL: address}, nil))
	r.t.Cleanup(func() { _ = r.chrome.closeTab(tab) }) // the rig closes those on the site
}

// typeIn has the user write in a tab's composer.
func (r *rig) typeIn(tab proto.TargetTargetID, text string) {
	r.t.Helper()
	r.chrome.eval(r.t, tab, fmt.Sprintf(`%s.focus(), document.execCommand("insertText", false, %q), ""`, theComposer, text))
}

// sendFrom has the user send a prompt of their own from a tab.
func (r *rig) sendFrom(tab proto.TargetTargetID, text string) {
	r.t.Helper()
	r.typeIn(tab, text)
	eventually(r.t, "the user's prompt is sent", func() bool {
		r.chrome.eval(r.t, tab, `document.querySelector("form [type=submit]")?.click(), ""`)
		return r.lastPrompt().Text == text
	})
}

// leftAlone waits until nobody is debugging a tab, and fails if it was closed.
func (r *rig) leftAlone(tab proto.TargetTargetID) {
	r.t.Helper()
	eventually(r.t, "the daemon has let go of the user's tab", func() bool {
		var found proto.TargetGetTargetInfoResult
		if err := r.chrome.try("", proto.TargetGetTargetInfo{TargetID: tab}, &found); err != nil {
			r.t.Fatalf("the user's tab was closed: %v", err)
		}
		return !found.TargetInfo.Attached
	})
}

func (r *rig) hasConversationTab() bool {
	r.t.Helper()
	return strings.Contains(r.get("/v1/status").want(200).text, `"role":"conversation"`)
}

// freeze blocks a page's thread until the test ends, as a very long chat does for a while.
func (r *rig) freeze(tab proto.TargetTargetID) {
	r.t.Helper()
	hold, path := sim.NewHold(), "/backend-api/models"
	r.t.Cleanup(hold.Release)
	r.site.Set(func(f *sim.Faults) {
		f.Refuse = func(request *http.Request) *sim.Refusal {
			if request.URL.Query().Has("freeze") {
				hold.Wait(request.Context())
			}
			return nil
		}
	})
	r.chrome.eval(r.t, tab, fmt.Sprintf(`setTimeout(() => { const call = new XMLHttpRequest(); call.open("GET", %q, false); call.send() }), ""`, path+"?freeze="+string(tab)))
	receive(r.t, "the page's freeze", hold.Reached())
}

// confirmIn has a page ask for confirmations in a row. accept agrees to each, and returns how many the page got.
func (r *rig) confirmIn(tab proto.TargetTargetID, times int) (accept func() int) {
	session := must(r.chrome.attach(tab))
	check(r.t, r.chrome.try(session, proto.PageEnable{}, nil))
	var accepted proto.RuntimeEvaluateResult
	asked := later(func() error {
		expression := fmt.Sprintf(`Array(%d).fill("Pay?").filter((question) => confirm(question)).length`, times)
		return r.chrome.try(session, proto.RuntimeEvaluate{Expression: expression}, &accepted)
	})
	return func() int {
		eventually(r.t, "every dialog is answered", func() bool {
			_ = r.chrome.try(session, proto.PageHandleJavaScriptDialog{Accept: true}, nil) // none may be open yet
			return len(asked) > 0
		})
		check(r.t, <-asked)
		return accepted.Result.Value.Int()
	}
}

func TestATabThatTheUserTookIsLeftToThem(t *testing.T) {
	r := newRig(t, setup{})
	r.chat("one", obj{"conversation_id": sim.TeaChat}).want(200)
	taken := r.tabOf(sim.TeaChat)
	r.take(taken, r.siteURL+"/c/"+sim.TripChat)
	r.chat("two", obj{"conversation_id": sim.TeaChat}).want(200)
	equal(t, "the user's tab", r.tabOf(sim.TripChat), taken)
	equal(t, "where the prompt went", r.sent("one", "two")[1].ConversationID, sim.TeaChat)
}

func TestTabsTakenToAnotherSiteAreLetGoAtOnce(t *testing.T) {
	r := newRig(t, setup{})
	r.chat("one", obj{"conversation_id": sim.TeaChat}).want(200)
	r.awaitSpare()
	tabs := r.tabs("")
	equal(t, "the tabs: a chat, the spare and the one for reads", len(tabs), 3)
	for _, tab := range tabs {
		r.take(tab.TargetID, anotherSite)
		r.leftAlone(tab.TargetID)
	}
	r.chat("two", obj{"conversation_id": sim.TeaChat}).want(200)
	r.get("/v1/projects").want(200)
}

// takenFromAWaitingTurn has the user go to another site in a tab that a turn keeps attached. The browser is its own.
func takenFromAWaitingTurn(t *testing.T) (r *rig, tab proto.TargetTargetID, waiting string) {
	t.Helper()
	t.Parallel()
	r = newRig(t, setup{chrome: newChromium(t, ""), serial: true, env: []string{"W2A_PACE_SEND_S=3600"}})
	r.chat("one", obj{"conversation_id": sim.TeaChat}).want(200)
	tab, waiting = r.tabOf(sim.TeaChat), r.submit("two", obj{"conversation_id": sim.TeaChat})
	r.until(waiting, "waiting_for", "pace")
	r.take(tab, anotherSite)
	return r, tab, waiting
}

func TestAnotherSitesDialogIsTheUsersToAnswer(t *testing.T) {
	// The shared headless shell cannot show a dialog, so it cancels one when any debugger leaves.
	r, tab, waiting := takenFromAWaitingTurn(t)
	equal(t, "the dialogs accepted while a turn has the tab", r.confirmIn(tab, 5)(), 5)

	equal(t, "whether the turn still has the tab", r.hasConversationTab(), true)
	accept := r.confirmIn(tab, 1)
	r.post("/v1/turns/"+waiting+"/cancel", nil).want(200, "status", "cancelled")
	eventually(t, "the tab is let go", func() bool { return !r.hasConversationTab() })
	equal(t, "the dialogs accepted as it is let go", accept(), 1)
}

func TestAFrozenTabIsNotClosedIfTheUserTookIt(t *testing.T) {
	// A freeze can take other tabs of the same site with it.
	t.Parallel()
	r := newRig(t, setup{chrome: newChromium(t, ""), serial: true, env: []string{"W2A_MAX_TABS=3"}})
	var taken []proto.TargetTargetID
	for _, id := range []string{sim.TeaChat, sim.TripChat} {
		r.chat("before", obj{"conversation_id": id}).want(200)
		tab, theirs := r.tabOf(id), r.site.AddConversation(sim.Conversation{Messages: []sim.Message{{Text: "q"}, {Text: "a"}}})
		r.take(tab, r.siteURL+"/c/"+theirs)
		r.freeze(tab)
		taken = append(taken, tab)
	}
	// This one stays at our address, but the user has sent from it.
	shared := r.chat("before").want(200).str("conversation_id")
	tab := r.tabOf(shared)
	r.sendFrom(tab, "mine")
	r.freeze(tab)
	taken = append(taken, tab)

	// The last two are wanted for a turn, and the first has to make room.
	wanted, alsoWanted := r.submit("wanted", obj{"conversation_id": sim.TripChat}), r.submit("also wanted", obj{"conversation_id": shared})
	r.chat("one too many").want(200)
	r.ended(wanted).want(200, "content", echo("wanted"))
	r.ended(alsoWanted).want(200, "content", echo("also wanted"))
	for _, tab := range taken {
		r.leftAlone(tab)
	}
}

func TestATabThatCrashesOnAnotherSiteIsNotClosed(t *testing.T) {
	r, tab, waiting := takenFromAWaitingTurn(t)
	check(t, r.chrome.crash(tab))
	eventually(t, "the tab is given up", func() bool { return !r.hasConversationTab() })
	r.post("/v1/turns/"+waiting+"/cancel", nil).want(200, "status", "cancelled")
	r.stop()
	equal(t, "the tabs that show the other site", len(r.chrome.tabs(t, anotherSite)), 1)
}

func TestATabThatTheUserSentFromIsNotEvicted(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_MAX_TABS=1"}})
	r.chat("ours", obj{"conversation_id": sim.TeaChat}).want(200)
	tab, hold := r.tabOf(sim.TeaChat), r.holdAnswers()
	r.sendFrom(tab, "mine")
	receive(t, "their answer's start", hold.Reached())
	r.reply(sim.Reply{Text: "ok"})
	r.chat("elsewhere", obj{"conversation_id": sim.TripChat}).answers("ok")
	r.leftAlone(tab)
	hold.Release()
}

func TestARestartDoesNotTakeUpATabOnAnotherSite(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_READ_ONLY=1"}})
	r.stop()
	tab := r.tabs("")[0].TargetID
	r.take(tab, anotherSite)
	accept := r.confirmIn(tab, 1)
	r.start()
	r.awaitReady()
	equal(t, "the dialogs that the page saw accepted", accept(), 1)
}

func TestAChallengeIsNotShownOverTheUsersChat(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_READ_ONLY=1"}})
	tab := r.tabs("")[0].TargetID
	r.take(tab, r.siteURL+"/c/"+sim.TeaChat)
	r.get("/v1/memories").want(200)
	r.site.Set(func(f *sim.Faults) { f.Challenge = true })
	r.get("/v1/projects").fails(503, "challenge_required", "no")
	r.awaitChallengePage()
	equal(t, "the tab that shows their chat", r.tabOf(sim.TeaChat), tab)
	r.site.Set(func(f *sim.Faults) { f.Challenge = false })
	r.awaitReady()
}
