package store

import (
	"database/sql"
	"errors"
	"time"

	"chatgpt-web2api/internal/inbox"
)

// AddEvents implements inbox.Store.
func (s *Store) AddEvents(events []inbox.Event) (inbox.Receipt, error) {
	var receipt inbox.Receipt
	err := s.transact(func(tx *sql.Tx) error {
		// Look for the id before inserting, because an ignored insert would use up a sequence number.
		find, err := tx.Prepare("SELECT sequence FROM events WHERE id = ?")
		if err != nil {
			return err
		}
		defer find.Close()
		insert, err := tx.Prepare("INSERT INTO events (id, received_at, body) VALUES (?, ?, ?)")
		if err != nil {
			return err
		}
		defer insert.Close()
		now := time.Now().UnixMilli()
		for _, event := range events {
			id := sql.NullString{String: event.ID, Valid: event.ID != ""}
			var sequence int64
			if err = find.QueryRow(id).Scan(&sequence); errors.Is(err, sql.ErrNoRows) {
				sequence, err = insertedID(insert.Exec(id, now, string(event.Body)))
				receipt.Stored++
			}
			if err != nil {
				return err
			}
			receipt.Sequences = append(receipt.Sequences, sequence)
		}
		return nil
	})
	if err != nil {
		return inbox.Receipt{}, s.wrap("store events", err)
	}
	receipt.Duplicates = len(events) - receipt.Stored
	return receipt, nil
}

func insertedID(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// PendingEvents implements inbox.Store.
func (s *Store) PendingEvents(after int64, limit int) ([]inbox.Event, error) {
	events, err := collect(s, func(rows *sql.Rows) (event inbox.Event, err error) {
		var received int64
		err = rows.Scan(&event.Sequence, &event.ID, &received, (*[]byte)(&event.Body))
		event.Received = time.UnixMilli(received).UTC()
		return event, err
	}, `SELECT sequence, coalesce(id, ''), received_at, body FROM events
		WHERE acknowledged_at IS NULL AND sequence > ? ORDER BY sequence LIMIT ?`, after, limit)
	return events, s.wrap("read events", err)
}

// AcknowledgeEvents implements inbox.Store.
func (s *Store) AcknowledgeEvents(first, last int64) (int64, error) {
	result, err := s.db.Exec("UPDATE events SET acknowledged_at = ?, body = '' WHERE sequence BETWEEN ? AND ? AND acknowledged_at IS NULL",
		time.Now().UnixMilli(), first, last)
	if err != nil {
		return 0, s.wrap("acknowledge events", err)
	}
	return result.RowsAffected()
}

// EventCounts implements inbox.Store.
func (s *Store) EventCounts() (latest, backlog int64, err error) {
	err = s.reader.QueryRow(`SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'events'), 0),
		(SELECT count(*) FROM events WHERE acknowledged_at IS NULL)`).Scan(&latest, &backlog)
	return latest, backlog, s.wrap("count events", err)
}

// PruneEvents implements inbox.Store.
func (s *Store) PruneEvents(before time.Time) error {
	_, err := s.db.Exec("DELETE FROM events WHERE acknowledged_at < ?", before.UnixMilli())
	return s.wrap("prune events", err)
}
