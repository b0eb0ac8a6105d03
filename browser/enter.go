package browser

import (
	"context"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

// errColdLoad means that a project's or a GPT's home came up as the app's error
// screen. On some accounts it always does, and only a way in from another page works.
var errColdLoad = bridge.CodeNavigation.Errorf("the site shows its error screen in place of the project or GPT")

// enterFromHome reaches the leased project or GPT by way of the site's home page.
func (h *hand) enterFromHome(ctx context.Context, query string) error {
	if err := h.load(ctx, page.Path("", "")); err != nil {
		return err
	}
	h.with(func(doc *document) { doc.query = query })
	path := page.Path("", h.place.GizmoID)
	// The picker mounts last. Until then the page can still change as an arrival would change it.
	_, err := h.until(ctx, h.mountGrace(), func() (bool, error) { return h.facts.Editors == 1 && h.picker().Trigger.Ready, nil })
	if err == nil {
		err = h.run(ctx, nil, "enterFromWithin", h.place.GizmoID, path+query)
	}
	if err != nil {
		return err
	}
	entered, err := h.until(ctx, h.mountGrace(), func() (entered bool, err error) {
		err = h.run(ctx, &entered, "hasEntered")
		return entered && h.isAt(h.routeOf(h.facts)), err
	})
	if err == nil && !entered {
		h.close()
		return bridge.CodeNavigation.Errorf("the site shows an error for %s, and would not go there from its home page either", path)
	}
	return err
}
