package models

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// What the picker showed as used up may have reset after this long.
const usedUpTTL = time.Hour

// Availability says whether a model can be used.
type Availability string

// The values of Availability.
const (
	Available Availability = "available"
	Locked    Availability = "locked"
	UsedUp    Availability = "used_up"
)

// Info is a value for a request's model.
type Info struct {
	ID        string       `json:"id"`
	Title     string       `json:"title"`
	Status    Availability `json:"status" jsonschema:"available, locked or used_up, as far as the site has shown"`
	Efforts   []turn.Tier  `json:"reasoning_efforts,omitempty"`
	Mode      string       `json:"mode,omitempty" jsonschema:"work for a model that needs mode: work"`
	Notice    string       `json:"notice,omitempty" jsonschema:"The site's words on when it resets"`
	ResetsAt  time.Time    `json:"resets_at,omitzero"`
	MaxTokens int          `json:"max_tokens,omitempty" jsonschema:"How many tokens it takes, as the site lists it. For auto, the most of any model"`
}

// Restriction is what the picker shows against one level. The zero value is nothing.
type Restriction struct {
	Status Availability
	Notice string
}

// pickerState keeps what the picker last showed. The catalogue alone does not say what is used up.
type pickerState struct {
	mu           sync.Mutex
	restrictions map[string]seenRestriction
}

type seenRestriction struct {
	Restriction
	at time.Time
}

func (s *pickerState) record(family *Family, restrictions map[int]Restriction) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.restrictions == nil {
		s.restrictions = map[string]seenRestriction{}
	}
	for at, restriction := range restrictions {
		level := family.Levels[at]
		if known := s.restrictions[level.id()]; known.Status == restriction.Status {
			restriction.Notice = cmp.Or(restriction.Notice, known.Notice)
		}
		s.restrictions[level.id()] = seenRestriction{restriction, time.Now()}
	}
}

func (s *pickerState) of(level EffortLevel) Restriction {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := s.restrictions[level.id()]
	switch {
	case level.Locked:
		return Restriction{Status: Locked}
	case seen.Status == "" || seen.Status == UsedUp && time.Since(seen.at) > usedUpTTL:
		return Restriction{Status: Available}
	}
	return seen.Restriction
}

// List lists auto, each model, and each effort of a model that has several.
// It never opens the picker.
func (s *Service) List(ctx context.Context, fresh bool) ([]Info, cache.Freshness, error) {
	models, freshness, err := s.catalogue(ctx, fresh)
	c := newCatalogue(models)
	return s.describeAll(&c), freshness, err
}

// Get describes one model, by its id or an alias.
func (s *Service) Get(ctx context.Context, name string) (Info, error) {
	offers, _, err := s.List(ctx, false)
	if err != nil {
		return Info{}, err
	}
	for _, id := range []string{name, s.ResolveAlias(name), strings.ReplaceAll(s.ResolveAlias(name), ".", "-")} {
		if at := slices.IndexFunc(offers, func(offer Info) bool { return offer.ID == id }); at >= 0 {
			return offers[at], nil
		}
	}
	missing := errcode.ModelNotFound.Errorf("this account has no model %.80q", name)
	missing.Param = "model"
	return Info{}, missing
}

func (s *Service) describeAll(c *catalogue) []Info {
	offers := []Info{{ID: turn.AutoModel, Title: "Whatever the picker is set to", Status: Available}}
	for _, model := range c.models {
		if model.Slug != turn.AutoModel {
			offers = append(offers, s.describe(c, model)...)
		}
		if !model.WorkMode {
			offers[0].MaxTokens = max(offers[0].MaxTokens, model.MaxTokens)
		}
	}
	return offers
}

func (s *Service) describe(c *catalogue, model chatgpt.Model) []Info {
	whole := Info{ID: model.Slug, Title: model.Title, Status: Available, MaxTokens: model.MaxTokens}
	if model.WorkMode {
		whole.Mode = turn.ModeWork
	}
	var levels []Info
	settings, _ := c.settingsOf(model)
	for _, setting := range settings {
		level := setting.Level()
		if slices.ContainsFunc(levels, func(offer Info) bool { return offer.ID == level.id() }) {
			continue
		}
		restriction := s.picker.of(level)
		if len(levels) == 0 || restriction.Status == Available {
			whole.Status, whole.Notice = restriction.Status, restriction.Notice
		}
		whole.Efforts = append(whole.Efforts, level.Tier)
		levels = append(levels, Info{
			ID: level.id(), Title: model.Title + " " + cmp.Or(level.Title, string(level.Tier)), Mode: whole.Mode, MaxTokens: model.MaxTokens,
			Status: restriction.Status, Notice: restriction.Notice, Efforts: []turn.Tier{level.Tier},
		})
	}
	if len(levels) == 1 {
		levels = nil
	}
	whole.Efforts = slices.Compact(whole.Efforts)
	offers := append([]Info{whole}, levels...)
	if err := s.checkAllowance(model.Slug); err != nil {
		for i := range offers {
			offers[i].Status, offers[i].ResetsAt = UsedUp, errcode.From(err).RetryAt
		}
	}
	return offers
}

func (s *Service) availableIDs(c *catalogue) (ids []string) {
	for _, offer := range s.describeAll(c) {
		if offer.Status == Available && offer.Mode == "" {
			ids = append(ids, offer.ID)
		}
	}
	return ids
}

// RecordPicker keeps what the page's picker showed for a family's effort levels, by their index.
func (s *Service) RecordPicker(family *Family, restrictions map[int]Restriction) {
	s.picker.record(family, restrictions)
}
