package atomicfile

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestWriteReplacesTheFileAndSetsItsTime(t *testing.T) {
	path, then := filepath.Join(t.TempDir(), "file"), time.Date(2020, 1, 2, 3, 4, 6, 0, time.UTC)
	for content, modified := range map[string]time.Time{"dated": then, "new": {}} {
		if err := Write(path, []byte(content), modified); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != content {
			t.Fatalf("got %q, %v; want %q", got, err, content)
		}
		if info, err := os.Stat(path); err != nil || info.ModTime().Before(then) || info.ModTime().Equal(then) == modified.IsZero() {
			t.Errorf("given the time %v: got %v, %v", modified, info, err)
		}
	}
}

func TestAFailedWriteLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "folder", "inner"), 0o700); err != nil {
		t.Fatal(err)
	}
	if Write(filepath.Join(dir, "folder"), []byte("text"), time.Time{}) == nil {
		t.Error("a folder was replaced")
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("got %v, %v; want only the folder", entries, err)
	}
}
