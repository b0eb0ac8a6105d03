package bridge

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
)

// Tier is a level of effort, by the name that callers use.
type Tier string

// The tiers.
const (
	TierInstant   Tier = "instant"
	TierLow       Tier = "low"
	TierMedium    Tier = "medium"
	TierHigh      Tier = "high"
	TierExtraHigh Tier = "xhigh"
	TierPro       Tier = "pro"
)

// tierNames holds OpenAI's values, the picker's labels and the site's own codes.
var tierNames = map[string]Tier{
	"none": TierInstant, "minimal": TierInstant, "instant": TierInstant,
	"low": TierLow, "light": TierLow, "min": TierLow,
	"medium": TierMedium, "standard": TierMedium,
	"high": TierHigh, "extended": TierHigh,
	"xhigh": TierExtraHigh, "extrahigh": TierExtraHigh, "max": TierExtraHigh, "heavy": TierExtraHigh,
	"pro": TierPro,
}

var separators = strings.NewReplacer(" ", "", "-", "", "_", "")

// TierNamed returns the tier with this name, or "".
func TierNamed(name string) Tier { return tierNames[separators.Replace(strings.ToLower(name))] }

// tierOf names the tier of a request. Pro has an effort of its own, which says nothing of the tier.
func tierOf(slug, effort string) Tier {
	if slices.Contains(strings.Split(slug, "-"), "pro") {
		return TierPro
	}
	return effortTier(effort)
}

func effortTier(effort string) Tier {
	if effort == "" {
		return TierInstant
	}
	return cmp.Or(TierNamed(effort), Tier(effort))
}

// Family is a row of the picker, with the stops of its slider. One with no
// Names stands for whichever row is checked.
type Family struct {
	// Names are what its row may be called, the likeliest first.
	Names   []string
	Version string
	Latest  bool
	// Row is its place among the catalogue's Rows.
	Row, Rows int
	Stops     []Stop
}

// Stop is one position of the slider.
type Stop struct {
	// Model and Effort are what the page's request then says.
	Model, Effort string
	Tier          Tier
	Title         string
	Locked        bool
}

// id names the stop as a model, where its slug has several.
func (s Stop) id() string { return s.Model + "-" + string(effortTier(s.Effort)) }

// Setting is one stop of one family.
type Setting struct {
	Family *Family
	At     int
}

// Stop returns the setting's stop.
func (s Setting) Stop() Stop { return s.Family.Stops[s.At] }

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
			stop := Stop{
				Model: preset.Model, Effort: preset.Effort, Tier: tierOf(preset.Model, preset.Effort), Title: preset.Title,
				Locked: preset.Type != "" && preset.Type != "available",
			}
			if preset.Lane == "pro" {
				stop.Tier = TierPro
			}
			family.Stops = append(family.Stops, stop)
			c.settings = append(c.settings, Setting{family, at})
			if _, listed := c.model(preset.Model); !listed && preset.Model != "" {
				c.models = append(c.models, chatgpt.Model{Slug: preset.Model, Title: cmp.Or(version.Title, preset.Model)})
			}
		}
		if len(family.Stops) > 0 {
			c.name(family, version)
		}
	}
	return c
}

func (c *catalogue) name(family *Family, version chatgpt.ModelVersion) {
	first, _ := c.model(family.Stops[0].Model)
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
// stop for each effort that it declares.
func (c *catalogue) settingsOf(model chatgpt.Model) (settings []Setting, onSlider bool) {
	if settings := filterSettings(c.settings, func(s Setting) bool { return s.Stop().Model == model.Slug }); len(settings) > 0 {
		return settings, true
	}
	family := &Family{}
	for at, effort := range model.Efforts {
		family.Stops = append(family.Stops, Stop{Model: model.Slug, Effort: effort, Tier: tierOf(model.Slug, effort)})
		settings = append(settings, Setting{family, at})
	}
	return settings, false
}

// usualSettings are the stops that a slider has when the catalogue does not know its row.
func usualSettings() (settings []Setting) {
	family := &Family{}
	for at, tier := range []Tier{TierInstant, TierMedium, TierHigh, TierExtraHigh, TierPro} {
		family.Stops = append(family.Stops, Stop{Tier: tier})
		settings = append(settings, Setting{family, at})
	}
	return settings
}

func filterSettings(settings []Setting, keep func(Setting) bool) []Setting {
	return slices.DeleteFunc(slices.Clone(settings), func(s Setting) bool { return !keep(s) })
}

// atTier keeps the settings at a tier. Low is a family's lightest stop where it has none of that name.
func atTier(settings []Setting, tier Tier) []Setting {
	return filterSettings(settings, func(s Setting) bool {
		kin := filterSettings(settings, func(other Setting) bool { return other.Family == s.Family })
		if tier == TierLow && !slices.ContainsFunc(kin, func(other Setting) bool { return other.Stop().Tier == TierLow }) {
			return s == kin[0] && s.Stop().Tier != TierPro
		}
		return s.Stop().Tier == tier
	})
}
