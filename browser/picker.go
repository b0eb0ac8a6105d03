package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

// The site sometimes takes a choice back as the menu closes.
const pickRounds = 3

// accountChoice orders the tabs' use of the picker, whose state the site keeps for the whole account.
type accountChoice struct {
	sync.Mutex
	changes int
	last    string
}

// picked is what a page's picker was last seen to hold.
type picked struct {
	name    string
	trigger page.Trigger
	changes int
}

// picking is one visit to the picker.
type picking struct {
	*hand
	choice bridge.Choice
	// family is the checked row's, and bars are what shows against its stops.
	family *bridge.Family
	bars   map[int]bridge.Bar
	// wasRow and wasAt are the person's choice, to put back after a failure.
	wasRow             string
	wasAt              int
	hasSlider, changed bool
	seen               []string
}

// pick sets the picker, and opens it only if the page is not known to be right.
// It needs the lock on the account's choice.
func (h *hand) pick(ctx context.Context, draft bridge.Draft) error {
	choice, account := draft.Choice, &h.browser.choice
	was, trigger := h.document().picked, h.picker().Trigger
	undisturbed := was.changes == account.changes || account.last == choice.Name
	showsTier := func(s bridge.Setting) bool { return len(s.Family.Names) == 0 && s.Stop().Tier == triggerTier(trigger) }
	if was.name == choice.Name && was.trigger == trigger && undisturbed || undisturbed && slices.ContainsFunc(choice.Settings, showsTier) {
		return nil
	}
	p := &picking{hand: h, choice: choice, wasAt: unknownStop}
	err := p.settle(ctx)
	if p.changed {
		account.changes++
		account.last = ""
	}
	if p.family != nil && len(p.family.Names) > 0 {
		draft.SawPicker(p.family, p.bars)
	}
	if bridge.CodeModelUnavailable.Is(err) || bridge.CodeModelAllowance.Is(err) {
		if undoErr := errors.Join(p.putBack(ctx), h.closePicker(ctx)); undoErr != nil {
			h.browser.log.Warn().Err(undoErr).Msg("the picker could not be put back as it was")
			h.outdate()
		}
	} else if err != nil && h.picker().Open {
		h.outdate()
	}
	if err != nil {
		return err
	}
	if p.changed {
		account.last = choice.Name
	}
	h.with(func(doc *document) { doc.picked = picked{choice.Name, h.picker().Trigger, account.changes} })
	return nil
}

// settle ends with a round that finds the picker right and leaves it so.
func (p *picking) settle(ctx context.Context) error {
	if p.picker().Trigger.Pressed != "" {
		return p.setThinkPill(ctx)
	}
	changed := false
	defer func() { p.changed = p.changed || changed }()
	for range pickRounds {
		p.changed = false
		settings, err := p.setFamily(ctx)
		if err == nil {
			err = p.setStop(ctx, settings)
		}
		if err == nil {
			err = p.closePicker(ctx)
		}
		if err != nil || !p.changed {
			return err
		}
		changed = true
	}
	return p.unavailable("the site took the choice back each time that the picker closed")
}

// setThinkPill is for the accounts whose only choice is to think or not. The gate confirms the rest.
func (p *picking) setThinkPill(ctx context.Context) error {
	want := fmt.Sprint(p.choice.Settings[0].Stop().Tier != bridge.TierInstant)
	if p.choice.Settings[0].Stop().Tier == bridge.TierPro {
		p.seen = []string{p.picker().Trigger.Text}
		return p.unavailable("the page has no picker")
	}
	if p.picker().Trigger.Pressed == want {
		return nil
	}
	if err := p.press(ctx, "picker", ""); err != nil {
		return err
	}
	return p.expect(ctx, menuGrace, "did not switch its Think pill", func() bool { return p.picker().Trigger.Pressed == want })
}

// setFamily checks a row that has the choice, and returns the settings in it.
func (p *picking) setFamily(ctx context.Context) ([]bridge.Setting, error) {
	if err := p.openPicker(ctx); err != nil {
		return nil, err
	}
	if slider := p.picker().Slider; slider != nil && !p.hasSlider {
		p.hasSlider, p.wasAt = true, slider.At
	}
	if _, err := p.reveal(ctx, hasModelRows); err != nil {
		return nil, err
	}
	rows := modelRows(p.picker())
	for _, row := range rows {
		p.see(row.Label)
		if row.Checked {
			p.wasRow = cmp.Or(p.wasRow, row.Label)
		}
	}
	best, row, found := p.bestRow(rows)
	if !found {
		return nil, p.unavailable("the picker has no row for it")
	}
	if row.Label != "" && !row.Checked {
		p.changed = true
		if err := p.pressRow(ctx, row.Label); err != nil {
			return nil, err
		}
	}
	if best != p.family {
		p.family, p.bars = best, map[int]bridge.Bar{}
	}
	return slices.DeleteFunc(slices.Clone(p.choice.Settings), func(s bridge.Setting) bool { return s.Family != best }), nil
}

// bestRow prefers the row that is checked. With no row, the model is left as it is for the gate to judge.
func (p *picking) bestRow(rows []page.Row) (*bridge.Family, page.Row, bool) {
	for _, mustBeChecked := range []bool{true, p.choice.AnyModel} {
		for _, setting := range p.choice.Settings {
			if row, found := rowOf(setting.Family, rows); found && !row.Disabled && (row.Checked || !mustBeChecked) {
				return setting.Family, row, true
			}
		}
	}
	first := p.choice.Settings[0].Family
	return first, page.Row{}, len(rows) == 0 || len(first.Names) == 0
}

func (p *picking) setStop(ctx context.Context, settings []bridge.Setting) error {
	if err := p.showStops(ctx); err != nil {
		return err
	}
	noteBars(p.family, p.picker(), p.bars)
	if now := p.current(); slices.ContainsFunc(settings, func(s bridge.Setting) bool { return s.At == now }) {
		return nil
	}
	if open := slices.IndexFunc(settings, func(s bridge.Setting) bool { return p.bars[s.At].Status == "" }); open >= 0 {
		move := p.pressStop
		if p.hasSlider {
			move = p.slideTo
		}
		if there, err := move(ctx, settings[open].At); there || err != nil {
			return err
		}
	}
	return p.explainBar(ctx, settings[0].At)
}

// showStops brings up the slider, which layout B drops on the way to its
// models, or else the rows that stand for it.
func (p *picking) showStops(ctx context.Context) error {
	if p.hasSlider && p.picker().Slider == nil {
		if err := p.closePicker(ctx); err != nil {
			return err
		}
	}
	_, err := p.reveal(ctx, func(picker *page.Picker) bool { return picker.Slider != nil || len(tierRows(picker)) > 0 })
	return err
}

func (p *picking) current() int {
	if slider := p.picker().Slider; slider != nil {
		p.see(slider.Label)
	}
	return currentStop(p.family, p.picker(), p.bars)
}

func (p *picking) see(label string) {
	if label != "" && !slices.Contains(p.seen, label) {
		p.seen = append(p.seen, label)
	}
}

// slideTo reads the slider after every step, since a position does not name a tier.
func (p *picking) slideTo(ctx context.Context, want int) (bool, error) {
	steps := []int{-1, 1}
	if now := p.current(); now != unknownStop {
		steps = []int{cmp.Compare(want, now)}
	}
	for _, step := range steps {
		for {
			moved, err := p.slide(ctx, step)
			if err != nil {
				return false, err
			}
			if !moved {
				break
			}
			p.changed = true
			if p.current() == want {
				return true, nil
			}
		}
	}
	return false, nil
}

func (p *picking) pressStop(ctx context.Context, want int) (bool, error) {
	rows := tierRows(p.picker())
	for index, row := range rows {
		p.see(row.Label)
		if stopOfRow(p.family, rows, index) == want && !row.Disabled {
			p.changed = true
			return true, p.pressRow(ctx, row.Label)
		}
	}
	return false, nil
}

// explainBar says why a stop could not be reached.
func (p *picking) explainBar(ctx context.Context, want int) error {
	if p.bars[want].Status == bridge.Locked {
		return p.unavailable("it is locked on this account's plan")
	}
	slider := p.picker().Slider
	if _, err := p.reveal(ctx, func(picker *page.Picker) bool { return len(tierRows(picker)) > 0 }); err != nil {
		return err
	}
	rows := tierRows(p.picker())
	for index, row := range rows {
		if !row.Disabled || stopOfRow(p.family, rows, index) != want {
			continue
		}
		notice, err := p.resetNotice(ctx, row.Label)
		if err != nil {
			return err
		}
		// Layout B disables a locked tier's row too.
		if notice != "" || slider == nil || len(slider.Locked) == 0 {
			p.bars[want] = bridge.Bar{Status: bridge.UsedUp, Notice: notice}
			return bridge.CodeModelAllowance.Errorf("%s is used up; the site says: %s", p.choice.Name, cmp.Or(notice, "nothing of when it resets"))
		}
	}
	if slider != nil && len(slider.Locked) > 0 {
		return p.unavailable("it is not among the efforts that this account's plan unlocks")
	}
	return p.unavailable("its effort could not be found in the picker")
}

func (p *picking) resetNotice(ctx context.Context, label string) (string, error) {
	if _, err := p.revealRow(ctx, label); err != nil {
		return "", err
	}
	if err := p.run(ctx, nil, "pointAtRow", label); err != nil {
		return "", err
	}
	_, err := p.until(ctx, menuGrace, func() (bool, error) { return p.picker().Tooltip != "", nil })
	return p.picker().Tooltip, err
}

func (p *picking) unavailable(reason string) error {
	message := fmt.Sprintf("%s cannot be had: %s; the picker showed %s", p.choice.Name, reason, strings.Join(p.seen, ", "))
	if p.family != nil && len(p.family.Names) > 0 {
		var tiers []string
		for at, stop := range p.family.Stops {
			if !stop.Locked && p.bars[at].Status == "" {
				tiers = append(tiers, string(stop.Tier))
			}
		}
		message += "; the account lists the efforts " + strings.Join(tiers, ", ")
	}
	err := bridge.CodeModelUnavailable.Errorf("%s", message)
	err.Param = "model"
	return err
}

// putBack undoes a failed visit, since the site would keep it as the person's choice.
func (p *picking) putBack(ctx context.Context) error {
	if !p.changed {
		return nil
	}
	if _, err := p.reveal(ctx, hasModelRows); err != nil {
		return err
	}
	if slices.ContainsFunc(p.picker().Rows, func(row page.Row) bool { return row.Label == p.wasRow && !row.Checked }) {
		if err := p.pressRow(ctx, p.wasRow); err != nil {
			return err
		}
	}
	err := p.showStops(ctx)
	for moved := err == nil; moved && p.picker().Slider != nil && p.picker().Slider.At != p.wasAt; {
		moved, err = p.slide(ctx, cmp.Compare(p.wasAt, p.picker().Slider.At))
	}
	return err
}
