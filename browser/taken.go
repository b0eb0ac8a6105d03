package browser

import (
	"slices"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

// Any tab of ours can become the person's. It is then let go, and never closed.

// movedByPerson reports a tab that is no longer where we left it.
func (b *Browser) movedByPerson(t *tab, route page.Route) bool {
	id := b.conversationOf(t)
	return !route.Chat || id != "" && route.ConversationID != id && !route.Provisional && !route.Temporary
}

func (b *Browser) inUseByPerson(t *tab, facts *page.Facts) bool {
	if b.movedByPerson(t, t.routeOf(facts)) || t.document().personSent || !b.ownsChips(facts) {
		return true
	}
	if !facts.HasDraft() {
		return false
	}
	ours, err := bridge.IsOurDraft(b.journal, facts.Draft)
	return err != nil || !ours
}

// showsNoChat is true of the utility tab until the person opens a conversation in it.
func showsNoChat(route page.Route) bool {
	return route.OnSite && route.ConversationID == "" && !route.Provisional
}

// giveUp parts with a tab whose page does not answer. A long chat of the
// person's can freeze for a minute, so its address and its last send decide whether it is closed.
func (t *tab) giveUp(ours func(page.Route) bool) {
	route, err := t.route()
	moved := err == nil && !route.Blank && !ours(route)
	if moved || t.document().personSent {
		t.letGo()
	} else {
		t.close()
	}
}

// yieldForeignTabs lets go of idle tabs that show another site, whose page would
// otherwise go on believing that it has the focus. One that may show a sign-in is watched on.
func (b *Browser) yieldForeignTabs() {
	var yielded []*tab
	b.mu.Lock()
	b.tabs = slices.DeleteFunc(b.tabs, func(t *tab) bool {
		yields := !t.busy && !t.parked && t.document().foreign
		if yields {
			yielded = append(yielded, t)
		}
		return yields
	})
	if t := b.utility; t != nil && t.ctx.Err() == nil && b.problem == nil && t.document().foreign {
		yielded = append(yielded, t)
	}
	b.mu.Unlock()
	for _, t := range yielded {
		t.letGo()
	}
	if len(yielded) > 0 {
		b.saveTabs()
	}
}
