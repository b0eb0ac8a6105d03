package store

import (
	"errors"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	walPatience   = 10 * time.Second
	walRetryEvery = 10 * time.Millisecond
)

// useWAL has its own retry loop: when two processes switch a new database at once,
// SQLite refuses one of them without regard to busy_timeout.
func (s *Store) useWAL() error {
	for deadline := time.Now().Add(walPatience); ; time.Sleep(walRetryEvery) {
		_, err := s.db.Exec("PRAGMA journal_mode = WAL")
		failure, ok := errors.AsType[*sqlite.Error](err)
		if !ok || failure.Code()&0xff != codes.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
	}
}
