package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// outcome is how a turn ends. The zero value leaves it for the next start.
type outcome struct {
	status turn.Status
	// sent, when set, corrects what the turn knew.
	sent   errcode.Sent
	err    error
	cancel turn.CancelOutcome
}

func notSent(err error) outcome {
	if errcode.Cancelled.Is(err) {
		return outcome{status: turn.Cancelled, sent: errcode.SentNo, err: err, cancel: turn.Withdrawn}
	}
	return outcome{status: turn.Failed, sent: errcode.SentNo, err: err}
}

var errWithdrawn = errcode.Cancelled.Errorf("the turn was withdrawn before sending")

// runner takes one turn from wherever it is to its end, on one goroutine.
type runner struct {
	*shared
	active       *activeTurn
	releaseFiles func()
	// capture is new for each attempt to send.
	capture *capture
	// tab is set while one is leased. A resumed turn that was already sent has none.
	tab Tab
}

func (r *runner) run() {
	var result outcome
	var answer turn.Answer
	var conversationID string
	err := protect(r.log, func() {
		result = r.sendAndReceive()
		for r.requeue(result) {
			result = r.sendAndReceive()
		}
		r.queue.move(r.active.place, finishing)
		result = r.completeAnswer(result)
		answer, conversationID = r.capture.answer(), r.capture.conversationID()
	})
	if err != nil {
		result = r.afterPanic(err)
		r.queue.move(r.active.place, finishing)
		t := r.active.snapshot()
		answer, conversationID = t.Answer, t.ConversationID
	}
	r.releaseFiles()
	if result.status == "" {
		return
	}
	if err := protect(r.log, func() {
		r.keepTrace(result)
		r.finish(result, answer, conversationID)
	}); err != nil && !r.active.snapshot().Status.Ended() {
		// The journal still has the turn as unfinished, so the next start resumes it.
		r.active.update(func(t *turn.Turn) {
			t.Progress = turn.Progress{WaitingFor: turn.WaitStorage, Obstacle: describeUnfinished(t, err)}
		})
	}
}

// protect turns a panic into an error, so that a bug in one turn does not stop the daemon.
func protect(log zerolog.Logger, work func()) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = errcode.FromPanic(log, recovered)
		}
	}()
	work()
	return nil
}

func (r *runner) sendAndReceive() outcome {
	r.capture = newCapture(r.shared, r.active)
	defer r.capture.close()
	if t := r.active.snapshot(); t.Status == turn.Queued && t.HeldSince.IsZero() {
		return (&sender{r}).send()
	}
	if !r.recoverUnwatchedHold() {
		return outcome{}
	}
	return r.receive()
}

// afterPanic ends a turn whose state can no longer be trusted.
func (r *runner) afterPanic(cause error) outcome {
	if r.tab != nil {
		// The page must not send the prompt once nobody watches it.
		passed, _ := r.capture.gateResult(true)
		if err := protect(r.log, func() {
			if !passed {
				r.discard(r.tab)
			}
			r.releaseTab(r.active.snapshot().ConversationID, false)
		}); err != nil {
			r.log.Warn().Msg("a tab could not be released")
		}
	}
	if r.active.snapshot().Status == turn.Queued {
		return outcome{status: turn.Failed, sent: errcode.SentUnknown, err: cause}
	}
	return outcome{status: turn.Unknown, err: cause}
}

func (r *runner) releaseTab(conversationID string, current bool) {
	tab := r.tab
	r.tab = nil
	tab.Release(conversationID, current)
}

// discard reports whether the tab is gone for certain. Until then its page
// could still repeat a request, so nothing may be called unsent.
func (r *runner) discard(tab Tab) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), sendGrace)
	defer cancel()
	err := tab.Discard(ctx)
	if err != nil {
		r.log.Warn().Err(err).Msg("a tab could not be closed")
	}
	return err == nil
}

// finish stores the turn's end, and only then tells its subscribers. If the
// daemon stops first, the next start resumes the turn from its stored status.
func (r *runner) finish(result outcome, answer turn.Answer, conversationID string) {
	a, endedAt := r.active, time.Now()
	defer func() {
		if a.snapshot().Status.Ended() {
			a.cancel()
			close(a.done)
		}
	}()
	err := r.turns.commitEventually(a, func(t *turn.Turn) error {
		if t.Sent != errcode.SentYes {
			t.Sent = cmp.Or(result.sent, t.Sent)
		}
		t.Status, t.Cancel = result.status, result.cancel
		t.Answer, t.ConversationID = answer, conversationID
		t.Progress, t.Times.Ended = turn.Progress{}, endedAt
		if result.err != nil {
			t.Error = t.Describe(result.err)
		}
		return nil
	}, r.recordEnd)
	if errors.Is(err, turn.ErrIllegalChange) {
		panic(err)
	} else if err != nil {
		r.log.Error().Err(err).Str("operation_id", a.snapshot().OperationID).Msg("the end of a turn was not stored; the next start resumes the turn")
	}
}

// recordEnd runs before subscribers hear of the end, so that what they ask next is up to date.
func (r *runner) recordEnd(t *turn.Turn) {
	defer r.turns.remove(r.active)
	r.stats.countEnd(t)
	r.account.RecordTurn(t, r.active.origin == submitted)
	entry := r.log.Info().Str("operation_id", t.OperationID).Str("status", string(t.Status)).Str("sent", string(t.Sent))
	if t.Error != nil {
		// The message is left out, because it may quote the site or the caller.
		entry = entry.Str("code", string(t.Error.Code))
	}
	entry.Dur("took_ms", t.Times.Ended.Sub(t.Times.Created)).Msg("turn ended")
}
