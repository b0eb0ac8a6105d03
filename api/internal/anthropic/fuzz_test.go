package anthropic

import (
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// noFiles is a dialogue.FileKeeper that has no files, and takes none.
type noFiles struct{}

func (noFiles) Add(string, string, io.Reader) (turn.File, error) { return noFiles{}.Get("") }

func (noFiles) Get(string) (turn.File, error) { return turn.File{}, errcode.Invalid("files", "no") }

// Any messages, however odd, leave the chat usable once the user has said something plain.
func FuzzMessages(f *testing.F) {
	f.Add([]byte(`[{"role":"system","content":[{"type":"tool_removal","tool":{"name":"a"}},{"type":"tool_result"}]},
		{"role":"user","content":[{"type":"image","source":{"type":"base64","data":"*"}},{"type":"document","source":7},{"type":"tool_use"},7]},
		{"role":"assistant","content":[{"type":"server_tool_use","input":[]},{"type":"tool_use","id":"c","name":"w"},"\u0000"]},{"role":"x"},
		{"role":"user","content":[{"type":"tool_result","content":[{"type":"search_result","content":[{"type":"compaction","content":"a"}]}]}]}]`))
	f.Fuzz(func(t *testing.T, messages []byte) {
		var r Request
		if json.Unmarshal(messages, &r.Messages) != nil {
			return
		}
		r.Messages = append(r.Messages, Message{dialogue.RoleUser, json.RawMessage(`"Go on."`)})
		var request turn.Request
		ask, err := r.Ask(http.Header{})
		if err == nil {
			request, err = ask.Request(http.Header{}, noFiles{})
		}
		if err == nil {
			err = turn.CheckTypable(request.System + request.Message)
		}
		if err != nil && errcode.From(err).Param != "tools" {
			t.Fatal(err)
		}
	})
}
