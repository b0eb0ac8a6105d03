package browser

import (
	"context"
	"slices"
	"strings"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// wantedTool is a row of the plus menu: one of the site's tools by its key, or an app by its name.
type wantedTool struct{ param, key, app string }

func (w wantedTool) is(row page.ToolRow) bool {
	return row.Tool == w.key && (w.key != "" || strings.EqualFold(row.Label, strings.TrimSpace(w.app)))
}

func wantedTools(options turn.Options) (tools []wantedTool) {
	switch {
	case options.WebSearch:
		tools = append(tools, wantedTool{param: "web_search", key: "webSearch"})
	case options.DeepResearch:
		tools = append(tools, wantedTool{param: "deep_research", key: "deepResearch"})
	case options.Image:
		tools = append(tools, wantedTool{param: "image", key: "image"})
	}
	for i, app := range options.Apps {
		if !slices.ContainsFunc(options.Apps[:i], func(earlier string) bool { return strings.EqualFold(earlier, app) }) {
			tools = append(tools, wantedTool{param: "apps", app: app})
		}
	}
	return tools
}

func addTools(ctx context.Context, c *composer) error {
	for _, tool := range wantedTools(c.draft.Options) {
		if err := c.attempt(ctx, step{goal: "add " + tool.param}, func(ctx context.Context) error { return tool.add(ctx, c) }); err != nil {
			return err
		}
		// A pill can bring a space with it.
		c.text.shown, c.text.pills = c.snap.Draft, c.snap.Controls.Pills
		if !c.holdsText() {
			return engine.ErrPageChanged
		}
	}
	return nil
}

func (w wantedTool) add(ctx context.Context, c *composer) error {
	m := &menu{c: c}
	if err := c.expect(ctx, c.controlsWait(), "has no menu of tools", func() bool { return c.snap.Controls.Plus }); err != nil {
		return err
	}
	added := func() bool { return c.snap.Controls.Pills > c.text.pills && len(c.snap.Controls.Tools) == 0 }
	if added() {
		// The first try worked late.
		return nil
	}
	if len(c.snap.Controls.Tools) == 0 {
		if err := m.click(ctx, "plus", ""); err != nil {
			return err
		}
	}
	// Apps are listed a moment after the site's own tools.
	listed, err := c.waitFor(ctx, c.menuWait(), func() bool { return slices.ContainsFunc(c.snap.Controls.Tools, w.is) })
	if err != nil {
		return err
	}
	rows := c.snap.Controls.Tools
	if len(rows) == 0 {
		return &controlError{"did not open its menu of tools"}
	}
	if !listed || rows[slices.IndexFunc(rows, w.is)].Disabled {
		if err := c.tab.pressKey(ctx, escapeKey); err != nil {
			return err
		}
		return w.refusal("is not offered", rows)
	}
	if err := m.click(ctx, "tool", rows[slices.IndexFunc(rows, w.is)].Label); err != nil {
		return err
	}
	if ok, err := c.waitFor(ctx, c.menuWait(), added); err != nil {
		return err
	} else if !ok {
		c.tab.outdate()
		return w.refusal("was chosen, but did not appear in the composer", rows)
	}
	return m.awaitFade(ctx)
}

func (w wantedTool) refusal(problem string, rows []page.ToolRow) error {
	name, offered := w.param, []string{}
	if w.key == "" {
		name = "the app " + w.app
	}
	for _, row := range rows {
		if !row.Disabled {
			offered = append(offered, row.Label)
		}
	}
	err := errcode.ToolUnavailable.Errorf("%.100s %s; the page's menu has %q", name, problem, offered)
	err.Param = w.param
	return err
}
