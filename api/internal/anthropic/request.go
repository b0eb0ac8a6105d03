// Package anthropic holds the wire types of Anthropic's Messages API, and their
// conversions to and from the core's, as plain functions.
package anthropic

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
)

// Request is the body of POST /v1/messages. Other fields are ignored.
type Request struct {
	Model         string          `json:"model"`
	System        json.RawMessage `json:"system"`
	Messages      []Message       `json:"messages"`
	Stream        bool            `json:"stream"`
	StopSequences []string        `json:"stop_sequences"`
	Metadata      map[string]any  `json:"metadata"`

	Tools      []Tool     `json:"tools"`
	ToolChoice ToolChoice `json:"tool_choice"`
	Thinking   struct {
		Type    string `json:"type"`
		Display string `json:"display"`
	} `json:"thinking"`
	OutputConfig struct {
		Effort string  `json:"effort"`
		Format *Format `json:"format"`
	} `json:"output_config"`
	// OutputFormat is the older place of OutputConfig.Format.
	OutputFormat *Format `json:"output_format"`

	dialogue.Extensions
}

// Message is one message of a Request.
type Message struct {
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content"`
}

// Format asks for JSON that fits a schema.
type Format struct {
	Type   string          `json:"type"`
	Schema json.RawMessage `json:"schema"`
}

// Ask parses the body, or says what is wrong with it.
func (r *Request) Ask(header http.Header) (*dialogue.Ask, error) {
	a, err := r.parse()
	if err != nil {
		return nil, err
	}
	// Claude Code names an effort that its user never chose.
	if header.Get(dialogue.ClaudeCodeSession) == "" {
		a.Base.Options.Effort = r.OutputConfig.Effort
	}
	return a, a.Check()
}

// TokenCount is the reply of POST /v1/messages/count_tokens.
type TokenCount struct {
	InputTokens int `json:"input_tokens"`
}

// CountTokens gives the figure that an answer's usage would have.
func (r *Request) CountTokens() (TokenCount, error) {
	a, err := r.parse()
	if err != nil {
		return TokenCount{}, err
	}
	return TokenCount{a.InputTokens()}, nil
}

func (r *Request) parse() (*dialogue.Ask, error) {
	if len(r.Messages) == 0 {
		return nil, errcode.Invalid("messages", "messages must have at least one message")
	}
	a := r.NewAsk("messages", r.Model, "", r.Metadata, false)
	a.Contract.Stop = slices.DeleteFunc(slices.Clone(r.StopSequences), func(stop string) bool { return stop == "" })
	for _, format := range []*Format{r.OutputFormat, r.OutputConfig.Format} {
		if format == nil {
			continue
		}
		if format.Type != "json_schema" || len(format.Schema) == 0 || format.Schema[0] != '{' {
			return nil, errcode.Invalid("output_config.format", "output_config.format must have the type json_schema, and a schema")
		}
		a.Contract.Format = &contract.Format{Schema: format.Schema}
	}
	in := content{ask: a, removed: map[string]bool{}}
	if len(r.System) > 0 {
		in.add("system", dialogue.Message{Role: dialogue.RoleSystem, Standing: true}, r.System)
	}
	systemRole := dialogue.RoleSystem
	for i, given := range r.Messages {
		param, m := fmt.Sprintf("messages[%d]", i), dialogue.Message{Role: given.Role}
		switch given.Role {
		case dialogue.RoleUser:
		case dialogue.RoleAssistant:
			// Claude Code adds a reminder every few steps, and each would have all the system text typed again.
			systemRole = dialogue.RoleInstruction
		case dialogue.RoleSystem:
			m.Role = systemRole
		default:
			a.Add(dialogue.UnknownRole(param, given.Role))
			continue
		}
		in.add(param+".content", m, given.Content)
	}
	a.JoinAnswers()
	return a, r.setTools(a, &in)
}
