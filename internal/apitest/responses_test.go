package apitest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/sim"
)

func (r *rig) respond(body obj) Reply { return r.Post("/v1/responses", body) }

func TestResponsesFollowOneAnother(t *testing.T) {
	r := newRig(t, setup{})
	tools := []obj{
		{"type": "custom", "name": "patch"}, {"type": "web_search"},
		{"type": "namespace", "name": "sky", "tools": []obj{{"type": "function", "name": "weather", "parameters": citySchema}}},
	}
	r.AnswerInOrder("One.", CallBlock("patch", `"+ a\n- b"`)+"\n"+CallBlock("sky.weather", `{"city": "Oslo"}`), "Done.", "Fork.", "Kept.")
	first := r.respond(obj{"input": "a"}).Want(200, "status", "completed", "output.0.content.0.text", "One.")
	id := r.typed("", "a")
	second := r.respond(obj{"input": "b", "previous_response_id": first.Str("id"), "tools": tools}).Want(200, "conversation_id", id,
		"output.0.type", "custom_tool_call", "output.0.input", "+ a\n- b",
		"output.1.type", "function_call", "output.1.namespace", "sky", "output.1.name", "weather", "output.1.arguments", `{"city":"Oslo"}`)
	fitsSDK[responses.Response](t, second.Text)

	r.restart()
	equal(t, "the response, read again", r.Get("/v1/responses/"+second.Str("id")).Text, second.Text)
	r.respond(obj{"previous_response_id": second.Str("id"), "tools": tools, "input": []obj{
		{"type": "custom_tool_call_output", "call_id": second.Str("output.0.call_id"), "output": "ok"},
		{"type": "function_call_output", "call_id": second.Str("output.1.call_id"), "output": "3 C"},
	}}).Want(200, "output.0.content.0.text", "Done.")
	r.typed(id, "[Tool Results]\n"+`{"call":1,"output":"ok"}`+"\n"+`{"call":2,"output":"3 C"}`)

	r.respond(obj{"input": "c", "previous_response_id": first.Str("id")}).Want(200, "history_replayed", true)
	r.typed("", "[User]\na\n[Assistant]\nOne.\n[User]\nc")

	// Codex marks no retry, but keeps its turn's id.
	codex := obj{"input": "d", "store": false, "client_metadata": obj{"turn_id": "t1"}}
	unstored := r.respond(codex).Want(200).Str("id")
	r.respond(codex).Want(200, "id", unstored, "output.0.content.0.text", "Kept.")
	r.Get("/v1/responses/"+unstored).Fails(404, "not_found", "no")

	r.Reply(sim.Reply{Text: "Half of", Failure: &sim.Failure{Form: sim.FailEvent, Message: "It broke.", AfterChunks: 1}})
	var events []Reply
	for event := range r.Stream("/v1/responses", obj{"input": "e"}) {
		events = append(events, event)
	}
	failed := events[len(events)-2].Want(200, "type", "response.failed", "response.error.code", "invalid_prompt")
	events[len(events)-1].Want(200, "type", "error", "error.code", "turn_failed", "error.sent", "yes")
	r.Get("/v1/responses/"+failed.Str("response.id")).Want(200, "status", "failed", "error.reason", "turn_failed")
}

func TestABackgroundResponseIsResumedAndCancelled(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.Heartbeat = 50 * time.Millisecond }})
	client, hold := r.goClient(), sim.NewHold()
	chunks := []string{"The first part of it, ", "the second part of it, ", "中文没有空格所以按照长度切开中文没有空格所以按照长度切开", " and the end."}
	r.Reply(sim.Reply{Chunks: chunks, BeforeChunk: hold.At(2), Thoughts: []sim.Thought{{Summary: "Plan", Content: "Think."}}})
	params := responses.ResponseNewParams{Background: openai.Bool(true), Input: responses.ResponseNewParamsInputUnion{OfString: openai.String("long")}}
	started, err := client.Responses.New(bounded(t), params)
	check(t, err)
	equal(t, "whether it is under way", started.Status == "queued" || started.Status == "in_progress", true)

	// The first reader leaves at the first heartbeat after some text.
	text, seen := "", int64(-1)
	stream := client.Responses.GetStreaming(bounded(t), started.ID, responses.ResponseGetParams{})
	for stream.Next() && (text == "" || stream.Current().Type != "response.in_progress") {
		text, seen = text+stream.Current().Delta, stream.Current().SequenceNumber
	}
	check(t, stream.Err())
	equal(t, "whether text came before the hold", text != "", true)
	equal(t, "the text in a heartbeat", stream.Current().Response.OutputText(), text)
	check(t, stream.Close())
	hold.Release()
	r.Ended(strings.TrimPrefix(started.ID, "resp_"))
	r.restart()
	client = r.goClient()
	stream = client.Responses.GetStreaming(bounded(t), started.ID, responses.ResponseGetParams{StartingAfter: openai.Int(seen)})
	var last responses.ResponseStreamEventUnion
	for stream.Next() {
		last, seen = stream.Current(), seen+1
		equal(t, fmt.Sprint("the number of ", last.Type), last.SequenceNumber, seen)
		if fitsSDK[responses.ResponseStreamEventUnion](t, last.RawJSON()); last.Type == "response.output_text.delta" {
			text += last.Delta
		}
	}
	check(t, stream.Err())
	equal(t, "both readers' text", text, strings.Join(chunks, ""))
	equal(t, "the last event's text", last.Response.OutputText(), text)

	hold = sim.NewHold()
	r.Reply(sim.Reply{Chunks: chunks, BeforeChunk: hold.At(1)})
	started, err = client.Responses.New(bounded(t), params)
	check(t, err)
	receive(t, "the answer", hold.Reached())
	cancelled, err := client.Responses.Cancel(bounded(t), started.ID)
	check(t, err)
	equal(t, "the status", cancelled.Status, "cancelled")
	r.Get("/v1/responses/"+started.ID).Want(200, "status", "cancelled")
	r.Sent("long", "long")
}
