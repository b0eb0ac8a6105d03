package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/errcode"
)

// No more dialogs than this are closed for one turn.
const maxDialogs = 6

// dialogCloser closes announcements, with Escape or their close control, and never accepts anything.
type dialogCloser struct {
	busy   bool
	closed int
	// ignored are the texts of dialogs that would not close and cover nothing.
	ignored []string
}

// closeOne closes the topmost dialog, if there is one, and reports whether there was none.
func (d *dialogCloser) closeOne(ctx context.Context, c *composer) (clear bool, err error) {
	if asks := dialogForUser(c.env.kit, c.snap); asks != "" && c.snap.Covered && (c.snap.Editors > 0 || c.snap.StandIn || c.snap.Layout != "") {
		c.tab.outdate()
		return false, withNext(errcode.PageUnusable.Errorf("the site shows a dialog that only you may answer: %.300q", asks),
			"Read and answer it in the daemon's browser window, then send again.")
	}
	at := d.topmost(c)
	if d.busy || at < 0 {
		return true, nil
	}
	d.busy = true
	defer func() { d.busy = false }()
	text := c.snap.Notices[at].Text
	if d.closed++; d.closed > maxDialogs {
		return false, &stepError{goal: "close a dialog", problem: fmt.Sprintf("dialogs keep opening, the last with %.200q", text), tried: []string{"closing each"}}
	}
	isGone := func() bool {
		return !slices.ContainsFunc(c.snap.Notices, func(n page.Notice) bool { return n.Dialog && n.Text == text })
	}
	// Each method looks for the dialog again: another may have opened over it, which Escape must not close.
	try := func(act func(ctx context.Context, index int) (bool, error)) func(context.Context) (bool, error) {
		return func(ctx context.Context) (bool, error) {
			index := d.topmost(c)
			if index < 0 || c.snap.Notices[index].Text != text {
				return true, nil
			}
			if acted, err := act(ctx, index); !acted || err != nil {
				return false, err
			}
			return c.waitFor(ctx, c.env.waits().Dialog.Duration(), isGone)
		}
	}
	escape := try(func(ctx context.Context, index int) (bool, error) {
		if err := c.tab.run(ctx, nil, "focusDialog", index); err != nil {
			return false, err
		}
		return true, c.tab.pressKey(ctx, escapeKey)
	})
	err = c.reach(ctx, step{
		goal: "close a dialog",
		methods: []method{
			{"Escape", escape},
			{"its close button", try(func(ctx context.Context, index int) (bool, error) {
				return c.tab.clickFound(ctx, "locateDialogClose", index)
			})},
			{"Escape again", escape},
		},
		problem: func() string { return fmt.Sprintf("it stays open, and says %.200q", text) },
	})
	if failure, failed := errors.AsType[*stepError](err); failed && !c.snap.Covered {
		d.ignored = append(d.ignored, text)
		return false, nil
	} else if failed {
		failure.next = "Close it in the daemon's browser window, then send again."
	}
	if err == nil && isGone() {
		c.warn(fmt.Sprintf("the site showed a dialog, which was closed: %.300s", text))
	}
	return false, err
}

// topmost returns the index of the last notice that may be closed, or -1.
func (d *dialogCloser) topmost(c *composer) int {
	// The introduction to temporary chats has a step of its own.
	if c.snap.Controls.TemporaryIntro && c.draft.Options.Temporary || dialogForUser(c.env.kit, c.snap) != "" && c.snap.Covered {
		return -1
	}
	for i, notice := range slices.Backward(c.snap.Notices) {
		meaning := c.env.kit.MeaningOf(notice)
		if notice.Dialog && (meaning == page.Announcement || meaning == page.OtherDialog) && !slices.Contains(d.ignored, notice.Text) {
			return i
		}
	}
	return -1
}

// dialogForUser returns the text of a dialog that asks for consent or tells of a limit, or "".
func dialogForUser(kit *page.Kit, snapshot *page.Snapshot) string {
	for _, meaning := range []page.Meaning{page.Consent, page.UsageLimit} {
		// The introduction to temporary chats speaks of privacy, and asks for nothing.
		if text, open := kit.Find(snapshot, meaning); open && !snapshot.Controls.TemporaryIntro {
			return cmp.Or(text, "(no text)")
		}
	}
	return ""
}
