package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/sim"
)

const (
	composerText   = theComposer + `?.textContent ?? ""`
	savedHomeDraft = `localStorage.getItem("oai/draft/") ?? ""`
	pressAnySend   = `document.querySelector("form button[type=submit]")?.click(); ""`
)

// pressUntilSent has the user press Send in a tab until the site has this text.
func (r *rig) pressUntilSent(tab proto.TargetTargetID, text string) {
	r.t.Helper()
	eventually(r.t, "the user's message is sent", func() bool {
		r.chrome.eval(r.t, tab, pressAnySend)
		return r.timesSent(text) > 0
	})
}

func (r *rig) timesSent(text string) (count int) {
	for _, prompt := range r.site.Prompts() {
		if prompt.Text == text {
			count++
		}
	}
	return count
}

func (r *rig) awaitValue(tab proto.TargetTargetID, what, expression, want string) {
	r.t.Helper()
	var got string
	defer func() {
		if got != want {
			r.t.Logf("it was last %q", got)
		}
	}()
	eventually(r.t, fmt.Sprintf("%s is %q", what, want), func() bool {
		got = r.chrome.eval(r.t, tab, expression)
		return got == want
	})
}

func TestTheUsersDraftNeitherBlocksANewChatNorIsLost(t *testing.T) {
	t.Parallel()
	const draft = "my own unsent words"
	for name, delay := range map[string]time.Duration{"restored at once": 0, "restored late": lateMount} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, setup{stopped: true, faults: func(f *sim.Faults) {
				// Send is enabled only once the draft has joined our text.
				f.KeepDrafts, f.DraftDelay, f.SendDelay = true, delay, f.SendDelay+delay
			}})
			theirs := r.chrome.open(t, r.siteURL+"/")
			eventually(t, "the user's tab has an editor", func() bool { return slices.Contains(r.inEveryTab(hasEditor), "true") })
			r.typeIn(theirs, draft)
			r.awaitValue(theirs, "the saved draft", savedHomeDraft, draft)
			r.start()

			r.chat("ours").answers(echo("ours"))
			r.awaitValue(theirs, "the saved draft after our turn", savedHomeDraft, draft)
			if delay == 0 {
				checks, code := r.doctor()
				equal(t, fmt.Sprint("the exit code of ", checks), code, 0)
				r.awaitValue(theirs, "the saved draft after doctor", savedHomeDraft, draft)
			}
			equal(t, "the user's composer", r.chrome.eval(t, theirs, composerText), draft)

			// The spare may still hold its copy of a draft that has now been sent.
			r.awaitSpare()
			r.pressUntilSent(theirs, draft)
			r.chat("ours again").answers(echo("ours again"))
			r.sent("ours", draft, "ours again")
			r.awaitValue(theirs, "the saved draft once it is sent", savedHomeDraft, "")
		})
	}
}

// newPacedRig has had one turn in the tea chat, and makes the next wait an hour.
func newPacedRig(t *testing.T) (*rig, proto.TargetTargetID) {
	r := newRig(t, setup{env: []string{"W2A_PACE_SEND_S=3600"}})
	r.chat("first", obj{"conversation_id": sim.TeaChat}).want(200)
	r.env = append(r.env, "W2A_PACE_SEND_S=0") // from the next start
	return r, r.tabOf(sim.TeaChat)
}

// waitInComposer submits a prompt with a file, which is typed before its wait for the pace.
func (r *rig) waitInComposer(tab proto.TargetTargetID, text string) (operationID string) {
	r.t.Helper()
	files := []string{r.upload("notes.txt", "notes").want(200).str("id")}
	operationID = r.agent().ask(text, obj{"conversation_id": sim.TeaChat, "files": files, "wait": false}).want(200).str("operation_id")
	r.until(operationID, "waiting_for", "pace")
	r.awaitValue(tab, "the composer", composerText, text)
	r.awaitValue(tab, "whether Send is enabled", `String(Boolean(document.querySelector("form [type=submit]:not([aria-disabled])")))`, "true")
	return operationID
}

func TestAWaitingPromptIsSentOnceThoughTheUserPressesSend(t *testing.T) {
	r, tab := newPacedRig(t)
	plain := r.submit("plain", obj{"conversation_id": sim.TeaChat})
	r.until(plain, "waiting_for", "pace")
	equal(t, "the composers while a plain prompt waits", strings.Join(r.inEveryTab(composerText), ""), "")
	r.post("/v1/turns/"+plain+"/cancel", nil).want(200, "status", "cancelled", "sent", "no")

	operation := r.waitInComposer(tab, "waiting")
	r.chrome.eval(t, tab, pressSend)
	r.kill()
	r.chrome.eval(t, tab, pressAnySend)
	r.awaitValue(tab, "the composer after the daemon's death", composerText, "")
	r.awaitPendingPresses()
	r.sent("first")

	r.start()
	r.ended(operation).want(200, "status", "completed", "content", echo("waiting"))
	equal(t, "its attachments", len(r.sent("first", "waiting")[1].Attachments), 1)
}

func TestTheUsersMessageTypedOverAWaitingPromptGoesOut(t *testing.T) {
	r, tab := newPacedRig(t)
	operation := r.waitInComposer(tab, "waiting")
	r.chrome.eval(t, tab, `window.notReloaded = "true", `+theComposer+`.focus(), document.execCommand("selectAll"), ""`)
	r.typeIn(tab, "theirs")
	r.awaitValue(tab, "the composer", composerText, "theirs")
	r.pressUntilSent(tab, "theirs")
	r.awaitValue(tab, "whether their answer shows", fmt.Sprintf(`String(document.body.textContent.includes(%q))`, echo("theirs")), "true")
	equal(t, "whether the page is still the same", r.chrome.eval(t, tab, `window.notReloaded ?? ""`), "true")

	// Our turn may give way or follow theirs, but it must say which.
	r.restart()
	if turn := r.ended(operation); turn.str("sent") == "no" {
		turn.want(200, "status", "failed")
		r.sent("first", "theirs")
	} else {
		turn.want(200, "status", "completed", "content", echo("waiting"))
		equal(t, "whether ours made a side branch", r.sent("first", "theirs", "waiting")[2].SideBranch, false)
	}
}

func TestAChatContinuedWhileTheSocketWasDownGetsNoSideBranch(t *testing.T) {
	r := newRig(t, setup{})
	tea := obj{"conversation_id": sim.TeaChat}
	r.chat("first", tea).want(200)
	for _, backFirst := range []bool{true, false} {
		eventually(t, "every page has its socket", func() bool { return r.site.OpenSockets() == r.site.OpenPages() })
		r.site.Set(func(f *sim.Faults) { f.SocketDown = true })
		eventually(t, "the sockets are down", func() bool { return r.site.OpenSockets() == 0 })
		onPhone := must(r.site.ContinueElsewhere(sim.TeaChat, sim.Message{Text: "From my phone"}, sim.Message{Text: "Its answer"}))
		if backFirst {
			r.site.Set(func(f *sim.Faults) { f.SocketDown = false })
			eventually(t, "the sockets are back", func() bool { return r.site.OpenSockets() == r.site.OpenPages() })
		}
		prompt := fmt.Sprint("socket back: ", backFirst)
		r.chat(prompt, tea).answers(echo(prompt))
		equal(t, "a side branch, with the "+prompt, r.lastPrompt().SideBranch, false)
		equal(t, "the prompt's parent", r.lastPrompt().ParentID, onPhone[1])
	}
	r.sent("first", "socket back: true", "socket back: false")
}

func (r *rig) awaitChoice(model, effort string) {
	r.t.Helper()
	eventually(r.t, "the account's picker is at "+model+" "+effort, func() bool {
		gotModel, gotEffort := r.site.Choice()
		return gotModel == model && gotEffort == effort
	})
}

func TestOurChoiceOfModelDoesNotReplaceTheUsers(t *testing.T) {
	t.Parallel()
	const usersModel, usersEffort = "gpt-6-thinking", "extended"
	for _, layout := range layouts {
		t.Run(string(layout), func(t *testing.T) {
			r := newRig(t, setup{layout: layout, stopped: true, faults: func(f *sim.Faults) { f.ChatKeepsModel = layout == sim.LayoutB }})
			r.site.SetChoice(usersModel, usersEffort)
			r.start()
			pro := obj{"model": "gpt-6-pro"}
			id := r.chat("for Pro", pro).want(200).str("conversation_id")
			r.askedFor("gpt-6-pro", "standard")
			for _, prompt := range []string{"in a spare that was loaded before", "in a page that was loaded after"} {
				r.chat(prompt).want(200)
				r.askedFor(usersModel, usersEffort)
			}
			r.awaitChoice(usersModel, usersEffort)

			r.chat("a follow-up", obj{"conversation_id": id}).want(200)
			r.askedFor("gpt-6-pro", "standard")
			r.awaitChoice(usersModel, usersEffort)
			check(t, r.chrome.closeTab(r.tabOf(id)))
			r.chat("a follow-up in a new tab", obj{"conversation_id": id}).want(200)
			r.askedFor("gpt-6-pro", "standard")
			r.awaitChoice(usersModel, usersEffort)

			// The daemon dies before it can put the picker back.
			hold := sim.NewHold()
			r.reply(sim.Reply{Text: "ok", BeforeChunk: hold.At(0)})
			operation := r.submit("for Pro again", pro)
			receive(t, "the turn", hold.Reached())
			r.kill()
			hold.Release()
			r.start()
			r.ended(operation).want(200, "status", "completed")
			r.chat("no model after a restart").want(200)
			r.askedFor(usersModel, usersEffort)
			r.awaitChoice(usersModel, usersEffort)
		})
	}
}

func TestAChoiceThatTheUserChangesIsFollowed(t *testing.T) {
	r := newRig(t, setup{})
	r.chat("for Pro", obj{"model": "gpt-6-pro"}).want(200)
	r.chat("no model").want(200)
	r.awaitChoice("gpt-6", "")
	r.site.SetChoice("gpt-5-6", "")
	r.chat("in a spare that was loaded before").want(200)
	r.chat("in a page that was loaded after").want(200)
	r.askedFor("gpt-5-6", "")
	r.awaitChoice("gpt-5-6", "")
}

func TestAHungTabForReadsIsReplaced(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_READ_ONLY=1", "W2A_PAGE_TIMEOUT_SECONDS=7"}})
	r.get("/v1/projects").want(200)
	tabs := r.tabs("")
	equal(t, "our tabs, with no spare while read-only", len(tabs), 1)
	r.freeze(tabs[0].TargetID)
	eventually(t, "a read succeeds", func() bool { return r.get("/v1/projects?fresh=true").status == 200 })
	eventually(t, "a new tab has taken the hung one's place", func() bool {
		now := r.tabs("")
		return len(now) == 1 && now[0].TargetID != tabs[0].TargetID
	})
}

func TestHealthHasAProblemAfterThreeFailuresForOneCause(t *testing.T) {
	r := newRig(t, setup{})
	failThrice := func(fail func()) {
		t.Helper()
		for range 3 {
			r.get("/health").want(200, "status", "healthy", "problems", "[]")
			fail()
		}
		problem := r.get("/health").want(200, "status", "degraded").str("problems.0.message")
		if out, errs, _ := r.cli("status"); problem == "" || !strings.Contains(out+errs, problem) {
			t.Fatalf("the problem is %q, and status prints:\n%s%s", problem, out, errs)
		}
	}
	r.chat("works").want(200)
	r.site.Set(func(f *sim.Faults) { f.Misdirect.Conversation = sim.TeaChat })
	failThrice(func() { r.chat("astray").fails(502, "send_mismatch", "no") })
	r.site.Set(func(f *sim.Faults) { f.Misdirect.Conversation = "" })
	r.chat("works again").want(200)

	r.refuse(map[string]*sim.Refusal{"/gizmos/snorlax/sidebar": {Status: 500, Body: `{"detail":"Internal Server Error"}`}})
	failThrice(func() { r.get("/v1/projects?fresh=true").want(502) })
	r.refuse(nil)
	r.get("/v1/projects?fresh=true").want(200)
	r.get("/health").want(200, "status", "healthy", "problems", "[]")
}
