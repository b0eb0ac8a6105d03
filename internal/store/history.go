package store

import (
	"database/sql"
	"errors"

	"chatgpt-web2api/internal/turn"
)

// The "dialogues" table holds history records. Its name is part of the stored format.
const selectHistories = "SELECT operation_id, thread, parent, resent, tail, answer, marks FROM dialogues WHERE "

// Each of these queries is one index scan, already in the right order.
const (
	historyByID       = selectHistories + "operation_id = ? LIMIT ?"
	historiesByTail   = selectHistories + "tail = ? AND thread = ? ORDER BY unfollowed DESC, seq DESC LIMIT ?"
	historiesByThread = selectHistories + `thread = ?
		AND (SELECT reached FROM turns WHERE turns.operation_id = dialogues.operation_id) ORDER BY seq DESC LIMIT ?`
)

// historyOf returns the history record to store with a turn. A turn that is added again after
// a restart has no record in memory, so it keeps its stored one.
func historyOf(tx *sql.Tx, t *turn.Turn) (*turn.HistoryRecord, error) {
	if t.History.Record != nil {
		return t.History.Record, nil
	}
	r := turn.HistoryRecord{OperationID: t.OperationID}
	err := tx.QueryRow("SELECT thread, parent, resent, marks, terms FROM dialogues WHERE operation_id = ?", r.OperationID).
		Scan(&r.Thread, &r.Parent, &r.Resent, &r.Digests, &r.ResponseSpec)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return &r, err
}

func addHistory(tx *sql.Tx, record *turn.HistoryRecord) error {
	if record == nil {
		return nil
	}
	_, err := tx.Exec("INSERT INTO dialogues (operation_id, thread, parent, resent, marks, terms) VALUES (?, ?, ?, ?, ?, ?)",
		record.OperationID, record.Thread, record.Parent, record.Resent, record.Digests, record.ResponseSpec)
	return err
}

// Histories implements history.Journal.
func (s *Store) Histories(query turn.HistoryQuery) ([]turn.HistoryRecord, error) {
	statement, args := historiesByThread, []any{query.Thread}
	if query.OperationID != "" {
		statement, args = historyByID, []any{query.OperationID}
	} else if query.Tail != "" {
		statement, args = historiesByTail, []any{query.Tail, query.Thread}
	}
	records, err := collect(s, func(rows *sql.Rows) (r turn.HistoryRecord, err error) {
		err = rows.Scan(&r.OperationID, &r.Thread, &r.Parent, &r.Resent, &r.Tail, &r.Answer, &r.Digests)
		return r, err
	}, statement, append(args, query.Limit)...)
	return records, s.wrap("read histories", err)
}

// SaveHistoryAnswer implements history.Journal.
func (s *Store) SaveHistoryAnswer(record turn.HistoryRecord) error {
	return s.wrap("save an answer in the history", s.transact(func(tx *sql.Tx) error {
		if _, err := tx.Exec("UPDATE dialogues SET unfollowed = 0 WHERE operation_id = ?", record.Parent); err != nil {
			return err
		}
		_, err := tx.Exec("UPDATE dialogues SET tail = ?, answer = ? WHERE operation_id = ?", record.Tail, record.Answer, record.OperationID)
		return err
	}))
}

// ResponseSpec implements history.Journal.
func (s *Store) ResponseSpec(operationID string) (spec []byte, err error) {
	err = s.reader.QueryRow("SELECT terms FROM dialogues WHERE operation_id = ?", operationID).Scan(&spec)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return spec, s.wrap("read the options of a response", err)
}
