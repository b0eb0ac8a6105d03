// Package engine admits, queues, sends and recovers turns. It sends each prompt
// at most once, and stores every change of status before anybody hears of it.
//
// Engine takes requests, and Registry answers questions about turns. Each turn
// runs in a goroutine of its own: a runner, which uses a sender up to the click
// on Send and a receiver after it. The queue decides which turn goes out next.
package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/history"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/pacing"
)

const (
	// A prompt would surprise its author if it went out after the daemon was stopped for longer than this.
	queuedTurnExpiry = 6 * time.Hour
	pruneEvery       = time.Hour
)

// Options are the user's settings for turns.
type Options struct {
	ReadOnly, RequireConfirm bool
	MaxQueue, MaxTabs        int
	BatchSendsPerHour        int
	// PageTimeout limits a wait for the browser. StallAfter is how long an answer may be silent.
	PageTimeout, StallAfter time.Duration
	// EnforceGate blocks a request that differs from its turn. Without it the turn gets a warning.
	EnforceGate bool

	DefaultModel, DefaultEffort, DefaultProject string
	ModelFallbacks                              []string

	Rotate           bool
	RotateAfterTurns int
	// Retention is how long ended turns and unused files are kept; 0 is for ever.
	Retention time.Duration
}

// Services are what the engine works with.
type Services struct {
	Turns   *Registry
	Browser Browser
	Pacer   *pacing.Pacer
	Site    *site.Client
	Models  *models.Service
	Files   *files.Store
	Account *account.Service
	History *history.Matcher
	Log     zerolog.Logger
}

// shared is the state that the Engine and every running turn have in common.
type shared struct {
	ctx     context.Context
	options Options
	turns   *Registry
	journal Journal
	browser Browser
	pacer   *pacing.Pacer
	site    *site.Client
	models  *models.Service
	files   *files.Store
	account *account.Service
	log     zerolog.Logger

	stats  stats
	traces traceLog
	queue  *queue
	// submitMu makes "look for a turn, then add or change it" one step. It is
	// held during writes to the journal, so no reader may take it.
	submitMu sync.Mutex
}

// Engine runs turns on its own context, so a turn outlives its caller.
type Engine struct {
	*shared
	history *history.Matcher
	workers sync.WaitGroup

	// queueStateMu serializes writes of the queue's state.
	queueStateMu sync.Mutex

	deliveriesMu sync.Mutex
	// deliveries counts the replies that are being written, by operation id.
	deliveries map[string]int
}

// Start resumes the journal's unfinished turns, and runs until ctx ends.
func Start(ctx context.Context, options Options, with Services) (*Engine, error) {
	journal := with.Turns.journal
	batchBudget, err := pacing.New(pacing.Options{SendsPerHour: options.BatchSendsPerHour}, batchSends{journal})
	if err != nil {
		return nil, err
	}
	with.Turns.queue = &queue{
		maxTabs: options.MaxTabs, browser: with.Browser, pacer: with.Pacer, batchBudget: batchBudget,
		wake: make(chan struct{}, 1), learnedLimits: learnedLimits{usedUp: map[modelKey]*limit{}},
	}
	e := &Engine{history: with.History, deliveries: map[string]int{}, shared: &shared{
		ctx: ctx, options: options, turns: with.Turns, journal: journal, queue: with.Turns.queue, browser: with.Browser, pacer: with.Pacer,
		site: with.Site, models: with.Models, files: with.Files, account: with.Account, log: with.Log,
	}}
	if err := e.resume(); err != nil {
		return nil, fmt.Errorf("resume the unfinished turns: %w", err)
	}
	e.workers.Go(func() { e.queue.dispatch(ctx) })
	e.workers.Go(e.noteRunning)
	e.workers.Go(e.turns.retryStorage)
	if options.Retention > 0 {
		e.workers.Go(e.prune)
	}
	return e, nil
}

// resume reads every unfinished turn before it starts any, so a failure starts none.
func (e *Engine) resume() error {
	stored, err := e.journal.Turns(turn.Query{Unresolved: true})
	if err != nil {
		return err
	}
	var state queueState
	if err := e.journal.LoadValue(queueStateName, &state); err != nil {
		return err
	}
	e.queue.paused = state.Paused
	longStopped := !state.Paused && time.Since(state.SeenAt) > queuedTurnExpiry
	var unfinished []*activeTurn
	for _, t := range slices.Backward(stored) {
		if t.Status.Ended() {
			continue
		}
		if t.Prompt, err = e.journal.Prompt(t.OperationID); turn.IgnoreNotFound(err) != nil {
			return err
		}
		a := newActiveTurn(t, resumed)
		a.tooOld = longStopped && t.Batch == "" && time.Since(t.Times.Created) > queuedTurnExpiry
		unfinished = append(unfinished, a)
	}
	e.turns.register(unfinished)
	for _, a := range unfinished {
		e.launch(a)
	}
	return nil
}

// launch starts the goroutine of a turn that the registry has.
func (e *Engine) launch(a *activeTurn) {
	releaseFiles := e.files.Reserve(new(a.snapshot()).FileIDs())
	r := &runner{shared: e.shared, active: a, releaseFiles: releaseFiles}
	e.workers.Go(r.run)
}

// prune deletes old turns and files, now and then every hour.
func (e *Engine) prune() {
	for {
		before := time.Now().Add(-e.options.Retention)
		if err := errors.Join(e.journal.PruneTurns(before), e.files.Prune(before)); err != nil {
			e.log.Error().Err(err).Msg("old turns were not deleted")
		}
		if sleep.For(e.ctx, pruneEvery) != nil {
			return
		}
	}
}

// Wait returns when all work has stopped. Call it after the context has ended.
// Unfinished turns stay in the journal for the next start.
func (e *Engine) Wait() {
	// Turns start under the mutex after checking the context, so none starts after this.
	e.submitMu.Lock()
	e.submitMu.Unlock() //nolint:staticcheck // The empty critical section is the point.
	e.workers.Wait()
}
