package pacing

import (
	"slices"
	"time"
)

// A clock change smaller than this is harmless, and is ignored.
const minClockStep = time.Second

// lock takes mu and returns the time. If the clock was set back since the last
// call, lock first moves every recorded time back with it. Each wait then
// keeps the length that it had left.
func (p *Pacer) lock() (now time.Time) {
	p.mu.Lock()
	before, now := p.lastNow, p.now()
	p.lastNow = now
	// Sub uses the monotonic clock, which never steps. Round(0) makes it use the wall clock.
	elapsed := max(0, now.Sub(before))
	if step := elapsed - now.Round(0).Sub(before); step > minClockStep {
		move := func(t time.Time) time.Time { return now.Add(t.Sub(before) - elapsed) }
		p.moveTimes(move, &p.state.CooldownUntil, &p.state.ReadCooldownUntil)
	}
	return now
}

// correctLoadedTimes handles a clock that was set back while no Pacer ran. An event cannot be
// in the future, so the latest such event is treated as if it had just happened. A cooldown
// can really end far in the future, because the site may ask for a long one. So its end moves
// only if the rate limit that started it is in the future.
func (p *Pacer) correctLoadedTimes(now time.Time) {
	latest := now
	for _, t := range p.eventTimes() {
		latest = later(latest, *t)
	}
	if !latest.After(now) {
		return
	}
	step := latest.Sub(now)
	if p.state.LastLimit.After(now) {
		for _, until := range []*time.Time{&p.state.CooldownUntil, &p.state.ReadCooldownUntil} {
			if until.After(now) {
				*until = until.Add(-step)
			}
		}
	}
	p.moveTimes(func(t time.Time) time.Time {
		if t.After(now) {
			return t.Add(-step)
		}
		return t
	})
}

// eventTimes returns the time of every recorded event.
func (p *Pacer) eventTimes() []*time.Time {
	times := []*time.Time{&p.state.LastRead, &p.state.LastLimit, &p.state.BreakerOpenedAt, &p.lanes[Send].last, &p.lanes[Read].last}
	for i := range p.sends {
		times = append(times, &p.sends[i])
	}
	return times
}

// moveTimes applies move to the time of every event, and to the others given.
func (p *Pacer) moveTimes(move func(time.Time) time.Time, others ...*time.Time) {
	for _, t := range append(p.eventTimes(), others...) {
		if !t.IsZero() {
			*t = move(*t)
		}
	}
	slices.SortFunc(p.sends, time.Time.Compare)
	for _, l := range p.lanes {
		l.startAt(l.last)
	}
	p.sendsMoved = true
}
