package mirrordb

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirror/words"
)

const (
	defaultHits = 10
	roleUser    = "user"
	roleAnswer  = "assistant"
)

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
		skip := q.Offset
		for seq, err := range t.candidates(q, terms) {
			if err != nil {
				return mirror.Results{}, err
			}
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

// candidates asks first for only the best, which are nearly always enough and much faster to sort.
func (t *tx) candidates(q mirror.Query, terms words.Terms) iter.Seq2[int64, error] {
	return func(yield func(int64, error) bool) {
		best := q.Offset + q.Limit + 100
		for _, window := range [][2]int{{best, 0}, {-1, best}} {
			seqs, err := t.ranked(q, terms, window[0], window[1])
			if err != nil {
				yield(0, err)
				return
			}
			if slices.ContainsFunc(seqs, func(seq int64) bool { return !yield(seq, nil) }) || len(seqs) < best {
				return
			}
		}
	}
}

func (t *tx) ranked(q mirror.Query, terms words.Terms, limit, offset int) ([]int64, error) {
	// A chat's update time can be missing, or a little before its last message's.
	const filters = "?1 IN ('', gizmo_id) AND (updated = 0 OR updated >= ?2)"
	since := int64(math.MinInt64)
	if !q.Since.IsZero() {
		since = q.Since.Add(-time.Hour).UnixMicro()
	}
	match := terms.Expression()
	if match == "" {
		return collect(t, scanValue[int64], "SELECT seq FROM conversations WHERE "+filters+" ORDER BY updated DESC, seq LIMIT ?3 OFFSET ?4", q.GizmoID, since, limit, offset)
	}
	if q.Role != "" {
		match = q.Role + " : (" + match + ")"
	}
	// A word in the title counts as ten in the text.
	return collect(t, scanValue[int64], "SELECT seq FROM words CROSS JOIN conversations ON seq = words.rowid WHERE words MATCH ?5 AND "+filters+
		" ORDER BY bm25(words, 10, 1, 1), updated DESC, seq LIMIT ?3 OFFSET ?4", q.GizmoID, since, limit, offset, match)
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
