package models

import (
	"maps"
	"slices"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
)

const allowancesName = "allowances"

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
		if a := known[key]; !a.SeenAt.After(now) && (a.ResetsAt.IsZero() || a.ResetsAt.After(now)) {
			current = append(current, a)
		}
	}
	return current
}

// checkAllowance refuses a model that the site has said is used up until a known time.
func (s *Service) checkAllowance(model string) error {
	for _, a := range s.Allowances() {
		if a.Kind == chatgpt.AllowanceModel && a.Name == model && a.UsedUp && !a.ResetsAt.IsZero() {
			err := errcode.ModelAllowance.Errorf("the allowance for %s is used up until %s", model, a.ResetsAt.Local().Format(time.RFC3339))
			err.RetryAt = a.ResetsAt
			return err
		}
	}
	return nil
}
