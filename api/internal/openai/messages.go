package openai

import (
	"encoding/json"
	"fmt"
	"strings"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/history"
	"chatgpt-web2api/internal/turn"
)

const (
	roleSystem    = "system"
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"

	userLabel = "User"
	// The site needs some text to send.
	onlyFiles = "See the attached."
)

// message is one message of either API.
type message struct {
	role  string
	text  string
	files []attachment
	calls []contract.Call
	// callID names the call that a tool message answers.
	callID string
}

// part is one piece of a message's content, in either API's spelling.
type part struct {
	Type     string          `json:"type"`
	Text     string          `json:"text"`
	Refusal  string          `json:"refusal"`
	ImageURL json.RawMessage `json:"image_url"`
	File     *filePart       `json:"file"`
	filePart
}

func parseMessage(param, role string, content json.RawMessage) (message, error) {
	m := message{role: role}
	switch role {
	case "developer":
		m.role = roleSystem
	case roleSystem, roleUser, roleAssistant, roleTool:
	default:
		return m, errcode.Invalid(param+".role", "%s has the role %.40q, which is not supported", param, role)
	}
	if len(content) == 0 || json.Unmarshal(content, &m.text) == nil {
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
			m.files = append(m.files, file)
		default:
			return m, errcode.Invalid(param, "%s has a part of type %.40q, which is not supported", param, p.Type)
		}
	}
	m.text = strings.Join(texts, "\n")
	return m, nil
}

// identity leaves out a call's arguments: its id is ours, and clients rewrite
// arguments as they parse them.
func (m *message) identity() string {
	fields := []string{m.role, m.callID, strings.TrimSpace(m.text)}
	if m.role == roleAssistant {
		fields = []string{history.AnswerIdentity(m.text)}
	}
	for _, call := range m.calls {
		fields = append(fields, call.ID, call.Name)
	}
	for _, file := range m.files {
		fields = append(fields, file.identity())
	}
	return strings.Join(fields, "\x00")
}

func identities(messages []message) (all []string) {
	for _, m := range messages {
		all = append(all, m.identity())
	}
	return all
}

// script formats messages for the site. It looks up each call by its id.
type script map[string]numberedCall

type numberedCall struct {
	contract.Call
	number int
}

func newScript(messages []message) script {
	s := script{}
	for _, m := range messages {
		for i, call := range m.calls {
			s[call.ID] = numberedCall{call, i + 1}
		}
	}
	return s
}

func (s script) exchange(m *message) turn.Exchange {
	switch m.role {
	case roleTool:
		call, known := s[m.callID]
		if !known {
			call.number = callNumber(m.callID)
		}
		output := m.text
		if len(m.files) > 0 {
			output = strings.TrimSpace(output + "\n" + onlyFiles)
		}
		return turn.Exchange{Speaker: contract.ResultsLabel, Text: contract.Result(call.Call, call.number, output)}
	case roleAssistant:
		lines := []string{m.text}
		for _, call := range m.calls {
			lines = append(lines, call.Written())
		}
		return turn.Exchange{Speaker: "Assistant", Text: strings.TrimPrefix(strings.Join(lines, "\n"), "\n")}
	}
	if strings.TrimSpace(m.text) == "" && len(m.files) > 0 {
		return turn.Exchange{Speaker: userLabel, Text: onlyFiles}
	}
	return turn.Exchange{Speaker: userLabel, Text: m.text}
}

// exchanges puts messages of one speaker in a row under one label.
func (s script) exchanges(messages []message) (all []turn.Exchange) {
	for start := 0; start < len(messages); {
		var texts []string
		var speaker string
		for role := messages[start].role; start < len(messages) && messages[start].role == role; start++ {
			next := s.exchange(&messages[start])
			speaker, texts = next.Speaker, append(texts, next.Text)
		}
		separator := "\n\n"
		if speaker == contract.ResultsLabel {
			separator = "\n"
		}
		all = append(all, turn.Exchange{Speaker: speaker, Text: strings.Join(texts, separator)})
	}
	return all
}

// message joins the new messages into one. Its speaker is "" if they are all the user's.
func (s script) message(latest []message) (speaker, text string) {
	all := s.exchanges(latest)
	if len(all) == 1 && all[0].Speaker == userLabel {
		return "", all[0].Text
	}
	lines := []string{all[0].Text}
	for _, next := range all[1:] {
		lines = append(lines, "["+next.Speaker+"]", next.Text)
	}
	return all[0].Speaker, strings.Join(lines, "\n")
}
