package apitest

import (
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/sim"
)

func TestMarkersBecomePlainMarkdown(t *testing.T) {
	r := newRig(t, setup{})
	sources := []sim.Source{{Title: "Oslo facts", URL: "https://example.test/oslo"}}
	r.Reply(sim.Reply{Text: "Visit " + sim.Entity("city", "Oslo") + " in May." + sim.Cite(0) + " Enjoy.", Sources: sources})
	answer := r.StreamedAndWhole(sim.TeaChat)
	if !strings.HasPrefix(answer, "Visit Oslo in May.") || !strings.Contains(answer, "](https://example.test/oslo") ||
		strings.ContainsAny(answer, "\ue200\ue201\ue202") || strings.Contains(answer, "turn0") {
		t.Fatalf("the answer is %q", answer)
	}

	r.Reply(sim.Reply{Text: "Totals:\n\n<box><row>Tea: 3</row></box>", Fallback: "Totals:\n\n- Tea: 3"})
	equal(t, "the answer with components", r.StreamedAndWhole(sim.TeaChat), "Totals:\n\n- Tea: 3")
}

func TestWhatOnlyTheSiteCanShowLeavesAPlaceholderAndAWarning(t *testing.T) {
	r := newRig(t, setup{})
	r.Reply(sim.Reply{Text: "<box><text>Total</text><title>{x.toFixed(2)}</title></box>", Fallback: "Total"})
	const text, warning = "Total\n\n[value not shown]", "the text has placeholders in square brackets for what only the ChatGPT page can show: value"
	a := r.Agent()
	got := a.Call("chat_completion", obj{"message": "Add it up"})
	equal(t, "the answer", [2]string{got.Str("content"), got.Str("warnings.0")}, [2]string{text, warning})
	saved := a.Call("get_conversation", obj{"conversation_id": got.Str("conversation_id")})
	equal(t, "the saved answer", [2]string{saved.Str("messages.1.content"), saved.Str("messages.1.warning")}, [2]string{text, warning})
}

func TestAStreamIsLiveAndExact(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.Heartbeat = 100 * time.Millisecond }})
	hold := sim.NewHold()
	r.Reply(sim.Reply{Chunks: []string{"Good", " morn", "ing"}, BeforeChunk: hold.At(1), Model: "gpt-served", Finish: "max_tokens"})
	events := r.Stream("/v1/chat/completions", chatBody("hi"))
	first := receive(t, "the role", events).Want(200, "choices.0.delta.role", "assistant", "object", "chat.completion.chunk")
	equal(t, "the id's length", len(first.Str("id")), len("chatcmpl-")+29)
	for receive(t, "the first words", events).Str("choices.0.delta.content") != "Good" {
	}
	receive(t, "a heartbeat", events).Want(200, "choices.0.delta", obj{}, "choices.0.finish_reason", nil, "id", first.Str("id"))
	hold.Release()
	var rest []Reply
	for event := range events {
		rest = append(rest, event)
	}
	equal(t, "the last event", rest[len(rest)-1].Text, "[DONE]")
	rest[len(rest)-2].Want(200, "choices.0.finish_reason", "length", "model", "gpt-served",
		"conversation_id", r.Sent("hi")[0].ConversationID, "operation_id", first.Header.Get("X-Operation-ID"))
}

func TestAPreambleAndSilenceAreNotTheEnd(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.StallAfter = 200 * time.Millisecond }})
	hold := sim.NewHold()
	r.Reply(sim.Reply{Preamble: "I will look into it.", Text: "The real answer.", BeforeChunk: hold.At(0)})
	id := r.Submit("think")
	// By then a turn with no sign of life would have been given up.
	eventually(t, "the site was asked many times", func() bool { return len(r.Reads()) > 14 })
	r.Get("/v1/turns/"+id).Want(200, "status", "recovering", "content", "", "sent", "yes")
	hold.Release()
	r.Ended(id).Want(200, "status", "completed", "content", "The real answer.")
	r.Sent("think")
}

func TestAHandOffToNothingIsCollectedAtTheReadPace(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.StallAfter, cfg.PaceRead = 500*time.Millisecond, 400*time.Millisecond }})
	hold := sim.NewHold()
	r.Reply(sim.Reply{Text: "Late answer.", Route: sim.RouteSaved, BeforeChunk: hold.At(0)})
	id := r.Submit("slow")
	eventually(t, "the site was asked", func() bool { return len(r.Reads()) >= 3 })
	hold.Release()
	r.Ended(id).Want(200, "status", "completed", "content", "Late answer.")
	reads := r.Reads()
	// The first read can be late on its way, so the count begins at the prompt.
	if least := time.Duration(len(reads)-1) * 400 * time.Millisecond; reads[len(reads)-1].At.Sub(r.Sent("slow")[0].At) < least {
		t.Fatalf("%d reads came in under %s", len(reads), least)
	}
}

func TestEveryFormOfFailureEndsTheTurn(t *testing.T) {
	r := newRig(t, setup{})
	count := 0
	for form := sim.FailString; form <= sim.FailSystemError; form++ {
		r.Reply(sim.Reply{Chunks: []string{"Half", " of", " it"}, Failure: &sim.Failure{Form: form, Message: "the site's reason", AfterChunks: 1}})
		count++
		got := r.Chat(strings.Repeat("x", count)).Fails(502, "turn_failed", "yes").Says("the site's reason")
		got.Want(502, "error.conversation_id", r.Site.Prompts()[count-1].ConversationID)
		equal(t, "x-should-retry", got.Header.Get("X-Should-Retry"), "false")
	}
	text, last := Drain(r.Stream("/v1/chat/completions", chatBody("streamed")))
	last.Fails(200, "turn_failed", "yes").Want(200, "choices", nil)
	equal(t, "what was streamed", strings.HasPrefix("Half", text), true)

	// A client's own retry gets the same failure, not a second send.
	r.Chat("x").Fails(502, "turn_failed", "yes")
	equal(t, "prompts", len(r.Site.Prompts()), count+1)

	r.Reply(sim.Reply{Text: "Half", Finish: "interrupted"})
	stopped := r.Chat("stopped elsewhere").Fails(502, "answer_stopped", "yes")
	r.Ended(stopped.Str("error.operation_id")).Want(200, "content", "", "partial_content", "Half")
}
