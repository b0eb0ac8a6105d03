package diag

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"chatgpt-web2api/internal/errcode"
)

// Control is a part of the page that doctor can find a selector for.
type Control struct {
	ID string `json:"id"`
	// Name is what the user calls it, and Key is its place in the override file.
	Name string `json:"name"`
	Key  string `json:"key"`
}

// The controls.
var (
	EditorControl = Control{"editor", "the message box", "composer.editor"}
	SendControl   = Control{"send", "the Send button", "composer.send"}
	PickerControl = Control{"picker", "the model picker", "picker.trigger"}
	ToolsControl  = Control{"tools", "the + button", "tools.trigger"}

	controls = []Control{EditorControl, SendControl, PickerControl, ToolsControl}
)

// ErrUndecided means that no selector could be proved for a control.
var ErrUndecided = errors.New("no selector was found")

// fixPage finds selectors for the controls that are broken, and checks the page again if it has written any.
// With click, it only asks the user for that control.
func (s *Service) fixPage(ctx context.Context, d *Diagnosis, click string) {
	if !s.fixing.TryLock() {
		d.Checks = append(d.Checks, Check{Name: "fix", Status: CheckFail, Detail: "another fix is running", Fix: "Wait for it to end."})
		return
	}
	defer s.fixing.Unlock()
	var report pageReport
	if click == "" {
		report = s.checkPage(ctx)
	}
	// A file with a mistake is not rewritten, since the user's own entries would be lost or stay unused.
	if s.browser.Drift().OverrideProblem != nil {
		d.Checks = append(d.Checks, skipped("fix", "correct selectors.json first"))
		return
	}
	broken := slices.DeleteFunc(slices.Clone(controls), func(c Control) bool { return c.ID != click && report.problem(c) == "" })
	proved := map[string]string{}
	var undecided []Control
	for _, control := range broken {
		selector, err := s.browser.FindSelector(ctx, control, proved, click != "")
		check := passed("fix "+control.Key, "%s is %s", control.Name, selector)
		switch {
		case err == nil:
			proved[control.Key] = selector
		case errors.Is(err, ErrUndecided):
			check.Status, check.Detail = CheckWarn, err.Error()
			check.Fix = fmt.Sprintf("Run %s with a browser that has a window, and click %s when it asks.", fixCommand, control.Name)
			undecided = append(undecided, control)
		default:
			check = failedCheck(check.Name, err)
		}
		d.Checks = append(d.Checks, check)
	}
	if len(proved) > 0 {
		d.Checks = append(d.Checks, s.writeSelectors(proved))
	}
	if len(proved) > 0 || click != "" {
		report = s.checkPage(ctx)
	}
	d.addPage(report)
	if report.survey != nil && !report.survey.Headless {
		d.NeedClick = undecided
	}
}

func (s *Service) writeSelectors(selectors map[string]string) Check {
	backup, err := s.browser.AddSelectors(selectors)
	if err != nil {
		return failedCheck("fix", errcode.From(err))
	}
	check := passed("fix", "wrote %s", s.browser.Drift().OverrideFile)
	if backup != "" {
		check.Detail += ", and kept the old file as " + backup
	}
	return check
}
