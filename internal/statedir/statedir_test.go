//go:build unix

package statedir_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"chatgpt-web2api/internal/statedir"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mode(t *testing.T, name string) fs.FileMode {
	t.Helper()
	info, err := os.Stat(name)
	must(t, err)
	return info.Mode().Perm()
}

func TestOneDaemonHoldsTheFolderAndItsAddress(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "state")
	release, err := statedir.Lock(dir)
	must(t, err)
	want := statedir.Address{PID: 7, REST: "http://127.0.0.1:1", MCP: "http://127.0.0.1:2"}
	must(t, statedir.WriteAddress(dir, want))

	if _, err := statedir.Lock(dir); !errors.Is(err, statedir.ErrLocked) {
		t.Fatalf("a second lock gave %v", err)
	}
	if got, err := statedir.ReadAddress(dir); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}

	must(t, release())
	if _, err := statedir.ReadAddress(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after release: %v", err)
	}
	releaseNext, err := statedir.Lock(dir)
	must(t, err)
	must(t, statedir.WriteAddress(dir, want))
	must(t, release())
	if _, err := statedir.ReadAddress(dir); err != nil {
		t.Errorf("a repeated release took the next daemon's address: %v", err)
	}
	must(t, releaseNext())
}

func TestLockTightensTheFolderAndDropsAStaleAddress(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o755))
	must(t, statedir.WriteAddress(dir, statedir.Address{PID: 1}))
	release, err := statedir.Lock(dir)
	must(t, err)
	if _, err := statedir.ReadAddress(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the stale address gave %v", err)
	}
	must(t, statedir.WriteAddress(dir, statedir.Address{PID: 2}))
	for name, want := range map[string]fs.FileMode{".": 0o700, "daemon.lock": 0o600, "daemon.json": 0o600} {
		if got := mode(t, filepath.Join(dir, name)); got != want {
			t.Errorf("%s has mode %v, want %v", name, got, want)
		}
	}
	must(t, release())
}

func TestLockLeavesASharedFolderAlone(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o777|fs.ModeSticky))
	if _, err := statedir.Lock(dir); err == nil || mode(t, dir) != 0o777 {
		t.Errorf("error %v, mode %v", err, mode(t, dir))
	}
}
