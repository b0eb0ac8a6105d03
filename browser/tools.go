package browser

import (
	"context"
	"slices"
	"strings"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/chatgpt"
)

// wantedTool is a row of the plus menu: one of the site's tools by its key, or an app by its name.
type wantedTool struct{ param, key, app string }

func (w wantedTool) is(row page.ToolRow) bool {
	return row.Tool == w.key && (w.key != "" || strings.EqualFold(row.Label, strings.TrimSpace(w.app)))
}

func wantedTools(options bridge.Options) (tools []wantedTool) {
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

// addTools comes after the text, since writing it would replace their pills.
func (h *hand) addTools(ctx context.Context, draft bridge.Draft) error {
	for _, tool := range wantedTools(draft.Options) {
		if err := h.addTool(ctx, tool); err != nil {
			return err
		}
		// A pill can bring a space with it.
		if chatgpt.ComparePrompt(draft.Text, h.facts.Draft) == chatgpt.PromptDiffers {
			return bridge.ErrPageChanged
		}
		h.with(func(doc *document) { doc.shown, doc.setUp.pills = h.facts.Draft, h.facts.Controls.Pills })
	}
	return nil
}

func (h *hand) addTool(ctx context.Context, tool wantedTool) error {
	if err := h.expect(ctx, h.mountGrace(), "has no menu of tools", func() bool { return h.facts.Controls.Plus }); err != nil {
		return err
	}
	pills := h.facts.Controls.Pills
	if err := h.press(ctx, "plus", ""); err != nil {
		return err
	}
	// Apps are listed a moment after the site's own tools.
	listed, err := h.until(ctx, menuGrace, func() (bool, error) { return slices.ContainsFunc(h.facts.Controls.Tools, tool.is), nil })
	if err != nil {
		return err
	}
	rows := h.facts.Controls.Tools
	if !listed || rows[slices.IndexFunc(rows, tool.is)].Disabled {
		if err := h.pressKey(ctx, "Escape", escapeKeyCode); err != nil {
			return err
		}
		return tool.refusal("is not offered", rows)
	}
	if err := h.press(ctx, "tool", rows[slices.IndexFunc(rows, tool.is)].Label); err != nil {
		return err
	}
	added, err := h.until(ctx, menuGrace, func() (bool, error) {
		return h.facts.Controls.Pills > pills && len(h.facts.Controls.Tools) == 0, nil
	})
	if err != nil {
		return err
	}
	if !added {
		h.outdate()
		return tool.refusal("was chosen, but did not appear in the composer", rows)
	}
	return h.awaitFade(ctx)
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
	err := bridge.CodeToolUnavailable.Errorf("%.100s %s; the page's menu has %q", name, problem, offered)
	err.Param = w.param
	return err
}
