package browser

import (
	"testing"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

// The simulated site speaks only languages whose labels are built in.
func TestAStopIsToldInALanguageThatWeDoNotKnow(t *testing.T) {
	family := &bridge.Family{Names: []string{"latest"}, Stops: []bridge.Stop{
		{Tier: bridge.TierInstant}, {Tier: bridge.TierMedium}, {Tier: bridge.TierHigh, Title: "Korkea"}, {Tier: bridge.TierExtraHigh}, {Tier: bridge.TierPro},
	}}
	for name, c := range map[string]struct {
		label, triggerLabel, effort string
		at, count, want             int
	}{
		"by the catalogue's title":                   {label: "korkea", at: 1, count: 3, want: 2},
		"by position, when the slider has each stop": {label: "Erittäin korkea", at: 3, count: 5, want: 3},
		"by the trigger's code, when it has fewer":   {label: "Erittäin korkea", effort: "max", at: 2, count: 3, want: 3},
		"Pro, whose code is that of Medium":          {label: "?", triggerLabel: "Ajattelu Pro", effort: "medium", at: 1, count: 2, want: 4},
		"not by position alone":                      {label: "Keskitaso", at: 1, count: 3, want: unknownStop},
	} {
		picker := &page.Picker{
			Trigger: page.Trigger{Named: page.Named{Label: c.triggerLabel}, Effort: c.effort},
			Slider:  &page.Slider{Named: page.Named{Label: c.label}, At: c.at, Count: c.count},
		}
		if got := currentStop(family, picker, nil); got != c.want {
			t.Errorf("%s: stop %d, want %d", name, got, c.want)
		}
	}
}

func TestAFamilyFindsItsOwnRowOrNone(t *testing.T) {
	latest := &bridge.Family{Names: []string{"latest", "GPT-6"}, Version: "6", Latest: true, Rows: 2}
	older := &bridge.Family{Names: []string{"5.6", "GPT-5.6 Luna"}, Version: "5.6", Row: 1, Rows: 2}
	for _, c := range []struct {
		family *bridge.Family
		labels []string
		want   string
	}{
		{latest, []string{"6.2", "6", "GPT-5.6 Sol"}, "6"},
		{latest, []string{"Uusin", "GPT-5.6 Sol"}, "Uusin"},
		{latest, []string{"6.2", "GPT-5.6 Sol"}, ""},
		{older, []string{"6", "GPT-5.6 Sol"}, "GPT-5.6 Sol"},
		{older, []string{"GPT-5.6 Terra", "GPT-5.6 Sol"}, ""},
	} {
		var rows []page.Row
		for _, label := range c.labels {
			rows = append(rows, page.Row{Named: page.Named{Label: label}})
		}
		if row, _ := rowOf(c.family, rows); row.Label != c.want {
			t.Errorf("%s among %q: row %q, want %q", c.family.Names[0], c.labels, row.Label, c.want)
		}
	}
}
