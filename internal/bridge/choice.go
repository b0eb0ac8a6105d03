package bridge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
)

// A catalogue that lacks a model is read again once it is this many seconds old.
const catalogueDoubtSeconds = 60

// Faults of a choice of model.
var (
	CodeModelNotFound    = define("model_not_found", ClassNotFound, "Choose an id from list_models or GET /v1/models, or auto.")
	CodeModelUnavailable = define("model_unavailable", ClassBadRequest, "Choose another model or effort, or auto.")
	CodeModelSwapped     = define("model_swapped", ClassSite, "The other model's answer is in the turn, as partial_content.")
)

// builtInAliases are the Python tool's. Its others only put hyphens for dots, which every name gets.
var builtInAliases = map[string]string{"gpt-4o": AutoModel, "gpt-4": "gpt-5", "gpt-3.5-turbo": "gpt-5-mini"}

// Choice is a model and an effort, as the page must be set for them. The zero
// value leaves the picker alone.
type Choice struct {
	// Name is how messages call it. Choices with the same name are the same.
	Name string
	// Settings all satisfy it, the best first.
	Settings []Setting
	// Slug is set for a model that is on no slider, and is asked for in the page's address.
	Slug string
	// AnyModel keeps the model that the picker has, and sets only the effort.
	AnyModel bool
}

// difference says how the page's request departs from the choice, if it does.
func (c Choice) difference(send chatgpt.Send) string {
	fits := func(s Setting) bool {
		stop := s.Stop()
		if stop.Model == "" {
			return stop.Tier == tierOf(send.Model, send.Effort)
		}
		// Pro is told by its slug, and either side may leave its effort out.
		silent := stop.Tier == TierPro && (send.Effort == "" || stop.Effort == "")
		return stop.Model == send.Model && (stop.Effort == send.Effort || silent)
	}
	if slices.ContainsFunc(c.Settings, fits) || len(c.Settings) == 0 && (c.Slug == "" || c.Slug == send.Model) {
		return ""
	}
	return fmt.Sprintf("it asks for model %q with effort %q, not for %s", send.Model, send.Effort, c.Name)
}

func cannotBeHad(err error) bool {
	return CodeModelNotFound.Is(err) || CodeModelUnavailable.Is(err) || CodeModelAllowance.Is(err)
}

// unalias follows one alias. The person's outrank the built-in ones.
func (b *Bridge) unalias(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	return cmp.Or(b.config.ModelAliases[name], builtInAliases[name], name)
}

// choose resolves a model's name and an effort. Only auto with no effort needs no catalogue.
func (b *Bridge) choose(ctx context.Context, name, effort, mode string) (Choice, error) {
	if b.unalias(name) == AutoModel && effort == "" {
		return Choice{}, nil
	}
	for fresh := false; ; fresh = true {
		models, freshness, err := b.Models(ctx, fresh)
		if err != nil {
			return Choice{}, err
		}
		c := newCatalogue(models)
		choice, err := b.chooseFrom(&c, name, TierNamed(effort), mode)
		if !CodeModelNotFound.Is(err) || fresh || freshness.AgeSeconds < catalogueDoubtSeconds {
			return choice, err
		}
	}
}

func (b *Bridge) chooseFrom(c *catalogue, name string, tier Tier, mode string) (Choice, error) {
	refuse := func(code Code, param, format string, args ...any) (Choice, error) {
		err := code.Errorf("%s; the choices are %s", fmt.Sprintf(format, args...), strings.Join(b.availableIDs(c), ", "))
		err.Param = param
		return Choice{}, err
	}
	model, fixed, found := c.find(strings.ToLower(name))
	if _, configured := b.config.ModelAliases[strings.ToLower(name)]; configured || !found || b.unalias(name) == AutoModel {
		if name = b.unalias(name); name == AutoModel {
			return Choice{Name: "effort " + string(tier), Settings: atTier(append(usualSettings(), c.settings...), tier), AnyModel: true}, nil
		}
		model, fixed, found = c.find(name)
	}
	switch {
	case !found:
		return refuse(CodeModelNotFound, "model", "this account has no model %.80q", name)
	case model.WorkMode != (mode == ModeWork):
		return refuse(CodeModelUnavailable, "model", "%s is not a model of the %s mode", model.Slug, cmp.Or(mode, ModeChat))
	case fixed != "" && tier != "" && tier != fixed:
		return Choice{}, Invalid("reasoning_effort", "the model %s is at effort %s, which contradicts reasoning_effort %s", name, fixed, tier)
	}
	choice, offered := c.choice(model, cmp.Or(fixed, tier), TierNamed(b.config.DefaultEffort))
	if !offered {
		return refuse(CodeModelUnavailable, "reasoning_effort", "%s cannot be had at effort %s", model.Slug, tier)
	}
	if len(choice.Settings) == 0 {
		return choice, b.checkAllowance(model.Slug)
	}
	if choice.Settings = filterSettings(choice.Settings, func(s Setting) bool { return !s.Stop().Locked }); len(choice.Settings) == 0 {
		return refuse(CodeModelUnavailable, "model", "%s is locked on this account's plan", choice.Name)
	}
	return choice, b.checkAllowance(choice.Settings[0].Stop().Model)
}

// find looks a name up as a slug, or as a slug and an effort.
func (c *catalogue) find(name string) (model chatgpt.Model, fixed Tier, found bool) {
	for _, spelling := range []string{name, strings.ReplaceAll(name, ".", "-")} {
		for _, model := range c.models {
			if strings.EqualFold(model.Slug, spelling) {
				return model, "", true
			}
		}
		for _, model := range c.models {
			settings, _ := c.settingsOf(model)
			if at := slices.IndexFunc(settings, func(s Setting) bool { return s.Stop().id() == spelling }); at >= 0 {
				return model, effortTier(settings[at].Stop().Effort), true
			}
		}
	}
	return chatgpt.Model{}, "", false
}

// choice gives the model at the tier. With no tier any of its stops will do,
// unless it has the usual one.
func (c *catalogue) choice(model chatgpt.Model, tier, usual Tier) (choice Choice, offered bool) {
	own, onSlider := c.settingsOf(model)
	choice = Choice{Name: model.Slug, Settings: own}
	if !onSlider {
		choice.Slug, choice.Settings = model.Slug, nil
	}
	if tier == "" {
		if tier = usual; tier == "" || len(atTier(own, tier)) == 0 {
			return choice, true
		}
	}
	choice.Name += " at effort " + string(tier)
	choice.Settings = atTier(own, tier)
	switch {
	case len(choice.Settings) > 0:
	case tierOf(model.Slug, "") == TierPro:
		// An effort never takes Pro down to a cheaper model.
		choice.Settings = filterSettings(own, func(s Setting) bool { return effortTier(s.Stop().Effort) == tier })
	default:
		// The site's tiers of one model have slugs of their own.
		kin := filterSettings(c.settings, func(s Setting) bool {
			return slices.ContainsFunc(own, func(mine Setting) bool { return mine.Family == s.Family })
		})
		choice.Settings = atTier(kin, tier)
	}
	return choice, len(choice.Settings) > 0
}

// prepareChoice prepares the tab with the turn's model, or else with the first
// of the configured fallbacks that can be had.
func (b *Bridge) prepareChoice(ctx context.Context, l *live, tab Tab, draft Draft) error {
	refusal := draft.refusal
	if refusal == nil {
		if refusal = b.prepareWith(ctx, l, tab, draft, ""); !b.mayFallBack(draft.Options, refusal) {
			return refusal
		}
	}
	for _, name := range b.config.ModelFallbacks {
		var err error
		if draft.Choice, err = b.choose(ctx, name, "", draft.Options.Mode); err == nil {
			reason, _, _ := strings.Cut(refusal.Error(), ";")
			err = b.prepareWith(ctx, l, tab, draft, fmt.Sprintf("the fallback %s was used, because %s", name, reason))
		}
		if !cannotBeHad(err) {
			return err
		}
	}
	return refusal
}

func (b *Bridge) mayFallBack(options Options, err error) bool {
	return cannotBeHad(err) && !options.RequireModel && len(b.config.ModelFallbacks) > 0
}

func (b *Bridge) prepareWith(ctx context.Context, l *live, tab Tab, draft Draft, fallback string) error {
	l.update(func(turn *Turn) { turn.Choice, turn.Fallback = draft.Choice, fallback })
	return tab.Prepare(ctx, draft)
}

// swapOf says how the model that served differs from the one asked for, if it does.
func swapOf(turn *Turn, served chatgpt.Answer) string {
	// Pictures and reports come from models of their own.
	alike := turn.SentModel != "" && turn.SentModel != AutoModel && !turn.Options.Image && !turn.Options.DeepResearch
	swap := ""
	switch {
	case alike && served.Model != "" && served.Model != turn.SentModel:
		swap = fmt.Sprintf("the site answered with %s in place of %s", served.Model, turn.SentModel)
	case len(served.Adjustments) > 0:
		swap = "the site changed the model"
	case alike && served.Effort != "" && turn.SentEffort != "" && served.Effort != turn.SentEffort:
		swap = fmt.Sprintf("the site answered at effort %s in place of %s", effortTier(served.Effort), effortTier(turn.SentEffort))
	}
	if len(served.Adjustments) > 0 {
		swap += " (" + strings.Join(served.Adjustments, ", ") + ")"
	}
	return strings.Trim(turn.Fallback+"; "+swap, "; ")
}

// checkServed holds a finished answer to require_model.
func checkServed(turn *Turn, served chatgpt.Answer) error {
	if !turn.Options.RequireModel {
		return nil
	}
	if swap := swapOf(turn, served); swap != "" {
		return CodeModelSwapped.Errorf("%s", swap)
	}
	if served.Model == "" || turn.SentModel == "" {
		return CodeModelSwapped.Errorf("it could not be confirmed which model answered")
	}
	return nil
}
