package apitest

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/sim"
)

// fitsDescription checks a reply against the schema that the daemon publishes for it.
func (r *rig) fitsDescription(method, path string, got Reply) {
	r.T.Helper()
	compiler := jsonschema.NewCompiler()
	check(r.T, compiler.AddResource("urn:api", r.Get("/openapi.json").Want(200, "openapi", "3.1.0").Value))
	schema, err := compiler.Compile("urn:api#/paths/" + strings.ReplaceAll(path, "/", "~1") + "/" + method + "/responses/200/content/application~1json/schema")
	check(r.T, err)
	check(r.T, schema.Validate(got.Value))
	equal(r.T, "whether the schema can refuse", schema.Validate(obj{"object": 1.0, "id": 1.0}) != nil, true)
}

func TestThePagesAbilitiesInOpenAIsTerms(t *testing.T) {
	// With no page to poll for it, the picture is found by recovery.
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.StallAfter = time.Second }})
	const png = "\x89PNG\r\n\x1a\n"
	dataURL := func(kind, data string) string {
		return "data:" + kind + ";base64," + base64.StdEncoding.EncodeToString([]byte(data))
	}
	attached := func() (names string) {
		for _, file := range r.LastPrompt().Attachments {
			names += string(file.Data) + ";"
		}
		return names
	}
	r.Reply(sim.Reply{
		Text: "茶 is green." + sim.Cite(0), Sources: []sim.Source{{Title: "Tea", URL: "https://example.test/tea"}},
		Thoughts: []sim.Thought{{Summary: "Plan", Content: "Look it up."}}, Model: "gpt-5-6",
	})
	messages := []obj{{"role": "user", "content": []obj{
		{"type": "text", "text": "Describe both."}, {"type": "image_url", "image_url": obj{"url": dataURL("image/png", png)}},
		{"type": "file", "file": obj{"filename": "a.txt", "file_data": dataURL("text/plain", "hello")}},
	}}}
	got := r.Chat("", obj{"messages": messages, "model": "gpt-6", "reasoning_effort": "high", "web_search_options": obj{}}).
		Want(200, "model", "gpt-5-6", "choices.0.message.annotations.0.url_citation.url", "https://example.test/tea").Says(`"model_swap":`)
	fitsSDK[openai.ChatCompletion](t, got.Text)
	r.fitsDescription("post", "/v1/chat/completions", got)
	equal(t, "the files", attached(), png+";hello;")
	equal(t, "the choices", r.LastPrompt().Model+" "+strings.Join(r.LastPrompt().Hints, " "), "gpt-6-thinking search")
	reasoning, text := got.Str("choices.0.message.reasoning_content"), got.Content()
	equal(t, "whether the reasoning came", strings.Contains(reasoning, "Look it up."), true)

	// The next turn uploads nothing again.
	messages = append(messages, dialogue("", text, "More.")[1:]...)
	var streamedReasoning, cited string
	for event := range r.Stream("/v1/chat/completions", obj{"messages": messages}) {
		streamedReasoning += event.Str("choices.0.delta.reasoning_content")
		cited += event.Str("choices.0.delta.annotations.0.url_citation.title")
	}
	equal(t, "the streamed reasoning and citation", streamedReasoning+cited, reasoning+"Tea")
	r.typed(got.Str("conversation_id"), "More.")
	equal(t, "the files", attached(), "")

	// A fork takes them along. Its citation moves with the text, from which a call is cut.
	r.Reply(sim.Reply{Text: CallBlock("weather", `{"city": "Oslo"}`) + "\n茶." + sim.Cite(0), Sources: []sim.Source{{Title: "Tea", URL: "https://example.test/tea"}}})
	got = r.respond(obj{"tools": []obj{{"type": "function", "name": "weather"}}, "input": append([]obj{
		{"role": "user", "content": []obj{{"type": "input_image", "image_url": dataURL("image/png", png)}}},
	}, dialogue("", "Never said.", "Go on.")[1:]...)}).Want(200, "history_replayed", true, "output.1.name", "weather")
	equal(t, "the files", attached(), png+";")
	fitsSDK[responses.Response](t, got.Text)
	r.fitsDescription("post", "/v1/responses", got)
	start, end := got.At("output.0.content.0.annotations.0.start_index").(float64), got.At("output.0.content.0.annotations.0.end_index").(float64)
	equal(t, "whether the citation spans its link", strings.Contains(string([]rune(got.Str("output.0.content.0.text"))[int(start):int(end)]), "(https://example.test/tea)"), true)

	r.Reply(sim.Reply{Image: &sim.File{Name: "cat.png", MIME: "image/png", Data: []byte(png)}})
	got = r.respond(obj{"input": "A cat.", "tools": []obj{{"type": "image_generation"}}}).Want(200)
	equal(t, "the text of a picture", got.Str("output.0.content.0.text"), "![Generated image]("+got.Str("files.0.url")+")")
	equal(t, "the picture", r.Get(got.Str("files.0.url")).Text, png)
}

func TestRotationWaitsForAToolLoopToEnd(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.RotateAfterTurns, cfg.RequireConfirm = 1, true }})
	r.AnswerInOrder(CallBlock("nothing", `{}`), CallBlock("weather", `{"city": "Oslo"}`), "Cold.", "Yes.", "Again.")
	messages, tools := dialogue("Weather?"), []obj{weatherTool}
	got := r.Chat("", obj{"messages": messages, "tools": tools, "confirm": true}).Want(200)
	id := got.Str("conversation_id")
	messages = append(messages, got.At("choices.0.message").(obj), obj{"role": "tool", "tool_call_id": got.Str("choices.0.message.tool_calls.0.id"), "content": "3 C"})
	r.Chat("", obj{"messages": messages, "tools": tools}).Answers("Cold.").Want(200, "conversation_id", id)

	next := obj{"messages": append(messages, dialogue("", "Cold.", "Sure?")[1:]...), "tools": tools}
	r.Chat("", next).Answers("Yes.").Want(200, "previous_conversation_id", id, "conversation_id", r.LastPrompt().ConversationID)
	// Regenerating must not land after that answer, in the successor.
	r.Chat("", next, obj{"confirm": true}).Answers("Again.").Want(200, "history_replayed", true, "previous_conversation_id", nil)
}
