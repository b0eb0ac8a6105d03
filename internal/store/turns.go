package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// AddTurn implements engine.Journal.
func (s *Store) AddTurn(t turn.Turn) error {
	return s.wrap("save a turn", s.transact(func(tx *sql.Tx) error { return addTurn(tx, t) }))
}

func addTurn(tx *sql.Tx, t turn.Turn) error {
	history, err := historyOf(tx, &t)
	if err != nil {
		return err
	}
	if _, err := tx.Exec("DELETE FROM turns WHERE operation_id = ?", t.OperationID); err != nil {
		return err
	}
	if _, err := tx.Exec("INSERT INTO turns (operation_id, fingerprint, session, draft_digest) VALUES (?, ?, ?, ?)",
		t.OperationID, t.Fingerprint, t.Session, turn.DraftDigest(t.Prompt)); err != nil {
		return err
	}
	if _, err := tx.Exec("INSERT INTO prompts VALUES (?, ?)", t.OperationID, t.Prompt); err != nil {
		return err
	}
	if err := addHistory(tx, history); err != nil {
		return err
	}
	return updateTurn(tx, t)
}

// turnWrite is the turns that one transaction will update.
type turnWrite struct {
	turns []turn.Turn
	done  chan struct{}
	err   error
}

// SaveTurn implements engine.Journal. Turns that arrive while the database is busy are written
// together, so that cancelling thousands does not wait for the disk thousands of times.
func (s *Store) SaveTurn(t turn.Turn) error {
	s.mu.Lock()
	write, first := s.nextWrite, s.nextWrite == nil
	if first {
		write = &turnWrite{done: make(chan struct{})}
		s.nextWrite = write
	}
	write.turns = append(write.turns, t)
	s.mu.Unlock()
	if !first {
		<-write.done
		return write.err
	}
	defer close(write.done)
	takeNoMore := sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.nextWrite = nil
	})
	defer takeNoMore()
	write.err = s.wrap("save a turn", s.transact(func(tx *sql.Tx) error {
		takeNoMore()
		for _, t := range write.turns {
			if err := updateTurn(tx, t); err != nil {
				return err
			}
		}
		return nil
	}))
	return write.err
}

// SaveTurnAndPrompt implements engine.Journal.
func (s *Store) SaveTurnAndPrompt(t turn.Turn) error {
	draft := turn.DraftDigest(t.Prompt)
	return s.wrap("save a turn", s.transact(func(tx *sql.Tx) error {
		if _, err := tx.Exec("UPDATE prompts SET text = ? WHERE operation_id = ?", t.Prompt, t.OperationID); err != nil {
			return err
		}
		if _, err := tx.Exec("UPDATE turns SET draft_digest = ? WHERE operation_id = ?", draft, t.OperationID); err != nil {
			return err
		}
		return updateTurn(tx, t)
	}))
}

func updateTurn(tx *sql.Tx, t turn.Turn) error {
	record, err := json.Marshal(t)
	if err != nil {
		return err
	}
	ended := t.Status.Ended()
	settledAt := sql.NullInt64{Int64: t.Times.Ended.UnixMilli(), Valid: ended && !t.BlocksConversation()}
	_, err = tx.Exec(`UPDATE turns SET status = ?, conversation_id = ?, prompt_id = ?, reached = ?, settled_at = ?, record = ?
		WHERE operation_id = ?`,
		string(t.Status), t.ConversationID, t.PromptID, !ended || t.Sent != errcode.SentNo, settledAt, string(record),
		t.OperationID)
	return err
}

// Turns implements engine.Journal.
func (s *Store) Turns(query turn.Query) ([]turn.Turn, error) {
	conditions, args := []string{"1"}, []any{}
	for _, filter := range []struct{ condition, value string }{
		{"operation_id = ?", query.OperationID},
		{"instr(operation_id, ?) = 1", query.IDPrefix},
		{"fingerprint = ?", query.Fingerprint},
		{"session = ?", query.Session},
		{"conversation_id = ?", query.ConversationID},
		{"prompt_id = ?", query.PromptID},
		{"draft_digest = ?", query.DraftDigest},
		{"status = ?", string(query.Status)},
		{"seq < (SELECT seq FROM turns WHERE operation_id = ?)", query.Before},
	} {
		if filter.value != "" {
			conditions, args = append(conditions, filter.condition), append(args, filter.value)
		}
	}
	if query.Unresolved {
		conditions = append(conditions, "settled_at IS NULL")
	}
	order := "seq DESC"
	if query.Resolved {
		conditions, order = append(conditions, "settled_at IS NOT NULL"), "settled_at DESC, seq DESC"
	}
	if query.NoBatches {
		conditions = append(conditions, "session NOT IN (SELECT id FROM batches)")
	}
	if query.MaybeSent {
		conditions = append(conditions, "reached")
	}
	limit := query.Limit
	if limit == 0 {
		limit = -1
	}
	turns, err := collect(s, s.scanTurn,
		selectTurns+strings.Join(conditions, " AND ")+" ORDER BY "+order+" LIMIT ?", append(args, limit)...)
	return turns, s.wrap("read turns", err)
}

const selectTurns = `SELECT record, operation_id, fingerprint, session, status, conversation_id, prompt_id, reached, settled_at
	FROM turns WHERE `

// scanTurn decodes a turn's record. If that is unreadable, it rebuilds what it can from the
// other columns, so that a retry with the same id is not sent as a new turn.
func (s *Store) scanTurn(rows *sql.Rows) (turn.Turn, error) {
	var (
		record    sql.RawBytes
		maybeSent bool
		settledAt sql.NullInt64
		t         turn.Turn
	)
	rebuilt := turn.Turn{Damaged: true, Sent: errcode.SentNo}
	if err := rows.Scan(&record, &rebuilt.OperationID, &rebuilt.Fingerprint, &rebuilt.Session, &rebuilt.Status,
		&rebuilt.ConversationID, &rebuilt.PromptID, &maybeSent, &settledAt); err != nil {
		return t, err
	}
	if json.Unmarshal(record, &t) == nil && t.OperationID == rebuilt.OperationID && t.Status == rebuilt.Status {
		return t, nil
	}
	s.noteUnreadable("turn", rebuilt.OperationID)
	rebuilt.Digest = rebuilt.Fingerprint
	if maybeSent {
		rebuilt.Status, rebuilt.Sent, rebuilt.Dismissed = turn.Unknown, errcode.SentUnknown, settledAt.Valid
	}
	if settledAt.Valid {
		rebuilt.Times.Ended = time.UnixMilli(settledAt.Int64)
	}
	rebuilt.Error = rebuilt.Describe(errcode.StorageDamaged.Errorf("this turn's record in %s cannot be read", FileName))
	rebuilt.Error.Next = errcode.OutcomeUnknown.Next()
	return rebuilt, nil
}

// Prompt implements engine.Journal.
func (s *Store) Prompt(operationID string) (string, error) {
	var text string
	err := s.reader.QueryRow("SELECT text FROM prompts WHERE operation_id = ?", operationID).Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		return "", turn.ErrNotFound
	}
	return text, s.wrap("read a prompt", err)
}

// PruneTurns implements engine.Journal.
func (s *Store) PruneTurns(before time.Time) error {
	_, err := s.db.Exec("DELETE FROM turns WHERE settled_at < ?1; DELETE FROM batches WHERE ended_at < ?1", before.UnixMilli())
	return s.wrap("prune turns", err)
}
