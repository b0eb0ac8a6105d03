// Package pacing spaces out one account's requests to the site, and stops them
// after a rate limit. Its state is stored, so a restart does not reset the limits.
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

// Kind is a kind of request. Sends and reads are paced separately.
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

// State is what is stored, together with the times of sends.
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
	// RecordSend drops the sends from before keepFrom, then adds one.
	RecordSend(at, keepFrom time.Time) error
}

// Pacer serves waiting callers in order of arrival.
type Pacer struct {
	options Options
	store   Store
	now     func() time.Time

	// saveMu serializes writes to the store. Take it before mu.
	saveMu sync.Mutex

	// mu guards the fields below, and is never held during a write.
	mu      sync.Mutex
	lanes   [2]*lane
	state   State
	sends   []time.Time // oldest first
	lastNow time.Time   // the latest reading of the clock
	// The store is out of date while either of these is set.
	sendsMoved, saveFailed bool
}

// lane spaces out the requests of one kind.
//
// The limiter only measures the interval. Its Wait cannot be used: it spends
// the token before we know that a prompt will go out, and it cannot restart the
// interval when a send ends. A limiter also cannot be stored, and cannot keep
// the budgets, because a full bucket allows almost twice the budget in one window.
type lane struct {
	interval time.Duration
	// queue admits one caller at a time, in order of arrival.
	queue   *semaphore.Weighted
	last    time.Time
	limiter *rate.Limiter
}

func newLane(interval time.Duration, last time.Time) *lane {
	l := &lane{interval: interval, queue: semaphore.NewWeighted(1)}
	l.startAt(last)
	return l
}

func (l *lane) startAt(last time.Time) {
	l.last, l.limiter = last, rate.NewLimiter(rate.Every(l.interval), 1)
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

// New returns a Pacer that continues from the stored state.
func New(options Options, store Store) (*Pacer, error) { return newPacer(options, store, time.Now) }

func newPacer(options Options, store Store, now func() time.Time) (*Pacer, error) {
	state, sends, err := store.LoadPacing(now().Add(-max(day, options.SendInterval)))
	if err != nil {
		return nil, fmt.Errorf("load the pacing state: %w", err)
	}
	var lastSend time.Time
	if len(sends) > 0 {
		lastSend = sends[len(sends)-1]
	}
	p := &Pacer{options: options, store: store, now: now, lastNow: now(), state: state, sends: sends, lanes: [2]*lane{
		Send: newLane(options.SendInterval, lastSend),
		Read: newLane(options.ReadInterval, state.LastRead),
	}}
	if p.correctLoadedTimes(p.lastNow); p.sendsMoved {
		// A full disk must not stop the start. The next write tries again, and reports the error.
		_ = p.save()
	}
	return p, nil
}

// enter waits until the caller is first in the queue and the interval has passed. The caller must then release the queue.
func (p *Pacer) enter(ctx context.Context, kind Kind) (err error) {
	if err := p.Check(kind); err != nil {
		return err
	}
	l := p.lanes[kind]
	if err := l.queue.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer func() {
		if err != nil {
			l.queue.Release(1)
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
	now := p.lock()
	defer p.mu.Unlock()
	return p.lanes[kind].delay(now)
}

// WaitRead waits for the next read slot and uses it. It returns a *Refusal,
// without waiting, while reads are stopped.
func (p *Pacer) WaitRead(ctx context.Context) error {
	if err := p.enter(ctx, Read); err != nil {
		return err
	}
	return p.useReadSlot()
}

// useReadSlot counts a read, and releases the queue that its caller holds.
func (p *Pacer) useReadSlot() error {
	defer p.lanes[Read].queue.Release(1)
	now := p.lock()
	p.state.LastRead = now
	p.mu.Unlock()
	err := p.save()
	// The interval starts after the write, when the request can go out.
	now = p.lock()
	p.lanes[Read].startAt(now)
	p.mu.Unlock()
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

// Use stores the send and counts it. Call it before the prompt can go out, and do not send if it fails.
func (s *Slot) Use() error {
	p := s.pacer
	p.saveMu.Lock()
	defer p.saveMu.Unlock()
	now := p.lock()
	outOfDate := p.sendsMoved || p.saveFailed
	p.mu.Unlock()
	if outOfDate {
		if err := p.write(); err != nil {
			return err
		}
	}
	if err := p.store.RecordSend(now, now.Add(-day)); err != nil {
		return err
	}
	now = p.lock()
	defer p.mu.Unlock()
	s.used = true
	p.sends = append(p.sendsSince(now.Add(-day)), now)
	p.lanes[Send].startAt(now)
	return nil
}

// CountSend counts a send that did not wait for a slot, such as one that the user made in the browser.
func (p *Pacer) CountSend() error { return (&Slot{pacer: p}).Use() }

// Release frees the slot for the next caller. After Use, the interval restarts now, because
// the page may take seconds between the click and its request.
func (s *Slot) Release() {
	p := s.pacer
	now := p.lock()
	defer p.mu.Unlock()
	if s.released {
		return
	}
	s.released = true
	if s.used {
		p.lanes[Send].startAt(now)
	}
	p.lanes[Send].queue.Release(1)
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
	now := p.lock()
	defer p.mu.Unlock()
	return Status{
		Options: p.options, State: p.state,
		SendsLastHour: len(p.sendsSince(now.Add(-time.Hour))),
		SendsLastDay:  len(p.sendsSince(now.Add(-day))),
	}
}
