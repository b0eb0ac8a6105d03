// Package pacing keeps one account's requests to the site apart, and stops
// them after a rate limit. Its state is stored, so a restart grants no burst.
package pacing

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

const day = 24 * time.Hour

// Kind tells sends from reads, which are paced apart.
type Kind int

// The kinds of request.
const (
	Send Kind = iota
	Read
)

// Options are the account's limits. A zero value means no limit.
type Options struct {
	SendInterval, ReadInterval, Cooldown time.Duration
	// NarrowReadLimits lets sends go on after a read was refused.
	NarrowReadLimits          bool
	SendsPerHour, SendsPerDay int
}

// State is what outlives a restart, apart from the times of sends.
type State struct {
	LastRead          time.Time `json:"last_read,omitzero"`
	LastLimit         time.Time `json:"last_limit,omitzero"`
	CooldownUntil     time.Time `json:"cooldown_until,omitzero"`
	ReadCooldownUntil time.Time `json:"read_cooldown_until,omitzero"`
	ReadLimitStreak   int       `json:"read_limit_streak,omitempty"`
	BreakerOpenedAt   time.Time `json:"breaker_opened_at,omitzero"`
}

// Store keeps a Pacer's state.
type Store interface {
	// LoadPacing returns the state and the sends after since, oldest first.
	LoadPacing(since time.Time) (State, []time.Time, error)
	SavePacing(State) error
	// RecordSend adds a send and may drop those from before keepFrom.
	RecordSend(at, keepFrom time.Time) error
}

// Pacer serves waiting callers in order of arrival.
type Pacer struct {
	options Options
	store   Store
	lanes   [2]*lane

	mu    sync.Mutex
	state State
	sends []time.Time
}

type lane struct {
	interval  time.Duration
	turnstile *semaphore.Weighted
	limiter   *rate.Limiter
}

func newLane(interval time.Duration, last time.Time) *lane {
	l := &lane{interval: interval, turnstile: semaphore.NewWeighted(1)}
	// A clock that was set back must not lock the account out.
	if now := time.Now(); last.After(now) {
		last = now
	}
	l.startAt(last)
	return l
}

func (l *lane) startAt(last time.Time) {
	l.limiter = rate.NewLimiter(rate.Every(l.interval), 1)
	if !last.IsZero() {
		l.limiter.AllowN(last, 1)
	}
}

func (l *lane) delay(now time.Time) time.Duration {
	if l.interval == 0 {
		return 0
	}
	return time.Duration((1 - l.limiter.TokensAt(now)) * float64(l.interval))
}

// New returns a Pacer that carries on from what the store holds.
func New(options Options, store Store) (*Pacer, error) {
	state, sends, err := store.LoadPacing(time.Now().Add(-max(day, options.SendInterval)))
	if err != nil {
		return nil, fmt.Errorf("load the pacing state: %w", err)
	}
	var lastSend time.Time
	if len(sends) > 0 {
		lastSend = sends[len(sends)-1]
	}
	return &Pacer{options: options, store: store, state: state, sends: sends, lanes: [2]*lane{
		Send: newLane(options.SendInterval, lastSend),
		Read: newLane(options.ReadInterval, state.LastRead),
	}}, nil
}

// enter returns holding the lane's turnstile, once its interval has passed.
func (p *Pacer) enter(ctx context.Context, kind Kind) (err error) {
	if err := p.Check(kind); err != nil {
		return err
	}
	l := p.lanes[kind]
	if err := l.turnstile.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer func() {
		if err != nil {
			l.turnstile.Release(1)
		}
	}()
	for {
		if err := p.Check(kind); err != nil {
			return err
		}
		delay := p.Delay(kind)
		if delay <= 0 {
			return nil
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Delay is what is left of the interval since the last request of this kind.
func (p *Pacer) Delay(kind Kind) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lanes[kind].delay(time.Now())
}

// WaitRead waits for the next read slot and uses it. It returns a *Refusal,
// without waiting, while reads are stopped.
func (p *Pacer) WaitRead(ctx context.Context) error {
	if err := p.enter(ctx, Read); err != nil {
		return err
	}
	defer p.lanes[Read].turnstile.Release(1)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state.LastRead = time.Now()
	err := p.store.SavePacing(p.state)
	p.lanes[Read].startAt(time.Now())
	return err
}

// Slot is the right to make the next send. Nobody else gets one until Release.
type Slot struct {
	pacer          *Pacer
	used, released bool
}

// WaitSend waits for the next send slot. It returns a *Refusal, without
// waiting, while sends are stopped.
func (p *Pacer) WaitSend(ctx context.Context) (*Slot, error) {
	if err := p.enter(ctx, Send); err != nil {
		return nil, err
	}
	return &Slot{pacer: p}, nil
}

// Use counts the send, durably. Call it before anything can leave.
func (s *Slot) Use() error {
	p := s.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if err := p.store.RecordSend(now, now.Add(-day)); err != nil {
		return err
	}
	s.used = true
	p.sends = append(p.sendsSince(now.Add(-day)), now)
	p.lanes[Send].startAt(now)
	return nil
}

// CountSend counts a send that could not be made to wait for a slot.
func (p *Pacer) CountSend() error { return (&Slot{pacer: p}).Use() }

// Release lets the next caller in. After Use the interval counts from here,
// since the page may take seconds between the click and its request.
func (s *Slot) Release() {
	p := s.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.released {
		return
	}
	s.released = true
	if s.used {
		p.lanes[Send].startAt(time.Now())
	}
	p.lanes[Send].turnstile.Release(1)
}

func (p *Pacer) sendsSince(since time.Time) []time.Time {
	first, _ := slices.BinarySearchFunc(p.sends, since, time.Time.Compare)
	return p.sends[first:]
}

// Status is a view of a Pacer at one moment.
type Status struct {
	Options
	State
	SendsLastHour, SendsLastDay int
}

// Status reports the limits and how much of them is used.
func (p *Pacer) Status() Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	return Status{
		Options: p.options, State: p.state,
		SendsLastHour: len(p.sendsSince(now.Add(-time.Hour))),
		SendsLastDay:  len(p.sendsSince(now.Add(-day))),
	}
}
