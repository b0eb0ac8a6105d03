// Package sqlitefile opens private SQLite files that several processes share.
package sqlitefile

import (
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	walTimeout    = 10 * time.Second
	walRetryEvery = 10 * time.Millisecond
)

// Connect opens the file at an absolute path. Its transactions take the write lock as they begin,
// unless they are read-only.
func Connect(path string, pragmas ...string) (*sql.DB, error) {
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
		"_txlock": {"immediate"},
		"_pragma": append([]string{"busy_timeout(10000)"}, pragmas...),
	}.Encode()}
	return sql.Open("sqlite", location.String())
}

// CreatePrivate creates the database file with mode 0600, which SQLite copies to its other
// files. It never opens an existing file, because closing it would release this process's
// locks on it.
func CreatePrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return os.Chmod(path, 0o600)
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// UseWAL turns on write-ahead logging. It has its own retry loop: when two processes do this
// at once, SQLite fails one of them and ignores busy_timeout.
func UseWAL(db *sql.DB) error {
	for deadline := time.Now().Add(walTimeout); ; time.Sleep(walRetryEvery) {
		_, err := db.Exec("PRAGMA journal_mode = WAL")
		if code(err) != codes.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
	}
}

// IsDamaged reports whether err says that the file is corrupt, or is no database.
func IsDamaged(err error) bool {
	return code(err) == codes.SQLITE_CORRUPT || code(err) == codes.SQLITE_NOTADB
}

func code(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return codes.SQLITE_OK
}
