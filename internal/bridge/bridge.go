// Package bridge is the daemon's core: turns, their queue and recovery, reads
// of the account, and health. It knows nothing of HTTP, MCP or CDP, so that
// every rule holds alike on every transport.
package bridge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/pacing"
)

const (
	// Only the next few turns hold a prepared tab while they wait for the pace.
	preparedTurns = 3
	// A prompt that waited out a longer absence of the daemon would surprise its author.
	queuedTurnExpiry = 6 * time.Hour
	pruneEvery       = time.Hour
)

// Bridge runs turns on its own context: callers only submit and subscribe.
type Bridge struct {
	config  config.Config
	journal Journal
	browser Browser
	pacer   *pacing.Pacer
	log     zerolog.Logger

	ctx         context.Context
	stop        context.CancelCauseFunc
	workers     sync.WaitGroup
	readyRoom   *semaphore.Weighted
	usage       usage
	cache       cache
	projectEdit *semaphore.Weighted
	// filing makes each change to the kept files one step.
	filing    sync.Mutex
	sightings sightings

	// staffing makes each change to an agent one step. It is taken before admission.
	staffing sync.Mutex

	// admission makes "look for a turn, then add or change it" one step. It
	// is taken before mu, and mu before a live turn's lock.
	admission sync.Mutex
	// handOvers counts, under admission, the replies being written for each turn.
	handOvers map[string]int
	mu        sync.Mutex
	active    []*live
}

// Start returns a running Bridge, which takes up the turns that its journal
// shows as unfinished.
func Start(cfg config.Config, journal Journal, browser Browser, pacer *pacing.Pacer, log zerolog.Logger) (*Bridge, error) {
	b := &Bridge{
		config: cfg, journal: journal, browser: browser, pacer: pacer, log: log,
		readyRoom: semaphore.NewWeighted(preparedTurns), projectEdit: semaphore.NewWeighted(1),
		usage: usage{startedAt: time.Now()}, handOvers: map[string]int{},
	}
	b.ctx, b.stop = context.WithCancelCause(context.Background())
	if err := errors.Join(journal.LoadValue(allowancesName, &b.usage.allowances), b.resume()); err != nil {
		b.Close()
		return nil, fmt.Errorf("take up the stored state: %w", err)
	}
	if cfg.TurnRetention > 0 {
		b.workers.Go(b.prune)
	}
	return b, nil
}

func (b *Bridge) resume() error {
	turns, err := b.journal.Turns(TurnQuery{Unsettled: true})
	if err != nil {
		return err
	}
	b.admission.Lock()
	defer b.admission.Unlock()
	for _, turn := range slices.Backward(turns) {
		if turn.Status.Ended() {
			continue
		}
		if turn.Prompt, err = b.journal.Prompt(turn.OperationID); err != nil {
			return err
		}
		doubtHold(&turn)
		b.launch(newLive(turn, resumed))
	}
	return nil
}

// launch needs the admission lock.
func (b *Bridge) launch(l *live) {
	b.mu.Lock()
	b.active = append(b.active, l)
	b.mu.Unlock()
	b.workers.Go(func() { b.run(l) })
}

// activeTurns returns the turns in progress, in order of arrival.
func (b *Bridge) activeTurns() []*live {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.active)
}

func (b *Bridge) findActive(match func(*Turn) bool) *live {
	for _, l := range slices.Backward(b.activeTurns()) {
		if turn := l.snapshot(); match(&turn) {
			return l
		}
	}
	return nil
}

func (b *Bridge) prune() {
	for {
		before := time.Now().Add(-b.config.TurnRetention)
		if err := errors.Join(b.journal.PruneTurns(before), b.pruneFiles(before)); err != nil {
			b.log.Error().Err(err).Msg("old turns were not deleted")
		}
		if sleep(b.ctx, pruneEvery) != nil {
			return
		}
	}
}

// Close ends every wait and returns when the work has stopped. Unfinished
// turns stay in the journal for the next start.
func (b *Bridge) Close() {
	b.admission.Lock()
	// Turns and reads start workers under these two locks, having seen the context alive.
	b.cache.mu.Lock()
	b.stop(CodeShuttingDown.Errorf("the daemon is shutting down"))
	b.cache.mu.Unlock()
	b.admission.Unlock()
	b.workers.Wait()
}

// sleep spaces out repeated looks at something that sends no signal.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
