package dialogue

import (
	"strings"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/internal/history"
	"chatgpt-web2api/internal/turn"
)

// The roles of a message.
const (
	RoleSystem    = "system"
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
)

const (
	userLabel = "User"
	// The site needs some text to send.
	onlyFiles = "See the attached."
)

// Message is one message of any API.
type Message struct {
	Role  string
	Text  string
	Files []Attachment
	Calls []contract.Call
	// CallID names the call that a tool message answers.
	CallID string
}

// identity leaves out a call's arguments: its id is ours, and clients rewrite
// arguments as they parse them.
func (m *Message) identity() string {
	fields := []string{m.Role, m.CallID, strings.TrimSpace(m.Text)}
	if m.Role == RoleAssistant {
		fields = []string{history.AnswerIdentity(m.Text)}
	}
	for _, call := range m.Calls {
		fields = append(fields, call.ID, call.Name)
	}
	for _, file := range m.Files {
		fields = append(fields, file.identity())
	}
	return strings.Join(fields, "\x00")
}

func identities(messages []Message) (all []string) {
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

func newScript(messages []Message) script {
	s := script{}
	for _, m := range messages {
		for i, call := range m.Calls {
			s[call.ID] = numberedCall{call, i + 1}
		}
	}
	return s
}

func (s script) exchange(m *Message) turn.Exchange {
	switch m.Role {
	case RoleTool:
		call, known := s[m.CallID]
		if !known {
			call.number = CallNumber(m.CallID)
		}
		output := m.Text
		if len(m.Files) > 0 {
			output = strings.TrimSpace(output + "\n" + onlyFiles)
		}
		return turn.Exchange{Speaker: contract.ResultsLabel, Text: contract.Result(call.Call, call.number, output)}
	case RoleAssistant:
		lines := []string{m.Text}
		for _, call := range m.Calls {
			lines = append(lines, call.Written())
		}
		return turn.Exchange{Speaker: "Assistant", Text: strings.TrimPrefix(strings.Join(lines, "\n"), "\n")}
	}
	if strings.TrimSpace(m.Text) == "" && len(m.Files) > 0 {
		return turn.Exchange{Speaker: userLabel, Text: onlyFiles}
	}
	return turn.Exchange{Speaker: userLabel, Text: m.Text}
}

// exchanges puts messages of one speaker in a row under one label.
func (s script) exchanges(messages []Message) (all []turn.Exchange) {
	for start := 0; start < len(messages); {
		var texts []string
		var speaker string
		for role := messages[start].Role; start < len(messages) && messages[start].Role == role; start++ {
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
func (s script) message(latest []Message) (speaker, text string) {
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
