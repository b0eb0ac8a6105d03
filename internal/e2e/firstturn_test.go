package e2e

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/sim"
)

// The daemon's waits scale with its page timeout. With this one, it presses
// Send again after 3 quiet seconds.
const shortPageTimeout = "W2A_PAGE_TIMEOUT_SECONDS=21"

const (
	// sendAfterSecondPress is late enough for the daemon to have pressed again.
	sendAfterSecondPress = 6 * time.Second
	promptWithAddress    = "See snake_case at https://example.test/a_b?c=d and\n# say *why*"
)

// awkwardPage is one way for a page to behave, and what a first request asks of it.
type awkwardPage struct {
	layout sim.Layout
	faults func(*sim.Faults)
	fields obj
	// choice is the model and effort that the request must have, if it matters.
	choice string
}

// onEachPage runs a test on every page, each with a daemon that has only just started.
func onEachPage(t *testing.T, pages map[string]awkwardPage, test func(*rig, awkwardPage)) {
	t.Parallel()
	subtests := map[string]func(*testing.T){}
	for name, page := range pages {
		subtests[name] = func(t *testing.T) {
			test(newRig(t, setup{layout: page.layout, faults: page.faults, env: []string{shortPageTimeout}, unready: true, serial: true}), page)
		}
	}
	runTogether(t, 3, subtests)
}

// awaitPendingPresses waits until no page has a press of Send left to act on.
func (r *rig) awaitPendingPresses() {
	r.t.Helper()
	eventually(r.t, "no press of Send is pending", func() bool {
		_, pending := r.site.SendPresses()
		return pending == 0
	})
}

// sentOnce checks that the site got one prompt in all, and that nothing of the user's was pressed.
func (r *rig) sentOnce(text string) sim.Prompt {
	r.t.Helper()
	r.awaitPendingPresses()
	prompt := r.sent(text)[0]
	equal(r.t, "the requests that carried it", prompt.Attempts, 1)
	r.pressedNothing()
	return prompt
}

func (r *rig) pressedNothing() {
	r.t.Helper()
	equal(r.t, "what was pressed for the user", strings.Join(r.site.Presses(), ", "), "")
}

func answersFirstRequest(r *rig, page awkwardPage) {
	r.chat("hello", page.fields).answers(echo("hello"))
	prompt := r.sentOnce("hello")
	equal(r.t, "whether it began a chat", prompt.New, true)
	if page.choice != "" {
		equal(r.t, "the request's model and effort", prompt.Model+" "+prompt.Effort, page.choice)
	}
}

// inEveryTab evaluates an expression in each of the site's tabs. One that is loading or closing gives "".
func (r *rig) inEveryTab(expression string) (values []string) {
	r.t.Helper()
	for _, tab := range r.tabs("") {
		var result proto.RuntimeEvaluateResult
		err := r.chrome.inTab(tab.TargetID, proto.RuntimeEvaluate{Expression: expression}, &result)
		if err != nil || result.ExceptionDetails != nil {
			values = append(values, "")
			continue
		}
		values = append(values, result.Result.Value.Str())
	}
	return values
}

const hasEditor = `String(Boolean(` + theComposer + `))`

func TestTheSpareTabIsWokenWhenItsEditorMountsOnlyAfterATouch(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) {
		f.MountOnTouch, f.MountDelay, f.StandInQueuesEnter, f.SendDecoy = true, 300*time.Millisecond, true, true
	}})
	eventually(t, "a tab has an editor before any request", func() bool { return slices.Contains(r.inEveryTab(hasEditor), "true") })
	answersFirstRequest(r, awkwardPage{})
	r.chat("in a saved chat", obj{"conversation_id": sim.TeaChat}).answers(echo("in a saved chat"))
	r.sent("hello", "in a saved chat")
	r.pressedNothing()
}

func TestAPageThatLoadsBadlyTakesTheFirstPrompt(t *testing.T) {
	onEachPage(t, map[string]awkwardPage{
		"stalled until a reload":       {faults: func(f *sim.Faults) { f.StallUntilReload = true }},
		"deaf to Send until hydration": {layout: sim.LayoutB, faults: func(f *sim.Faults) { f.HydrateDelay = 2 * time.Second }},
		"a reopened chat and a hidden composer": {faults: func(f *sim.Faults) {
			f.HomeReopensChat, f.HiddenComposer, f.SendDecoy = true, true, true
		}},
	}, answersFirstRequest)
}

func TestAPageThatSendsLateSendsOnce(t *testing.T) {
	onEachPage(t, map[string]awkwardPage{
		"the first press only prepares": {faults: func(f *sim.Faults) { f.FirstPressPrepares = true }},
		"with the text showing":         {faults: func(f *sim.Faults) { f.SendAfter, f.PrepareOnPress = 6*time.Second, true }},
		"with the text cleared":         {layout: sim.LayoutB, faults: func(f *sim.Faults) { f.SendAfter, f.ClearAtPress = 6*time.Second, true }},
		"after a freeze":                {layout: sim.LayoutB, faults: func(f *sim.Faults) { f.FreezeFor, f.PrepareOnPress = 3*time.Second, true }},
	}, answersFirstRequest)
}

func TestAPageThatQueuesPressesGetsOneRequestThrough(t *testing.T) {
	queues := func(f *sim.Faults) { f.QueuePresses, f.SendAfter = true, sendAfterSecondPress }
	onEachPage(t, map[string]awkwardPage{
		"after the turn has ended": {faults: queues},
		"into the running turn":    {layout: sim.LayoutB, faults: func(f *sim.Faults) { queues(f); f.SteerTurn = true }},
	}, func(r *rig, page awkwardPage) {
		hold := sim.NewHold()
		r.reply(sim.Reply{Text: "ok", BeforeChunk: hold.At(0)})
		operation := r.submit("once")
		receive(r.t, "the first request", hold.Reached())
		if seen, _ := r.site.SendPresses(); seen < 2 {
			r.t.Fatalf("Send was pressed %d times, so the page has queued nothing", seen)
		}
		if page.layout == sim.LayoutB {
			eventually(r.t, "the later presses are used up", func() bool {
				_, pending := r.site.SendPresses()
				return pending <= 1
			})
		}
		hold.Release()
		id := r.ended(operation).want(200, "status", "completed", "content", "ok").str("conversation_id")
		r.sentOnce("once")

		r.site.Set(func(f *sim.Faults) { f.QueuePresses, f.SendAfter = false, 0 })
		r.chat("next", obj{"conversation_id": id}).answers("ok")
		equal(r.t, "whether the next prompt made a side branch", r.sent("once", "next")[1].SideBranch, false)
	})
}

func TestALimitOnThePagesOwnListPausesOnlyThatRead(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.ListLimited = true }})
	answersFirstRequest(r, awkwardPage{})
	eventually(t, "health has a warning", func() bool { return r.get("/health").count("warnings") > 0 })
	r.get("/health").want(200, "ready", true)
	r.get("/v1/conversations").want(429)
	equal(t, "backend reads of ours", len(r.reads()), 0)
	r.get("/v1/projects").want(200)
	r.chat("again").answers(echo("again"))
}

func TestAnAnnouncementIsClosedAndReported(t *testing.T) {
	onEachPage(t, map[string]awkwardPage{
		"by Escape":            {faults: func(f *sim.Faults) { f.Dialog = sim.DialogEscape }},
		"by its close control": {layout: sim.LayoutB, faults: func(f *sim.Faults) { f.Dialog, f.Language = sim.DialogClose, "ja" }},
		"in mid-typing":        {faults: func(f *sim.Faults) { f.Dialog, f.DialogOnTyping, f.Language = sim.DialogClose, true, "zh" }},
	}, func(r *rig, _ awkwardPage) {
		got := r.chat("hello").answers(echo("hello"))
		contains(r.t, fmt.Sprint(got.at("warnings")), sim.AnnouncedModel)
		r.sentOnce("hello")
	})
}

func TestConsentIsLeftToTheUser(t *testing.T) {
	onEachPage(t, map[string]awkwardPage{
		"at load":       {faults: func(f *sim.Faults) { f.Dialog = sim.DialogConsent }},
		"in mid-typing": {layout: sim.LayoutB, faults: func(f *sim.Faults) { f.Dialog, f.DialogOnTyping, f.Language = sim.DialogConsent, true, "zh" }},
	}, func(r *rig, _ awkwardPage) {
		got := r.chat("early")
		equal(r.t, "sent, in "+got.text, got.str("error.sent"), "no")
		r.sent()
		if !slices.Contains(r.inEveryTab(`String(Boolean(document.querySelector("[role=dialog]")))`), "true") {
			r.t.Error("no tab shows the dialog to the user")
		}
		r.site.Set(func(f *sim.Faults) { f.Dialog = "" })
		r.awaitReady()
		answersFirstRequest(r, awkwardPage{})
	})
}

func TestAModelIsFoundInEveryPicker(t *testing.T) {
	older, pro := obj{"model": "gpt-5-6-thinking", "reasoning_effort": "high"}, obj{"model": "gpt-6-pro"}
	const olderChoice, proChoice = "gpt-5-6-thinking extended", "gpt-6-pro standard"
	onEachPage(t, map[string]awkwardPage{
		"older models and a default row":  {sim.LayoutC, func(f *sim.Faults) { f.OlderModels, f.DefaultRow, f.Language = true, true, "zh" }, older, olderChoice},
		"a submenu in a submenu":          {sim.LayoutB, func(f *sim.Faults) { f.OlderModels, f.OtherTrigger = true, true }, older, olderChoice},
		"Advanced already open":           {sim.LayoutB, func(f *sim.Faults) { f.AdvancedOpen = true }, pro, proChoice},
		"two rows and another trigger":    {sim.LayoutC, func(f *sim.Faults) { f.TwoRows, f.OtherTrigger = true, true }, pro, proChoice},
		"a Think pill with a longer name": {sim.LayoutC, func(f *sim.Faults) { f.ThinkPill, f.Language = true, "ja" }, obj{"reasoning_effort": "medium"}, "gpt-6-thinking standard"},
		"a Think pill":                    {sim.LayoutC, func(f *sim.Faults) { f.ThinkPill = true }, obj{"reasoning_effort": "medium"}, "gpt-6-thinking standard"},
		"six efforts": {
			sim.LayoutC, func(f *sim.Faults) { f.SixEfforts, f.AddressResetsEffort, f.Language = true, true, "ja" },
			obj{"model": "gpt-6-thinking", "reasoning_effort": "xhigh"}, "gpt-6-thinking max",
		},
	}, answersFirstRequest)
}

var (
	markdownLink   = regexp.MustCompile(`\[[^\]]*\]\((https?://[^)]+)\)`)
	markdownEscape = regexp.MustCompile(`(?s)\\(.)`)
)

// withoutMarkdown undoes what layout C's editor does to text that has lost its literal mark.
func withoutMarkdown(text string) string {
	return strings.ReplaceAll(markdownEscape.ReplaceAllString(markdownLink.ReplaceAllString(text, "$1"), "$1"), "&#x20;", " ")
}

func TestAnEditorThatRewritesOrRefusesTextTakesThePrompt(t *testing.T) {
	// Send is enabled only after the address has changed, so no press can come first.
	turnsInto := func(form sim.AddressForm) func(*sim.Faults) {
		return func(f *sim.Faults) {
			f.Addresses, f.AddressDelay, f.SendDelay = form, 100*time.Millisecond, 300*time.Millisecond
		}
	}
	onEachPage(t, map[string]awkwardPage{
		"links":           {faults: turnsInto(sim.AddressLink)},
		"chips":           {faults: turnsInto(sim.AddressChip)},
		"only typed text": {faults: func(f *sim.Faults) { f.RejectInsertHTML, f.RejectPaste = true, true }},
	}, func(r *rig, _ awkwardPage) {
		r.reply(sim.Reply{Text: "ok"})
		r.chat(promptWithAddress).answers("ok").want(200, "prompt_exact", false)
		equal(r.t, "the prompt, decoded", withoutMarkdown(r.sentOnce(r.lastPrompt().Text).Text), promptWithAddress)
	})
}

func TestALineArrivesUnchangedWhenTheEditorIgnoresPastes(t *testing.T) {
	r := newRig(t, setup{layout: sim.LayoutC, faults: func(f *sim.Faults) { f.RejectPaste = true }})
	r.reply(sim.Reply{Text: "ok"})
	for _, prompt := range []string{"Read https://example.test/a_b", "*a* `b` 👋", "_"} {
		r.chat(prompt).answers("ok").want(200, "prompt_exact", true)
		equal(t, "the prompt that the site got", r.lastPrompt().Text, prompt)
	}
}

func TestACheckThatClearsByItselfIsWaitedOutUntouched(t *testing.T) {
	r := newRig(t, setup{})
	eventually(t, "the spare is warm", func() bool { return r.site.OpenPages() == 2 })
	r.site.Set(func(f *sim.Faults) { f.ChallengeFor = 2 * time.Second })
	r.chat("hello", obj{"conversation_id": sim.TeaChat}).answers(echo("hello"))
	r.sentOnce("hello")
	equal(t, "loads: the check, and the page that it went on to", r.loadsOf("/c/"+sim.TeaChat), 2)
	r.get("/health").want(200, "ready", true, "problems", "[]")
}

func TestASendByAnotherRouteIsSeenAndChecked(t *testing.T) {
	onEachPage(t, map[string]awkwardPage{
		"another base":     {faults: func(f *sim.Faults) { f.SendPath, f.PrepareOnPress = "/backend-alt/f/conversation", true }},
		"an unknown path":  {layout: sim.LayoutB, faults: func(f *sim.Faults) { f.SendPath, f.PrepareOnPress = "/api/v2/turns", true }},
		"a service worker": {faults: func(f *sim.Faults) { f.ServiceWorker = true }},
	}, func(r *rig, page awkwardPage) {
		answersFirstRequest(r, page)
		equal(r.t, "backend reads of ours, which an answer from the stream does not need", len(r.reads()), 0)
		r.site.Set(func(f *sim.Faults) { f.Misdirect.Conversation = sim.TeaChat })
		r.chat("astray").fails(502, "send_mismatch", "no")
		r.sentOnce("hello")
	})
}

func TestOnlyTheCookiesOfOurEndedTemporaryChatsAreRemoved(t *testing.T) {
	t.Parallel()
	const limit = 4
	r := newRig(t, setup{chrome: newChromium(t, ""), serial: true, env: []string{shortPageTimeout}, faults: func(f *sim.Faults) { f.CookieLimit = limit }})
	addUsersCookie := func(n int) string {
		name := fmt.Sprintf("conv_key_00000000-0000-4000-8000-%012d", n)
		cookie := &proto.NetworkCookieParam{Name: name, Value: "theirs", Domain: must(url.Parse(r.siteURL)).Hostname(), Path: "/"}
		check(t, r.chrome.try("", proto.StorageSetCookies{Cookies: []*proto.NetworkCookieParam{cookie}}, nil))
		return name
	}
	a, temporary := r.agent(), obj{"temporary": true}
	kept := []string{addUsersCookie(0), "conv_key_" + a.ask("still open", temporary).want(200).str("conversation_id")}
	for i := range limit - 1 {
		prompt := fmt.Sprint("ended ", i)
		a.ask(prompt, temporary).want(200, "content", echo(prompt))
		check(t, r.chrome.closeTab(r.tabHolding(prompt)))
	}
	r.chat("saved", obj{"conversation_id": sim.TeaChat}).answers(echo("saved"))

	// The user's own cookies alone are now too many.
	for n := 1; n < limit; n++ {
		kept = append(kept, addUsersCookie(n))
	}
	r.chat("refused", obj{"conversation_id": sim.TripChat}).want(503, "error.sent", "no").says("431", "cookie")
	var jar proto.StorageGetCookiesResult
	check(t, r.chrome.try("", proto.StorageGetCookies{}, &jar))
	for _, name := range kept {
		if !slices.ContainsFunc(jar.Cookies, func(cookie *proto.NetworkCookie) bool { return cookie.Name == name }) {
			t.Errorf("the cookie %s was removed", name)
		}
	}
}

func TestDeepResearchThatAsksAQuestionEndsWithIt(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_STALL_SECONDS=3"}, faults: func(f *sim.Faults) { f.ResearchAsksFirst, f.PollEvery = true, 100*time.Millisecond }})
	a, research := r.agent(), obj{"deep_research": true}
	id := a.ask("bees", research).want(200, "status", "completed", "content", sim.ResearchQuestion).str("conversation_id")
	a.ask("all years", research, obj{"conversation_id": id}).want(200, "content", "# Simulated report\n\n"+echo("all years"))
	r.sent("bees", "all years")
}
