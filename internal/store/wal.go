package store

import (
	"errors"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	walTimeout    = 10 * time.Second
	walRetryEvery = 10 * time.Millisecond
)

// useWAL turns on write-ahead logging. It has its own retry loop: when two processes do this
// at once, SQLite fails one of them and ignores busy_timeout.
func (s *Store) useWAL() error {
	for deadline := time.Now().Add(walTimeout); ; time.Sleep(walRetryEvery) {
		_, err := s.db.Exec("PRAGMA journal_mode = WAL")
		failure, ok := errors.AsType[*sqlite.Error](err)
		if !ok || failure.Code()&0xff != codes.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
	}
}
