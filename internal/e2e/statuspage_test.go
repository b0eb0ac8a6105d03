package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
)

func TestTheStatusPage(t *testing.T) {
	r := newRig(t, setup{
		env: []string{"W2A_API_KEYS=page-key", "W2A_STALL_SECONDS=0.2", "W2A_PACE_COOLDOWN_S=0.5"}, unready: true,
		faults: func(f *sim.Faults) { f.SignedOut = true },
	})
	r.get("/").want(200, "ready", false)
	r.do("GET", "/", nil, "Accept", "text/html, */*", "User-Agent", "Java/17").want(200, "ready", false)
	r.get("/v1/status").fails(401, "invalid_local_key", "no")
	r.get("/metrics").fails(401, "invalid_local_key", "no")
	r.key = "page-key"

	v := newViewer(t, r.REST)
	v.sees("#state", "needs a key")
	v.look("locked", 1100, "light")
	v.unlock("wrong")
	v.sees("#state", "not accepted")
	v.unlock(r.key)
	v.sees("#state", "Sign in to ChatGPT", "browser window", "simulated")
	v.look("signed-out", 1100, "light")
	r.site.Set(func(f *sim.Faults) { f.SignedOut = false })
	v.sees("#headline", "Ready")

	tryHostileText(r, v)
	settleTurnsByButton(r, v)
	light, dark := v.look("wide", 1100, "light"), v.look("narrow", 320, "dark")
	equal(t, "whether light and dark differ", light != dark, true)
	clearTheBreaker(r, v)

	requests := strings.Fields(v.eval(`performance.getEntriesByType("resource").map((entry) => entry.name).join(" ")`))
	equal(t, "whether the page made requests", len(requests) > 0, true)
	for _, address := range append(requests, v.eval("location.href")) {
		if !strings.HasPrefix(address, r.REST+"/") || strings.Contains(address, r.key) {
			t.Errorf("the page asked for %s", address)
		}
	}
	r.get("/metrics").want(200).says(`w2a_turns_total{status="completed"} 2`, `w2a_turns_total{status="cancelled"} 2`, "w2a_breaker_open 0",
		`w2a_turn_errors_total{code="rate_limit_exceeded",sent="no"} 2`, `w2a_turn_stage_seconds_count{stage="site"} 2`, "process_resident_memory_bytes")
	r.stop()
	v.sees("#headline", "not answering")
}

func tryHostileText(r *rig, v *viewer) {
	hostile := `<img src=x onerror="document.title='owned'"> ` + strings.Repeat("W", 120)
	hold := sim.NewHold()
	r.reply(sim.Reply{Chunks: []string{"Look: ", "`" + hostile + "`"}, BeforeChunk: hold.At(1)})
	v.ask(hostile)
	v.sees("#asked .answer", "Look:")
	v.sees("#queue", hostile)
	hold.Release()
	v.sees("#asked .answer", hostile)
	v.tabTo("#recent summary")
	v.enter()
	v.sees("#recent", "Look: `"+hostile, "queue", "prepare", "pace", "site")
	equal(r.t, "images made from text", v.eval(`document.querySelectorAll("main img").length`), "0")
	markup := `(() => { try { document.body.insertAdjacentHTML("beforeend", "<b>") } catch (error) { return error.name } })()`
	equal(r.t, "what the policy makes of markup from a string", v.eval("%s", markup), "TypeError")
	r.sent(hostile)
}

func settleTurnsByButton(r *rig, v *viewer) {
	running, conversationID, _ := r.midAnswer("running")
	queued := r.submit("queued", obj{"conversation_id": conversationID})
	v.sees("#queue", "running", "Queued #1")
	for _, id := range []string{queued, running} {
		v.tabTo(fmt.Sprintf("[data-key=%q] [data-action=cancel]", id))
		v.enter()
		r.ended(id).want(200, "status", "cancelled")
	}

	r.reply(sim.Reply{Permission: true})
	failed := r.chat("use the app").fails(502, "permission_required", "yes")
	v.sees("#recent", "Unknown", "Recheck")
	must(r.site.AddMessages(failed.str("error.conversation_id"), "", sim.Message{Role: "assistant", Text: "Done."}))
	v.tabTo(rowOf(failed.str("error.operation_id")) + " [data-action=recheck]")
	v.enter()
	v.sees(fmt.Sprintf("#recent [data-key=%q]", failed.str("error.operation_id")), "Completed")
	eventually(r.t, "the recheck has returned", func() bool { return v.eval(`document.querySelector("[aria-disabled]")`) == "null" })
	// Looking at an answer, or finding it, is not collecting it.
	r.get("/v1/turns").want(200, "data.0.content", "Done.", "data.0.times.delivered", nil)

	id := r.chat("use another app").fails(502, "permission_required", "yes").str("error.operation_id")
	v.tabTo(fmt.Sprintf("[data-key=%q] [data-action=dismiss]", id))
	v.enter()
	r.until(id, "dismissed", true)
}

func clearTheBreaker(r *rig, v *viewer) {
	r.reply(sim.Reply{Refusal: sim.TooManyRequests(0)})
	r.chat("limited").fails(429, "rate_limit_exceeded", "no")
	eventually(r.t, "the cooldown ends", func() bool { return r.get("/health").count("problems") == 0 })
	r.reply(sim.Reply{Refusal: sim.TooManyRequests(time.Hour)})
	r.chat("limited again").fails(429, "rate_limit_exceeded", "no")
	v.sees("#headline", "check your account")
	v.look("breaker", 1100, "dark")
	v.tabTo("#confirmed")
	v.press(" ", 32, " ", 0)
	v.tabTo("#breaker button")
	v.enter()
	v.sees("#headline", "Cooling down")
	v.sees("#cooldown", "left")
	r.get("/v1/breaker").want(200, "breaker_open", false)
}
