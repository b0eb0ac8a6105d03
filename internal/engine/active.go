package engine

import (
	"context"
	"strings"
	"sync"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/trace"
	"chatgpt-web2api/internal/turn"
)

// origin is how a turn came to be in progress.
type origin int

const (
	submitted origin = iota
	resumed
	rechecked
)

// activeTurn is a turn in progress. Subscribers read its state at their own
// speed, so a slow one holds up nothing.
type activeTurn struct {
	id     string
	origin origin
	// tooOld marks a resumed turn that is too old to be sent.
	tooOld bool
	place  *place
	trace  *trace.Recorder
	// cancelled ends when a caller cancels the turn.
	cancelled context.Context
	cancel    context.CancelFunc
	// done closes when the turn has ended.
	done chan struct{}

	// changeMu serializes changes, and is held while one is written to the journal.
	changeMu        sync.Mutex
	text, reasoning strings.Builder

	// mu is all that readers take. It is never held during I/O.
	mu      sync.Mutex
	turn    turn.Turn
	changed chan struct{}
}

func newActiveTurn(t turn.Turn, origin origin) *activeTurn {
	t.Progress = turn.Progress{WaitingFor: turn.WaitQueue}
	t.Answer = turn.Answer{}
	a := &activeTurn{id: t.OperationID, origin: origin, trace: trace.NewRecorder(), turn: t, done: make(chan struct{}), changed: make(chan struct{})}
	a.place = newPlace(a, &t)
	a.cancelled, a.cancel = context.WithCancel(context.Background())
	if t.CancelRequested {
		a.cancel()
	}
	return a
}

// watch returns the turn and a channel that closes at its next change.
func (a *activeTurn) watch() (turn.Turn, <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.turn, a.changed
}

func (a *activeTurn) snapshot() turn.Turn {
	t, _ := a.watch()
	return t
}

// publish shows a new state to readers. It needs changeMu.
func (a *activeTurn) publish(t turn.Turn) {
	a.mu.Lock()
	a.turn = t
	a.mu.Unlock()
	a.wakeSubscribers()
}

// wakeSubscribers tells readers to look again, at what the queue says of the turn.
func (a *activeTurn) wakeSubscribers() {
	a.mu.Lock()
	defer a.mu.Unlock()
	close(a.changed)
	a.changed = make(chan struct{})
}

// update changes details in memory; the next commit stores them. It cannot
// change Status or Sent: only Registry.commit does that.
func (a *activeTurn) update(change func(*turn.Turn)) {
	a.changeMu.Lock()
	defer a.changeMu.Unlock()
	t := a.snapshot()
	status, sent := t.Status, t.Sent
	change(&t)
	if t.Status != status || t.Sent != sent {
		panic("a turn's status was changed without being stored")
	}
	a.publish(t)
}

func (a *activeTurn) warn(warning string) { a.update(func(t *turn.Turn) { t.Warn(warning) }) }

func (a *activeTurn) waitFor(what turn.Wait, obstacle error) {
	a.update(func(t *turn.Turn) {
		t.Progress = turn.Progress{WaitingFor: what}
		if obstacle != nil {
			t.Progress.Obstacle = t.Describe(obstacle)
		}
	})
}

// extend appends newly decoded text to the answer.
func (a *activeTurn) extend(piece chatgpt.Piece) {
	if piece.Text == "" && piece.Reasoning == "" {
		return
	}
	a.update(func(t *turn.Turn) {
		a.text.WriteString(piece.Text)
		a.reasoning.WriteString(piece.Reasoning)
		t.Answer.Text, t.Answer.Reasoning = a.text.String(), a.reasoning.String()
	})
}
