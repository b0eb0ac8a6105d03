package browser

import (
	"context"
	"strings"
	"time"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/chatgpt"
)

// Send is enabled a little after the text lands.
const sendEnableGrace = 10 * time.Second

// insertScripts lists the ways to write a text, in the order to try them.
// Marked HTML is the one that is reported to reach the site byte for byte. But
// ProseMirror takes a single line of it for typing and drops the mark. The last
// resort is marked HTML with whatever harmless change the editor makes.
func insertScripts(text string) []string {
	if !strings.Contains(text, "\n") {
		return []string{"pastePlain", "insertLiteral"}
	}
	return []string{"insertLiteral", "pastePlain", "insertLiteral"}
}

var errDraft = bridge.CodeDraft.Errorf("the composer of the daemon's tab holds an unsent draft, which was left as it is")

// checkComposerFree fails when the composer holds something of the person's.
// The site also restores text of our own, after a crash or a failed send.
func (t *tab) checkComposerFree(facts *page.Facts) error {
	if !t.browser.ownsChips(facts) {
		return errDraft
	}
	if !facts.HasDraft() {
		return nil
	}
	ours, err := bridge.IsOurDraft(t.browser.journal, facts.Draft)
	if err == nil && !ours {
		return errDraft
	}
	return err
}

// write puts the text in the composer and waits for Send.
func (t *tab) write(ctx context.Context, facts *page.Facts, draft bridge.Draft) (*page.Facts, error) {
	if err := t.checkComposerFree(facts); err != nil {
		return facts, err
	}
	t.with(func(doc *document) { doc.typed = draft.Text })
	facts, err := t.insert(ctx, facts, draft.Text)
	if err != nil {
		return facts, err
	}
	facts, ready, err := t.awaitAtMost(ctx, sendEnableGrace, func(facts *page.Facts) (bool, error) {
		if err := t.checkPrepared(ctx, facts); err != nil {
			return false, err
		}
		if text, open := t.browser.kit.Find(facts, page.OtherDialog); open && facts.SendEnabled && facts.SendAt == nil {
			// Closing it unread might wave away a warning.
			err := bridge.CodePageUnusable.Errorf("a dialog that we do not know covers the page: %.200q", text)
			return false, withNext(err, "The person reads and closes it in the daemon's tab.")
		}
		return facts.SendAt != nil, nil
	})
	if err != nil || ready {
		return facts, err
	}
	t.outdate()
	return facts, bridge.CodePageUnusable.Errorf("the page's Send button stayed disabled or covered")
}

func (t *tab) insert(ctx context.Context, facts *page.Facts, text string) (*page.Facts, error) {
	scripts := insertScripts(text)
	for i, script := range scripts {
		if facts.Draft != "" {
			if err := t.run(ctx, nil, "clearEditor"); err != nil {
				return facts, err
			}
		}
		if err := t.run(ctx, nil, script, text); err != nil {
			return facts, err
		}
		written, err := t.inspect(ctx)
		if err != nil {
			return facts, err
		}
		facts = written
		if err := t.obstacle(ctx, facts); err != nil {
			return facts, err
		}
		// Another try would clear a composer that nobody has found free.
		if !t.isSameComposer(facts) {
			return facts, bridge.ErrPageChanged
		}
		matches := chatgpt.ComparePrompt(text, facts.Draft) != chatgpt.PromptDiffers
		if !matches && strings.Contains(facts.Draft, text) {
			return facts, t.yieldToDraft(ctx, facts)
		}
		t.with(func(doc *document) { doc.shown = facts.Draft })
		if len(facts.Attachments) > 0 {
			t.close()
			return facts, bridge.CodePageUnusable.Errorf("the page turned the prompt into an attachment")
		}
		// An editor that has dropped our mark reads back the same, and escapes on the way out.
		markLost := script == "insertLiteral" && !facts.Literal
		if facts.Draft == text && !markLost || matches && i == len(scripts)-1 {
			return facts, nil
		}
	}
	return facts, bridge.CodePageUnusable.Errorf("the page's editor would not hold the prompt unchanged: %s", chatgpt.PromptDifference(text, facts.Draft))
}

// isSameComposer reports whether the page still shows the composer that we began to write in.
func (t *tab) isSameComposer(facts *page.Facts) bool {
	return t.document().typed != "" && facts.Editors == 1 && t.isAt(t.routeOf(facts))
}

// checkPrepared fails unless the page is still as we left it.
func (t *tab) checkPrepared(ctx context.Context, facts *page.Facts) error {
	if err := t.obstacle(ctx, facts); err != nil {
		return err
	}
	doc := t.document()
	_, announcement := t.browser.kit.Find(facts, page.Announcement)
	switch {
	case announcement || facts.Generating || !t.isSameComposer(facts):
		return bridge.ErrPageChanged
	case facts.Draft != doc.shown && strings.Contains(facts.Draft, doc.typed):
		return t.yieldToDraft(ctx, facts)
	case facts.Draft != doc.shown || !t.isSetUp(facts):
		return bridge.ErrPageChanged
	}
	return nil
}

// yieldToDraft takes our text back out from beside a draft that the site
// restored late, or that the person typed. Whose it is, the next look decides.
func (t *tab) yieldToDraft(ctx context.Context, facts *page.Facts) error {
	theirs := strings.Replace(facts.Draft, t.document().typed, "", 1)
	if err := t.run(ctx, nil, "clearEditor"); err != nil {
		return err
	}
	t.with(func(doc *document) { doc.typed, doc.shown = "", "" })
	if err := t.run(ctx, nil, insertScripts(theirs)[0], theirs); err != nil {
		return err
	}
	return bridge.ErrPageChanged
}

// tidy removes our text if it is still in the composer, where the site would
// save it as the person's draft.
func (t *tab) tidy(ctx context.Context) error {
	doc := t.document()
	if doc.typed == "" {
		return nil
	}
	facts, err := t.inspect(ctx)
	if err != nil {
		return err
	}
	if err := t.tidyChips(ctx, facts); err != nil {
		return err
	}
	if facts.HasDraft() && (facts.Draft == doc.shown || facts.Draft == doc.typed) {
		if err := t.run(ctx, nil, "clearEditor"); err != nil {
			return err
		}
	}
	t.with(func(doc *document) { doc.typed, doc.shown = "", "" })
	return nil
}
