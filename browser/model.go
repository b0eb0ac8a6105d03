package browser

import (
	"context"
	"errors"
	"slices"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/models"
)

// byAddress names the method of asking for a model in the page's address, beside the labels of rows.
const byAddress = "the page's address"

// The picker's labels do not always say which model a row gives. So the page's request is
// the judge: if it names another model, the gate stops it and the next row is tried. When
// the rows are used up, the model is asked for in the page's address.

// modelSearch is how far that search has come for one turn.
type modelSearch struct {
	// row is the one that was checked in the picker for this page. It is "" if the picker was not opened.
	row       string
	wrongRows []string
	byAddress bool
	// retries counts the requests that were stopped for a wrong model.
	retries int
	// readUserChoice reads the picker in a new chat. It is nil for a composer that chooses no model.
	readUserChoice func(context.Context) (pickerPosition, error)
}

// picked is what a page's picker was last seen to hold.
type picked struct {
	name    string
	trigger page.Trigger
	// changes is the count of userChoice at that time.
	changes int
}

func slugOf(choice models.Choice) string {
	if choice.Slug != "" || len(choice.Settings) == 0 || choice.AnyModel {
		return choice.Slug
	}
	return choice.Settings[0].Level().Model
}

// addressSlug is the model to ask for in the page's address, or "".
func (s *modelSearch) addressSlug(choice models.Choice) string {
	if s.byAddress {
		return slugOf(choice)
	}
	return choice.Slug
}

// isWrong reports whether a request names another model than the choice, while there is still something to try.
func (s *modelSearch) isWrong(choice models.Choice, send chatgpt.Send) bool {
	const maxRetries = 4
	named := func(setting models.Setting) bool { return setting.Level().Model == send.Model }
	return send.Model != "" && slugOf(choice) != "" && s.addressSlug(choice) == "" && s.retries < maxRetries && !slices.ContainsFunc(choice.Settings, named)
}

// rejectRow is called after such a request.
func (s *modelSearch) rejectRow() {
	if s.retries++; s.row != "" {
		s.wrongRows = append(s.wrongRows, s.row)
	}
}

// rememberMethod is called after a right request.
func (s *modelSearch) rememberMethod(c *composer) {
	if s.byAddress {
		c.env.learned.remember(modelGoal(c.draft.Choice), byAddress)
	} else if s.retries > 0 {
		c.env.learned.remember(modelGoal(c.draft.Choice), s.row)
	}
}

func modelGoal(choice models.Choice) string { return "choose " + choice.Name }

// chooseModel sets the picker, and opens it only if the page is not known to be right.
// It needs the lock on the picker, if usesPicker says so.
func (c *composer) chooseModel(ctx context.Context) error {
	choice, account := c.draft.Choice, &c.env.userChoice
	if len(choice.Settings) == 0 && choice.Slug == "" {
		return c.showUserChoice(ctx)
	}
	was, trigger := c.tab.document().picked, c.snap.Controls.Picker.Trigger
	changes, last := account.changeCount()
	undisturbed := was.changes == changes || last == choice.Name
	showsTier := func(s models.Setting) bool { return len(s.Family.Names) == 0 && s.Level().Tier == triggerTier(trigger) }
	if undisturbed && (was.name == choice.Name && was.trigger == trigger || trigger.Ready && slices.ContainsFunc(choice.Settings, showsTier)) {
		return nil
	}
	inAddress := c.model.addressSlug(choice) != ""
	if _, err := c.waitFor(ctx, c.controlsWait(), func() bool { return c.snap.Controls.Picker.Trigger.Ready }); err != nil {
		return err
	}
	var err error
	switch {
	case c.snap.Controls.Picker.Trigger.Ready:
		err = c.inPicker(ctx, modelGoal(choice), func(ctx context.Context, m *menu) error {
			return (&modelPicker{c: c, m: m, choice: choice, inAddress: inAddress}).pick(ctx)
		})
	case !inAddress:
		err = &notInPicker{errcode.ModelUnavailable.Errorf("%s cannot be had: the page shows no model picker, so only auto can", choice.Name)}
	}
	if missing, ok := errors.AsType[*notInPicker](err); ok {
		// With the gate's check turned off, nothing would notice that the address had no effect.
		if err = missing.err; !inAddress && slugOf(choice) != "" && c.canReload() && c.env.config.SendGate != config.GateWarn {
			c.model.byAddress = true
			return errLoadAgain
		}
	}
	if err == nil {
		changes, _ = account.changeCount()
		c.tab.with(func(doc *document) { doc.picked = picked{choice.Name, c.snap.Controls.Picker.Trigger, changes} })
	}
	return err
}

// notInPicker means that the picker does not show the choice. err is the caller's error if nothing else helps.
type notInPicker struct{ err *errcode.Error }

func (e *notInPicker) Error() string { return e.err.Error() }
