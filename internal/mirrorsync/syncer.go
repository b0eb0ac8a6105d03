package mirrorsync

import (
	"context"
	"errors"
	"sync"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/sleep"
)

// The states of a sync.
const (
	Idle      = "idle"
	Listing   = "listing"
	Reading   = "reading"
	Completed = "completed"
	Stopped   = "stopped"
	Failed    = "failed"
)

// requestValue names the stored Request of a sync that has not ended, which the next start resumes.
const requestValue = "sync_request"

var errStopped = errors.New("the sync was stopped")

// Request asks for a sync.
type Request struct {
	Full         bool `json:"full,omitempty" jsonschema:"List every chat, to notice old ones that were renamed, moved, archived or deleted"`
	OtherAccount bool `json:"other_account,omitempty" jsonschema:"Add this account's chats although the mirror belongs to another"`
}

// Status describes the sync that is running, or else the last one since the daemon started.
type Status struct {
	State     string    `json:"state" jsonschema:"idle, listing, reading, completed, stopped or failed"`
	Mirror    bool      `json:"mirror" jsonschema:"There is a mirror for this account"`
	Current   bool      `json:"current" jsonschema:"The mirror's lists can stand for the site's"`
	StartedAt time.Time `json:"started_at,omitzero"`
	Listed    int       `json:"listed"`
	Remaining int       `json:"remaining" jsonschema:"Chats that are still to be read"`
	Added     int       `json:"added"`
	Updated   int       `json:"updated"`
	Deleted   int       `json:"deleted" jsonschema:"Chats that were found to be deleted on the site"`
	Failures  []Failure `json:"failed"`
	// WaitingFor is set while the site cannot be asked.
	WaitingFor *errcode.Error `json:"waiting_for,omitempty"`
	Error      *errcode.Error `json:"error,omitempty"`
}

// Running reports whether the sync has yet to end.
func (s Status) Running() bool { return s.State == Listing || s.State == Reading }

// Failure is a chat, or a project's list, that could not be read. The next sync tries it again.
type Failure struct {
	ID    string         `json:"id"`
	Error *errcode.Error `json:"error"`
}

// Syncer runs one sync at a time, in the background.
type Syncer struct {
	ctx     context.Context
	keeper  *Keeper
	site    *site.Client
	workers sync.WaitGroup

	mu      sync.Mutex
	status  Status
	request Request
	stop    context.CancelCauseFunc
	// ended is closed unless a sync is running.
	ended chan struct{}
}

// StartSyncer resumes a sync that a shutdown interrupted. With an interval, it also syncs that often while there is a mirror.
func StartSyncer(ctx context.Context, keeper *Keeper, client *site.Client, interval time.Duration) *Syncer {
	s := &Syncer{ctx: ctx, keeper: keeper, site: client, status: Status{State: Idle}, stop: func(error) {}, ended: make(chan struct{})}
	close(s.ended)
	var unfinished *Request
	keeper.Report(keeper.store.LoadValue(ctx, requestValue, &unfinished))
	if unfinished != nil {
		s.launch(*unfinished)
	}
	if interval > 0 {
		s.workers.Go(func() { s.repeat(interval) })
	}
	return s
}

func (s *Syncer) repeat(interval time.Duration) {
	for {
		due := interval
		if v := s.keeper.View(s.ctx); v != nil {
			coverage, err := v.Coverage(s.ctx)
			s.keeper.Report(err)
			if age := time.Since(coverage.SyncedAt); age >= 0 && age < interval {
				due = interval - age
			} else if s.keeper.daemon.Problem() == nil {
				s.launch(Request{})
				s.Await(s.ctx)
			} else {
				due = min(interval, retryPause)
			}
		}
		if sleep.For(s.ctx, due) != nil {
			return
		}
	}
}

// Close returns when the work has stopped. Call it after the context has ended.
func (s *Syncer) Close() {
	// A sync starts under the mutex after checking the context, so none starts after this.
	s.mu.Lock()
	s.mu.Unlock() //nolint:staticcheck // The empty critical section is the point.
	s.workers.Wait()
}

// Start starts a sync, unless one is running, and makes the mirror if there is none.
func (s *Syncer) Start(ctx context.Context, request Request) error {
	s.mu.Lock()
	running, full := s.status.Running(), s.request.Full
	s.mu.Unlock()
	if running && request.Full && !full {
		return errcode.Invalid("full", "a sync is running; wait for it or stop it, and then ask for a full one")
	}
	if running {
		return nil
	}
	if err := s.site.Ready(ctx); err != nil && !errcode.RateLimited.Is(errcode.From(err)) {
		return errcode.NotSent(err)
	}
	store := s.keeper.store
	if err := store.Create(ctx); err != nil {
		return explain(err)
	}
	if err := store.Claim(ctx, s.keeper.daemon.Account(), request.OtherAccount); err != nil {
		return explain(err)
	}
	// The permission was for this account, not for one that is signed in when the sync resumes.
	request.OtherAccount = false
	if err := store.SaveValue(ctx, requestValue, request); err != nil {
		return explain(err)
	}
	s.launch(request)
	return nil
}

func explain(err error) *errcode.Error {
	failure := errcode.NotSent(err)
	switch {
	case errors.Is(err, mirror.ErrOtherAccount):
		failure = errcode.NotSent(errcode.PermissionDenied.Errorf("%w", err))
		failure.Next = "Sign in to that account, or run chatgpt-web2api mirror delete. To keep both in one mirror, run chatgpt-web2api sync --other-account."
	case errors.Is(err, mirror.ErrNone):
		failure = errcode.NotSent(errcode.NotFound.Errorf("the mirror was deleted during the sync"))
		failure.Next = "To make a new one, sync again."
	}
	return failure
}

func (s *Syncer) launch(request Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.status.Running() || s.ctx.Err() != nil {
		return
	}
	ctx, stop := context.WithCancelCause(site.InBackground(s.ctx))
	ended := make(chan struct{})
	s.status, s.request, s.stop, s.ended = Status{State: Listing, StartedAt: time.Now()}, request, stop, ended
	s.workers.Go(func() {
		defer close(ended)
		defer stop(nil)
		err := s.run(ctx, request.Full)
		if s.ctx.Err() == nil {
			s.keeper.failed(s.keeper.store.SaveValue(s.ctx, requestValue, nil))
		}
		s.finish(ctx, err)
	})
}

func (s *Syncer) finish(ctx context.Context, err error) {
	s.report(func(status *Status) {
		status.State, status.WaitingFor = Completed, nil
		if err != nil && ctx.Err() != nil {
			status.State = Stopped
		} else if err != nil {
			status.State, status.Error = Failed, explain(err)
		}
		// An error's message is left out, because it may quote the site.
		s.keeper.log.Info().Str("state", status.State).Str("code", string(errcode.Of(status.Error))).
			Int("added", status.Added).Int("updated", status.Updated).Int("failed", len(status.Failures)).Msg("sync ended")
	})
}

func (s *Syncer) report(change func(*Status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.status)
}

// Stop asks the running sync to end. What it has read is kept, and the next one goes on from there.
func (s *Syncer) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop(errStopped)
}

// Await returns the status when no sync is running, or when ctx ends.
func (s *Syncer) Await(ctx context.Context) Status {
	s.mu.Lock()
	ended := s.ended
	s.mu.Unlock()
	select {
	case <-ended:
	case <-ctx.Done():
	}
	v := s.keeper.View(s.ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	status := s.status
	status.Mirror, status.Current = v != nil, v != nil && v.Current
	status.Failures = append([]Failure{}, status.Failures...)
	return status
}
