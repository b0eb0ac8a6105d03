package engine

import (
	"context"
	"time"

	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/pacing"
)

const (
	// Only the next few turns hold a prepared tab while they wait for the pace.
	preparedTurns = 3
	// A turn that takes longer than this to prepare no longer keeps later ones waiting.
	prepareGrace = 30 * time.Second
	// The next send waits this long for the site to take or refuse the last one, so that one limit refuses one prompt.
	confirmGrace = 3 * time.Second
	// A limit that only the user can end is looked at this often.
	limitRecheck = time.Second
	// Timers stand still while the machine sleeps, so none is trusted for longer than this.
	longestTimer = time.Minute
)

// dispatch hands out tabs and send slots until ctx ends.
func (q *queue) dispatch(ctx context.Context) {
	for {
		var timer <-chan time.Time
		if wait, busy := q.advance(); busy {
			timer = time.After(wait)
		}
		select {
		case <-q.wake:
		case <-timer:
		case <-ctx.Done():
			return
		}
	}
}

// round is one pass along the queue.
type round struct {
	now time.Time
	// again is how soon time alone may change something.
	again time.Duration
	// freeTabs is for any turn, and batchTabs is how many more the batch items may have.
	freeTabs, batchTabs int
	// tabsWanted counts the turns so far that lack a tab, less the tabs that are being given back.
	tabsWanted int
	// ahead counts the turns so far that are ready to go, and batchAhead says that one is a batch item.
	ahead      int
	batchAhead bool
	// slotFree is cleared once a turn has the next send or is next for it.
	slotFree bool
}

// waitsUntil reports whether a time is still in the future. If it is, the next round starts no later than that.
func (r *round) waitsUntil(at time.Time) bool {
	left := at.Sub(r.now)
	if left > 0 {
		r.again = min(r.again, left)
	}
	return left > 0
}

// advance moves every turn that can move. It returns how soon to look again, if any turn is queued.
func (q *queue) advance() (again time.Duration, busy bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	r := q.newRound()
	q.reviewLimits(r.now)
	for _, p := range q.line {
		if !p.stage.queued() {
			continue
		}
		busy = true
		p.announce()
		p.refusal = nil
		switch {
		case p.stage == parked || p.stage == granted:
		case p.limit != nil:
			r.stop(p)
		case p.stage != behindAnother && q.cancelling == 0:
			r.offer(p)
		}
	}
	return r.again, busy
}

func (q *queue) newRound() *round {
	// Batch items leave one tab free, so that a question need not wait for a long answer to end.
	r := &round{now: time.Now(), again: longestTimer, freeTabs: q.maxTabs, batchTabs: max(1, q.maxTabs-1)}
	r.slotFree = !r.waitsUntil(r.now.Add(q.pacer.Delay(pacing.Send)))
	for _, p := range q.line {
		if !p.stage.hasTab() {
			continue
		}
		if !p.ownTab {
			r.takeTab(p)
			if p.stage == givingWay {
				r.tabsWanted--
			}
		}
		if p.stage == granted || p.stage == clicking || p.stage == unconfirmed && r.waitsUntil(p.since.Add(confirmGrace)) {
			r.slotFree = false
		}
	}
	return r
}

func (r *round) takeTab(p *place) {
	r.freeTabs--
	if p.rank != interactive {
		r.batchTabs--
	}
}

// stop deals with a turn that a limit stops. Later turns pass it.
func (r *round) stop(p *place) {
	if until := p.limit.until; !until.IsZero() {
		r.waitsUntil(until)
	}
	if p.limit.needsUser() && p.limit.wait != turn.WaitPause {
		r.again = min(r.again, limitRecheck)
	}
	switch {
	case !p.unattended && p.limit.wait != turn.WaitPause:
		p.refusal = p.limit.err
		signal(p.wake)
	case p.stage == prepared:
		p.enter(givingWay)
	}
}

// offer gives a tab or the send slot to a turn that no limit stops, unless an earlier turn comes first.
func (r *round) offer(p *place) {
	isBatch := p.rank != interactive
	switch p.stage {
	case inLine:
		switch {
		case isBatch && r.batchTabs <= 0:
			// Every earlier turn has been seen, so a later one can only be a batch item, and must not pass.
			r.tabsWanted = max(r.tabsWanted, 0) + 1
		case r.ahead >= preparedTurns || isBatch && r.batchAhead:
		case r.freeTabs > 0:
			r.takeTab(p)
			p.enter(preparing)
			r.waitsUntil(p.since.Add(prepareGrace))
		default:
			r.tabsWanted++
		}
	case preparing:
		if !r.waitsUntil(p.since.Add(prepareGrace)) {
			return
		}
	case prepared:
		if r.slotFree {
			p.enter(granted)
		} else if r.tabsWanted > 0 && !p.ownTab {
			r.tabsWanted--
			p.enter(givingWay)
		}
	}
	if !p.held {
		r.slotFree = false
		r.ahead++
		r.batchAhead = r.batchAhead || isBatch
	}
}

// announce wakes the turn's subscribers when it begins or ends a wait for a limit.
func (p *place) announce() {
	var wait turn.Wait
	if p.limit != nil {
		wait = p.limit.wait
	}
	if wait != p.announced {
		p.announced = wait
		p.active.wakeSubscribers()
	}
}
