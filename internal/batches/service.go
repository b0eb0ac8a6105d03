package batches

import (
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// Services are what the batches work with.
type Services struct {
	Journal Journal
	Engine  *engine.Engine
	Turns   *engine.Registry
	Files   *files.Store
	Log     zerolog.Logger
}

// Service creates, reads and cancels batches.
type Service struct {
	ctx  context.Context
	with Services

	workers sync.WaitGroup
	// changeMu makes "read a batch, then change it" one step, and guards format.
	changeMu sync.Mutex
	format   Format
}

// New returns a Service that works until ctx ends. It collects no results before Serve.
func New(ctx context.Context, with Services) (*Service, error) {
	s := &Service{ctx: ctx, with: with}
	unfinished, err := with.Journal.Batches(Query{Unfinished: true})
	for _, b := range unfinished {
		// The daemon may have stopped halfway through a cancel.
		if !b.CancelRequested.IsZero() {
			if err := with.Engine.WithdrawBatch(b.ID); err != nil {
				with.Log.Error().Err(err).Str("batch_id", b.ID).Msg("a cancelled batch's items were not withdrawn")
			}
		}
	}
	return s, err
}

// Serve gives the Service its Format, once, and goes on with the unfinished batches.
func (s *Service) Serve(format Format) {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	s.format = format
	unfinished, err := s.with.Journal.Batches(Query{Unfinished: true})
	if err != nil {
		s.with.Log.Error().Err(err).Msg("the unfinished batches could not be read; their results are collected at the next start")
	}
	for _, b := range unfinished {
		s.follow(b.ID, b.Endpoint)
	}
}

// Wait returns when all work has stopped. Call it after the context has ended.
func (s *Service) Wait() {
	// Work starts under the mutex after checking the context, so none starts after this.
	s.changeMu.Lock()
	s.changeMu.Unlock() //nolint:staticcheck // The empty critical section is the point.
	s.workers.Wait()
}

// Get returns a batch as it is now.
func (s *Service) Get(id string) (Batch, error) {
	found, err := s.with.Journal.Batches(Query{ID: id})
	if err != nil {
		return Batch{}, err
	}
	if id == "" || len(found) == 0 {
		missing := errcode.NotFound.Errorf("there is no batch with the id %.80q", id)
		missing.Next = "List your batches with GET /v1/batches."
		return Batch{}, missing
	}
	return found[0], nil
}

// List returns the batches that match, newest first.
func (s *Service) List(query Query) ([]Batch, error) { return s.with.Journal.Batches(query) }

// Results returns up to limit results that came after the one numbered after.
func (s *Service) Results(id string, after, limit int) ([]Item, error) {
	return s.with.Journal.BatchResults(id, after, limit)
}

// Cancel withdraws a batch's queued items. Those that were sent get their answers.
func (s *Service) Cancel(id string) (Batch, error) {
	b, err := s.markCancelled(id)
	if err != nil || !b.Ended.IsZero() {
		return b, err
	}
	return b, s.with.Engine.WithdrawBatch(id)
}

// CancelAll cancels every unfinished batch and every unfinished turn, and returns the turns as Engine.CancelAll does.
func (s *Service) CancelAll(ctx context.Context) ([]turn.Turn, error) {
	unfinished, err := s.List(Query{Unfinished: true})
	for i := 0; i < len(unfinished) && err == nil; i++ {
		_, err = s.markCancelled(unfinished[i].ID)
	}
	if err != nil {
		return nil, err
	}
	return s.with.Engine.CancelAll(ctx)
}

func (s *Service) markCancelled(id string) (Batch, error) {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	b, err := s.Get(id)
	if err != nil || b.Status() != InProgress {
		return b, err
	}
	b.CancelRequested = time.Now()
	return b, s.with.Journal.SaveBatch(b, nil, nil)
}

// Progress says how far a batch has come, and what its next item waits for.
func (s *Service) Progress(b *Batch) view.BatchProgress {
	progress := view.BatchProgress{
		ID: b.ID, Status: string(b.Status()), Created: b.Created, Name: b.InputName,
		Total: b.Total(), Completed: b.Counts[Answered], Failed: b.Failed(), NotSent: b.NotSent(),
	}
	if !b.Ended.IsZero() {
		return progress
	}
	var first, last turn.Progress
	for _, t := range s.with.Turns.Unfinished(func(t *turn.Turn) bool { return t.Batch == b.ID && t.Status == turn.Queued }) {
		if first.Position == 0 || t.Progress.Position < first.Position {
			first = t.Progress
		}
		if t.Progress.Position > last.Position {
			last = t.Progress
		}
	}
	progress.WaitingFor, progress.BlockedBy, progress.ExpectedFinish = first.WaitingFor, first.Obstacle, last.ExpectedStart
	return progress
}
