package anthropic

import (
	"encoding/json"
	"strings"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/api/internal/dialogue"
)

type object = map[string]any

// Reply is the assistant's message.
type Reply struct {
	ID      string   `json:"id"`
	Type    string   `json:"type"`
	Role    string   `json:"role"`
	Model   string   `json:"model"`
	Content []object `json:"content"`
	Stop
	Usage Usage `json:"usage"`
	*dialogue.Extras
}

// Stop says why a message ended. Both fields are null until it has.
type Stop struct {
	Reason   *string `json:"stop_reason"`
	Sequence *string `json:"stop_sequence"`
}

// Usage is an estimate: the site reports no token counts.
type Usage struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	CacheWritten int `json:"cache_creation_input_tokens"`
	CacheRead    int `json:"cache_read_input_tokens"`
}

// showsThinking is false unless the request asks, because callers then expect their text in the first block.
func (r *Request) showsThinking() bool {
	return r.Thinking.Type != "" && r.Thinking.Type != "disabled" && r.Thinking.Display != "omitted"
}

func emptyReply(a *dialogue.Answer) Reply {
	return Reply{
		ID: "msg_" + a.Hash(), Type: "message", Role: dialogue.RoleAssistant, Model: a.Model(),
		Content: []object{}, Usage: Usage{InputTokens: a.InputTokens},
	}
}

// NewReply converts an answer that is done.
func NewReply(a *dialogue.Answer, r *Request) Reply {
	reply := emptyReply(a)
	if r.showsThinking() && a.Reasoning() != "" {
		reply.Content = append(reply.Content, thinkingBlock(a.Reasoning(), signatureOf(a)))
	}
	if a.HasText() {
		reply.Content = append(reply.Content, textBlock(a.Text, citationsOf(a)))
	}
	for _, call := range a.Calls {
		reply.Content = append(reply.Content, callBlock(call, call.Arguments))
	}
	reply.Stop, reply.Usage, reply.Extras = stopOf(a, r), usageOf(a), a.Extras()
	return reply
}

func usageOf(a *dialogue.Answer) Usage {
	output, _ := a.OutputTokens()
	return Usage{InputTokens: a.InputTokens, OutputTokens: output}
}

func stopOf(a *dialogue.Answer, r *Request) Stop {
	switch {
	case len(a.Calls) > 0:
		return Stop{Reason: new("tool_use")}
	case a.Stopped:
		return Stop{Reason: new("stop_sequence"), Sequence: firstComplete(a.Last.Answer.Text, r.StopSequences)}
	case a.CutShort():
		return Stop{Reason: new("max_tokens")}
	}
	return Stop{Reason: new("end_turn")}
}

// firstComplete returns the stop sequence that ends earliest in the text.
func firstComplete(text string, stops []string) (first *string) {
	end := len(text) + 1
	for _, stop := range stops {
		if at := strings.Index(text, stop); stop != "" && at >= 0 && at+len(stop) < end {
			first, end = &stop, at+len(stop)
		}
	}
	return first
}

// signatureOf fills a field that clients require. It proves nothing, and is not read when it comes back.
func signatureOf(a *dialogue.Answer) string { return a.Hash() }

func thinkingBlock(text, signature string) object {
	return object{"type": "thinking", "thinking": text, "signature": signature}
}

func textBlock(text string, citations []object) object {
	return object{"type": "text", "text": text, "citations": citations}
}

func callBlock(call contract.Call, input string) object {
	return object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(input), "caller": object{"type": "direct"}}
}

func citationsOf(a *dialogue.Answer) (citations []object) {
	for _, source := range a.Sources() {
		citations = append(citations, object{
			"type": "web_search_result_location", "url": source.URL, "title": source.Title, "cited_text": "", "encrypted_index": "",
		})
	}
	return citations
}
