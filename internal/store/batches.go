package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"chatgpt-web2api/internal/batches"
	"chatgpt-web2api/internal/turn"
)

// SaveBatch implements batches.Journal.
func (s *Store) SaveBatch(b batches.Batch, items []batches.Item, turns []turn.Turn) error {
	record, err := json.Marshal(b)
	if err != nil {
		return err
	}
	return s.wrap("save a batch", s.transact(func(tx *sql.Tx) error {
		if _, err := tx.Exec(`INSERT INTO batches (id, digest, ended_at, record) VALUES (?, ?, ?, ?)
			ON CONFLICT (id) DO UPDATE SET ended_at = excluded.ended_at, record = excluded.record`,
			b.ID, b.Digest, sql.NullInt64{Int64: b.Ended.UnixMilli(), Valid: !b.Ended.IsZero()}, string(record)); err != nil {
			return err
		}
		for _, item := range items {
			// An item that is queued again keeps its old number meanwhile, so that no number is given twice.
			if _, err := tx.Exec(`INSERT INTO batch_items (batch_id, line, custom_id, operation_id, spec, body) VALUES (?, ?, ?, ?, ?, ?)
				ON CONFLICT DO UPDATE SET operation_id = excluded.operation_id, spec = excluded.spec, outcome = '', result = NULL`,
				b.ID, item.Line, item.CustomID, item.OperationID, item.Spec, item.Body); err != nil {
				return err
			}
		}
		for _, t := range turns {
			if err := addTurn(tx, t); err != nil {
				return err
			}
		}
		return nil
	}))
}

// Batches implements batches.Journal. It skips a batch whose record cannot be read.
func (s *Store) Batches(query batches.Query) ([]batches.Batch, error) {
	found, err := collect(s, func(rows *sql.Rows) (b batches.Batch, _ error) {
		var id string
		var record, counts []byte
		if err := rows.Scan(&id, &record, &counts); err != nil {
			return b, err
		}
		if json.Unmarshal(record, &b) != nil || b.ID != id {
			s.noteUnreadable("batch", id)
			return batches.Batch{}, nil
		}
		err := json.Unmarshal(counts, &b.Counts)
		return b, err
	}, `SELECT id, record, (SELECT json_group_object(outcome, n) FROM
			(SELECT outcome, count(*) AS n FROM batch_items WHERE batch_id = batches.id GROUP BY outcome))
		FROM batches WHERE ?1 IN ('', id) AND ?2 IN ('', digest) AND (NOT ?3 OR ended_at IS NULL)
			AND (?4 = '' OR seq < (SELECT seq FROM batches WHERE id = ?4))
		ORDER BY seq DESC LIMIT ?5`, query.ID, query.Digest, query.Unfinished, query.Before, cmp.Or(query.Limit, -1))
	readable := slices.DeleteFunc(slices.Clone(found), func(b batches.Batch) bool { return b.ID == "" })
	if query.ID != "" && len(readable) < len(found) {
		// Calling it missing would let a repeat of its request send every item again.
		return nil, s.damaged(fmt.Errorf("the batch %s cannot be read", query.ID))
	}
	return readable, s.wrap("read batches", err)
}

// BatchItems implements batches.Journal.
func (s *Store) BatchItems(batchID string, outcomes ...batches.Outcome) ([]batches.Item, error) {
	wanted, err := json.Marshal(outcomes)
	if err != nil {
		return nil, err
	}
	items, err := collect(s, func(rows *sql.Rows) (item batches.Item, _ error) {
		err := rows.Scan(&item.Line, &item.CustomID, &item.OperationID, &item.Outcome, &item.Spec, &item.Body)
		return item, err
	}, `SELECT line, custom_id, operation_id, outcome, spec, body FROM batch_items
		WHERE batch_id = ? AND outcome IN (SELECT value FROM json_each(?)) ORDER BY line`, batchID, string(wanted))
	return items, s.wrap("read a batch's items", err)
}

// SaveBatchResults implements batches.Journal.
func (s *Store) SaveBatchResults(batchID string, items []batches.Item) error {
	return s.wrap("save a batch's results", s.transact(func(tx *sql.Tx) error {
		for _, item := range items {
			maySendAgain := item.Outcome == batches.Unsent || item.Outcome == batches.TooLate
			if _, err := tx.Exec(`UPDATE batch_items SET outcome = ?3, result = ?4, spec = NULL, body = iif(?5, body, NULL),
					finished = (SELECT max(finished) + 1 FROM batch_items WHERE batch_id = ?1)
				WHERE batch_id = ?1 AND line = ?2 AND outcome = ''`,
				batchID, item.Line, string(item.Outcome), item.Result, maySendAgain); err != nil {
				return err
			}
		}
		return nil
	}))
}

// BatchResults implements batches.Journal.
func (s *Store) BatchResults(batchID string, after, limit int) ([]batches.Item, error) {
	items, err := collect(s, func(rows *sql.Rows) (item batches.Item, _ error) {
		err := rows.Scan(&item.Line, &item.CustomID, &item.OperationID, &item.Outcome, &item.Finished, &item.Result)
		return item, err
	}, `SELECT line, custom_id, operation_id, outcome, finished, result FROM batch_items
		WHERE batch_id = ? AND finished > ? AND outcome != '' ORDER BY finished LIMIT ?`, batchID, after, limit)
	return items, s.wrap("read a batch's results", err)
}
