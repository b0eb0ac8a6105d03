package engine

import (
	"sync"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/trace"
	"chatgpt-web2api/internal/turn"
)

const (
	tracesName = "failed_turn_traces"
	keptTraces = 5
)

// traceLog stores the traces of the latest failed turns, since a user is likely to restart before they report.
type traceLog struct{ mu sync.Mutex }

// keepTrace stores the turn's trace if the turn is about to end as a failure.
func (r *runner) keepTrace(result outcome) {
	if result.err == nil || result.status == turn.Cancelled {
		return
	}
	t := r.active.snapshot()
	if t.Sent != errcode.SentYes && result.sent != "" {
		t.Sent = result.sent
	}
	failed := r.active.trace.Finish(string(result.status), string(errcode.From(result.err).Code), string(t.Sent))
	// A turn that never reached a page, such as one refused in a cooldown, would only push out the ones that did.
	if len(failed.Steps) == 0 {
		return
	}
	r.traces.mu.Lock()
	defer r.traces.mu.Unlock()
	earlier, err := r.loadTraces()
	if err == nil {
		err = r.journal.SaveValue(tracesName, append([]trace.Trace{failed}, earlier[:min(len(earlier), keptTraces-1)]...))
	}
	if err != nil {
		r.log.Warn().Err(err).Msg("the trace of a failed turn was not stored")
	}
}

func (s *shared) loadTraces() (traces []trace.Trace, err error) {
	err = s.journal.LoadValue(tracesName, &traces)
	return traces, err
}

// Traces returns the traces of the latest failed turns, newest first.
func (e *Engine) Traces() ([]trace.Trace, error) { return e.loadTraces() }
