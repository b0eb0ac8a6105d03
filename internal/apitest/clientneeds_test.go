package apitest

import (
	"bufio"
	"net/http"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/sim"
)

func TestAnOverflowHasTheCodeThatClientsActOn(t *testing.T) {
	for reason, siteCode := range map[string]string{"prompt_too_long": "message_length_exceeds_limit", "conversation_full": "conversation_too_long"} {
		t.Run(reason, func(t *testing.T) {
			r := newRig(t, setup{})
			refusal := sim.Reply{Refusal: &sim.Refusal{Status: 413, Body: `{"detail":{"code":"` + siteCode + `"}}`}}
			r.Reply(refusal)
			r.Chat("a").Fails(400, "context_length_exceeded", "no").Want(400, "error.reason", reason, "error.type", "invalid_request_error")
			r.message(dialogue("b"), nil).Fails(400, reason, "no").Says(`"message":"prompt is too long`)
			for range 2 {
				r.message(dialogue("repeated"), nil, "X-Claude-Code-Session-Id", "a").Fails(400, reason, "no")
			}
			// The repeat of a prompt for a full conversation would go to a new one.
			equal(t, "whether the repeat was tried", len(r.Site.Prompts()) == 4, reason == "conversation_full")
			r.Ended(r.Submit("c")).Want(200, "error.code", reason)

			// After the pace, the refusal comes inside the stream.
			hold := sim.NewHold()
			refusal.BeforeHeaders = hold.Wait
			r.Reply(refusal)
			events := r.Stream("/v1/responses", obj{"input": "d"})
			hold.Release()
			byType := map[string]Reply{}
			for event := range events {
				byType[event.Str("type")] = event
			}
			byType["error"].Want(200, "code", "context_length_exceeded", "error.reason", reason)
			failed := byType["response.failed"].Want(200, "response.error.code", "context_length_exceeded", "response.error.reason", reason)
			r.Get("/v1/responses/"+failed.Str("response.id")).Want(200, "error.code", "context_length_exceeded")
		})
	}
}

func TestAnOverflowAfterTheSendIsStillA400(t *testing.T) {
	r := newRig(t, setup{})
	r.Reply(sim.Reply{Text: "unsaid", Failure: &sim.Failure{Form: sim.FailSlot, Code: "input_too_large", Message: "Too long"}})
	for range 2 {
		r.Chat("a").Fails(400, "context_length_exceeded", "yes").Want(400, "error.reason", "prompt_too_long")
	}
	r.Sent("a")
}

func TestAliasPatternsAndTheLocalModel(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) {
		cfg.LocalHousekeeping = false
		cfg.ModelAliases = map[string]string{"*": "auto", "*-mini": "local", "vendor/*.1": "gpt-6-pro", "smart-mini": "gpt-6-pro"}
	}})
	r.Chat("Are you there?", obj{"model": "o9-mini"}).Answers("Are you there?").Want(200, "local", true, "model", "local")
	local := obj{"model": "local"}
	r.Chat("Name this chat as { \"title\": \"...\" }\nUSER: Tea in Oslo", local).Answers(`{"title":"Tea in Oslo"}`)
	r.Chat(`Give { "queries": ["a"] }`, local).Answers(`{"queries":[]}`)
	r.Chat("Oslo", local, asCity).Answers(`{"city":"Oslo"}`)
	r.Chat("Oslo", local, obj{"tools": []obj{weatherTool}, "tool_choice": "required"}).Fails(400, "invalid_request", "no")
	r.respond(obj{"model": "local", "input": "Hi", "stream": true}).Says("response.completed")
	r.message(dialogue("Hi"), obj{"model": "local", "stream": true}).Says(`"text":"Hi"`, "message_stop")
	r.Get("/v1/models").Says(`"id":"local"`)
	r.Get("/v1/models/o9-mini").Want(200, "id", "local")
	r.Sent()

	for name, want := range map[string]string{"Vendor/big.1": "gpt-6-pro", "smart-mini": "gpt-6-pro", "gpt-6-pro": "gpt-6-pro", "vendor/bigx1": "auto"} {
		r.Chat(name, obj{"model": name}).Want(200, "local", nil)
		equal(t, "whether "+name+" is sent as Pro", r.LastPrompt().Model == "gpt-6-pro", want == "gpt-6-pro")
	}
}

func TestAStreamSaysWhyItWaits(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.PaceSend, cfg.Heartbeat = time.Hour, 10*time.Millisecond }})
	r.Chat("first").Want(200)
	response, err := r.Open(bounded(t), http.MethodPost, "/v1/chat/completions", chatBody("second", obj{"stream": true}))
	check(t, err)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for comments := 0; comments < 2; {
		equal(t, "whether the stream goes on", lines.Scan(), true)
		if strings.HasPrefix(lines.Text(), ": not sent yet; waiting for: pace; place in the queue: 1; expected start in ") {
			comments++
			equal(t, "whether a real event follows", lines.Scan() && strings.HasPrefix(lines.Text(), "data: {"), true)
		}
	}
}
