package browser

import (
	"context"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/errcode"
)

// The user can take over any tab of ours. We then detach from it, and never close it.

// movedByUser reports whether a tab has left its conversation, or the site's chats.
func movedByUser(conversationID string, route page.Route) bool {
	return !route.Chat || conversationID != "" && route.ConversationID != conversationID && !route.Provisional && !route.Temporary
}

// showsNoChat is true of the utility tab until the user opens a conversation in it.
func showsNoChat(route page.Route) bool {
	return route.OnSite && route.ConversationID == "" && !route.Provisional
}

// giveUp closes a tab whose page does not answer, if it is still ours. A long
// chat of the user's can freeze for a minute, so from any other tab we only detach.
func (t *tab) giveUp(ours func(page.Route) bool) {
	route, err := t.route()
	moved := err == nil && !route.Blank && !ours(route)
	if moved || t.document().userSent {
		t.detach()
	} else {
		t.close()
	}
}

// evict closes a tab that has been marked as busy for it, unless the user has begun to use it.
func (p *pool) evict(e *poolEntry) {
	if p.isReusable(e) {
		e.tab.close()
	}
}

// isReusable reports whether a tab is idle and still ours. Any other is closed, or left to the user.
func (p *pool) isReusable(e *poolEntry) bool {
	t, conversationID := e.tab, p.read(e).conversationID
	ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
	defer cancel()
	snapshot, err := t.inspect(ctx)
	if err != nil {
		t.giveUp(func(route page.Route) bool { return !movedByUser(conversationID, route) })
		return false
	}
	switch {
	case movedByUser(conversationID, t.routeOf(snapshot)) || t.document().userSent || isUserWriting(t, snapshot):
		t.detach()
	case snapshot.Generating:
		t.close()
	default:
		return true
	}
	return false
}

// free closes a conversation's tab, unless it is in use.
func (p *pool) free(conversationID string) {
	p.mu.Lock()
	e := p.find(func(e *poolEntry) bool { return e.conversationID == conversationID && !e.busy && !e.parked })
	found := e != nil && conversationID != ""
	if found {
		e.busy = true
	}
	p.mu.Unlock()
	if found {
		p.evict(e)
	}
}

// takeSurplus marks as busy the longest idle tab of a pool that is over its limit.
// The spare and the utility tab do not count. Temporary chats end with their
// tabs, so they are counted apart and are closed only for each other.
func (p *pool) takeSurplus(temporary bool, limit int) *poolEntry {
	p.mu.Lock()
	defer p.mu.Unlock()
	var oldest *poolEntry
	count := 0
	for _, e := range p.live() {
		if e.spare || e.temporary != temporary {
			continue
		}
		count++
		if !e.busy && !e.parked && (oldest == nil || e.idleSince.Before(oldest.idleSince)) {
			oldest = e
		}
	}
	if count <= limit || oldest == nil {
		return nil
	}
	oldest.busy = true
	return oldest
}

// detachForeign detaches from idle tabs that show another site, whose page would otherwise go on
// believing that it has the focus. While work is stopped the utility tab is kept: it may show a sign-in.
func (p *pool) detachForeign(conn *connection, ready bool) {
	tabs := p.findTabs(func(e *poolEntry) bool { return !e.busy && !e.parked && e.tab.document().foreign })
	if t := p.utilityTab(); ready && t != nil && !t.gone() && t.document().foreign {
		tabs = append(tabs, t)
	}
	for _, t := range tabs {
		t.detach()
	}
	if len(tabs) > 0 {
		p.save(conn)
	}
}

// checkParked returns what a parked tab still asks of the user. It only looks at the page.
func (p *pool) checkParked() error {
	for {
		p.mu.Lock()
		e := p.find(func(e *poolEntry) bool { return e.parked })
		p.mu.Unlock()
		if e == nil {
			return nil
		}
		ctx, cancel := context.WithTimeoutCause(e.tab.ctx, callTimeout, errNoAnswer)
		snapshot, err := e.tab.inspect(ctx)
		cancel()
		if err != nil {
			return err
		}
		if needed := userNeeded(p.env.kit, snapshot); needed != nil {
			return needed
		}
		e.tab.outdate()
		p.setParked(e, false)
	}
}

var errNoAnswer = errcode.TabLost.Errorf("the tab does not answer")
