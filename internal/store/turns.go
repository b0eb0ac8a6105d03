package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"chatgpt-web2api/internal/bridge"
)

// AddTurn implements bridge.Journal.
func (s *Store) AddTurn(turn bridge.Turn) error {
	draft := bridge.DraftDigest(turn.Prompt)
	return wrap("journal a turn", s.transact(func(tx *sql.Tx) error {
		dialogue, err := dialogueOf(tx, &turn)
		if err != nil {
			return err
		}
		if _, err := tx.Exec("DELETE FROM turns WHERE operation_id = ?", turn.OperationID); err != nil {
			return err
		}
		if _, err := tx.Exec("INSERT INTO turns (operation_id, fingerprint, session, draft_digest) VALUES (?, ?, ?, ?)",
			turn.OperationID, turn.Fingerprint, turn.Session, draft); err != nil {
			return err
		}
		if _, err := tx.Exec("INSERT INTO prompts VALUES (?, ?)", turn.OperationID, turn.Prompt); err != nil {
			return err
		}
		if err := addDialogue(tx, dialogue); err != nil {
			return err
		}
		return updateTurn(tx, turn)
	}))
}

// SaveTurn implements bridge.Journal.
func (s *Store) SaveTurn(turn bridge.Turn) error {
	return wrap("journal a turn", s.transact(func(tx *sql.Tx) error { return updateTurn(tx, turn) }))
}

// Reword implements bridge.Journal.
func (s *Store) Reword(turn bridge.Turn) error {
	draft := bridge.DraftDigest(turn.Prompt)
	return wrap("journal a turn", s.transact(func(tx *sql.Tx) error {
		if _, err := tx.Exec("UPDATE prompts SET text = ? WHERE operation_id = ?", turn.Prompt, turn.OperationID); err != nil {
			return err
		}
		if _, err := tx.Exec("UPDATE turns SET draft_digest = ? WHERE operation_id = ?", draft, turn.OperationID); err != nil {
			return err
		}
		return updateTurn(tx, turn)
	}))
}

func updateTurn(tx *sql.Tx, turn bridge.Turn) error {
	record, err := json.Marshal(turn)
	if err != nil {
		return err
	}
	ended := turn.Status.Ended()
	settledAt := sql.NullInt64{Int64: turn.Times.Ended.UnixMilli(), Valid: ended && !turn.Holds()}
	_, err = tx.Exec(`UPDATE turns SET status = ?, conversation_id = ?, prompt_id = ?, reached = ?, settled_at = ?, record = ?
		WHERE operation_id = ?`,
		string(turn.Status), turn.ConversationID, turn.PromptID, !ended || turn.Sent != bridge.SentNo, settledAt, string(record),
		turn.OperationID)
	return err
}

// Turns implements bridge.Journal.
func (s *Store) Turns(query bridge.TurnQuery) ([]bridge.Turn, error) {
	conditions, args := []string{"1"}, []any{}
	for _, filter := range []struct{ condition, value string }{
		{"operation_id = ?", query.OperationID},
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
	if query.Unsettled {
		conditions = append(conditions, "settled_at IS NULL")
	}
	if query.Reached {
		conditions = append(conditions, "reached")
	}
	limit := query.Limit
	if limit == 0 {
		limit = -1
	}
	turns, err := collect(s, scanTurn,
		"SELECT record FROM turns WHERE "+strings.Join(conditions, " AND ")+" ORDER BY seq DESC LIMIT ?", append(args, limit)...)
	return turns, wrap("read turns", err)
}

func scanTurn(rows *sql.Rows) (turn bridge.Turn, err error) {
	var record sql.RawBytes
	if err := rows.Scan(&record); err != nil {
		return turn, err
	}
	err = json.Unmarshal(record, &turn)
	return turn, err
}

// Prompt implements bridge.Journal.
func (s *Store) Prompt(operationID string) (string, error) {
	var text string
	err := s.db.QueryRow("SELECT text FROM prompts WHERE operation_id = ?", operationID).Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		return "", bridge.ErrNoTurn
	}
	return text, wrap("read a prompt", err)
}

// PruneTurns implements bridge.Journal.
func (s *Store) PruneTurns(before time.Time) error {
	_, err := s.db.Exec("DELETE FROM turns WHERE settled_at < ?", before.UnixMilli())
	return wrap("prune turns", err)
}
