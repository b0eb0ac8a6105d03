package openai

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"testing"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// discard is a FileKeeper that reads each file and keeps none.
type discard struct{}

func (discard) Add(name, _ string, content io.Reader) (turn.File, error) {
	if _, err := io.Copy(io.Discard, content); err != nil {
		return turn.File{}, errcode.Invalid("files", "%v", err)
	}
	return turn.File{ID: name}, nil
}

func (discard) Get(id string) (turn.File, error) { return turn.File{ID: id}, nil }

func recallNothing(operationID string) (*dialogue.Answer, error) { return nil, NoResponse(operationID) }

// fuzzParser holds that any body is refused as the caller's fault, or gives a
// request that has a message and is recognised when it comes again.
func fuzzParser(f *testing.F, parse func(body []byte) (*dialogue.Ask, error)) {
	convert := func(body []byte) (turn.Request, error) {
		ask, err := parse(body)
		if err != nil {
			return turn.Request{}, err
		}
		ask.Housekeeping()
		return ask.Request(http.Header{}, discard{})
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		request, err := convert(body)
		if errors.Is(err, errNotJSON) {
			return
		}
		if err != nil {
			if status := Status(errcode.From(err)); status != http.StatusBadRequest && status != http.StatusNotFound {
				t.Fatalf("status %d: %v", status, err)
			}
			return
		}
		request.ClientHistory.EarlierFiles()
		if again, _ := convert(body); request.Message == "" || request.Identity == "" || again.Identity != request.Identity {
			t.Fatalf("got %+v, then the identity %q", request, again.Identity)
		}
	})
}

var errNotJSON = errors.New("the body does not decode")

func parseChat(body []byte) (*dialogue.Ask, error) {
	var request ChatRequest
	if json.Unmarshal(body, &request) != nil {
		return nil, errNotJSON
	}
	return request.Ask()
}

func FuzzChatRequest(f *testing.F) {
	f.Add([]byte(`{"messages":[{"role":"developer","content":"a"},{"role":"user","content":[{"type":"text","text":"b"},
		{"type":"image_url","image_url":{"url":"data:image/png;base64,iVBORw0KGgo="}},{"type":"file","file":{"file_id":"f"}}]},
		{"role":"assistant","content":null,"tool_calls":[{"id":"c","type":"function","function":{"name":"w","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"c","content":"d"},{"role":"user","content":"e"}],"stop":["x"],
		"tools":[{"type":"function","function":{"name":"w","parameters":{"type":"object","properties":{"a":{"$ref":"#"}}}}}],
		"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"auto","tools":[{"type":"function","function":{"name":"w"}}]}}}`))
	f.Add([]byte(`{"messages":[{"role":"user","content":"### Task:\nGenerate 1-3 broad tags\n### Chat History:\n<chat_history></chat_history>"}],
		"response_format":{"type":"json_schema","json_schema":{"schema":{"required":["tags"]}}}}`))
	fuzzParser(f, parseChat)
}

func FuzzResponseRequest(f *testing.F) {
	f.Add([]byte(`{"instructions":"a","input":[{"role":"user","content":[{"type":"input_file","filename":"a.txt","file_data":"aGk="}]},
		{"type":"reasoning"},{"type":"item_reference","id":"rs_1"},{"type":"custom_tool_call","call_id":"c","name":"p","input":"x"},
		{"type":"function_call","call_id":"d","name":"w","arguments":"{"},{"type":"function_call_output","call_id":"d","output":"y"}],
		"tools":[{"type":"web_search"},{"type":"namespace","name":"n","tools":[{"type":"custom","name":"p"}]}],"tool_choice":"required"}`))
	f.Add([]byte(`{"input":"a","previous_response_id":"resp_1","text":{"format":{"type":"json_object"}},"conversation":null}`))
	fuzzParser(f, func(body []byte) (*dialogue.Ask, error) {
		var request ResponseRequest
		if json.Unmarshal(body, &request) != nil {
			return nil, errNotJSON
		}
		return request.Ask(recallNothing)
	})
}

func TestARetryIsKnownWhateverItsKeyOrder(t *testing.T) {
	identity := func(schema string) string {
		ask, err := parseChat([]byte(`{"messages":[{"role":"user","content":"a"}],"tools":[{"type":"function","function":{"name":"w","parameters":` + schema + `}}]}`))
		if err != nil {
			t.Fatal(err)
		}
		request, err := ask.Request(http.Header{}, discard{})
		if err != nil {
			t.Fatal(err)
		}
		return request.Identity + request.ClientHistory.Tools
	}
	first := identity(`{"type":"object","title":"a"}`)
	if first != identity(`{"title": "a", "type": "object"}`) || first == identity(`{"type":"object","title":"b"}`) {
		t.Error("the identity does not follow the request's meaning")
	}
}
