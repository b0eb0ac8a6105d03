package engine

import (
	"errors"
	"slices"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/turn"
)

// storageRetryEvery is how often a write is tried again after a failure.
const storageRetryEvery = time.Second

// save applies a change to a turn and writes the result. It is the only code
// that changes a stored turn.
func (r *Registry) save(before turn.Turn, change func(*turn.Turn) error) (turn.Turn, error) {
	after, err := turn.Apply(before, change)
	if err != nil {
		return before, err
	}
	write := r.journal.SaveTurn
	if after.Prompt != before.Prompt {
		write = r.journal.SaveTurnAndPrompt
	}
	if err := r.checkWrite(write(after)); err != nil {
		return before, err
	}
	return after, nil
}

// commit changes a turn in progress on disk and then in memory, or not at all.
// The functions in saved run between the two.
func (r *Registry) commit(a *activeTurn, change func(*turn.Turn) error, saved ...func(*turn.Turn)) error {
	a.changeMu.Lock()
	defer a.changeMu.Unlock()
	t, err := r.save(a.snapshot(), change)
	if err != nil {
		return err
	}
	defer a.publish(t)
	for _, notify := range saved {
		notify(&t)
	}
	return nil
}

// commitEventually is commit for a change that cannot be dropped. It retries a
// failed write until the daemon stops. Meanwhile the turn keeps its stored
// status, and shows that it waits for storage.
func (r *Registry) commitEventually(a *activeTurn, change func(*turn.Turn) error, saved ...func(*turn.Turn)) error {
	for {
		err := r.commit(a, change, saved...)
		failure, unsaved := errors.AsType[*writeError](err)
		if !unsaved || r.ctx.Err() != nil {
			return err
		}
		a.update(func(t *turn.Turn) {
			t.Progress = turn.Progress{WaitingFor: turn.WaitStorage, Obstacle: describeUnfinished(t, failure)}
		})
		// A shutdown cuts the wait short, and the write gets one last try.
		select {
		case <-time.After(storageRetryEvery):
		case <-r.ctx.Done():
		}
	}
}

// describeUnfinished is Describe for a turn that will go on. It never says
// sent: no, which would invite a second prompt beside the one still queued.
func describeUnfinished(t *turn.Turn, err error) *errcode.Error {
	described := t.Describe(err)
	if described.Sent == errcode.SentNo {
		described.Sent = errcode.SentUnknown
	}
	return described
}

// register puts stored turns in progress, in the order given.
func (r *Registry) register(unfinished []*activeTurn) {
	r.queue.add(unfinished)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active = append(r.active, unfinished...)
	for _, a := range unfinished {
		r.byID[a.id] = a
	}
}

// add puts turns in progress if their first write succeeds. It needs submitMu.
func (r *Registry) add(write func() error, turns ...*activeTurn) error {
	setAdding := func(turns []*activeTurn) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.adding = turns
	}
	setAdding(turns)
	defer setAdding(nil)
	if err := write(); err != nil {
		return err
	}
	r.register(turns)
	return nil
}

// checkInsert takes the result of a write that included the new turn t. A write can report a failure
// and be stored all the same, and the next start would then send it, so a failure is checked by a read.
func (r *Registry) checkInsert(t turn.Turn, result error) error {
	writeErr := r.checkWrite(result)
	if writeErr == nil {
		return nil
	}
	stored, err := r.journal.Turns(turn.Query{OperationID: t.OperationID, Status: turn.Queued})
	switch {
	case err != nil:
		return describeUnfinished(&t, writeErr)
	case len(stored) == 0:
		return errcode.NotSent(writeErr)
	}
	return nil
}

func (r *Registry) remove(a *activeTurn) {
	r.queue.remove(a.place)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byID, a.id)
	r.active = slices.DeleteFunc(r.active, func(other *activeTurn) bool { return other == a })
}

// writeError is a failed write, which is worth trying again.
type writeError struct{ failure *errcode.Error }

func (w *writeError) Error() string { return w.failure.Message }
func (w *writeError) Unwrap() error { return w.failure }

// checkWrite takes the result of a write, for the health report, and gives a failure its code.
func (r *Registry) checkWrite(err error) error {
	var failure *errcode.Error
	if errcode.StorageDamaged.Is(err) {
		failure = errcode.From(err)
	} else if err != nil {
		failure = errcode.StorageFailed.Errorf("the daemon could not write to its database: %w", err)
	}
	r.mu.Lock()
	wasFailing := r.lastWriteFailure != nil
	r.lastWriteFailure = failure
	r.mu.Unlock()
	if failure == nil {
		return nil
	}
	if !wasFailing {
		r.log.Error().Err(err).Msg("a write to the database failed")
	}
	signal(r.writeFailed)
	return &writeError{failure}
}

// retryStorage makes a small write after each failed one, so that the health
// report recovers even if no turn has anything to write.
func (r *Registry) retryStorage() {
	for {
		select {
		case <-r.writeFailed:
		case <-r.ctx.Done():
			return
		}
		if sleep.For(r.ctx, storageRetryEvery) != nil {
			return
		}
		if r.checkWrite(r.journal.SaveValue("write_check", time.Now())) == nil {
			r.log.Debug().Msg("the database takes writes again")
		}
	}
}

// StorageProblem reports that the journal is not taking writes, or returns nil.
// The error names no path, because the health report is served without a key.
func (r *Registry) StorageProblem() *errcode.Error {
	unsaved := 0
	r.mu.Lock()
	failure := r.lastWriteFailure
	r.mu.Unlock()
	for _, a := range r.all() {
		if progress := a.snapshot().Progress; progress.WaitingFor == turn.WaitStorage {
			unsaved, failure = unsaved+1, progress.Obstacle
		}
	}
	switch {
	case failure == nil:
		return nil
	case unsaved == 0:
		return failure.Code.Errorf("the daemon cannot write to its database")
	}
	return failure.Code.Errorf("the daemon cannot write to its database; keep it running, because %d turns are waiting in memory to be stored", unsaved)
}
