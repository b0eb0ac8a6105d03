package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"chatgpt-web2api/internal/sim"
)

// ask sends a message to a new conversation, unless the arguments name one.
func (a agent) ask(message string, arguments ...obj) reply {
	all := obj{"message": message}
	for _, more := range arguments {
		maps.Copy(all, more)
	}
	all["new_conversation"] = all["conversation_id"] == nil
	return a.call("chat_completion", all)
}

// refused checks a tool's error, and that it says that nothing was sent.
func (r reply) refused(code string, parts ...string) {
	r.t.Helper()
	r.want(500).says(append(parts, "("+code+")", "sent: no")...)
}

func (r *rig) lastPrompt() sim.Prompt {
	r.t.Helper()
	prompts := r.site.Prompts()
	if len(prompts) == 0 {
		r.t.Fatal("the site got no prompt")
	}
	return prompts[len(prompts)-1]
}

func (r *rig) askedFor(model, effort string) {
	r.t.Helper()
	prompt := r.lastPrompt()
	equal(r.t, "the request's model and effort", prompt.Model+" "+prompt.Effort, model+" "+effort)
}

func (r *rig) offer(id string) reply { return r.get("/v1/models/" + id) }

// countOpenings has a conversation's page count the menus that open in it.
func (r *rig) countOpenings(conversationID string) func() string {
	tab := r.tabOf(conversationID)
	r.chrome.eval(r.t, tab, `window.opened = 0; new MutationObserver((all) => {
		for (const change of all) for (const node of change.addedNodes) if (node.role === "menu") opened++
	}).observe(document.body, {childList: true}); ""`)
	return func() string { return r.chrome.eval(r.t, tab, "String(opened)") }
}

func TestModelAndEffortAreEachSetInAnyLanguage(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		layout   sim.Layout
		language string
	}{{sim.LayoutC, "ja"}, {sim.LayoutB, "zh"}} {
		t.Run(string(c.layout), func(t *testing.T) {
			r := newRig(t, setup{layout: c.layout, faults: func(f *sim.Faults) { f.Language, f.ControlsDelay = c.language, lateMount }})
			a := r.agent()
			id := a.ask("one", obj{"model": "gpt-5.6-thinking", "reasoning_effort": "high"}).
				want(200, "model", "gpt-5-6-thinking", "reasoning_effort", "high", "model_swap", nil).str("conversation_id")
			r.askedFor("gpt-5-6-thinking", "extended")
			here := obj{"conversation_id": id}

			// The same tier of another model, which layout C's closed picker shows alike.
			a.ask("two", here, obj{"model": "gpt-6-thinking-high"}).want(200)
			r.askedFor("gpt-6-thinking", "extended")
			// The name of High is inside that of Extra High, from either side.
			a.ask("three", here, obj{"reasoning_effort": "xhigh"}).want(200)
			r.askedFor("gpt-6-thinking", "max")
			a.ask("four", here, obj{"model": "gpt-6", "reasoning_effort": "High"}).want(200)
			r.askedFor("gpt-6-thinking", "extended")

			openings := r.countOpenings(id)
			a.ask("five", here, obj{"model": "gpt-6", "reasoning_effort": "high"}).want(200)
			a.ask("six", here).want(200)
			a.ask("seven", here, obj{"reasoning_effort": "high"}).want(200)
			equal(t, "openings of a picker that was right", openings(), "0")
			a.ask("eight", here, obj{"reasoning_effort": "pro"}).want(200, "reasoning_effort", "pro")
			r.askedFor("gpt-6-pro", "standard")
			if openings() == "0" {
				t.Error("the picker's opening was not counted")
			}
			equal(t, "backend reads of ours", len(r.reads()), 1)
		})
	}
}

func TestAModelIsChosenWithoutTheSlider(t *testing.T) {
	r := newRig(t, setup{layout: sim.LayoutB, faults: func(f *sim.Faults) { f.ThinkPill = true }})
	a := r.agent()
	here := obj{"conversation_id": a.ask("think", obj{"reasoning_effort": "medium"}).want(200).str("conversation_id")}
	r.askedFor("gpt-6-thinking", "standard")
	a.ask("x", here, obj{"reasoning_effort": "pro"}).refused("model_unavailable", "Think")
	a.ask("at once", here, obj{"reasoning_effort": "instant"}).want(200)
	r.askedFor("gpt-6", "")
	// The pill cannot say how hard, so the gate must.
	a.ask("x", here, obj{"reasoning_effort": "high"}).refused("send_mismatch")

	r.site.Set(func(f *sim.Faults) { f.ThinkPill, f.EffortRowsOnly = false, true })
	a.ask("by a row", here, obj{"reasoning_effort": "high"}).want(200)
	r.askedFor("gpt-6-thinking", "extended")

	// A model that is on no slider is asked for in the page's address.
	r.intercept("/models", always(200, `{"models":[{"slug":"gpt-6","title":"6"},{"slug":"gpt-5-6","title":"5.6"}],"versions":[
		{"id":"latest","slugs":["gpt-6"],"intelligence_presets":[{"id":0,"title":"Instant","model_slug":"gpt-6","lane":"instant"}]}]}`))
	r.get("/v1/models?fresh=true").want(200)
	a.ask("by address", obj{"model": "gpt-5.6"}).want(200)
	r.askedFor("gpt-5-6", "")
	contains(t, r.chrome.eval(t, r.tabOf(r.lastPrompt().ConversationID), `performance.getEntriesByType("navigation")[0].name`), "/?model=gpt-5-6")
	r.sent("think", "at once", "by a row", "by address")
}

func TestAModelThatCannotBeHadSendsNothing(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_MODEL_ALIASES=smart=gpt-6-pro"}})
	a := r.agent()
	id := r.chat("hello", obj{"model": "gpt-4o"}).want(200).str("conversation_id")
	equal(t, "backend reads for auto", len(r.reads()), 0)
	here := obj{"conversation_id": id}

	r.chat("x", obj{"model": "gpt-4"}).fails(404, "model_not_found", "no").says("gpt-6-thinking-xhigh", "gpt-5-6-pro")
	a.ask("x", here, obj{"model": "gpt-5-6", "reasoning_effort": "xhigh"}).refused("model_unavailable", "gpt-5-6-thinking-high")
	a.ask("x", here, obj{"model": "smart", "reasoning_effort": "high"}).refused("model_unavailable")
	a.ask("x", here, obj{"model": "gpt-6-thinking-high", "reasoning_effort": "medium"}).refused("invalid_request", "contradicts")
	a.ask("x", here, obj{"reasoning_effort": "huge"}).refused("invalid_request", "xhigh")
	r.offer("smart").want(200, "id", "gpt-6-pro", "object", "model", "status", "available")
	r.offer("gpt-6-thinking").want(200, "reasoning_efforts", []string{"medium", "high", "xhigh"})
	r.offer("nothing").fails(404, "model_not_found", "no")

	r.site.Set(func(f *sim.Faults) { f.LockedTiers = []string{"Pro"} })
	a.ask("x", here, obj{"model": "gpt-5-6-pro"}).refused("model_unavailable", "locked", "instant, medium, high")
	r.offer("gpt-5-6-pro").want(200, "status", "locked")
	eventually(t, "the user's choice is back", func() bool { return fmt.Sprint(r.site.Choice()) == "gpt-6" })

	r.site.Set(func(f *sim.Faults) { f.LockedTiers, f.ChoiceTakenBack = nil, true })
	a.ask("x", here, obj{"model": "gpt-5-6"}).refused("model_unavailable", "took the choice back")

	r.site.Set(func(f *sim.Faults) { f.ChoiceTakenBack, f.Misdirect.Effort = false, "standard" })
	a.ask("x", here, obj{"reasoning_effort": "high"}).refused("send_mismatch", `"standard"`)
	r.sent("hello")
}

func TestProUsedUpPassesOnTheNoticeAndOtherTiersWork(t *testing.T) {
	t.Parallel()
	for _, layout := range layouts {
		t.Run(string(layout), func(t *testing.T) {
			r := newRig(t, setup{layout: layout, faults: func(f *sim.Faults) { f.UsedUpTiers = []string{"Pro", "Medium"} }})
			r.chat("x", obj{"model": "gpt-6-pro"}).fails(429, "model_allowance_exceeded", "no").says("Resets on January 2")
			r.offer("gpt-6-pro").want(200, "status", "used_up", "notice", "Resets on January 2")
			r.agent().call("list_models", nil).says("used_up", "gpt-6-thinking-high")
			r.chat("high", obj{"model": "gpt-6-thinking-high"}).answers(echo("high"))
			r.askedFor("gpt-6-thinking", "extended")
			r.sent("high")
		})
	}
}

func TestARateLimitDialogInThePickerIsARateLimit(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.RateLimitInPicker = true }})
	got := r.chat("x", obj{"model": "gpt-6-pro"}).fails(429, "rate_limit_exceeded", "no")
	if got.header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	r.chat("y").fails(429, "rate_limit_exceeded", "no")
	r.sent()
	equal(t, "buttons pressed for the user", len(r.site.Presses()), 0)
}

func TestOnlyFallbacksSubstituteAndEverySwapIsReported(t *testing.T) {
	r := newRig(t, setup{
		env:    []string{"W2A_MODEL_FALLBACKS=gone,gpt-5-6-pro,gpt-6-thinking-high", "W2A_DEFAULT_EFFORT=medium"},
		faults: func(f *sim.Faults) { f.UsedUpTiers = []string{"Pro"} },
	})
	a := r.agent()
	here := obj{"conversation_id": a.ask("default").want(200).str("conversation_id")}
	r.askedFor("gpt-6-thinking", "standard")
	a.ask("x", here, obj{"model": "gpt-6-pro", "require_model": true}).refused("model_allowance_exceeded")
	a.ask("fallback", here, obj{"model": "gpt-6-pro"}).want(200, "model", "gpt-6-thinking", "requested_model", "gpt-6-pro").
		says("the fallback gpt-6-thinking-high was used")
	r.askedFor("gpt-6-thinking", "extended")

	r.reply(sim.Reply{Text: "smaller", Model: "gpt-6-mini", Capped: true})
	a.ask("swapped", here, obj{"model": "gpt-6-thinking-high"}).want(200, "model", "gpt-6-mini").says("gpt-6-mini in place of gpt-6-thinking")
	a.ask("required", here, obj{"model": "gpt-6-thinking-high", "require_model": true, "operation_id": "required"}).
		want(500).says("(model_swapped)", "sent: yes")
	r.ended("required").want(200, "status", "failed", "partial_content", "smaller")
	r.sent("default", "fallback", "swapped", "required")
}

func TestTurnsPreparedTogetherEachGetTheirOwnModel(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_PACE_SEND_S=0.5"}})
	models := []string{"gpt-6-pro", "gpt-5-6", "gpt-6-thinking"}
	var ids []string
	for _, model := range models {
		ids = append(ids, r.submit("for "+model, obj{"model": model}))
	}
	for i, id := range ids {
		r.ended(id).want(200, "status", "completed", "model", models[i])
	}
	prompts := r.site.Prompts()
	equal(t, "prompts", len(prompts), len(models))
	for _, prompt := range prompts {
		equal(t, "the model", prompt.Model, strings.TrimPrefix(prompt.Text, "for "))
	}

	// Another tab's choice reaches a prepared page, whose closed picker looks no different.
	a := r.agent()
	id := a.ask("prepared", obj{"model": "gpt-6-pro", "hold": true}).want(200, "status", "held").str("operation_id")
	r.chat("between", obj{"model": "gpt-5-6-pro"}).want(200)
	r.chrome.eval(t, r.tabHolding("prepared"), `
		const key = (element, key) => element.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
		key(document.querySelector("[data-codex-intelligence-trigger]"), "Enter");
		document.querySelector("[data-model-picker-view-toggle]").click();
		document.querySelector("[role=menuitemradio][aria-checked=false]").click();
		key(document.querySelector("[role=menu]"), "Escape"); ""`)
	a.call("send_held", obj{"operation_id": id}).want(200)
	r.askedFor("gpt-6-pro", "standard")
}
