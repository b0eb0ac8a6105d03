package bridge

import (
	"context"
	"net/http"
	"time"

	"chatgpt-web2api/internal/chatgpt"
)

// After Stop is pressed, the stream gets this long to confirm it.
const stopGrace = 3 * time.Second

// Cancel withdraws or stops a turn and returns it once that is settled, or as
// it is when ctx ends. A turn of unknown outcome is dismissed; any other that
// has ended is left as it is.
func (b *Bridge) Cancel(ctx context.Context, operationID string) (Turn, error) {
	subscription, err := b.Subscribe(operationID)
	if err != nil {
		return Turn{}, err
	}
	if l := subscription.live; l != nil {
		err := l.commit(b.journal, func(turn *Turn) error {
			if turn.Status.Ended() {
				return ErrNoTurn
			}
			turn.CancelRequested = true
			return nil
		})
		if ignoreNoTurn(err) != nil {
			return Turn{}, err
		}
		l.cancel()
	}
	turn, err := subscription.Wait(ctx)
	if err == nil && turn.Holds() {
		return b.Dismiss(operationID)
	}
	return turn, err
}

// Dismiss lets go of the conversation that a turn of unknown outcome holds.
func (b *Bridge) Dismiss(operationID string) (Turn, error) {
	return b.amend(operationID, func(turn *Turn) error {
		if turn.Status != Unknown {
			return Invalid("operation_id", "only a turn of unknown outcome can be dismissed; this one is %s", turn.Status)
		}
		turn.Dismissed, turn.Cancel = true, MayBeRunning
		return nil
	})
}

// Recheck asks the site once more about a turn of unknown outcome, and returns
// it when that is done, or as it is when ctx ends. Any other turn is returned
// with another try at the files that it lacks. Nothing is sent.
func (b *Bridge) Recheck(ctx context.Context, operationID string) (Turn, error) {
	l, turn, err := b.reopen(operationID)
	if err != nil {
		return turn, err
	}
	if l == nil {
		return b.refetch(ctx, turn)
	}
	return (&Subscription{bridge: b, live: l}).Wait(ctx)
}

func (b *Bridge) reopen(operationID string) (*live, Turn, error) {
	b.admission.Lock()
	defer b.admission.Unlock()
	turn, err := b.stored(operationID)
	if err != nil || turn.Status != Unknown || b.ctx.Err() != nil {
		return nil, turn, err
	}
	if turn.Prompt, err = b.journal.Prompt(operationID); err != nil {
		return nil, turn, err
	}
	turn.Status, turn.Error, turn.CancelRequested = Recovering, nil, false
	if err := b.journal.SaveTurn(turn); err != nil {
		return nil, turn, err
	}
	l := newLive(turn, rechecked)
	b.launch(l)
	return l, turn, nil
}

// stopAnswer ends a cancelled turn that may have been sent. It says "stopped"
// only on the site's word.
func (f *follower) stopAnswer(ctx context.Context) outcome {
	stopped := outcome{status: Cancelled, sent: SentYes, cancel: Stopped, err: CodeCancelled.Errorf("the answer was stopped")}
	unsure := outcome{status: Cancelled, cancel: MayBeRunning,
		err: CodeCancelled.Errorf("the turn was cancelled, but the site may still be answering it")}
	// Without the page, what runs in the conversation may be the person's own later turn.
	if f.tab == nil || f.capture.look().lost != nil {
		return unsure
	}
	if err := f.tab.Stop(ctx, f.live.snapshot().PromptID); err != nil {
		f.log.Warn().Err(err).Msg("the page's Stop was not pressed")
	}
	s := f.awaitEnd(ctx)
	switch {
	case s.Phase == chatgpt.Finished && f.capture.decoded().Finish == chatgpt.FinishInterrupted:
		return stopped
	case s.Phase == chatgpt.Finished || s.Phase == chatgpt.Failed:
		result, _ := f.judge(s)
		return result
	case !s.answered:
		return unsure
	}
	unsure.sent = SentYes
	if id := f.capture.conversationID(); id != "" && !s.Job {
		running, err := f.stopOnSite(ctx, id)
		if err == nil && !running {
			return stopped
		}
		f.log.Warn().Err(err).Msg("the site did not confirm a stop")
	}
	return unsure
}

func (f *follower) awaitEnd(ctx context.Context) sight {
	ctx, cancel := context.WithTimeout(ctx, stopGrace)
	defer cancel()
	for {
		s := f.capture.look()
		if s.Phase == chatgpt.Finished || s.Phase == chatgpt.Failed || !s.routeAlive || ctx.Err() != nil {
			return s
		}
		select {
		case <-f.capture.wake:
		case <-ctx.Done():
		}
	}
}

// stopOnSite makes the request that the page leaves out in a new chat.
func (f *follower) stopOnSite(ctx context.Context, conversationID string) (running bool, err error) {
	stop := SiteRequest{Method: http.MethodPost, Path: "/stop_conversation", Body: map[string]string{"conversation_id": conversationID}}
	if _, err := f.request(ctx, "stop the answer", stop); err != nil {
		return true, err
	}
	return f.isStreaming(ctx, conversationID)
}
