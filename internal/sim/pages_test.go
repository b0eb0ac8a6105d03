package sim_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"chatgpt-web2api/internal/sim"
)

func load(t *testing.T, path string, change func(*sim.Faults)) *httptest.ResponseRecorder {
	site := serve(t)
	site.Set(change)
	response := httptest.NewRecorder()
	site.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	return response
}

func TestAStaticPageReplacesTheApp(t *testing.T) {
	const page = "<!doctype html><textarea>{{boot}}</textarea>"
	for _, path := range []string{"/", "/c/any"} {
		if got := load(t, path, func(f *sim.Faults) { f.StaticPage = page }); got.Code != http.StatusOK || got.Body.String() != page {
			t.Errorf("%s: %d %q", path, got.Code, got.Body)
		}
	}
}

func TestAMisspelledRedesignIsRefused(t *testing.T) {
	got := load(t, "/", func(f *sim.Faults) { f.Redesign = &sim.Redesign{Editor: "text-area", SendPath: "/any/path"} })
	if want := `a redesign's Editor cannot be "text-area"`; got.Code != http.StatusInternalServerError || strings.TrimSpace(got.Body.String()) != want {
		t.Errorf("%d %q", got.Code, got.Body)
	}
}

func TestEachSeedHasItsOwnRedesign(t *testing.T) {
	seen := map[sim.Redesign]bool{}
	for seed := range uint32(100) {
		design := *sim.DrawRedesign(seed)
		if again := sim.DrawRedesign(seed); design != *again {
			t.Errorf("%s, then %s", &design, again)
		}
		design.Seed = 0
		seen[design] = true
	}
	if len(seen) != 100 {
		t.Errorf("100 seeds gave %d redesigns", len(seen))
	}
}
