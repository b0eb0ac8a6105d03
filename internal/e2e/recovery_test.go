package e2e

import (
	"bytes"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/sim"
)

// midAnswer starts a turn and returns when its first words have arrived.
func (r *rig) midAnswer(message string, fields ...obj) (id, conversationID string, hold *sim.Hold) {
	r.t.Helper()
	hold = r.holdAnswers()
	id = r.submit(message, fields...)
	receive(r.t, "the answer's start", hold.Reached())
	prompts := r.site.Prompts()
	conversationID = prompts[len(prompts)-1].ConversationID
	r.until(id, "conversation_id", conversationID)
	return id, conversationID, hold
}

func TestAnAnswerOutlivesItsTab(t *testing.T) {
	// A crash can take other tabs of the same site with it.
	t.Parallel()
	r := newRig(t, setup{chrome: newChromium(t, ""), serial: true})
	var sent []string
	for name, harm := range map[string]func(proto.TargetTargetID) error{
		"closed":   r.chrome.closeTab,
		"crashed":  r.chrome.crash,
		"reloaded": func(tab proto.TargetTargetID) error { return r.chrome.inTab(tab, proto.PageReload{}, nil) },
		"navigated": func(tab proto.TargetTargetID) error {
			return r.chrome.inTab(tab, proto.PageNavigate{URL: anotherSite}, nil)
		},
	} {
		id, conversationID, hold := r.midAnswer(name)
		check(t, harm(r.tabOf(conversationID)))
		r.until(id, "status", "recovering").want(200, "content", "")
		hold.Release()
		r.ended(id).want(200, "status", "completed", "content", "About "+name+".")
		r.chat("after "+name, obj{"conversation_id": conversationID}).answers("About after " + name + ".")
		sent = append(sent, name, "after "+name)
	}
	r.sent(sent...)
}

func TestADialogOrACutStreamLosesNothing(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_STALL_SECONDS=0.5"}, faults: func(f *sim.Faults) { f.PollEvery = time.Hour }})
	id, _, hold := r.midAnswer("dialog")
	r.site.Set(func(f *sim.Faults) { f.Alert = "Look!" })
	hold.Release()
	r.ended(id).want(200, "content", "About dialog.")

	r.reply(sim.Reply{Chunks: []string{"One ", "two ", "three"}, Route: sim.RouteLost, CutAt: 1})
	text, last := drain(r.stream("/v1/chat/completions", chatBody("cut")))
	last.want(200, "choices.0.finish_reason", "stop")
	equal(t, "the streamed text", text, "One two three")

	r.reply(sim.Reply{Text: "Ran anyway.", Refusal: &sim.Refusal{Status: 500}, RunsAnyway: true})
	r.chat("server error").answers("Ran anyway.")
	r.sent("dialog", "cut", "server error")
}

func TestAKilledDaemonFindsItsOwnAnswerAndSendsItsQueue(t *testing.T) {
	r := newRig(t, setup{})
	here := obj{"conversation_id": sim.TeaChat}
	id, _, hold := r.midAnswer("ours", here)
	queued := r.submit("queued", here)
	r.kill()
	hold.Release()
	check(t, r.site.Wait(bounded(t), func() bool { return r.site.Prompts()[0].Finished }))
	added := must(r.site.AddMessages(sim.TeaChat, "", sim.Message{Role: "user", Text: "ours"}, sim.Message{Role: "assistant", Text: "Not this one."}))
	r.start()
	r.ended(id).want(200, "status", "completed", "content", "About ours.")
	r.ended(queued).want(200, "status", "completed", "content", "About queued.")
	equal(t, "the queued prompt's parent", r.sent("ours", "queued")[1].ParentID, added[1])
}

func TestShutdownTellsWaitingCallersAndLeavesTheBrowser(t *testing.T) {
	r := newRig(t, setup{})
	_, conversationID, hold := r.midAnswer("one")
	events := r.stream("/v1/chat/completions", chatBody("one"))
	r.agent()
	r.stop()
	_, last := drain(events)
	last.fails(200, "shutting_down", "yes")
	r.tabOf(conversationID)
	hold.Release()
	r.start()
	r.chat("one").answers("About one.")
	r.sent("one")
}

func TestTheBrowserIsKilledInMidAnswer(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{chrome: newChromium(t, ""), serial: true})
	id, conversationID, hold := r.midAnswer("one")
	events := r.stream("/v1/chat/completions", chatBody("one"))
	r.chrome.kill()
	r.until(id, "blocked_by.code", "browser_unavailable").want(200, "status", "recovering", "content", "")
	r.get("/health").want(200, "status", "broken", "ready", false, "problems.0.code", "browser_unavailable")
	r.chat("meanwhile").fails(503, "browser_unavailable", "no")
	hold.Release()
	r.chrome.start(t)
	text, last := drain(events)
	last.want(200, "choices.0.finish_reason", "stop")
	equal(t, "the streamed text", text, "About one.")
	r.chat("two", obj{"conversation_id": conversationID}).answers("About two.")
	r.sent("one", "two")
}

// at runs act once, when a message with this text in it is about to pass.
func (l *relay) at(text string, act func()) {
	var once sync.Once
	l.set(func() {
		l.watch = func(message []byte) {
			if bytes.Contains(message, []byte(text)) {
				once.Do(act)
			}
		}
	})
}

// The browser lets a held request go when the debugger leaves, so the prompt
// goes out although its id was never seen.
func TestASocketCutAtTheGate(t *testing.T) {
	r := newRig(t, setup{stopped: true, env: []string{"W2A_STALL_SECONDS=2"}})
	link := r.relayed()
	r.start()
	first := r.chat("same words").want(200)
	for _, fields := range []obj{{"operation_id": "new"}, {"operation_id": "old", "conversation_id": first.str("conversation_id")}} {
		answer := "for " + fields["operation_id"].(string)
		r.reply(sim.Reply{Text: answer})
		link.at(`"Fetch.requestPaused"`, link.cut)
		r.chat("same words", fields).answers(answer)
	}
	r.sent("same words", "same words", "same words")

	link.at(`"mousePressed"`, link.cut)
	r.chat("half a click").fails(503, "browser_unavailable", "no")

	// Cut before the click arrives: nothing went out, but nothing proves it.
	here := obj{"conversation_id": sim.TeaChat}
	link.at(`"mouseReleased"`, link.cut)
	lost := r.chat("lost", here).fails(504, "outcome_unknown", "unknown").says("recheck", "dismiss").str("error.operation_id")
	r.chat("lost", here).fails(504, "outcome_unknown", "unknown")
	r.restart()
	r.chat("next", here).fails(409, "conversation_held", "no").says(lost)
	r.post("/v1/turns/"+lost+"/recheck", nil).want(200, "status", "unknown")
	r.post("/v1/turns/"+lost+"/dismiss", nil).want(200, "status", "unknown", "dismissed", true)
	r.chat("next", here).want(200)
	r.sent("same words", "same words", "same words", "next")
}

func TestARecheckFindsAnAnswerThatCameLate(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_STALL_SECONDS=0.2"}})
	r.reply(sim.Reply{Permission: true})
	got := r.chat("use the app").fails(502, "permission_required", "yes").says("your permission", "Recheck")
	id, conversationID := got.str("error.operation_id"), got.str("error.conversation_id")
	r.get("/v1/turns/"+id).want(200, "status", "unknown")
	must(r.site.AddMessages(conversationID, "", sim.Message{Role: "assistant", Text: "Allowed and done."}))
	r.agent().call("get_send_status", obj{"operation_id": id, "refresh": true}).want(200, "state", "completed")
	r.ended(id).want(200, "content", "Allowed and done.", "error", nil)
	equal(t, "buttons pressed", len(r.site.Presses()), 0)

	got = r.chat("and again").fails(502, "permission_required", "yes")
	id, conversationID = got.str("error.operation_id"), got.str("error.conversation_id")
	r.shell("turns", "recheck", id, "--json").want(0, "status", "unknown")
	r.chat("held", obj{"conversation_id": conversationID}).want(409, "error.code", "conversation_held")
	r.shell("turns", "dismiss", id, "--json").want(0, "status", "unknown", "dismissed", true)
	r.sent("use the app", "and again")
}
