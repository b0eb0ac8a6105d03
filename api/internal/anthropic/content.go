package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
)

const (
	// Claude Code puts this line first in its system text. It is for Anthropic's servers, and can differ in a retry.
	billingLine = "x-anthropic-billing-header:"
	// A tool's result can hold a document, which holds text. Nothing goes deeper.
	maxBlockDepth = 3
)

// givenBlock is one piece of a message's content.
type givenBlock struct {
	Type    string          `json:"type"`
	Text    string          `json:"text"`
	Content json.RawMessage `json:"content"`
	// Source is an object, or a search result's address.
	Source  json.RawMessage `json:"source"`
	Title   string          `json:"title"`
	Context string          `json:"context"`

	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	ToolUseID string          `json:"tool_use_id"`
	IsError   bool            `json:"is_error"`
	ToolName  string          `json:"tool_name"`
	Tool      struct {
		Name       string `json:"name"`
		Definition *Tool  `json:"definition"`
	} `json:"tool"`
}

// content adds a request's messages to its Ask.
type content struct {
	ask *dialogue.Ask
	// added and removed are the changes that system messages make to the tools.
	added   []Tool
	removed map[string]bool
}

// add puts each tool result in a message of its own, before the rest of the message.
func (in *content) add(param string, m dialogue.Message, raw json.RawMessage) {
	before := len(in.ask.Messages)
	in.addBlocks(param, &m, raw, 1)
	if onlyResults := len(in.ask.Messages) > before && m.IsEmpty(); !onlyResults {
		in.ask.Add(m)
	}
}

func (in *content) addBlocks(param string, m *dialogue.Message, raw json.RawMessage, depth int) {
	parts, _ := dialogue.Parts(raw)
	for i, part := range parts {
		param, b := fmt.Sprintf("%s[%d]", param, i), givenBlock{Type: "text"}
		var into any = &b.Text
		if part[0] != '"' {
			b.Type, into = "", &b
		}
		if depth > maxBlockDepth || json.Unmarshal(part, into) != nil {
			m.LeaveOut("a block", errcode.Invalid(param, "%s is not a content block, or has a field of the wrong type", param))
		} else if err := in.addBlock(param, m, &b, depth); err != nil {
			m.LeaveOut(b.Type, err)
		}
	}
}

func (in *content) addBlock(param string, m *dialogue.Message, b *givenBlock, depth int) error {
	switch fromAssistant := m.Role == dialogue.RoleAssistant; {
	case b.Type == "text":
		if m.Standing && strings.HasPrefix(b.Text, billingLine) {
			if _, b.Text, _ = strings.Cut(b.Text, "\n"); b.Text == "" {
				return nil
			}
		}
		m.AddText(b.Text)
	case b.Type == "image" || b.Type == "document":
		return in.addFile(param, m, b, depth)
	case b.Type == "thinking" || b.Type == "redacted_thinking":
	case b.Type == "tool_use" && fromAssistant:
		m.Calls = append(m.Calls, contract.Call{ID: b.ID, Name: b.Name, Arguments: cmp.Or(string(b.Input), "{}")})
	case b.Type == "tool_result" && m.Role == dialogue.RoleUser:
		result := dialogue.Message{Role: dialogue.RoleTool, CallID: b.ToolUseID}
		if b.IsError {
			result.AddText("The call failed.")
		}
		in.addBlocks(param+".content", &result, b.Content, depth+1)
		in.ask.Add(result)
	case b.Type == "tool_reference":
		m.AddText("The tool " + b.ToolName + " can now be called.")
	case b.Type == "tool_addition" && b.Tool.Definition != nil:
		in.added, in.removed[b.Tool.Definition.Name] = append(in.added, *b.Tool.Definition), false
	case b.Type == "tool_addition" || b.Type == "tool_removal":
		in.removed[b.Tool.Name] = b.Type == "tool_removal"
	case b.Type == "search_result":
		var address string
		_ = json.Unmarshal(b.Source, &address) // the result is of use without it
		m.AddText(strings.TrimSpace(b.Title + "\n" + address))
		in.addBlocks(param+".content", m, b.Content, depth+1)
	case b.Type == "compaction" && strings.HasPrefix(string(b.Content), `"`):
		in.addBlocks(param+".content", m, b.Content, depth+1)
	default:
		return errcode.Invalid(param, "%s is a block of type %.40q, which is not supported there", param, b.Type)
	}
	return nil
}

func (in *content) addFile(param string, m *dialogue.Message, b *givenBlock, depth int) error {
	var source struct {
		Type, Data string
		MediaType  string `json:"media_type"`
		FileID     string `json:"file_id"`
		Content    json.RawMessage
	}
	if json.Unmarshal(b.Source, &source) != nil {
		return errcode.Invalid(param, "%s.source must be an object", param)
	}
	if about := strings.TrimSpace(b.Title + "\n" + b.Context); about != "" {
		m.AddText("Document: " + about)
	}
	file := dialogue.Attachment{Name: b.Type, MediaType: source.MediaType}
	switch {
	case source.Type == "content":
		in.addBlocks(param+".source.content", m, source.Content, depth+1)
		return nil
	case source.Type == "url":
		return dialogue.RemoteURL(param)
	case source.Type == "file" && source.FileID != "":
		file.ID = source.FileID
	case source.Type == "base64" && source.Data != "":
		file.Data, file.IsBase64 = source.Data, true
	case source.Type == "text" && source.Data != "":
		file.Name, file.MediaType, file.Data = "document.txt", "text/plain", url.PathEscape(source.Data)
	default:
		return errcode.Invalid(param, "%s.source must be of type base64 or text with data, file with file_id, or content", param)
	}
	m.Files = append(m.Files, file)
	return nil
}
