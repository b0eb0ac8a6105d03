// Package simtest serves the simulated site to tests, with real ProseMirror as
// its editor.
package simtest

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"chatgpt-web2api/internal/sim"
)

// Bundle returns the page's script for [sim.Options], unless it is older than its sources.
func Bundle() ([]byte, error) {
	_, file, _, ok := runtime.Caller(0)
	if !ok {
		return nil, errors.New("simtest: cannot locate the source tree")
	}
	root := filepath.Dir(filepath.Dir(file))
	path := filepath.Join(root, "editor", "dist", "page.js")
	if err := checkBuilt(path, filepath.Join(root, "*", "*.js")); err != nil {
		return nil, fmt.Errorf("the simulated page must be built; run scripts/test setup: %w", err)
	}
	return os.ReadFile(path)
}

func checkBuilt(path, sourcePattern string) error {
	built, err := os.Stat(path)
	if err != nil {
		return err
	}
	sources, err := filepath.Glob(sourcePattern)
	for _, source := range sources {
		if info, err := os.Stat(source); err != nil || info.ModTime().After(built.ModTime()) {
			return errors.Join(err, fmt.Errorf("%s has changed", source))
		}
	}
	return err
}

// Serve starts a site on loopback until the test ends, and returns its address.
func Serve(tb testing.TB, layout sim.Layout) (*sim.Site, string) {
	tb.Helper()
	bundle, err := Bundle()
	if err != nil {
		tb.Fatal(err)
	}
	site := sim.New(sim.Options{Layout: layout, Bundle: bundle})
	server := httptest.NewServer(site)
	tb.Cleanup(func() {
		site.Close()
		server.CloseClientConnections()
		server.Close()
	})
	return site, server.URL
}
