package models

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/turn"
)

// Family is a row of the picker, with the levels of its slider. One with no
// Names stands for whichever row is checked.
type Family struct {
	// Names are what its row may be called, the likeliest first.
	Names   []string
	Version string
	Latest  bool
	// Row is its place among the catalogue's Rows.
	Row, Rows int
	Levels    []EffortLevel
}

// EffortLevel is one position of the slider.
type EffortLevel struct {
	// Model and Effort are what the page's request then says.
	Model, Effort string
	Tier          turn.Tier
	Title         string
	Locked        bool
}

// id names the level as a model, where its slug has several.
func (s EffortLevel) id() string { return s.Model + "-" + string(turn.EffortTier(s.Effort)) }

// Setting is one level of one family.
type Setting struct {
	Family *Family
	At     int
}

// Level returns the setting's level.
func (s Setting) Level() EffortLevel { return s.Family.Levels[s.At] }

var (
	versionInName = regexp.MustCompile(`\d+(?:\.\d+)?`)
	versionInSlug = regexp.MustCompile(`(\d+)(?:[-.](\d+))?`)
)

// VersionOf returns the number in a model's name, such as 5.6, or "".
func VersionOf(name string) string { return versionInName.FindString(name) }

// catalogue is the account's models, arranged as the picker shows them.
type catalogue struct {
	models   []chatgpt.Model
	settings []Setting
}

func newCatalogue(models chatgpt.Models) catalogue {
	c := catalogue{models: slices.Clone(models.Models)}
	for row, version := range models.Versions {
		family := &Family{Row: row, Rows: len(models.Versions), Latest: version.ID == "latest"}
		for at, preset := range version.Presets {
			level := EffortLevel{
				Model: preset.Model, Effort: preset.Effort, Tier: turn.TierOf(preset.Model, preset.Effort), Title: preset.Title,
				Locked: preset.Type != "" && preset.Type != "available",
			}
			if preset.Lane == "pro" {
				level.Tier = turn.TierPro
			}
			family.Levels = append(family.Levels, level)
			c.settings = append(c.settings, Setting{family, at})
			if _, listed := c.model(preset.Model); !listed && preset.Model != "" {
				c.models = append(c.models, chatgpt.Model{Slug: preset.Model, Title: cmp.Or(version.Title, preset.Model)})
			}
		}
		if len(family.Levels) > 0 {
			c.name(family, version)
		}
	}
	return c
}

func (c *catalogue) name(family *Family, version chatgpt.ModelVersion) {
	first, _ := c.model(family.Levels[0].Model)
	family.Names = slices.DeleteFunc([]string{version.Title, version.ID, first.Title}, func(name string) bool { return name == "" })
	fromSlug := ""
	if match := versionInSlug.FindStringSubmatch(first.Slug); match != nil {
		fromSlug = strings.TrimSuffix(match[1]+"."+match[2], ".")
	}
	family.Version = cmp.Or(VersionOf(version.Title), VersionOf(version.ID), VersionOf(first.Title), fromSlug)
}

func (c *catalogue) model(slug string) (chatgpt.Model, bool) {
	at := slices.IndexFunc(c.models, func(model chatgpt.Model) bool { return model.Slug == slug })
	if at < 0 {
		return chatgpt.Model{}, false
	}
	return c.models[at], true
}

// settingsOf lists the ways to get a model. One that is on no slider gets a
// level for each effort that it declares.
func (c *catalogue) settingsOf(model chatgpt.Model) (settings []Setting, onSlider bool) {
	if settings := filterSettings(c.settings, func(s Setting) bool { return s.Level().Model == model.Slug }); len(settings) > 0 {
		return settings, true
	}
	family := &Family{}
	for at, effort := range model.Efforts {
		family.Levels = append(family.Levels, EffortLevel{Model: model.Slug, Effort: effort, Tier: turn.TierOf(model.Slug, effort)})
		settings = append(settings, Setting{family, at})
	}
	return settings, false
}

// defaultSettings are the levels that a slider has when the catalogue does not know its row.
func defaultSettings() (settings []Setting) {
	family := &Family{}
	for at, tier := range []turn.Tier{turn.TierInstant, turn.TierMedium, turn.TierHigh, turn.TierExtraHigh, turn.TierPro} {
		family.Levels = append(family.Levels, EffortLevel{Tier: tier})
		settings = append(settings, Setting{family, at})
	}
	return settings
}

func filterSettings(settings []Setting, keep func(Setting) bool) []Setting {
	return slices.DeleteFunc(slices.Clone(settings), func(s Setting) bool { return !keep(s) })
}

// atTier keeps the settings at a tier. Low is a family's lightest level where it has none of that name.
func atTier(settings []Setting, tier turn.Tier) []Setting {
	return filterSettings(settings, func(s Setting) bool {
		kin := filterSettings(settings, func(other Setting) bool { return other.Family == s.Family })
		if tier == turn.TierLow && !slices.ContainsFunc(kin, func(other Setting) bool { return other.Level().Tier == turn.TierLow }) {
			return s == kin[0] && s.Level().Tier != turn.TierPro
		}
		return s.Level().Tier == tier
	})
}
