package bridge

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/pacing"
)

const (
	// A silent page is looked at this often. Looking costs the account nothing.
	lookEvery = time.Second
	// With no route open, the page gets this long to resume or poll by itself.
	resumeGrace = 15 * time.Second
	// After a 401 the page gets this long to renew its token and repeat the request.
	renewalGrace = 5 * time.Second
)

// follower takes one turn from its click to its end. While the page's own
// traffic flows it only listens; when that fails it asks the site.
type follower struct {
	*Bridge
	live    *live
	capture *capture
	// tab is nil after a restart.
	tab Tab

	search search
	// notice is a failure that the page shows. It counts once the site agrees
	// that nothing is running, since the page says the same of a lost stream.
	notice error
	// obstacle is what waits for the person, or keeps us from reading.
	obstacle error
	lookedAt time.Time
	// doubtSince is when the site last showed the turn alive, if we are asking.
	doubtSince, askingSince, askAt time.Time
	barren                         int
}

func (b *Bridge) follow(l *live, c *capture, tab Tab) outcome {
	f := &follower{Bridge: b, live: l, capture: c, tab: tab, search: search{ruledOut: map[string]bool{}}}
	ctx, cancel := context.WithCancel(b.ctx)
	var probes sync.WaitGroup
	defer probes.Wait()
	defer cancel()
	tick := time.NewTicker(min(lookEvery, b.config.StallAfter) / 4)
	defer tick.Stop()

	var findings chan finding
	for {
		s := c.look()
		if result, ended := f.judge(s); ended {
			return result
		}
		f.lookAtPage(ctx, s)
		asking := f.mustAsk(s)
		if asking && l.snapshot().Options.Temporary {
			if result, ended := f.judgeTemporary(s); ended {
				return result
			}
			asking = false
		}
		f.report(s, asking)
		if asking && findings == nil && !time.Now().Before(f.askAt) {
			found := make(chan finding, 1)
			findings = found
			probes.Go(func() { found <- f.probe(ctx) })
		}
		select {
		case <-c.wake:
		case <-tick.C:
		case found := <-findings:
			findings = nil
			if result, ended := f.weigh(found); ended && ctx.Err() == nil {
				return result
			}
		case <-l.cancelled.Done():
			return f.stopAnswer(ctx)
		case <-ctx.Done():
			return outcome{}
		}
	}
}

// judge ends the turn when the traffic proves how it ended.
func (f *follower) judge(s sight) (outcome, bool) {
	switch {
	case s.Phase == chatgpt.Finished && f.capture.decoded().Finish == chatgpt.FinishInterrupted:
		return outcome{status: Failed, sent: SentYes, err: CodeStopped.Errorf("the answer was stopped before its end")}, true
	case s.Phase == chatgpt.Finished:
		if s.Rivals {
			f.live.update(func(turn *Turn) {
				turn.warn("the site offered two answers and this is the first; the person may have to choose before the conversation can go on")
			})
		}
		return outcome{status: Completed, sent: SentYes}, true
	case s.Phase == chatgpt.Failed:
		return outcome{status: Failed, sent: SentYes, err: f.turnFailure(s.Failure)}, true
	case s.refusal == nil || f.notice != nil:
		return outcome{}, false
	case s.refusal.Kind == chatgpt.FailSignedOut && s.silence < renewalGrace && s.lost == nil:
		return outcome{}, false
	}
	f.notice = f.turnFailure(s.refusal)
	if f.capture.sealIfRefused() && f.discard(f.tab) {
		return notSent(f.notice), true
	}
	return outcome{}, false
}

// turnFailure also remembers a model that the site says is used up.
func (f *follower) turnFailure(failure *chatgpt.Failure) error {
	err := f.siteFailure(pacing.Send, failure)
	if model := f.capture.look().model; failure.Kind == chatgpt.FailModelCap && model != "" && model != AutoModel {
		f.noteAllowances([]chatgpt.Allowance{{Name: model, Kind: chatgpt.AllowanceModel, Blocked: true, ResetsAt: AsError(err).RetryAt}})
	}
	return err
}

// lookAtPage learns from a silent page what the traffic does not tell.
func (f *follower) lookAtPage(ctx context.Context, s sight) {
	if f.tab == nil || s.lost != nil || s.silence < lookEvery || time.Since(f.lookedAt) < lookEvery {
		return
	}
	err := f.tab.Interruption(ctx)
	f.lookedAt, f.obstacle = time.Now(), nil
	if err == nil {
		return
	}
	switch AsError(err).Code {
	case CodeTurnFailed, CodeConversationFull:
		f.notice = err
	case CodePermissionCard, CodeComparison, CodeChallenge, CodeAccountWarning, CodeSignedOut, CodeRateLimited:
		f.obstacle = err
	default:
		f.log.Debug().Err(err).Msg("a page could not be looked at")
	}
}

func (f *follower) mustAsk(s sight) bool {
	patience := f.config.StallAfter
	switch {
	case f.tab == nil || s.lost != nil:
		return true
	case f.notice != nil || s.Phase == chatgpt.Broken:
		// Routes can arrive out of order, so a gap gets a moment to mend itself.
		patience = min(patience, lookEvery)
	case !s.routeAlive || s.Phase == chatgpt.Pending:
		patience = min(patience, resumeGrace)
	}
	return s.silence >= patience
}

// report publishes the turn's state, and journals what recovery would need.
func (f *follower) report(s sight, asking bool) {
	status, progress := Running, Progress{WaitingFor: WaitSite}
	if asking {
		status = Recovering
	} else {
		f.askingSince, f.doubtSince, f.barren = time.Time{}, time.Time{}, 0
	}
	turn := f.live.snapshot()
	obstacle := cmp.Or(f.obstacle, f.choiceAwaited(s))
	switch {
	case obstacle != nil:
		progress = Progress{WaitingFor: WaitPerson, Obstacle: turn.describe(obstacle)}
		if CodeRateLimited.Is(obstacle) {
			progress.WaitingFor = WaitPace
		}
	case s.Thinking:
		progress.WaitingFor = WaitThinking
	}
	if was := turn.Progress; was.WaitingFor != progress.WaitingFor || codeOf(was.Obstacle) != codeOf(progress.Obstacle) {
		f.live.update(func(turn *Turn) { turn.Progress = progress })
	}

	arrived := s.answered || s.PromptSeen
	conversationID, promptID := cmp.Or(s.ConversationID, turn.ConversationID), cmp.Or(turn.PromptID, s.PromptID)
	named := conversationID != turn.ConversationID || promptID != turn.PromptID
	if status == turn.Status && !named && (!arrived || turn.Sent == SentYes) {
		return
	}
	err := f.live.commit(f.journal, func(turn *Turn) error {
		turn.Status = status
		if named {
			turn.ConversationID, turn.PromptID = conversationID, cmp.Or(turn.PromptID, promptID)
		}
		if arrived {
			turn.Sent = SentYes
		}
		if asking && s.Phase == chatgpt.Broken && !errors.Is(s.Problem, chatgpt.ErrGap) {
			f.drift(turn, "the answer's stream could not be decoded, so the saved conversation was read")
		}
		return nil
	})
	if err != nil {
		f.log.Error().Err(err).Str("operation_id", turn.OperationID).Msg("a turn's progress was not stored")
	}
}

// choiceAwaited returns what the turn has stopped at for the person to decide, or nil.
func (f *follower) choiceAwaited(s sight) error {
	switch {
	case CodePermissionCard.Is(f.obstacle) || CodeComparison.Is(f.obstacle):
		return f.obstacle
	case s.AwaitingPerson:
		return CodePermissionCard.Errorf("an app is asking the person for permission")
	}
	return nil
}

func codeOf(err *Error) Code {
	if err == nil {
		return ""
	}
	return err.Code
}
