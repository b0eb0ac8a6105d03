package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
)

func TestThePaceHoldsAcrossPortsAndRestarts(t *testing.T) {
	const sendPace, readPace = 2500 * time.Millisecond, 1500 * time.Millisecond
	r := newRig(t, setup{env: []string{"W2A_PACE_SEND_S=2.5", "W2A_PACE_READ_S=1.5", "W2A_SEND_BUDGET_HOUR=3"}})
	r.get("/health").want(200, "pacing.send_seconds", 2.5, "pacing.read_seconds", 1.5, "pacing.cooldown_seconds", 300)
	a := r.agent()
	overMCP := later(func() reply { return a.call("chat_completion", obj{"message": "a"}) })
	turns := map[string]reply{"b": r.chat("b").want(200), "a": receive(t, "the answer over MCP", overMCP).want(200)}
	readsAsked := []time.Time{time.Now()}
	r.get("/v1/projects").want(200)
	r.restart()
	a = r.agent()
	readsAsked = append(readsAsked, time.Now())
	a.call("get_memories", nil).want(200)
	r.chat("c", obj{"conversation_id": sim.TeaChat}).want(200)
	r.chat("d").fails(429, "send_budget_exceeded", "no")

	// A request can take any time to arrive, so each gap counts from a moment before the earlier one left.
	prompts := r.site.Prompts()
	equal(t, "prompts", len(prompts), 3)
	for i, earlier := range prompts[:2] {
		turn := r.get("/v1/turns/" + turns[earlier.Text].str("operation_id"))
		if gap := prompts[i+1].At.Sub(must(time.Parse(time.RFC3339Nano, turn.str("times.sending")))); gap < sendPace {
			t.Errorf("sends %d and %d were %s apart", i, i+1, gap)
		}
	}
	reads := slices.DeleteFunc(r.site.Requests(), func(request sim.Request) bool {
		ours := !request.FromPage && strings.HasPrefix(request.Path, "/backend-api/")
		return !ours && (!request.Load || !strings.HasPrefix(request.Path, "/c/"))
	})
	equal(t, "reads, with the conversation's load", len(reads), 3)
	var slot time.Time
	for i, asked := range readsAsked {
		slot = slices.MaxFunc([]time.Time{slot, asked}, time.Time.Compare).Add(readPace)
		if next := reads[i+1]; next.At.Before(slot) {
			t.Errorf("%s came %s before its slot", next.Path, slot.Sub(next.At))
		}
	}
}

func TestNothingReachesTheSiteDuringACooldown(t *testing.T) {
	r := newRig(t, setup{})
	r.get("/v1/projects").want(200)
	r.reply(sim.Reply{Refusal: sim.TooManyRequests(900 * time.Second)})
	retryAfter(t, r.chat("one").fails(429, "rate_limit_exceeded", "no"), 800, 900)
	requests, tabs := len(r.site.Requests()), len(r.tabs(""))

	for attempt := range 5 {
		retryAfter(t, r.chat("one", obj{"stream": attempt%2 == 0}).fails(429, "rate_limit_exceeded", "no"), 800, 900)
	}
	a := r.agent()
	a.call("chat_completion", obj{"message": "two"}).want(500).says("sent: no", "retry_after", "(rate_limit_exceeded)")
	a.call("get_memories", nil).want(500).says("(rate_limit_exceeded)")
	r.get("/v1/projects").want(200)
	r.stop()
	r.start()
	r.chat("one").fails(429, "rate_limit_exceeded", "no")
	r.get("/health").want(200, "open_breakers.0", "rate_limit", "pacing.breaker_open", false)
	equal(t, "requests to the site", len(r.site.Requests()), requests)
	equal(t, "whether a tab was opened", len(r.tabs("")) > tabs, false)
}

func TestARepeatedLimitOpensTheBreaker(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_PACE_COOLDOWN_S=0.5"}})
	r.site.Set(func(f *sim.Faults) { f.RateLimitDialog = true })
	r.chat("one").fails(429, "rate_limit_exceeded", "no")
	r.site.Set(func(f *sim.Faults) { f.RateLimitDialog = false })
	eventually(t, "the cooldown ends", func() bool { return r.get("/health").count("problems") == 0 })
	// Words in an answer or a prompt are not the site's own.
	const quoted = "Too many requests. Suspicious activity detected. Your session has expired. maximum length for this conversation"
	id := r.chat(quoted).answers(echo(quoted)).str("conversation_id")
	r.chat("two", obj{"conversation_id": id}).want(200)

	r.reply(sim.Reply{Refusal: sim.TooManyRequests(time.Hour)})
	r.chat("three").fails(429, "rate_limit_exceeded", "no")
	r.stop()
	r.start()
	r.chat("four").fails(503, "circuit_open", "no").says("breaker clear")
	r.agent().call("clear_breaker", obj{"confirmed": false}).want(500).says("confirmed")
	if _, stderr, code := r.cli("breaker", "clear"); code == 0 || !strings.Contains(stderr, "confirmed") {
		t.Fatalf("an unconfirmed clear gave %d: %s", code, stderr)
	}
	status, _, _ := r.cli("breaker", "status")
	equal(t, "whether it is open", strings.Contains(status, "is open"), true)
	cleared, _, _ := r.cli("breaker", "clear", "--confirmed")
	equal(t, "whether it is closed", strings.Contains(cleared, "is closed"), true)
	retryAfter(t, r.chat("four").fails(429, "rate_limit_exceeded", "no"), 3500, 3600)
	equal(t, "buttons pressed", len(r.site.Presses()), 0)
}

func TestEachInterruptionHasItsOwnCode(t *testing.T) {
	r := newRig(t, setup{})
	refuse := func(status int, body string) { r.reply(sim.Reply{Refusal: &sim.Refusal{Status: status, Body: body}}) }
	refuse(413, `{"detail":{"code":"message_length_exceeds_limit","message":"Zu lang"}}`)
	r.chat("a").fails(400, "context_length_exceeded", "no").want(400, "error.reason", "prompt_too_long").says("Zu lang")
	r.reply(sim.Reply{Blocked: true})
	r.chat("b").fails(502, "moderation_blocked", "yes")
	r.reply(sim.Reply{Chunks: []string{"Half", " of it"}, Failure: &sim.Failure{Message: "It broke.", AfterChunks: 1}})
	r.chat("broken").fails(502, "turn_failed", "yes").says("It broke.")

	resets := time.Now().Add(time.Hour).UTC().Truncate(time.Second)
	r.reply(sim.Reply{Text: "First.", Comparison: "Second.", Quotas: []sim.Quota{{Feature: "deep_research", Remaining: 4, ResetsAt: resets}}})
	compared := r.chat("c").answers("First.").says("two answers").str("conversation_id")
	eventually(t, "the allowance is reported", func() bool { return r.get("/health").str("allowances.0.name") == "deep_research" })
	r.get("/health").want(200, "allowances.0.remaining", 4, "allowances.0.resets_at", resets.Format(time.RFC3339))
	r.chat("d", obj{"conversation_id": compared}).fails(409, "comparison_pending", "no")

	refuse(429, `{"detail":{"code":"model_cap_exceeded","message":"Used up","clears_in":900}}`)
	retryAfter(t, r.chat("e").fails(429, "model_allowance_exceeded", "no"), 800, 900)
	r.site.Script(nil)
	retryAfter(t, r.chat("the same model").fails(429, "model_allowance_exceeded", "no"), 800, 900)
	another := obj{"model": "gpt-5.6-thinking"}
	r.chat("f", another).want(200)
	r.get("/health").want(200, "pacing.cooldown_remaining_seconds", 0)

	r.site.Set(func(f *sim.Faults) { f.ConversationFull = true })
	r.chat("g", obj{"conversation_id": sim.TeaChat}).fails(400, "context_length_exceeded", "no").want(400, "error.reason", "conversation_full")

	refuse(403, `{"detail":"Unusual activity has been detected from your device."}`)
	r.chat("h", another).fails(503, "account_warning", "no")
	r.chat("i").fails(503, "circuit_open", "no")
	r.sent("a", "b", "broken", "c", "e", "f", "h")
	equal(t, "buttons pressed", len(r.site.Presses()), 0)
}
