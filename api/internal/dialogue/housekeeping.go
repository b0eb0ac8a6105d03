package dialogue

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"

	"chatgpt-web2api/internal/turn"
)

// Each client's request is known by the opening of its stock prompt and by its
// shape. A reworded prompt is sent like any other.
var (
	openWebUITask = regexp.MustCompile(`(?s)^### Task:\s+` +
		`(?:(Generate a concise,? (?:3-5 word )?title)|(Generate 1-3 broad tags)|Suggest 3-5 relevant follow-up questions)` +
		`.*?### Chat History:\s+<chat_history>(.*)</chat_history>$`)
	openWebUIUser = regexp.MustCompile(`(?m)^USER: (.*)`)
	continueTitle = regexp.MustCompile(`(?s)^Given the following\.\.\. please reply with a title for the chat that is 3-4 words in length[^\n]*\n(.*)`)
)

const (
	opencodeSystem = "You are a title generator. You output ONLY a thread title."
	opencodeAsk    = "Generate a title for this conversation:"

	titleWords = 6
	titleRunes = 40
)

// Housekeeping answers a client's request for a title, tags or follow-up
// suggestions, which is not worth a paced send. For any other it returns nil.
func (a *Ask) Housekeeping() *Answer {
	// A caller that gives a key may ask for the turn later, so the turn must exist.
	if a.Base.Key != "" || len(a.Contract.Tools) > 0 || a.Base.ConversationID != "" || a.After != "" {
		return nil
	}
	return a.answerWith(a.housekeepingText())
}

// answerWith returns nil for no text, or one that does not meet the request's requirements.
func (a *Ask) answerWith(text string) *Answer {
	if text == "" {
		return nil
	}
	reading := a.Contract.Read(text)
	if reading.Fault != nil {
		return nil
	}
	t := turn.Turn{
		OperationID: "local-" + uuid.NewString(), Status: turn.Completed,
		Answer: turn.Answer{Model: turn.LocalModel}, Times: turn.Times{Created: time.Now()},
	}
	answer := &Answer{First: t, Last: t, Local: true, Warnings: a.Warnings}
	answer.Finish(reading)
	return answer
}

func (a *Ask) housekeepingText() string {
	var system string
	var asked []string
	for _, m := range a.Messages {
		switch m.Role {
		case RoleSystem:
			system = cmp.Or(system, m.Text)
		case RoleUser:
			asked = append(asked, strings.TrimSpace(m.Text))
		default:
			return ""
		}
	}
	if len(asked) > 1 && strings.HasPrefix(system, opencodeSystem) && asked[0] == opencodeAsk {
		return titleOf(asked[1])
	}
	if len(asked) != 1 {
		return ""
	}
	if match := continueTitle.FindStringSubmatch(asked[0]); match != nil {
		return titleOf(match[1])
	}
	switch task := openWebUITask.FindStringSubmatch(asked[0]); {
	case task == nil:
		return ""
	case task[1] != "":
		title, _ := json.Marshal(titleOf(subjectOf(task[3]))) // a string always encodes
		return `{"title":` + string(title) + `}`
	case task[2] != "":
		return `{"tags":["General"]}`
	}
	return `{"follow_ups":[]}`
}

// subjectOf is the user's first line in a chat that a prompt quotes, or else the prompt.
func subjectOf(prompt string) string {
	if user := openWebUIUser.FindStringSubmatch(prompt); user != nil {
		return user[1]
	}
	return prompt
}

// titleOf is a text's first few words.
func titleOf(text string) string {
	var words []string
	for word := range strings.FieldsSeq(text) {
		if words = append(words, fmt.Sprintf("%.*s", titleRunes, word)); len(words) == titleWords {
			break
		}
	}
	title := []rune(strings.Join(words, " "))
	return cmp.Or(strings.Trim(string(title[:min(len(title), titleRunes)]), ` "'`), "New chat")
}
