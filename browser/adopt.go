package browser

import (
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
)

const savedTabsName = "tabs"

// savedTabs is the stored list of the tabs that are ours. What each is for is
// read from its address, so the list cannot be wrong about that.
type savedTabs struct {
	Utility proto.TargetTargetID   `json:"utility,omitempty"`
	Chats   []proto.TargetTargetID `json:"chats,omitempty"`
}

func (p *pool) save(conn *connection) {
	p.saveMu.Lock()
	defer p.saveMu.Unlock()
	var saved savedTabs
	if t := p.utilityTab(); t != nil {
		saved.Utility = t.target
	}
	for _, t := range p.findTabs(func(*poolEntry) bool { return true }) {
		saved.Chats = append(saved.Chats, t.target)
	}
	// A lost connection empties the pool, but its tabs are still there to adopt.
	if conn.ctx.Err() != nil {
		return
	}
	if err := p.env.journal.SaveValue(savedTabsName, saved); err != nil {
		p.env.log.Error().Err(err).Msg("the list of tabs was not stored")
	}
}

// adopt attaches to the tabs that an earlier connection left. In a browser that
// we have just launched, the one blank tab is ours too: the user signs in there.
func (p *pool) adopt(conn *connection, launched bool) error {
	p.setUtilityTab(nil)
	var saved savedTabs
	if err := p.env.journal.LoadValue(savedTabsName, &saved); err != nil {
		return err
	}
	var targets proto.TargetGetTargetsResult
	if err := conn.ask(proto.TargetGetTargets{}, &targets); err != nil {
		return err
	}
	var attaching sync.WaitGroup
	adopt := func(target proto.TargetTargetID, kind tabKind, route page.Route) {
		attaching.Go(func() {
			switch t, err := attach(p.env, conn, target, kind); {
			case err != nil:
				p.env.log.Warn().Err(err).Msg("an earlier tab could not be attached to")
			case kind == utilityTab:
				p.setUtilityTab(t)
			default:
				p.addAdopted(t, route)
			}
		})
	}
	for _, info := range targets.TargetInfos {
		route := page.ParseRoute(p.env.config.SiteURL, info.URL)
		blank := info.Type == proto.TargetTargetInfoTypePage && info.URL == "about:blank"
		switch {
		case info.TargetID == saved.Utility && !route.Foreign() || launched && blank:
			launched = false
			adopt(info.TargetID, utilityTab, route)
		case !slices.Contains(saved.Chats, info.TargetID):
		case blank:
			if err := conn.ask(proto.TargetCloseTarget{TargetID: info.TargetID}, nil); err != nil {
				p.env.log.Debug().Err(err).Msg("a blank tab was gone already")
			}
		case route.Chat:
			adopt(info.TargetID, chatTab, route)
		}
	}
	attaching.Wait()
	return conn.ctx.Err()
}

// addAdopted records an earlier tab. Nobody listened to its page meanwhile, so
// a conversation is loaded again before a send. An empty chat has missed nothing.
func (p *pool) addAdopted(t *tab, route page.Route) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := &poolEntry{tab: t, temporary: route.Temporary}
	if p.find(func(other *poolEntry) bool { return other.conversationID == route.ConversationID }) == nil {
		e.conversationID = route.ConversationID
	}
	if e.spare = route.IsNewChat("") && !route.Temporary && p.find(isSpare) == nil; e.spare {
		e.idleSince = time.Now()
		t.with(func(doc *document) { doc.loadedAt, doc.adopted = e.idleSince, true })
	}
	p.entries = append(p.entries, e)
}
