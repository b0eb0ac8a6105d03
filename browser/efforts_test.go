package browser

import (
	"strings"
	"testing"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/turn"
)

// The simulated site speaks only languages whose labels are built in.
func TestAStopIsToldInALanguageThatWeDoNotKnow(t *testing.T) {
	family := &models.Family{Names: []string{"latest"}, Levels: []models.EffortLevel{
		{Tier: turn.TierInstant}, {Tier: turn.TierMedium}, {Tier: turn.TierHigh, Title: "Korkea"}, {Tier: turn.TierExtraHigh}, {Tier: turn.TierPro},
	}}
	for name, c := range map[string]struct {
		label, triggerLabel, effort string
		at, count, want             int
	}{
		"by the catalogue's title":                    {label: "korkea", at: 1, count: 3, want: 2},
		"by position, when the slider has each level": {label: "Erittäin korkea", at: 3, count: 5, want: 3},
		"by the trigger's code, when it has fewer":    {label: "Erittäin korkea", effort: "max", at: 2, count: 3, want: 3},
		"Pro, whose code is that of Medium":           {label: "?", triggerLabel: "Ajattelu Pro", effort: "medium", at: 1, count: 2, want: 4},
		"not by position alone":                       {label: "Keskitaso", at: 1, count: 3, want: unknownLevel},
	} {
		picker := &page.Picker{
			Trigger: page.Trigger{Named: page.Named{Label: c.triggerLabel}, Effort: c.effort},
			Slider:  &page.Slider{Named: page.Named{Label: c.label}, At: c.at, Count: c.count},
		}
		if got := currentLevel(family, picker, nil); got != c.want {
			t.Errorf("%s: level %d, want %d", name, got, c.want)
		}
	}
}

func TestAFamilyFindsTheRowsThatMayBeItsOwn(t *testing.T) {
	latest := &models.Family{Names: []string{"latest", "GPT-6"}, Version: "6", Latest: true, Rows: 2}
	older := &models.Family{Names: []string{"5.6", "GPT-5.6 Luna"}, Version: "5.6", Row: 1, Rows: 2}
	for _, c := range []struct {
		family *models.Family
		labels []string
		want   string
		sure   bool
	}{
		{latest, []string{"6.2", "6", "GPT-5.6 Sol"}, "6", true},
		{latest, []string{"Uusin", "GPT-5.6 Sol"}, "Uusin", true},
		{latest, []string{"6.2", "GPT-5.6 Sol"}, "", false},
		{latest, []string{"6 Pro", "6", "GPT-6"}, "GPT-6, 6 Pro, 6", true},
		{older, []string{"6", "GPT-5.6 Sol"}, "GPT-5.6 Sol", true},
		{older, []string{"GPT-5.6 Terra", "GPT-5.6 Sol"}, "GPT-5.6 Terra, GPT-5.6 Sol", false},
	} {
		var rows []page.Row
		for _, label := range c.labels {
			rows = append(rows, page.Row{Named: page.Named{Label: label}})
		}
		found, sure := rowsOf(c.family, rows)
		var labels []string
		for _, row := range found {
			labels = append(labels, row.Label)
		}
		if got := strings.Join(labels, ", "); got != c.want || sure != c.sure {
			t.Errorf("%s among %q: rows %q (sure: %t), want %q (%t)", c.family.Names[0], c.labels, got, sure, c.want, c.sure)
		}
	}
}
