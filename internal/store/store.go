// Package store keeps the daemon's state in SQLite.
package store

import (
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"chatgpt-web2api/internal/sqlitefile"
)

// FileName is the database's name in the state directory.
const FileName = "state.sqlite3"

// Never edit a released migration. The format version is the number of migrations.
//
//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewerFormat means that a later release wrote the database.
var ErrNewerFormat = errors.New("the state was written by a newer release")

// Store is the open database.
type Store struct {
	path string
	// db is for writes. reader has connections of its own, so that a read never
	// queues behind a write that is waiting for another program's lock.
	db, reader *sql.DB

	mu sync.Mutex
	// unreadable names the rows that could not be decoded, such as `turn "op-1"`.
	unreadable map[string]bool
	// nextWrite collects turns until its transaction begins.
	nextWrite *turnWrite
}

const maxReaders = 2

// Open opens or creates the database in dir and brings its format up to date.
func Open(dir string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	if err := sqlitefile.CreatePrivate(path); err != nil {
		return nil, err
	}
	s := &Store{path: path}
	// The write before a send must survive a power cut, so synchronous is FULL.
	if s.db, err = sqlitefile.Connect(path, "synchronous(FULL)", "foreign_keys(ON)", "secure_delete(ON)"); err != nil {
		return nil, s.wrap("open "+path, err)
	}
	if s.reader, err = sqlitefile.Connect(path, "query_only(ON)"); err != nil {
		return nil, errors.Join(s.wrap("open "+path, err), s.db.Close())
	}
	// With one connection, writers queue in Go rather than sleep in SQLite's busy handler.
	s.db.SetMaxOpenConns(1)
	s.reader.SetMaxOpenConns(maxReaders)
	if err := s.migrate(); err != nil {
		return nil, errors.Join(s.wrap("open "+path, err), s.Close())
	}
	return s, nil
}

func (s *Store) migrate() error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	// The version is read before anything is written, so a newer file stays untouched.
	version, err := formatVersion(s.db, len(files))
	if err != nil {
		return err
	}
	if err := sqlitefile.UseWAL(s.db); err != nil || version == len(files) {
		return err
	}
	return s.transact(func(tx *sql.Tx) error {
		// Another process may have migrated meanwhile.
		version, err := formatVersion(tx, len(files))
		if err != nil {
			return err
		}
		for _, name := range files[version:] {
			script, err := migrations.ReadFile(name)
			if err != nil {
				return err
			}
			if _, err := tx.Exec(string(script)); err != nil {
				return fmt.Errorf("apply %s: %w", name, err)
			}
		}
		_, err = tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", len(files)))
		return err
	})
}

func formatVersion(db interface {
	QueryRow(string, ...any) *sql.Row
}, known int) (int, error) {
	var version int
	if err := db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return 0, err
	}
	if version > known {
		return 0, fmt.Errorf("%w (format %d; this release knows %d): upgrade chatgpt-web2api, or set W2A_STATE_DIR to another folder",
			ErrNewerFormat, version, known)
	}
	return version, nil
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.db.Close()) }

func (s *Store) transact(work func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// collect runs a query and scans each of its rows.
func collect[T any](s *Store, scan func(*sql.Rows) (T, error), query string, args ...any) (items []T, err error) {
	rows, err := s.reader.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// LoadValue decodes the document stored under name, if there is one.
func (s *Store) LoadValue(name string, into any) error {
	var value []byte
	err := s.reader.QueryRow("SELECT value FROM named_values WHERE name = ?", name).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err == nil && json.Unmarshal(value, into) != nil {
		return s.damaged(fmt.Errorf("the value %q cannot be read", name))
	}
	return s.wrap("load "+name, err)
}

// SaveValue stores a small document under name.
func (s *Store) SaveValue(name string, value any) error {
	encoded, err := json.Marshal(value)
	if err == nil {
		_, err = s.db.Exec("INSERT OR REPLACE INTO named_values VALUES (?, ?)", name, string(encoded))
	}
	return s.wrap("save "+name, err)
}
