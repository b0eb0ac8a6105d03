package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/pacing"
)

// stage is how far a turn has come, as the queue sees it.
type stage int

const (
	// behindAnother waits for an earlier turn in the same conversation.
	behindAnother stage = iota
	// inLine waits to be given a tab.
	inLine

	// From preparing to answering, the turn counts as having a tab.

	preparing
	// parked waits, in its tab, for the user or for the conversation's running answer.
	parked
	// prepared waits for the next send slot.
	prepared
	// givingWay has been told to give its tab back.
	givingWay
	// granted has the send slot, and is still stored as queued.
	granted
	clicking
	// unconfirmed has been sent, and the site has neither taken nor refused it yet.
	unconfirmed
	answering

	// finishing needs neither a tab nor a send slot any more.
	finishing
)

func (s stage) hasTab() bool { return s >= preparing && s <= answering }
func (s stage) queued() bool { return s <= granted }

// rank orders the queue before arrival does.
type rank int

const (
	interactive rank = iota
	// batchRepair corrects an answer, so it goes before the batch's next item.
	batchRepair
	batchItem
)

// place is a turn's entry in the queue. It keeps its order until the turn ends,
// so a prompt that the site refused goes out next. The queue's mutex guards it.
type place struct {
	active  *activeTurn
	rank    rank
	arrival uint64
	model   modelKey
	// wake tells the turn's goroutine to look at its stage and refusal.
	wake chan struct{}

	unattended bool
	// held is set until a held prompt is released. It is not ready to go, so it keeps nobody waiting.
	held bool
	// ownTab is set once a prompt has been held in its tab, which then no longer counts toward max_tabs.
	ownTab bool
	stage  stage
	since  time.Time
	// behind is the turn that a turn at behindAnother waits for.
	behind *place
	// ownLimit stops this turn alone, and limit is whatever stopped it when last reviewed.
	ownLimit, limit *limit
	// announced is what subscribers were last woken for.
	announced turn.Wait
	// refusal ends the wait of a turn whose caller is waiting too.
	refusal error

	position      int
	expectedStart time.Time
}

func comparePlaces(a, b *place) int {
	return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.arrival, b.arrival))
}

// errGiveWay tells a turn to give its tab back and wait in line again.
var errGiveWay = errors.New("the turn must be prepared again later")

// queue decides which turn gets a tab and which gets the next send slot. Each
// turn's goroutine reports its stage and waits; one goroutine, dispatch, decides.
type queue struct {
	maxTabs int
	browser Browser
	// pacer has the account's limits, and batchBudget the one for batch items.
	pacer, batchBudget *pacing.Pacer
	wake               chan struct{}

	// mu is never held during I/O.
	mu       sync.Mutex
	line     []*place
	arrivals uint64
	paused   bool
	// cancelling counts the callers that are cancelling many turns. Nothing goes out meanwhile.
	cancelling    int
	learnedLimits learnedLimits
	// forecastAt is when positions were last worked out, or zero after any change.
	forecastAt time.Time
}

func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// change runs apply under the mutex, and wakes dispatch.
func (q *queue) change(apply func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	apply()
	q.forecastAt = time.Time{}
	signal(q.wake)
}

func newPlace(a *activeTurn, t *turn.Turn) *place {
	p := &place{active: a, model: modelKeyOf(t), wake: make(chan struct{}, 1), unattended: t.Unattended, held: t.NeedsApproval(), stage: inLine}
	switch {
	case t.Batch == "":
	case t.History.Repairs != "":
		p.rank = batchRepair
	default:
		p.rank = batchItem
	}
	if t.Status != turn.Queued || !t.HeldSince.IsZero() {
		p.stage = finishing
	}
	return p
}

// add puts turns in line, in the order given.
func (q *queue) add(turns []*activeTurn) {
	q.change(func() {
		for _, a := range turns {
			q.arrivals++
			a.place.arrival = q.arrivals
			at, _ := slices.BinarySearchFunc(q.line, a.place, comparePlaces)
			q.line = slices.Insert(q.line, at, a.place)
		}
	})
}

func (q *queue) remove(p *place) {
	q.change(func() {
		if at, found := slices.BinarySearchFunc(q.line, p, comparePlaces); found {
			q.line = slices.Delete(q.line, at, at+1)
		}
		p.behind = nil
	})
}

// enter needs the queue's mutex.
func (p *place) enter(next stage) {
	p.stage, p.since, p.ownTab = next, time.Now(), p.ownTab && next.hasTab()
	signal(p.wake)
}

// move reports that the turn has reached a stage.
func (q *queue) move(p *place, next stage) { q.change(func() { p.enter(next) }) }

// hold reports that the turn's prompt waits in its tab for the user.
func (q *queue) hold(p *place) {
	q.change(func() {
		p.ownTab = true
		p.enter(parked)
	})
}

// confirm reports that the site has taken the turn's prompt.
func (q *queue) confirm(p *place) {
	q.change(func() {
		if p.stage == unconfirmed {
			p.enter(answering)
			q.learnedLimits.refusals = 0
		}
	})
}

// markUnattended notes that nobody waits for the turn any more.
func (q *queue) markUnattended(p *place) { q.change(func() { p.unattended, p.refusal = true, nil }) }

// awaitTab waits until the turn may lease a tab.
func (q *queue) awaitTab(ctx context.Context, p *place) error { return q.await(ctx, p, preparing, nil) }

// awaitSlot waits, with a prepared tab, until the next send is this turn's. It may return errGiveWay.
func (q *queue) awaitSlot(ctx context.Context, p *place) error {
	q.change(func() {
		p.held = false
		p.enter(prepared)
	})
	return q.await(ctx, p, granted, nil)
}

// awaitEnd lets later turns pass until another turn has ended.
func (q *queue) awaitEnd(ctx context.Context, p *place, other *activeTurn) error {
	q.change(func() {
		p.behind = other.place
		p.enter(behindAnother)
	})
	defer q.change(func() {
		p.behind = nil
		p.enter(inLine)
	})
	return q.await(ctx, p, preparing, other.done)
}

// await waits until the turn is at the wanted stage, or done is closed.
func (q *queue) await(ctx context.Context, p *place, wanted stage, done <-chan struct{}) error {
	for ctx.Err() == nil {
		q.mu.Lock()
		reached, refusal := p.stage, p.refusal
		p.refusal = nil
		q.mu.Unlock()
		switch {
		case reached == wanted:
			return nil
		case refusal != nil:
			return refusal
		case reached == givingWay:
			return errGiveWay
		}
		select {
		case <-p.wake:
		case <-done:
			return nil
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
