package browser

import (
	"context"
	"net/url"
	"slices"
	"time"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

const (
	// The Chat/Work switch mounts after the editor, on the accounts that have one.
	switchGrace  = 8 * time.Second
	fullyMounted = 20 * time.Second
)

// setUp is what the composer must hold besides the text.
type setUp struct {
	draft bridge.Draft
	files []bridge.File
	pills int
}

// queryFor is the part of the address that asks for a kind of chat.
func queryFor(draft bridge.Draft) string {
	query := url.Values{}
	if draft.Options.Temporary {
		query.Set(page.TemporaryFlag, "true")
	}
	if draft.Choice.Slug != "" {
		query.Set("model", draft.Choice.Slug)
	}
	if len(query) == 0 {
		return ""
	}
	return "?" + query.Encode()
}

// setUpPage does all that comes before the text.
func (h *hand) setUpPage(ctx context.Context, draft bridge.Draft) error {
	// The page's notes outlive the turn, and the text can be large.
	draft.Text = ""
	h.with(func(doc *document) { doc.setUp = setUp{draft: draft} })
	if h.place.ConversationID == "" {
		if err := h.proveTemporary(ctx, draft.Options.Temporary); err != nil {
			return err
		}
		if err := h.chooseMode(ctx, draft.Options.Mode); err != nil {
			return err
		}
	}
	if err := h.clearLeftovers(ctx); err != nil || len(draft.Choice.Settings) == 0 {
		return err
	}
	ready, err := h.until(ctx, h.mountGrace(), func() (bool, error) { return h.picker().Trigger.Ready, nil })
	if err == nil && !ready {
		err = bridge.CodeModelUnavailable.Errorf("%s cannot be had: the page shows no model picker, so only auto can", draft.Choice.Name)
	}
	if err != nil {
		return err
	}
	h.browser.choice.Lock()
	defer h.browser.choice.Unlock()
	return h.pick(ctx, draft)
}

func (h *hand) proveTemporary(ctx context.Context, wanted bool) error {
	if !wanted {
		return nil
	}
	proved, err := h.until(ctx, min(switchGrace, h.mountGrace()), func() (bool, error) {
		return h.facts.Controls.Temporary || h.facts.Controls.TemporaryIntro, nil
	})
	if err == nil && h.facts.Controls.TemporaryIntro {
		if err = h.press(ctx, "intro", ""); err == nil {
			proved, err = h.until(ctx, menuGrace, func() (bool, error) { return h.facts.Controls.Temporary && !h.facts.Controls.TemporaryIntro, nil })
		}
	}
	if err == nil && !proved {
		h.outdate()
		return bridge.CodeTemporaryUnproven.Errorf("the page does not show that the chat is temporary")
	}
	return err
}

// chooseMode sets a new chat's Chat/Work switch. One that has not mounted yet
// proves nothing, so it is waited for: longer on an account known to have one.
func (h *hand) chooseMode(ctx context.Context, mode string) error {
	plain := h.place.GizmoID == "" && !h.facts.Controls.Temporary
	grace := fullyMounted - time.Since(h.document().loadedAt)
	if mode != bridge.ModeWork && (!plain || !h.browser.hasSwitch.Load()) {
		grace = min(grace, switchGrace)
	}
	if h.facts.Mode == "" {
		if _, err := h.until(ctx, min(grace, h.mountGrace()), func() (bool, error) { return h.facts.Mode != "", nil }); err != nil {
			return err
		}
	}
	if plain {
		h.browser.hasSwitch.Store(h.facts.Mode != "")
	}
	switch {
	case h.facts.Mode == mode || h.facts.Mode == "" && mode == bridge.ModeChat:
		return nil
	case h.facts.Mode == "":
		return bridge.Invalid("mode", "the page has no Chat/Work switch here, so Work cannot be chosen")
	}
	changed, err := h.until(ctx, h.mountGrace(), func() (bool, error) {
		if h.facts.Mode == mode {
			return h.facts.Editors == 1, nil
		}
		if err := h.clickControl(ctx, mode); !bridge.CodePageUnusable.Is(err) {
			return false, err
		}
		return false, nil
	})
	if err == nil && !changed {
		err = bridge.CodePageUnusable.Errorf("the page is in %s mode and would not change to %s", h.facts.Mode, mode)
	}
	return err
}

// clearLeftovers removes the files and pills of an earlier prompt of ours. A
// pill with no text is nobody's draft: the site keeps the last tool chosen.
func (h *hand) clearLeftovers(ctx context.Context) error {
	if err := h.checkComposerFree(h.facts); err != nil || len(h.facts.Attachments)+h.facts.Controls.Pills == 0 {
		return err
	}
	if err := h.removeChips(ctx, h.facts, len(h.facts.Attachments), nil); err != nil {
		return err
	}
	if err := h.run(ctx, nil, "clearEditor"); err != nil {
		return err
	}
	return h.expect(ctx, menuGrace, "kept the files or tools of an earlier prompt", func() bool {
		return len(h.facts.Attachments)+h.facts.Controls.Pills == 0
	})
}

// tidyChips removes the files that this lease attached.
func (t *tab) tidyChips(ctx context.Context, facts *page.Facts) error {
	files := t.document().setUp.files
	return t.removeChips(ctx, facts, len(files), func(name string) bool {
		return slices.ContainsFunc(files, func(file bridge.File) bool { return file.IsNamed(name) })
	})
}

// isSetUp reports whether all but the text and the picker is still as we left it.
func (t *tab) isSetUp(facts *page.Facts) bool {
	want := t.document().setUp
	options := want.draft.Options
	rightKind := (facts.Mode == "" || facts.Mode == options.Mode) && (facts.Controls.Temporary || !options.Temporary)
	return (rightKind || t.place.ConversationID != "") && len(facts.Attachments) == len(want.files) && facts.Controls.Pills == want.pills
}

// awaitSend gives Send time to come back after the tools and the files.
func (h *hand) awaitSend(ctx context.Context) error {
	ready, err := h.until(ctx, sendEnableGrace, func() (bool, error) { return h.facts.SendAt != nil, h.checkPrepared(ctx, h.facts) })
	if err == nil && !ready {
		h.outdate()
		return bridge.CodePageUnusable.Errorf("the page's Send button stayed disabled or covered")
	}
	return err
}

// confirmChoice is the look at the picker just before the click, since another
// tab may have changed it. No tab of ours changes it again until release.
func (t *tab) confirmChoice(ctx context.Context) (release func(), err error) {
	draft := t.document().setUp.draft
	if len(draft.Choice.Settings) == 0 {
		return func() {}, nil
	}
	t.browser.choice.Lock()
	h := &hand{tab: t}
	if h.facts, err = t.inspect(ctx); err == nil {
		err = t.checkPrepared(ctx, h.facts)
	}
	if err == nil {
		err = h.pick(ctx, draft)
	}
	if err != nil {
		t.browser.choice.Unlock()
		return nil, t.explain(err, new(page.Facts))
	}
	return t.browser.choice.Unlock, nil
}

// resumeTemporary takes up a temporary chat in its own page, which is never
// loaded again: that would lose it.
func (t *tab) resumeTemporary(ctx context.Context) error {
	gone := bridge.CodeTemporaryGone.Errorf("the temporary chat's tab was closed, reloaded or taken elsewhere")
	if t.blank {
		return gone
	}
	facts, err := t.inspect(ctx)
	if err != nil {
		return t.explain(err, new(page.Facts))
	}
	// In a layout that we do not know no prompt can be seen, and the gate checks the conversation.
	unreadable := len(facts.Guessed) > 0
	if !t.isAt(t.routeOf(facts)) || facts.LastPromptID == "" && !unreadable {
		t.browser.evict(t)
		return gone
	}
	t.with(func(doc *document) {
		if doc.lastMessageID = ""; doc.loadedAt.IsZero() {
			doc.loadedAt = time.Now()
		}
	})
	return nil
}
