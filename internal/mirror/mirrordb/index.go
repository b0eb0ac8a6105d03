package mirrordb

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/mirror/words"
)

// indexed is a conversation's text.
type indexed struct {
	title    string
	messages []chatgpt.Message
}

// index replaces the conversations' words, which it is given by seq. SQLite writes out its pending
// words, at some cost, whenever another statement intervenes or the seq goes down. So a transaction
// indexes last, and in order.
func (t *tx) index(entries map[int64]indexed) error {
	seqs := slices.Sorted(maps.Keys(entries))
	for _, seq := range seqs {
		if err := t.exec("DELETE FROM words WHERE rowid = ?", seq); err != nil {
			return err
		}
	}
	var title, prompts, answers words.Tokens
	for _, seq := range seqs {
		entry := entries[seq]
		title.Add(entry.title)
		for _, m := range entry.messages {
			if m.Role == roleUser {
				prompts.Add(searchable(m))
			} else {
				answers.Add(searchable(m))
			}
		}
		if err := t.exec("INSERT INTO words (rowid, title, user, assistant) VALUES (?, ?, ?, ?)", seq, title.Take(), prompts.Take(), answers.Take()); err != nil {
			return err
		}
	}
	return nil
}

// citation matches what the decoder writes for one: links in brackets, or a placeholder.
var citation = regexp.MustCompile(`\((?:\[(?:\\.|[^\]\\\n])*\]\([^()\s]*\)(?:, )?)+\)|\[source not shown\]`)

// searchable is a message's text with the names of its attachments. Citations go last, because
// they can be in the middle of a phrase.
func searchable(m chatgpt.Message) string {
	parts := []string{m.Text}
	if strings.Contains(m.Text, "([") && strings.Contains(m.Text, "](") || strings.Contains(m.Text, "[source not") {
		parts = append([]string{citation.ReplaceAllString(m.Text, " ")}, citation.FindAllString(m.Text, -1)...)
	}
	for _, file := range m.Attachments {
		parts = append(parts, file.Name)
	}
	return strings.Join(parts, "\n")
}
