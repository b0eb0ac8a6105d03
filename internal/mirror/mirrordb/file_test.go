package mirrordb_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirror/mirrordb"
)

func runSQL(t *testing.T, dir, script string) {
	raw := must(sql.Open("sqlite", filepath.Join(dir, mirrordb.FileName)))
	must(raw.Exec(script))
	check(t, raw.Close())
}

// Each file is a dump of what a release stored. None is ever edited.
func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	dumps := must(filepath.Glob("testdata/format-*.sql"))
	if len(dumps) == 0 {
		t.Fatal("there are no dumps")
	}
	for _, dump := range dumps {
		dir, ctx := t.TempDir(), t.Context()
		runSQL(t, dir, string(must(os.ReadFile(dump))))
		db := mirrordb.In(dir)
		equal(t, "the chat", must(db.Get(ctx, "a")), fullChat())
		for _, text := range []string{"whales", "鲸", "很大", `"blue whale"`, "notes.txt"} {
			equal(t, text, found(t, db, mirror.Query{Text: text}), "a")
		}
		status := must(db.Status(ctx))
		equal(t, "status", []any{status.Accounts, status.Coverage, status.FileBytes},
			[]any{[]mirror.Account{{ID: "user-A", Email: "a@example.com"}}, mirror.Coverage{ExportedAt: noon, Partial: true}, int64(5)})
		equal(t, "projects", must(db.ProjectNames(ctx)), map[string]string{"g-p-1": "Sea"})
		equal(t, "outcomes", must(db.Put(ctx, chat("gone", ""), chat("b", "New"))), []mirror.Outcome{mirror.Ignored, mirror.Added})
	}
}

func TestANewerOrDamagedFileIsRefusedAndCanBeDeleted(t *testing.T) {
	db, dir := created(t)
	path := filepath.Join(dir, mirrordb.FileName)
	runSQL(t, dir, "PRAGMA user_version = 2")
	before := must(os.ReadFile(path))
	if err := db.Create(t.Context()); !errors.Is(err, mirror.ErrNewerFormat) || !bytes.Equal(before, must(os.ReadFile(path))) {
		t.Errorf("a newer format: %v", err)
	}
	check(t, os.WriteFile(path, bytes.Repeat([]byte("junk"), 500), 0o600))
	if _, err := db.Status(t.Context()); !errcode.StorageDamaged.Is(err) || !strings.Contains(errcode.From(err).Next, "mirror delete") {
		t.Errorf("a damaged file: %v", err)
	}
	check(t, db.Delete(t.Context()))
	equal(t, "exists", db.Exists(), false)
}

func TestRemovingAChatErasesItsTextAndItsOwnFiles(t *testing.T) {
	db, dir := created(t)
	ctx, sharer := t.Context(), chat("b", "Other", "", "")
	sharer.Messages[1].Files = fullChat().Messages[1].Files
	must(db.Put(ctx, fullChat(), sharer))
	put := func() {
		for _, id := range []string{"file-1", "file_2"} {
			check(t, db.PutFile(ctx, mirror.File{ID: id, Name: strings.Repeat("长", 200) + ".txt"}, strings.NewReader("hello")))
		}
	}
	put()
	own := must(db.File(ctx, "file-1")).Path
	for _, path := range []string{own, filepath.Join(dir, mirrordb.FileName)} {
		if mode := must(os.Stat(path)).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
	check(t, db.Remove(ctx, "a"))
	put()
	if _, err := os.Stat(own); !errors.Is(err, os.ErrNotExist) || filepath.Ext(own) != ".txt" {
		t.Errorf("%s: %v", own, err)
	}
	equal(t, "shared files", len(must(db.Files(ctx, "b"))), 1)
	equal(t, "text on disk", bytes.Contains(must(os.ReadFile(filepath.Join(dir, mirrordb.FileName))), []byte("How big")), false)
}

// Each DB has locks and connections of its own, as a process has.
func TestSeveralProgramsShareIt(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	var writers errgroup.Group
	for w := range 3 {
		writers.Go(func() error {
			db := mirrordb.In(dir)
			err := db.Create(ctx)
			for i := 0; i < 5 && err == nil; i++ {
				_, err = db.Put(ctx, chat(fmt.Sprint(w, i), "", "text"))
			}
			return err
		})
	}
	check(t, writers.Wait())
	daemon := mirrordb.In(dir)
	equal(t, "chats", must(daemon.Status(ctx)).Conversations, 15)

	writers.Go(func() error {
		for {
			if _, err := daemon.Put(ctx, fullChat()); err != nil {
				return err
			}
		}
	})
	check(t, mirrordb.In(dir).Delete(ctx))
	if err := writers.Wait(); !errors.Is(err, mirror.ErrNone) {
		t.Errorf("a write after the delete: %v", err)
	}
	equal(t, "files left", len(must(filepath.Glob(filepath.Join(dir, mirrordb.FileName+"*")))), 0)
	check(t, mirrordb.In(dir).Create(ctx))
	equal(t, "chats in the new mirror", must(daemon.Status(ctx)).Conversations, 0)
}
