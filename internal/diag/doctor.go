package diag

import (
	"context"
	"fmt"
	"slices"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/trace"
)

// The values of Check.Status.
const (
	CheckOK      = "ok"
	CheckWarn    = "warn"
	CheckFail    = "fail"
	CheckSkipped = "skipped"
)

// Check is one line of a diagnosis.
type Check struct {
	Name   string       `json:"name"`
	Status string       `json:"status"`
	Code   errcode.Code `json:"code,omitempty"`
	// Detail and Fix can quote the site and name local paths, so a public report leaves them out.
	Detail string `json:"detail,omitempty"`
	Fix    string `json:"fix,omitempty"`
	// Shape lists the fields of a read's reply, without their values.
	Shape []string `json:"shape,omitempty"`
}

// Checkup says what to check. The zero value is everything but a send.
type Checkup struct {
	// Verify narrows it to one function's read.
	Verify string `json:"verify,omitempty"`
	// Send adds one real turn in a temporary chat.
	Send bool `json:"send,omitempty"`
	// Fix checks only the page, and writes selectors for its broken controls into the override file.
	Fix bool `json:"fix,omitempty"`
	// Click is for a fix. It names a control for the user to click.
	Click string `json:"click,omitempty"`
}

// Diagnosis is what a Checkup found.
type Diagnosis struct {
	Checks []Check `json:"checks"`
	// Page is a new chat's page with a word typed into it.
	Page           *PageSurvey     `json:"page,omitempty"`
	Warnings       []string        `json:"warnings"`
	FailedRequests []FailedRequest `json:"failed_requests"`
	// Traces are of the latest failed turns, newest first.
	Traces []trace.Trace `json:"traces,omitempty"`
	// NeedClick lists the controls that a fix could not find, and that the user can point at.
	NeedClick []Control `json:"need_click,omitempty"`
}

func passed(name, format string, args ...any) Check {
	return Check{Name: name, Status: CheckOK, Detail: fmt.Sprintf(format, args...)}
}

func skipped(name, why string) Check { return Check{Name: name, Status: CheckSkipped, Detail: why} }

func failedCheck(name string, err error) Check {
	failure := errcode.From(err)
	return Check{Name: name, Status: CheckFail, Code: failure.Code, Detail: failure.Message, Fix: failure.Next}
}

// Diagnose checks the browser, the page and the site's reads, at the account's
// pace. What it finds is in the checks: its error is for a bad Checkup.
func (s *Service) Diagnose(ctx context.Context, checkup Checkup) (Diagnosis, error) {
	if checkup.Fix && (checkup.Send || checkup.Verify != "") {
		return Diagnosis{}, errcode.Invalid("fix", "fix sends nothing and reads nothing, so you cannot combine it with send or verify")
	}
	if checkup.Click != "" && (!checkup.Fix || !slices.ContainsFunc(controls, func(c Control) bool { return c.ID == checkup.Click })) {
		return Diagnosis{}, errcode.Invalid("click", "click needs fix, and must be editor, send, picker or tools")
	}
	functions := siteFunctions
	if checkup.Verify != "" {
		function, err := findFunction(checkup.Verify)
		if err != nil {
			return Diagnosis{}, err
		}
		if function.requests == nil {
			return Diagnosis{}, errcode.Invalid("verify", "%s changes the account, so it is not rerun; only a read can be verified", checkup.Verify)
		}
		functions = slices.DeleteFunc(slices.Clone(functions), func(f siteFunction) bool {
			return f.names[0] != function.names[0] && f.names[0] != function.needs
		})
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()

	d := Diagnosis{Checks: s.checkAccount(ctx)}
	if slices.ContainsFunc(d.Checks, func(c Check) bool { return c.Status == CheckFail }) {
		d.Checks = append(d.Checks, skipped("page and reads", "what failed above comes first"))
	} else if checkup.Fix {
		s.fixPage(ctx, &d, checkup.Click)
	} else {
		if checkup.Verify == "" {
			d.addPage(s.checkPage(ctx))
		}
		d.Checks = append(d.Checks, s.checkReads(ctx, functions)...)
		if checkup.Send {
			d.Checks = append(d.Checks, s.checkRoundTrip(ctx)...)
		}
	}
	if checkup.Verify == "" {
		d.Checks = append(d.Checks, CheckOverride(s.browser.Drift()))
		d.Checks = append(d.Checks, s.checkEarlierDrift()...)
	}
	d.Warnings, d.FailedRequests = s.Health().Warnings, append([]FailedRequest{}, s.browser.FailedRequests()...)
	var err error
	if d.Traces, err = s.engine.Traces(); err != nil {
		d.Checks = append(d.Checks, failedCheck("traces", err))
	}
	return d, nil
}

// checkAccount goes as far as the root cause.
func (s *Service) checkAccount(ctx context.Context) []Check {
	err := s.browser.Ready(ctx)
	if errcode.BrowserUnavailable.Is(err) {
		return []Check{failedCheck("attached", err)}
	}
	checks := []Check{passed("attached", "the daemon is attached to the browser")}
	if problems := s.paceProblems(); err != nil && !errcode.RateLimited.Is(err) {
		return append(checks, failedCheck("sign-in", err))
	} else if err == nil {
		checks = append(checks, passed("sign-in", "signed in"))
		if len(problems) == 0 {
			return append(checks, passed("pace", "no cooldown, and the breaker is closed"))
		}
		err = problems[0]
	}
	return append(checks, failedCheck("pace", err))
}

func (s *Service) checkEarlierDrift() (checks []Check) {
	for _, warning := range s.engine.Stats().Drift {
		checks = append(checks, Check{Name: "earlier turns", Status: CheckWarn, Detail: warning, Fix: needsRelease})
	}
	return checks
}

const needsRelease = "Selectors cannot fix this. Look for a newer release, or report it with: chatgpt-web2api doctor --report"

func (s *Service) checkReads(ctx context.Context, functions []siteFunction) (checks []Check) {
	var found sample
	for _, function := range functions {
		if function.requests == nil {
			continue
		}
		check := s.checkRead(ctx, function, &found)
		if checks = append(checks, check); check.Code == errcode.RateLimited || ctx.Err() != nil {
			return append(checks, skipped("later reads", "reading has stopped"))
		}
	}
	return checks
}

func (s *Service) checkRead(ctx context.Context, function siteFunction, found *sample) Check {
	name := "read " + function.names[0]
	check := skipped(name, function.needs+" gave nothing to try it on")
	for i, request := range function.requests(*found) {
		_, response, err := site.ReadWithResponse(ctx, s.site, "make the read", request, func(body []byte) (struct{}, error) {
			return struct{}{}, function.decode(body, found)
		})
		if err == nil {
			check = passed(name, "the reply has a known shape")
			if check.Shape = trace.Shape(response.Body); i > 0 {
				check.Detail += ", by its second route"
			}
			return check
		}
		if i == 0 || !site.Unreadable(err) {
			check = failedCheck(name, err)
			check.Shape = trace.Shape(response.Body)
		}
		if !site.Unreadable(err) {
			return check
		}
		check.Fix = "Try again later. If it lasts, the site has changed. " + needsRelease
	}
	return check
}
