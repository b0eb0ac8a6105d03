// Package inbox keeps events that local programs leave for a chat, and hands
// them out, oldest first, until each one is acknowledged.
package inbox

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
)

const pruneEvery = time.Hour

// Event is one JSON object that a program left.
type Event struct {
	Sequence int64 `json:"sequence"`
	// ID is the object's own id, or "".
	ID       string          `json:"-"`
	Received time.Time       `json:"received_at"`
	Body     json.RawMessage `json:"event"`
}

// Receipt is the result of a push.
type Receipt struct {
	Stored     int `json:"stored"`
	Duplicates int `json:"duplicates"`
	// Sequences has one number for each event given; a repeat has that of the original.
	Sequences []int64 `json:"sequences"`
}

// Store keeps events. A write is on disk when it returns.
type Store interface {
	// AddEvents stores all of the events whose ids are new, or none.
	AddEvents([]Event) (Receipt, error)
	// PendingEvents returns the oldest unacknowledged events after a sequence number.
	PendingEvents(after int64, limit int) ([]Event, error)
	// AcknowledgeEvents takes a range, both ends included, and counts those that were pending.
	AcknowledgeEvents(first, last int64) (int64, error)
	// EventCounts gives the last sequence number ever used, and how many events are pending.
	EventCounts() (latest, backlog int64, err error)
	// PruneEvents forgets the ids of events acknowledged before the time.
	PruneEvents(before time.Time) error
	LoadValue(name string, into any) error
	SaveValue(name string, value any) error
}

// Inbox serves the stored events.
type Inbox struct {
	config config.Config
	store  Store
	log    zerolog.Logger

	ctx     context.Context
	stop    context.CancelCauseFunc
	workers sync.WaitGroup
	waiters atomic.Int64

	mu sync.Mutex
	// arrived closes when there may be new events.
	arrived chan struct{}
}

// Start returns a running Inbox. It uses core only to wake a conversation.
func Start(cfg config.Config, store Store, core *bridge.Bridge, log zerolog.Logger) (*Inbox, error) {
	in := &Inbox{config: cfg, store: store, log: log, arrived: make(chan struct{})}
	in.ctx, in.stop = context.WithCancelCause(context.Background())
	wakes := cfg.InboxWakeConversation != ""
	if wakes && cfg.ReadOnly {
		log.Warn().Msg("events will not wake inbox_wake_conversation, because read_only is set")
		wakes = false
	}
	if !cfg.EnableInbox && !wakes {
		return in, nil
	}
	// Watch before the first read of the store, so that no push is missed between the two.
	if err := in.watchNotifyFile(); err != nil {
		return nil, err
	}
	if cfg.InboxRetention > 0 {
		in.workers.Go(in.prune)
	}
	if wakes {
		in.workers.Go((&waker{Inbox: in, core: core}).run)
	}
	return in, nil
}

// Close ends every wait and returns when the work has stopped.
func (in *Inbox) Close() {
	err := errcode.ShuttingDown.Errorf("the daemon is shutting down; no event is lost")
	err.Next = "Start the daemon, then wait again."
	in.stop(err)
	in.workers.Wait()
}

// Push stores events and wakes the waiting calls.
func (in *Inbox) Push(events []Event) (Receipt, error) {
	receipt, err := in.store.AddEvents(events)
	if err == nil {
		in.announce()
	}
	return receipt, err
}

func (in *Inbox) announce() {
	in.mu.Lock()
	defer in.mu.Unlock()
	close(in.arrived)
	in.arrived = make(chan struct{})
}

// Wait returns the oldest unacknowledged event, or nil if ctx ends with none.
func (in *Inbox) Wait(ctx context.Context) (*Event, error) {
	in.waiters.Add(1)
	defer in.waiters.Add(-1)
	return in.await(ctx, 0)
}

func (in *Inbox) await(ctx context.Context, after int64) (*Event, error) {
	for {
		in.mu.Lock()
		arrived := in.arrived
		in.mu.Unlock()
		events, err := in.store.PendingEvents(after, 1)
		if err != nil {
			return nil, err
		}
		if len(events) > 0 {
			return &events[0], nil
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return nil, nil
		case <-in.ctx.Done():
			return nil, context.Cause(in.ctx)
		}
	}
}

// Acknowledge marks one event as handled, and reports whether it already was.
func (in *Inbox) Acknowledge(sequence int64) (already bool, err error) {
	if changed, err := in.store.AcknowledgeEvents(sequence, sequence); err != nil || changed > 0 {
		return false, err
	}
	latest, _, err := in.store.EventCounts()
	if err != nil {
		return false, err
	}
	if sequence < 1 || sequence > latest {
		unknown := errcode.NotFound.Errorf("there is no event %d; the latest sequence is %d", sequence, latest)
		unknown.Next = "Give the sequence that came with the event."
		return false, unknown
	}
	// The event may have arrived between the two steps above.
	changed, err := in.store.AcknowledgeEvents(sequence, sequence)
	return changed == 0, err
}

// Status is the inbox's state. It has no event or account content.
type Status struct {
	Healthy        bool  `json:"healthy" jsonschema:"Whether the stored events can be read"`
	LatestSequence int64 `json:"latest_sequence"`
	Backlog        int64 `json:"backlog" jsonschema:"How many events are not yet acknowledged"`
	Waiters        int64 `json:"waiters" jsonschema:"How many calls are waiting now"`
}

// Status reports the inbox's state.
func (in *Inbox) Status() Status {
	latest, backlog, err := in.store.EventCounts()
	if err != nil {
		in.log.Error().Err(err).Msg("the inbox cannot be read")
	}
	return Status{Healthy: err == nil, LatestSequence: latest, Backlog: backlog, Waiters: in.waiters.Load()}
}

func (in *Inbox) prune() {
	for again := true; again; again = sleep.For(in.ctx, pruneEvery) == nil {
		if err := in.store.PruneEvents(time.Now().Add(-in.config.InboxRetention)); err != nil {
			in.log.Error().Err(err).Msg("old events were not deleted")
		}
	}
}
