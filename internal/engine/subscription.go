package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// storageCheckEvery gives a failed write time to be retried before a waiting caller is told.
const storageCheckEvery = 2 * storageRetryEvery

// WaitHeld is Wait, but returns as soon as the turn is on hold.
func (s *Subscription) WaitHeld(ctx context.Context) (turn.Turn, error) {
	for s.active != nil && ctx.Err() == nil {
		t, changed := s.active.watch()
		if t.AwaitsApproval() {
			return t, nil
		}
		if !t.NeedsApproval() || s.await(ctx, changed) != nil {
			break
		}
	}
	return s.Wait(ctx)
}

// Subscription follows one turn from the start of its answer. It needs no closing.
type Subscription struct {
	turns *Registry
	// active is nil for a turn that had ended, which is then in ended.
	active          *activeTurn
	ended           turn.Turn
	changed         <-chan struct{}
	text, reasoning string

	wasUnsaved       bool
	nextStorageCheck time.Time
}

// Update is a turn's state, with what is new since the last Update.
type Update struct {
	Turn            turn.Turn
	Text, Reasoning string
}

// Subscribe follows a turn, whether or not it has ended.
func (r *Registry) Subscribe(operationID string) (*Subscription, error) {
	if operationID == "" {
		return nil, errcode.Invalid("operation_id", "operation_id is empty")
	}
	// No lock spans these reads, so the turn can start or end between them. Then they are repeated.
	const attempts = 5
	for range attempts {
		if a := r.byOperationID(operationID); a != nil {
			return &Subscription{turns: r, active: a}, nil
		}
		t, err := r.Latest(turn.Query{OperationID: operationID})
		switch {
		case errors.Is(err, turn.ErrNotFound):
			return nil, errcode.NotFound.Errorf("there is no turn with the operation_id %.140q", operationID)
		case err != nil:
			return nil, err
		case t.Status.Ended():
			return &Subscription{turns: r, ended: t}, nil
		}
		r.mu.Lock()
		adding := r.adding
		r.mu.Unlock()
		if at := slices.IndexFunc(adding, func(a *activeTurn) bool { return a.id == operationID }); at >= 0 {
			return &Subscription{turns: r, active: adding[at]}, nil
		}
	}
	return nil, errcode.Internal.Errorf("the turn %s is stored as unfinished but is not running; restart the daemon to resume it", operationID)
}

// Turn returns the turn as it is now.
func (s *Subscription) Turn() turn.Turn {
	if s.active == nil {
		return s.ended
	}
	return s.turns.withPosition(s.active)
}

// Next waits for the turn to change; its first call returns at once. The last
// Update has an ended status. When ctx ends first the error is ctx's own, and
// Next may be called again.
func (s *Subscription) Next(ctx context.Context) (Update, error) {
	t := s.ended
	if s.active != nil {
		if s.changed != nil {
			if err := s.await(ctx, s.changed); err != nil {
				return Update{}, err
			}
		}
		t, s.changed = s.turns.watch(s.active)
	}
	update := Update{Turn: t}
	answer := t.Answer
	// Until the end, the text only grows.
	if !t.Status.Ended() || strings.HasPrefix(answer.Reasoning, s.reasoning) {
		update.Reasoning, s.reasoning = answer.Reasoning[len(s.reasoning):], answer.Reasoning
	}
	if !t.Status.Ended() || strings.HasPrefix(answer.Text, s.text) {
		update.Text, s.text = answer.Text[len(s.text):], answer.Text
	} else if t.Status == turn.Completed {
		return update, t.Describe(errcode.AnswerRewritten.Errorf("the site rewrote text that was already streamed"))
	}
	return update, nil
}

// Wait returns the turn when it ends, or as it is when ctx does.
func (s *Subscription) Wait(ctx context.Context) (turn.Turn, error) {
	if s.active == nil {
		return s.ended, nil
	}
	if err := s.await(ctx, s.active.done); err != nil && ctx.Err() == nil {
		return s.Turn(), err
	}
	return s.Turn(), nil
}

// await waits for the event. It gives up when the daemon stops, or when the
// turn was waiting for storage at two checks in a row.
func (s *Subscription) await(ctx context.Context, event <-chan struct{}) error {
	for {
		select {
		case <-event:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-s.turns.ctx.Done():
			t := s.Turn()
			if t.Status.Ended() {
				return nil
			}
			return describeUnfinished(&t, errcode.ShuttingDown.Errorf("the daemon is shutting down; the turn is %s and continues at the next start", t.Status))
		case <-time.After(time.Until(s.nextStorageCheck)):
		}
		progress := s.active.snapshot().Progress
		unsaved := progress.WaitingFor == turn.WaitStorage
		if unsaved && s.wasUnsaved {
			return errcode.From(progress.Obstacle)
		}
		s.wasUnsaved, s.nextStorageCheck = unsaved, time.Now().Add(storageCheckEvery)
	}
}

// Wait returns the turns when all have ended, or any one of them, or as
// they are when ctx ends.
func (r *Registry) Wait(ctx context.Context, operationIDs []string, all bool) ([]turn.Turn, error) {
	subscriptions := make([]*Subscription, len(operationIDs))
	for i, id := range operationIDs {
		var err error
		if subscriptions[i], err = r.Subscribe(id); err != nil {
			return nil, err
		}
	}
	ctx, enough := context.WithCancel(ctx)
	defer enough()
	turns, errs := make([]turn.Turn, len(subscriptions)), make([]error, len(subscriptions))
	var waiters sync.WaitGroup
	for i, subscription := range subscriptions {
		waiters.Go(func() {
			turns[i], errs[i] = subscription.Wait(ctx)
			if !all && errs[i] == nil {
				enough()
			}
		})
	}
	waiters.Wait()
	return turns, errors.Join(errs...)
}
