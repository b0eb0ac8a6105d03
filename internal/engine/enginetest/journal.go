package enginetest

import (
	"errors"
	"slices"
	"sync"
	"time"

	"chatgpt-web2api/internal/agents"
	"chatgpt-web2api/internal/batches"
	"chatgpt-web2api/internal/store"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/pacing"
)

// ErrDiskFull is the error of a write that was made to fail.
var ErrDiskFull = errors.New("database or disk is full")

// Write describes a write that is about to be made.
type Write struct {
	// Method is the store's method, such as "SaveTurn".
	Method string
	// Number counts the journal's writes, from 1.
	Number int
	// Turn is set when a turn is written.
	Turn *turn.Turn
}

// Fault is what happens to a write.
type Fault int

// The faults.
const (
	NoFault Fault = iota
	// NotWritten fails the write.
	NotWritten
	// WrittenButFailed stores the write, and reports a failure all the same.
	WrittenButFailed
)

// Always fails every write, as a full disk does.
func Always(Write) Fault { return NotWritten }

// Journal is the real store, with writes that can be made to fail.
type Journal struct {
	*store.Store
	statuses *statusLog

	mu     sync.Mutex
	writes int
	decide func(Write) Fault
}

// Fail sets the function that decides each later write; nil lets all succeed.
// It may be called from several goroutines at once, and may block or panic.
func (j *Journal) Fail(decide func(Write) Fault) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.decide = decide
}

// Writes returns how many writes were attempted.
func (j *Journal) Writes() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.writes
}

// statusLog has the statuses that were stored for each turn, in order. It outlives restarts.
type statusLog struct {
	mu   sync.Mutex
	byID map[string][]turn.Status
}

func (l *statusLog) add(t *turn.Turn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byID[t.OperationID] = slices.Compact(append(l.byID[t.OperationID], t.Status))
}

func (j *Journal) write(method string, t *turn.Turn, save func() error) error {
	write := func() error {
		err := save()
		if err == nil && t != nil {
			j.statuses.add(t)
		}
		return err
	}
	j.mu.Lock()
	j.writes++
	number, decide := j.writes, j.decide
	j.mu.Unlock()
	if decide == nil {
		return write()
	}
	switch decide(Write{Method: method, Number: number, Turn: t}) {
	case NotWritten:
		return ErrDiskFull
	case WrittenButFailed:
		return errors.Join(write(), ErrDiskFull)
	}
	return write()
}

// AddTurn is the store's, unless it is made to fail.
func (j *Journal) AddTurn(t turn.Turn) error {
	return j.write("AddTurn", &t, func() error { return j.Store.AddTurn(t) })
}

// SaveTurn is the store's, unless it is made to fail.
func (j *Journal) SaveTurn(t turn.Turn) error {
	return j.write("SaveTurn", &t, func() error { return j.Store.SaveTurn(t) })
}

// SaveTurnAndPrompt is the store's, unless it is made to fail.
func (j *Journal) SaveTurnAndPrompt(t turn.Turn) error {
	return j.write("SaveTurnAndPrompt", &t, func() error { return j.Store.SaveTurnAndPrompt(t) })
}

// PruneTurns is the store's, unless it is made to fail.
func (j *Journal) PruneTurns(before time.Time) error {
	return j.write("PruneTurns", nil, func() error { return j.Store.PruneTurns(before) })
}

// SaveValue is the store's, unless it is made to fail.
func (j *Journal) SaveValue(name string, value any) error {
	return j.write("SaveValue", nil, func() error { return j.Store.SaveValue(name, value) })
}

// SaveHistoryAnswer is the store's, unless it is made to fail.
func (j *Journal) SaveHistoryAnswer(record turn.HistoryRecord) error {
	return j.write("SaveHistoryAnswer", nil, func() error { return j.Store.SaveHistoryAnswer(record) })
}

// SaveAgent is the store's, unless it is made to fail.
func (j *Journal) SaveAgent(agent agents.Agent) error {
	return j.write("SaveAgent", nil, func() error { return j.Store.SaveAgent(agent) })
}

// SaveBatch is the store's, unless it is made to fail.
func (j *Journal) SaveBatch(b batches.Batch, items []batches.Item, turns []turn.Turn) error {
	return j.write("SaveBatch", nil, func() error { return j.Store.SaveBatch(b, items, turns) })
}

// SaveBatchResults is the store's, unless it is made to fail.
func (j *Journal) SaveBatchResults(batchID string, items []batches.Item) error {
	return j.write("SaveBatchResults", nil, func() error { return j.Store.SaveBatchResults(batchID, items) })
}

// SavePacing is the store's, unless it is made to fail.
func (j *Journal) SavePacing(state pacing.State) error {
	return j.write("SavePacing", nil, func() error { return j.Store.SavePacing(state) })
}

// RecordSend is the store's, unless it is made to fail.
func (j *Journal) RecordSend(at, keepFrom time.Time) error {
	return j.write("RecordSend", nil, func() error { return j.Store.RecordSend(at, keepFrom) })
}
