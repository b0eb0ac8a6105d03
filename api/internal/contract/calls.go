package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// written is a call in any of the spellings that models use.
type written struct {
	Name       string          `json:"name"`
	Arguments  json.RawMessage `json:"arguments"`
	Parameters json.RawMessage `json:"parameters"`
	Input      json.RawMessage `json:"input"`
	Function   *written        `json:"function"`
	ToolCalls  []written       `json:"tool_calls"`
}

// parseBlock reads one call, a list of them, or several in a row.
func parseBlock(body string) (calls []written, err error) {
	for decoder := json.NewDecoder(strings.NewReader(escapeBreaks(body))); ; {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) && len(calls) > 0 {
			return calls, nil
		} else if err != nil {
			return nil, fmt.Errorf("a tool_call block is not valid JSON (%w)", err)
		}
		if raw[0] != '[' {
			raw = slices.Concat([]byte("["), raw, []byte("]"))
		}
		var found []written
		if json.Unmarshal(raw, &found) != nil || len(found) == 0 {
			return nil, errors.New("a tool_call block must hold an object with name and arguments")
		}
		calls = append(calls, flatten(found)...)
	}
}

func flatten(found []written) (calls []written) {
	for _, call := range found {
		switch {
		case call.Function != nil:
			calls = append(calls, *call.Function)
		case len(call.ToolCalls) > 0:
			calls = append(calls, flatten(call.ToolCalls)...)
		default:
			calls = append(calls, call)
		}
	}
	return calls
}

// escapeBreaks fixes line breaks and tabs written raw inside a string, which
// is a common mistake with only one meaning.
func escapeBreaks(text string) string {
	var fixed strings.Builder
	var d depth
	for _, c := range []byte(text) {
		if d.inString && !d.escaped && c < ' ' {
			fmt.Fprintf(&fixed, `\u%04x`, c)
		} else {
			fixed.WriteByte(c)
		}
		d.step(c)
	}
	return fixed.String()
}

func (w *written) arguments() json.RawMessage {
	for _, raw := range []json.RawMessage{w.Arguments, w.Parameters, w.Input} {
		if len(raw) > 0 && string(raw) != "null" {
			return raw
		}
	}
	return nil
}

// callsKnownTools is the strict test for JSON that was not marked as a call.
// A tool's own definition has a name and parameters too, so those do not count.
func (c *Contract) callsKnownTools(body string) bool {
	calls, err := parseBlock(body)
	return err == nil && !slices.ContainsFunc(calls, func(call written) bool { return c.find(call.Name) == nil || call.Arguments == nil })
}

// find also takes the prefix that OpenAI's models are trained to write, and a
// name without its namespace when that leaves no doubt.
func (c *Contract) find(name string) (found *Tool) {
	if tool := c.tool(name); tool != nil {
		return tool
	}
	name = strings.TrimPrefix(name, "functions.")
	for i := range c.Tools {
		if tool := &c.Tools[i]; tool.fullName() == name {
			return tool
		}
	}
	for i := range c.Tools {
		if c.Tools[i].Name == name {
			if found != nil {
				return nil
			}
			found = &c.Tools[i]
		}
	}
	return found
}

func (c *Contract) checkCall(w written, deadline time.Time) (Call, error) {
	tool := c.find(w.Name)
	if tool == nil {
		return Call{}, fmt.Errorf("there is no tool named %.80q", w.Name)
	}
	if len(c.Allowed) > 0 && !slices.Contains(c.Allowed, tool.fullName()) {
		return Call{}, fmt.Errorf("the tool %s may not be called in this reply", tool.fullName())
	}
	call := Call{Namespace: tool.Namespace, Name: tool.Name, Custom: tool.Custom}
	raw := w.arguments()
	var text string
	isText := json.Unmarshal(raw, &text) == nil
	switch {
	case tool.Custom && !isText:
		return call, fmt.Errorf("the arguments for %s must be one JSON string", tool.fullName())
	case tool.Custom:
		call.Arguments = text
		return call, nil
	case isText:
		raw = json.RawMessage(text)
	case raw == nil:
		raw = json.RawMessage("{}")
	}
	var compact bytes.Buffer
	if json.Compact(&compact, raw) != nil || compact.Bytes()[0] != '{' {
		return call, fmt.Errorf("the arguments for %s must be a JSON object", tool.fullName())
	}
	call.Arguments = compact.String()
	if err := tool.schema.validate(call.Arguments, deadline); err != nil {
		return call, fmt.Errorf("the arguments for %s do not fit its schema: %w", tool.fullName(), err)
	}
	return call, nil
}
