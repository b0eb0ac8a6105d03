package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/agents"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sqlitefile"
	"chatgpt-web2api/internal/turn"
)

// Check reads the whole database in dir, and changes nothing. It returns an
// error if the file is damaged, the name of each unreadable row, and
// fs.ErrNotExist if there is no database. A daemon may be running meanwhile.
func Check(dir string) (unreadableRows []string, err error) {
	s := &Store{}
	if s.path, err = filepath.Abs(filepath.Join(dir, FileName)); err != nil {
		return nil, err
	}
	if _, err := os.Stat(s.path); err != nil {
		return nil, err
	}
	if s.reader, err = sqlitefile.Connect(s.path, "query_only(ON)"); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.reader.Close()) }()
	var result string
	if err := s.reader.QueryRow("PRAGMA integrity_check(1)").Scan(&result); err != nil {
		return nil, s.wrap("check "+s.path, err)
	}
	if result != "ok" {
		return nil, s.damaged(errors.New(strings.Join(strings.Fields(result), " ")))
	}
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	// An older format lacks some tables until the daemon has opened it.
	if version, err := formatVersion(s.reader, len(files)); err != nil || version < len(files) {
		return nil, err
	}
	_, turnsErr := s.Turns(turn.Query{})
	_, agentsErr := s.Agents(agents.Query{})
	_, _, paceErr := s.LoadPacing(time.Now())
	return slices.Sorted(maps.Keys(s.unreadable)), cmp.Or(turnsErr, agentsErr, paceErr)
}

// Warnings reports the unreadable rows that were found since Open. It gives no ids, because
// the health report needs no API key.
func (s *Store) Warnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unreadable) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d of the rows in %s cannot be read, so lists skip them; to see which, run: chatgpt-web2api doctor", len(s.unreadable), FileName)}
}

func (s *Store) noteUnreadable(kind, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unreadable == nil {
		s.unreadable = map[string]bool{}
	}
	s.unreadable[fmt.Sprintf("%s %.140q", kind, id)] = true
}

// wrap adds the failed step to err. If the database is damaged, it names the file instead.
func (s *Store) wrap(step string, err error) error {
	if err == nil {
		return nil
	}
	if sqlitefile.IsDamaged(err) {
		return s.damaged(err)
	}
	return fmt.Errorf("%s: %w", step, err)
}

func (s *Store) damaged(cause error) error {
	return errcode.StorageDamaged.Errorf("the database %s is damaged: %w", s.path, cause)
}
