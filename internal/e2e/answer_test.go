package e2e

import (
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
)

const latex = "Take $\\frac{a}{b}$ and \\[ \\sum_{i=1}^{n} x_i = \"y\" \\]\n\n```json\n{\"k\": \"\\\\n\"}\n```\nDone: 你好 👋 <b>x</b> {y}"

// streamedAndWhole asks twice, and checks that the pieces add up to the whole answer.
func (r *rig) streamedAndWhole(conversationID string) string {
	r.t.Helper()
	whole := r.chat("whole", obj{"conversation_id": conversationID}).want(200).content()
	streamed, last := drain(r.stream("/v1/chat/completions", chatBody("streamed", obj{"conversation_id": conversationID})))
	last.want(200, "choices.0.finish_reason", "stop", "conversation_id", conversationID)
	equal(r.t, "the streamed text", streamed, whole)
	return whole
}

func TestH10EveryRouteGivesTheAnswerUnchanged(t *testing.T) {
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
		equal(t, "the answer by "+name, r.streamedAndWhole(sim.TeaChat), latex)
	}
	equal(t, "backend reads of ours", len(r.reads()), 0)
}

func TestH9MarkersBecomePlainMarkdown(t *testing.T) {
	r := newRig(t, setup{})
	sources := []sim.Source{{Title: "Oslo facts", URL: "https://example.test/oslo"}}
	r.reply(sim.Reply{Text: "Visit " + sim.Entity("city", "Oslo") + " in May." + sim.Cite(0) + " Enjoy.", Sources: sources})
	answer := r.streamedAndWhole(sim.TeaChat)
	if !strings.HasPrefix(answer, "Visit Oslo in May.") || !strings.Contains(answer, "](https://example.test/oslo") ||
		strings.ContainsAny(answer, "\ue200\ue201\ue202") || strings.Contains(answer, "turn0") {
		t.Fatalf("the answer is %q", answer)
	}

	r.reply(sim.Reply{Text: "Totals:\n\n<box><row>Tea: 3</row></box>", Fallback: "Totals:\n\n- Tea: 3"})
	equal(t, "the answer with components", r.streamedAndWhole(sim.TeaChat), "Totals:\n\n- Tea: 3")
}

func TestAStreamIsLiveAndExact(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_HEARTBEAT_SECONDS=0.1"}})
	hold := sim.NewHold()
	r.reply(sim.Reply{Chunks: []string{"Good", " morn", "ing"}, BeforeChunk: hold.At(1), Model: "gpt-served", Finish: "max_tokens"})
	events := r.stream("/v1/chat/completions", chatBody("hi"))
	first := receive(t, "the role", events).want(200, "choices.0.delta.role", "assistant", "object", "chat.completion.chunk")
	equal(t, "the id's length", len(first.str("id")), len("chatcmpl-")+29)
	for receive(t, "the first words", events).str("choices.0.delta.content") != "Good" {
	}
	receive(t, "a heartbeat", events).want(200, "choices.0.delta", obj{}, "choices.0.finish_reason", nil, "id", first.str("id"))
	hold.Release()
	var rest []reply
	for event := range events {
		rest = append(rest, event)
	}
	equal(t, "the last event", rest[len(rest)-1].text, "[DONE]")
	rest[len(rest)-2].want(200, "choices.0.finish_reason", "length", "model", "gpt-served",
		"conversation_id", r.sent("hi")[0].ConversationID, "operation_id", first.header.Get("X-Operation-ID"))
}

func TestH6APreambleAndSilenceAreNotTheEnd(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_STALL_SECONDS=0.2"}})
	hold := sim.NewHold()
	r.reply(sim.Reply{Preamble: "I will look into it.", Text: "The real answer.", BeforeChunk: hold.At(0)})
	id := r.submit("think")
	// By then a turn with no sign of life would have been given up.
	eventually(t, "the site was asked many times", func() bool { return len(r.reads()) > 14 })
	r.get("/v1/turns/"+id).want(200, "status", "recovering", "content", "", "sent", "yes")
	hold.Release()
	r.ended(id).want(200, "status", "completed", "content", "The real answer.")
	r.sent("think")
}

func TestH7AHandOffToNothingIsCollectedAtTheReadPace(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_STALL_SECONDS=0.5", "W2A_PACE_READ_S=0.4"}, faults: func(f *sim.Faults) { f.PollEvery = time.Hour }})
	hold := sim.NewHold()
	r.reply(sim.Reply{Text: "Late answer.", Route: sim.RouteSaved, BeforeChunk: hold.At(0)})
	id := r.submit("slow")
	eventually(t, "the site was asked", func() bool { return len(r.reads()) >= 3 })
	hold.Release()
	r.ended(id).want(200, "status", "completed", "content", "Late answer.")
	reads := r.reads()
	// The first read can be late on its way, so the count begins at the prompt.
	if least := time.Duration(len(reads)-1) * 400 * time.Millisecond; reads[len(reads)-1].At.Sub(r.sent("slow")[0].At) < least {
		t.Fatalf("%d reads came in under %s", len(reads), least)
	}
}

func TestH8EveryFormOfFailureEndsTheTurn(t *testing.T) {
	r := newRig(t, setup{})
	count := 0
	for form := sim.FailString; form <= sim.FailSystemError; form++ {
		r.reply(sim.Reply{Chunks: []string{"Half", " of", " it"}, Failure: &sim.Failure{Form: form, Message: "the site's reason", AfterChunks: 1}})
		count++
		got := r.chat(strings.Repeat("x", count)).fails(502, "turn_failed", "yes").says("the site's reason")
		got.want(502, "error.conversation_id", r.site.Prompts()[count-1].ConversationID)
		equal(t, "x-should-retry", got.header.Get("X-Should-Retry"), "false")
	}
	text, last := drain(r.stream("/v1/chat/completions", chatBody("streamed")))
	last.fails(200, "turn_failed", "yes").want(200, "choices", nil)
	equal(t, "what was streamed", strings.HasPrefix("Half", text), true)

	// A client's own retry gets the same failure, not a second send.
	r.chat("x").fails(502, "turn_failed", "yes")
	equal(t, "prompts", len(r.site.Prompts()), count+1)
	equal(t, "buttons pressed", len(r.site.Presses()), 0)

	r.reply(sim.Reply{Text: "Half", Finish: "interrupted"})
	stopped := r.chat("stopped elsewhere").fails(502, "answer_stopped", "yes")
	r.ended(stopped.str("error.operation_id")).want(200, "content", "", "partial_content", "Half")
}
