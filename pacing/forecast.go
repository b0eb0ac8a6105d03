package pacing

import (
	"slices"
	"time"
)

// Forecast works out when sends could go out, one after another, if the site
// sets no new limit. It does not look at the breaker, which has no known end.
type Forecast struct {
	options   Options
	notBefore time.Time
	sends     []time.Time
}

// Forecast starts a forecast from the Pacer's present state, which it never changes.
func (p *Pacer) Forecast() *Forecast {
	now := p.lock()
	defer p.mu.Unlock()
	notBefore := later(now.Add(p.lanes[Send].delay(now)), p.state.CooldownUntil)
	return &Forecast{options: p.options, notBefore: notBefore, sends: slices.Clone(p.sends)}
}

// Next returns the earliest time for the next send.
func (f *Forecast) Next() time.Time { return later(f.notBefore, f.options.budgetFreeAt(f.sends)) }

// Add counts a send at a time that is not before Next.
func (f *Forecast) Add(at time.Time) {
	f.notBefore, f.sends = at.Add(f.options.SendInterval), append(f.sends, at)
}
