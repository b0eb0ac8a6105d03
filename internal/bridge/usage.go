package bridge

import (
	"maps"
	"slices"
	"sync"
	"time"

	"chatgpt-web2api/internal/chatgpt"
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

// usage is what the daemon has seen of its own work and the account's quotas.
type usage struct {
	startedAt time.Time

	mu          sync.Mutex
	requests    int
	lastSuccess time.Time
	lastError   *Error
	drift       []string
	allowances  map[string]Allowance
	observe     func(*Turn)
}

func (u *usage) countRequest() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.requests++
}

func (u *usage) countEnd(turn *Turn) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.observe != nil {
		u.observe(turn)
	}
	if turn.Status == Completed {
		u.lastSuccess = turn.Times.Sending
	} else if turn.Status != Cancelled {
		u.lastError = turn.Error
	}
}

func (u *usage) noteDrift(warning string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !slices.Contains(u.drift, warning) {
		u.drift = append(u.drift, warning)
	}
}

func (b *Bridge) noteAllowances(announced []chatgpt.Allowance) {
	if len(announced) == 0 {
		return
	}
	u := &b.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.allowances == nil {
		u.allowances = map[string]Allowance{}
	}
	for _, a := range announced {
		u.allowances[a.Kind+":"+a.Name] = Allowance{
			Name: a.Name, Kind: a.Kind, Remaining: a.Remaining, ResetsAt: a.ResetsAt, SeenAt: time.Now(),
			UsedUp: a.Blocked || a.Remaining != nil && *a.Remaining == 0,
		}
	}
	if err := b.journal.SaveValue(allowancesName, u.allowances); err != nil {
		b.log.Error().Err(err).Msg("the allowances were not stored")
	}
}

// Allowances lists the announced quotas that have not reset since.
func (b *Bridge) Allowances() []Allowance {
	u := &b.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	current := []Allowance{}
	for _, key := range slices.Sorted(maps.Keys(u.allowances)) {
		if a := u.allowances[key]; a.ResetsAt.IsZero() || a.ResetsAt.After(time.Now()) {
			current = append(current, a)
		}
	}
	return current
}

// checkAllowance refuses a model that the site has said is used up until a known time.
func (b *Bridge) checkAllowance(model string) error {
	for _, a := range b.Allowances() {
		if a.Kind == chatgpt.AllowanceModel && a.Name == model && a.UsedUp && !a.ResetsAt.IsZero() {
			err := CodeModelAllowance.Errorf("the allowance for %s is used up until %s", model, a.ResetsAt.Format(time.RFC3339))
			err.RetryAt = a.ResetsAt
			return err
		}
	}
	return nil
}
