package apitest

import (
	"fmt"
	"strings"
	"testing"
)

func TestEveryRouteLimitsTheValuesInABody(t *testing.T) {
	r := newRig(t, setup{})
	many := "[" + strings.Repeat("{},", 130_000) + "{}]"
	sse := strings.TrimSuffix(r.MCP, "/mcp") + "/messages"
	for _, address := range []string{"/v1/chat/completions", "/v1/responses", "/v1/doctor", "/v1/agents", r.MCP, sse} {
		r.Post(address, `{"messages":`+many+`}`).Fails(413, "body_too_large", "no").Says("250000 JSON values")
		r.Post(address, strings.Repeat("[", 65)).Fails(400, "invalid_json", "no").Says("64 deep")
	}
	r.Post("/v1/inbox/events", strings.Repeat("{}\n", 100_001)).Fails(400, "invalid_request", "no").Says("100000 events")
}

func TestALargeBodyIsForFilesAndOldMessages(t *testing.T) {
	r := newRig(t, setup{})
	const path = "/v1/chat/completions"
	r.Post("/v1/responses", `{"input":[`+strings.Repeat("0,", 50_000)+`"x"]}`).Want(400, "error.sent", "no").Says("50000 messages")
	r.Chat("x", obj{"model": strings.Repeat("m", 65<<10)}).Fails(400, "invalid_request", "no").Says("65536 bytes")

	var files []obj
	for i := range 1000 {
		files = append(files, obj{"type": "input_file", "filename": fmt.Sprint(i, ".txt"), "file_data": "data:,text"})
	}
	history := func(old any) obj {
		return obj{"messages": []obj{{"role": "user", "content": old}, {"role": "assistant", "content": "Yes."}, {"role": "user", "content": "Go on"}}}
	}
	r.Post(path, history(files)).Want(200).Says("could not be attached")
	equal(t, "files stored", r.Get("/v1/files").Count("data"), 20)
	equal(t, "the last file", r.LastPrompt().Attachments[19].Name, "999.txt")
}
