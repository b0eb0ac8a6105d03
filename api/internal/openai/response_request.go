package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"chatgpt-web2api/api/internal/contract"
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

	Extensions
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
type Recall func(operationID string) (*Answer, error)

// Ask parses the body, or says what is wrong with it.
func (r *ResponseRequest) Ask(recall Recall) (*Ask, error) {
	a := r.ask("input", r.Model, r.Reasoning.Effort, r.Metadata, r.Background)
	// Codex keeps this id while it retries, and changes it when the user asks again.
	a.attempt, _ = r.ClientMetadata["turn_id"].(string)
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
		a.messages = []message{{role: roleSystem, text: *r.Instructions}}
	}
	if err := cmp.Or(r.place(a), a.setFormat("text.format", format), a.setTools(tools, r.ToolChoice, r.ParallelToolCalls),
		a.addInput(r.Input, recall)); err != nil {
		return nil, err
	}
	return a, a.compile()
}

func (r *ResponseRequest) place(a *Ask) (err error) {
	var conversation struct{ ID string }
	if isSet(r.Conversation) && json.Unmarshal(r.Conversation, &conversation.ID) != nil && json.Unmarshal(r.Conversation, &conversation) != nil {
		return errcode.Invalid("conversation", "conversation must be an id, or an object with id")
	}
	a.request.ConversationID = cmp.Or(r.ConversationID, conversation.ID)
	if r.PreviousResponseID == nil || *r.PreviousResponseID == "" {
		return nil
	}
	if a.request.ConversationID != "" {
		return errcode.Invalid("previous_response_id", "give previous_response_id or a conversation, not both")
	}
	a.after, err = OperationOf(*r.PreviousResponseID)
	return err
}

func (a *Ask) addInput(input json.RawMessage, recall Recall) error {
	var text string
	if json.Unmarshal(input, &text) == nil {
		a.messages = append(a.messages, message{role: roleUser, text: text})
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
		if last := len(a.messages) - 1; m.role == roleAssistant && last >= 0 && a.messages[last].role == roleAssistant {
			answer := &a.messages[last]
			answer.text, answer.calls = strings.Trim(answer.text+"\n"+m.text, "\n"), append(answer.calls, m.calls...)
		} else if m.role != "" {
			a.messages = append(a.messages, m)
		}
	}
	return nil
}

// message has no role for an item that means nothing to the site.
func (item *inputItem) message(param string, recall Recall) (message, error) {
	call := contract.Call{ID: item.CallID, Namespace: item.Namespace, Name: item.Name}
	switch {
	case item.Type == "item_reference" || item.Type == "" && item.Role == "" && item.ID != "":
		return referenced(param, item.ID, recall)
	case item.Type == "" || item.Type == "message":
		return parseMessage(param, item.Role, item.Content)
	case item.Type == "function_call":
		if json.Unmarshal(item.Arguments, &call.Arguments) != nil {
			return message{}, errcode.Invalid(param+".arguments", "%s.arguments must be a string", param)
		}
	case item.Type == "custom_tool_call":
		call.Arguments, call.Custom = item.Input, true
	case item.Type == "function_call_output" || item.Type == "custom_tool_call_output":
		m, err := parseMessage(param, roleTool, item.Output)
		m.callID = item.CallID
		return m, err
	case item.Type == "reasoning" || item.Type == "web_search_call":
		return message{}, nil
	default:
		return message{}, errcode.Invalid(param+".type", "%s is an item of type %.40q, which is not supported", param, item.Type)
	}
	return message{role: roleAssistant, calls: []contract.Call{call}}, nil
}

// referenced finds an item of an earlier response by the id that itemID gave it.
func referenced(param, id string, recall Recall) (message, error) {
	kind, operationID, _ := strings.Cut(id, "_")
	if kind == reasoningKind {
		return message{}, nil
	}
	missing := errcode.NotFound.Errorf("%s refers to the item %.160q, which is in no stored response", param, id)
	answer, err := recall(operationID)
	if errcode.NotFound.Is(err) {
		return message{}, missing
	} else if err != nil {
		return message{}, err
	}
	if kind == messageKind && answer.Done {
		return message{role: roleAssistant, text: answer.Text}, nil
	}
	if at := slices.IndexFunc(answer.Calls, func(call contract.Call) bool { return callKind(call) == kind }); at >= 0 {
		return message{role: roleAssistant, calls: answer.Calls[at : at+1]}, nil
	}
	return message{}, missing
}
