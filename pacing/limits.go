package pacing

import (
	"fmt"
	"time"
)

const (
	// A rate limit this soon after a cooldown means that waiting did not help.
	repeatWindow = 10 * time.Minute
	// Read cooldowns double on each repeat, this many times at most.
	maxDoublings = 3
)

// Reason is why requests are stopped.
type Reason string

// The reasons for a Refusal.
const (
	CoolingDown Reason = "the site's rate limit is cooling down"
	BreakerOpen Reason = "the breaker is open after a repeated rate limit or a warning about the account"
	OverBudget  Reason = "the configured send budget is used up"
)

// Refusal says that a request may not be made now.
type Refusal struct {
	Reason Reason
	// Until is zero when only the user can end the refusal.
	Until time.Time
}

func (r *Refusal) Error() string {
	if r.Until.IsZero() {
		return string(r.Reason)
	}
	return fmt.Sprintf("%s until %s", r.Reason, r.Until.Format(time.RFC3339))
}

// Check returns a *Refusal while requests of this kind are stopped.
func (p *Pacer) Check(kind Kind) error {
	now := p.lock()
	defer p.mu.Unlock()
	until := p.state.CooldownUntil
	if kind == Read {
		until = later(until, p.state.ReadCooldownUntil)
	}
	switch {
	case !p.state.BreakerOpenedAt.IsZero():
		return &Refusal{Reason: BreakerOpen}
	case until.After(now):
		return &Refusal{Reason: CoolingDown, Until: until}
	case kind == Read:
		return nil
	}
	until = p.options.budgetFreeAt(p.sends)
	if until.After(now) {
		return &Refusal{Reason: OverBudget, Until: until}
	}
	return nil
}

// budgetFreeAt returns when both budgets allow a send after these, which are oldest first.
func (o Options) budgetFreeAt(sends []time.Time) time.Time {
	freeAt := func(budget int, window time.Duration) time.Time {
		if budget == 0 || len(sends) < budget {
			return time.Time{}
		}
		return sends[len(sends)-budget].Add(window)
	}
	return later(freeAt(o.SendsPerHour, time.Hour), freeAt(o.SendsPerDay, day))
}

// Limited records that the site refused a request of this kind as too
// frequent. retryAfter is the wait that the site asked for, or zero. A report
// during a cooldown does not count as a repeat. The limit applies even if it
// cannot be stored.
func (p *Pacer) Limited(kind Kind, retryAfter time.Duration) error {
	now, s := p.lock(), &p.state
	s.LastLimit = now
	narrow := kind == Read && p.options.NarrowReadLimits
	until := &s.CooldownUntil
	if narrow {
		until = &s.ReadCooldownUntil
	}
	repeat := now.Before(until.Add(repeatWindow))
	wait := p.options.Cooldown
	switch {
	case now.Before(*until):
		wait = 0
	case narrow && repeat:
		s.ReadLimitStreak++
		wait <<= min(s.ReadLimitStreak, maxDoublings)
	case narrow:
		s.ReadLimitStreak = 0
	case repeat:
		s.BreakerOpenedAt = now
	}
	*until = later(*until, now.Add(max(wait, retryAfter)))
	p.mu.Unlock()
	return p.save()
}

// OpenBreaker stops everything until ClearBreaker.
func (p *Pacer) OpenBreaker() error { return p.setBreaker(true) }

// ClearBreaker closes the breaker. It does not end a cooldown.
func (p *Pacer) ClearBreaker() error { return p.setBreaker(false) }

func (p *Pacer) setBreaker(open bool) error {
	now := p.lock()
	p.state.BreakerOpenedAt = time.Time{}
	if open {
		p.state.BreakerOpenedAt = now
	}
	p.mu.Unlock()
	return p.save()
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
