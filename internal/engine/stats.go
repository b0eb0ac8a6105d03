package engine

import (
	"slices"
	"sync"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Stats is what the engine has done since it started.
type Stats struct {
	Requests int
	// LastSuccess is when the latest completed turn was sent.
	LastSuccess time.Time
	// LastError is the code of the latest turn that failed.
	LastError errcode.Code
	// Drift lists the signs, seen during turns, that the site has changed.
	Drift []string
	// Problem is set while the latest turns have all failed for one cause.
	Problem *errcode.Error
}

type stats struct {
	failures errcode.Streak

	mu      sync.Mutex
	current Stats
	observe func(*turn.Turn)
}

// Stats returns the engine's counts.
func (e *Engine) Stats() Stats {
	e.stats.mu.Lock()
	defer e.stats.mu.Unlock()
	current := e.stats.current
	current.Problem = e.stats.failures.Problem("turns")
	return current
}

// OnTurnEnd sets the one observer of turns that end. It runs before callers hear
// of the end, so it must be quick and must not call the engine.
func (e *Engine) OnTurnEnd(observe func(*turn.Turn)) {
	e.stats.mu.Lock()
	defer e.stats.mu.Unlock()
	e.stats.observe = observe
}

func (s *stats) countRequest() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current.Requests++
}

func (s *stats) countEnd(t *turn.Turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.Status == turn.Completed {
		s.current.LastSuccess = t.Times.Sending
		s.failures.Record(nil)
	} else if t.Status != turn.Cancelled {
		s.current.LastError = errcode.Of(t.Error)
		s.failures.Record(t.Error)
	}
	if s.observe != nil {
		s.observe(t)
	}
}

func (s *stats) noteDrift(warning string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.current.Drift, warning) {
		s.current.Drift = append(slices.Clip(s.current.Drift), warning)
	}
}
