package turn

import (
	"cmp"
	"slices"
	"strings"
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

// TierOf names the tier of a request. Pro has an effort of its own, which says nothing of the tier.
func TierOf(slug, effort string) Tier {
	if slices.Contains(strings.Split(slug, "-"), "pro") {
		return TierPro
	}
	return EffortTier(effort)
}

func EffortTier(effort string) Tier {
	if effort == "" {
		return TierInstant
	}
	return cmp.Or(TierNamed(effort), Tier(effort))
}
