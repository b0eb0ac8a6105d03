package dialogue

import (
	"slices"
	"strings"
)

// divide separates the system messages, the messages that the site may already
// have, and the new ones. The results are copies.
func (a *Ask) divide() (system, earlier, latest []Message) {
	messages := slices.DeleteFunc(slices.Clone(a.Messages), func(m Message) bool {
		return m.Role == "" || (m.Role == RoleSystem || m.Role == RoleInstruction) && m.IsEmpty()
	})
	// Some clients add the empty message that they are about to fill.
	if last := len(messages) - 1; last >= 0 && messages[last].Role == RoleAssistant && messages[last].IsEmpty() {
		messages = messages[:last]
	}
	markInstructions(messages, a.After != "")
	var said []Message
	for _, m := range messages {
		if m.Role == RoleSystem {
			system = append(system, m)
		} else {
			said = append(said, m)
		}
	}
	pairResults(said)
	if a.After != "" {
		// All of the input is new, except for an echo of the previous answer.
		if len(said) > 0 && said[0].Role == RoleAssistant {
			return system, nil, said[1:]
		}
		return system, nil, said
	}
	at := len(said)
	for at > 0 && said[at-1].Role != RoleAssistant {
		at--
	}
	return system, said[:at], said[at:]
}

// markInstructions finds the system messages that are a turn of their own: they
// follow an answer, and nothing else comes before the next answer or the end.
func markInstructions(messages []Message, followsAnswer bool) {
	start := 0
	for end := range len(messages) + 1 {
		if end < len(messages) && messages[end].Role != RoleAssistant {
			continue
		}
		between := messages[start:end]
		if followsAnswer && !slices.ContainsFunc(between, func(m Message) bool { return m.Role != RoleSystem }) {
			for i := range between {
				if !between[i].Standing {
					between[i].Role = RoleInstruction
				}
			}
		}
		start, followsAnswer = end+1, true
	}
}

// newSystem returns the system messages since the last answer.
func (a *Ask) newSystem() (system []Message) {
	for _, m := range slices.Backward(a.Messages) {
		if m.Role == RoleAssistant {
			break
		} else if m.Role == RoleSystem {
			system = append(system, m)
		}
	}
	slices.Reverse(system)
	return system
}

func systemText(system []Message) string {
	var texts []string
	for _, m := range system {
		if strings.TrimSpace(m.Text) != "" {
			texts = append(texts, m.Text)
		}
	}
	return typable(strings.Join(texts, "\n"))
}
