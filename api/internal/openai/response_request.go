package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"chatgpt-web2api/api/internal/contract"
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

// inputItem is one item of a request's input.
type inputItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	Role      string          `json:"role"`
	Content   json.RawMessage `json:"content"`
	CallID    string          `json:"call_id"`
	Namespace string          `json:"namespace"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	Input     string          `json:"input"`
	Output    json.RawMessage `json:"output"`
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
		a.Messages = []dialogue.Message{{Role: dialogue.RoleSystem, Text: *r.Instructions}}
	}
	if err := cmp.Or(r.place(a), setFormat(a, "text.format", format), setTools(a, tools, r.ToolChoice, r.ParallelToolCalls),
		addInput(a, r.Input, recall)); err != nil {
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

func addInput(a *dialogue.Ask, input json.RawMessage, recall Recall) error {
	var text string
	if json.Unmarshal(input, &text) == nil {
		a.Messages = append(a.Messages, dialogue.Message{Role: dialogue.RoleUser, Text: text})
		return nil
	}
	var items []inputItem
	if json.Unmarshal(input, &items) != nil {
		return errcode.Invalid("input", "input must be a string or a list of items")
	}
	for i, item := range items {
		m, err := item.message(fmt.Sprintf("input[%d]", i), recall)
		if err != nil {
			return err
		}
		// One answer comes back as several items.
		if last := len(a.Messages) - 1; m.Role == dialogue.RoleAssistant && last >= 0 && a.Messages[last].Role == dialogue.RoleAssistant {
			answer := &a.Messages[last]
			answer.Text, answer.Calls = strings.Trim(answer.Text+"\n"+m.Text, "\n"), append(answer.Calls, m.Calls...)
		} else if m.Role != "" {
			a.Messages = append(a.Messages, m)
		}
	}
	return nil
}

// message has no role for an item that means nothing to the site.
func (item *inputItem) message(param string, recall Recall) (dialogue.Message, error) {
	call := contract.Call{ID: item.CallID, Namespace: item.Namespace, Name: item.Name}
	switch {
	case item.Type == "item_reference" || item.Type == "" && item.Role == "" && item.ID != "":
		return referenced(param, item.ID, recall)
	case item.Type == "" || item.Type == "message":
		return parseMessage(param, item.Role, item.Content)
	case item.Type == "function_call":
		if json.Unmarshal(item.Arguments, &call.Arguments) != nil {
			return dialogue.Message{}, errcode.Invalid(param+".arguments", "%s.arguments must be a string", param)
		}
	case item.Type == "custom_tool_call":
		call.Arguments, call.Custom = item.Input, true
	case item.Type == "function_call_output" || item.Type == "custom_tool_call_output":
		m, err := parseMessage(param, dialogue.RoleTool, item.Output)
		m.CallID = item.CallID
		return m, err
	case item.Type == "reasoning" || item.Type == "web_search_call":
		return dialogue.Message{}, nil
	default:
		return dialogue.Message{}, errcode.Invalid(param+".type", "%s is an item of type %.40q, which is not supported", param, item.Type)
	}
	return dialogue.Message{Role: dialogue.RoleAssistant, Calls: []contract.Call{call}}, nil
}

// referenced finds an item of an earlier response by the id that itemID gave it.
func referenced(param, id string, recall Recall) (dialogue.Message, error) {
	kind, operationID, _ := strings.Cut(id, "_")
	if kind == reasoningKind {
		return dialogue.Message{}, nil
	}
	missing := errcode.NotFound.Errorf("%s refers to the item %.160q, which is in no stored response", param, id)
	answer, err := recall(operationID)
	if errcode.NotFound.Is(err) {
		return dialogue.Message{}, missing
	} else if err != nil {
		return dialogue.Message{}, err
	}
	if kind == messageKind && answer.Done {
		return dialogue.Message{Role: dialogue.RoleAssistant, Text: answer.Text}, nil
	}
	if at := slices.IndexFunc(answer.Calls, func(call contract.Call) bool { return callKind(call) == kind }); at >= 0 {
		return dialogue.Message{Role: dialogue.RoleAssistant, Calls: answer.Calls[at : at+1]}, nil
	}
	return dialogue.Message{}, missing
}
