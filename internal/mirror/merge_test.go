package mirror

import (
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/chatgpt"
)

// copyOf makes a copy from words such as "q1" for a prompt and "a1:text" for an answer.
func copyOf(source Source, second float64, messages string) Conversation {
	c := Conversation{Summary: Summary{Source: source, Updated: time.UnixMicro(int64(1e6 * second))}}
	for word := range strings.FieldsSeq(messages) {
		id, _, _ := strings.Cut(word, ":")
		c.Messages = append(c.Messages, chatgpt.Message{ID: id, Role: map[byte]string{'q': "user", 'a': "assistant"}[id[0]], Text: word})
	}
	return c
}

func TestWhichCopyIsKept(t *testing.T) {
	for name, c := range map[string]struct {
		held, arrived Conversation
		want          string
	}{
		"an older export":                  {copyOf(FromSite, 2, "q1 a1"), copyOf(FromImport, 1, "q1 a1 q2 a2"), ""},
		"an export of the same moment":     {copyOf(FromSite, 2, "q1 a1"), copyOf(FromImport, 2.0004, "q1 a1:longer"), ""},
		"the same export":                  {copyOf(FromImport, 2, "q1 a1"), copyOf(FromImport, 2, "q1 a1"), ""},
		"a fuller export of that moment":   {copyOf(FromImport, 2, "q1"), copyOf(FromImport, 2, "q1 a1"), "q1 a1"},
		"a newer export lacks a picture":   {copyOf(FromSite, 1, "q1 a0:picture a1"), copyOf(FromImport, 2, "q1 a1 q2 a2"), "q1 a0:picture a1 q2 a2"},
		"a newer export lacks some text":   {copyOf(FromSite, 1, "q1 a1:sources"), copyOf(FromImport, 2, "q1 a1 q2"), "q1 a1:sources q2"},
		"a newer export of another branch": {copyOf(FromSite, 1, "q1 a1:long q2 a2"), copyOf(FromImport, 2, "q1 a3"), "q1 a3"},
		"a newer export with nothing":      {copyOf(FromSite, 1, "q1 a1"), copyOf(FromImport, 2, ""), ""},
		"a read of the same moment":        {copyOf(FromImport, 2, "q1"), copyOf(FromSite, 2, "q1 a1"), "q1 a1"},
		"an older read":                    {copyOf(FromSite, 2, "q1 a1 q2"), copyOf(FromSite, 1, "q1 a1"), ""},
		"a read that lacks our turn":       {copyOf(FromTurn, 2, "q1 a1 q2 a2"), copyOf(FromSite, 1, "q1 a1"), ""},
		"a read, when our clock is ahead":  {copyOf(FromTurn, 9, "q1 a1"), copyOf(FromSite, 1, "q1 a1:saved"), "q1 a1:saved"},
		"a turn, when our clock is behind": {copyOf(FromSite, 9, "q1 a1"), copyOf(FromTurn, 1, "q1 a1 q2 a2"), "q1 a1 q2 a2"},
	} {
		var got []string
		if merged, replace := Merge(c.held, c.arrived); replace {
			for _, m := range merged.Messages {
				got = append(got, m.Text)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAccountsDifferOnlyByWhatBothKnow(t *testing.T) {
	mine := Account{ID: "user-A", Email: "a@example.com", Workspace: "home"}
	for other, want := range map[Account]bool{
		{}: true, {ID: "user-A", Email: "new@example.com"}: true, {Email: "A@example.com"}: true,
		{ID: "user-B"}: false, {Email: "b@example.com"}: false, {ID: "user-A", Workspace: "work"}: false,
	} {
		if mine.MayBe(other) != want {
			t.Errorf("%#v: want %v", other, want)
		}
	}
}
