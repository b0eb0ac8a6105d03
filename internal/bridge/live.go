package bridge

import (
	"context"
	"slices"
	"strings"
	"sync"

	"chatgpt-web2api/internal/chatgpt"
)

// origin is how a turn came to be in progress.
type origin int

const (
	submitted origin = iota
	resumed
	rechecked
)

// live is a turn in progress. Subscribers read its state at their own speed,
// so a slow one holds up nothing.
type live struct {
	origin origin
	// cancelled ends when a caller cancels the turn.
	cancelled context.Context
	cancel    context.CancelFunc
	// done closes when the turn has ended.
	done chan struct{}

	mu              sync.Mutex
	turn            Turn
	text, reasoning strings.Builder
	changed         chan struct{}
}

func newLive(turn Turn, origin origin) *live {
	turn.Progress = Progress{WaitingFor: WaitQueue}
	turn.Answer = Answer{}
	l := &live{origin: origin, turn: turn, done: make(chan struct{}), changed: make(chan struct{})}
	l.cancelled, l.cancel = context.WithCancel(context.Background())
	if turn.CancelRequested {
		l.cancel()
	}
	return l
}

// watch returns the turn and a channel that closes at its next change.
func (l *live) watch() (Turn, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.turn, l.changed
}

func (l *live) snapshot() Turn {
	turn, _ := l.watch()
	return turn
}

// update changes the turn in memory only.
func (l *live) update(change func(*Turn)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.turn)
	l.announce()
}

func (l *live) announce() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// commit changes the turn on disk and then in memory, or not at all.
func (l *live) commit(journal Journal, change func(*Turn) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := l.turn
	if err := change(&next); err != nil {
		return err
	}
	if err := journal.SaveTurn(next); err != nil {
		return err
	}
	l.turn = next
	l.announce()
	return nil
}

func (l *live) waitFor(what Wait, obstacle error) {
	l.update(func(turn *Turn) {
		turn.Progress = Progress{WaitingFor: what}
		if obstacle != nil {
			turn.Progress.Obstacle = turn.describe(obstacle)
		}
	})
}

func (l *live) extend(piece chatgpt.Piece) {
	if piece.Text == "" && piece.Reasoning == "" {
		return
	}
	l.update(func(turn *Turn) {
		l.text.WriteString(piece.Text)
		l.reasoning.WriteString(piece.Reasoning)
		turn.Answer.Text, turn.Answer.Reasoning = l.text.String(), l.reasoning.String()
	})
}

// warn adds a warning without touching the slice that snapshots share.
func (t *Turn) warn(warning string) {
	if !slices.Contains(t.Warnings, warning) {
		t.Warnings = append(slices.Clip(t.Warnings), warning)
	}
}
