package engine

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Cancel withdraws or stops a turn and returns it once that is settled, or as
// it is when ctx ends. A turn of unknown outcome is dismissed; any other that
// has ended is left as it is.
func (e *Engine) Cancel(ctx context.Context, operationID string) (turn.Turn, error) {
	subscription, err := e.turns.Subscribe(operationID)
	if err != nil {
		return turn.Turn{}, err
	}
	if a := subscription.active; a != nil {
		if err := e.requestCancel(a, true); err != nil {
			return turn.Turn{}, err
		}
	}
	t, err := subscription.Wait(ctx)
	if err == nil && t.BlocksConversation() {
		return e.Dismiss(operationID)
	}
	return t, err
}

// requestCancel stores that the turn is to be cancelled, and then tells the turn. Without stopAnswer,
// a turn that has left the queue goes on, but is not sent again if the site refuses it.
func (e *Engine) requestCancel(a *activeTurn, stopAnswer bool) error {
	err := e.turns.commit(a, func(t *turn.Turn) error {
		switch {
		case t.Status.Ended():
			return turn.ErrNotFound
		case stopAnswer || t.Status == turn.Queued:
			t.CancelRequested = true
		default:
			t.Expires = time.Now()
		}
		return nil
	})
	if a.snapshot().CancelRequested {
		a.cancel()
	}
	return turn.IgnoreNotFound(err)
}

// cancelMany cancels the unfinished turns that match. None goes out while the others are being stored.
func (e *Engine) cancelMany(match func(*turn.Turn) bool, stopAnswers bool) ([]*activeTurn, error) {
	e.queue.change(func() { e.queue.cancelling++ })
	defer e.queue.change(func() { e.queue.cancelling-- })
	var matching []*activeTurn
	var writes errgroup.Group
	for _, a := range e.turns.all() {
		if t := a.snapshot(); match(&t) {
			matching = append(matching, a)
			// The journal stores writes that arrive together in one go.
			writes.Go(func() error { return e.requestCancel(a, stopAnswers) })
		}
	}
	return matching, writes.Wait()
}

// CancelAll cancels every unfinished turn. It returns them once that is settled, or as they are when ctx ends.
func (e *Engine) CancelAll(ctx context.Context) ([]turn.Turn, error) {
	cancelled, err := e.cancelMany(func(*turn.Turn) bool { return true }, true)
	turns := make([]turn.Turn, len(cancelled))
	for i := 0; i < len(cancelled) && err == nil; i++ {
		turns[i], err = (&Subscription{turns: e.turns, active: cancelled[i]}).Wait(ctx)
	}
	return turns, err
}

// WithdrawBatch cancels a batch's queued turns. Those that were sent get their answers.
func (e *Engine) WithdrawBatch(batchID string) error {
	_, err := e.cancelMany(func(t *turn.Turn) bool { return t.Batch == batchID }, false)
	return err
}

// Dismiss unblocks the conversation of a turn whose outcome is unknown.
func (e *Engine) Dismiss(operationID string) (turn.Turn, error) {
	return e.updateEnded(operationID, func(t *turn.Turn) error {
		if t.Status != turn.Unknown {
			return errcode.Invalid("operation_id", "only a turn of unknown outcome can be dismissed; this one is %s", t.Status)
		}
		t.Dismissed, t.Cancel = true, turn.MayBeRunning
		return nil
	})
}

// Recheck asks the site once more about a turn of unknown outcome, and returns
// it when that is done, or as it is when ctx ends. Any other turn is returned
// with another try at the files that it lacks. Nothing is sent.
func (e *Engine) Recheck(ctx context.Context, operationID string) (turn.Turn, error) {
	a, t, err := e.reopen(operationID)
	if err != nil {
		return t, err
	}
	if a == nil {
		return e.refetch(ctx, t)
	}
	return (&Subscription{turns: e.turns, active: a}).Wait(ctx)
}

// reopen puts a turn of unknown outcome back in progress. For any other turn it returns no activeTurn.
func (e *Engine) reopen(operationID string) (*activeTurn, turn.Turn, error) {
	e.submitMu.Lock()
	defer e.submitMu.Unlock()
	t, err := e.turns.Get(operationID)
	if err != nil || t.Status != turn.Unknown || e.ctx.Err() != nil {
		return nil, t, err
	}
	if t.Prompt, err = e.journal.Prompt(operationID); err != nil {
		return nil, t, err
	}
	t.CancelRequested = false
	a := newActiveTurn(t, rechecked)
	err = e.turns.add(func() error {
		return e.turns.commit(a, func(t *turn.Turn) error {
			t.Status, t.Error, t.Damaged = turn.Recovering, nil, false
			return nil
		})
	}, a)
	if err != nil {
		return nil, t, err
	}
	e.launch(a)
	return a, t, nil
}

// updateEnded changes a turn that has ended.
func (e *Engine) updateEnded(operationID string, change func(*turn.Turn) error) (turn.Turn, error) {
	e.submitMu.Lock()
	defer e.submitMu.Unlock()
	t, err := e.turns.Latest(turn.Query{OperationID: operationID})
	if operationID == "" || errors.Is(err, turn.ErrNotFound) {
		return turn.Turn{}, errcode.NotFound.Errorf("there is no turn with the operation_id %.140q", operationID)
	}
	if err != nil {
		return turn.Turn{}, err
	}
	if !t.Status.Ended() {
		return t, t.Describe(errcode.Invalid("operation_id", "the turn is still %s", t.Status))
	}
	return e.turns.save(t, change)
}
