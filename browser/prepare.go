package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

const (
	// After this long unused, a conversation may have gone on elsewhere unheard.
	conversationShelfLife = 15 * time.Minute
	newChatShelfLife      = 6 * time.Hour
	// Stop can stay for good after a lost stream; by now only a reload tells.
	stuckStopAfter = 10 * time.Second
	// A project chat's address is rewritten twice, and a click between the two is lost.
	rewriteGrace  = 1500 * time.Millisecond
	escapeKeyCode = 27
)

var errPageTimeout = errors.New("the page took too long")

// withPageTimeout bounds a step that depends on the site's page.
func (b *Browser) withPageTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, b.config.PageTimeout, errPageTimeout)
}

// Prepare implements bridge.Tab.
func (t *tab) Prepare(ctx context.Context, draft bridge.Draft) error {
	reusable, err := t.reusable(ctx, draft)
	if err == nil && !reusable && t.place.ConversationID != "" {
		// The page reads the conversation out of the same budget as we do.
		err = t.browser.pacer.WaitRead(ctx)
	}
	if err != nil {
		return err
	}
	h := &hand{tab: t, facts: new(page.Facts)}
	if err := h.compose(ctx, draft, reusable); err != nil {
		return t.explain(err, h.facts)
	}
	// Uploads have a deadline of their own.
	if err := h.upload(ctx, draft.Uploads); err != nil || len(draft.Uploads)+h.facts.Controls.Pills == 0 {
		return err
	}
	return t.explain(h.awaitSend(ctx), h.facts)
}

// compose brings the page as far as the text and its tools.
func (h *hand) compose(ctx context.Context, draft bridge.Draft, loaded bool) (err error) {
	ctx, cancel := h.browser.withPageTimeout(ctx)
	defer cancel()
	if !loaded {
		if err := h.load(ctx, page.Path(h.place.ConversationID, h.place.GizmoID)+queryFor(draft)); err != nil {
			return err
		}
		h.with(func(doc *document) { doc.query = queryFor(draft) })
	}
	h.facts, err = h.awaitComposer(ctx)
	if errors.Is(err, errColdLoad) {
		if err = h.enterFromHome(ctx, queryFor(draft)); err == nil {
			h.facts, err = h.awaitComposer(ctx)
		}
	}
	if err != nil {
		return err
	}
	if err := h.setUpPage(ctx, draft); err != nil {
		return err
	}
	if h.facts, err = h.write(ctx, h.facts, draft); err != nil {
		return err
	}
	return h.addTools(ctx, draft)
}

// explain turns a timeout into what the page was stuck on.
func (t *tab) explain(err error, facts *page.Facts) error {
	if !errors.Is(err, errPageTimeout) {
		return err
	}
	t.outdate()
	t.browser.checkAlive(t.conn)
	waited := t.browser.config.PageTimeout
	switch {
	case facts.Generating:
		return bridge.CodeGenerating.Errorf("the conversation was still being answered after %s", waited)
	case facts.URL == "":
		return bridge.CodeNavigation.Errorf("the page did not load in %s", waited)
	case facts.Layout == "":
		return bridge.CodePageUnusable.Errorf("after %s the page matches no known layout", waited)
	}
	return bridge.CodePageUnusable.Errorf("after %s the page (layout %s) has %d editors and cannot take a prompt", waited, facts.Layout, facts.Editors)
}

// reusable reports whether the page that the tab has can take the prompt.
func (t *tab) reusable(ctx context.Context, draft bridge.Draft) (bool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, stuckStopAfter+callTimeout, errPageTimeout)
	defer cancel()
	if t.place.TabID != "" {
		return true, t.resumeTemporary(ctx)
	}
	if t.blank {
		return false, nil
	}
	facts, idle, err := t.awaitAtMost(ctx, stuckStopAfter, func(facts *page.Facts) (bool, error) { return !facts.Generating, nil })
	if errors.Is(err, errPageTimeout) {
		t.giveUp(t.isAt)
		return false, bridge.CodeTabLost.Errorf("the tab does not answer")
	}
	if err != nil {
		return false, err
	}
	if !t.isAt(t.routeOf(facts)) {
		// The person took it somewhere, so it is theirs now.
		t.letGo()
		return false, errTabLeft
	}
	if err := t.checkComposerFree(facts); err != nil {
		return false, err
	}
	doc, shelfLife := t.document(), newChatShelfLife
	if t.place.ConversationID != "" {
		shelfLife = conversationShelfLife
	}
	// A dialog from before the last cooldown is no news.
	_, limited := t.browser.kit.Find(facts, page.RateLimit)
	oldLimit := limited && (doc.limitReported || doc.loadedAt.Before(t.browser.pacer.Status().CooldownUntil))
	rightKind := doc.query == queryFor(draft) && t.routeOf(facts).Temporary == draft.Options.Temporary || t.place.ConversationID != "" && draft.Choice.Slug == ""
	return idle && rightKind && !oldLimit && t.isCurrent(facts) && time.Since(t.idleSince) < shelfLife, nil
}

func (t *tab) isCurrent(facts *page.Facts) bool {
	doc := t.document()
	return !doc.loadedAt.IsZero() && (doc.lastMessageID == "" || facts.EndsWith(doc.lastMessageID))
}

func (t *tab) routeOf(facts *page.Facts) page.Route {
	return page.ParseRoute(t.browser.config.SiteURL, facts.URL)
}

// isAt reports whether the route is the leased place. A chat that this page
// began can keep its provisional id for a while; the gate checks the real one.
func (t *tab) isAt(route page.Route) bool {
	if id := t.place.ConversationID; id != "" {
		return route.ConversationID == id || route.Provisional || t.place.TabID != "" && route.Chat && route.Temporary
	}
	return route.IsNewChat(t.place.GizmoID)
}

// awaitComposer waits for the right page, idle, with its one real editor.
func (t *tab) awaitComposer(ctx context.Context) (*page.Facts, error) {
	var rewriteBy time.Time
	return t.await(ctx, func(facts *page.Facts) (bool, error) {
		if err := t.obstacle(ctx, facts); err != nil {
			return false, err
		}
		route := t.routeOf(facts)
		if err := t.checkOpened(route, facts); err != nil {
			return false, err
		}
		if _, open := t.browser.kit.Find(facts, page.Announcement); open {
			return false, t.pressKey(ctx, "Escape", escapeKeyCode)
		}
		if facts.Editors != 1 || facts.Generating {
			return false, nil
		}
		if route.ConversationID != "" && route.GizmoID != "" && !route.Slugged && time.Since(t.document().loadedAt) < fullyMounted {
			if rewriteBy.IsZero() {
				rewriteBy = time.Now().Add(rewriteGrace)
			}
			return time.Now().After(rewriteBy), nil
		}
		return true, nil
	})
}

// checkOpened fails when the site would not show the place.
func (t *tab) checkOpened(route page.Route, facts *page.Facts) error {
	var reason error
	refusal := t.document().refusal
	switch {
	case !t.isAt(route):
		reason = bridge.CodeNavigation.Errorf("the site would not open %s and went elsewhere", page.Path(t.place.ConversationID, t.place.GizmoID))
	case facts.LoadFailure && t.place.GizmoID != "" && t.place.ConversationID == "":
		return errColdLoad
	case facts.LoadFailure:
		reason = bridge.CodeNavigation.Errorf("the site says that it could not load the page")
	default:
		return nil
	}
	if t.document().loadedAt.IsZero() {
		return errTabLeft
	}
	t.close()
	if refusal != nil {
		return fmt.Errorf("the page could not open the conversation: %w", refusal)
	}
	return reason
}
