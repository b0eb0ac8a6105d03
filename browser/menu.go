package browser

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"chatgpt-web2api/browser/internal/page"
)

// menu opens, searches and closes the model picker during one visit.
type menu struct {
	c *composer
	// models are the model rows that any of its views has shown.
	models []page.Row
	// hasSlider: one of its views has shown a slider.
	hasSlider bool
	// beforeChange, if set, is called before each change.
	beforeChange func(context.Context) error
}

// pickerPosition is what the picker is set to, in the page's own labels.
type pickerPosition struct {
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
	// SliderAt only tells which way to move the slider, unless that has no labels.
	SliderAt int `json:"slider_at,omitempty"`
	// Pressed is the state of a Think pill.
	Pressed string `json:"pressed,omitempty"`
}

func (p pickerPosition) equal(other pickerPosition) bool {
	return p.Model == other.Model && p.Effort == other.Effort && p.Pressed == other.Pressed && (p.Effort != "" || p.SliderAt == other.SliderAt)
}

func (c *composer) menuWait() time.Duration { return c.env.waits().Menu.Duration() }

func (m *menu) picker() *page.Picker { return &m.c.snap.Controls.Picker }

// inPicker runs work on the picker as a step, and closes the picker afterwards.
func (c *composer) inPicker(ctx context.Context, goal string, work func(context.Context, *menu) error) error {
	// Reading the user's choice can take a page load in another tab.
	return c.attempt(ctx, step{goal: goal, plainGoal: "use the model picker", timeout: 3 * c.env.config.PageTimeout}, func(ctx context.Context) error {
		m := &menu{c: c}
		if err := c.expect(ctx, c.controlsWait(), "shows no model picker", func() bool { return m.picker().Trigger.Ready }); err != nil {
			return err
		}
		err := work(ctx, m)
		if closeErr := m.close(ctx); closeErr != nil {
			c.tab.outdate()
			return cmp.Or(err, closeErr)
		}
		return err
	})
}

// click clicks a control that locateControl knows, once nothing covers it.
func (m *menu) click(ctx context.Context, kind, label string) error {
	landed, err := m.c.until(ctx, m.c.menuWait(), func() (bool, error) { return m.c.tab.clickFound(ctx, "locateControl", kind, label) })
	if err == nil && !landed {
		return &controlError{"hides or covers its " + kind + " control " + label}
	}
	return err
}

// pressOn presses a key on a part that focusPicker knows.
func (m *menu) pressOn(ctx context.Context, part, label string, k key) error {
	var focused bool
	if err := m.c.tab.run(ctx, &focused, "focusPicker", part, label); err != nil || !focused && k != escapeKey {
		return err
	}
	return m.c.tab.pressKey(ctx, k)
}

// changes does something in the menu, and reports whether the menu then changed.
func (m *menu) changes(ctx context.Context, act func() error) (bool, error) {
	before := *m.picker()
	if err := act(); err != nil {
		return false, err
	}
	return m.c.waitFor(ctx, m.c.menuWait(), func() bool { return !reflect.DeepEqual(before, *m.picker()) })
}

func (m *menu) noteChange(ctx context.Context) error {
	if m.beforeChange == nil {
		return nil
	}
	return m.beforeChange(ctx)
}

func (m *menu) isOpen() bool {
	picker := m.picker()
	return picker.Open && (picker.Slider != nil || len(picker.Rows)+len(picker.Submenus) > 0)
}

func (m *menu) open(ctx context.Context) error {
	for _, byKey := range []bool{false, true} {
		if m.isOpen() {
			break
		}
		err := m.awaitFade(ctx)
		switch {
		case err != nil || m.picker().Open:
		case byKey:
			err = m.pressOn(ctx, "trigger", "", enterKey)
		default:
			err = m.click(ctx, "picker", "")
		}
		if err == nil {
			_, err = m.c.waitFor(ctx, m.c.menuWait(), m.isOpen)
		}
		if err != nil {
			return err
		}
	}
	if !m.isOpen() {
		return &controlError{"did not open its model picker"}
	}
	m.hasSlider = m.hasSlider || m.picker().Slider != nil
	for _, row := range modelRows(m.picker()) {
		if at := slices.IndexFunc(m.models, func(known page.Row) bool { return known.Label == row.Label }); at >= 0 {
			m.models[at] = row
		} else {
			m.models = append(m.models, row)
		}
	}
	return nil
}

func (m *menu) close(ctx context.Context) error {
	// One Escape may close only a tooltip or a submenu.
	const layers = 4
	for layer := 0; m.picker().Open && layer < layers; layer++ {
		before := *m.picker()
		if err := m.pressOn(ctx, "menu", "", escapeKey); err != nil {
			return err
		}
		if _, err := m.c.waitFor(ctx, m.c.menuWait()/layers, func() bool { return !reflect.DeepEqual(before, *m.picker()) }); err != nil {
			return err
		}
	}
	if m.picker().Open {
		return &controlError{"did not close its model picker"}
	}
	return m.awaitFade(ctx)
}

// awaitFade waits for a closed menu to go, since it hands the focus back only then.
func (m *menu) awaitFade(ctx context.Context) error {
	if !m.picker().Fading {
		return nil
	}
	_, err := m.c.until(ctx, m.c.menuWait(), func() (bool, error) {
		if !m.picker().Fading {
			return true, nil
		}
		return false, m.c.tab.run(ctx, nil, "finishMenuAnimations")
	})
	return err
}

// search opens the picker and its submenus, innermost first, until it shows what is wanted.
// Some views have no way back, so a search that began in an open menu starts over once from the top.
func (m *menu) search(ctx context.Context, wanted func(*page.Picker) bool) (bool, error) {
	fromTop := !m.picker().Open
	var tried []string
	for {
		if err := m.open(ctx); err != nil || wanted(m.picker()) {
			return err == nil, err
		}
		submenus := m.picker().Submenus
		next := slices.IndexFunc(submenus, func(label string) bool { return !slices.Contains(tried, label) })
		var err error
		switch {
		case next >= 0:
			tried = append(tried, submenus[next])
			err = m.openSubmenu(ctx, submenus[next])
		case fromTop:
			return false, nil
		default:
			fromTop, tried = true, nil
			err = m.close(ctx)
		}
		if err != nil {
			return false, err
		}
	}
}

func (m *menu) openSubmenu(ctx context.Context, label string) error {
	opened, err := m.changes(ctx, func() error { return m.click(ctx, "submenu", label) })
	if !opened && err == nil {
		// Some submenus open only for a resting pointer or a key.
		_, err = m.changes(ctx, func() error { return m.pressOn(ctx, "submenu", label, rightKey) })
	}
	return err
}

func (m *menu) findRow(ctx context.Context, label string) (bool, error) {
	return m.search(ctx, func(picker *page.Picker) bool {
		return slices.ContainsFunc(picker.Rows, func(row page.Row) bool { return row.Label == label && row.InFront })
	})
}

func (m *menu) chooseRow(ctx context.Context, label string) error {
	if err := m.noteChange(ctx); err != nil {
		return err
	}
	if _, err := m.findRow(ctx, label); err != nil {
		return err
	}
	for i := range m.models {
		if slices.ContainsFunc(m.models, func(row page.Row) bool { return row.Label == label }) {
			m.models[i].Checked = m.models[i].Label == label
		}
	}
	_, err := m.changes(ctx, func() error { return m.click(ctx, "row", label) })
	return err
}

// checkedModel returns the label of the checked model row, or "" if the picker has none.
func (m *menu) checkedModel(ctx context.Context) (string, error) {
	isChecked := func(row page.Row) bool { return row.Checked }
	_, err := m.search(ctx, func(*page.Picker) bool { return slices.ContainsFunc(m.models, isChecked) })
	if at := slices.IndexFunc(m.models, isChecked); at >= 0 {
		return m.models[at].Label, err
	}
	return "", err
}

// showEfforts brings up the slider, or else the rows that stand for it.
func (m *menu) showEfforts(ctx context.Context) error {
	_, err := m.search(ctx, func(picker *page.Picker) bool {
		return picker.Slider != nil || !m.hasSlider && len(tierRows(picker)) > 0
	})
	if err == nil && m.picker().Slider == nil {
		_, err = m.search(ctx, func(picker *page.Picker) bool { return len(tierRows(picker)) > 0 })
	}
	return err
}

// slide moves the slider by one position, and reports whether it went.
func (m *menu) slide(ctx context.Context, by int) (bool, error) {
	inFront, err := m.search(ctx, func(picker *page.Picker) bool { return picker.Slider != nil && picker.Slider.InFront })
	if !inFront {
		return false, err
	}
	slider := m.picker().Slider
	to := slider.At + by
	if to < 0 || to >= slider.Count || slices.Contains(slider.Locked, to) {
		return false, nil
	}
	arrow := rightKey
	if by < 0 {
		arrow = leftKey
	}
	if err := m.noteChange(ctx); err != nil {
		return false, err
	}
	if err := m.pressOn(ctx, "slider", "", arrow); err != nil {
		return false, err
	}
	arrived := func() bool { return m.picker().Slider != nil && m.picker().Slider.At == to }
	// The label can follow the thumb by a moment.
	_, err = m.c.waitFor(ctx, m.c.menuWait(), func() bool { return arrived() && (m.picker().Slider.Label != slider.Label || slider.Label == "") })
	return err == nil && arrived(), err
}

// slideUntil moves the slider each given way in turn, reading it after every move, until it is there.
func (m *menu) slideUntil(ctx context.Context, ways []int, there func() bool) (bool, error) {
	for _, way := range ways {
		for moved := true; moved; {
			var err error
			if moved, err = m.slide(ctx, way); err != nil || moved && there() {
				return err == nil, err
			}
		}
	}
	return false, nil
}

func (m *menu) togglePill(ctx context.Context, pressed string) error {
	if m.picker().Trigger.Pressed == pressed {
		return nil
	}
	if err := m.noteChange(ctx); err != nil {
		return err
	}
	if err := m.click(ctx, "picker", ""); err != nil {
		return err
	}
	return m.c.expect(ctx, m.c.menuWait(), "did not switch its Think pill", func() bool { return m.picker().Trigger.Pressed == pressed })
}

// position reads what the picker is set to.
func (m *menu) position(ctx context.Context) (position pickerPosition, err error) {
	if position.Pressed = m.picker().Trigger.Pressed; position.Pressed != "" {
		return position, nil
	}
	if err := m.showEfforts(ctx); err != nil {
		return position, err
	}
	position.Effort, position.SliderAt = m.shownEffort()
	position.Model, err = m.checkedModel(ctx)
	return position, err
}

func (m *menu) shownEffort() (label string, sliderAt int) {
	if slider := m.picker().Slider; slider != nil {
		return slider.Label, slider.At
	}
	rows := tierRows(m.picker())
	if at := slices.IndexFunc(rows, func(row page.Row) bool { return row.Checked }); at >= 0 {
		return rows[at].Label, at
	}
	return "", 0
}

// moveTo sets the picker to a position that was read earlier.
func (m *menu) moveTo(ctx context.Context, want pickerPosition) error {
	if want.Pressed != "" {
		return m.togglePill(ctx, want.Pressed)
	}
	model, err := m.checkedModel(ctx)
	if err == nil && want.Model != "" && model != want.Model {
		err = m.chooseRow(ctx, want.Model)
	}
	if err == nil {
		err = m.showEfforts(ctx)
	}
	there := func() bool {
		now := want
		now.Effort, now.SliderAt = m.shownEffort()
		return now.equal(want)
	}
	if err != nil || there() {
		return err
	}
	if slider := m.picker().Slider; slider != nil {
		way := cmp.Or(cmp.Compare(want.SliderAt, slider.At), 1)
		if arrived, err := m.slideUntil(ctx, []int{way, -way}, there); arrived || err != nil {
			return err
		}
	}
	return m.chooseRow(ctx, want.Effort)
}
