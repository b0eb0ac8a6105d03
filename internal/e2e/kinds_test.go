package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/sim"
)

const (
	lateMount   = 700 * time.Millisecond
	theComposer = `document.querySelector("form .ProseMirror")`
	pressSend   = `document.querySelector("form button[type=submit]").click(); ""`
)

// tabHolding waits for the one tab whose composer or thread has the text.
func (r *rig) tabHolding(text string) (target proto.TargetTargetID) {
	r.t.Helper()
	eventually(r.t, "a tab shows "+text, func() bool {
		for _, tab := range r.tabs("") {
			var result proto.RuntimeEvaluateResult
			err := r.chrome.inTab(tab.TargetID, proto.RuntimeEvaluate{Expression: `document.querySelector("main")?.textContent`}, &result)
			if err == nil && strings.Contains(result.Result.Value.Str(), text) {
				target = tab.TargetID
				return true
			}
		}
		return false
	})
	return target
}

func TestANewChatIsProvedToBeChatUnlessWorkIsAsked(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.Work, f.SwitchDelay, f.Language = true, lateMount, "ja" }})
	a := r.agent()
	a.ask("chat").want(200)
	equal(t, "Work, unasked", r.lastPrompt().Work, false)
	id := a.ask("work", obj{"mode": "work", "model": "gpt-6-wm"}).want(200).str("conversation_id")
	equal(t, "Work, when asked", r.lastPrompt().Work, true)
	a.ask("x", obj{"conversation_id": id, "mode": "chat"}).refused("invalid_request", "work mode")
	a.ask("more work", obj{"conversation_id": id}).want(200)
	r.sent("chat", "work", "more work")
}

func TestTheGateStopsWorkWhenTheSwitchNeverMounts(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.Work, f.SwitchDelay, f.Language = true, time.Hour, "ja" }})
	r.chat("x").fails(502, "send_mismatch", "no").says("Work")
	r.sent()
}

func TestATemporaryChatIsProvedAndLivesInItsTab(t *testing.T) {
	t.Parallel()
	for _, layout := range layouts {
		t.Run(string(layout), func(t *testing.T) {
			r := newRig(t, setup{layout: layout, env: []string{"W2A_MAX_TABS=1"}, faults: func(f *sim.Faults) { f.TemporaryIntro = true }})
			a := r.agent()
			id := a.ask("secret one", obj{"temporary": true}).want(200, "temporary", true).str("conversation_id")
			here := obj{"conversation_id": id}
			saved := a.ask("saved").want(200, "temporary", nil).str("conversation_id")
			a.ask("x", obj{"conversation_id": saved, "temporary": true}).refused("invalid_request", "not a temporary chat")
			r.restart()
			a = r.agent()
			a.ask("secret two", here).want(200, "temporary", true, "conversation_id", id)

			check(t, r.chrome.closeTab(r.tabHolding("secret two")))
			a.ask("x", here).refused("temporary_chat_gone")
			for i, prompt := range r.sent("secret one", "saved", "secret two") {
				equal(t, "temporary", prompt.Temporary, i != 1)
			}
			equal(t, "backend reads of ours", len(r.reads()), 0)
		})
	}
}

func TestATemporaryChatIsNeverAssumedOrReadBack(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.TemporaryIgnored = true }})
	a := r.agent()
	a.ask("x", obj{"temporary": true}).refused("temporary_unproven")

	r.site.Set(func(f *sim.Faults) { f.TemporaryIgnored = false })
	hold := sim.NewHold()
	defer hold.Release()
	r.reply(sim.Reply{Chunks: []string{"half", " and the rest"}, BeforeChunk: hold.At(1)})
	a.ask("cut off", obj{"temporary": true, "wait": false, "operation_id": "cut"}).want(200)
	r.until("cut", "sent", "yes")
	check(t, r.chrome.closeTab(r.tabHolding("cut off")))
	r.ended("cut").want(200, "status", "failed", "sent", "yes", "content", "", "error.code", "temporary_chat_gone")
	r.sent("cut off")
	equal(t, "backend reads of ours", len(r.reads()), 0)
}

func TestToolsAndAppsGoWithTheirOwnPromptOnly(t *testing.T) {
	t.Parallel()
	for _, layout := range layouts {
		t.Run(string(layout), func(t *testing.T) {
			r := newRig(t, setup{layout: layout, faults: func(f *sim.Faults) { f.Language = "zh" }})
			a := r.agent()
			hints := func() string { return fmt.Sprint(r.lastPrompt().Hints) }
			got := a.ask("news", obj{"web_search": true}).want(200, "sources.0.url", "https://example.com/")
			equal(t, "hints", hints(), "[search]")
			here := obj{"conversation_id": got.str("conversation_id")}
			a.ask("code", here, obj{"apps": []string{"github", "Google Drive"}}).want(200)
			equal(t, "hints", hints(), "[plugin:connector_github plugin:connector_google_drive]")
			a.ask("x", here, obj{"web_search": true, "apps": []string{"Nowhere"}}).refused("tool_unavailable", "Nowhere", "GitHub")
			a.ask("plain", here).want(200)
			equal(t, "hints", hints(), "[]")
			r.sent("news", "code", "plain")
		})
	}
}

func TestDeepResearchGivesTheReportAlsoAfterAKill(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.PollEvery = 100 * time.Millisecond }})
	r.agent().ask("bees", obj{"deep_research": true}).want(200, "content", "# Simulated report\n\n"+echo("bees"))

	hold := sim.NewHold()
	r.reply(sim.Reply{Text: "I have started.", Report: "# Wasps", BeforeResult: hold.Wait})
	r.agent().ask("wasps", obj{"deep_research": true, "wait": false, "operation_id": "wasps"}).want(200)
	receive(t, "the acknowledgement", hold.Reached())
	r.until("wasps", "sent", "yes")
	r.kill()
	r.start()
	eventually(t, "the acknowledgement is read back twice", func() bool { return len(r.reads()) > 4 })
	r.get("/v1/turns/wasps").want(200, "status", "recovering")
	hold.Release()
	r.ended("wasps").want(200, "status", "completed", "content", "# Wasps")
	r.sent("bees", "wasps")
}

func TestAHeldPromptIsSentOnceOrDropped(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_MAX_TABS=1"}})
	a := r.agent()
	hold := func(message string, more ...obj) string {
		t.Helper()
		return a.ask(message, append(more, obj{"hold": true})...).want(200, "status", "held", "sent", "no").str("operation_id")
	}
	id := hold("first held")
	r.chat("overtakes").answers(echo("overtakes"))
	a.call("chat_completion", obj{"message": "x"}).refused("conversation_held", id)
	r.sent("overtakes")
	got := a.call("send_held", obj{"operation_id": id}).want(200, "content", echo("first held"))
	r.post("/v1/turns/"+id+"/send", nil).want(200, "status", "completed")
	here := obj{"conversation_id": got.str("conversation_id")}
	tab := r.tabOf(got.str("conversation_id"))

	id = hold("dropped", here, obj{"web_search": true, "files": []string{r.upload("a.txt", "a").want(200).str("id")}})
	r.post("/v1/turns/"+id+"/cancel", nil).want(200, "status", "cancelled", "sent", "no")
	equal(t, "the composer", r.chrome.eval(t, tab, theComposer+`.textContent + document.querySelector("[data-composer-attachments]").textContent`), "")

	// The user adds a word and presses Send.
	id = hold("by hand", here)
	edit := theComposer + `.focus(); getSelection().modify("move", "forward", "documentboundary"); document.execCommand("insertText", false, "!"); new Promise((done) => setTimeout(done, 0, ""))`
	r.chrome.eval(t, tab, edit)
	r.chrome.eval(t, tab, pressSend)
	r.post("/v1/turns/"+id+"/send?wait=55", nil).want(200, "content", echo("by hand!"), "prompt_exact", false)

	id = hold("after a restart", here)
	r.restart()
	r.until(id, "waiting_for", "hold")
	r.post("/v1/turns/"+id+"/send?wait=55", nil).want(200, "content", echo("after a restart"))

	// With the daemon dead, no gate sees the user's press.
	a = r.agent()
	id = hold("unseen", here)
	r.kill()
	r.chrome.eval(t, tab, pressSend)
	eventually(t, "the site has the prompt", func() bool { return r.lastPrompt().Text == "unseen" })
	r.start()
	r.post("/v1/turns/"+id+"/send?wait=55", nil).want(200, "content", echo("unseen"))

	a = r.agent()
	id = hold("theirs now", here)
	r.chrome.eval(t, tab, edit)
	r.post("/v1/turns/"+id+"/send?wait=55", nil).want(200, "error.code", "draft_in_composer", "sent", "no")
	equal(t, "the composer", r.chrome.eval(t, tab, theComposer+".textContent"), "theirs now!")
	r.sent("overtakes", "first held", "by hand!", "after a restart", "unseen")
}

func TestRotationArchivesFirstAndSendsOnce(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_ROTATE_AFTER_TURNS=3"}})
	a := r.agent()
	rotated := func(got reply, from string, archived ...string) string {
		t.Helper()
		got.want(200, "previous_conversation_id", from)
		prompt := r.lastPrompt()
		equal(t, "a new chat in the project", prompt.New && prompt.ProjectID == sim.NotesProject, true)
		equal(t, "the new id", got.str("conversation_id"), prompt.ConversationID)
		reply{t: t, text: string(must(os.ReadFile(got.str("archive"))))}.says(archived...)
		equal(t, "the archive's mode", must(os.Stat(got.str("archive"))).Mode().Perm(), 0o600)
		return prompt.ConversationID
	}
	old := obj{"conversation_id": sim.NotesChat}
	a.ask("second", old, obj{"system_prompt": "Be brief."}).want(200, "conversation_id", sim.NotesChat)
	a.ask("third", old).want(200, "conversation_id", sim.NotesChat, "archive", nil)
	earliest, _ := r.site.Conversation(sim.NotesChat)
	next := rotated(a.ask("fourth", old), sim.NotesChat, earliest.Messages[0].Text, echo("third"))
	equal(t, "the new chat's first prompt", r.lastPrompt().Text, "[System Instructions]\nBe brief.\n\n[User]\nfourth")
	a.ask("fifth", old).want(200, "conversation_id", next, "previous_conversation_id", sim.NotesChat)

	r.site.Set(func(f *sim.Faults) { f.ConversationFull = true })
	last := rotated(a.ask("sixth", obj{"conversation_id": next}), next, echo("fifth"))
	equal(t, "prompts", len(r.site.Prompts()), 5)

	// Here only the send's refusal says that the chat is full.
	r.site.Set(func(f *sim.Faults) { f.ConversationFull = false })
	r.site.Script(func(p sim.Prompt) sim.Reply {
		if p.New {
			return sim.Reply{Text: "afresh"}
		}
		return sim.Reply{Refusal: &sim.Refusal{Status: 400, Body: `{"detail":{"code":"conversation_too_long"}}`}}
	})
	rotated(r.chat("seventh", obj{"conversation_id": last}).answers("afresh"), last, "sixth")
	full, _ := r.site.Conversation(last)
	equal(t, "messages in the full chat", len(full.Messages), 2)
	equal(t, "prompts, with the refused one", len(r.site.Prompts()), 7)
}
