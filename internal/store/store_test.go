package store_test

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/store"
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

func TestPruningKeepsWhatIsUnsettled(t *testing.T) {
	db := must(store.Open(t.TempDir()))
	defer db.Close()
	old := bridge.Times{Ended: time.Now().Add(-time.Hour)}
	for _, turn := range []bridge.Turn{
		{OperationID: "done", Status: bridge.Completed, Times: old},
		{OperationID: "dismissed", Status: bridge.Unknown, Dismissed: true, Times: old},
		{OperationID: "holding", Status: bridge.Unknown, Times: old},
		{OperationID: "running", Status: bridge.Running},
		{OperationID: "recent", Status: bridge.Completed, Times: bridge.Times{Ended: time.Now()}},
	} {
		check(t, db.AddTurn(turn))
	}
	check(t, db.PruneTurns(time.Now().Add(-time.Minute)))
	left := ""
	for _, turn := range must(db.Turns(bridge.TurnQuery{})) {
		left += turn.OperationID + " "
	}
	if _, err := db.Prompt("done"); left != "recent running holding " || !errors.Is(err, bridge.ErrNoTurn) {
		t.Fatalf("left: %s; the pruned prompt: %v", left, err)
	}
}
