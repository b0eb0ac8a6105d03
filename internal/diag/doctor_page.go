package diag

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/turn"
)

const (
	// The picker and the file inputs mount after the editor.
	controlsGrace = 10 * time.Second
	drawingPoll   = 100 * time.Millisecond

	seeManual  = "; see docs/troubleshooting.md."
	fixCommand = "chatgpt-web2api doctor --fix"
)

// CheckOverride judges the override file.
func CheckOverride(drift engine.Drift) Check {
	const name = "selectors.json"
	switch {
	case drift.OverrideProblem != nil:
		return Check{
			Name: name, Status: CheckFail, Detail: drift.OverrideProblem.Error(),
			Fix: "Correct the file " + drift.OverrideFile + ", or delete it. Until then, only the built-in selectors are used.",
		}
	case drift.Overridden:
		return passed(name, "%s is in use", drift.OverrideFile)
	}
	return passed(name, "there is none at %s, so the built-in selectors are used", drift.OverrideFile)
}

// pageReport is what came of typing into a new chat.
type pageReport struct {
	// survey is nil if the page could not be looked at.
	survey               *PageSurvey
	typingErr, pickerErr error
	overrideFile         string
}

func (d *Diagnosis) addPage(report pageReport) {
	d.Checks, d.Page = append(d.Checks, report.checks()...), report.survey
}

// checkPage takes a new chat as far as a turn does before its click, and leaves it empty again.
func (s *Service) checkPage(ctx context.Context) pageReport {
	report := s.surveyNewChat(ctx)
	for attempt := 1; attempt < engine.MaxPreparations && errors.Is(report.typingErr, engine.ErrPageChanged); attempt++ {
		report = s.surveyNewChat(ctx)
	}
	report.overrideFile = s.browser.Drift().OverrideFile
	return report
}

func (s *Service) surveyNewChat(ctx context.Context) (report pageReport) {
	waiting, cancel := context.WithTimeoutCause(ctx, s.options.PageTimeout, errcode.QueueFull.Errorf("every tab is busy"))
	defer cancel()
	// The spare's page may be from before the site changed, so it is given back as out of date first.
	tab, err := s.browser.Lease(waiting, engine.Destination{})
	if err == nil {
		tab.Release("", false)
		tab, err = s.browser.Lease(waiting, engine.Destination{})
	}
	if err != nil {
		return pageReport{typingErr: err}
	}
	defer tab.Release("", true)
	report.typingErr = tab.Prepare(ctx, engine.Draft{
		// Hold makes Prepare type the text. Nothing is sent.
		Text: engine.ProbeWord, Options: turn.Options{Model: turn.AutoModel, Mode: turn.ModeChat, Hold: true},
		Warn: func(warning string) { s.log.Warn().Msg(warning) },
	})
	for deadline := time.Now().Add(min(controlsGrace, s.options.PageTimeout/6)); ; {
		survey, err := s.browser.Survey(ctx, tab.ID())
		if err != nil {
			return pageReport{typingErr: cmp.Or(report.typingErr, err)}
		}
		report.survey = &survey
		if report.typingErr != nil || survey.Picker && survey.Tools && survey.Files || time.Now().After(deadline) || sleep.For(ctx, drawingPoll) != nil {
			break
		}
	}
	if report.typingErr == nil && report.survey.Picker {
		report.pickerErr = s.browser.ReadPicker(ctx, tab)
	}
	return report
}

// problem says what is wrong with a control, or is "". A control that could not be judged has none.
func (r *pageReport) problem(control Control) string {
	s := r.survey
	guessed := func(part string) bool { return slices.Contains(s.Guessed, part) }
	const workedAround = " was found by what it does, since no selector fits it. Prompts still go out"
	switch {
	case s == nil:
	case control == EditorControl && s.Editors != 1 && errcode.PageUnusable.Is(r.typingErr):
		return "the box that you type a message into was not found"
	case control == EditorControl && (guessed("editor") || guessed("form")):
		return control.Name + workedAround
	case s.Editors != 1:
	case control == SendControl && guessed("send"):
		return control.Name + workedAround
	case r.typingErr != nil:
	case control == SendControl && !s.SendFound:
		return "the Send button was not found, so the daemon has to try other ways to send"
	case control == PickerControl && !s.Picker:
		return "the model picker was not found. You need it only to choose a model or an effort"
	case control == PickerControl && r.pickerErr != nil:
		return "the model picker could not be read: " + errcode.From(r.pickerErr).Message
	case control == ToolsControl && !s.Tools:
		return "the + menu was not found. You need it only for search, research, images and apps"
	}
	return ""
}

func (r *pageReport) checks() []Check {
	checks := []Check{passed("composer", "a new chat takes text")}
	if r.typingErr != nil {
		checks[0] = failedCheck("composer", r.typingErr)
	}
	s := r.survey
	if s == nil {
		return checks
	}
	for _, control := range controls {
		check := passed(s.checkName(control), "%s was found", control.Name)
		if problem := r.problem(control); problem != "" {
			check.Status, check.Detail, check.Fix = CheckWarn, problem, "Run: "+fixCommand+", which writes a selector into "+r.overrideFile
		} else if r.typingErr != nil && (control != EditorControl || s.Editors != 1) {
			check = skipped(check.Name, "the composer must work first")
		}
		checks = append(checks, check)
	}
	if s.Layout != "" && s.Editors == 1 && r.problem(EditorControl) == "" {
		checks = append(checks, passed("selector "+s.Layout+".form", "the composer was found"))
	}
	if r.typingErr == nil && !s.Files {
		checks = append(checks, Check{
			Name: "selector files.input", Status: CheckWarn, Detail: "the page has no input for files. You need it only to attach files",
			Fix: "If you can attach files by hand, set files.input in " + r.overrideFile + seeManual,
		})
	}
	layout := passed("layout", "%s", s.Layout)
	if s.Layout == "" {
		layout.Status, layout.Detail = CheckWarn, "the page is of no known layout. Prompts do not need one, but cancelling an answer and attaching files do"
		layout.Fix = "Look for a newer release, or describe the layout in " + r.overrideFile + seeManual
	}
	var found, absent []string
	for _, key := range slices.Sorted(maps.Keys(s.Matches)) {
		if s.Matches[key] > 0 {
			found = append(found, key)
		} else {
			absent = append(absent, key)
		}
	}
	return append(checks, layout, passed("other selectors", "found: %s", strings.Join(found, ", ")),
		skipped("other selectors", "not on show in this new chat: "+strings.Join(absent, ", ")))
}

// checkName is the key of a control's built-in selector.
func (s *PageSurvey) checkName(control Control) string {
	if part, inComposer := strings.CutPrefix(control.Key, "composer."); inComposer && s.Layout != "" {
		return "selector " + s.Layout + "." + part
	}
	return "selector " + control.Key
}
