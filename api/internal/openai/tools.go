package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
)

// Tool is a tool's definition, or a reference to one. Chat Completions nests
// under function or custom what Responses has at the top.
type Tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"`
	Format      struct {
		Definition string `json:"definition"`
		Grammar    struct {
			Definition string `json:"definition"`
		} `json:"grammar"`
	} `json:"format"`
	Function *Tool  `json:"function"`
	Custom   *Tool  `json:"custom"`
	Tools    []Tool `json:"tools"`

	Namespace    string `json:"namespace"`
	Mode         string `json:"mode"`
	AllowedTools *Tool  `json:"allowed_tools"`
}

func (t *Tool) inner() *Tool { return cmp.Or(t.Function, t.Custom, t.AllowedTools, t) }

// builtIn returns the option behind a tool that the site has of its own, or nil.
func builtIn(a *dialogue.Ask, kind string) *bool {
	switch {
	case strings.HasPrefix(kind, "web_search"):
		return &a.Base.Options.WebSearch
	case kind == "image_generation":
		return &a.Base.Options.Image
	}
	return nil
}

// setTools takes the request's own tools, and then those that its input adds.
func setTools(a *dialogue.Ask, tools []Tool, choice json.RawMessage, parallel *bool, added ...Tool) error {
	a.Contract.Single = parallel != nil && !*parallel
	own, faults := convertTools(a, "tools", "", tools)
	if len(faults) > 0 && len(faults) == len(tools) && len(own)+len(added) == 0 {
		return faults[0]
	}
	more, moreFaults := convertTools(a, "input's tools", "", added)
	a.SetTools(own, more, append(faults, moreFaults...))
	if err := setChoice(a, choice); err != nil {
		return err
	}
	// Beside others, a built-in tool is only on offer, and the site's model decides as always.
	if len(tools) == 1 && len(added) == 0 && a.Contract.Choice != contract.Never && !a.Base.Options.DeepResearch {
		if option := builtIn(a, tools[0].Type); option != nil {
			*option, a.Contract.Choice = true, ""
		}
	}
	return nil
}

func convertTools(a *dialogue.Ask, param, namespace string, tools []Tool) (converted []contract.Tool, faults []error) {
	for i, tool := range tools {
		param := fmt.Sprintf("%s[%d]", param, i)
		switch inner := tool.inner(); {
		case tool.Type == "function" || tool.Type == "custom":
			converted = append(converted, contract.Tool{
				Namespace: namespace, Name: inner.Name, Description: inner.Description, Parameters: inner.Parameters, Strict: inner.Strict,
				Custom: tool.Type == "custom", Grammar: cmp.Or(inner.Format.Definition, inner.Format.Grammar.Definition),
			})
		case tool.Type == "namespace":
			inside, more := convertTools(a, param+".tools", tool.Name, tool.Tools)
			converted, faults = append(converted, inside...), append(faults, more...)
		case tool.Type == "tool_search":
			a.Warn("tool_search is not offered to the model, so tools that the request does not list cannot be called")
		case builtIn(a, tool.Type) == nil:
			faults = append(faults, dialogue.UnknownTool(param, tool.Type))
		}
	}
	return converted, faults
}

func setChoice(a *dialogue.Ask, raw json.RawMessage) error {
	var choice Tool
	if isSet(raw) && json.Unmarshal(raw, &choice.Mode) != nil && json.Unmarshal(raw, &choice) != nil {
		return errcode.Invalid("tool_choice", "tool_choice must be a string or an object")
	}
	inner := choice.inner()
	mode, allowed := inner.Mode, inner.Tools
	switch option := builtIn(a, choice.Type); {
	case option != nil:
		*option, a.Contract.Choice = true, contract.Never
		return nil
	case choice.Type == "function" || choice.Type == "custom":
		mode, allowed, a.Contract.Single = string(contract.Always), []Tool{choice}, true
	case choice.Type != "" && choice.Type != "allowed_tools":
		return unsupported("tool_choice", fmt.Sprintf("a tool_choice of type %.40q", choice.Type))
	}
	for _, tool := range allowed {
		if builtIn(a, tool.Type) == nil {
			a.Contract.Allowed = append(a.Contract.Allowed, contract.FullName(tool.Namespace, tool.inner().Name))
		}
	}
	switch contract.Choice(mode) {
	case contract.Never, contract.Always:
		a.Contract.Choice = contract.Choice(mode)
	case "", "auto":
		if choice.Type == "allowed_tools" && len(a.Contract.Allowed) == 0 {
			a.Contract.Choice = contract.Never
		}
	default:
		return errcode.Invalid("tool_choice", "tool_choice must be auto, none, required or a tool; got %.40q", mode)
	}
	return nil
}

// Format is response_format, which nests its schema, or Responses' text.format, which does not.
type Format struct {
	Type        string          `json:"type"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	JSONSchema  *Format         `json:"json_schema"`
}

func setFormat(a *dialogue.Ask, param string, format Format) error {
	switch inner := cmp.Or(format.JSONSchema, &format); format.Type {
	case "", "text":
	case "json_object":
		a.Contract.Format = &contract.Format{}
	case "json_schema":
		if !isSet(inner.Schema) {
			return errcode.Invalid(param, "%s is of type json_schema, but has no schema", param)
		}
		a.Contract.Format = &contract.Format{Description: inner.Description, Schema: inner.Schema}
	default:
		return errcode.Invalid(param, "%s.type must be text, json_object or json_schema; got %.40q", param, format.Type)
	}
	return nil
}
