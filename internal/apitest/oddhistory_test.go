package apitest

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"chatgpt-web2api/internal/sim"
)

const pngHeader = "\x89PNG\r\n\x1a\n"

func pictureData(content string) string {
	return base64.StdEncoding.EncodeToString([]byte(pngHeader + content))
}

func picturePart(content string) obj {
	return obj{"type": "image_url", "image_url": obj{"url": "data:image/png;base64," + pictureData(content)}}
}

func saying(role string, content any) obj { return obj{"role": role, "content": content} }

func TestNoOldPartEndsAChat(t *testing.T) {
	r := newRig(t, setup{})
	r.Site.Script(shout)
	for i, c := range []struct {
		field        string
		old          obj
		typed, warns string
	}{
		{"messages", saying("user", []obj{{"type": "input_audio"}}), "[Left out: input_audio]", "input_audio"},
		{"messages", saying("user", []obj{{"type": "image_url", "image_url": "http://127.0.0.1/a.png"}}), "[Left out: http://127.0.0.1/a.png]", "remote URL"},
		{"messages", saying("user", []obj{{"type": "file", "file": obj{"file_id": "file-gone"}}}), "[Left out: a file]", "file-gone"},
		{"messages", saying("user", []obj{{"type": "file", "file": obj{"filename": "a.txt", "file_data": "data:text/plain;base64,*"}}}), "[Left out: a file]", "a.txt"},
		{"messages", saying("user", []any{"one", obj{"type": "note", "text": "two"}, nil}), "one\ntwo", ""},
		{"messages", saying("user", obj{"type": "text", "text": "alone"}), "alone", ""},
		{"messages", saying("user", "a\x00b"), "a\ufffdb", ""},
		{"messages", saying("narrator", "Meanwhile"), "", "narrator"},
		{"messages", saying("function", obj{"degrees": 3}), `"output":"{\"degrees\":3}"`, ""},
		{"messages", saying("system", []obj{picturePart("logo")}), "", ""},
		{"messages", obj{"role": "assistant", "tool_calls": []obj{{"id": 7, "function": obj{"name": "w", "arguments": obj{"a": 1}}}}}, `{"name":"w","arguments":{"a":1}}`, ""},
		{"messages", obj{"role": "assistant", "function_call": obj{"name": "w", "arguments": "{}"}}, `{"name":"w","arguments":{}}`, ""},
		{"messages", saying("model", []obj{{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Hi"}}), "[Assistant]\nHi\n", ""},
		{"input", obj{"type": "compaction", "encrypted_content": "gAAA"}, "", "compaction"},
		{"input", obj{"type": "configuration_update", "reasoning": obj{"effort": "utmost"}}, "", "utmost"},
		{"input", obj{"type": "item_reference", "id": "msg_gone"}, "", "msg_gone"},
		{"input", obj{"type": "future", "name": obj{}}, "", "wrong type"},
		{"input", obj{"type": "additional_tools", "tools": []obj{{"type": "local_shell"}}}, "", "local_shell"},
		{"input", obj{"type": "shell_call", "call_id": "c", "action": obj{"commands": []string{"ls"}}}, `{"name":"shell","arguments":{"commands":["ls"]}}`, ""},
		{"input", obj{"type": "shell_call_output", "call_id": "c", "output": []obj{{"stdout": "a.txt"}}}, "a.txt", ""},
		{"input", obj{"type": "function_call_output", "call_id": "c", "output": []obj{{"type": "input_audio"}}}, "[Left out: input_audio]", "input_audio"},
	} {
		t.Log(c.old)
		path := map[string]string{"messages": "/v1/chat/completions", "input": "/v1/responses"}[c.field]
		question := fmt.Sprint("q", i)
		history := []obj{c.old, saying("user", question)}
		got := r.Post(path, obj{c.field: history}).Want(200)
		equal(t, "whether the old part was typed", strings.Contains(r.LastPrompt().Text, c.typed), true)
		equal(t, "whether there is a warning", strings.Contains(fmt.Sprint(got.At("warnings")), "left out"), c.warns != "")
		got.Says(c.warns)
		r.Post(path, obj{c.field: append(history, dialogue("", strings.ToUpper(question), "on")[1:]...)}).Want(200)
		r.typed(got.Str("conversation_id"), "on")
	}

	// When the part is all that is new, the caller is told why nothing was sent.
	r.respond(obj{"input": append(dialogue("a", "A"), obj{"type": "future"})}).Fails(400, "invalid_request", "no").Says("future")
	r.converse(dialogue("a\x00b")).Fails(400, "invalid_request", "no").Says("NUL")
	r.Chat("beside", obj{"tools": []obj{weatherTool, {"type": "file_search"}}}).Answers("BESIDE").Says("left out: tools[1]")
	r.converse(dialogue("unfilled", "")).Answers("UNFILLED")
}

func TestCodexsOwnItems(t *testing.T) {
	r := newRig(t, setup{})
	r.AnswerInOrder(CallBlock("weather", `{"city": "Oslo"}`))
	tools := func(description string) obj {
		return obj{"type": "additional_tools", "role": "developer", "tools": []obj{
			{"type": "namespace", "name": "functions", "tools": []obj{{"type": "function", "name": "weather", "description": description}}},
		}}
	}
	r.respond(obj{"tool_choice": "required", "input": []obj{tools("Old"), tools("New"), {"type": "agent_message", "content": []obj{
		{"type": "input_text", "text": "A new task:"}, {"type": "encrypted_content", "encrypted_content": "Count the tests."},
	}}}}).Want(200, "output.0.name", "weather", "output.0.namespace", "functions", "warnings", nil)
	_, typed, _ := strings.Cut(r.LastPrompt().Text, "one on each line:\n")
	equal(t, "the prompt", typed, `{"name":"functions.weather","description":"New"}`+"\n\n[User]\nA new task:\nCount the tests.\n\n[For This Reply]\nYou must call a tool.")
}

func TestAnInstructionCanBeTheNewTurn(t *testing.T) {
	r := newRig(t, setup{})
	r.Site.Script(shout)
	history := underSystem("Be brief.", dialogue("a"))
	id := r.converse(history).Str("conversation_id")
	history = append(history, saying("assistant", "A"), saying("system", "Go on"))
	r.converse(history).Answers("GO ON")
	r.typed(id, "Go on")
	r.converse(append(history, saying("assistant", "GO ON"), saying("user", "b"))).Answers("B")
	r.typed(id, "b")

	first := r.respond(obj{"instructions": "Be brief.", "input": "c"})
	next := obj{"instructions": "Be brief.", "previous_response_id": first.Str("id"), "input": []obj{}}
	r.respond(next).Fails(400, "invalid_request", "no")
	next["input"] = []obj{saying("developer", "Go on")}
	r.respond(next).Want(200)
	r.typed(first.Str("conversation_id"), "Go on")
}

func TestOnlyTheNewPictureIsUploaded(t *testing.T) {
	r := newRig(t, setup{})
	r.Reply(sim.Reply{Text: "Seen."})
	var history []obj
	for i := range 4 {
		history = append(history, saying("user", []obj{picturePart(fmt.Sprint(i))}))
		r.converse(history).Want(200, "continued", i > 0)
		attached := r.LastPrompt().Attachments
		equal(t, "uploads", len(attached), 1)
		equal(t, "the upload", string(attached[0].Data), fmt.Sprint(pngHeader, i))
		history = append(history, saying("assistant", "Seen."))
	}

	// A tool cannot take back its result, so one with too many pictures keeps the last.
	var shots []obj
	for i := range 21 {
		shots = append(shots, picturePart(fmt.Sprint("shot", i)))
	}
	r.converse(append(history, saying("user", shots))).Fails(400, "invalid_request", "no")
	r.converse(append(history, saying("tool", shots))).Want(200, "continued", true).Says("up to 20 files")
	equal(t, "the first upload", string(r.LastPrompt().Attachments[0].Data), pngHeader+"shot1")
}

func TestAToolLoopSurvivesAlteredCallIDs(t *testing.T) {
	r := newRig(t, setup{})
	tools := []obj{weatherTool}
	// step answers the calls of a reply, as a client that alters their ids would.
	step := func(history []obj, got Reply, alter func(id string, at int) string) []obj {
		history = append(slices.Clone(history), got.At("choices.0.message").(obj))
		for at, call := range got.At("choices.0.message.tool_calls").([]any) {
			call.(obj)["id"] = alter(call.(obj)["id"].(string), at)
			history = append(history, obj{"role": "tool", "tool_call_id": call.(obj)["id"], "content": "ok"})
		}
		return history
	}
	ask := func(history []obj) Reply { return r.Chat("", obj{"messages": history, "tools": tools}).Want(200) }
	stripped := func(id string, _ int) string { return strings.ReplaceAll(id, "_", "") }
	replaced := func(_ string, at int) string { return fmt.Sprint("id", at) }
	const results = "[Tool Results]\n" + `{"call":1,"name":"weather","output":"ok"}` + "\n" + `{"call":2,"name":"weather","output":"ok"}`
	calls := func(city string) string {
		return CallBlock("weather", `{"city": "`+city+`"}`) + "\n" + CallBlock("weather", `{"city": "Lima"}`)
	}
	r.Reply(sim.Reply{Text: calls("Oslo")})
	for name, alter := range map[string]func(string, int) string{
		"stripped": stripped, "replaced": replaced,
		"prefixed":  func(id string, _ int) string { return "toolu_" + id },
		"shortened": func(id string, _ int) string { return id[:9] },
		"dropped":   func(string, int) string { return "" },
	} {
		history := dialogue(name)
		got := ask(history)
		id := got.Str("conversation_id")
		for range 2 {
			history = step(history, got, alter)
			got = ask(history)
			r.typed(id, results)
		}
	}

	// Twins differ only in their calls' arguments, and neither may get the other's results.
	r.AnswerInOrder(calls("Rome"), calls("Bern"), "Done.", "Done.", "Bye.", calls("Rome"), calls("Bern"), "Done.")
	twins := []Reply{ask(dialogue("twin")), ask(dialogue("twin"))}
	var histories [][]obj
	for i, twin := range twins {
		histories = append(histories, step(dialogue("twin"), twin, stripped))
		ask(histories[i])
		r.typed(twin.Str("conversation_id"), results)
	}
	ask(append(histories[0], dialogue("", "Done.", "Thanks.")[1:]...))
	r.typed(twins[0].Str("conversation_id"), "Thanks.")
	twins = []Reply{ask(dialogue("no ids")), ask(dialogue("no ids"))}
	ask(step(dialogue("no ids"), twins[0], replaced)).Want(200, "history_replayed", true)
}
