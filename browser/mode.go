package browser

import (
	"context"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// controlsWait leaves time to say what did not mount before the step's own deadline.
func (c *composer) controlsWait() time.Duration {
	return min(c.env.waits().Controls.Duration(), c.env.config.PageTimeout/3)
}

// proveTemporary requires the page itself to show that a new chat is temporary.
func (c *composer) proveTemporary(ctx context.Context) error {
	proved := func() bool { return c.snap.Controls.Temporary && !c.snap.Controls.TemporaryIntro }
	if !c.draft.Options.Temporary || c.place.ConversationID != "" || proved() {
		return nil
	}
	return c.reach(ctx, step{
		goal: "open a temporary chat", code: errcode.TemporaryUnproven,
		methods: []method{{"its address", func(ctx context.Context) (bool, error) {
			return c.until(ctx, min(c.env.waits().ModeSwitch.Duration(), c.controlsWait()), func() (_ bool, err error) {
				if c.snap.Controls.TemporaryIntro {
					_, err = c.tab.clickFound(ctx, "locateControl", "intro", "")
				}
				return proved(), err
			})
		}}},
		problem: func() string { return "the page does not show that the chat is temporary" },
	})
}

// chooseMode sets a new chat's Chat/Work switch. One that has not mounted yet
// proves nothing, so it is waited for, and longer on an account that is known to have one.
func (c *composer) chooseMode(ctx context.Context) error {
	if c.place.ConversationID != "" {
		return nil
	}
	mode, plain := c.draft.Options.Mode, c.place.GizmoID == "" && !c.snap.Controls.Temporary
	wait := c.controlsWait()
	if mode != turn.ModeWork && (!plain || !c.env.learned.modeSwitch.Load()) {
		wait = min(wait, c.env.waits().ModeSwitch.Duration())
	}
	if wait -= time.Since(c.tab.document().editorAt); c.snap.Mode == "" && wait > 0 {
		if err := c.attempt(ctx, step{goal: "find the Chat/Work switch"}, func(ctx context.Context) error {
			_, err := c.waitFor(ctx, wait, func() bool { return c.snap.Mode != "" })
			return err
		}); err != nil {
			return err
		}
	}
	if plain {
		c.env.learned.modeSwitch.Store(c.snap.Mode != "")
	}
	switch {
	case c.snap.Mode == mode || c.snap.Mode == "" && mode == turn.ModeChat:
		return nil
	case c.snap.Mode == "":
		return errcode.Invalid("mode", "the page has no Chat/Work switch here, so Work cannot be chosen")
	}
	return c.attempt(ctx, step{goal: "change to " + mode + " mode"}, func(ctx context.Context) error {
		changed, err := c.until(ctx, c.controlsWait()/2, func() (bool, error) {
			if c.snap.Mode == mode {
				return c.snap.Editors == 1, nil
			}
			_, err := c.tab.clickFound(ctx, "locate", mode)
			return false, err
		})
		if err == nil && !changed {
			return &controlError{"stays in " + c.snap.Mode + " mode"}
		}
		return err
	})
}
