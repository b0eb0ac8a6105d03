package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/pacing"
)

const (
	// A silent page is checked this often. A check makes no request to the site.
	pageCheckEvery = time.Second
	// With no route open, the page gets this long to resume or poll by itself.
	resumeGrace = 15 * time.Second
	// After a 401 the page gets this long to renew its token and repeat the request.
	renewalGrace = 5 * time.Second
)

// receiver takes one turn from its click to its end. While the page's own
// traffic flows it only listens; when that fails it asks the site.
type receiver struct {
	*runner

	search search
	// pageFailure is a failure that the page shows. It counts only once the site
	// confirms that nothing is running, because a lost stream looks the same.
	pageFailure error
	// obstacle is what needs the user's attention, or what stops our reads.
	obstacle      error
	pageCheckedAt time.Time
	// While polling, lastProgress is when the site last showed that the turn is running.
	lastProgress, pollingSince, nextPoll time.Time
	emptyPolls                           int
	// answeredInWordsAt is when a request for deep research was first seen answered with no job.
	answeredInWordsAt time.Time
	// newestCandidate is the last announced conversation that brought a poll forward.
	newestCandidate string
	// nextSave delays the next write after one has failed.
	nextSave time.Time
}

// receive follows the turn until it ends or the daemon stops.
func (r *runner) receive() outcome {
	return (&receiver{runner: r, search: search{ruledOut: map[string]bool{}}}).follow()
}

func (r *receiver) follow() outcome {
	a, c := r.active, r.capture
	ctx, cancel := context.WithCancel(startingNow(r.ctx))
	var polls sync.WaitGroup
	defer polls.Wait()
	defer cancel()
	tick := time.NewTicker(min(pageCheckEvery, r.options.StallAfter) / 4)
	defer tick.Stop()

	var pollResults chan pollResult
	for {
		s := c.state()
		if result, ended := r.checkFinished(s); ended {
			return result
		}
		r.checkPage(ctx, s)
		if len(s.candidates) > 0 && s.candidates[0] != r.newestCandidate && pollResults == nil {
			r.newestCandidate, r.nextPoll = s.candidates[0], time.Time{}
		}
		polling := r.mustPoll(s)
		if polling && a.snapshot().Options.Temporary {
			if result, ended := r.checkTemporary(s); ended {
				return result
			}
			polling = false
		}
		r.report(s, polling)
		if polling && pollResults == nil && !time.Now().Before(r.nextPoll) {
			found := make(chan pollResult, 1)
			pollResults = found
			polls.Go(func() {
				var result pollResult
				result.panicked = protect(r.log, func() { result = r.poll(ctx) })
				found <- result
			})
		}
		select {
		case <-c.wake:
		case <-tick.C:
		case found := <-pollResults:
			pollResults = nil
			if result, ended := r.applyPoll(found); ended && ctx.Err() == nil {
				return result
			}
		case <-a.cancelled.Done():
			return r.stopAnswer(ctx)
		case <-ctx.Done():
			return outcome{}
		}
	}
}

// checkFinished ends the turn when the traffic proves how it ended.
func (r *receiver) checkFinished(s captureState) (outcome, bool) {
	switch {
	case s.Phase == chatgpt.Finished && r.capture.decoded().Finish == chatgpt.FinishInterrupted:
		return outcome{status: turn.Failed, sent: errcode.SentYes, err: errcode.AnswerStopped.Errorf("the answer was stopped before its end")}, true
	case s.Phase == chatgpt.Finished:
		if s.Alternatives {
			r.active.update(func(t *turn.Turn) {
				t.Warn("the site offered two answers, and this is the first. You may have to choose one in the ChatGPT window before you can continue")
			})
		}
		return outcome{status: turn.Completed, sent: errcode.SentYes}, true
	case s.Phase == chatgpt.Failed:
		return outcome{status: turn.Failed, sent: errcode.SentYes, err: r.turnFailure(s.Failure)}, true
	case s.refusal == nil || r.pageFailure != nil:
		return outcome{}, false
	case s.refusal.Kind == chatgpt.FailSignedOut && s.silence < renewalGrace && s.lost == nil:
		return outcome{}, false
	}
	r.pageFailure = r.turnFailure(s.refusal)
	if r.capture.sealIfRefused() && r.discard(r.tab) {
		return notSent(r.pageFailure), true
	}
	return outcome{}, false
}

// turnFailure also remembers a model that the site says is used up.
func (r *receiver) turnFailure(failure *chatgpt.Failure) error {
	err := r.site.RecordRefusal(pacing.Send, failure)
	if model := r.capture.state().model; failure.Kind == chatgpt.FailModelCap && model != "" && model != turn.AutoModel {
		r.models.RecordRefusal(model, errcode.From(err).RetryAt)
	}
	return err
}

// checkPage looks for an error or a dialog in a page that has had no traffic for a while.
func (r *receiver) checkPage(ctx context.Context, s captureState) {
	if r.tab == nil || s.lost != nil || s.silence < pageCheckEvery || time.Since(r.pageCheckedAt) < pageCheckEvery {
		return
	}
	err := r.tab.Interruption(ctx)
	r.pageCheckedAt, r.obstacle = time.Now(), nil
	if err == nil {
		return
	}
	switch errcode.From(err).Code {
	case errcode.TurnFailed, errcode.ConversationFull:
		r.pageFailure = err
	case errcode.PermissionCard, errcode.ComparisonPending, errcode.Challenge, errcode.AccountWarning, errcode.SignedOut, errcode.RateLimited:
		r.obstacle = err
	default:
		r.log.Debug().Err(err).Msg("a page could not be checked")
	}
}

func (r *receiver) mustPoll(s captureState) bool {
	timeout := r.options.StallAfter
	switch {
	case r.researchOverdue(s) || r.tab == nil || s.lost != nil || len(s.candidates) > 0 && !s.routeAlive:
		return true
	case s.NoResearchYet:
		return false
	case r.pageFailure != nil || s.Phase == chatgpt.Broken:
		// Routes can arrive out of order, so a gap gets a moment to be filled.
		timeout = min(timeout, pageCheckEvery)
	case !s.routeAlive || s.Phase == chatgpt.Pending:
		timeout = min(timeout, resumeGrace)
	}
	return s.silence >= timeout
}

// report publishes the turn's state, and stores what recovery would need.
func (r *receiver) report(s captureState, polling bool) {
	status, progress := turn.Running, turn.Progress{WaitingFor: turn.WaitSite}
	if polling {
		status = turn.Recovering
	} else {
		r.pollingSince, r.lastProgress, r.emptyPolls = time.Time{}, time.Time{}, 0
	}
	t := r.active.snapshot()
	obstacle := cmp.Or(r.obstacle, r.pendingDecision(s))
	switch {
	case obstacle != nil:
		progress = turn.Progress{WaitingFor: turn.WaitUser, Obstacle: t.Describe(obstacle)}
		if errcode.RateLimited.Is(obstacle) {
			progress.WaitingFor = turn.WaitPace
		}
	case s.Thinking:
		progress.WaitingFor = turn.WaitThinking
	}
	if was := t.Progress; was.WaitingFor != progress.WaitingFor || errcode.Of(was.Obstacle) != errcode.Of(progress.Obstacle) {
		r.active.update(func(t *turn.Turn) { t.Progress = progress })
	}

	arrived := s.answered || s.PromptSeen
	if arrived && t.Sent != errcode.SentYes {
		r.queue.confirm(r.active.place)
	}
	conversationID, promptID := cmp.Or(s.ConversationID, t.ConversationID), cmp.Or(t.PromptID, s.PromptID)
	named := conversationID != t.ConversationID || promptID != t.PromptID
	if status == t.Status && !named && (!arrived || t.Sent == errcode.SentYes) || time.Now().Before(r.nextSave) {
		return
	}
	err := r.turns.commit(r.active, func(t *turn.Turn) error {
		t.Status = status
		if named {
			t.ConversationID, t.PromptID = conversationID, cmp.Or(t.PromptID, promptID)
		}
		if arrived {
			t.Sent = errcode.SentYes
		}
		if polling && s.Phase == chatgpt.Broken && !errors.Is(s.Problem, chatgpt.ErrGap) {
			r.capture.noteDrift(t, "the answer's stream could not be decoded, so the saved conversation was read")
		}
		return nil
	})
	if err != nil {
		// Only recovery after a crash needs this, so the answer goes on meanwhile.
		r.nextSave = time.Now().Add(storageRetryEvery)
		r.log.Debug().Err(err).Str("operation_id", t.OperationID).Msg("a turn's progress was not stored")
	}
}

// pendingDecision returns the question that the user must answer before the turn can go on, or nil.
func (r *receiver) pendingDecision(s captureState) error {
	switch {
	case errcode.PermissionCard.Is(r.obstacle) || errcode.ComparisonPending.Is(r.obstacle):
		return r.obstacle
	case s.AwaitingUser:
		return errcode.PermissionCard.Errorf("an app is asking for your permission")
	}
	return nil
}
