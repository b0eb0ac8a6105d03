package dialogue

import (
	"encoding/json"
	"slices"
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
	// RoleInstruction is system text that is typed once, in its place. Like all system text, it is not compared.
	RoleInstruction = "instruction"
)

const (
	userLabel = "User"
	// The site needs some text to send.
	onlyFiles = "See the attached."
)

// Message is one message of any API. One with no role only carries its Faults.
type Message struct {
	Role  string
	Text  string
	Files []Attachment
	Calls []contract.Call
	// CallID names the call that a tool message answers.
	CallID string
	// Standing marks system text that has a field of its own in the request, and is never a turn.
	Standing bool
	// Faults are the parts that could not be converted.
	Faults []error

	answers numberedCall
	// newest marks the message that the user has just written, which is sent exactly or not at all.
	newest bool
	// texts are the parts that AddText was given, until Ask.Add joins them.
	texts []string
}

// Parts splits a message's content. Anything but a list is one part, and null is none.
func Parts(content json.RawMessage) (parts []json.RawMessage, isList bool) {
	if isList = len(content) > 0 && content[0] == '[' && json.Unmarshal(content, &parts) == nil; !isList {
		parts = []json.RawMessage{content}
	}
	return slices.DeleteFunc(parts, func(part json.RawMessage) bool { return len(part) == 0 || string(part) == "null" }), isList
}

// AddText adds one part of the message's text.
func (m *Message) AddText(text string) { m.texts = append(m.texts, text) }

// IsEmpty reports whether the message has nothing to type or attach.
func (m *Message) IsEmpty() bool {
	return strings.TrimSpace(m.Text+strings.Join(m.texts, "")) == "" && len(m.Files) == 0 && len(m.Calls) == 0
}

// Add appends a message to the request.
func (a *Ask) Add(m Message) {
	if len(a.Messages) == maxMessages {
		a.tooManyMessages = true
		return
	}
	m.Text, m.texts = m.Text+strings.Join(m.texts, "\n"), nil
	a.Messages = append(a.Messages, m)
}

// JoinAnswers makes one message of an answer that came back in several pieces.
func (a *Ask) JoinAnswers() {
	var joined []Message
	open := -1
	for _, m := range a.Messages {
		switch {
		case m.Role == RoleAssistant && open >= 0:
			answer := &joined[open]
			answer.Calls, answer.Faults = append(answer.Calls, m.Calls...), append(answer.Faults, m.Faults...)
		case m.Role == RoleAssistant:
			open, joined = len(joined), append(joined, m)
		case m.Role == "":
			joined = append(joined, m)
		default:
			open, joined = -1, append(joined, m)
		}
		if m.Role == RoleAssistant && m.Text != "" {
			joined[open].AddText(m.Text)
			joined[open].Text = ""
		}
	}
	a.Messages = nil
	for _, m := range joined {
		a.Add(m)
	}
}

// identity leaves out a call's id and arguments, because clients rewrite both.
func (m *Message) identity() string {
	if m.Role == RoleAssistant {
		fields := []string{history.AnswerIdentity(m.Text)}
		for _, call := range m.Calls {
			fields = append(fields, call.Name)
		}
		return strings.Join(fields, "\x00")
	}
	fields := []string{m.Role, "", strings.TrimSpace(m.Text)}
	for _, file := range m.Files {
		fields = append(fields, file.identity())
	}
	return strings.Join(fields, "\x00")
}

func identities(messages []Message) (all []string) {
	for _, m := range messages {
		if m.Role != RoleInstruction {
			all = append(all, m.identity())
		}
	}
	return all
}

func labelOf(role string) string {
	switch role {
	case RoleTool:
		return contract.ResultsLabel
	case RoleAssistant:
		return "Assistant"
	}
	return userLabel
}

// typed is the message as the site gets it.
func (m *Message) typed() string {
	switch {
	case m.Role == RoleTool:
		output := m.Text
		if len(m.Files) > 0 {
			output = strings.TrimSpace(output + "\n" + onlyFiles)
		}
		return contract.Result(m.answers.Call, m.answers.number, output)
	case m.Role == RoleAssistant:
		lines := []string{typable(m.Text)}
		for _, call := range m.Calls {
			lines = append(lines, call.Written())
		}
		return strings.TrimPrefix(strings.Join(lines, "\n"), "\n")
	case strings.TrimSpace(m.Text) == "" && len(m.Files) > 0:
		return onlyFiles
	case m.newest:
		return m.Text
	}
	return typable(m.Text)
}

// exchanges puts messages of one speaker in a row under one label.
func exchanges(messages []Message) (all []turn.Exchange) {
	for start := 0; start < len(messages); {
		var texts []string
		speaker := labelOf(messages[start].Role)
		for ; start < len(messages) && labelOf(messages[start].Role) == speaker; start++ {
			texts = append(texts, messages[start].typed())
		}
		separator := "\n\n"
		if speaker == contract.ResultsLabel {
			separator = "\n"
		}
		all = append(all, turn.Exchange{Speaker: speaker, Text: strings.Join(texts, separator)})
	}
	return all
}

// joinLatest joins the new messages into one. Its speaker is "" if they are all the user's.
func joinLatest(latest []Message) (speaker, text string) {
	all := exchanges(latest)
	if len(all) == 1 && all[0].Speaker == userLabel {
		return "", all[0].Text
	}
	lines := []string{all[0].Text}
	for _, next := range all[1:] {
		lines = append(lines, "["+next.Speaker+"]", next.Text)
	}
	return all[0].Speaker, strings.Join(lines, "\n")
}
