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
// read from its address, which cannot fall out of step with it.
type savedTabs struct {
	Utility proto.TargetTargetID   `json:"utility,omitempty"`
	Chats   []proto.TargetTargetID `json:"chats,omitempty"`
}

func (b *Browser) saveTabs() {
	b.saving.Lock()
	defer b.saving.Unlock()
	var saved savedTabs
	b.mu.Lock()
	if b.utility != nil {
		saved.Utility = b.utility.target
	}
	for _, t := range b.tabs {
		saved.Chats = append(saved.Chats, t.target)
	}
	// A lost connection empties the pool, but its tabs are still there to adopt.
	complete := b.conn != nil && b.conn.ctx.Err() == nil
	b.mu.Unlock()
	if !complete {
		return
	}
	if err := b.journal.SaveValue(savedTabsName, saved); err != nil {
		b.log.Error().Err(err).Msg("the list of tabs was not stored")
	}
}

// adopt takes up the tabs that an earlier connection left. In a browser that
// we have just launched, the one blank tab is ours too: the person signs in there.
func (b *Browser) adopt(c *connection, launched bool) error {
	var saved savedTabs
	if err := b.journal.LoadValue(savedTabsName, &saved); err != nil {
		return err
	}
	var targets proto.TargetGetTargetsResult
	if err := c.ask(proto.TargetGetTargets{}, &targets); err != nil {
		return err
	}
	var attaching sync.WaitGroup
	for _, info := range targets.TargetInfos {
		route := page.ParseRoute(b.config.SiteURL, info.URL)
		blank := info.Type == proto.TargetTargetInfoTypePage && info.URL == "about:blank"
		switch {
		case info.TargetID == saved.Utility && !route.Foreign() || launched && blank:
			launched = false
			attaching.Go(func() { b.adoptTab(c, info.TargetID, nil) })
		case !slices.Contains(saved.Chats, info.TargetID):
		case blank:
			if err := c.ask(proto.TargetCloseTarget{TargetID: info.TargetID}, nil); err != nil {
				b.log.Debug().Err(err).Msg("a blank tab was gone already")
			}
		case route.Chat:
			attaching.Go(func() { b.adoptTab(c, info.TargetID, &route) })
		}
	}
	attaching.Wait()
	return c.ctx.Err()
}

// adoptTab adopts a chat tab at the route, or the utility tab. Nobody listened
// to a conversation's page meanwhile, so it is loaded afresh before a send.
func (b *Browser) adoptTab(c *connection, target proto.TargetTargetID, route *page.Route) {
	t, err := b.attach(c, target, route != nil)
	if err != nil {
		b.log.Warn().Err(err).Msg("an earlier tab could not be taken up")
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if route == nil {
		b.utility = t
		return
	}
	taken := b.findTab(func(other *tab) bool { return other.conversationID == route.ConversationID }) != nil
	if !taken {
		t.conversationID = route.ConversationID
	}
	t.temporary = route.Temporary
	t.spare = route.IsNewChat("") && !route.Temporary && b.findTab(func(other *tab) bool { return other.spare }) == nil
	if t.spare {
		// An empty chat has missed nothing.
		t.idleSince = time.Now()
		t.with(func(doc *document) { doc.loadedAt = t.idleSince })
	}
	b.tabs = append(b.tabs, t)
}
