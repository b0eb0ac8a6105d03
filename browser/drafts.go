package browser

import (
	"context"
	"errors"
	"slices"
	"strings"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// The user's draft is never sent and never destroyed. If they are writing in our tab, the
// tab becomes theirs. If the site has only restored their draft into it, that is set aside
// and put back. drafts.js does the same for the site's saved copy.

var errDraft = errcode.DraftInComposer.Errorf("the composer holds a draft of yours that cannot be set aside, so it was left as it is")

// writtenText is what a composer has put into its page, and has taken out for it.
type writtenText struct {
	// borrowed: drafts.js has noted the saved drafts, and must be told when we are done.
	borrowed bool
	// shown is how the editor last gave our text back.
	shown string
	files []turn.File
	pills int
	// setAside is the user's draft. stored says that localStorage has it, so that restoring that is enough.
	setAside string
	stored   bool
}

// isUserWriting reports whether the composer holds something that the user put there in this very tab.
func isUserWriting(t *tab, snapshot *page.Snapshot) bool {
	doc := t.document()
	if _, whole := ownText(doc, snapshot); whole || !snapshot.HasDraft() && len(snapshot.Attachments) == 0 {
		return false
	}
	if doc.typed.text != "" || snapshot.UserTyped {
		return snapshot.UserTyped
	}
	leftover, err := isLeftover(t.env.journal, snapshot)
	if err != nil {
		t.env.log.Warn().Err(err).Msg("a draft could not be compared with our earlier prompts")
	}
	// The site restores no files. And in a page that we did not load, nobody watched who typed.
	return !leftover && (len(snapshot.Attachments) > 0 || doc.loadedAt.IsZero() || doc.adopted)
}

// isLeftover reports whether all that the composer holds is an earlier prompt of ours.
func isLeftover(journal bridge.Journal, snapshot *page.Snapshot) (bool, error) {
	if ours, err := engine.IsOurDraft(journal, snapshot.Draft); !ours || len(snapshot.Attachments) == 0 {
		return ours, err
	}
	files, err := engine.LeftoverFiles(journal, snapshot.Draft)
	return len(snapshot.Attachments) <= len(files), err
}

// otherText returns what the composer holds besides our own text, and whether that is an earlier prompt of ours.
func (w *writtenText) otherText(c *composer) (other string, leftover bool, err error) {
	own, whole := ownText(c.tab.document(), c.snap)
	rest := page.Snapshot{Draft: strings.Replace(c.snap.Draft, own, "", 1)}
	if whole || !rest.HasDraft() || w.borrowed && c.snap.Draft == w.shown {
		return "", false, nil
	}
	leftover, err = engine.IsOurDraft(c.env.journal, rest.Draft)
	return rest.Draft, leftover, err
}

// showsStaleDraft reports whether an older page shows a draft that the site may no longer have, because
// the user has sent it from their own tab. Putting that back would be wrong, and only a reload tells.
func (w *writtenText) showsStaleDraft(ctx context.Context, c *composer) (bool, error) {
	other, leftover, err := w.otherText(c)
	if c.loaded || other == "" || leftover || err != nil {
		return false, err
	}
	var stored bool
	err = c.tab.run(ctx, &stored, "isDraftStored", other)
	return !stored, err
}

// makeRoom sets aside a draft that the site has restored, so that clear may empty the composer.
func (w *writtenText) makeRoom(ctx context.Context, c *composer) error {
	if c.canReload() && isUserWriting(c.tab, c.snap) {
		return w.leaveToUser(ctx, c)
	}
	other, leftover, err := w.otherText(c)
	if err != nil {
		return err
	}
	if !leftover && len(c.snap.Attachments) > len(w.files) {
		return errDraft
	}
	setAside, drop := other, ""
	if leftover {
		setAside, drop = "", other
	}
	if setAside != "" {
		if err := c.tab.run(ctx, &w.stored, "isDraftStored", setAside); err != nil {
			return err
		}
		// Such a draft could only be put back by typing it into the project's home, which we do not open again.
		if !w.stored && c.place.GizmoID != "" {
			return errDraft
		}
		w.setAside = setAside
	}
	c.tab.with(func(doc *document) { doc.typed = prompt{c.draft.Text, len(wantedTools(c.draft.Options)) > 0} })
	w.borrowed, w.shown = true, c.snap.Draft
	return c.tab.run(ctx, nil, "borrowComposer", c.draft.Text, setAside, drop)
}

// clear empties the composer. A pill with no text is nobody's draft: the site keeps the last tool that was chosen.
func (w *writtenText) clear(ctx context.Context, c *composer) error {
	defer func() { w.files, w.pills = nil, 0 }()
	extras := func() int { return len(c.snap.Attachments) + c.snap.Controls.Pills }
	if c.snap.Draft == "" && extras() == 0 {
		return nil
	}
	for _, name := range c.snap.Attachments {
		if err := c.tab.run(ctx, nil, "removeChip", name); err != nil {
			return err
		}
	}
	if err := c.tab.run(ctx, nil, "clearEditor"); err != nil {
		return err
	}
	if extras() == 0 {
		// The scripts note which controls work without text.
		_, err := c.waitFor(ctx, 0, func() bool { return true })
		return err
	}
	return c.expect(ctx, c.menuWait(), "kept the files or tools of an earlier prompt", func() bool { return extras() == 0 })
}

// leaveToUser takes what is ours out of a tab that the user is writing in, and detaches from it.
func (w *writtenText) leaveToUser(ctx context.Context, c *composer) error {
	if err := w.giveBack(ctx, c); err != nil {
		c.env.log.Debug().Err(err).Msg("our text may be left in a composer")
	}
	c.tab.detach()
	return errcode.TabLost.Errorf("you are writing in the tab, so it was left to you")
}

// giveBack removes our text and files if they are still in the composer, and puts the user's draft back.
func (w *writtenText) giveBack(ctx context.Context, c *composer) error {
	if !w.borrowed {
		return nil
	}
	defer func() {
		*w = writtenText{}
		c.tab.with(func(doc *document) { doc.typed = prompt{} })
	}()
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, errNoAnswer)
	defer cancel()
	snapshot, err := c.tab.inspect(ctx)
	if err != nil {
		return err
	}
	doc := c.tab.document()
	own, whole := ownText(doc, snapshot)
	whole = whole || doc.typed.text != "" && snapshot.HasDraft() && snapshot.Draft == w.shown && !snapshot.UserTyped
	for _, name := range snapshot.Attachments {
		// Only when there are more files than we attached does a name tell ours from the user's.
		if len(snapshot.Attachments) <= len(w.files) || slices.ContainsFunc(w.files, func(file turn.File) bool { return file.IsNamed(name) }) {
			err = errors.Join(err, c.tab.run(ctx, nil, "removeChip", name))
		}
	}
	var retype string
	switch {
	case own != "" && !whole:
		retype = strings.Replace(snapshot.Draft, own, "", 1)
	case c.isAt(c.tab.routeOf(snapshot)):
		retype = w.setAside
	}
	return errors.Join(err, c.tab.run(ctx, nil, "returnComposer", whole || own != "", retype))
}

const keptDraftName = "user_draft"

// keptDraft stores a draft that was set aside in a new chat, until the next new chat takes it back.
type keptDraft struct{ journal bridge.Journal }

func (d keptDraft) keep(text string) error { return d.journal.SaveValue(keptDraftName, text) }

func (d keptDraft) text() (text string, err error) {
	err = d.journal.LoadValue(keptDraftName, &text)
	return text, err
}
