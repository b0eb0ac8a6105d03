package browser

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/engine"
)

// The ways to submit a prompt. Each completes "tried …".
const (
	byClick       = "clicking Send"
	bySecondClick = "clicking it again"
	byEnter       = "pressing Enter"
	byCtrlEnter   = "pressing Ctrl+Enter"
	byLikelySend  = "clicking the one control that came with the text"
)

// methods lists the keys before a control that we are unsure of, because a key cannot start anything else.
func (p *presser) methods() []method {
	c := p.c
	hasSend := func() bool { return c.snap.SendEnabled }
	// A Send button that has gone since the first press is a sign of work, and no reason to try something else.
	lacksSend := func() bool { return !p.before.SendEnabled && !hasSend() && c.canSubmit() }
	click := func(ctx context.Context) (bool, error) { return p.click(ctx, c.snap.SendAt) }
	methods := []method{p.method(byClick, hasSend, click), p.method(bySecondClick, hasSend, click)}
	if !p.clicksOnly {
		methods = append(methods,
			p.method(byEnter, func() bool { return hasSend() || lacksSend() }, p.keyPress(enterKey)),
			p.method(byCtrlEnter, lacksSend, p.keyPress(ctrlEnterKey)),
			p.method(byLikelySend, lacksSend, p.clickLikelySend),
			// For a page that only prepares at the first press, or whose Send button came late.
			p.method(byLikelySend, func() bool { return !p.before.SendEnabled && (hasSend() || lacksSend()) }, p.clickLikelySend))
	}
	return append(methods, method{"waiting", p.awaitLateRequest})
}

// method makes a method of one way to press, which is used only while it applies.
func (p *presser) method(name string, applies func() bool, press func(context.Context) (landed bool, err error)) method {
	return method{name, func(ctx context.Context) (bool, error) {
		c := p.c
		// The first press goes by the look that was taken just before the turn was stored as sending.
		if p.lastMethod != "" {
			ready := func() bool { return c.snap.SendEnabled || !p.before.SendEnabled || !c.holdsPrompt() }
			if _, err := c.waitFor(ctx, c.env.scaled(c.env.waits().SendButton), ready); err != nil {
				return false, err
			}
		}
		switch {
		case p.presses > 0 && (!p.looksUnsent() || !c.holdsPrompt()) || !applies() && c.holdsPrompt():
			return false, errNotApplicable
		case !c.holdsPrompt():
			return false, engine.ErrPageChanged
		case p.presses > 0:
			c.tab.gate.notePending(p.attempt.prompt)
			if err := c.tab.run(ctx, nil, "noteRepeatedPress"); err != nil {
				return false, err
			}
		}
		earlier, last := p.earlier, p.lastMethod
		p.earlier, p.lastMethod = last, name
		landed, err := press(ctx)
		if errors.Is(err, errNotApplicable) {
			p.earlier, p.lastMethod = earlier, last
		}
		if !landed || err != nil {
			return false, err
		}
		if err := p.awaitQuiet(ctx); err != nil || !p.brokeLine() {
			return false, err
		}
		return false, p.removeLineBreak(ctx)
	}}
}

// beforePress is the last step before each press.
func (p *presser) beforePress(ctx context.Context) error {
	c := p.c
	if p.draft = c.snap.Draft; c.snap.Redesigned || !c.snap.SendEnabled {
		if err := c.tab.run(ctx, &p.found, "describeComposer"); err != nil {
			return err
		}
	}
	return c.tab.run(ctx, nil, "notePress")
}

func (p *presser) countPress() {
	if p.lastAt = time.Now(); p.presses == 0 {
		p.firstAt = p.lastAt
	}
	p.presses++
}

func (p *presser) click(ctx context.Context, at *page.Point) (bool, error) {
	if at == nil {
		return false, nil
	}
	if err := p.beforePress(ctx); err != nil {
		return false, err
	}
	if err := p.c.tab.mouseDown(ctx, *at); err != nil {
		return false, err
	}
	p.countPress()
	landed, err := p.c.tab.mouseUp(ctx, *at)
	if !landed {
		p.presses--
	}
	return landed, err
}

func (p *presser) clickLikelySend(ctx context.Context) (bool, error) {
	c := p.c
	if p.earlier != byLikelySend {
		if err := c.retestControls(ctx); err != nil {
			return false, err
		}
	}
	at := cmp.Or(c.snap.SendAt, c.snap.LikelySendAt)
	if at == nil || !c.holdsPrompt() {
		return false, errNotApplicable
	}
	return p.click(ctx, at)
}

// retestControls writes the text anew, so that a control that only mounted late is not taken to have come with it.
func (c *composer) retestControls(ctx context.Context) error {
	if err := c.rewriteText(ctx); err != nil {
		return err
	}
	// All of the controls must have had time to react, or the first would look like the only one.
	_, err := c.waitFor(ctx, c.env.waits().Text.Duration(), func() bool { return c.snap.SendEnabled })
	return err
}

// keyPress presses a key in the real editor only.
func (p *presser) keyPress(k key) func(context.Context) (bool, error) {
	return func(ctx context.Context) (focused bool, err error) {
		if err := p.beforePress(ctx); err != nil {
			return false, err
		}
		if err := p.c.tab.run(ctx, &focused, "focusEditor"); err != nil || !focused {
			return false, err
		}
		p.countPress()
		return true, p.c.tab.pressKey(ctx, k)
	}
}

// brokeLine reports whether the last press has added a line to the text, in place of sending it.
func (p *presser) brokeLine() bool {
	now := p.c.snap.Draft
	return len(now) == len(p.draft)+1 && strings.ReplaceAll(now, "\n", "") == strings.ReplaceAll(p.draft, "\n", "")
}

func (p *presser) removeLineBreak(ctx context.Context) error {
	c := p.c
	err := c.asDaemonTyping(ctx, func() error { return c.tab.pressKey(ctx, backspaceKey) })
	if err != nil {
		return err
	}
	if removed, err := c.waitFor(ctx, c.env.waits().Text.Duration(), func() bool { return c.snap.Draft == p.draft }); removed || err != nil {
		return err
	}
	return c.rewriteText(ctx)
}
