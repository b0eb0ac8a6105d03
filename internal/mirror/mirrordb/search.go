package mirrordb

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirror/words"
)

const (
	defaultHits = 10
	roleUser    = "user"
	roleAnswer  = "assistant"
)

// indexed is a conversation's text, under its seq.
type indexed struct {
	seq      int64
	title    string
	messages []chatgpt.Message
}

// index replaces the conversations' words. SQLite writes out its pending words whenever another
// statement intervenes or the seq goes down, so a transaction indexes last, and in order.
func (t *tx) index(entries ...indexed) error {
	slices.SortStableFunc(entries, func(a, b indexed) int { return cmp.Compare(a.seq, b.seq) })
	var title, prompts, answers words.Tokens
	for _, entry := range entries {
		title.Add(entry.title)
		for _, m := range entry.messages {
			if m.Role == roleUser {
				prompts.Add(searchable(m))
			} else {
				answers.Add(searchable(m))
			}
		}
		if err := t.exec("INSERT OR REPLACE INTO words (rowid, title, user, assistant) VALUES (?, ?, ?, ?)", entry.seq, title.Take(), prompts.Take(), answers.Take()); err != nil {
			return err
		}
	}
	return nil
}

// searchable is a message's text with the names of its attachments.
func searchable(m chatgpt.Message) string {
	parts := []string{m.Text}
	for _, file := range m.Attachments {
		parts = append(parts, file.Name)
	}
	return strings.Join(parts, "\n")
}

// Search implements mirror.Store. The index ranks the conversations that may match. Their text
// then decides, because the index knows no punctuation and no message's date.
func (d *DB) Search(ctx context.Context, q mirror.Query) (mirror.Results, error) {
	terms := words.Parse(q.Text[:min(len(q.Text), mirror.MaxQueryBytes)])
	switch {
	case len(terms) == 0 || len(q.Text) > mirror.MaxQueryBytes:
		return mirror.Results{}, errcode.Invalid("query", "the text to look for must have 1 to %d bytes", mirror.MaxQueryBytes)
	case q.Role != "" && q.Role != roleUser && q.Role != roleAnswer:
		return mirror.Results{}, errcode.Invalid("role", "role must be user or assistant; got %.40q", q.Role)
	}
	return read(ctx, d, func(t *tx) (results mirror.Results, err error) {
		candidates, err := t.candidates(q, terms)
		if err != nil {
			return results, err
		}
		skip := q.Offset
		for _, seq := range candidates {
			hit, found, err := t.examine(seq, q, terms)
			switch {
			case err != nil:
				return mirror.Results{}, err
			case !found:
			case skip > 0:
				skip--
			case len(results.Hits) == cmp.Or(q.Limit, defaultHits):
				results.HasMore = true
				return results, nil
			default:
				results.Hits = append(results.Hits, hit)
			}
		}
		return results, nil
	})
}

func (t *tx) candidates(q mirror.Query, terms words.Terms) ([]int64, error) {
	// An update time can be missing, and a chat's messages can be older than the chat if it is a copy.
	const filters = "?1 IN ('', gizmo_id) AND (updated = 0 OR updated >= ?2)"
	since := int64(math.MinInt64)
	if !q.Since.IsZero() {
		since = q.Since.Add(-time.Hour).UnixMicro()
	}
	match := terms.Expression()
	if match == "" {
		return collect(t, scanValue[int64], "SELECT seq FROM conversations WHERE "+filters+" ORDER BY updated DESC", q.GizmoID, since)
	}
	if q.Role != "" {
		match = q.Role + " : (" + match + ")"
	}
	// A word in the title counts as ten in the text.
	return collect(t, scanValue[int64], "SELECT seq FROM words CROSS JOIN conversations ON seq = words.rowid WHERE words MATCH ?3 AND "+filters+
		" ORDER BY bm25(words, 10, 1, 1), updated DESC", q.GizmoID, since, match)
}

// examine reports whether a conversation has every term, and picks the message that has the most.
func (t *tx) examine(seq int64, q mirror.Query, terms words.Terms) (hit mirror.Hit, found bool, err error) {
	row, err := t.find("seq", seq)
	if err != nil {
		return hit, false, err
	}
	messages, err := t.messages(seq)
	if err != nil {
		return hit, false, err
	}
	inPeriod := func(at time.Time) bool {
		return q.Since.IsZero() && q.Until.IsZero() || !at.IsZero() && !at.Before(q.Since) && (q.Until.IsZero() || at.Before(q.Until))
	}
	hit = mirror.Hit{Summary: row.Summary, Written: cmp.Or(row.Updated, row.Created)}
	seen, most, best := make([]bool, len(terms)), 0, row.Title
	written, active := cmp.Or(row.Created, row.Updated), inPeriod(hit.Written)
	for i, m := range messages {
		// A message without a time takes that of the one before it.
		if written = cmp.Or(m.Created, written); !inPeriod(written) || q.Role != "" && m.Role != q.Role {
			continue
		}
		active = true
		if n := terms.Mark(searchable(m), seen); n > most {
			most, best = n, searchable(m)
			hit.MessageID, hit.Role, hit.Index, hit.Written = m.ID, m.Role, i, written
		}
		if most == len(terms) {
			break
		}
	}
	if q.Role == "" && active {
		terms.Mark(row.Title, seen)
	}
	if slices.Contains(seen, false) {
		return hit, false, nil
	}
	hit.Snippet = terms.Snippet(best)
	return hit, true, nil
}
