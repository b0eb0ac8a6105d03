package bridge

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"chatgpt-web2api/pacing"
)

// latest returns the newest turn that matches, as it is now.
func (b *Bridge) latest(query TurnQuery) (Turn, error) {
	query.Limit = 1
	turns, err := b.Turns(query)
	if err != nil {
		return Turn{}, err
	}
	if len(turns) == 0 {
		return Turn{}, ErrNoTurn
	}
	return turns[0], nil
}

// Turns lists turns, newest first.
func (b *Bridge) Turns(query TurnQuery) ([]Turn, error) {
	// Taken first: a turn that ends meanwhile is then current in one of the two.
	active := map[string]*live{}
	for _, l := range b.activeTurns() {
		active[l.snapshot().OperationID] = l
	}
	turns, err := b.journal.Turns(query)
	for i, turn := range turns {
		turns[i].Answer.Files = b.located(turn.Answer.Files)
		if l := active[turn.OperationID]; l != nil && !turn.Status.Ended() {
			turns[i] = b.placed(l)
		}
	}
	return turns, err
}

// Turn returns a turn as it is now.
func (b *Bridge) Turn(operationID string) (Turn, error) {
	subscription, err := b.Subscribe(operationID)
	if err != nil {
		return Turn{}, err
	}
	return subscription.Turn(), nil
}

func (b *Bridge) stored(operationID string) (Turn, error) {
	if operationID == "" {
		return Turn{}, Invalid("operation_id", "operation_id is empty")
	}
	turn, err := b.latest(TurnQuery{OperationID: operationID})
	if errors.Is(err, ErrNoTurn) {
		return Turn{}, CodeNotFound.Errorf("there is no turn with the operation_id %.140q", operationID)
	}
	return turn, err
}

// amend changes a turn that has ended.
func (b *Bridge) amend(operationID string, change func(*Turn) error) (Turn, error) {
	b.admission.Lock()
	defer b.admission.Unlock()
	turn, err := b.stored(operationID)
	if err != nil {
		return Turn{}, err
	}
	if !turn.Status.Ended() {
		return turn, Invalid("operation_id", "the turn is still %s", turn.Status)
	}
	if err := change(&turn); err != nil {
		return turn, err
	}
	return turn, b.journal.SaveTurn(turn)
}

// placed returns the turn with its place in the queue.
func (b *Bridge) placed(l *live) Turn {
	turn := l.snapshot()
	if turn.Status != Queued {
		return turn
	}
	ahead := b.queuedAhead(l)
	turn.Progress.Position = ahead + 1
	turn.Progress.ExpectedStart = time.Now().Add(b.pacer.Delay(pacing.Send) + time.Duration(ahead)*b.config.PaceSend)
	return turn
}

// Subscription follows one turn from the start of its answer. It needs no closing.
type Subscription struct {
	bridge *Bridge
	// live is nil for a turn that had ended, which is then in ended.
	live            *live
	ended           Turn
	changed         <-chan struct{}
	text, reasoning string
}

// Update is a turn's state, with what is new since the last Update.
type Update struct {
	Turn            Turn
	Text, Reasoning string
}

// Subscribe follows a turn, whether or not it has ended.
func (b *Bridge) Subscribe(operationID string) (*Subscription, error) {
	// Under admission no turn is journalled but not yet launched.
	b.admission.Lock()
	defer b.admission.Unlock()
	if l := b.findActive(func(turn *Turn) bool { return turn.OperationID == operationID }); l != nil {
		return &Subscription{bridge: b, live: l}, nil
	}
	turn, err := b.stored(operationID)
	if err == nil && !turn.Status.Ended() {
		err = turn.describe(CodeInternal.Errorf("the turn's end could not be stored; the next start recovers it"))
	}
	return &Subscription{bridge: b, ended: turn}, err
}

// Turn returns the turn as it is now.
func (s *Subscription) Turn() Turn {
	if s.live == nil {
		return s.ended
	}
	return s.bridge.placed(s.live)
}

// Next waits for the turn to change; its first call returns at once. The last
// Update has an ended status. When ctx ends first the error is ctx's own, and
// Next may be called again.
func (s *Subscription) Next(ctx context.Context) (Update, error) {
	turn := s.ended
	if s.live != nil {
		if s.changed != nil {
			if err := s.await(ctx, s.changed); err != nil {
				return Update{}, err
			}
		}
		turn, s.changed = s.live.watch()
	}
	update := Update{Turn: turn}
	answer := turn.Answer
	// Until the end, the text only grows.
	if !turn.Status.Ended() || strings.HasPrefix(answer.Reasoning, s.reasoning) {
		update.Reasoning, s.reasoning = answer.Reasoning[len(s.reasoning):], answer.Reasoning
	}
	if !turn.Status.Ended() || strings.HasPrefix(answer.Text, s.text) {
		update.Text, s.text = answer.Text[len(s.text):], answer.Text
	} else if turn.Status == Completed {
		return update, turn.describe(CodeRewritten.Errorf("the site rewrote text that was already streamed"))
	}
	return update, nil
}

// Wait returns the turn when it ends, or as it is when ctx does.
func (s *Subscription) Wait(ctx context.Context) (Turn, error) {
	if s.live == nil {
		return s.ended, nil
	}
	if err := s.await(ctx, s.live.done); err != nil && ctx.Err() == nil {
		return s.Turn(), err
	}
	return s.Turn(), nil
}

func (s *Subscription) await(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-s.bridge.ctx.Done():
	}
	turn := s.Turn()
	if turn.Status.Ended() {
		return nil
	}
	err := turn.describe(CodeShuttingDown.Errorf("the daemon is shutting down; the turn is %s and goes on at the next start", turn.Status))
	if err.Sent == SentNo {
		// "No" would invite a resend beside the one still queued.
		err.Sent = SentUnknown
	}
	return err
}

// WaitTurns returns the turns when all have ended, or any one of them, or as
// they are when ctx ends.
func (b *Bridge) WaitTurns(ctx context.Context, operationIDs []string, all bool) ([]Turn, error) {
	subscriptions := make([]*Subscription, len(operationIDs))
	for i, id := range operationIDs {
		var err error
		if subscriptions[i], err = b.Subscribe(id); err != nil {
			return nil, err
		}
	}
	ctx, enough := context.WithCancel(ctx)
	defer enough()
	turns, errs := make([]Turn, len(subscriptions)), make([]error, len(subscriptions))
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
