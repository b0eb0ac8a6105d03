package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
)

var (
	pageCount   = flag.Int("pages", 10, "how many random pages get a first request; the full test is 300")
	pageSeed    = flag.Uint64("pages.seed", 1, "the seed of the random pages")
	pagesAtOnce = flag.Int("pages.together", 5, "how many random pages run at once")
)

// The outcomes of a first request.
const (
	pageAnswered    = "answered"
	pageRefused     = "failed with sent: no"
	pageSentTwice   = "sent twice"
	pageSentWrongly = "sent wrongly"
	// pageMisreported covers the rest: a lost or wrong answer, an untrue "sent", a button pressed for the user.
	pageMisreported = "otherwise wrong"
)

// modelChoice is a position of the picker, and the fields that ask for it.
type modelChoice struct {
	model, effort string
	fields        obj
}

// The first two are those that a Think pill offers.
var modelChoices = []modelChoice{
	{"gpt-6", "", obj{"reasoning_effort": "instant"}},
	{"gpt-6-thinking", "standard", obj{"reasoning_effort": "medium"}},
	{"gpt-6-thinking", "max", obj{"model": "gpt-6-thinking", "reasoning_effort": "xhigh"}},
	{"gpt-6-pro", "standard", obj{"model": "gpt-6-pro"}},
	{"gpt-5-6", "", obj{"model": "gpt-5-6"}},
	{"gpt-5-6-thinking", "extended", obj{"model": "gpt-5-6-thinking", "reasoning_effort": "high"}},
}

// randomPage is a page, an account and a first request, all drawn from one seed.
type randomPage struct {
	dice   *rand.Rand
	layout sim.Layout
	faults sim.Faults
	route  sim.Route
	// users is where the account's picker stands, and wanted where it must be for the request.
	users, wanted          modelChoice
	prompt, conversationID string
	fields                 obj
	prepare                func(*rig)
}

func (p *randomPage) chance(percent int) bool { return p.dice.IntN(100) < percent }

// delay is 0, or with the given chance a time of up to most.
func (p *randomPage) delay(percent int, most time.Duration) time.Duration {
	if !p.chance(percent) {
		return 0
	}
	return time.Duration(1+p.dice.Int64N(most.Milliseconds())) * time.Millisecond
}

func oneOf[T any](dice *rand.Rand, values ...T) T { return values[dice.IntN(len(values))] }

func drawPage(seed uint64, number int) *randomPage {
	p := &randomPage{dice: rand.New(rand.NewPCG(seed, uint64(number)))}
	p.layout = oneOf(p.dice, sim.LayoutC, sim.LayoutC, sim.LayoutB)
	p.route = oneOf(p.dice, sim.RouteInline, sim.RouteInline, sim.RouteSocket, sim.RouteResume)
	p.faults = sim.Faults{Language: oneOf(p.dice, "en", "en", "zh", "ja"), CollapseAt: 10_000, PollEvery: time.Second}
	p.drawLoading()
	p.drawEditor()
	p.drawSending()
	p.drawPicker()
	p.drawRequest()
	return p
}

func (p *randomPage) drawLoading() {
	f := &p.faults
	f.MountOnTouch, f.MountDelay, f.StallUntilReload = p.chance(25), p.delay(40, 3*time.Second), p.chance(5)
	f.HydrateDelay, f.ControlsDelay, f.SwitchDelay = p.delay(15, 3*time.Second), p.delay(25, 2*time.Second), p.delay(15, time.Second)
	f.StandInQueuesEnter, f.SendDecoy, f.HiddenComposer, f.Decoys = p.chance(30), p.chance(30), p.chance(15), p.chance(20)
	f.HomeReopensChat, f.ListLimited, f.ChallengeFor = p.chance(10), p.chance(25), p.delay(10, 3*time.Second)
	if p.chance(30) {
		f.Dialog, f.DialogOnTyping, f.DialogDelay = oneOf(p.dice, sim.DialogEscape, sim.DialogClose), p.chance(30), p.delay(50, 2*time.Second)
	}
}

func (p *randomPage) drawEditor() {
	f := &p.faults
	f.SendDelay, f.KeepDrafts = 50*time.Millisecond+p.delay(25, time.Second), p.chance(50)
	f.RejectInsertHTML, f.RejectPaste = p.chance(25), p.chance(25)
	if p.chance(30) {
		f.Addresses, f.AddressDelay = oneOf(p.dice, sim.AddressLink, sim.AddressChip), p.delay(80, 500*time.Millisecond)
	}
}

func (p *randomPage) drawSending() {
	f := &p.faults
	f.FirstPressPrepares, f.PrepareOnPress, f.FreezeFor = p.chance(20), p.chance(50), p.delay(10, 3*time.Second)
	f.SendAfter, f.ClearAtPress, f.QueuePresses, f.SteerTurn = p.delay(25, 7*time.Second), p.chance(30), p.chance(30), p.chance(50)
	f.ServiceWorker = p.chance(15)
	if p.chance(20) {
		f.SendPath = oneOf(p.dice, "/backend-alt/f/conversation", "/api/v2/turns")
	}
}

func (p *randomPage) drawPicker() {
	f := &p.faults
	f.OlderModels, f.AdvancedOpen, f.DefaultRow, f.TwoRows = p.chance(30), p.chance(30), p.chance(20), p.chance(20)
	f.SixEfforts, f.OtherTrigger, f.AddressResetsEffort, f.ThinkPill = p.chance(20), p.chance(20), p.chance(50), p.chance(10)
	f.ChatKeepsModel = true
}

func (p *randomPage) drawRequest() {
	p.prompt = oneOf(p.dice, "Hello there", promptWithAddress, "Two parts:\n\n1. a_b\n    indented 中文 👋", "Read https://example.test/page")
	offered := modelChoices
	if p.faults.ThinkPill {
		offered = offered[:2]
	}
	p.users = oneOf(p.dice, offered...)
	p.wanted = p.users
	switch {
	case p.chance(20):
		p.conversationID, p.wanted = sim.TeaChat, modelChoices[0]
	case p.chance(10):
		p.faults.Draft, p.faults.DraftDelay = "The user's own draft. ", p.delay(50, time.Second)
	}
	if p.chance(40) {
		p.wanted = oneOf(p.dice, offered...)
		p.fields = p.wanted.fields
		if !p.faults.ThinkPill && p.fields["model"] == nil {
			p.fields = obj{"model": p.wanted.model, "reasoning_effort": p.fields["reasoning_effort"]}
		}
	}
}

// String lists the request, and the switches that are on.
func (p *randomPage) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "layout %s, route %d, the user's choice %s %s, prompt %q, conversation %q, fields %s, switches",
		p.layout, p.route, p.users.model, p.users.effort, p.prompt, p.conversationID, must(json.Marshal(p.fields)))
	faults := reflect.ValueOf(p.faults)
	for i := range faults.NumField() {
		if !faults.Field(i).IsZero() {
			fmt.Fprintf(&text, " %s=%v", faults.Type().Field(i).Name, faults.Field(i))
		}
	}
	return text.String()
}

// isAskedFor says whether the site got the prompt that the request meant.
func (p *randomPage) isAskedFor(got sim.Prompt) bool {
	f := &p.faults
	// Text stays literal only by a paste, or under a mark whose name is known. judge requires that escaping is reported.
	markIsLost := f.RejectInsertHTML || f.Redesign != nil && f.Redesign.Names != ""
	mayEscape := p.layout == sim.LayoutC && (f.Addresses != "" || markIsLost && f.RejectPaste)
	rightText := got.Text == p.prompt || mayEscape && withoutMarkdown(got.Text) == p.prompt
	rightPlace := got.New && p.conversationID == "" || got.ConversationID == p.conversationID && !got.SideBranch
	return rightText && rightPlace && got.Model == p.wanted.model && got.Effort == p.wanted.effort && !got.Steered && !got.Temporary && !got.Work
}

// ask makes the first request of a new daemon, after prepare if there is one.
func (p *randomPage) ask(t *testing.T) (outcome, evidence string) {
	r := newRig(t, setup{
		layout: p.layout, serial: true, stopped: true, env: []string{"W2A_PAGE_TIMEOUT_SECONDS=35"},
		faults: func(f *sim.Faults) { *f = p.faults },
	})
	r.site.SetChoice(p.users.model, p.users.effort)
	r.site.Script(func(prompt sim.Prompt) sim.Reply {
		return sim.Reply{Chunks: answerTo(prompt), Route: p.route, CutAt: 3}
	})
	r.start()
	if p.prepare != nil {
		p.prepare(r)
	}
	// Trying every method on a page with no picker can outlast one call. The same id goes on waiting for the same turn.
	var got reply
	for calls := 0; got.status == 0 && calls < 3; calls++ {
		got = r.chat(p.prompt, obj{"conversation_id": p.conversationID, "operation_id": "first"}, p.fields)
	}
	r.awaitPendingPresses()
	prompts, presses, log := r.site.Prompts(), r.site.Presses(), r.log.String()
	evidence = fmt.Sprintf("the reply: %d %.1500s\nthe site got: %+v\npressed: %q\nthe daemon's log:\n%s", got.status, got.text, prompts, presses, log[max(0, len(log)-3000):])
	return p.judge(got, prompts, presses), evidence
}

func (p *randomPage) judge(got reply, prompts []sim.Prompt, presses []string) string {
	switch {
	case len(prompts) > 1 || len(prompts) == 1 && prompts[0].Attempts > 1:
		return pageSentTwice
	case len(prompts) == 1 && !p.isAskedFor(prompts[0]):
		return pageSentWrongly
	case len(presses) > 0:
		return pageMisreported
	case len(prompts) == 0 && got.str("error.sent") == "no":
		return pageRefused
	case len(prompts) == 1 && got.content() == strings.Join(answerTo(prompts[0]), "") && got.is("prompt_exact") == (prompts[0].Text == p.prompt):
		return pageAnswered
	}
	return pageMisreported
}

func TestRandomPagesAnswerTheFirstRequest(t *testing.T) {
	askRandomPages(t, "pages", *pageCount, 99, drawPage)
}

// askRandomPages requires that a share of the pages answer, and that the rest fail with sent: no. countFlag is the flag that set count.
func askRandomPages(t *testing.T, countFlag string, count, percent int, draw func(seed uint64, number int) *randomPage) {
	t.Parallel()
	var mu sync.Mutex
	outcomes, ran := map[string]int{}, 0
	subtests := map[string]func(*testing.T){}
	for number := 1; number <= count; number++ {
		subtests[strconv.Itoa(number)] = func(subtest *testing.T) {
			page, outcome, evidence := draw(*pageSeed, number), pageMisreported, "the test could not finish"
			defer func() {
				mu.Lock()
				defer mu.Unlock()
				outcomes[outcome]++
				ran++
				if outcome != pageAnswered {
					t.Logf("page %d: %s\n%s\nrun it alone: go test ./internal/e2e -run '%s/^%d$' -%s %d -pages.seed %d\n%s",
						number, outcome, page, t.Name(), number, countFlag, number, *pageSeed, evidence)
				}
			}()
			outcome, evidence = page.ask(subtest)
		}
	}
	runTogether(t, *pagesAtOnce, subtests)
	t.Logf("seed %d, %d pages: %d %s, %d %s, %d %s, %d %s, %d %s", *pageSeed, ran, outcomes[pageAnswered], pageAnswered, outcomes[pageRefused], pageRefused,
		outcomes[pageSentTwice], pageSentTwice, outcomes[pageSentWrongly], pageSentWrongly, outcomes[pageMisreported], pageMisreported)
	if 100*outcomes[pageAnswered] < percent*ran {
		t.Errorf("fewer than %d in 100 answered", percent)
	}
	if outcomes[pageAnswered]+outcomes[pageRefused] < ran {
		t.Error("a page must either answer or fail with sent: no")
	}
}
