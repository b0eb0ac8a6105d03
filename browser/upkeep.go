package browser

import (
	"context"
	"slices"
	"time"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/pacing"
)

const (
	// Opening or closing a tab takes the machine for a moment, so it lets the request
	// or answer that prompted it go first.
	upkeepDelay = 30 * time.Millisecond
	// The next spare waits for an answer's end, but no longer than this: an answer can take hours.
	spareAfterSend = 10 * time.Second
)

func (b *Browser) requestUpkeep() { signal(b.upkeepWanted) }

// keepUp evicts tabs and warms the spare, off the path of any turn.
func (b *Browser) keepUp() {
	var spareDue <-chan time.Time
	for {
		select {
		case <-b.upkeepWanted:
		case <-b.sendMade:
			spareDue = time.After(spareAfterSend)
		case <-spareDue:
			b.mu.Lock()
			b.spareWanted = b.spareWanted || b.findTab(func(t *tab) bool { return t.currentSending() != nil }) != nil
			b.mu.Unlock()
		case <-b.ctx.Done():
			return
		}
		select {
		case <-time.After(upkeepDelay):
		case <-b.ctx.Done():
			return
		}
		b.yieldForeignTabs()
		b.evictSurplus(false, b.config.MaxTabs+b.spareVacancy())
		b.evictSurplus(true, b.config.MaxTabs)
		if err := b.warmSpare(); err != nil && b.ctx.Err() == nil {
			b.log.Warn().Err(err).Msg("no spare tab was opened")
		}
	}
}

// spareVacancy is 1 while there is no spare. A surplus tab may wait in its place, to become the next.
func (b *Browser) spareVacancy() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.hasSpare() {
		return 0
	}
	return 1
}

func (b *Browser) evictSurplus(temporary bool, limit int) {
	for t := b.takeSurplus(temporary, limit); t != nil; t = b.takeSurplus(temporary, limit) {
		b.evict(t)
	}
}

// takeSurplus removes the longest idle tab from a pool that is over its limit.
// The spare and the utility tab do not count. Temporary chats, which end with
// their tabs, give way only to each other.
func (b *Browser) takeSurplus(temporary bool, limit int) *tab {
	b.mu.Lock()
	defer b.mu.Unlock()
	var oldest *tab
	count := 0
	for _, t := range b.tabs {
		if t.spare || t.temporary != temporary || t.ctx.Err() != nil {
			continue
		}
		count++
		if !t.busy && !t.parked && (oldest == nil || t.idleSince.Before(oldest.idleSince)) {
			oldest = t
		}
	}
	if count <= limit || oldest == nil {
		return nil
	}
	b.tabs = slices.DeleteFunc(b.tabs, func(t *tab) bool { return t == oldest })
	return oldest
}

// evict closes a tab, unless the person has begun to use it.
func (b *Browser) evict(t *tab) {
	if b.reclaim(t) {
		t.close()
	}
}

// reclaim reports whether a tab is idle and still ours. Any other is left to the person, or closed.
func (b *Browser) reclaim(t *tab) bool {
	ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
	defer cancel()
	switch facts, err := t.inspect(ctx); {
	case err != nil:
		t.giveUp(func(route page.Route) bool { return !b.movedByPerson(t, route) })
	case b.inUseByPerson(t, facts):
		t.letGo()
	case facts.Generating:
		t.close()
	default:
		return true
	}
	return false
}

// vacantTab prefers a surplus tab to a new one: a process that has run the
// site before is quicker at every first step.
func (b *Browser) vacantTab(conn *connection) (*tab, error) {
	if t := b.takeSurplus(false, b.config.MaxTabs); t != nil && b.reclaim(t) {
		return t, nil
	}
	return b.openTab(conn, true)
}

// warmSpare loads a new chat ahead of need, since the real page takes seconds
// to mount. It does so once for each use, never while nobody calls.
func (b *Browser) warmSpare() error {
	if b.config.ReadOnly || b.pacer.Check(pacing.Send) != nil {
		return nil
	}
	b.mu.Lock()
	conn := b.conn
	wanted := b.spareWanted && b.problem == nil && !b.hasSpare()
	b.spareWanted = false
	b.mu.Unlock()
	if !wanted {
		return nil
	}
	t, err := b.vacantTab(conn)
	if err != nil {
		return err
	}
	ctx, cancel := b.withPageTimeout(t.ctx)
	defer cancel()
	if err := t.load(ctx, page.Path("", "")); err != nil {
		t.close()
		return err
	}
	b.enrol(t, books{spare: true})
	// Our scripts and the editor are slow the first time, which the next turn is spared.
	b.workers.Go(func() {
		ctx, cancel := b.withPageTimeout(t.ctx)
		defer cancel()
		if err := t.run(ctx, nil, "warmEditor", b.config.PageTimeout.Milliseconds()); err != nil {
			b.log.Debug().Err(err).Msg("the spare's editor was not warmed")
		}
	})
	return nil
}
