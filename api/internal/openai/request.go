package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
)

// ChatRequest is the body of POST /v1/chat/completions. Other fields are ignored.
type ChatRequest struct {
	Model         string    `json:"model"`
	Messages      []Message `json:"messages"`
	Stream        bool      `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Metadata map[string]any `json:"metadata"`

	Tools             []Tool          `json:"tools"`
	ToolChoice        json.RawMessage `json:"tool_choice"`
	ParallelToolCalls *bool           `json:"parallel_tool_calls"`
	ResponseFormat    Format          `json:"response_format"`
	Stop              json.RawMessage `json:"stop"`
	ReasoningEffort   string          `json:"reasoning_effort"`
	WebSearchOptions  json.RawMessage `json:"web_search_options"`

	// These are read only to be refused.
	N          *int              `json:"n"`
	Logprobs   bool              `json:"logprobs"`
	LogitBias  map[string]any    `json:"logit_bias"`
	Modalities []string          `json:"modalities"`
	Audio      json.RawMessage   `json:"audio"`
	Functions  []json.RawMessage `json:"functions"`

	dialogue.Extensions
	Wait *bool `json:"wait"`
}

// Message is one message of a ChatRequest.
type Message struct {
	Role       string          `json:"role"`
	Content    json.RawMessage `json:"content"`
	ToolCalls  json.RawMessage `json:"tool_calls"`
	ToolCallID looseText       `json:"tool_call_id"`
	// FunctionCall is how a call was written before tool_calls.
	FunctionCall json.RawMessage `json:"function_call"`
}

// looseText is a string, or the JSON that a client put in its place.
type looseText string

func (t *looseText) UnmarshalJSON(raw []byte) error {
	if json.Unmarshal(raw, (*string)(t)) != nil {
		*t = looseText(raw)
	}
	return nil
}

// givenCall is a call in a history, in any of its spellings.
type givenCall struct {
	ID        looseText  `json:"id"`
	Name      string     `json:"name"`
	Arguments looseText  `json:"arguments"`
	Input     looseText  `json:"input"`
	Function  *givenCall `json:"function"`
	Custom    *givenCall `json:"custom"`
}

// Ask parses the body, or says what is wrong with it.
func (r *ChatRequest) Ask() (*dialogue.Ask, error) {
	a := r.NewAsk("messages", r.Model, r.ReasoningEffort, r.Metadata, r.Wait != nil && !*r.Wait)
	a.Base.Options.WebSearch = r.WebSearch || isSet(r.WebSearchOptions)
	if err := cmp.Or(r.refusal(), setStop(a, r.Stop), setFormat(a, "response_format", r.ResponseFormat),
		setTools(a, r.Tools, r.ToolChoice, r.ParallelToolCalls)); err != nil {
		return nil, err
	}
	for i, given := range r.Messages {
		a.Add(given.parsed(fmt.Sprintf("messages[%d]", i)))
	}
	return a, a.Check()
}

func (r *ChatRequest) refusal() error {
	switch {
	case r.N != nil && *r.N != 1:
		return unsupported("n", "n other than 1")
	case r.Logprobs:
		return unsupported("logprobs", "logprobs")
	case len(r.LogitBias) > 0:
		return unsupported("logit_bias", "logit_bias")
	case isSet(r.Audio) || slices.Contains(r.Modalities, "audio"):
		return unsupported("modalities", "audio output")
	case len(r.Functions) > 0:
		return errcode.Invalid("functions", "functions, which OpenAI has deprecated, is not supported; send them as tools")
	}
	return nil
}

func setStop(a *dialogue.Ask, raw json.RawMessage) error {
	var one string
	if len(raw) == 0 || json.Unmarshal(raw, &one) == nil {
		a.Contract.Stop = []string{one}
	} else if json.Unmarshal(raw, &a.Contract.Stop) != nil {
		return errcode.Invalid("stop", "stop must be a string or a list of strings")
	}
	a.Contract.Stop = slices.DeleteFunc(a.Contract.Stop, func(stop string) bool { return stop == "" })
	return nil
}

func (given *Message) parsed(param string) dialogue.Message {
	m := parseMessage(param, given.Role, given.Content)
	m.CallID = string(given.ToolCallID)
	if m.Role != dialogue.RoleAssistant {
		return m
	}
	calls, _ := dialogue.Parts(given.ToolCalls)
	older, _ := dialogue.Parts(given.FunctionCall)
	for _, raw := range append(calls, older...) {
		var call givenCall
		if json.Unmarshal(raw, &call) != nil {
			m.LeaveOut("a call", errcode.Invalid(param+".tool_calls", "%s has a tool call that cannot be read", param))
			continue
		}
		inner := cmp.Or(call.Custom, call.Function, &call)
		m.Calls = append(m.Calls, contract.Call{
			ID: string(call.ID), Name: inner.Name, Arguments: string(cmp.Or(inner.Arguments, inner.Input)), Custom: call.Custom != nil,
		})
	}
	return m
}
