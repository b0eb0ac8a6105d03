package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/turn"
)

// The site sometimes takes a choice back as the menu closes.
const pickRounds = 3

// modelPicker is one visit to the picker, to set it to a choice.
type modelPicker struct {
	c      *composer
	m      *menu
	choice models.Choice
	// inAddress: the address has asked for the model, so only the effort is set here.
	inAddress bool

	// family is the checked row's, and restrictions are what the picker shows against its levels.
	family       *models.Family
	restrictions map[int]models.Restriction
	// seen are the labels that the picker has shown, for the error.
	seen    []string
	changes int
}

func (p *modelPicker) pick(ctx context.Context) error {
	was, err := p.m.position(ctx)
	if err != nil {
		return err
	}
	account := &p.c.env.userChoice
	p.m.beforeChange = func(ctx context.Context) error {
		if p.changes++; p.changes > 1 {
			return nil
		}
		return account.beforeChange(ctx, p.c, &was)
	}
	err = p.settle(ctx)
	if p.family != nil && len(p.family.Names) > 0 {
		p.c.draft.OnPickerRead(p.family, p.restrictions)
	}
	if p.changes == 0 && !p.inAddress {
		return err
	}
	_, missing := errors.AsType[*notInPicker](err)
	if missing || errcode.ModelUnavailable.Is(err) || errcode.ModelAllowance.Is(err) {
		// The conversation must keep its model.
		if undoErr := errors.Join(p.m.moveTo(ctx, was), p.m.close(ctx)); undoErr != nil {
			p.c.env.log.Warn().Err(undoErr).Msg("the picker could not be put back as it was")
			p.c.tab.outdate()
		}
		return errors.Join(err, account.afterChange(was, ""))
	}
	if err != nil {
		return err
	}
	now, err := p.m.position(ctx)
	if err != nil {
		return err
	}
	return account.afterChange(now, p.choice.Name)
}

// settle ends with a round that finds the picker right and leaves it so.
func (p *modelPicker) settle(ctx context.Context) error {
	if len(p.choice.Settings) == 0 {
		return nil
	}
	if p.m.picker().Trigger.Pressed != "" {
		return p.setThinkPill(ctx)
	}
	for range pickRounds {
		before := p.changes
		if err := p.setModelAndEffort(ctx); err != nil || p.changes == before {
			return err
		}
		if err := p.m.close(ctx); err != nil {
			return err
		}
		p.m.models = nil
	}
	return p.unavailable("the site took the choice back each time that the picker closed")
}

// setThinkPill is for the accounts whose only choice is to think or not. The gate confirms the rest.
func (p *modelPicker) setThinkPill(ctx context.Context) error {
	tier := p.choice.Settings[0].Level().Tier
	if tier == turn.TierPro {
		p.seen = []string{p.m.picker().Trigger.Text}
		return p.unavailable("the page has no picker")
	}
	return p.m.togglePill(ctx, fmt.Sprint(tier != turn.TierInstant))
}

// setModelAndEffort tries each row that may have the choice, since one version can have two rows with different efforts.
func (p *modelPicker) setModelAndEffort(ctx context.Context) error {
	var lacking []string
	var lastErr error
	for {
		family, row, err := p.findRow(ctx, lacking)
		switch {
		case err != nil:
			return err
		case family == nil && lastErr != nil:
			return lastErr
		case family == nil:
			return &notInPicker{p.unavailable("the picker has no row for it")}
		case row.Label != "" && !row.Checked:
			if err := p.m.chooseRow(ctx, row.Label); err != nil {
				return err
			}
		}
		if p.c.model.row = row.Label; family != p.family || len(lacking) > 0 {
			p.family, p.restrictions = family, map[int]models.Restriction{}
		}
		lastErr = p.setEffort(ctx, slices.DeleteFunc(slices.Clone(p.choice.Settings), func(s models.Setting) bool { return s.Family != family }))
		if _, missing := errors.AsType[*notInPicker](lastErr); !missing || row.Label == "" {
			return lastErr
		}
		lacking = append(lacking, row.Label)
		p.c.model.wrongRows = append(p.c.model.wrongRows, row.Label)
	}
}

// findRow returns the best row that has not been ruled out. An empty row means that the checked one stays.
func (p *modelPicker) findRow(ctx context.Context, lacking []string) (*models.Family, page.Row, error) {
	if _, err := p.m.checkedModel(ctx); err != nil {
		return nil, page.Row{}, err
	}
	var family *models.Family
	var row page.Row
	_, err := p.m.search(ctx, func(*page.Picker) bool {
		var sure bool
		family, row, sure = p.bestRow()
		return sure || p.choice.AnyModel || p.inAddress || len(p.m.models) == 0
	})
	for _, model := range p.m.models {
		p.see(model.Label)
	}
	first := p.choice.Settings[0].Family
	if len(lacking) == 0 && (p.inAddress && !row.Checked || family == nil && (len(p.m.models) == 0 || len(first.Names) == 0)) {
		// With no rows to choose from, the effort alone has twice given the wrong model.
		if len(p.m.models) == 0 && p.c.model.retries > 1 && !p.inAddress {
			return nil, page.Row{}, err
		}
		return first, page.Row{}, err
	}
	return family, row, err
}

// bestRow prefers the row that worked last time, then one that is checked already.
func (p *modelPicker) bestRow() (family *models.Family, best page.Row, sure bool) {
	learned := p.c.env.learned.recall(modelGoal(p.choice))
	bestRank := 0
	for _, setting := range p.choice.Settings {
		rows, isSure := rowsOf(setting.Family, p.m.models)
		for i, row := range rows {
			rank := 1
			switch {
			case row.Disabled || p.choice.AnyModel && !row.Checked || slices.Contains(p.c.model.wrongRows, row.Label):
				continue
			case row.Label == learned:
				rank = 5
			case row.Checked:
				rank = 4
			case isSure && i == 0:
				rank = 3
			}
			if rank > bestRank {
				family, best, bestRank = setting.Family, row, rank
			}
		}
	}
	return family, best, bestRank > 1
}

// setEffort tries the slider, and then the rows of efforts in any submenu.
func (p *modelPicker) setEffort(ctx context.Context, settings []models.Setting) error {
	if err := p.m.showEfforts(ctx); err != nil {
		return err
	}
	noteRestrictions(p.family, p.m.picker(), p.restrictions)
	now := p.current()
	if slices.ContainsFunc(settings, func(s models.Setting) bool { return s.At == now }) {
		return nil
	}
	open := slices.IndexFunc(settings, func(s models.Setting) bool { return p.restrictions[s.At].Status == "" })
	if open < 0 {
		return p.explainRestriction(ctx, settings[0].At)
	}
	want := settings[open].At
	if p.m.picker().Slider != nil {
		ways := []int{-1, 1}
		if now != unknownLevel {
			ways = []int{cmp.Compare(want, now)}
		}
		if there, err := p.m.slideUntil(ctx, ways, func() bool { return p.current() == want }); there || err != nil {
			return err
		}
	}
	var row page.Row
	if _, err := p.m.search(ctx, func(*page.Picker) bool { row = p.rowOfLevel(want); return row.Label != "" }); err != nil {
		return err
	}
	switch {
	case row.Checked:
		return nil
	case row.Label != "" && !row.Disabled:
		return p.m.chooseRow(ctx, row.Label)
	case row.Label == "" && now == unknownLevel && p.inAddress:
		// The picker cannot be read, so the request is the judge.
		return nil
	}
	return p.explainRestriction(ctx, want)
}

// rowOfLevel returns the row of efforts that names a level, or an empty one.
func (p *modelPicker) rowOfLevel(want int) page.Row {
	rows := tierRows(p.m.picker())
	for index, row := range rows {
		if p.see(row.Label); levelOfRow(p.family, rows, index) == want {
			return row
		}
	}
	return page.Row{}
}

func (p *modelPicker) current() int {
	if slider := p.m.picker().Slider; slider != nil {
		p.see(slider.Label)
	}
	return currentLevel(p.family, p.m.picker(), p.restrictions)
}

func (p *modelPicker) see(label string) {
	if label != "" && !slices.Contains(p.seen, label) {
		p.seen = append(p.seen, label)
	}
}

// explainRestriction says why a level could not be reached.
func (p *modelPicker) explainRestriction(ctx context.Context, want int) error {
	if p.restrictions[want].Status == models.Locked {
		return p.unavailable("it is locked on your plan")
	}
	if err := p.m.showEfforts(ctx); err != nil {
		return err
	}
	slider := p.m.picker().Slider
	hasLocked := slider != nil && len(slider.Locked) > 0
	var row page.Row
	if _, err := p.m.search(ctx, func(*page.Picker) bool { row = p.rowOfLevel(want); return row.Label != "" }); err != nil {
		return err
	}
	if row.Disabled {
		notice, err := p.resetNotice(ctx, row.Label)
		if err != nil {
			return err
		}
		// Layout B disables a locked effort's row too.
		if notice != "" || !hasLocked {
			p.restrictions[want] = models.Restriction{Status: models.UsedUp, Notice: notice}
			return errcode.ModelAllowance.Errorf("%s is used up; the site says: %s", p.choice.Name, cmp.Or(notice, "nothing of when it resets"))
		}
	}
	if hasLocked {
		return p.unavailable("it is not among the efforts that your plan unlocks")
	}
	return &notInPicker{p.unavailable("its effort could not be found in the picker")}
}

func (p *modelPicker) resetNotice(ctx context.Context, label string) (string, error) {
	if _, err := p.m.findRow(ctx, label); err != nil {
		return "", err
	}
	if err := p.c.tab.run(ctx, nil, "pointAtRow", label); err != nil {
		return "", err
	}
	_, err := p.c.waitFor(ctx, p.c.menuWait(), func() bool { return p.m.picker().Tooltip != "" })
	return p.m.picker().Tooltip, err
}

func (p *modelPicker) unavailable(reason string) *errcode.Error {
	message := fmt.Sprintf("%s cannot be had: %s; the picker showed %s", p.choice.Name, reason, strings.Join(p.seen, ", "))
	if p.family != nil && len(p.family.Names) > 0 {
		var tiers []string
		for at, level := range p.family.Levels {
			if !level.Locked && p.restrictions[at].Status == "" {
				tiers = append(tiers, string(level.Tier))
			}
		}
		message += "; the account lists the efforts " + strings.Join(tiers, ", ")
	}
	err := errcode.ModelUnavailable.Errorf("%s", message)
	err.Param = "model"
	return err
}
