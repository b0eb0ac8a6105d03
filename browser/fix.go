package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

const (
	// No more elements than this are tried for one control.
	maxProposals = 4
	clickWait    = 2 * time.Minute
)

// fixer finds and proves a selector for one control, in a tab whose gate blocks every send.
type fixer struct {
	l       *lease
	c       *composer
	control diag.Control
	// proved holds the selectors that were found before, and that the override file does not have yet.
	proved map[string]string
}

// FindSelector implements bridge.Browser.
func (b *Browser) FindSelector(ctx context.Context, control diag.Control, proved map[string]string, askUser bool) (selector string, err error) {
	leased, err := b.Lease(ctx, engine.Destination{})
	if err != nil {
		return "", err
	}
	l := leased.(*lease)
	defer func() {
		// The page may have kept a press, so it goes.
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*callTimeout)
		defer cancel()
		if l.tab.trial.Load() != nil && !l.tab.gone() {
			err = errors.Join(err, l.Discard(closing))
		}
		l.Release("", false)
	}()
	l.c.draft = engine.Draft{Text: engine.ProbeWord, Options: turn.Options{Mode: turn.ModeChat}}
	f := &fixer{l: l, c: l.c, control: control, proved: proved}
	selector, err = f.find(ctx, askUser)
	if failure, failed := errors.AsType[*stepError](err); failed {
		err = l.c.describe(failure)
	}
	return selector, l.report(err)
}

// AddSelectors implements bridge.Browser.
func (b *Browser) AddSelectors(selectors map[string]string) (backup string, err error) {
	if backup, err = b.env.kit.AddToOverride(selectors); err != nil {
		return backup, errcode.StorageFailed.Errorf("%s could not be written: %v", b.env.kit.OverrideFile(), err)
	}
	stillNeeded := b.env.redesign.read()
	if selectors[diag.EditorControl.Key] != "" {
		stillNeeded.Editor = ""
	}
	if selectors[diag.SendControl.Key] != "" {
		stillNeeded.Send, stillNeeded.Key = "", ""
	}
	return backup, b.env.redesign.save(stillNeeded)
}

func (f *fixer) find(ctx context.Context, askUser bool) (string, error) {
	if err := f.preparePage(ctx); err != nil {
		return "", err
	}
	propose := f.propose
	if askUser {
		propose = f.askForClick
	}
	proposals, err := propose(ctx)
	if err != nil {
		return "", err
	}
	problem := "nothing on the page is plainly " + f.control.Name
	for _, selector := range proposals[:min(len(proposals), maxProposals)] {
		err := f.prove(ctx, selector)
		_, broken := errors.AsType[*controlError](err)
		if _, failed := errors.AsType[*stepError](err); !failed && !broken {
			return selector, err
		}
		problem = fmt.Sprintf("what looked like %s did not work as that: %v", f.control.Name, err)
	}
	return "", fmt.Errorf("%w: %s", diag.ErrUndecided, problem)
}

// preparePage loads a new chat, and takes it as far as the control needs.
func (f *fixer) preparePage(ctx context.Context) error {
	c := f.c
	// This leaves a tab that the user has begun to use to them.
	if _, err := (pageOpener{c}).isReusable(ctx); err != nil {
		return err
	}
	if err := errors.Join(f.try(""), c.tab.gate.blockEverySend(engine.ProbeWord)); err != nil {
		return err
	}
	c.tab.outdate()
	return c.drive(ctx, func(ctx context.Context) error {
		if f.control == diag.EditorControl {
			if err := c.load(ctx); err != nil {
				return err
			}
			// With no editor the user can still point at it.
			_, err := c.waitFor(ctx, c.controlsWait(), func() bool { return c.snap.Editors > 0 || c.snap.StandIn })
			if err != nil || c.snap.Editors != 1 && !c.snap.StandIn {
				return err
			}
		}
		for _, step := range []func(context.Context) error{c.openPage, c.chooseMode, c.writePrompt} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

// try has this tab use a selector for the control.
func (f *fixer) try(selector string) error {
	selectors := map[string]string{}
	maps.Copy(selectors, f.proved)
	if selector != "" {
		selectors[f.control.Key] = selector
	}
	data, err := f.c.env.kit.Data().With(selectors)
	f.c.tab.trial.Store(data)
	return err
}

func (f *fixer) propose(ctx context.Context) (proposals []string, err error) {
	c, wait := f.c, time.Duration(0)
	switch {
	case f.control == diag.SendControl && !c.snap.SendEnabled:
		if err := c.retestControls(ctx); err != nil {
			return nil, err
		}
	case f.control == diag.PickerControl || f.control == diag.ToolsControl:
		// These mount after the editor.
		wait = c.controlsWait() - time.Since(c.tab.document().editorAt)
	}
	_, err = c.until(ctx, wait, func() (bool, error) {
		err := c.tab.run(ctx, &proposals, "proposeSelectors", f.control.ID)
		return len(proposals) > 0, err
	})
	return proposals, err
}

// askForClick is the one place where the daemon takes the focus, and only because the user ran doctor --fix.
func (f *fixer) askForClick(ctx context.Context) ([]string, error) {
	t := f.c.tab
	if err := t.conn.ask(proto.TargetActivateTarget{TargetID: t.target}, nil); err != nil {
		return nil, asTabLost(err)
	}
	var click *struct {
		Selector string
		Risky    bool
	}
	request := "Click " + f.control.Name + " now. The click only shows chatgpt-web2api where it is."
	switch err := t.run(ctx, &click, "captureClick", f.control.ID, request, clickWait.Milliseconds()); {
	case err != nil:
		return nil, err
	case click == nil:
		return nil, fmt.Errorf("%w: you did not click it within %s", diag.ErrUndecided, clickWait)
	case click.Risky:
		return nil, fmt.Errorf("%w: the control that you clicked may start voice, a purchase or something else that cannot be undone, so it was not tried", diag.ErrUndecided)
	}
	return []string{click.Selector}, nil
}

// prove uses the control by a selector.
func (f *fixer) prove(ctx context.Context, selector string) error {
	c := f.c
	if err := f.try(selector); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 3*c.env.config.PageTimeout, errPageTimeout)
	defer cancel()
	expect := func(problem string, condition func() bool) error {
		return c.expect(ctx, c.menuWait(), problem, condition)
	}
	switch f.control {
	case diag.EditorControl:
		if err := expect("has no single editor there", func() bool { return c.snap.Editors == 1 }); err != nil {
			return err
		}
		return c.writePrompt(ctx)
	case diag.SendControl:
		if err := expect("has no Send button there", func() bool { return c.snap.SendEnabled && !slices.Contains(c.snap.Guessed, "send") }); err != nil {
			return err
		}
		return (&presser{c: c, sink: blockingSink{}, clicksOnly: true}).send(ctx)
	case diag.PickerControl:
		if err := expect("has no enabled control there", func() bool { return c.snap.Controls.Picker.Trigger.Ready }); err != nil {
			return err
		}
		return f.l.withPicker(ctx, func() error { return c.readPicker(ctx) })
	}
	if err := expect("has no enabled control there", func() bool { return c.snap.Controls.Plus }); err != nil {
		return err
	}
	if err := (&menu{c: c}).click(ctx, "plus", ""); err != nil {
		return err
	}
	err := expect("opens no menu of tools there", func() bool {
		// The tools' names may be in a language that we do not know.
		controls := &c.snap.Controls
		return len(controls.Tools) > 0 && controls.Picker.Slider == nil && !hasModelRows(&controls.Picker)
	})
	return cmp.Or(err, c.tab.pressKey(ctx, escapeKey))
}

// blockingSink takes the traffic of a tab that must send nothing.
type blockingSink struct{}

func (blockingSink) Gate([]byte) engine.Verdict      { return engine.Block }
func (blockingSink) OpenSend() engine.Stream         { return nil }
func (blockingSink) OpenResume([]byte) engine.Stream { return nil }
func (blockingSink) Refused(*chatgpt.Failure)        {}
func (blockingSink) Dropped()                        {}
func (blockingSink) Frame([]byte)                    {}
func (blockingSink) OnConversationLoaded([]byte)     {}
func (blockingSink) Lost(error)                      {}
