package browser

import (
	"slices"
	"strings"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/turn"
)

const unknownLevel = -1

func isModelRow(row page.Row) bool {
	return row.Latest || row.Default || row.Tier == "" && models.VersionOf(row.Label) != ""
}

func hasModelRows(picker *page.Picker) bool { return slices.ContainsFunc(picker.Rows, isModelRow) }

// modelRows leaves out the tiers that are listed among the models after a usage cap.
func modelRows(picker *page.Picker) []page.Row {
	if !hasModelRows(picker) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(picker.Rows), func(row page.Row) bool { return row.Tier != "" || row.Disabled && !isModelRow(row) })
}

func tierRows(picker *page.Picker) []page.Row {
	models := modelRows(picker)
	return slices.DeleteFunc(slices.Clone(picker.Rows), func(row page.Row) bool { return slices.Contains(models, row) })
}

// rowsOf lists the rows that may be a family's, the likeliest first. It is sure when a
// name, a number, or being the only row with no number picks out exactly one.
func rowsOf(family *models.Family, rows []page.Row) (found []page.Row, sure bool) {
	sameVersion := func(row page.Row) bool { return family.Version != "" && models.VersionOf(row.Label) == family.Version }
	tests := []func(page.Row) bool{
		func(row page.Row) bool { return family.Latest && row.Latest },
		func(row page.Row) bool {
			return family.Latest && len(rows) == family.Rows && row == rows[family.Row] && models.VersionOf(row.Label) == ""
		},
	}
	for _, name := range family.Names {
		tests = append(tests, func(row page.Row) bool { return strings.EqualFold(row.Label, name) })
	}
	for _, test := range append(tests, sameVersion) {
		matches := slices.DeleteFunc(slices.Clone(rows), func(row page.Row) bool { return !test(row) })
		sure = sure || len(found) == 0 && len(matches) == 1
		found = append(found, slices.DeleteFunc(matches, func(row page.Row) bool { return slices.Contains(found, row) })...)
	}
	// "Default" is thought to stand for the latest version.
	if at := slices.IndexFunc(rows, func(row page.Row) bool { return row.Default }); family.Latest && at >= 0 && !slices.Contains(found, rows[at]) {
		found = append(found, rows[at])
	}
	return found, sure
}

// levelNamed finds the one level that a label names, by the catalogue's title or by its tier.
func levelNamed(family *models.Family, name page.Named) int {
	byTitle := func(level models.EffortLevel) bool {
		return level.Title != "" && strings.EqualFold(level.Title, name.Label)
	}
	byTier := func(level models.EffortLevel) bool { return string(level.Tier) == name.Tier }
	for _, test := range []func(models.EffortLevel) bool{byTitle, byTier} {
		if at := slices.IndexFunc(family.Levels, test); at >= 0 && !slices.ContainsFunc(family.Levels[at+1:], test) {
			return at
		}
	}
	return unknownLevel
}

// sliderLevels gives the level at each position. It is nil unless the slider has
// just the catalogue's levels, less those that are used up.
func sliderLevels(family *models.Family, slider *page.Slider, restrictions map[int]models.Restriction) (levels []int) {
	for at := range family.Levels {
		if restrictions[at].Status != models.UsedUp {
			levels = append(levels, at)
		}
	}
	if len(family.Names) == 0 || len(levels) != slider.Count {
		return nil
	}
	return levels
}

// currentLevel tells where the picker stands: by its label, or in a language
// that we do not know by its position or the trigger's code for the effort.
func currentLevel(family *models.Family, picker *page.Picker, restrictions map[int]models.Restriction) int {
	slider := picker.Slider
	if slider == nil {
		rows := tierRows(picker)
		return levelOfRow(family, rows, slices.IndexFunc(rows, func(row page.Row) bool { return row.Checked }))
	}
	if at := levelNamed(family, slider.Named); at != unknownLevel {
		return at
	}
	if levels := sliderLevels(family, slider, restrictions); slider.At >= 0 && slider.At < len(levels) {
		return levels[slider.At]
	}
	if slider.Tier != "" {
		return unknownLevel
	}
	return levelNamed(family, page.Named{Tier: string(triggerTier(picker.Trigger))})
}

func levelOfRow(family *models.Family, rows []page.Row, index int) int {
	if index < 0 {
		return unknownLevel
	}
	at := levelNamed(family, rows[index].Named)
	if at == unknownLevel && rows[index].Tier == "" && len(family.Names) > 0 && len(rows) == len(family.Levels) {
		return index
	}
	return at
}

// triggerTier is the tier that the closed picker shows, or "". Pro is Pro in every language.
func triggerTier(trigger page.Trigger) turn.Tier {
	switch {
	case trigger.Tier != "":
		return turn.Tier(trigger.Tier)
	case strings.HasSuffix(trigger.Label, "Pro"):
		return turn.TierPro
	}
	return turn.TierNamed(trigger.Effort)
}

// noteRestrictions adds what the picker shows of each level: used up, locked, or there to be had.
func noteRestrictions(family *models.Family, picker *page.Picker, restrictions map[int]models.Restriction) {
	rows := tierRows(picker)
	for index, row := range rows {
		if at := levelOfRow(family, rows, index); row.Disabled && at != unknownLevel && restrictions[at].Status == "" {
			restrictions[at] = models.Restriction{Status: models.UsedUp}
		}
	}
	if picker.Slider == nil {
		return
	}
	for position, at := range sliderLevels(family, picker.Slider, restrictions) {
		restrictions[at] = models.Restriction{}
		if slices.Contains(picker.Slider.Locked, position) {
			restrictions[at] = models.Restriction{Status: models.Locked}
		}
	}
}
