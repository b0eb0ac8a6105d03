package store_test

import (
	"bytes"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chatgpt-web2api/internal/agents"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/store"
	"chatgpt-web2api/internal/turn"
)

func TestADamagedFileIsNamedWithAFixThatKeepsTheSignIn(t *testing.T) {
	const pageSize = 4096
	for name, damage := range map[string]func([]byte) []byte{
		"another kind of file": func([]byte) []byte { return bytes.Repeat([]byte("text "), pageSize) },
		"cut short":            func(file []byte) []byte { return file[:2*pageSize] },
		"overwritten pages": func(file []byte) []byte {
			return append(file[:pageSize], bytes.Repeat([]byte{0xff}, len(file)-pageSize)...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, store.FileName)
			db := must(store.Open(dir))
			check(t, db.AddTurn(turn.Turn{OperationID: "op", Status: turn.Queued}))
			check(t, db.Close())
			check(t, os.WriteFile(path, damage(must(os.ReadFile(path))), 0o600))

			db, startErr := store.Open(dir)
			if startErr == nil {
				_, startErr = db.Turns(turn.Query{Unresolved: true})
				check(t, db.Close())
			}
			_, checkErr := store.Check(dir)
			for _, err := range []error{startErr, checkErr} {
				if !errcode.StorageDamaged.Is(err) || !strings.Contains(err.Error(), path) || !strings.Contains(errcode.From(err).Next, "signed in") {
					t.Errorf("got %v", err)
				}
			}
		})
	}
}

func TestCheckNamesUnreadableRowsAndCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	if _, err := store.Check(dir); !errors.Is(err, fs.ErrNotExist) || len(must(os.ReadDir(dir))) > 0 {
		t.Fatalf("with no database: %v", err)
	}
	db := must(store.Open(dir))
	defer db.Close()
	for _, id := range []string{"good", "bad"} {
		check(t, db.AddTurn(turn.Turn{OperationID: id, Status: turn.Queued}))
		check(t, db.SaveAgent(agents.Agent{ID: id}))
	}
	if rows := must(store.Check(dir)); len(rows) > 0 {
		t.Fatalf("a sound database has the unreadable rows %q", rows)
	}
	raw := must(sql.Open("sqlite", filepath.Join(dir, store.FileName)))
	defer raw.Close()
	must(raw.Exec("UPDATE turns SET record = '{}' WHERE operation_id = 'bad'; UPDATE agents SET record = '[' WHERE id = 'bad'"))
	if rows := must(store.Check(dir)); !slices.Equal(rows, []string{`agent "bad"`, `turn "bad"`}) {
		t.Errorf("the unreadable rows are %q", rows)
	}
	if listed := must(db.Agents(agents.Query{})); len(listed) != 1 || listed[0].ID != "good" || len(db.Warnings()) != 1 {
		t.Errorf("got the agents %v and the warnings %q", listed, db.Warnings())
	}
}
