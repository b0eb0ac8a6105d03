package browser

import (
	"context"
	"reflect"
	"slices"
	"time"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

const (
	// The picker and the file inputs can mount this long after the editor.
	controlsGrace = 18 * time.Second
	// A menu answers a click or a key within this.
	menuGrace = 3 * time.Second

	leftKeyCode, rightKeyCode = 37, 39
)

// hand works the composer's controls, and keeps the last facts that it saw.
type hand struct {
	*tab
	facts *page.Facts
}

func (h *hand) picker() *page.Picker { return &h.facts.Controls.Picker }

// mountGrace leaves time to say what did not mount before the page's own deadline.
func (h *hand) mountGrace() time.Duration { return min(controlsGrace, h.browser.config.PageTimeout/3) }

// until waits for a condition. An obstacle outranks it: a dialog that covers a
// menu is no fault of the menu's.
func (h *hand) until(ctx context.Context, grace time.Duration, condition func() (bool, error)) (met bool, err error) {
	_, met, err = h.awaitAtMost(ctx, grace, func(facts *page.Facts) (bool, error) {
		h.facts = facts
		if err := h.obstacle(ctx, facts); err != nil {
			return false, err
		}
		return condition()
	})
	return met, err
}

// expect is until for what must come. problem completes "the page …".
func (h *hand) expect(ctx context.Context, grace time.Duration, problem string, condition func() bool) error {
	met, err := h.until(ctx, grace, func() (bool, error) { return condition(), nil })
	if err == nil && !met {
		h.outdate()
		return bridge.CodePageUnusable.Errorf("the page %s", problem)
	}
	return err
}

// press clicks a control that locateControl knows, once nothing covers it.
func (h *hand) press(ctx context.Context, kind, label string) error {
	landed, err := h.until(ctx, menuGrace, func() (bool, error) {
		var at *page.Point
		if err := h.run(ctx, &at, "locateControl", kind, label); err != nil || at == nil {
			return false, err
		}
		return h.click(ctx, *at)
	})
	if err == nil && !landed {
		h.outdate()
		return bridge.CodePageUnusable.Errorf("the page's %s control %q is missing or covered", kind, label)
	}
	return err
}

// pressInPicker presses an item, and gives the menu time to change.
func (h *hand) pressInPicker(ctx context.Context, kind, label string) error {
	before := *h.picker()
	if err := h.press(ctx, kind, label); err != nil {
		return err
	}
	_, err := h.until(ctx, menuGrace, func() (bool, error) { return !reflect.DeepEqual(before, *h.picker()), nil })
	return err
}

func (h *hand) openPicker(ctx context.Context) error {
	if h.picker().Open {
		return nil
	}
	if err := h.awaitFade(ctx); err != nil {
		return err
	}
	if err := h.press(ctx, "picker", ""); err != nil {
		return err
	}
	return h.expect(ctx, menuGrace, "did not open its model picker", func() bool {
		picker := h.picker()
		return picker.Open && (picker.Slider != nil || len(picker.Rows)+len(picker.Doors) > 0)
	})
}

func (h *hand) closePicker(ctx context.Context) error {
	// One Escape may close only a tooltip or a submenu.
	const layers = 3
	for layer := 0; h.picker().Open && layer < layers; layer++ {
		if err := h.run(ctx, nil, "focusPicker", "menu"); err != nil {
			return err
		}
		if err := h.pressKey(ctx, "Escape", escapeKeyCode); err != nil {
			return err
		}
		if _, err := h.until(ctx, menuGrace/layers, func() (bool, error) { return !h.picker().Open, nil }); err != nil {
			return err
		}
	}
	if err := h.expect(ctx, 0, "did not close its model picker", func() bool { return !h.picker().Open }); err != nil {
		return err
	}
	return h.awaitFade(ctx)
}

// awaitFade lets a closed menu go, since it hands the focus back only then.
func (h *hand) awaitFade(ctx context.Context) error {
	_, err := h.until(ctx, menuGrace, func() (bool, error) {
		if !h.picker().Fading {
			return true, nil
		}
		return false, h.run(ctx, nil, "finishMenuAnimations")
	})
	return err
}

// reveal opens the picker and tries its doors, until it shows what is wanted.
func (h *hand) reveal(ctx context.Context, wanted func(*page.Picker) bool) (bool, error) {
	var tried []string
	for {
		if err := h.openPicker(ctx); err != nil || wanted(h.picker()) {
			return err == nil, err
		}
		doors := h.picker().Doors
		next := slices.IndexFunc(doors, func(door string) bool { return !slices.Contains(tried, door) })
		if next < 0 {
			return false, nil
		}
		tried = append(tried, doors[next])
		if err := h.pressInPicker(ctx, "door", doors[next]); err != nil {
			return false, err
		}
	}
}

func (h *hand) revealRow(ctx context.Context, label string) (bool, error) {
	return h.reveal(ctx, func(picker *page.Picker) bool {
		return slices.ContainsFunc(picker.Rows, func(row page.Row) bool { return row.Label == label && row.InFront })
	})
}

func (h *hand) pressRow(ctx context.Context, label string) error {
	if _, err := h.revealRow(ctx, label); err != nil {
		return err
	}
	return h.pressInPicker(ctx, "row", label)
}

// slide moves the slider by one position, and reports whether it went.
func (h *hand) slide(ctx context.Context, step int) (bool, error) {
	inFront, err := h.reveal(ctx, func(picker *page.Picker) bool { return picker.Slider != nil && picker.Slider.InFront })
	if !inFront {
		return false, err
	}
	slider := h.picker().Slider
	to := slider.At + step
	if to < 0 || to >= slider.Count || slices.Contains(slider.Locked, to) {
		return false, nil
	}
	key, code := "ArrowRight", rightKeyCode
	if step < 0 {
		key, code = "ArrowLeft", leftKeyCode
	}
	if err := h.run(ctx, nil, "focusPicker", "slider"); err != nil {
		return false, err
	}
	if err := h.pressKey(ctx, key, code); err != nil {
		return false, err
	}
	arrived := func() bool { return h.picker().Slider != nil && h.picker().Slider.At == to }
	// The label can follow the thumb by a moment.
	_, err = h.until(ctx, menuGrace, func() (bool, error) {
		return arrived() && (h.picker().Slider.Label != slider.Label || slider.Label == ""), nil
	})
	return err == nil && arrived(), err
}
