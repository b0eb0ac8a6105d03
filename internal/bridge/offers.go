package bridge

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"chatgpt-web2api/internal/chatgpt"
)

// What the picker showed as used up may have reset after this long.
const usedUpShelfLife = time.Hour

// Availability says whether a model can be had.
type Availability string

// The values of Availability.
const (
	Available Availability = "available"
	Locked    Availability = "locked"
	UsedUp    Availability = "used_up"
)

// Offer is a value for a request's model.
type Offer struct {
	ID       string       `json:"id"`
	Title    string       `json:"title"`
	Status   Availability `json:"status" jsonschema:"available, locked or used_up, as far as the site has shown"`
	Efforts  []Tier       `json:"reasoning_efforts,omitempty"`
	Mode     string       `json:"mode,omitempty" jsonschema:"work for a model that needs mode: work"`
	Notice   string       `json:"notice,omitempty" jsonschema:"The site's words on when it resets"`
	ResetsAt time.Time    `json:"resets_at,omitzero"`
}

// Bar is what the picker shows against one stop. The zero value is nothing.
type Bar struct {
	Status Availability
	Notice string
}

// sightings keeps what the picker last showed. The catalogue alone does not say what is used up.
type sightings struct {
	mu   sync.Mutex
	bars map[string]sighting
}

type sighting struct {
	Bar
	at time.Time
}

func (s *sightings) note(family *Family, bars map[int]Bar) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bars == nil {
		s.bars = map[string]sighting{}
	}
	for at, bar := range bars {
		stop := family.Stops[at]
		if known := s.bars[stop.id()]; known.Status == bar.Status {
			bar.Notice = cmp.Or(bar.Notice, known.Notice)
		}
		s.bars[stop.id()] = sighting{bar, time.Now()}
	}
}

func (s *sightings) of(stop Stop) Bar {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := s.bars[stop.id()]
	switch {
	case stop.Locked:
		return Bar{Status: Locked}
	case seen.Status == "" || seen.Status == UsedUp && time.Since(seen.at) > usedUpShelfLife:
		return Bar{Status: Available}
	}
	return seen.Bar
}

// Offers lists auto, each model, and each effort of a model that has several.
// It never opens the picker.
func (b *Bridge) Offers(ctx context.Context, fresh bool) ([]Offer, Freshness, error) {
	models, freshness, err := b.Models(ctx, fresh)
	c := newCatalogue(models)
	return b.offers(&c), freshness, err
}

// Offer describes one model, by its id or an alias.
func (b *Bridge) Offer(ctx context.Context, name string) (Offer, error) {
	offers, _, err := b.Offers(ctx, false)
	if err != nil {
		return Offer{}, err
	}
	for _, id := range []string{name, b.unalias(name), strings.ReplaceAll(b.unalias(name), ".", "-")} {
		if at := slices.IndexFunc(offers, func(offer Offer) bool { return offer.ID == id }); at >= 0 {
			return offers[at], nil
		}
	}
	missing := CodeModelNotFound.Errorf("this account has no model %.80q", name)
	missing.Param = "model"
	return Offer{}, missing
}

func (b *Bridge) offers(c *catalogue) []Offer {
	offers := []Offer{{ID: AutoModel, Title: "Whatever the picker is set to", Status: Available}}
	for _, model := range c.models {
		if model.Slug != AutoModel {
			offers = append(offers, b.offersOf(c, model)...)
		}
	}
	return offers
}

func (b *Bridge) offersOf(c *catalogue, model chatgpt.Model) []Offer {
	whole := Offer{ID: model.Slug, Title: model.Title, Status: Available}
	if model.WorkMode {
		whole.Mode = ModeWork
	}
	var stops []Offer
	settings, _ := c.settingsOf(model)
	for _, setting := range settings {
		stop := setting.Stop()
		if slices.ContainsFunc(stops, func(offer Offer) bool { return offer.ID == stop.id() }) {
			continue
		}
		bar := b.sightings.of(stop)
		if len(stops) == 0 || bar.Status == Available {
			whole.Status, whole.Notice = bar.Status, bar.Notice
		}
		whole.Efforts = append(whole.Efforts, stop.Tier)
		stops = append(stops, Offer{
			ID: stop.id(), Title: model.Title + " " + cmp.Or(stop.Title, string(stop.Tier)), Mode: whole.Mode,
			Status: bar.Status, Notice: bar.Notice, Efforts: []Tier{stop.Tier},
		})
	}
	if len(stops) == 1 {
		stops = nil
	}
	whole.Efforts = slices.Compact(whole.Efforts)
	offers := append([]Offer{whole}, stops...)
	if err := b.checkAllowance(model.Slug); err != nil {
		for i := range offers {
			offers[i].Status, offers[i].ResetsAt = UsedUp, AsError(err).RetryAt
		}
	}
	return offers
}

func (b *Bridge) availableIDs(c *catalogue) (ids []string) {
	for _, offer := range b.offers(c) {
		if offer.Status == Available && offer.Mode == "" {
			ids = append(ids, offer.ID)
		}
	}
	return ids
}
