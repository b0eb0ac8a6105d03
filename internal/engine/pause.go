package engine

import (
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
)

const (
	queueStateName = "queue"
	// While turns are queued, the daemon notes this often that it is running.
	noteRunningEvery = 10 * time.Minute
)

var errPaused = errcode.QueuePaused.Errorf("the queue is paused")

// queueState is what is stored of the queue, besides its turns.
type queueState struct {
	Paused bool `json:"paused,omitempty"`
	// SeenAt tells the next start how long the daemon was stopped.
	SeenAt time.Time `json:"seen_at"`
}

// Paused reports whether the user has paused the queue.
func (e *Engine) Paused() bool {
	e.queue.mu.Lock()
	defer e.queue.mu.Unlock()
	return e.queue.paused
}

// SetPaused stops or resumes sending, also across restarts. Answers that are under way go on.
func (e *Engine) SetPaused(paused bool) error {
	e.queueStateMu.Lock()
	defer e.queueStateMu.Unlock()
	if err := e.saveQueueState(paused); err != nil {
		return err
	}
	e.queue.change(func() { e.queue.paused = paused })
	return nil
}

// saveQueueState needs queueStateMu.
func (e *Engine) saveQueueState(paused bool) error {
	return e.turns.checkWrite(e.journal.SaveValue(queueStateName, queueState{Paused: paused, SeenAt: time.Now()}))
}

// noteRunning stores the time regularly. The next start can then tell a long wait in the queue from a long stop of the daemon.
func (e *Engine) noteRunning() {
	for sleep.For(e.ctx, noteRunningEvery) == nil {
		if queued, _ := e.turns.Counts(); queued == 0 {
			continue
		}
		e.queueStateMu.Lock()
		if err := e.saveQueueState(e.Paused()); err != nil {
			e.log.Debug().Err(err).Msg("the queue's state was not stored")
		}
		e.queueStateMu.Unlock()
	}
}
