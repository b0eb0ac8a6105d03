package models

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

const allowancesName = "allowances"

// UnknownReset is how long a used-up allowance is left alone when the site does not say when it resets.
const UnknownReset = 15 * time.Minute

// Allowance is a quota that the site itself announced.
type Allowance struct {
	Name string `json:"name"`
	// Kind is "model" or "feature".
	Kind      string    `json:"kind"`
	Remaining *int      `json:"remaining,omitempty"`
	UsedUp    bool      `json:"used_up"`
	ResetsAt  time.Time `json:"resets_at,omitzero"`
	SeenAt    time.Time `json:"seen_at"`
}

// refusedKind marks, among the stored allowances, a model for which the site refused a prompt.
const refusedKind = "refused"

// RecordAllowances keeps the quotas that the site announced with an answer.
func (s *Service) RecordAllowances(announced []chatgpt.Allowance) {
	if len(announced) == 0 {
		return
	}
	s.saveMu.Lock()
	defer s.saveMu.Unlock()
	updated := map[string]Allowance{}
	maps.Copy(updated, s.knownAllowances())
	for _, a := range announced {
		updated[a.Kind+":"+a.Name] = Allowance{
			Name: a.Name, Kind: a.Kind, Remaining: a.Remaining, ResetsAt: a.ResetsAt, SeenAt: time.Now(),
			UsedUp: a.Blocked || a.Remaining != nil && *a.Remaining == 0,
		}
	}
	s.mu.Lock()
	s.allowances = updated
	s.mu.Unlock()
	if err := s.values.SaveValue(allowancesName, updated); err != nil {
		s.log.Error().Err(err).Msg("the allowances were not stored")
	}
}

// RecordRefusal keeps that the site refused a prompt because its model is used up. resetsAt may be zero.
func (s *Service) RecordRefusal(model string, resetsAt time.Time) {
	if !resetsAt.After(time.Now()) {
		resetsAt = time.Now().Add(UnknownReset)
	}
	s.RecordAllowances([]chatgpt.Allowance{
		{Name: model, Kind: chatgpt.AllowanceModel, Blocked: true, ResetsAt: resetsAt},
		{Name: model, Kind: refusedKind, Blocked: true, ResetsAt: resetsAt},
	})
}

func (s *Service) knownAllowances() map[string]Allowance {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.allowances
}

// Allowances lists the announced quotas that have not reset since. One that was
// seen "in the future" is left out: the clock was wrong, so its reset time may be too.
func (s *Service) Allowances() []Allowance {
	known := s.knownAllowances()
	now, current := time.Now(), []Allowance{}
	for _, key := range slices.Sorted(maps.Keys(known)) {
		if a := known[key]; a.Kind != refusedKind && !a.SeenAt.After(now) && (a.ResetsAt.IsZero() || a.ResetsAt.After(now)) {
			current = append(current, a)
		}
	}
	return current
}

// checkUsedUp refuses what the site has said is used up.
func (s *Service) checkUsedUp(kind, name string) error {
	a, now := s.knownAllowances()[kind+":"+name], time.Now()
	until := cmp.Or(a.ResetsAt, a.SeenAt.Add(UnknownReset))
	if name == "" || !a.UsedUp || a.SeenAt.After(now) || !until.After(now) {
		return nil
	}
	err := errcode.ModelAllowance.Errorf("the allowance for %s is used up until %s", name, until.Local().Format(time.RFC3339))
	err.RetryAt = until
	return err
}

func (s *Service) checkAllowance(model string) error {
	return s.checkUsedUp(chatgpt.AllowanceModel, model)
}

// CheckChoice refuses a choice whose model has been used up since it was made.
func (s *Service) CheckChoice(choice Choice) error {
	switch {
	case choice.AnyModel:
		return nil
	case len(choice.Settings) > 0:
		return s.checkAllowance(choice.Settings[0].Level().Model)
	}
	return s.checkAllowance(choice.Slug)
}

// CheckRefused refuses a model for which the site has refused a prompt, until it resets.
// A model that was only announced as used up passes, because the site may answer with another.
func (s *Service) CheckRefused(model string) error { return s.checkUsedUp(refusedKind, model) }

// CheckTools refuses a request for deep research or a picture while that is used up.
func (s *Service) CheckTools(options turn.Options) error {
	switch {
	case options.DeepResearch:
		return s.checkUsedUp(chatgpt.AllowanceFeature, "deep_research")
	case options.Image:
		return s.checkUsedUp(chatgpt.AllowanceFeature, "image_gen")
	}
	return nil
}
