package store

import (
	"database/sql"
	"errors"

	"chatgpt-web2api/internal/bridge"
)

const selectDialogues = "SELECT operation_id, thread, parent, resent, tail, answer, marks FROM dialogues WHERE "

// Each of these is one walk down an index, in the order wanted.
const (
	dialogueByID      = selectDialogues + "operation_id = ? LIMIT ?"
	dialoguesByTail   = selectDialogues + "tail = ? AND thread = ? ORDER BY unfollowed DESC, seq DESC LIMIT ?"
	dialoguesByThread = selectDialogues + `thread = ?
		AND (SELECT reached FROM turns WHERE turns.operation_id = dialogues.operation_id) ORDER BY seq DESC LIMIT ?`
)

// dialogueOf returns the record to store with a turn. One that is added anew
// after a restart has none in memory, and keeps the one that it had.
func dialogueOf(tx *sql.Tx, turn *bridge.Turn) (*bridge.DialogueRecord, error) {
	if turn.Dialogue.Record != nil {
		return turn.Dialogue.Record, nil
	}
	r := bridge.DialogueRecord{OperationID: turn.OperationID}
	err := tx.QueryRow("SELECT thread, parent, resent, marks, terms FROM dialogues WHERE operation_id = ?", r.OperationID).
		Scan(&r.Thread, &r.Parent, &r.Resent, &r.Marks, &r.Terms)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return &r, err
}

func addDialogue(tx *sql.Tx, record *bridge.DialogueRecord) error {
	if record == nil {
		return nil
	}
	_, err := tx.Exec("INSERT INTO dialogues (operation_id, thread, parent, resent, marks, terms) VALUES (?, ?, ?, ?, ?, ?)",
		record.OperationID, record.Thread, record.Parent, record.Resent, record.Marks, record.Terms)
	return err
}

// Dialogues implements bridge.DialogueJournal.
func (s *Store) Dialogues(query bridge.DialogueQuery) ([]bridge.DialogueRecord, error) {
	statement, args := dialoguesByThread, []any{query.Thread}
	if query.OperationID != "" {
		statement, args = dialogueByID, []any{query.OperationID}
	} else if query.Tail != "" {
		statement, args = dialoguesByTail, []any{query.Tail, query.Thread}
	}
	records, err := collect(s, func(rows *sql.Rows) (r bridge.DialogueRecord, err error) {
		err = rows.Scan(&r.OperationID, &r.Thread, &r.Parent, &r.Resent, &r.Tail, &r.Answer, &r.Marks)
		return r, err
	}, statement, append(args, query.Limit)...)
	return records, wrap("read dialogues", err)
}

// AnswerDialogue implements bridge.DialogueJournal.
func (s *Store) AnswerDialogue(record bridge.DialogueRecord) error {
	return wrap("note an answer", s.transact(func(tx *sql.Tx) error {
		if _, err := tx.Exec("UPDATE dialogues SET unfollowed = 0 WHERE operation_id = ?", record.Parent); err != nil {
			return err
		}
		_, err := tx.Exec("UPDATE dialogues SET tail = ?, answer = ? WHERE operation_id = ?", record.Tail, record.Answer, record.OperationID)
		return err
	}))
}

// DialogueTerms implements bridge.DialogueJournal.
func (s *Store) DialogueTerms(operationID string) (terms []byte, err error) {
	err = s.db.QueryRow("SELECT terms FROM dialogues WHERE operation_id = ?", operationID).Scan(&terms)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return terms, wrap("read a response's terms", err)
}
