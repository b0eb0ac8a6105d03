package store

import (
	"database/sql"
	"time"

	"chatgpt-web2api/pacing"
)

// LoadPacing implements pacing.Store.
func (s *Store) LoadPacing(since time.Time) (pacing.State, []time.Time, error) {
	var state pacing.State
	if err := s.LoadValue("pacing", &state); err != nil {
		return state, nil, err
	}
	sends, err := collect(s, func(rows *sql.Rows) (time.Time, error) {
		var at int64
		err := rows.Scan(&at)
		return time.Unix(0, at), err
	}, "SELECT at FROM sends WHERE at > ? ORDER BY at", since.UnixNano())
	return state, sends, s.wrap("load sends", err)
}

// SavePacing implements pacing.Store.
func (s *Store) SavePacing(state pacing.State) error { return s.SaveValue("pacing", state) }

// RecordSend implements pacing.Store.
func (s *Store) RecordSend(at, keepFrom time.Time) error {
	return s.wrap("record a send", s.transact(func(tx *sql.Tx) error {
		if _, err := tx.Exec("DELETE FROM sends WHERE at < ?", keepFrom.UnixNano()); err != nil {
			return err
		}
		_, err := tx.Exec("INSERT INTO sends VALUES (?)", at.UnixNano())
		return err
	}))
}
