package engine

import (
	"slices"
	"time"

	"chatgpt-web2api/internal/turn"
)

// forecastLifetime is how long positions are reused while nothing in the queue changes.
const forecastLifetime = time.Second

const doNotResend = "Do not send the prompt again: it stays in the queue and goes out by itself."

// describe adds to a queued turn its position, its expected start and the limit that it waits out.
func (q *queue) describe(p *place, t *turn.Turn) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if now := time.Now(); q.forecastAt.IsZero() || now.Sub(q.forecastAt) >= forecastLifetime {
		q.forecast(now)
		q.forecastAt = now
	}
	t.Progress.Position, t.Progress.ExpectedStart = p.position, p.expectedStart
	if wait := t.Progress.WaitingFor; p.limit == nil || wait == turn.WaitStorage || wait == turn.WaitHold {
		return
	}
	obstacle := t.Describe(p.limit.err)
	if p.limit.needsUser() || p.limit.wait == turn.WaitBrowser {
		obstacle.Next += " " + doNotResend
	} else {
		obstacle.Next = doNotResend
	}
	t.Progress.WaitingFor, t.Progress.Obstacle = p.limit.wait, obstacle
}

// group is the turns that become ready together, in the queue's order.
type group struct {
	readyAt time.Time
	isBatch bool
	places  []*place
}

// forecast plays the queue through, as dispatch would if nothing new happened.
// A turn that waits for the user or for an answer comes last, with no expected start.
func (q *queue) forecast(now time.Time) {
	q.reviewLimits(now)
	groups, unknown := q.groups()
	account, batch := q.pacer.Forecast(), q.batchBudget.Forecast()
	startOf := func(g *group) time.Time {
		starts := []time.Time{account.Next(), g.readyAt, {}}
		if g.isBatch {
			starts[2] = batch.Next()
		}
		return slices.MaxFunc(starts, time.Time.Compare)
	}
	position := 0
	for len(groups) > 0 {
		next := slices.MinFunc(groups, func(a, b *group) int {
			if order := startOf(a).Compare(startOf(b)); order != 0 {
				return order
			}
			return comparePlaces(a.places[0], b.places[0])
		})
		start := startOf(next)
		if account.Add(start); next.isBatch {
			batch.Add(start)
		}
		position++
		next.places[0].position, next.places[0].expectedStart = position, start
		if next.places = next.places[1:]; len(next.places) == 0 {
			groups = slices.DeleteFunc(groups, func(g *group) bool { return g == next })
		}
	}
	for _, p := range unknown {
		position++
		p.position, p.expectedStart = position, time.Time{}
	}
}

// groups sorts the queued turns into those whose start can be worked out, and the rest.
func (q *queue) groups() (groups []*group, unknown []*place) {
	isUnknown := map[*place]bool{}
	for _, p := range q.line {
		if !p.stage.queued() {
			continue
		}
		behindAnswer := p.behind != nil && (!p.behind.stage.queued() || isUnknown[p.behind] || p.behind.rank > p.rank)
		if p.held || p.stage == parked || behindAnswer || p.limit != nil && p.limit.needsUser() {
			unknown, isUnknown[p] = append(unknown, p), true
			continue
		}
		var readyAt time.Time
		if p.limit != nil {
			readyAt = p.limit.until
		}
		at := slices.IndexFunc(groups, func(g *group) bool { return g.isBatch == (p.rank != interactive) && g.readyAt.Equal(readyAt) })
		if at < 0 {
			at, groups = len(groups), append(groups, &group{readyAt: readyAt, isBatch: p.rank != interactive})
		}
		groups[at].places = append(groups[at].places, p)
	}
	return groups, unknown
}
