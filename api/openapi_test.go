package api

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/mirror/mirrordb"
	"chatgpt-web2api/internal/statuspage"
	"chatgpt-web2api/internal/store"
	"chatgpt-web2api/pacing"
)

// noBrowser is enough for a core that is never asked for anything.
type noBrowser struct{ bridge.Browser }

func (noBrowser) Status() engine.BrowserStatus { return engine.BrowserStatus{} }
func (noBrowser) Drift() (none engine.Drift)   { return none }

func testServer(t *testing.T) *server {
	cfg := config.Config{StateDir: t.TempDir()}
	db, err := store.Open(cfg.StateDir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	pacer, err := pacing.New(pacing.Options{}, db)
	if err != nil {
		t.Fatal(err)
	}
	core, err := bridge.Start(cfg, db, mirrordb.In(cfg.StateDir), noBrowser{}, pacer, zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(core.Close)
	return newServer(core, nil, cfg, zerolog.Nop(), nil)
}

func TestEveryRouteIsDescribedAndNoOther(t *testing.T) {
	s := testServer(t)
	described, err := s.openAPI(nil)
	if err != nil {
		t.Fatal(err)
	}
	var document struct{ Paths map[string]map[string]any }
	if encoded, err := json.Marshal(described); err != nil || json.Unmarshal(encoded, &document) != nil {
		t.Fatalf("the description is not JSON: %v", err)
	}
	manual, err := os.ReadFile("../docs/rest.md")
	if err != nil {
		t.Fatal(err)
	}
	parameter := regexp.MustCompile(`[:*](\w+)`)
	for _, route := range s.router().Routes() {
		if strings.HasPrefix(route.Path, statuspage.AssetPrefix) {
			continue // the status page's own files are no API
		}
		method, path := strings.ToLower(route.Method), parameter.ReplaceAllString(route.Path, "{$1}")
		if document.Paths[path][method] == nil {
			t.Errorf("%s %s is missing from the OpenAPI document", route.Method, path)
		}
		if !strings.Contains(string(manual), "`"+route.Method+" "+path+"`") {
			t.Errorf("%s %s is missing from docs/rest.md", route.Method, path)
		}
		delete(document.Paths[path], method)
	}
	for path, methods := range document.Paths {
		for method := range methods {
			t.Errorf("%s %s is described, but is no route", method, path)
		}
	}
}
