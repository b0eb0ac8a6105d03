package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
)

// part is one piece of a message's content, in either API's spelling.
type part struct {
	Type     string          `json:"type"`
	Text     *string         `json:"text"`
	Refusal  string          `json:"refusal"`
	ImageURL json.RawMessage `json:"image_url"`
	File     *filePart       `json:"file"`
	filePart
	// Encrypted is plain text in a message between Codex's agents, when the model is not OpenAI's own.
	Encrypted string `json:"encrypted_content"`
}

// roles has other APIs' names too, which reach us in histories that began there.
var roles = map[string]string{
	"system": dialogue.RoleSystem, "developer": dialogue.RoleSystem,
	"user": dialogue.RoleUser, "human": dialogue.RoleUser,
	"assistant": dialogue.RoleAssistant, "model": dialogue.RoleAssistant, "ai": dialogue.RoleAssistant,
	"tool": dialogue.RoleTool, "function": dialogue.RoleTool,
}

func skipped(cause error) dialogue.Message { return dialogue.Message{Faults: []error{cause}} }

func parseMessage(param, role string, content json.RawMessage) dialogue.Message {
	m := dialogue.Message{Role: roles[strings.ToLower(role)]}
	if m.Role == "" {
		return dialogue.UnknownRole(param, role)
	}
	param += ".content"
	parts, isList := dialogue.Parts(content)
	for i, raw := range parts {
		var p part
		var text string
		switch {
		case raw[0] == '"' && json.Unmarshal(raw, &text) == nil:
			m.AddText(text)
		case json.Unmarshal(raw, &p) == nil && p.addTo(&m, param, i):
		case m.Role == dialogue.RoleTool && (p.Type == "" || !isList):
			// A tool's output, as the JSON that the tool returned.
			m.AddText(string(raw))
		case p.Type == "":
			m.LeaveOut("a part with no type", errcode.Invalid(param, "%s must be a string or a list of parts", param))
		default:
			m.LeaveOut(p.Type, errcode.Invalid(param, "%s has a part of type %.40q, which is not supported", param, p.Type))
		}
	}
	return m
}

// addTo reports whether the part is of a known kind.
func (p *part) addTo(m *dialogue.Message, param string, at int) bool {
	switch p.Type {
	case "reasoning", "reasoning_text", "summary_text", "thinking", "redacted_thinking":
	case "refusal":
		m.AddText(p.Refusal)
	case "encrypted_content":
		m.AddText(p.Encrypted)
	case "text", "input_text", "output_text":
		m.AddText(*cmp.Or(p.Text, new("")))
	case "image_url", "input_image", "file", "input_file", "computer_screenshot":
		if file, err := p.attachment(fmt.Sprintf("%s[%d]", param, at)); err != nil {
			m.LeaveOut(cmp.Or(p.remoteURL(), "a file"), err)
		} else {
			m.Files = append(m.Files, file)
		}
	default:
		if p.Text == nil || m.Role == dialogue.RoleTool && p.Type == "" {
			return false
		}
		m.AddText(*p.Text)
	}
	return true
}

func (p *part) imageURL() (url string, ok bool) {
	var image struct{ URL string }
	ok = !isSet(p.ImageURL) || json.Unmarshal(p.ImageURL, &image) == nil || json.Unmarshal(p.ImageURL, &image.URL) == nil
	return image.URL, ok
}

func (p *part) remoteURL() string {
	url, _ := p.imageURL()
	if url = cmp.Or(url, p.FileURL); strings.HasPrefix(url, "http") {
		return url
	}
	return ""
}

type filePart struct {
	FileID   string `json:"file_id"`
	FileData string `json:"file_data"`
	FileURL  string `json:"file_url"`
	Filename string `json:"filename"`
}

func (p *part) attachment(param string) (dialogue.Attachment, error) {
	file := *cmp.Or(p.File, &p.filePart)
	imageURL, ok := p.imageURL()
	if !ok {
		return dialogue.Attachment{}, errcode.Invalid(param, "%s.image_url must be a string, or an object with url", param)
	}
	a := dialogue.Attachment{ID: file.FileID, Name: file.Filename}
	if !strings.Contains(p.Type, "file") {
		a.Name = cmp.Or(a.Name, "image")
	}
	source := cmp.Or(imageURL, file.FileURL, file.FileData)
	rest, isDataURL := strings.CutPrefix(source, "data:")
	switch {
	case a.ID != "":
	case source == "":
		return a, errcode.Invalid(param, "%s has no data and no file_id", param)
	case isDataURL:
		kind, data, found := strings.Cut(rest, ",")
		if !found {
			return a, errcode.Invalid(param, "%s has a data: URL with no comma before its data", param)
		}
		a.Data = data
		a.MediaType, a.IsBase64 = strings.CutSuffix(kind, ";base64")
	case source == file.FileData && !strings.Contains(source, ":"):
		a.Data, a.IsBase64 = source, true
	default:
		return a, dialogue.RemoteURL(param)
	}
	return a, nil
}

func unsupported(param, what string) error {
	return errcode.Invalid(param, "%s is not supported: the site has no such option, and ignoring it would change your request; leave it out", what)
}

func isSet(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }
