package chatgpt_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"chatgpt-web2api/internal/chatgpt"
)

// Everything built here is synthetic: written from descriptions of the site, not recorded from it.

const (
	prompt  = "11111111-1111-4111-8111-111111111111"
	chat    = "22222222-2222-4222-8222-222222222222"
	other   = "33333333-3333-4333-8333-333333333333"
	topic   = "conv-turn-low-ttl-T"
	textAt  = "/message/content/parts/0"
	metaAt  = "/message/metadata"
	banner  = "event: delta_encoding\ndata: \"v1\"\n\n"
	done    = "data: [DONE]\n\n"
	ping    = ": ping - now\r\n\r\n"
	citeOne = "\ue200cite\ue202turn0search1\ue201"
)

type js = map[string]any

var (
	token    = data(js{"type": "resume_conversation_token", "token": "secret", "conversation_id": chat})
	echo     = data(js{"type": "input_message", "input_message": user(prompt), "conversation_id": chat})
	opening  = banner + token + echo
	complete = data(js{"type": "message_stream_complete", "conversation_id": chat}) + done
	closing  = delta(js{"p": "", "o": "patch", "v": []js{
		step("/message/status", "replace", "finished_successfully"), step("/message/end_turn", "replace", true),
	}})
	handOff = data(js{"type": "stream_handoff", "conversation_id": chat, "turn_exchange_id": "T", "options": []js{
		{"type": "resume_sse_endpoint", "topic_id": topic}, {"type": "subscribe_ws_topic", "topic_id": topic},
	}})
)

func encode(v any) []byte {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return encoded
}

func data(v any) string  { return "data: " + string(encode(v)) + "\n\n" }
func delta(v any) string { return "event: delta\n" + data(v) }

func step(path, op string, v any) js { return js{"p": path, "o": op, "v": v} }

func write(text string) string { return delta(step(textAt, "append", text)) }
func more(text string) string  { return delta(js{"v": text}) }

func add(slot int, message js) string {
	return delta(js{"c": slot, "p": "", "o": "add", "v": js{"message": message, "conversation_id": chat, "error": nil, "error_code": nil}})
}

func with(message, fields js) js {
	changed := maps.Clone(message)
	maps.Copy(changed, fields)
	return changed
}

func meta(message, fields js) js {
	old, _ := message["metadata"].(js)
	return with(message, js{"metadata": with(old, fields)})
}

func begun(id, text string) js {
	return js{
		"id": id, "author": js{"role": "assistant"}, "recipient": "all", "channel": "final", "status": "in_progress",
		"content": js{"content_type": "text", "parts": []any{text}}, "metadata": js{"model_slug": "asked"},
	}
}

func closed(message js) js {
	return with(message, js{"status": "finished_successfully", "end_turn": false})
}

func answer(id, text string) js { return with(closed(begun(id, text)), js{"end_turn": true}) }

func as(role string, message js) js {
	return with(message, js{"author": js{"role": role}, "channel": nil})
}

func user(id string) js { return as("user", closed(begun(id, "question"))) }

func thoughts(id string, all ...js) js {
	return with(begun(id, ""), js{"channel": nil, "content": js{"content_type": "thoughts", "thoughts": append([]js{}, all...)}})
}

func picture(id string) js {
	return with(as("tool", closed(begun(id, ""))), js{"channel": "final", "content": js{"content_type": "multimodal_text", "parts": []js{
		{"content_type": "image_asset_pointer", "asset_pointer": "sediment://file_ab", "size_bytes": 42},
	}}})
}

func widget(status, report string) js {
	state := js{"status": status, "report_message": answer("inner", report)}
	return meta(as("tool", closed(begun("w", ""))), js{"chatgpt_sdk": js{"widget_state": string(encode(state))}})
}

func envelope(topic string, payload js) js {
	return js{"type": "message", "topic_id": topic, "payload": js{
		"type": "conversation-turn-stream", "payload": with(js{"conversation_id": chat, "turn_id": topic[len(topic)-1:]}, payload),
	}}
}

// items chains one socket item for each piece of stream text.
func items(topic string, encoded ...string) []js {
	var all []js
	for i, text := range encoded {
		payload := js{"type": "stream-item", "stream_item_id": fmt.Sprint("s", i), "encoded_item": text}
		if i > 0 {
			payload["parent_stream_item_id"] = fmt.Sprint("s", i-1)
		}
		all = append(all, envelope(topic, payload))
	}
	return all
}

func catchUp(envelopes ...js) js {
	return js{"id": 7, "type": "reply", "reply": js{"type": "subscribe", "topic_id": topic, "catchups": envelopes}}
}

// tree builds the tree form. Each branch is a chain whose first message is the root or already present.
func tree(current string, branches ...[]js) []byte {
	mapping := js{}
	for _, branch := range branches {
		var parent js
		for _, message := range branch {
			id := fmt.Sprint(message["id"])
			node, known := mapping[id].(js)
			if !known {
				node = js{"id": id, "message": message, "parent": parent["id"]}
				mapping[id] = node
				if children, _ := parent["children"].([]string); parent != nil {
					parent["children"] = append(children, id)
				}
			}
			parent = node
		}
	}
	return encode(js{"conversation_id": chat, "title": "Saved\n", "current_node": current, "mapping": mapping})
}

func paged(messages ...js) []byte {
	return encode(js{"conversation_id": chat, "messages": messages, "page_info": js{"has_previous_page": false}})
}

func parse(t *testing.T, body []byte) *chatgpt.Conversation {
	t.Helper()
	c, err := chatgpt.ParseConversation(body)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// watcher feeds a turn and takes its pieces after every step, as a streaming caller does.
type watcher struct {
	*chatgpt.Decoder
	t               *testing.T
	text, reasoning string
}

func watch(t *testing.T, conversation string) *watcher {
	return &watcher{Decoder: chatgpt.NewDecoder(prompt, conversation), t: t}
}

func (w *watcher) take() {
	piece := w.Take()
	w.text += piece.Text
	w.reasoning += piece.Reasoning
}

func (w *watcher) feed(b *chatgpt.Body, stream string) *chatgpt.Body {
	for _, line := range strings.SplitAfter(stream, "\n") {
		b.Feed([]byte(line))
		w.take()
	}
	return b
}

func (w *watcher) send(stream string) *watcher {
	w.feed(w.OpenSend(), stream).End()
	w.take()
	return w
}

func (w *watcher) resume(offset int, stream string) *watcher {
	w.feed(w.OpenResume(encode(js{"conversation_id": chat, "offset": offset})), stream).End()
	w.take()
	return w
}

func (w *watcher) frames(envelopes ...js) *watcher {
	for _, e := range envelopes {
		w.Frame(encode([]js{e}))
		w.take()
	}
	return w
}

func (w *watcher) saved(body []byte) *watcher {
	w.t.Helper()
	w.Saved(parse(w.t, body))
	w.take()
	return w
}

// is checks the phase, and that the pieces and the answer are both exactly text.
func (w *watcher) is(phase chatgpt.Phase, text string) *watcher {
	w.t.Helper()
	state, a := w.State(), w.Answer()
	if state.Phase != phase || w.text != text || a.Text != text || a.Diverged || a.Reasoning != w.reasoning {
		w.t.Fatalf("want %v %q\n got %v (%v) pieces %q\nanswer %+v", phase, text, state.Phase, state.Problem, w.text, a)
	}
	return w
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if g, w := encode(got), encode(want); string(g) != string(w) {
		t.Errorf("\n got %s\nwant %s", g, w)
	}
}
