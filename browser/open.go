package browser

import (
	"context"
	"errors"
	"net/url"
	"time"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/errcode"
)

const (
	// After this long unused, a conversation may have gone on elsewhere without the page hearing of it.
	conversationShelfLife = 15 * time.Minute
	newChatShelfLife      = 6 * time.Hour
	// Stop can stay for good after a lost stream. After this long only a reload tells.
	stuckStopAfter = 10 * time.Second
)

// query is the part of the address that asks for a kind of chat.
func (c *composer) query() string {
	query := url.Values{}
	if c.draft.Options.Temporary {
		query.Set(page.TemporaryFlag, "true")
	}
	if slug := c.model.addressSlug(c.draft.Choice); slug != "" {
		query.Set("model", slug)
	}
	if len(query) == 0 {
		return ""
	}
	return "?" + query.Encode()
}

// isAt reports whether the route is the composer's place. A chat that this page
// began can keep its provisional id for a while. The gate checks the real one.
func (c *composer) isAt(route page.Route) bool {
	if id := c.place.ConversationID; id != "" {
		return route.ConversationID == id || route.Provisional || c.place.TabID != "" && route.Chat && route.Temporary
	}
	return route.IsNewChat(c.place.GizmoID)
}

func (c *composer) isAtPlace() bool { return c.isAt(c.tab.routeOf(c.snap)) }

// openPage gets the right page, idle and with its one real editor. It loads the page only if it must.
func (c *composer) openPage(ctx context.Context) error {
	o := pageOpener{c}
	reusable, err := o.isReusable(ctx)
	if err == nil && !reusable {
		err = c.load(ctx)
	}
	if err != nil {
		return err
	}
	if reusable && o.hasEditor() && !c.tab.document().editorAt.IsZero() {
		return c.untilClear(ctx)
	}
	return o.awaitEditor(ctx)
}

// untilClear deals with what c.snap shows to be in the way.
func (c *composer) untilClear(ctx context.Context) error {
	ctx, cancel := c.env.withPageTimeout(ctx)
	defer cancel()
	if clear, err := clearWay(ctx, c); clear || err != nil {
		return err
	}
	_, err := c.waitFor(ctx, 0, func() bool { return true })
	return err
}

// load loads the composer's place.
func (c *composer) load(ctx context.Context) error {
	if err := c.text.giveBack(ctx, c); err != nil {
		c.env.log.Debug().Err(err).Msg("our text may be left in a composer")
	}
	if c.place.ConversationID != "" {
		// The page reads the conversation out of the same budget as we do.
		if err := c.env.pacer.WaitRead(ctx); err != nil {
			return err
		}
	}
	c.loaded, c.snap = true, new(page.Snapshot)
	loading, cancel := c.env.withPageTimeout(ctx)
	defer cancel()
	err := c.tab.load(loading, page.Path(c.place.ConversationID, c.place.GizmoID), c.query())
	if errors.Is(err, errPageTimeout) {
		if err = c.tab.conn.checkAlive(); err == nil {
			err = errcode.NavigationFailed.Errorf("the site did not answer in %s", c.env.config.PageTimeout)
		}
	}
	return pageOpener{c}.loadFailure(err)
}

// pageOpener holds the steps that get a composer its page.
type pageOpener struct{ c *composer }

// loadFailure makes a failed load a failed step, so that it is tried once more.
func (o pageOpener) loadFailure(err error) error {
	if !errcode.NavigationFailed.Is(err) {
		return err
	}
	if errors.Is(err, errTooManyCookies) {
		if err := o.c.cookies.removeEnded(o.c.tab); err != nil {
			return err
		}
	}
	// The browser's error page has the site's address, but is not a page that the user took.
	o.c.tab.with(func(doc *document) { doc.blank = true })
	known := errcode.From(err)
	return &stepError{goal: "load the page", problem: known.Message, tried: []string{"loading it"}, code: known.Code, next: known.Next}
}

// isReusable reports whether the page that the tab has can take the prompt. It takes a snapshot.
func (o pageOpener) isReusable(ctx context.Context) (bool, error) {
	c := o.c
	if c.tab.document().blank && c.canReload() {
		return false, nil
	}
	if err := o.awaitIdle(ctx); err != nil {
		return false, err
	}
	if !c.canReload() {
		return true, o.resumeTemporary()
	}
	doc := c.tab.document()
	movedBySite := !doc.loadedAt.IsZero() && !doc.adopted && !doc.userSent && !c.snap.UserClicked && c.place.ConversationID == ""
	if !c.isAtPlace() && !movedBySite {
		// The user took it somewhere, so it is theirs now.
		c.tab.detach()
		return false, errTabLeft
	}
	if isUserWriting(c.tab, c.snap) {
		return false, c.text.leaveToUser(ctx, c)
	}
	if staleDraft, err := c.text.showsStaleDraft(ctx, c); staleDraft || err != nil {
		return false, err
	}
	// A dialog from before the last cooldown is no news.
	_, limited := c.env.kit.Find(c.snap, page.RateLimit)
	oldLimit := limited && (doc.limitReported || doc.loadedAt.Before(c.env.pacer.Status().CooldownUntil))
	rightKind := doc.query == c.query() && (c.loaded || c.tab.routeOf(c.snap).Temporary == c.draft.Options.Temporary) ||
		c.place.ConversationID != "" && c.model.addressSlug(c.draft.Choice) == ""
	return (!c.snap.Generating || c.loaded) && rightKind && !oldLimit && o.isCurrent(), nil
}

// awaitIdle takes a snapshot, and gives an answer that seems to be running a moment to end.
func (o pageOpener) awaitIdle(ctx context.Context) error {
	c := o.c
	ctx, cancel := context.WithTimeoutCause(ctx, stuckStopAfter+callTimeout, errPageTimeout)
	defer cancel()
	deadline := time.Now().Add(stuckStopAfter)
	err := c.tab.await(ctx, func(snapshot *page.Snapshot) (bool, error) {
		c.snap = snapshot
		return !snapshot.Generating || time.Now().After(deadline), nil
	})
	if errors.Is(err, errPageTimeout) {
		if !c.canReload() {
			return errcode.PageUnusable.Errorf("the temporary chat's tab does not answer")
		}
		c.tab.giveUp(c.isAt)
		return errNoAnswer
	}
	return err
}

// isCurrent reports whether the page is one that we loaded, and shows the conversation's end as far as we know.
func (o pageOpener) isCurrent() bool {
	doc := o.c.tab.document()
	return !doc.loadedAt.IsZero() && !doc.outdated && (doc.lastMessageID == "" || o.c.snap.EndsWith(doc.lastMessageID))
}

// resumeTemporary checks that a temporary chat is still in its page, which is never loaded again.
func (o pageOpener) resumeTemporary() error {
	c := o.c
	// In a layout that we do not know no prompt can be seen, and the gate checks the conversation.
	unreadable := c.snap.Redesigned
	if !c.isAtPlace() || c.snap.LastPromptID == "" && !unreadable {
		return errTemporaryGone
	}
	c.tab.with(func(doc *document) {
		if doc.lastMessageID, doc.outdated = "", false; doc.loadedAt.IsZero() {
			doc.loadedAt, doc.adopted = time.Now(), true
		}
	})
	return nil
}

var errTemporaryGone = errcode.TemporaryGone.Errorf("the temporary chat's tab was closed, reloaded or taken elsewhere")

// checkAfterGap reads the conversation if the page may not have heard that it went on.
// Our prompt would then become a branch beside the newer messages.
func (c *composer) checkAfterGap(ctx context.Context) error {
	doc := c.tab.document()
	if c.place.ConversationID == "" || !c.canReload() || doc.loadedAt.IsZero() || doc.outdated {
		return nil
	}
	if !c.tab.traffic.sockets.hadGap(doc.checkedAt, c.loaded) && !c.env.sleep.sleptSince(doc.checkedAt) {
		return nil
	}
	// The read records the conversation's last message, which isCurrent then looks for.
	began := time.Now()
	if err := c.draft.ReadConversation(ctx); err != nil {
		c.env.log.Debug().Err(err).Msg("the conversation could not be read, so its page is reloaded")
		c.tab.outdate()
		return context.Cause(ctx)
	}
	c.tab.with(func(doc *document) { doc.checkedAt = began })
	return nil
}
