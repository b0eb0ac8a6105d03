package openai

import (
	"encoding/json"
	"strings"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Completion is a chat completion, or one chunk of one.
type Completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []Choice `json:"choices"`
	Usage   *Usage   `json:"usage,omitempty"`
	*dialogue.Extras
}

// Choice is the one choice of a Completion.
type Choice struct {
	Index        int       `json:"index"`
	Message      *Reply    `json:"message,omitempty"`
	Delta        *Delta    `json:"delta,omitempty"`
	Logprobs     *struct{} `json:"logprobs"`
	FinishReason *string   `json:"finish_reason"`
}

// Delta is a piece of the assistant's message.
type Delta struct {
	Role        string       `json:"role,omitempty"`
	Content     *string      `json:"content,omitempty"`
	Reasoning   string       `json:"reasoning_content,omitempty"`
	ToolCalls   []ToolCall   `json:"tool_calls,omitempty"`
	Annotations []Annotation `json:"annotations,omitempty"`
}

// Reply is the whole of that message, where two fields are present even when null.
type Reply struct {
	Delta
	Content *string `json:"content"`
	Refusal *string `json:"refusal"`
}

// ToolCall is a call of a function or of a custom tool. Only a Delta's has an Index.
type ToolCall struct {
	Index    *int          `json:"index,omitempty"`
	ID       string        `json:"id"`
	Type     string        `json:"type"`
	Function *FunctionCall `json:"function,omitempty"`
	Custom   *CustomCall   `json:"custom,omitempty"`
}

// FunctionCall has its arguments as JSON text.
type FunctionCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// CustomCall has free text.
type CustomCall struct {
	Name  string `json:"name"`
	Input string `json:"input"`
}

// Annotation is a citation.
type Annotation struct {
	Type     string      `json:"type"`
	Citation turn.Source `json:"url_citation"`
}

// Usage is an estimate: the site reports no token counts.
type Usage struct {
	PromptTokens      int           `json:"prompt_tokens"`
	CompletionTokens  int           `json:"completion_tokens"`
	TotalTokens       int           `json:"total_tokens"`
	CompletionDetails OutputDetails `json:"completion_tokens_details"`
}

// OutputDetails counts the reasoning summary, not the reasoning behind it.
type OutputDetails struct {
	ReasoningTokens int `json:"reasoning_tokens"`
}

func completionOf(a *dialogue.Answer, object string, choices ...Choice) Completion {
	return Completion{
		ID: "chatcmpl-" + a.Hash()[:29], Object: object, Created: a.First.Times.Created.Unix(), Model: a.Model(),
		Choices: append([]Choice{}, choices...),
	}
}

func finishReason(a *dialogue.Answer) *string {
	switch {
	case len(a.Calls) > 0:
		return new("tool_calls")
	case a.CutShort():
		return new("length")
	}
	return new("stop")
}

func usageOf(a *dialogue.Answer) *Usage {
	output, reasoning := a.OutputTokens()
	return &Usage{a.InputTokens, output, a.InputTokens + output, OutputDetails{reasoning}}
}

func toolCallsOf(a *dialogue.Answer) (calls []ToolCall) {
	for _, call := range a.Calls {
		if call.Custom {
			calls = append(calls, ToolCall{ID: call.ID, Type: "custom", Custom: &CustomCall{call.Name, call.Arguments}})
		} else {
			calls = append(calls, ToolCall{ID: call.ID, Type: "function", Function: &FunctionCall{call.Name, call.Arguments}})
		}
	}
	return calls
}

func annotationsOf(a *dialogue.Answer) (annotations []Annotation) {
	for _, source := range a.Sources() {
		annotations = append(annotations, Annotation{"url_citation", source})
	}
	return annotations
}

// NewCompletion converts an answer that is done.
func NewCompletion(a *dialogue.Answer) Completion {
	reply := &Reply{Delta: Delta{Role: dialogue.RoleAssistant, Reasoning: a.Reasoning(), ToolCalls: toolCallsOf(a), Annotations: annotationsOf(a)}}
	if a.HasText() {
		reply.Content = &a.Text
	}
	completion := completionOf(a, "chat.completion", Choice{Message: reply, FinishReason: finishReason(a)})
	completion.Usage, completion.Extras = usageOf(a), a.Extras()
	return completion
}

// ChatStream makes the events of one streamed chat completion.
type ChatStream struct {
	Answer       *dialogue.Answer
	IncludeUsage bool
	UserAgent    string
}

const chunkObject = "chat.completion.chunk"

func (s ChatStream) chunk(delta Delta) dialogue.Event {
	return dialogue.Event{Data: completionOf(s.Answer, chunkObject, Choice{Delta: &delta})}
}

// Open gives the role.
func (s ChatStream) Open() []dialogue.Event {
	return []dialogue.Event{s.chunk(Delta{Role: dialogue.RoleAssistant, Content: new("")})}
}

// Beat is the heartbeat that every measured client accepts.
func (s ChatStream) Beat() []dialogue.Event { return []dialogue.Event{s.chunk(Delta{})} }

// Add returns the events for the new part of the answer.
func (s ChatStream) Add(reasoning, text string) (events []dialogue.Event) {
	if reasoning != "" {
		events = append(events, s.chunk(Delta{Reasoning: reasoning}))
	}
	if text != "" {
		events = append(events, s.chunk(Delta{Content: &text}))
	}
	return events
}

// Close follows the last text. Calls go out only here, whole and validated.
func (s ChatStream) Close() (events []dialogue.Event) {
	a := s.Answer
	for i, call := range toolCallsOf(a) {
		call.Index = &i
		events = append(events, s.chunk(Delta{ToolCalls: []ToolCall{call}}))
	}
	if annotations := annotationsOf(a); annotations != nil {
		events = append(events, s.chunk(Delta{Annotations: annotations}))
	}
	last := completionOf(a, chunkObject, Choice{Delta: &Delta{}, FinishReason: finishReason(a)})
	last.Extras = a.Extras()
	events = append(events, dialogue.Event{Data: last})
	if s.IncludeUsage {
		usage := completionOf(a, chunkObject)
		usage.Usage = usageOf(a)
		events = append(events, dialogue.Event{Data: usage})
	}
	return append(events, dialogue.Event{Data: "[DONE]"})
}

// Fail gives no finish reason: clients would take the fragment for the answer.
func (s ChatStream) Fail(failure *errcode.Error) []dialogue.Event {
	body := NewError(Status(failure), failure)
	// Inside a stream, opencode sees an overflow only in a message that is itself an error event.
	if dialogue.IsOverflow(failure) && strings.HasPrefix(s.UserAgent, "opencode/") {
		event, _ := json.Marshal(object{"type": "error", "error": body.Error}) // strings and numbers always encode
		body.Error.Message = string(event)
	}
	return []dialogue.Event{{Data: body}}
}
