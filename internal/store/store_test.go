package store_test

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"chatgpt-web2api/internal/store"
	"chatgpt-web2api/internal/turn"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, store.FileName)
	db := must(sql.Open("sqlite", path))
	must(db.Exec("CREATE TABLE future (x); PRAGMA user_version = 9999"))
	check(t, db.Close())
	before := must(os.ReadFile(path))
	if _, err := store.Open(dir); !errors.Is(err, store.ErrNewerFormat) {
		t.Fatalf("got %v", err)
	}
	if !bytes.Equal(must(os.ReadFile(path)), before) {
		t.Fatal("the file was changed")
	}
}

func TestAnyFolderNameWorks(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "état ?x=1#%20 数据")
	check(t, os.Mkdir(dir, 0o700))
	check(t, must(store.Open(dir)).Close())
	if must(os.Stat(filepath.Join(dir, store.FileName))).Size() == 0 {
		t.Fatal("the database went elsewhere")
	}
}

func TestPruningKeepsWhatIsUnresolved(t *testing.T) {
	db := must(store.Open(t.TempDir()))
	defer db.Close()
	old := turn.Times{Ended: time.Now().Add(-time.Hour)}
	for _, stored := range []turn.Turn{
		{OperationID: "done", Status: turn.Completed, Times: old},
		{OperationID: "dismissed", Status: turn.Unknown, Dismissed: true, Times: old},
		{OperationID: "holding", Status: turn.Unknown, Times: old},
		{OperationID: "running", Status: turn.Running},
		{OperationID: "recent", Status: turn.Completed, Times: turn.Times{Ended: time.Now()}},
	} {
		check(t, db.AddTurn(stored))
	}
	check(t, db.PruneTurns(time.Now().Add(-time.Minute)))
	left := ""
	for _, stored := range must(db.Turns(turn.Query{})) {
		left += stored.OperationID + " "
	}
	if _, err := db.Prompt("done"); left != "recent running holding " || !errors.Is(err, turn.ErrNotFound) {
		t.Fatalf("left: %s; the pruned prompt: %v", left, err)
	}
}
