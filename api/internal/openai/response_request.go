package openai

import (
	"cmp"
	"encoding/json"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
)

// ResponseRequest is the body of POST /v1/responses. Other fields are ignored.
type ResponseRequest struct {
	Model              string          `json:"model"`
	Input              json.RawMessage `json:"input"`
	Instructions       *string         `json:"instructions"`
	Stream             bool            `json:"stream"`
	Background         bool            `json:"background"`
	Store              *bool           `json:"store"`
	PreviousResponseID *string         `json:"previous_response_id"`
	Conversation       json.RawMessage `json:"conversation"`
	Metadata           map[string]any  `json:"metadata"`

	Tools             json.RawMessage `json:"tools"`
	ToolChoice        json.RawMessage `json:"tool_choice"`
	ParallelToolCalls *bool           `json:"parallel_tool_calls"`
	Text              struct {
		Format json.RawMessage `json:"format"`
	} `json:"text"`
	Reasoning struct {
		Effort string `json:"effort"`
	} `json:"reasoning"`
	ClientMetadata map[string]any `json:"client_metadata"`

	// These are read only to be refused.
	Prompt      json.RawMessage `json:"prompt"`
	TopLogprobs int             `json:"top_logprobs"`

	dialogue.Extensions
}

// Recall returns the stored answer of a turn.
type Recall func(operationID string) (*dialogue.Answer, error)

// Ask parses the body, or says what is wrong with it.
func (r *ResponseRequest) Ask(recall Recall) (*dialogue.Ask, error) {
	a := r.NewAsk("input", r.Model, r.Reasoning.Effort, r.Metadata, r.Background)
	// Codex keeps this id while it retries, and changes it when the user asks again.
	a.Attempt, _ = r.ClientMetadata["turn_id"].(string)
	var tools []Tool
	var format Format
	switch {
	case isSet(r.Prompt):
		return nil, unsupported("prompt", "a stored prompt")
	case r.TopLogprobs > 0:
		return nil, unsupported("top_logprobs", "top_logprobs")
	case isSet(r.Tools) && json.Unmarshal(r.Tools, &tools) != nil:
		return nil, errcode.Invalid("tools", "tools must be a list of tool definitions")
	case isSet(r.Text.Format) && json.Unmarshal(r.Text.Format, &format) != nil:
		return nil, errcode.Invalid("text.format", "text.format must be an object with a type")
	}
	if r.Instructions != nil {
		a.Messages = []dialogue.Message{{Role: dialogue.RoleSystem, Text: *r.Instructions, Standing: true}}
	}
	in := input{ask: a, recall: recall}
	if err := cmp.Or(r.place(a), setFormat(a, "text.format", format), in.add(r.Input),
		setTools(a, tools, r.ToolChoice, r.ParallelToolCalls, in.tools...)); err != nil {
		return nil, err
	}
	return a, a.Check()
}

func (r *ResponseRequest) place(a *dialogue.Ask) (err error) {
	var conversation struct{ ID string }
	if isSet(r.Conversation) && json.Unmarshal(r.Conversation, &conversation.ID) != nil && json.Unmarshal(r.Conversation, &conversation) != nil {
		return errcode.Invalid("conversation", "conversation must be an id, or an object with id")
	}
	a.Base.ConversationID = cmp.Or(r.ConversationID, conversation.ID)
	if r.PreviousResponseID == nil || *r.PreviousResponseID == "" {
		return nil
	}
	if a.Base.ConversationID != "" {
		return errcode.Invalid("previous_response_id", "give previous_response_id or a conversation, not both")
	}
	a.After, err = OperationOf(*r.PreviousResponseID)
	return err
}
