package browser

import (
	"slices"
	"strings"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

const unknownStop = -1

func isModelRow(row page.Row) bool {
	return row.Latest || row.Tier == "" && bridge.VersionOf(row.Label) != ""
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

// rowOf finds a family's row: by its name, by its number, or as the one row with no number.
func rowOf(family *bridge.Family, rows []page.Row) (page.Row, bool) {
	tests := []func(page.Row) bool{
		func(row page.Row) bool { return family.Latest && row.Latest },
		func(row page.Row) bool {
			return family.Latest && len(rows) == family.Rows && row == rows[family.Row] && bridge.VersionOf(row.Label) == ""
		},
	}
	for _, name := range family.Names {
		tests = append(tests, func(row page.Row) bool { return strings.EqualFold(row.Label, name) })
	}
	tests = append(tests, func(row page.Row) bool { return family.Version != "" && bridge.VersionOf(row.Label) == family.Version })
	for _, test := range tests {
		if found := slices.DeleteFunc(slices.Clone(rows), func(row page.Row) bool { return !test(row) }); len(found) == 1 {
			return found[0], true
		}
	}
	return page.Row{}, false
}

// stopNamed finds the one stop that a label names, by the catalogue's title or by its tier.
func stopNamed(family *bridge.Family, name page.Named) int {
	byTitle := func(stop bridge.Stop) bool { return stop.Title != "" && strings.EqualFold(stop.Title, name.Label) }
	byTier := func(stop bridge.Stop) bool { return string(stop.Tier) == name.Tier }
	for _, test := range []func(bridge.Stop) bool{byTitle, byTier} {
		if at := slices.IndexFunc(family.Stops, test); at >= 0 && !slices.ContainsFunc(family.Stops[at+1:], test) {
			return at
		}
	}
	return unknownStop
}

// sliderStops gives the stop at each position. It is nil unless the slider has
// just the catalogue's stops, less those that are used up.
func sliderStops(family *bridge.Family, slider *page.Slider, bars map[int]bridge.Bar) (stops []int) {
	for at := range family.Stops {
		if bars[at].Status != bridge.UsedUp {
			stops = append(stops, at)
		}
	}
	if len(family.Names) == 0 || len(stops) != slider.Count {
		return nil
	}
	return stops
}

// currentStop tells where the picker stands: by its label, or in a language
// that we do not know by its position or the trigger's code for the effort.
func currentStop(family *bridge.Family, picker *page.Picker, bars map[int]bridge.Bar) int {
	slider := picker.Slider
	if slider == nil {
		rows := tierRows(picker)
		return stopOfRow(family, rows, slices.IndexFunc(rows, func(row page.Row) bool { return row.Checked }))
	}
	if at := stopNamed(family, slider.Named); at != unknownStop {
		return at
	}
	if stops := sliderStops(family, slider, bars); slider.At >= 0 && slider.At < len(stops) {
		return stops[slider.At]
	}
	if slider.Tier != "" {
		return unknownStop
	}
	return stopNamed(family, page.Named{Tier: string(triggerTier(picker.Trigger))})
}

func stopOfRow(family *bridge.Family, rows []page.Row, index int) int {
	if index < 0 {
		return unknownStop
	}
	at := stopNamed(family, rows[index].Named)
	if at == unknownStop && rows[index].Tier == "" && len(family.Names) > 0 && len(rows) == len(family.Stops) {
		return index
	}
	return at
}

// triggerTier is the tier that the closed picker shows, or "". Pro is Pro in every language.
func triggerTier(trigger page.Trigger) bridge.Tier {
	switch {
	case trigger.Tier != "":
		return bridge.Tier(trigger.Tier)
	case strings.HasSuffix(trigger.Label, "Pro"):
		return bridge.TierPro
	}
	return bridge.TierNamed(trigger.Effort)
}

// noteBars adds what the picker shows of each stop: used up, locked, or there to be had.
func noteBars(family *bridge.Family, picker *page.Picker, bars map[int]bridge.Bar) {
	rows := tierRows(picker)
	for index, row := range rows {
		if at := stopOfRow(family, rows, index); row.Disabled && at != unknownStop && bars[at].Status == "" {
			bars[at] = bridge.Bar{Status: bridge.UsedUp}
		}
	}
	if picker.Slider == nil {
		return
	}
	for position, at := range sliderStops(family, picker.Slider, bars) {
		bars[at] = bridge.Bar{}
		if slices.Contains(picker.Slider.Locked, position) {
			bars[at] = bridge.Bar{Status: bridge.Locked}
		}
	}
}
