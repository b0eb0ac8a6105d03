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
	"chatgpt-web2api/internal/turn"
)

// inputItem is one item of a request's input.
type inputItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	Role      string          `json:"role"`
	Content   json.RawMessage `json:"content"`
	CallID    looseText       `json:"call_id"`
	Namespace string          `json:"namespace"`
	Name      string          `json:"name"`
	Arguments looseText       `json:"arguments"`
	Input     looseText       `json:"input"`
	Action    looseText       `json:"action"`
	Operation looseText       `json:"operation"`
	Output    json.RawMessage `json:"output"`
	Tools     json.RawMessage `json:"tools"`
	Reasoning struct {
		Effort string `json:"effort"`
	} `json:"reasoning"`
}

// input adds a request's items to its Ask.
type input struct {
	ask    *dialogue.Ask
	recall Recall
	// tools are those that items define.
	tools []Tool
}

func (in *input) add(raw json.RawMessage) error {
	items, isList := dialogue.Parts(raw)
	if !isList && len(items) > 0 && raw[0] != '"' {
		return errcode.Invalid("input", "input must be a string or a list of items")
	}
	for i, raw := range items {
		param := fmt.Sprintf("input[%d]", i)
		var item inputItem
		if raw[0] == '"' {
			item.Role, item.Content = dialogue.RoleUser, raw
		} else if json.Unmarshal(raw, &item) != nil {
			in.ask.Add(skipped(errcode.Invalid(param, "%s is not an item, or has a field of the wrong type", param)))
			continue
		}
		m, err := in.message(param, &item)
		if errcode.NotFound.Is(err) {
			m = skipped(err)
		} else if err != nil {
			return err
		}
		if item.Type == "compaction_trigger" && i == len(items)-1 {
			return unsupported(param, "compaction_trigger")
		}
		in.ask.Add(m)
	}
	in.ask.JoinAnswers()
	return nil
}

// message has no role for an item that is not typed.
func (in *input) message(param string, item *inputItem) (none dialogue.Message, _ error) {
	switch kind := item.Type; {
	case kind == "item_reference" || kind == "" && item.Role == "" && item.ID != "":
		return referenced(param, item.ID, in.recall)
	case kind == "" || kind == "message":
		return parseMessage(param, item.Role, item.Content), nil
	case kind == "agent_message":
		return parseMessage(param, dialogue.RoleUser, item.Content), nil
	case kind == "additional_tools" || kind == "tool_search_output":
		var tools []Tool
		if json.Unmarshal(item.Tools, &tools) != nil {
			return skipped(errcode.Invalid(param+".tools", "%s.tools must be a list of tool definitions", param)), nil
		}
		in.tools = append(in.tools, tools...)
		return none, nil
	case kind == "configuration_update":
		if effort := item.Reasoning.Effort; turn.TierNamed(effort) != "" {
			in.ask.Base.Options.Effort = effort
		} else if effort != "" {
			return skipped(errcode.Invalid(param, "%s names the effort %.40q, which the site does not have", param, effort)), nil
		}
		return none, nil
	case kind == "reasoning" || kind == "web_search_call" || kind == "tool_search_call":
		return none, nil
	case strings.HasSuffix(kind, "_call_output"):
		m := parseMessage(param, dialogue.RoleTool, item.Output)
		m.CallID = cmp.Or(string(item.CallID), item.ID)
		return m, nil
	case kind == "function_call" || kind == "custom_tool_call" || strings.HasSuffix(kind, "_call") && item.CallID != "":
		// The call of a built-in tool that the client ran, such as shell_call, has no name but its type.
		return dialogue.Message{Role: dialogue.RoleAssistant, Calls: []contract.Call{{
			ID: string(item.CallID), Namespace: item.Namespace, Name: cmp.Or(item.Name, strings.TrimSuffix(kind, "_call")),
			Arguments: string(cmp.Or(item.Arguments, item.Input, item.Action, item.Operation)), Custom: kind == "custom_tool_call",
		}}}, nil
	case item.Role != "" && isSet(item.Content):
		return parseMessage(param, item.Role, item.Content), nil
	}
	return skipped(errcode.Invalid(param+".type", "%s is an item of type %.40q, which is not supported", param, item.Type)), nil
}

// referenced finds an item of an earlier response by the id that itemID gave it.
func referenced(param, id string, recall Recall) (dialogue.Message, error) {
	kind, operationID, _ := strings.Cut(id, "_")
	if kind == reasoningKind {
		return dialogue.Message{}, nil
	}
	missing := errcode.NotFound.Errorf("%s refers to the item %.160q, which is in no stored response", param, id)
	answer, err := recall(operationID)
	if err != nil && errcode.From(err).Code.Class() == errcode.ClassInternal || errcode.ShuttingDown.Is(err) {
		return dialogue.Message{}, err
	} else if err != nil {
		// A response that failed has no items.
		return dialogue.Message{}, missing
	}
	if kind == messageKind && answer.Done {
		return dialogue.Message{Role: dialogue.RoleAssistant, Text: answer.Text}, nil
	}
	if at := slices.IndexFunc(answer.Calls, func(call contract.Call) bool { return callKind(call) == kind }); at >= 0 {
		return dialogue.Message{Role: dialogue.RoleAssistant, Calls: answer.Calls[at : at+1]}, nil
	}
	return dialogue.Message{}, missing
}
