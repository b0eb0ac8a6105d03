package anthropic

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
)

// Tool is a tool's definition. One of Anthropic's own has a type and no schema.
type Tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	Strict      bool            `json:"strict"`
}

// ToolChoice says whether the model calls a tool, and which.
type ToolChoice struct {
	Type            string `json:"type"`
	Name            string `json:"name"`
	DisableParallel bool   `json:"disable_parallel_tool_use"`
}

func (t *Tool) isWebSearch() bool { return strings.HasPrefix(t.Type, "web_search") }

// convertTools offers deferred tools like the rest, so that the model never needs to search for them.
func convertTools(param string, tools []Tool) (converted []contract.Tool, faults []error) {
	for i, tool := range tools {
		switch {
		case tool.Type == "" || tool.Type == "custom":
			converted = append(converted, contract.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.InputSchema, Strict: tool.Strict})
		case !tool.isWebSearch() && !strings.HasPrefix(tool.Type, "tool_search"):
			faults = append(faults, dialogue.UnknownTool(fmt.Sprintf("%s[%d]", param, i), tool.Type))
		}
	}
	return converted, faults
}

func (r *Request) setTools(a *dialogue.Ask, in *content) error {
	own, faults := convertTools("tools", r.Tools)
	added, moreFaults := convertTools("added tools", in.added)
	if len(faults) > 0 && len(faults) == len(r.Tools)+len(added) {
		return faults[0]
	}
	a.SetTools(own, added, append(faults, moreFaults...))
	c, choice := &a.Contract, r.ToolChoice
	c.Tools = slices.DeleteFunc(c.Tools, func(tool contract.Tool) bool { return in.removed[tool.Name] })
	c.Single = choice.DisableParallel
	switch choice.Type {
	case "", "auto":
	case "none":
		c.Choice = contract.Never
	case "any":
		c.Choice = contract.Always
	case "tool":
		c.Choice, c.Allowed = contract.Always, []string{choice.Name}
	default:
		return errcode.Invalid("tool_choice", "tool_choice.type must be auto, any, tool or none; got %.40q", choice.Type)
	}
	// Beside others, the search is only on offer, and the site's model decides as always.
	if slices.ContainsFunc(r.Tools, func(tool Tool) bool {
		return tool.isWebSearch() && (choice.Type == "tool" && choice.Name == tool.Name || len(r.Tools) == 1 && choice.Type != "none" && choice.Type != "tool")
	}) {
		a.Base.Options.WebSearch, c.Choice, c.Allowed = !a.Base.Options.DeepResearch, contract.Never, nil
	}
	return nil
}
