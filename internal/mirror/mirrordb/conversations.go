package mirrordb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/mirror"
)

const summaryColumns = "seq, id, title, gizmo_id, created, updated, archived, pinned, deleted, source, checked"

// stored is a row of the table of conversations.
type stored struct {
	seq int64
	mirror.Summary
}

func scanStored(rows *sql.Rows, s *stored) error {
	var created, updated, checked int64
	err := rows.Scan(&s.seq, &s.ID, &s.Title, &s.GizmoID, &created, &updated, &s.Archived, &s.Pinned, &s.Deleted, &s.Source, &checked)
	s.Created, s.Updated, s.Checked = moment(created), moment(updated), moment(checked)
	return err
}

// find returns the conversation whose id or seq is the value.
func (t *tx) find(column string, value any) (stored, error) {
	found, err := collect(t, scanStored, "SELECT "+summaryColumns+" FROM conversations WHERE "+column+" = ?", value)
	if err != nil || len(found) == 0 {
		return stored{}, cmp.Or(err, mirror.ErrNotHeld)
	}
	return found[0], nil
}

// save writes the row. A seq of 0 makes a new one.
func (t *tx) save(s *stored) error {
	return t.row("INSERT OR REPLACE INTO conversations ("+summaryColumns+") VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING seq",
		s.seq, s.ID, s.Title, s.GizmoID, micros(s.Created), micros(s.Updated), s.Archived, s.Pinned, s.Deleted, string(s.Source), micros(s.Checked)).Scan(&s.seq)
}

// Put implements mirror.Store.
func (d *DB) Put(ctx context.Context, conversations ...mirror.Conversation) ([]mirror.Outcome, error) {
	outcomes := make([]mirror.Outcome, len(conversations))
	return outcomes, d.write(ctx, func(t *tx) (err error) {
		changed := map[int64]indexed{}
		for i, c := range conversations {
			if outcomes[i], err = t.put(c, changed); err != nil {
				return fmt.Errorf("store conversation %.80q: %w", c.ID, err)
			}
		}
		return t.index(changed)
	})
}

// put adds to changed what has to be indexed.
func (t *tx) put(c mirror.Conversation, changed map[int64]indexed) (mirror.Outcome, error) {
	if c.ID == "" {
		return 0, errors.New("it has no id")
	}
	if removed, err := t.isRemoved(c.ID); err != nil || removed || c.Temporary {
		return mirror.Ignored, err
	}
	outcome := mirror.Added
	row, err := t.find("id", c.ID)
	if err != nil && !errors.Is(err, mirror.ErrNotHeld) {
		return 0, err
	}
	var held []chatgpt.Message
	if err == nil {
		if held, err = t.messages(row.seq); err != nil {
			return 0, err
		}
		var replace bool
		if c, replace = mirror.Merge(mirror.Conversation{Summary: row.Summary, Messages: held}, c); !replace {
			return mirror.Kept, nil
		}
		outcome = mirror.Replaced
	}
	same := 0
	for same < min(len(held), len(c.Messages)) && sameMessage(held[same], c.Messages[same]) {
		same++
	}
	unchanged := outcome == mirror.Replaced && row.Title == c.Title && same == len(held) && same == len(c.Messages)
	row.Summary = c.Summary
	if err := t.save(&row); err != nil || unchanged {
		return outcome, err
	}
	changed[row.seq] = indexed{c.Title, c.Messages}
	return outcome, t.saveMessages(row, c.Messages, same)
}

func (t *tx) isRemoved(id string) (removed bool, err error) {
	err = t.row("SELECT EXISTS (SELECT 1 FROM removed WHERE id = ?)", id).Scan(&removed)
	return removed, err
}

// Get implements mirror.Store.
func (d *DB) Get(ctx context.Context, id string) (mirror.Conversation, error) {
	return read(ctx, d, func(t *tx) (mirror.Conversation, error) {
		row, err := t.find("id", id)
		if err != nil {
			return mirror.Conversation{}, err
		}
		messages, err := t.messages(row.seq)
		return mirror.Conversation{Summary: row.Summary, Messages: messages}, err
	})
}

// List implements mirror.Store.
func (d *DB) List(ctx context.Context, q mirror.ListQuery) (page []mirror.Summary, total int, err error) {
	const matching = ` FROM conversations WHERE ?1 IN ('', gizmo_id) AND archived = coalesce(?2, archived)
		AND deleted = coalesce(?3, deleted) AND NOT (?4 AND gizmo_id GLOB 'g-p-*')`
	filters := []any{q.GizmoID, q.Archived, q.Deleted, q.OutsideProjects}
	rows, err := read(ctx, d, func(t *tx) ([]stored, error) {
		if err := t.row("SELECT count(*)"+matching, filters...).Scan(&total); err != nil {
			return nil, err
		}
		return collect(t, scanStored, "SELECT "+summaryColumns+matching+" ORDER BY updated DESC, seq DESC LIMIT ?5 OFFSET ?6",
			slices.Concat(filters, []any{cmp.Or(q.Limit, -1), q.Offset})...)
	})
	for _, row := range rows {
		page = append(page, row.Summary)
	}
	return page, total, err
}

// Summaries implements mirror.Store.
func (d *DB) Summaries(ctx context.Context, ids ...string) (map[string]mirror.Summary, error) {
	return read(ctx, d, func(t *tx) (map[string]mirror.Summary, error) {
		held := map[string]mirror.Summary{}
		for _, id := range ids {
			if row, err := t.find("id", id); err == nil {
				held[id] = row.Summary
			} else if !errors.Is(err, mirror.ErrNotHeld) {
				return nil, err
			}
		}
		return held, nil
	})
}

// Amend implements mirror.Store.
func (d *DB) Amend(ctx context.Context, changes ...mirror.Change) error {
	return d.write(ctx, func(t *tx) error {
		for _, change := range changes {
			if err := t.amend(change); err != nil && !errors.Is(err, mirror.ErrNotHeld) {
				return err
			}
		}
		return nil
	})
}

func (t *tx) amend(c mirror.Change) error {
	row, err := t.find("id", c.ID)
	if err != nil {
		return err
	}
	before := row
	row.Title, row.GizmoID = *cmp.Or(c.Title, &row.Title), *cmp.Or(c.GizmoID, &row.GizmoID)
	row.Archived, row.Pinned, row.Deleted = *cmp.Or(c.Archived, &row.Archived), *cmp.Or(c.Pinned, &row.Pinned), *cmp.Or(c.Deleted, &row.Deleted)
	row.Updated, row.Checked = cmp.Or(c.Updated, row.Updated), cmp.Or(c.Checked, row.Checked)
	if err := t.save(&row); err != nil || row.Title == before.Title {
		return err
	}
	messages, err := t.messages(row.seq)
	if err != nil {
		return err
	}
	return t.index(map[int64]indexed{row.seq: {row.Title, messages}})
}

// Remove implements mirror.Store.
func (d *DB) Remove(ctx context.Context, id string) error {
	return d.write(ctx, func(t *tx) error {
		if err := d.removeFilesOf(t, id); err != nil {
			return err
		}
		for _, statement := range []string{
			"DELETE FROM words WHERE rowid = (SELECT seq FROM conversations WHERE id = ?)",
			"DELETE FROM messages WHERE conversation = (SELECT seq FROM conversations WHERE id = ?)",
			"DELETE FROM conversations WHERE id = ?",
			"INSERT OR IGNORE INTO removed VALUES (?)",
		} {
			if err := t.exec(statement, id); err != nil {
				return err
			}
		}
		return nil
	})
}
