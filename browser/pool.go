package browser

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"chatgpt-web2api/internal/engine"
)

// pool keeps the list of our tabs, and what each is used for.
type pool struct {
	env     *environment
	cookies *temporaryCookies
	leases  *semaphore.Weighted
	// saveMu keeps the writes of the stored list in order.
	saveMu sync.Mutex

	mu          sync.Mutex
	entries     []*poolEntry
	utility     *tab
	spareWanted bool
}

// poolEntry is the pool's record of a chat tab. All but tab is under the pool's lock.
type poolEntry struct {
	tab            *tab
	conversationID string
	// busy: somebody is using the tab. spare: it shows a new chat, for the next turn that needs one.
	busy, spare bool
	// parked is set while the tab shows something that only the user may touch.
	parked bool
	// temporary: the tab has the only copy of its chat.
	temporary bool
	idleSince time.Time
	// stopWarming ends the background work in a spare, and returns when it has ended.
	stopWarming func()
}

func newPool(env *environment) *pool {
	return &pool{env: env, cookies: &temporaryCookies{journal: env.journal}, leases: semaphore.NewWeighted(int64(env.config.MaxTabs))}
}

// live drops the tabs that are gone, and returns the others. It needs the lock.
func (p *pool) live() []*poolEntry {
	p.entries = slices.DeleteFunc(p.entries, func(e *poolEntry) bool { return e.tab.gone() })
	return p.entries
}

// find needs the lock.
func (p *pool) find(match func(*poolEntry) bool) *poolEntry {
	if at := slices.IndexFunc(p.live(), match); at >= 0 {
		return p.entries[at]
	}
	return nil
}

func isSpare(e *poolEntry) bool { return e.spare }

func (p *pool) findTabs(match func(*poolEntry) bool) (tabs []*tab) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.live() {
		if match(e) {
			tabs = append(tabs, e.tab)
		}
	}
	return tabs
}

func (p *pool) findTab(match func(*poolEntry) bool) *tab {
	if tabs := p.findTabs(match); len(tabs) > 0 {
		return tabs[0]
	}
	return nil
}

func (p *pool) tabWithID(id string) *tab {
	return p.findTab(func(e *poolEntry) bool { return e.tab.id() == id })
}

// read returns a copy of an entry.
func (p *pool) read(e *poolEntry) poolEntry {
	p.mu.Lock()
	defer p.mu.Unlock()
	return *e
}

func (p *pool) status() (tabs []engine.TabStatus) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.utility != nil && !p.utility.gone() {
		tabs = append(tabs, engine.TabStatus{Role: "utility"})
	}
	for _, e := range p.live() {
		role := "conversation"
		if e.spare {
			role = "spare"
		}
		tabs = append(tabs, engine.TabStatus{Role: role, ConversationID: e.conversationID, Busy: e.busy})
	}
	return tabs
}

// take marks as busy the idle tab that shows the place, if there is one.
func (p *pool) take(place engine.Destination) *poolEntry {
	p.mu.Lock()
	e := p.find(func(e *poolEntry) bool {
		if place.TabID != "" {
			return !e.busy && e.tab.id() == place.TabID
		}
		return !e.busy && (place == engine.Destination{} && e.spare || place.ConversationID != "" && e.conversationID == place.ConversationID)
	})
	var stopWarming func()
	if e != nil {
		e.busy, e.spare, stopWarming, e.stopWarming = true, false, e.stopWarming, nil
	}
	p.mu.Unlock()
	if stopWarming != nil {
		stopWarming()
	}
	return e
}

// open adds a blank tab, marked as busy.
func (p *pool) open(conn *connection, conversationID string) (*poolEntry, error) {
	t, err := openTab(p.env, conn, chatTab)
	if err != nil {
		return nil, err
	}
	e := &poolEntry{tab: t, conversationID: conversationID, busy: true, idleSince: time.Now()}
	p.mu.Lock()
	p.entries = append(p.entries, e)
	p.mu.Unlock()
	p.save(conn)
	return e, nil
}

// giveBack marks a tab as idle, and as the one that shows this conversation.
func (p *pool) giveBack(e *poolEntry, conversationID string, temporary bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, other := range p.live() {
		if other.conversationID == conversationID && !other.busy {
			other.conversationID = ""
		}
	}
	e.conversationID, e.busy, e.temporary, e.idleSince = conversationID, false, temporary, time.Now()
}

// reserveAsSpare marks a busy tab as the future spare, so that it does not count against the limit of tabs.
func (p *pool) reserveAsSpare(e *poolEntry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.conversationID, e.spare = "", true
}

// offerAsSpare gives back a tab that shows an unused new chat. It reports whether that is now the spare.
func (p *pool) offerAsSpare(e *poolEntry, stopWarming func()) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.spare = p.find(func(other *poolEntry) bool { return other.spare && other != e }) == nil
	e.conversationID, e.busy, e.temporary, e.idleSince, e.stopWarming = "", false, false, time.Now(), stopWarming
	return e.spare
}

// wantSpare asks for a spare to be loaded, if there is none.
func (p *pool) wantSpare() {
	p.mu.Lock()
	p.spareWanted = true
	p.mu.Unlock()
	signal(p.env.upkeepWanted)
}

// takeSpareRequest reports whether a spare was asked for and is missing, and forgets the request.
func (p *pool) takeSpareRequest() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	wanted := p.spareWanted && p.find(isSpare) == nil
	p.spareWanted = false
	return wanted
}

func (p *pool) setParked(e *poolEntry, parked bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.parked = parked
}

func (p *pool) utilityTab() *tab {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.utility
}

func (p *pool) setUtilityTab(t *tab) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.utility = t
}

// locate returns the conversation that a tab shows, and records it if the tab had none.
func (p *pool) locate(tabID string) string {
	t := p.tabWithID(tabID)
	if t == nil {
		return ""
	}
	route, err := t.route()
	if err != nil {
		p.env.log.Debug().Err(err).Msg("a tab's address is not known")
		return ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	id := route.ConversationID
	e := p.find(func(e *poolEntry) bool { return e.tab == t && !e.busy && !e.spare && e.conversationID == "" })
	if e != nil && p.find(func(other *poolEntry) bool { return other.conversationID == id }) == nil {
		e.conversationID = id
	}
	return id
}
