package apitest

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/sim"
)

func (r *rig) message(messages []obj, fields obj, headers ...string) Reply {
	body := obj{"model": "auto", "max_tokens": 100, "messages": messages}
	maps.Copy(body, fields)
	return r.Post("/v1/messages?beta=true", body, headers...)
}

var brokenAnswer = sim.Reply{Chunks: []string{"Half", " of it"}, Failure: &sim.Failure{Message: "It broke.", AfterChunks: 1}}

func TestAnthropicsSDK(t *testing.T) {
	needsNode(t)
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.APIKeys = []string{"secret"} }})
	r.Site.Script(func(p sim.Prompt) sim.Reply {
		if p.Text == "Break." {
			return brokenAnswer
		}
		return weatherModel(p)
	})
	got := r.Node("anthropic.mjs").Want(200, "parsed.city", "Paris", "broken", "APIError error api_error", "wrongKey", "AuthenticationError error authentication_error")
	prompts := r.Site.Prompts()
	equal(t, "sends", len(prompts), 6)
	for i, way := range []string{"streamed", "whole"} {
		got.Want(200, way+".blocks", "[true Let me look. weather It is 12 C.]", way+".reasons", "[tool_use end_turn]", way+".counted", true)
		equal(t, "the result's prompt", prompts[2*i+1].Text, "[Tool Results]\n"+`{"call":1,"name":"weather","output":"Paris: 12 C"}`)
		equal(t, "its conversation", prompts[2*i+1].ConversationID, prompts[2*i].ConversationID)
	}
}

func TestThePagesAbilitiesInAnthropicsTerms(t *testing.T) {
	r := newRig(t, setup{})
	r.Reply(sim.Reply{
		Text: "Green." + sim.Cite(0), Sources: []sim.Source{{Title: "Tea", URL: "https://example.test/tea"}},
		Thoughts: []sim.Thought{{Summary: "Plan", Content: "Look it up."}},
	})
	picture := obj{"type": "image", "source": obj{"type": "base64", "media_type": "image/png", "data": pictureData("")}}
	history := []obj{saying("user", []obj{
		picture,
		{"type": "document", "title": "Notes", "source": obj{"type": "text", "data": "100% 茶"}},
		{"type": "document", "source": obj{"type": "base64", "media_type": "application/pdf", "data": "JVBERi0x"}},
		{"type": "document", "source": obj{"type": "content", "content": []obj{{"type": "text", "text": "Inline."}}}},
		{"type": "text", "text": "Describe them."},
	})}
	got := r.message(history, obj{
		"model": "gpt-6", "output_config": obj{"effort": "high"}, "tools": []obj{{"type": "web_search_20250305", "name": "web_search"}},
	}).Want(200, "type", "message", "content.0.citations.0.url", "https://example.test/tea", "stop_reason", "end_turn")
	r.fitsDescription("post", "/v1/messages", got)
	id := r.typed("", "Document: Notes\nInline.\nDescribe them.")
	var attached []string
	for _, file := range r.LastPrompt().Attachments {
		attached = append(attached, file.Name+"="+string(file.Data))
	}
	equal(t, "the files", strings.Join(attached, ";"), "image.png="+pngHeader+";document.txt=100% 茶;document.pdf=%PDF-1")
	equal(t, "the choices", r.LastPrompt().Model+" "+strings.Join(r.LastPrompt().Hints, " "), "gpt-6-thinking search")

	r.AnswerInOrder("One. END Two. STOP", CallBlock("look", `{}`), "Dark.")
	history = append(history, saying("assistant", got.At("content")), saying("user", "More."))
	r.message(history, obj{"stop_sequences": []string{"STOP", "END"}}).Want(200, "content.0.text", "One. ", "stop_reason", "stop_sequence", "stop_sequence", "END")
	r.typed(id, "More.")
	tools := obj{"tools": []obj{{"name": "look"}, {"type": "bash_20250124", "name": "bash"}}, "tool_choice": obj{"type": "tool", "name": "look"}}
	history = append(history, dialogue("", "One.", "Look.")[1:]...)
	got = r.message(history, tools).Want(200, "content.0.type", "tool_use", "content.0.input", obj{}).Says("left out: tools[1]")
	delete(tools, "tool_choice")
	history = append(history, saying("assistant", got.At("content")), saying("user", []obj{
		{"type": "tool_result", "tool_use_id": got.Str("content.0.id"), "is_error": true, "content": []obj{picture, {"type": "browser_state"}}},
		{"type": "text", "text": "And?"},
	}))
	r.message(history, tools).Want(200, "content.0.text", "Dark.").Says("browser_state")
	r.typed(id, "[Tool Results]\n"+`{"call":1,"name":"look","output":"The call failed.\n[Left out: browser_state]\nSee the attached."}`+"\n[User]\nAnd?")

	r.Reply(sim.Reply{Text: "Cut", Finish: "max_tokens"})
	r.message(dialogue("Long."), nil).Want(200, "stop_reason", "max_tokens")
}

func TestAnthropicsErrors(t *testing.T) {
	r := newRig(t, setup{})
	remote := []obj{saying("user", []obj{{"type": "image", "source": obj{"type": "url", "url": r.SiteURL}}})}
	for param, fields := range map[string]obj{
		"messages":               {"messages": dialogue("a", "prefilled")},
		"messages[0].role":       {"messages": []obj{saying("wizard", "a")}},
		"messages[0].content[0]": {"messages": remote},
		"tools[0]":               {"tools": []obj{{"type": "bash_20250124"}}},
		"tool_choice":            {"tool_choice": obj{"type": "tool", "name": "absent"}},
		"output_config.format":   {"output_config": obj{"format": obj{"type": "xml"}}},
	} {
		r.message(dialogue("hi"), fields).Want(400, "type", "error", "error.type", "invalid_request_error", "error.param", param, "error.sent", "no")
	}
	r.Post("/v1/messages", "{").Want(400, "type", "error", "error.code", "invalid_json")
	r.Post("/v1/messages/batches", obj{}).Want(404, "type", "error", "error.type", "not_found_error")
	r.message(dialogue("hi"), obj{"model": "absent"}).Want(404, "error.type", "not_found_error")
	r.message(dialogue("hi"), nil, "Origin", "http://page.test").Want(403, "type", "error", "error.type", "permission_error")
	r.Post("/v1/messages/count_tokens", obj{"messages": dialogue("Hello", "Hi")}).Want(200, "input_tokens", 10)
	r.Post("/v1/messages/count_tokens", obj{}).Want(400, "type", "error")
	r.Sent()
	r.Reply(sim.Reply{Refusal: sim.TooManyRequests(0)})
	r.message(dialogue("hi"), nil).Want(429, "error.type", "rate_limit_error").RetriesAfter(1, 3600)
}

func TestClaudeCodesSilentRetriesSendNothing(t *testing.T) {
	r := newRig(t, setup{})
	attempt := 0
	ask := func(history []obj, stream bool, agent string) Reply {
		attempt++
		return r.message(history, obj{"stream": stream, "model": "claude-opus-5", "output_config": obj{"effort": "high"}, "system": []obj{
			{"type": "text", "text": fmt.Sprint("x-anthropic-billing-header: cch=", attempt)}, {"type": "text", "text": "Be brief."},
		}}, "X-Claude-Code-Session-Id", "session", "X-Claude-Code-Agent-Id", agent, "X-Stainless-Retry-Count", "0")
	}
	r.Site.Script(shout)
	history := []obj{saying("user", "a"), saying("system", []obj{{"type": "text", "text": "It is Monday."}})}
	// The answer was written, but the stream may have broken on its way.
	ask(history, true, "").Says("event: message_stop")
	ask(history, false, "").Want(200, "content.0.text", "A")
	id := r.Sent("[System Instructions]\nBe brief.\nIt is Monday.\n\n[User]\na")[0].ConversationID
	equal(t, "the effort", r.LastPrompt().Effort, "")
	// Another agent of the session may well have the same task.
	ask(history, false, "helper").Want(200, "continued", false)

	r.Reply(brokenAnswer)
	history = []obj{history[0], saying("system", "It is Monday."), saying("assistant", "A"), saying("user", "b"), saying("system", "A reminder.")}
	failed := ask(history, true, "").Says("event: error", "It broke.")
	equal(t, "whether the stream claims to have ended", strings.Contains(failed.Text, "_stop"), false)
	got := ask(history, false, "").Fails(502, "turn_failed", "yes")
	equal(t, "x-should-retry", got.Header.Get("X-Should-Retry"), "false")
	r.typed(id, "b\n\nA reminder.")
	equal(t, "sends", len(r.Site.Prompts()), 3)
}
