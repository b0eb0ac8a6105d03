package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// A catalogue that lacks a model is read again once it is this many seconds old.
const catalogueDoubtSeconds = 60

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

// Difference says how the page's request departs from the choice, if it does.
func (c Choice) Difference(send chatgpt.Send) string {
	fits := func(s Setting) bool {
		level := s.Level()
		if level.Model == "" {
			return level.Tier == turn.TierOf(send.Model, send.Effort)
		}
		// Pro is recognised by its slug, and either side may leave its effort out.
		silent := level.Tier == turn.TierPro && (send.Effort == "" || level.Effort == "")
		return level.Model == send.Model && (level.Effort == send.Effort || silent)
	}
	if slices.ContainsFunc(c.Settings, fits) || len(c.Settings) == 0 && (c.Slug == "" || c.Slug == send.Model) {
		return ""
	}
	return fmt.Sprintf("it asks for model %q with effort %q, not for %s", send.Model, send.Effort, c.Name)
}

// Choose resolves a model's name and an effort. Only auto with no effort needs no catalogue.
func (s *Service) Choose(ctx context.Context, name, effort, mode string) (Choice, error) {
	if s.ResolveAlias(name) == turn.AutoModel && effort == "" {
		return Choice{}, nil
	}
	for fresh := false; ; fresh = true {
		models, freshness, err := s.catalogue(ctx, fresh)
		if err != nil {
			return Choice{}, err
		}
		// A pattern is known to mean auto only once a catalogue has been read.
		if s.ResolveAlias(name) == turn.AutoModel && effort == "" {
			if effort = s.options.DefaultEffort; effort == "" || mode == turn.ModeWork {
				return Choice{}, nil
			}
		}
		c := newCatalogue(models)
		choice, err := s.chooseFrom(&c, name, turn.TierNamed(effort), mode)
		if !errcode.ModelNotFound.Is(err) || fresh || freshness.AgeSeconds < catalogueDoubtSeconds {
			return choice, err
		}
	}
}

func (s *Service) chooseFrom(c *catalogue, name string, tier turn.Tier, mode string) (Choice, error) {
	refuse := func(code errcode.Code, param, format string, args ...any) (Choice, error) {
		err := code.Errorf("%s; the choices are %s", fmt.Sprintf(format, args...), strings.Join(s.availableIDs(c), ", "))
		err.Param = param
		return Choice{}, err
	}
	model, fixed, found := c.find(strings.ToLower(name))
	if _, configured := s.options.Aliases[strings.ToLower(name)]; configured || !found || s.ResolveAlias(name) == turn.AutoModel {
		if name = s.ResolveAlias(name); name == turn.AutoModel {
			return Choice{Name: "effort " + string(tier), Settings: atTier(append(defaultSettings(), c.settings...), tier), AnyModel: true}, nil
		}
		model, fixed, found = c.find(name)
	}
	switch {
	case !found:
		return refuse(errcode.ModelNotFound, "model", "this account has no model %.80q", name)
	case model.WorkMode != (mode == turn.ModeWork):
		return refuse(errcode.ModelUnavailable, "model", "%s is not a model of the %s mode", model.Slug, cmp.Or(mode, turn.ModeChat))
	case fixed != "" && tier != "" && tier != fixed:
		return Choice{}, errcode.Invalid("reasoning_effort", "the model %s is at effort %s, which contradicts reasoning_effort %s", name, fixed, tier)
	}
	choice, offered := c.choice(model, cmp.Or(fixed, tier), turn.TierNamed(s.options.DefaultEffort))
	if !offered {
		return refuse(errcode.ModelUnavailable, "reasoning_effort", "%s cannot be had at effort %s", model.Slug, tier)
	}
	if len(choice.Settings) == 0 {
		return choice, s.checkAllowance(model.Slug)
	}
	if choice.Settings = filterSettings(choice.Settings, func(s Setting) bool { return !s.Level().Locked }); len(choice.Settings) == 0 {
		return refuse(errcode.ModelUnavailable, "model", "%s is locked on this account's plan", choice.Name)
	}
	return choice, s.checkAllowance(choice.Settings[0].Level().Model)
}

// find looks a name up as a slug, or as a slug and an effort.
func (c *catalogue) find(name string) (model chatgpt.Model, fixed turn.Tier, found bool) {
	for _, spelling := range []string{name, strings.ReplaceAll(name, ".", "-")} {
		for _, model := range c.models {
			if strings.EqualFold(model.Slug, spelling) {
				return model, "", true
			}
		}
		for _, model := range c.models {
			settings, _ := c.settingsOf(model)
			if at := slices.IndexFunc(settings, func(s Setting) bool { return s.Level().id() == spelling }); at >= 0 {
				return model, turn.EffortTier(settings[at].Level().Effort), true
			}
		}
	}
	return chatgpt.Model{}, "", false
}

// choice gives the model at the tier. With no tier any of its levels will do,
// unless it has the usual one.
func (c *catalogue) choice(model chatgpt.Model, tier, usual turn.Tier) (choice Choice, offered bool) {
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
	case turn.TierOf(model.Slug, "") == turn.TierPro:
		// An effort never changes Pro to a cheaper model.
		choice.Settings = filterSettings(own, func(s Setting) bool { return turn.EffortTier(s.Level().Effort) == tier })
	default:
		// The site's tiers of one model have slugs of their own.
		kin := filterSettings(c.settings, func(s Setting) bool {
			return slices.ContainsFunc(own, func(mine Setting) bool { return mine.Family == s.Family })
		})
		choice.Settings = atTier(kin, tier)
	}
	return choice, len(choice.Settings) > 0
}
