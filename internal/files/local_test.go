package files

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"chatgpt-web2api/internal/errcode"
)

func TestLocalPaths(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	in := func(name string) string { return root + string(filepath.Separator) + filepath.FromSlash(name) }
	for _, path := range []string{in("notes.txt"), in(".keys/id"), in(".netrc"), in("state/turns"), in(".allowed/a"), filepath.Join(outside, "secret")} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"away": outside, "hidden": in(".keys"), "alias": in("notes.txt"), "dangling": filepath.Join(outside, "new")} {
		if err := os.Symlink(target, in(link)); err != nil {
			t.Fatal(err)
		}
	}
	b := &Local{Roots: []string{root, in(".allowed")}, Private: []string{in("state"), in("profile")}}
	codeOfError := func(err error) errcode.Code {
		if err == nil {
			return ""
		}
		return errcode.From(err).Code
	}
	const denied, invalid = "permission_denied", "invalid_request"
	for path, want := range map[string][2]errcode.Code{
		in("notes.txt"): {"", invalid}, in("alias"): {"", invalid}, in(".allowed/a"): {"", invalid},
		in("new/folder/a.md"): {invalid, ""}, "notes.txt": {invalid, invalid}, in("dangling"): {invalid, invalid},
		in(".keys/id"): {denied, denied}, in(".netrc"): {denied, denied}, in("hidden/id"): {denied, denied},
		in("away/secret"): {denied, denied}, in("away/new"): {denied, denied}, in("missing/../away/new"): {denied, denied},
		in("../elsewhere"): {denied, denied}, in("state/turns"): {denied, denied}, in("profile/Cookies"): {denied, denied},
	} {
		allowed, readErr := b.Allow(true, "path", path)
		if readErr == nil {
			var opened *os.File
			if opened, readErr = allowed.Open(); readErr == nil {
				opened.Close()
			}
		}
		_, writeErr := b.Target(true, "path", path, false)
		if got := [2]errcode.Code{codeOfError(readErr), codeOfError(writeErr)}; got != want {
			t.Errorf("%s: reading and writing give %q, want %q", path, got, want)
		}
	}
	if _, err := b.Allow(false, "path", in("notes.txt")); !errcode.PermissionDenied.Is(err) {
		t.Errorf("a remote caller got %v", err)
	}

	for _, name := range []string{"new/folder/a.md", "notes.txt"} {
		overwrite := name == "notes.txt"
		target, err := b.Target(true, "path", in(name), overwrite)
		if err != nil || target.Write([]byte("new")) != nil {
			t.Fatalf("%s was not written: %v", name, err)
		}
		if !overwrite && target.Write([]byte("again")) == nil {
			t.Errorf("%s was overwritten after its check", name)
		}
		file, err := target.Open()
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		if text, err := io.ReadAll(file); err != nil || string(text) != "new" {
			t.Errorf("%s holds %q (%v)", name, text, err)
		}
	}
}

func TestSettingsFoldersAreProtectedUnlessARootIsInsideThem(t *testing.T) {
	home := t.TempDir()
	in := func(name string) string { return filepath.Join(home, filepath.FromSlash(name)) }
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "APPDATA": in("Moved"), "LOCALAPPDATA": ""} {
		t.Setenv(name, value)
	}
	if err := errors.Join(os.MkdirAll(in("AppData/Roaming"), 0o700), os.Symlink(in("AppData/Roaming"), in("link"))); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		goos, root, temp, path string
		allowed                bool
	}{
		{goos: "windows", path: "AppData/Roaming/x/b.cmd"},
		{goos: "windows", path: "appdata/roaming/b.cmd"},
		{goos: "windows", path: "link/b.cmd"},
		{goos: "windows", path: "Moved/b.cmd"},
		{goos: "windows", temp: "AppData/Local/Temp", path: "AppData/Local/Temp/a.md", allowed: true},
		{goos: "windows", temp: "AppData/Local/Temp", path: "AppData/Local/Temp/../a.md"},
		{goos: "windows", root: "AppData/Roaming/x", path: "AppData/Roaming/x/b.cmd", allowed: true},
		{goos: "windows", root: "AppData/Roaming/x", path: "AppData/Roaming/y/b.cmd"},
		{goos: "windows", path: "Documents/AppData/a.md", allowed: true},
		{goos: "darwin", path: "Library/LaunchAgents/a.plist"},
		{goos: "darwin", root: "Library/Mobile Documents", path: "Library/Mobile Documents/a.md", allowed: true},
		{goos: "linux", path: "Library/a.md", allowed: true},
	} {
		// With no temp, the temporary folder is the home folder itself.
		local := &Local{Roots: []string{home, in(tc.root)}, Protected: SettingsFolders(tc.goos), Temp: in(tc.temp)}
		_, readErr := local.Allow(true, "path", in(tc.path))
		_, writeErr := local.Target(true, "path", in(tc.path), false)
		if errcode.PermissionDenied.Is(readErr) == tc.allowed || (writeErr == nil) != tc.allowed {
			t.Errorf("%+v: reading gives %v, and writing %v", tc, readErr, writeErr)
		}
	}
}
