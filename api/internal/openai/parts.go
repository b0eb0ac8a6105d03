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
	Text     string          `json:"text"`
	Refusal  string          `json:"refusal"`
	ImageURL json.RawMessage `json:"image_url"`
	File     *filePart       `json:"file"`
	filePart
}

func parseMessage(param, role string, content json.RawMessage) (dialogue.Message, error) {
	m := dialogue.Message{Role: role}
	switch role {
	case "developer":
		m.Role = dialogue.RoleSystem
	case dialogue.RoleSystem, dialogue.RoleUser, dialogue.RoleAssistant, dialogue.RoleTool:
	default:
		return m, errcode.Invalid(param+".role", "%s has the role %.40q, which is not supported", param, role)
	}
	if len(content) == 0 || json.Unmarshal(content, &m.Text) == nil {
		return m, nil
	}
	param += ".content"
	var parts []part
	if json.Unmarshal(content, &parts) != nil {
		return m, errcode.Invalid(param, "%s must be a string or a list of parts", param)
	}
	var texts []string
	for i, p := range parts {
		switch p.Type {
		case "text", "input_text", "output_text", "refusal":
			texts = append(texts, p.Text+p.Refusal)
		case "image_url", "input_image", "file", "input_file":
			file, err := p.attachment(fmt.Sprintf("%s[%d]", param, i))
			if err != nil {
				return m, err
			}
			m.Files = append(m.Files, file)
		default:
			return m, errcode.Invalid(param, "%s has a part of type %.40q, which is not supported", param, p.Type)
		}
	}
	m.Text = strings.Join(texts, "\n")
	return m, nil
}

type filePart struct {
	FileID   string `json:"file_id"`
	FileData string `json:"file_data"`
	FileURL  string `json:"file_url"`
	Filename string `json:"filename"`
}

func (p *part) attachment(param string) (dialogue.Attachment, error) {
	file := *cmp.Or(p.File, &p.filePart)
	var image struct{ URL string }
	if isSet(p.ImageURL) && json.Unmarshal(p.ImageURL, &image.URL) != nil && json.Unmarshal(p.ImageURL, &image) != nil {
		return dialogue.Attachment{}, errcode.Invalid(param, "%s.image_url must be a string, or an object with url", param)
	}
	a := dialogue.Attachment{ID: file.FileID, Name: file.Filename}
	if strings.Contains(p.Type, "image") {
		a.Name = cmp.Or(a.Name, "image")
	}
	source := cmp.Or(image.URL, file.FileURL, file.FileData)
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
		return a, errcode.Invalid(param, "%s is a remote URL, which the daemon does not fetch; "+
			"send the bytes as a data: URL, or upload them with POST /v1/files and give the file_id", param)
	}
	return a, nil
}

func unsupported(param, what string) error {
	return errcode.Invalid(param, "%s is not supported: the site has no such option, and ignoring it would change your request; leave it out", what)
}

func isSet(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }
