package engine

import (
	"cmp"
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

// start is what decides when a turn can go out, besides its place.
type start struct {
	readyAt time.Time
	isBatch bool
	// afterAnswer is set for a turn that waits for an answer. Nobody knows how long that
	// takes, so it is counted after the turns of its rank that are ready.
	afterAnswer bool
}

// group is the turns with one start, in the queue's order.
type group struct {
	start
	places []*place
}

// compareGroups orders two groups that can use the same send slot.
func compareGroups(a, b *group) int {
	switch {
	case a.isBatch != b.isBatch || a.afterAnswer == b.afterAnswer:
		return comparePlaces(a.places[0], b.places[0])
	case a.afterAnswer:
		return 1
	}
	return -1
}

// forecast plays the queue through, as dispatch would if nothing new happened. Turns that wait for the user come last.
func (q *queue) forecast(now time.Time) {
	q.reviewLimits(now)
	groups, forUser := q.groups()
	account, batch := q.pacer.Forecast(), q.batchBudget.Forecast()
	nextSlot := account.Next()
	startOf := func(g *group) time.Time {
		starts := []time.Time{account.Next(), g.readyAt, {}}
		if g.isBatch {
			starts[2] = batch.Next()
		}
		return slices.MaxFunc(starts, time.Time.Compare)
	}
	position := 0
	for len(groups) > 0 {
		next := slices.MinFunc(groups, func(a, b *group) int { return cmp.Or(startOf(a).Compare(startOf(b)), compareGroups(a, b)) })
		at := startOf(next)
		if account.Add(at); next.isBatch {
			batch.Add(at)
		}
		position++
		next.places[0].position, next.places[0].expectedStart = position, at
		if next.places = next.places[1:]; len(next.places) == 0 {
			groups = slices.DeleteFunc(groups, func(g *group) bool { return g == next })
		}
	}
	for _, p := range forUser {
		position++
		if p.position, p.expectedStart = position, (time.Time{}); p.limit == nil {
			// A held prompt could go then, if it were released now.
			p.expectedStart = nextSlot
		}
	}
}

// groups sorts the queued turns into those whose start can be worked out, and those that wait for the user.
func (q *queue) groups() (groups []*group, forUser []*place) {
	byStart, afterAnswer := map[start]*group{}, map[*place]bool{}
	for _, p := range q.line {
		if !p.stage.queued() {
			continue
		}
		if p.held || p.limit != nil && p.limit.needsUser() {
			forUser = append(forUser, p)
			continue
		}
		s := start{isBatch: p.rank != interactive}
		if p.stage == parked || p.behind != nil && (!p.behind.stage.queued() || afterAnswer[p.behind] || p.behind.rank > p.rank) {
			s.afterAnswer, afterAnswer[p] = true, true
		}
		if p.limit != nil {
			s.readyAt = p.limit.until
		}
		if byStart[s] == nil {
			byStart[s] = &group{start: s}
			groups = append(groups, byStart[s])
		}
		byStart[s].places = append(byStart[s].places, p)
	}
	return groups, forUser
}
