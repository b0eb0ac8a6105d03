package engine

import (
	"maps"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/pacing"
)

const (
	// When the site refuses and names no time, the queue waits, four times longer at each repeat.
	firstBackoff, longestBackoff = 2 * time.Second, 15 * time.Minute
	// A browser that needs the user is tried this often, and at once when it reports that it is ready.
	browserRetryAfter = time.Minute
	// After this many turns in a row have failed in the page, each further one waits a send interval.
	failuresBeforeRest = 3
)

// waits has the errors that an unattended turn waits out, and what it then shows.
var waits = map[errcode.Code]turn.Wait{
	errcode.RateLimited:        turn.WaitCooldown,
	errcode.OverBudget:         turn.WaitBudget,
	errcode.BreakerOpen:        turn.WaitBreaker,
	errcode.ModelAllowance:     turn.WaitAllowance,
	errcode.QueuePaused:        turn.WaitPause,
	errcode.SignedOut:          turn.WaitBrowser,
	errcode.Challenge:          turn.WaitBrowser,
	errcode.AccountWarning:     turn.WaitBrowser,
	errcode.BrowserUnavailable: turn.WaitBrowser,
	errcode.SiteUnreachable:    turn.WaitBrowser,
	errcode.StorageFailed:      turn.WaitStorage,
}

func canWaitOut(err error) bool { return err != nil && waits[errcode.From(err).Code] != "" }

// limit is something that keeps queued turns from going out.
type limit struct {
	wait turn.Wait
	err  *errcode.Error
	// until is when to try again, or zero if trying is of no use before the user acts.
	until time.Time
}

// limitFrom returns nil for no error.
func limitFrom(err error) *limit {
	if err == nil {
		return nil
	}
	described := errcode.From(err)
	return &limit{wait: waits[described.Code], err: described, until: described.RetryAt}
}

// needsUser reports whether nobody can tell when the limit ends.
func (l *limit) needsUser() bool { return l.err.RetryAt.IsZero() }

// current returns the limit, or nil once its time is over.
func (l *limit) current(now time.Time) *limit {
	if l == nil || !l.until.After(now) {
		return nil
	}
	return l
}

// longer returns the limit that ends later, or a if that cannot be told.
func longer(a, b *limit) *limit {
	if a == nil || b != nil && !a.needsUser() && (b.needsUser() || b.until.After(a.until)) {
		return b
	}
	return a
}

// modelKey is equal for turns that one used-up allowance stops together.
type modelKey struct {
	chosen, inherited        turn.ModelChoice
	mode                     string
	required, research, draw bool
}

func modelKeyOf(t *turn.Turn) modelKey {
	o := t.Options
	return modelKey{turn.ModelChoice{Model: o.Model, Effort: o.Effort}, t.Inherited, o.Mode, o.RequireModel, o.DeepResearch, o.Image}
}

// learnedLimits are the limits that unattended turns have met, and that the pacer does not know.
type learnedLimits struct {
	usedUp map[modelKey]*limit
	// shared stops every unattended turn.
	shared *limit
	// refusals counts the backoffs since the site last took a prompt, and
	// failures the turns that have failed in the page since one was sent.
	refusals, failures int
}

// reviewLimits sets the limit of every queued turn. It needs the mutex.
func (q *queue) reviewLimits(now time.Time) {
	s := &q.learnedLimits
	maps.DeleteFunc(s.usedUp, func(_ modelKey, l *limit) bool { return l.current(now) == nil })
	if s.shared = s.shared.current(now); s.shared != nil && s.shared.needsUser() && q.browser.Status().Problem == nil {
		s.shared = nil
	}
	forAll := limitFrom(q.pacer.Check(pacing.Send))
	if q.paused {
		forAll = limitFrom(errPaused)
	}
	forUnattended := longer(forAll, s.shared)
	forBatches := longer(forUnattended, limitFrom(q.checkBatchBudget()))
	for _, p := range q.line {
		switch {
		case !p.stage.queued():
			p.limit = nil
			continue
		case !p.unattended:
			p.limit = forAll
			continue
		case p.rank == interactive:
			p.limit = forUnattended
		default:
			p.limit = forBatches
		}
		if p.limit = longer(p.limit, p.ownLimit.current(now)); len(s.usedUp) > 0 {
			p.limit = longer(p.limit, s.usedUp[p.model])
		}
	}
	for _, p := range q.line {
		if p.behind != nil && p.behind.stage.queued() {
			p.limit = longer(p.limit, p.behind.limit)
		} else if p.behind != nil && !p.unattended {
			// The limit may be over by the time that the answer before it is.
			p.limit = nil
		}
	}
}

// check returns what stops the turn at this moment. The page takes a while
// between the send slot and the click, so this is asked again at the click.
func (q *queue) check(p *place) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.paused || q.cancelling > 0 {
		return errGiveWay
	}
	if err := q.pacer.Check(pacing.Send); err != nil || p.rank == interactive {
		return err
	}
	return q.checkBatchBudget()
}

// waitOut puts a turn back in line, to stay there until the cause of err may have gone.
// bySite says that the site refused the prompt, which must not be repeated in quick succession.
func (q *queue) waitOut(p *place, err error, bySite bool) {
	l, now := limitFrom(err), time.Now()
	q.change(func() {
		defer p.enter(inLine)
		s := &q.learnedLimits
		switch {
		case l.wait == turn.WaitAllowance:
			if l.current(now) == nil {
				l.retryAt(now.Add(models.UnknownReset))
			}
			s.usedUp[p.model] = l
		case l.wait != turn.WaitBrowser && q.pacer.Check(pacing.Send) != nil:
		case l.wait == turn.WaitBudget || l.wait == turn.WaitBreaker:
			// These come from a pacer, which is asked again at every review.
		case l.wait == turn.WaitCooldown && !bySite && l.current(now) != nil:
			// Only reads are stopped, and this turn needs one.
			p.ownLimit = l
		case !bySite && q.browser.Status().Problem != nil:
			l.until, l.err.RetryAt = now.Add(browserRetryAfter), time.Time{}
			s.shared = l
		case s.shared.current(now) == nil:
			l.retryAt(now.Add(min(firstBackoff<<min(2*s.refusals, 16), longestBackoff)))
			s.shared = l
			s.refusals++
		}
	})
}

func (l *limit) retryAt(at time.Time) { l.until, l.err.RetryAt = at, at }

// noteFailure slows unattended turns down while one after another fails in the page.
// They use no send slot, so they would otherwise load the site as fast as it answers.
func (q *queue) noteFailure(err error) {
	q.change(func() {
		s, now := &q.learnedLimits, time.Now()
		if s.failures++; s.failures >= failuresBeforeRest && s.shared.current(now) == nil {
			s.shared = &limit{wait: turn.WaitPace, err: errcode.From(err).Code.Errorf("the last %d turns failed before they were sent", s.failures)}
			s.shared.retryAt(now.Add(q.pacer.Status().SendInterval))
		}
	})
}

// noteClick reports that the turn is stored as sending, and counted by the pacer.
func (q *queue) noteClick(p *place) {
	q.change(func() {
		q.learnedLimits.failures = 0
		p.enter(clicking)
	})
}
