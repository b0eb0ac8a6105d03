package e2e

import (
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
)

const latex = "Take $\\frac{a}{b}$ and \\[ \\sum_{i=1}^{n} x_i = \"y\" \\]\n\n```json\n{\"k\": \"\\\\n\"}\n```\nDone: 你好 👋 <b>x</b> {y}"

func TestEveryRouteGivesTheAnswerUnchanged(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.PollEvery = 100 * time.Millisecond }})
	for name, reply := range map[string]sim.Reply{
		"inline":            {},
		"in one frame":      {Whole: true},
		"legacy":            {Legacy: true},
		"socket":            {Route: sim.RouteSocket},
		"resume":            {Route: sim.RouteResume, CutAt: 3},
		"hand-off, resumed": {Route: sim.RouteHandoffResume},
		"merged fragments":  {Fragments: true},
		"after a tool":      {Tool: &sim.ToolCall{Recipient: "bio", Input: "not this", Output: "nor this"}, Thoughts: []sim.Thought{{Summary: "s", Content: "c"}}},
	} {
		reply.Text = latex
		r.reply(reply)
		equal(t, "the answer by "+name, r.caller().StreamedAndWhole(sim.TeaChat), latex)
	}
	equal(t, "backend reads of ours", len(r.reads()), 0)
}
