package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/sim"
)

var (
	chaosTurns     = flag.Int("chaos.turns", 16, "how many turns the chaos test runs")
	chaosSeed      = flag.Uint64("chaos.seed", 1, "the chaos test's seed")
	chaosSlowSends = flag.Bool("chaos.presses", false, "strike between presses in every round of the chaos test, and not in one of four")
)

// Each round runs this many turns at once, so a fault aimed at one moment of
// one turn meets the others wherever they happen to be.
const turnsPerRound = 4

// chaosMoments cover every change of a turn's state. Quoted ones are debugging
// messages, which are held back while the fault strikes.
var chaosMoments = []string{
	`"Target.createTarget"`, `"Page.navigate"`, `"pastePlain"`, `"mousePressed"`, `"mouseReleased"`, `"Fetch.requestPaused"`,
	`"Network.streamResourceContent"`, `"Fetch.continueRequest"`, `"Network.dataReceived"`,
	"headers", "chunk", "end", "any message",
}

// In the rounds with a slow Send, the fault strikes when the page has seen a
// press, or when it has seen more presses than there are turns.
const (
	afterAPress       = "after a press"
	afterASecondPress = "after a second press"
	slowSendEvery     = 4
)

// slowSends are the pages on which the daemon presses again, or has to wait.
var slowSends = []func(*sim.Faults){
	func(f *sim.Faults) { f.FirstPressPrepares = true },
	func(f *sim.Faults) { f.SendAfter, f.PrepareOnPress = time.Second, true },
	func(f *sim.Faults) { f.SendAfter, f.ClearAtPress = time.Second, true },
	func(f *sim.Faults) { f.SendAfter, f.QueuePresses = 4*time.Second, true },
}

// chaos is the test's state. Only the test's own goroutine does harm.
type chaos struct {
	*rig
	link *relay
	rest string
	dice *rand.Rand

	armed atomic.Pointer[trap]
	// pressesBefore is how many presses of Send the rounds before this one made.
	pressesBefore atomic.Int64
	strikes       map[string]int
	turns         []*chaosTurn
}

// trap springs the count-th time that its moment comes.
type trap struct {
	moment       string
	count        atomic.Int32
	sprung, done chan struct{}
}

type chaosTurn struct {
	prompt, conversationID string
	key                    string
	stream                 bool
	// What its caller was told in the end.
	operationID, answer, sent string
	succeeded                 bool
}

func (c *chaos) reached(matches func(moment string) bool) {
	if trap := c.armed.Load(); trap != nil && matches(trap.moment) && trap.count.Add(-1) == 0 {
		close(trap.sprung)
		<-trap.done
	}
}

// answerTo is different for every prompt, even among equal words.
func answerTo(prompt sim.Prompt) []string {
	return []string{"Answer ", "to ", prompt.Text, " as ", prompt.MessageID, " 好 👋", " END"}
}

func (c *chaos) script(prompt sim.Prompt) sim.Reply {
	at := func(name string) { c.reached(func(moment string) bool { return moment == name }) }
	routes := []sim.Route{sim.RouteInline, sim.RouteInline, sim.RouteSocket, sim.RouteResume, sim.RouteHandoffResume, sim.RouteLost}
	return sim.Reply{
		Chunks: answerTo(prompt), Delay: 15 * time.Millisecond, CutAt: 3,
		Route:         routes[(int(prompt.Text[len(prompt.Text)-1])+len(prompt.Text))%len(routes)],
		BeforeHeaders: func(context.Context) { at("headers") },
		BeforeChunk:   func(context.Context, int) { at("chunk") },
		BeforeEnd:     func(context.Context) { at("end") },
	}
}

func TestChaos(t *testing.T) {
	t.Parallel()
	var args []string
	if *chaosSeed%2 == 1 {
		args = []string{discardInPlace}
	}
	r := newRig(t, setup{
		chrome: newChromium(t, "", args...), serial: true, stopped: true, env: []string{"W2A_STALL_SECONDS=1.5", "W2A_MAX_TABS=4", shortPageTimeout},
		faults: func(f *sim.Faults) { f.KeepDrafts, f.PollEvery = true, 300*time.Millisecond },
	})
	c := &chaos{rig: r, link: r.relayed(), dice: rand.New(rand.NewPCG(*chaosSeed, 0)), strikes: map[string]int{}}
	c.link.set(func() {
		c.link.watch = func(message []byte) {
			c.reached(func(moment string) bool { return c.isAt(moment, message) })
		}
	})
	r.site.Script(c.script)
	// Callers come back to the same port.
	r.env = append(r.env, "W2A_PORT="+steadyPort(t))
	r.start()
	c.rest = r.REST
	for len(c.turns) < *chaosTurns && !t.Failed() {
		r.awaitReady()
		c.round()
	}
	c.audit()
}

// isAt says whether a debugging message passes at this moment.
func (c *chaos) isAt(moment string, message []byte) bool {
	seen, _ := c.site.SendPresses()
	switch presses := int64(seen) - c.pressesBefore.Load(); moment {
	case afterAPress:
		return presses > 0
	case afterASecondPress:
		return presses > turnsPerRound
	}
	return moment == "any message" || moment[0] == '"' && bytes.Contains(message, []byte(moment))
}

// slowDownSend makes Send slow until restore is called, and picks the moment for the fault.
func (c *chaos) slowDownSend() (moment string, restore func()) {
	moment = afterAPress
	c.site.Set(func(f *sim.Faults) {
		if oneOf(c.dice, slowSends...)(f); f.QueuePresses {
			moment = oneOf(c.dice, afterAPress, afterASecondPress)
		}
	})
	seen, _ := c.site.SendPresses()
	c.pressesBefore.Store(int64(seen))
	return moment, func() {
		c.awaitPendingPresses()
		c.site.Set(func(f *sim.Faults) {
			f.FirstPressPrepares, f.PrepareOnPress, f.ClearAtPress, f.QueuePresses, f.SendAfter = false, false, false, false, 0
		})
	}
}

func (c *chaos) round() {
	var callers sync.WaitGroup
	moment := oneOf(c.dice, chaosMoments...)
	if number := len(c.turns)/turnsPerRound + 1; number%slowSendEvery == 0 || *chaosSlowSends {
		var restore func()
		moment, restore = c.slowDownSend()
		defer restore()
	}
	springs := c.arm(moment)
	for range turnsPerRound {
		turn := c.newTurn()
		callers.Go(func() { c.call(turn) })
	}
	answered := make(chan struct{})
	go func() {
		callers.Wait()
		close(answered)
	}()
	c.strike(springs, answered)
	// Sometimes again, while the first fault is being recovered from.
	if c.dice.IntN(3) == 0 {
		c.strike(c.arm(`"callBackend"`), answered)
	}
	<-answered
}

func (c *chaos) newTurn() *chaosTurn {
	number := len(c.turns)
	turn := &chaosTurn{prompt: fmt.Sprint("turn ", number), stream: c.dice.IntN(2) == 0}
	if c.dice.IntN(4) > 0 {
		turn.key = fmt.Sprint("key-", number)
		if c.dice.IntN(4) == 0 {
			turn.prompt = "continue"
		}
	}
	if prompts, back := c.site.Prompts(), c.dice.IntN(12); back < 7 && back < len(prompts) {
		turn.conversationID = prompts[len(prompts)-1-back].ConversationID
	}
	c.turns = append(c.turns, turn)
	return turn
}

func (c *chaos) arm(moment string) *trap {
	t := &trap{moment: moment, sprung: make(chan struct{}), done: make(chan struct{})}
	t.count.Store(1 + c.dice.Int32N(map[bool]int32{true: 250, false: 2}[moment == "any message"]))
	c.armed.Store(t)
	return t
}

// strike does one harm when the trap springs, and then plays the user who repairs it.
func (c *chaos) strike(trap *trap, answered <-chan struct{}) {
	name, harm, repair := c.fault()
	select {
	case <-trap.sprung:
		c.strikes[name]++
		harm()
		close(trap.done)
		repair()
	case <-answered:
		close(trap.done)
	}
	c.armed.Store(nil)
}

func (c *chaos) fault() (name string, harm, repair func()) {
	pick, which := c.dice.IntN(11), c.dice.IntN(1<<20)
	onTabs := func(act func(proto.TargetTargetID) error) func() {
		return func() {
			for i, tab := range c.tabs("") {
				if which>>i&1 == 1 {
					_ = act(tab.TargetID) // it may be gone already
				}
			}
		}
	}
	inTabs := func(request proto.Request) func() {
		return onTabs(func(tab proto.TargetTargetID) error { return c.chrome.inTab(tab, request, nil) })
	}
	nothing := func() {}
	switch pick {
	case 0, 1:
		return "daemon killed", func() { c.kill(); c.link.cut() }, c.start
	case 2:
		return "daemon stopped", nothing, func() { c.stop(); c.start() }
	case 3:
		return "debugging socket cut", c.link.cut, nothing
	case 4:
		return "browser killed", c.chrome.kill, func() {
			c.chrome.start(c.t)
			c.link.set(func() { c.link.socket = c.chrome.socket })
		}
	case 5:
		return "tabs closed", onTabs(c.chrome.closeTab), nothing
	case 6:
		return "tabs crashed", onTabs(c.chrome.crash), nothing
	case 7:
		return "tabs reloaded", inTabs(proto.PageReload{}), nothing
	case 8:
		return "tabs navigated", inTabs(proto.PageNavigate{URL: anotherSite}), func() {
			for _, tab := range c.chrome.tabs(c.t, "data:") {
				_ = c.chrome.closeTab(tab.TargetID) // the daemon's own close may have come first
			}
		}
	case 9:
		return "tabs discarded", onTabs(c.chrome.discard), func() {
			for _, tab := range c.tabs("") {
				if !tab.Attached {
					_ = c.chrome.closeTab(tab.TargetID) // the daemon's own close may have come first
				}
			}
		}
	}
	// The switch returns only when the pages have run it, which needs the daemon to dismiss the dialog.
	return "dialog and site socket cut", c.site.DropSockets, func() {
		c.site.Set(func(f *sim.Faults) { f.Alert = fmt.Sprint(which) })
		c.site.Set(func(f *sim.Faults) { f.Alert = "" })
	}
}

// call asks as a client does that resends whenever it gets no verdict.
func (c *chaos) call(turn *chaosTurn) {
	body := chatBody(turn.prompt, obj{"conversation_id": turn.conversationID, "operation_id": turn.key, "stream": turn.stream})
	for deadline := time.Now().Add(4 * waitTimeout); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		last := c.do(http.MethodPost, c.rest+"/v1/chat/completions", body)
		turn.answer = last.content()
		if last.status == 200 && turn.stream {
			turn.answer, last = parseStream(last)
		}
		if code := last.str("error.code"); code != "" && code != "shutting_down" {
			turn.operationID, turn.sent = last.str("error.operation_id"), last.str("error.sent")
			if code == "outcome_unknown" {
				c.post(c.rest+"/v1/turns/"+turn.operationID+"/dismiss", nil)
			}
			return
		}
		if last.str("choices.0.finish_reason") != "" {
			turn.operationID, turn.sent, turn.succeeded = last.str("operation_id"), "yes", true
			return
		}
	}
	c.t.Errorf("%q never got a verdict: %s", turn.prompt, c.get(c.rest+"/v1/send-status").text)
}

func parseStream(whole reply) (text string, last reply) {
	events := make(chan reply, strings.Count(whole.text, "\n")+1)
	for line := range strings.Lines(whole.text) {
		if data, isData := strings.CutPrefix(line, "data: "); isData {
			events <- eventOf(whole.t, data)
		}
	}
	close(events)
	return drain(events)
}

// audit compares what every caller was told with what the site saw.
func (c *chaos) audit() {
	t := c.t
	byID, byText := map[string]sim.Prompt{}, map[string]int{}
	for _, prompt := range c.site.Prompts() {
		byID[prompt.MessageID] = prompt
		byText[prompt.Text]++
	}
	outcomes, claimed, mayHaveSent := map[string]int{}, map[string]bool{}, map[string]int{}
	for _, turn := range c.turns {
		receipt := c.get("/v1/send-status?operation_id=" + turn.operationID).want(200)
		status, promptID := receipt.str("status"), receipt.str("message_id")
		outcomes[strings.TrimSpace(status+", sent "+receipt.str("sent")+" "+receipt.str("error_kind"))]++
		prompt, arrived := byID[promptID]
		if turn.sent != "no" {
			mayHaveSent[turn.prompt]++
		}
		switch {
		case turn.sent != receipt.str("sent") || turn.succeeded != (status == "completed"):
			t.Errorf("%q: its caller heard %+v, but the record is %s", turn.prompt, *turn, receipt.text)
		case turn.sent == "no" && arrived, turn.sent == "yes" && !arrived:
			t.Errorf("%q: sent is %s, which is false: %s", turn.prompt, turn.sent, receipt.text)
		case arrived && (claimed[promptID] || prompt.Text != turn.prompt || turn.conversationID != "" && prompt.ConversationID != turn.conversationID):
			t.Errorf("%q was given the prompt %+v", turn.prompt, prompt)
		case turn.succeeded && turn.answer != strings.Join(answerTo(prompt), ""):
			t.Errorf("%q was answered %q", turn.prompt, turn.answer)
		case status == "failed" && turn.sent != "no":
			t.Errorf("%q failed, but the site fails no turn: %s", turn.prompt, c.get("/v1/turns/"+turn.operationID).text)
		case status == "unknown" && arrived:
			t.Errorf("%q is on the site under a known id, but was given up: %s", turn.prompt, c.get("/v1/turns/"+turn.operationID).text)
		}
		claimed[promptID] = true
	}
	for text, count := range byText {
		if count > mayHaveSent[text] {
			t.Errorf("the site got %q %d times, from %d turns that may have sent it", text, count, mayHaveSent[text])
		}
	}
	t.Logf("seed %d, %d turns, %d prompts on the site\nfaults: %v\noutcomes: %v", *chaosSeed, len(c.turns), len(byID), c.strikes, outcomes)
	if completed := outcomes["completed, sent yes"]; completed < len(c.turns)/2 {
		t.Errorf("only %d of %d turns completed", completed, len(c.turns))
	}
}

func eventOf(t testing.TB, data string) reply {
	event := reply{t: t, status: 200, text: data}
	_ = json.Unmarshal([]byte(data), &event.value) // [DONE] is not JSON
	return event
}
