package browser

import (
	"context"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/pacing"
)

// books are the pool's notes on a tab. They change only under the Browser's
// lock; a lease's holder may read blank and idleSince without it.
type books struct {
	conversationID string
	busy, spare    bool
	// blank: nothing has been loaded into it.
	blank     bool
	idleSince time.Time
	// parked is set while the tab shows something that only the person may touch.
	parked bool
	// temporary: it has the only copy of its chat. exempt: its lease is not counted.
	temporary, exempt bool
}

// Lease implements bridge.Browser.
func (b *Browser) Lease(ctx context.Context, place bridge.Place) (bridge.Tab, error) {
	if err := b.leases.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	t, err := b.takeTab(place)
	if err != nil {
		b.leases.Release(1)
		return nil, err
	}
	t.place = place
	return t, nil
}

func (b *Browser) takeTab(place bridge.Place) (*tab, error) {
	// The wait for a tab may have been long, and a limit may have come meanwhile.
	if err := b.pacer.Check(pacing.Send); err != nil {
		return nil, err
	}
	b.mu.Lock()
	conn, problem := b.conn, b.problem
	t := b.findTab(func(t *tab) bool {
		if place.TabID != "" {
			return !t.busy && t.ID() == place.TabID
		}
		return !t.busy && (place == bridge.Place{} && t.spare || place.ConversationID != "" && t.conversationID == place.ConversationID)
	})
	if t != nil && problem == nil {
		t.busy, t.spare = true, false
	}
	b.mu.Unlock()
	if problem != nil {
		return nil, problem
	}
	if t != nil {
		return t, nil
	}
	t, err := b.openTab(conn, true)
	if err != nil {
		return nil, err
	}
	b.enrol(t, books{conversationID: place.ConversationID, busy: true, blank: true})
	return t, nil
}

// findTab needs the lock.
func (b *Browser) findTab(match func(*tab) bool) *tab {
	for _, t := range b.tabs {
		if t.ctx.Err() == nil && match(t) {
			return t
		}
	}
	return nil
}

// hasSpare needs the lock.
func (b *Browser) hasSpare() bool { return b.findTab(func(t *tab) bool { return t.spare }) != nil }

func (b *Browser) enrol(t *tab, notes books) {
	notes.idleSince = time.Now()
	b.mu.Lock()
	t.books = notes
	if t.ctx.Err() == nil {
		b.tabs = append(b.tabs, t)
	}
	b.mu.Unlock()
	b.saveTabs()
}

// takeBack ends a lease. An unused new chat becomes the spare again.
func (b *Browser) takeBack(t *tab, conversationID string, unusedNewChat bool) {
	if t.blank && t.document().loadedAt.IsZero() {
		if route, err := t.route(); err == nil && !route.OnSite {
			t.close()
		}
	}
	b.mu.Lock()
	t.spare = unusedNewChat && !b.hasSpare()
	for _, other := range b.tabs {
		if other.conversationID == conversationID && !other.busy {
			other.conversationID = ""
		}
	}
	t.conversationID, t.busy, t.blank, t.idleSince = conversationID, false, false, time.Now()
	t.temporary = conversationID != "" && (t.place.TabID != "" || t.document().setUp.draft.Options.Temporary)
	if !t.exempt {
		b.leases.Release(1)
	}
	t.exempt, b.spareWanted = false, true
	b.mu.Unlock()
	b.requestUpkeep()
}

// forget drops a tab that is gone.
func (b *Browser) forget(t *tab) {
	b.mu.Lock()
	b.tabs = slices.DeleteFunc(b.tabs, func(other *tab) bool { return other == t })
	parked := t.parked
	b.mu.Unlock()
	if parked {
		b.requestCheck()
	}
}

func (b *Browser) isBusy(t *tab) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return t.busy
}

func (b *Browser) isParked(t *tab) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return t.parked
}

func (b *Browser) conversationOf(t *tab) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return t.conversationID
}

// Locate implements bridge.Browser.
func (b *Browser) Locate(tabID string) string {
	b.mu.Lock()
	t := b.findTab(func(t *tab) bool { return t.target == proto.TargetTargetID(tabID) })
	b.mu.Unlock()
	if t == nil {
		return ""
	}
	route, err := t.route()
	if err != nil {
		b.log.Debug().Err(err).Msg("a tab's address is not known")
		return ""
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	id := route.ConversationID
	if !t.busy && !t.spare && t.conversationID == "" && b.findTab(func(other *tab) bool { return other.conversationID == id }) == nil {
		t.conversationID = id
	}
	return id
}

// Saw implements bridge.Browser.
func (b *Browser) Saw(conversationID, lastMessageID string) {
	b.mu.Lock()
	t := b.findTab(func(t *tab) bool { return t.conversationID == conversationID })
	b.mu.Unlock()
	if t != nil {
		t.with(func(doc *document) { doc.lastMessageID = lastMessageID })
	}
}
