package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
)

var layouts = []sim.Layout{sim.LayoutC, sim.LayoutB}

// echo is the simulator's default answer to a short prompt.
func echo(prompt string) string { return sim.DefaultReply(sim.Prompt{Text: prompt}).Text }

func codeLike(size int) string {
	var text strings.Builder
	for line := 0; text.Len() < size; line++ {
		fmt.Fprintf(&text, "\tif a_%d < b { *p = `x` } // #%d\n", line, line)
	}
	return text.String()[:size-1] + "."
}

func TestTheSiteGetsTheTextExactly(t *testing.T) {
	prompts := []string{
		"Hello",
		"one\n\n\nthree blank lines above\n    indented  twice\n\ttabbed\ntrailing space \nend",
		"# Title\n1. *a* _b_ `c`\n- [x](https://example.test/a_b?c=d&e)\n```go\nx := \"\\n\"\n```\nhttps://example.test/bare_url",
		"继续，请用中文。👨‍👩‍👧 🎉 é\u00a0no-break C:\\Users\\a_b",
		"</span><img src=x onerror=alert(1)> &amp; ${x} '\"); @mention",
		"  leading spaces",
		"\nbetween_breaks\u00a0\n\n",
		codeLike(200_000),
		strings.Repeat("长", 20_000),
	}
	for _, layout := range layouts {
		t.Run(string(layout), func(t *testing.T) {
			r := newRig(t, setup{layout: layout, serial: true, faults: func(f *sim.Faults) { f.Decoys, f.ClashingGlobals = true, true }})
			r.reply(sim.Reply{Text: "ok"})
			id := ""
			for _, prompt := range prompts {
				got := r.chat(prompt, obj{"conversation_id": id}).want(200, "choices.0.message.content", "ok", "prompt_exact", true)
				id = got.str("conversation_id")
			}
			for i, prompt := range r.sent(prompts...) {
				equal(t, "the conversation", prompt.ConversationID, id)
				equal(t, "whether it began the conversation", prompt.New, i == 0)
			}
			equal(t, "backend reads of ours", len(r.reads()), 0)
		})
	}
}

func TestLineEndsAndEscapingAreReported(t *testing.T) {
	r := newRig(t, setup{})
	r.chat("a\r\nb").want(200, "prompt_exact", false)
	r.site.Set(func(f *sim.Faults) { f.MarkNotEnough = true })
	r.chat("snake_case\n# x").want(200, "prompt_exact", false)
	prompts := r.site.Prompts()
	equal(t, "the first prompt", prompts[0].Text, "a\nb")
	equal(t, "whether the second was escaped", strings.Contains(prompts[1].Text, `snake\_case`), true)

	r.site.Set(func(f *sim.Faults) { f.MarkNotEnough, f.RejectInsertHTML = false, true })
	r.chat("pasted_in\n\ninstead").want(200, "prompt_exact", true)
	equal(t, "the pasted prompt", r.site.Prompts()[2].Text, "pasted_in\n\ninstead")
}

func TestCollapsedPromptCountsAsSent(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.CollapseAt = 200 }})
	r.reply(sim.Reply{Text: "ok"})
	prompt := strings.Repeat("## Part\n\n- **bold** `code`\n", 200) + "end"
	r.chat(prompt).answers("ok")
	r.sent(prompt)
}

func TestDeadSendFailsAsUnsentAndLeaksNothing(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_PAGE_TIMEOUT_SECONDS=10"}, faults: func(f *sim.Faults) { f.DeadSend, f.KeepDrafts = true, true }})
	r.chat("first").fails(503, "send_ignored", "no").says("clicking Send", "pressing Enter", "reloading the page", "doctor")
	r.site.Set(func(f *sim.Faults) { f.DeadSend = false })
	r.chat("second").answers(echo("second"))
	r.sent("second")
}

func TestAPressThatMissesItsControlPressesNothingElse(t *testing.T) {
	r := newRig(t, setup{stopped: true})
	link := r.relayed()
	r.start()
	here := obj{"conversation_id": r.chat("first").want(200).str("conversation_id")}
	tab := r.tabOf(here["conversation_id"].(string))
	// A button takes the composer's place, and pushes it down.
	const shift = `{
		const intruder = document.createElement("button"), form = document.querySelector("form");
		intruder.style = "display:block;width:100%;height:" + form.offsetHeight + "px";
		intruder.onpointerdown = intruder.onclick = () => { window.pressed = "the intruder" };
		window.intruder?.remove();
		form.before(window.intruder = intruder);
	}`
	for prompt, fields := range map[string]obj{"Send": {}, "the picker": {"reasoning_effort": "high"}} {
		r.chrome.eval(t, tab, `window.intruder?.remove(), ""`)
		link.at(`"mousePressed"`, func() { r.chrome.eval(t, tab, shift) })
		r.chat(prompt, here, fields).answers(echo(prompt))
		equal(t, "what else was pressed in place of "+prompt, r.chrome.eval(t, tab, `window.pressed ?? (intruder.isConnected ? "" : "no shift")`), "")
	}

	// The browser can drop a click, and say that it was delivered.
	dropped := 0
	drop := func(count int) {
		link.set(func() {
			dropped, link.watch = 0, func(message []byte) {
				for _, kind := range []string{`"mousePressed"`, `"mouseReleased"`} {
					if at := bytes.Index(message, []byte(kind)); at >= 0 && dropped < 2*count {
						copy(message[at:], fmt.Sprintf("%-*s", len(kind), `"mouseMoved"`))
						dropped++
					}
				}
			}
		})
	}
	drop(1)
	r.chat("dropped once", here).answers(echo("dropped once"))
	drop(100)
	r.chat("sent by Enter", here).answers(echo("sent by Enter"))
	link.set(func() { equal(t, "the mouse events of two clicks", dropped, 4) })
	drop(100)
	r.chat("by Enter at once", here).answers(echo("by Enter at once"))
	link.set(func() { equal(t, "the mouse events once Enter is known to work", dropped, 0) })
	equal(t, "prompts that the site got", len(r.site.Prompts()), 6)
}

func TestMovedCharactersNeverGoOut(t *testing.T) {
	r := newRig(t, setup{serial: true, faults: func(f *sim.Faults) { f.MoveCharacters, f.KeepDrafts = true, true }})
	prompt := codeLike(120_000)
	if got := r.chat(prompt); got.status == 200 {
		r.sent(prompt)
	} else {
		got.fails(503, "page_unusable", "no")
		r.sent()
	}
	r.chat("next").answers(echo("next"))
}

func TestDraftIsNeitherSentNorDestroyed(t *testing.T) {
	t.Parallel()
	const draft = "my own unsent words"
	for name, delay := range map[string]time.Duration{"at once": 0, "during the pace wait": 700 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, setup{env: []string{"W2A_PACE_SEND_S=3"}})
			r.chat("first", obj{"conversation_id": sim.TeaChat}).want(200)
			r.site.Set(func(f *sim.Faults) { f.Draft, f.DraftDelay = draft, delay })
			r.chat("ours", obj{"conversation_id": sim.TripChat}).answers(echo("ours"))
			r.sent("first", "ours")
			r.awaitValue(r.tabOf(sim.TripChat), "the composer", composerText, draft)
		})
	}
}

func TestTheGateStopsAMisdirectedRequest(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.KeepDrafts = true }})
	for difference, test := range map[string]struct {
		misdirect sim.Misdirect
		fields    obj
	}{
		"for conversation":   {sim.Misdirect{Conversation: sim.TeaChat}, obj{"conversation_id": sim.TripChat}},
		"for project or GPT": {sim.Misdirect{DropProject: true}, obj{"project_id": sim.NotesProject}},
		sim.NotesProject:     {sim.Misdirect{Project: sim.NotesProject}, nil},
		"its text is not":    {sim.Misdirect{Prefix: "a draft "}, nil},
		"is not the prompt":  {sim.Misdirect{CutAt: 4}, nil},
	} {
		r.site.Set(func(f *sim.Faults) { f.Misdirect = test.misdirect })
		r.chat("the prompt", test.fields).fails(502, "send_mismatch", "no").says(difference, "W2A_SEND_GATE=warn")
	}
	r.sent()

	r.site.Set(func(f *sim.Faults) { f.Misdirect = sim.Misdirect{UnknownShape: true} })
	r.chat("odd shape").answers(echo("odd shape")).says("unknown shape")
	r.get("/health").says("unknown shape")

	r.env = append(r.env, "W2A_SEND_GATE=warn")
	r.restart()
	r.site.Set(func(f *sim.Faults) { f.Misdirect = sim.Misdirect{Prefix: "x "} })
	r.chat("warned").want(200).says("went out although")
	r.sent("odd shape", "x warned")
}

func TestAPageThatSendsToAnotherChatIsLoadedAgain(t *testing.T) {
	r := newRig(t, setup{})
	page := "/c/" + sim.TeaChat
	var loads atomic.Int32
	r.site.Set(func(f *sim.Faults) {
		f.Misdirect.Conversation = sim.TripChat
		f.Refuse = func(request *http.Request) *sim.Refusal {
			if request.URL.Path == page && loads.Add(1) == 2 {
				r.site.Set(func(f *sim.Faults) { f.Misdirect.Conversation = "" })
			}
			return nil
		}
	})
	r.chat("hello", obj{"conversation_id": sim.TeaChat}).answers(echo("hello"))
	equal(t, "the conversation", r.sentOnce("hello").ConversationID, sim.TeaChat)
	equal(t, "loads", loads.Load(), 2)
}

func TestThePageRepeatingItsRequestIsOneTurn(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.RepeatPost = true }})
	r.chat("once").answers(echo("once"))
	equal(t, "attempts", r.sent("once")[0].Attempts, 2)
}

func TestOnlyTheRealIDIsUsed(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.ProvisionalFor = time.Hour }})
	id := r.chat("one").want(200).str("conversation_id")
	r.chat("two", obj{"conversation_id": id}).want(200, "conversation_id", id, "continued", true)
	for _, prompt := range r.sent("one", "two") {
		equal(t, "the conversation", prompt.ConversationID, id)
	}
	equal(t, "tabs with a provisional address", len(r.tabs("/c/local-chatgpt")), 1)
}

func TestProjectsAndTheirRedirects(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.RewriteDelay = 400 * time.Millisecond }})
	r.chat("by name", obj{"project_id": "notes"}).want(200)
	r.chat("resumed", obj{"conversation_id": sim.NotesChat}).want(200)
	r.chat("x", obj{"project_id": "Research"}).want(400, "error.sent", "no").says(sim.ResearchProject, sim.ResearchTwin)
	r.chat("x", obj{"project_id": "Nowhere"}).want(400, "error.sent", "no").says("Notes")

	inside := r.site.AddConversation(sim.Conversation{ProjectID: sim.NotesProject, Messages: []sim.Message{{Text: "q"}, {Text: "a"}}})
	r.site.Set(func(f *sim.Faults) { f.ProjectRedirect = true })
	r.chat("x", obj{"project_id": sim.NotesProject}).fails(503, "navigation_failed", "no")
	r.chat("x", obj{"conversation_id": inside}).fails(503, "navigation_failed", "no")
	r.chat("x", obj{"conversation_id": "00000000-0000-4000-8000-00000000dead"}).fails(404, "not_found", "no")
	for _, prompt := range r.sent("by name", "resumed") {
		equal(t, "the project", prompt.ProjectID, sim.NotesProject)
	}
}

func TestAProjectWhoseHomeFailsToLoadIsEnteredFromWithin(t *testing.T) {
	t.Parallel()
	inProject := obj{"project_id": sim.NotesProject}
	t.Run("by its link", func(t *testing.T) {
		r := newRig(t, setup{layout: sim.LayoutB, faults: func(f *sim.Faults) { f.ColdHomeFails, f.RouterDeaf = true, true }})
		r.chat("inside", inProject).want(200)
		equal(t, "the project", r.sent("inside")[0].ProjectID, sim.NotesProject)
	})
	t.Run("by its address", func(t *testing.T) {
		r := newRig(t, setup{env: []string{"W2A_PAGE_TIMEOUT_SECONDS=21"}, faults: func(f *sim.Faults) { f.ColdHomeFails = true }})
		r.chat("inside", inProject).want(200)
		// An app that stays where it was would begin the chat outside, and this gate could not tell.
		r.site.Set(func(f *sim.Faults) { f.RouterDeaf, f.Misdirect.UnknownShape = true, true })
		r.chat("outside", inProject).fails(503, "navigation_failed", "no")
		equal(t, "the project", r.sent("inside")[0].ProjectID, sim.NotesProject)
	})
}

func TestASlowPageAnAnnouncementAndABotScriptAreWaitedOut(t *testing.T) {
	r := newRig(t, setup{layout: sim.LayoutB, faults: func(f *sim.Faults) { f.MountDelay, f.Announcement = time.Second, true }})
	r.chat("hello").answers(echo("hello"))
	equal(t, "whether the page loaded the script", r.chrome.eval(t, r.tabs("/c/")[0].TargetID,
		`String([...document.scripts].some((s) => s.src.includes("/challenge-platform/")))`), "true")
	r.get("/health").want(200, "ready", true, "problems", "[]")
}
