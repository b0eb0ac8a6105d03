package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/turn"
)

const (
	// Typing is exact in pieces of this many characters, and too slow for a longer text than maxTyped.
	typedPiece = 512
	maxTyped   = 50_000
)

// holdsPrompt reports whether the composer is as writePrompt left it.
func (c *composer) holdsPrompt() bool {
	return c.holdsText() && len(c.snap.Attachments) == len(c.text.files) && c.snap.Controls.Pills == c.text.pills
}

func (c *composer) holdsText() bool {
	return c.tab.document().typed.text == c.draft.Text && c.isAtPlace() && c.snap.Editors == 1 &&
		chatgpt.CompareDraft(c.draft.Text, c.snap.Draft) != chatgpt.PromptDiffers
}

// writePrompt puts the draft's text, tools and files in the composer, and waits for Send.
func (c *composer) writePrompt(ctx context.Context) error {
	if !c.holdsPrompt() {
		if err := c.writeText(ctx); err != nil {
			return err
		}
		// Tools come after the text, since writing it would replace their pills.
		if err := addTools(ctx, c); err != nil {
			return err
		}
		if err := uploadFiles(ctx, c); err != nil {
			return err
		}
	}
	if err := c.tab.gate.holdAll(true); err != nil {
		return err
	}
	return c.awaitSendButton(ctx)
}

// writeText tries the ways to get a text into the editor. Marked HTML is the one that is
// reported to reach the site byte for byte. But a single line of it takes two edits, so
// one line is pasted first. The last methods accept that the editor will escape the text as Markdown.
func (c *composer) writeText(ctx context.Context) error {
	text := c.draft.Text
	script := func(name string) func(context.Context) error {
		return func(ctx context.Context) error { return c.tab.run(ctx, nil, name, text) }
	}
	paste := method{"pasting it", c.writeBy(script("pastePlain"), func() bool { return c.snap.Draft == text || c.showsLink() })}
	html := func(name string) method {
		return method{"inserting it as HTML", c.writeBy(script(name), func() bool { return c.snap.Draft == text && c.snap.Literal })}
	}
	// An editor that has just mounted may swallow a paste.
	s := step{goal: "write a line into the editor", methods: []method{paste, {"pasting it again", paste.try}, html("insertLiteralLine")}}
	if strings.Contains(text, "\n") {
		s = step{goal: "write several lines into the editor", methods: []method{html("insertLiteral"), paste}}
	}
	s.methods = append(s.methods, method{"inserting it without the literal mark", c.writeBy(script("insertLiteral"), nil)})
	if utf8.RuneCountInString(text) <= maxTyped {
		s.methods = append(s.methods, method{"typing it", c.writeBy(c.typeText, nil)})
	}
	s.problem = func() string {
		if len(c.snap.Attachments) > 0 {
			return "the page turned the prompt into an attachment"
		}
		return "the editor would not hold the prompt unchanged: " + chatgpt.PromptDifference(text, c.snap.Draft)
	}
	if err := c.text.makeRoom(ctx, c); err != nil {
		return err
	}
	return c.reach(ctx, s)
}

// showsLink is true once the editor has turned an address into a chip, which every method would lead to.
func (c *composer) showsLink() bool {
	return chatgpt.ComparePrompt(c.draft.Text, c.snap.Draft) == chatgpt.PromptDiffers
}

// writeBy makes a method of a way to insert the text. If exact is set, a harmless change by the editor is not enough.
func (c *composer) writeBy(insert func(context.Context) error, exact func() bool) func(context.Context) (bool, error) {
	return func(ctx context.Context) (bool, error) {
		if err := c.text.clear(ctx, c); err != nil {
			return false, err
		}
		if err := insert(ctx); err != nil {
			return false, err
		}
		written, err := c.until(ctx, c.env.waits().Text.Duration(), func() (bool, error) {
			// Another method would clear a composer that nobody has found free.
			joined := c.snap.Draft != c.draft.Text && strings.Contains(c.snap.Draft, c.draft.Text) && !c.holdsText()
			if c.tab.document().typed.text == "" || c.snap.Editors != 1 || !c.isAtPlace() || c.snap.UserTyped || joined {
				return false, engine.ErrPageChanged
			}
			return c.holdsText(), nil
		})
		c.text.shown = c.snap.Draft
		if err == nil && len(c.snap.Attachments) > 0 {
			// The chip is our own paste.
			c.text.files = make([]turn.File, len(c.snap.Attachments))
			return false, nil
		}
		return written && (exact == nil || exact()), err
	}
}

// asDaemonTyping tells the page's scripts that the input is not the user's.
func (c *composer) asDaemonTyping(ctx context.Context, input func() error) error {
	if err := c.tab.run(ctx, nil, "setDaemonTyping", true); err != nil {
		return err
	}
	err := input()
	ending, cancel := context.WithTimeout(c.tab.ctx, callTimeout)
	defer cancel()
	return errors.Join(err, c.tab.run(ending, nil, "setDaemonTyping", false))
}

// typeText inserts the text as an input method does.
func (c *composer) typeText(ctx context.Context) error {
	return c.asDaemonTyping(ctx, func() error {
		for piece := range slices.Chunk([]rune(c.draft.Text), typedPiece) {
			var focused bool
			if err := c.tab.run(ctx, &focused, "focusEditor"); err != nil || !focused {
				return err
			}
			if err := c.tab.call(ctx, proto.InputInsertText{Text: string(piece)}, nil); err != nil {
				return asTabLost(err)
			}
		}
		return nil
	})
}

// canSubmit reports whether there is a Send button to click, or else a reason to try Enter.
// A textarea that no control reacts to may be a stand-in, where Enter is never pressed.
func (c *composer) canSubmit() bool {
	return c.snap.SendEnabled || c.snap.NoticedText || !c.snap.SendFound && !c.snap.Textarea
}

// awaitSendButton waits for Send to be enabled. It returns without one if the prompt can be submitted another way.
func (c *composer) awaitSendButton(ctx context.Context) error {
	if c.snap.SendEnabled {
		return nil
	}
	began := time.Now()
	wait := func(ctx context.Context) (bool, error) {
		var noticedAt time.Time
		return c.until(ctx, c.env.scaled(c.env.waits().SendButton), func() (bool, error) {
			if !c.holdsPrompt() {
				return false, engine.ErrPageChanged
			}
			if c.snap.NoticedText && !c.snap.SendFound {
				noticedAt = cmp.Or(noticedAt, time.Now())
			}
			// Other controls can react to the text a moment before Send appears.
			return c.snap.SendEnabled || !noticedAt.IsZero() && time.Since(noticedAt) > c.env.waits().Text.Duration(), nil
		})
	}
	tries := 0
	return c.reach(ctx, step{
		goal: "get a Send button",
		methods: []method{{"waiting", wait}, {"writing the prompt again", func(ctx context.Context) (bool, error) {
			// A page that was not listening yet has not noticed the text.
			if err := c.rewriteText(ctx); err != nil {
				return false, err
			}
			enabled, err := wait(ctx)
			return enabled || c.canSubmit(), err
		}}},
		repeat: func() bool {
			tries++
			return tries < 2 || c.snap.Textarea && time.Since(began) < c.env.scaled(c.env.waits().Editor)
		},
		problem: func() string {
			if c.snap.SendFound {
				return "it stays disabled"
			}
			return "there is none, and no other control reacts to the text"
		},
	})
}

// rewriteText empties the editor and writes the text again. It does nothing if files or tools would be lost.
func (c *composer) rewriteText(ctx context.Context) error {
	if len(c.text.files)+c.text.pills > 0 {
		return nil
	}
	if err := c.text.makeRoom(ctx, c); err != nil {
		return err
	}
	if err := c.text.clear(ctx, c); err != nil {
		return err
	}
	// The controls get a moment to show how they are without text.
	if _, err := c.waitFor(ctx, c.env.waits().Text.Duration()/3, func() bool { return false }); err != nil {
		return err
	}
	return c.writeText(ctx)
}

// ownText returns how the composer shows our prompt, if that is part of what it holds.
func ownText(doc document, snapshot *page.Snapshot) (text string, whole bool) {
	switch typed := doc.typed.text; {
	case typed == "":
	case chatgpt.CompareDraft(typed, snapshot.Draft) != chatgpt.PromptDiffers:
		return snapshot.Draft, true
	case strings.Contains(snapshot.Draft, typed):
		return typed, false
	}
	return "", false
}
