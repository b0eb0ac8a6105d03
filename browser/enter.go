package browser

import (
	"context"
	"time"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
)

// enterFromWithin reaches a new chat by the app's own navigation, where loading its address does not.
func (o pageOpener) enterFromWithin(ctx context.Context) error {
	c := o.c
	if c.place.GizmoID != "" {
		return o.enterGizmo(ctx)
	}
	enter := func(act func(context.Context) (bool, error)) func(context.Context) (bool, error) {
		return func(ctx context.Context) (bool, error) {
			if acted, err := act(ctx); !acted || err != nil {
				return false, err
			}
			// An app that only changed the address would still show the old chat's turns.
			entered, err := c.waitFor(ctx, c.menuWait(), func() bool { return c.isAtPlace() && c.snap.LastPromptID == "" })
			// The button may be a plain link, and then the page that it has loaded is ours too.
			c.tab.with(func(doc *document) {
				if doc.loadedAt.IsZero() {
					doc.loadedAt, doc.checkedAt = time.Now(), time.Now()
				}
			})
			return entered, err
		}
	}
	if _, err := c.waitFor(ctx, c.env.scaled(c.env.waits().Editor), func() bool { return c.snap.Editors == 1 || c.snap.StandIn }); err != nil {
		return err
	}
	return c.reach(ctx, step{
		goal: "open a new chat", code: errcode.NavigationFailed,
		methods: []method{{"its New chat button", enter(func(ctx context.Context) (bool, error) {
			// That button leaves a temporary chat, and drops the choice of model.
			if c.query() != "" {
				return false, nil
			}
			return c.tab.clickFound(ctx, "locate", "newChat")
		})}, {"changing the address", enter(func(ctx context.Context) (bool, error) {
			return true, c.tab.run(ctx, nil, "pushAddress", page.Path("", "")+c.query())
		})}},
		problem: func() string { return "the home page opens an earlier chat" },
	})
}

// enterGizmo reaches a project or a GPT by way of the home page. On some accounts only that works.
func (o pageOpener) enterGizmo(ctx context.Context) error {
	c, path := o.c, page.Path("", o.c.place.GizmoID)
	home := newComposer(c.tab, engine.Destination{}, c.cookies)
	if err := home.load(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*c.env.config.PageTimeout, errcode.NavigationFailed.Errorf("the site shows an error for %s", path))
	defer cancel()
	if err := (pageOpener{home}).awaitEditor(ctx); err != nil {
		return err
	}
	c.tab.with(func(doc *document) { doc.query = c.query() })
	// The picker mounts last. Until then the page can still change in the way that entering would change it.
	_, err := c.waitFor(ctx, c.controlsWait(), func() bool { return c.snap.Controls.Picker.Trigger.Ready })
	if err == nil {
		err = c.tab.run(ctx, nil, "enterFromWithin", c.place.GizmoID, path+c.query())
	}
	if err != nil {
		return err
	}
	entered, err := c.until(ctx, c.controlsWait(), func() (entered bool, err error) {
		err = c.tab.run(ctx, &entered, "hasEntered")
		return entered && c.isAtPlace(), err
	})
	if err == nil && !entered {
		c.tab.close()
		return errcode.NavigationFailed.Errorf("the site shows an error for %s, and would not go there from its home page either", path)
	}
	return err
}
