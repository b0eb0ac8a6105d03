// Package contract handles requirements that the site has no setting for: tool
// calls, JSON and stop sequences. It describes them to the model, and validates
// the answer against them. It executes nothing.
package contract

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"chatgpt-web2api/internal/errcode"
)

const (
	maxTools     = 512
	maxToolName  = 256
	maxStops     = 16
	maxStopBytes = 1024
)

// Choice says whether the model calls a tool.
type Choice string

// The choices. The zero value leaves it to the model.
const (
	Never  Choice = "none"
	Always Choice = "required"
)

// Contract is one request's requirements. Its JSON form is stored with a response.
type Contract struct {
	Tools  []Tool `json:"tools,omitempty"`
	Choice Choice `json:"choice,omitempty"`
	// Allowed, when set, narrows the tools for this one answer.
	Allowed []string `json:"allowed,omitempty"`
	// Single forbids parallel calls.
	Single bool     `json:"single,omitempty"`
	Format *Format  `json:"format,omitempty"`
	Stop   []string `json:"stop,omitempty"`
}

// Tool is a tool of the caller's.
type Tool struct {
	Namespace   string          `json:"namespace,omitempty"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Strict      bool            `json:"strict,omitempty"`
	// Custom tools take free text, which Grammar may describe.
	Custom  bool   `json:"custom,omitempty"`
	Grammar string `json:"grammar,omitempty"`

	schema *schema
}

// Format asks for JSON: any object, or a value that fits Schema.
type Format struct {
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema,omitempty"`

	schema *schema
}

// Call is a call of a tool. Arguments is a JSON object, or a custom tool's text.
type Call struct {
	ID, Namespace, Name, Arguments string
	Custom                         bool
}

// FullName is how the model names a tool.
func FullName(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "." + name
}

func (t *Tool) fullName() string { return FullName(t.Namespace, t.Name) }

// Its length is checked apart: as a repeat count it would cost megabytes.
var toolName = regexp.MustCompile(`^[\pL\pN_.:/-]+$`)

// Compile checks the contract and readies it for Read. It warns of the schemas
// that it cannot enforce, unless they were marked strict.
func (c *Contract) Compile() (warnings []string, err error) {
	switch {
	case len(c.Tools) > maxTools:
		return nil, errcode.Invalid("tools", "a request takes up to %d tools; got %d", maxTools, len(c.Tools))
	case len(c.Stop) > maxStops || slices.ContainsFunc(c.Stop, func(stop string) bool { return len(stop) > maxStopBytes }):
		return nil, errcode.Invalid("stop", "stop takes up to %d strings of up to %d bytes", maxStops, maxStopBytes)
	case c.Choice == Always && len(c.Tools) == 0:
		return nil, errcode.Invalid("tool_choice", "tool_choice requires a call, but you gave no tools")
	}
	schemas := schemaCompiler{deadline: time.Now().Add(timeLimit)}
	if c.Format != nil {
		if c.Format.schema, err = schemas.compile(c.Format.Schema); err != nil {
			return nil, errcode.Invalid("response_format", "the answer's schema is not a usable JSON Schema: %v", err)
		}
	}
	for i := range c.Tools {
		tool := &c.Tools[i]
		if name := tool.fullName(); !toolName.MatchString(name) || utf8.RuneCountInString(name) > maxToolName {
			return nil, errcode.Invalid("tools", "a tool's name must be letters, digits or _.:/-; got %.80q", tool.fullName())
		}
		if c.tool(tool.fullName()) != tool {
			return nil, errcode.Invalid("tools", "two tools are named %q", tool.fullName())
		}
		if tool.schema, err = schemas.compile(tool.Parameters); err != nil && tool.Strict {
			return nil, errcode.Invalid("tools", "the parameters of %q are not a usable JSON Schema: %v", tool.fullName(), err)
		} else if err != nil {
			warnings = append(warnings, fmt.Sprintf("arguments for %q are not validated, as its schema is not usable: %v", tool.fullName(), err))
		}
	}
	for _, name := range c.Allowed {
		if c.tool(name) == nil {
			return nil, errcode.Invalid("tool_choice", "tool_choice names %.80q, which is not among the tools", name)
		}
	}
	return warnings, nil
}

func (c *Contract) tool(fullName string) *Tool {
	if at := slices.IndexFunc(c.Tools, func(tool Tool) bool { return tool.fullName() == fullName }); at >= 0 {
		return &c.Tools[at]
	}
	return nil
}

func (c *Contract) mayCall() bool { return len(c.Tools) > 0 && c.Choice != Never }

// Withholds reports whether no text may go out before the whole answer is validated.
func (c *Contract) Withholds() bool { return c.Format != nil || c.Choice == Always }
