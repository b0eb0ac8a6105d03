package diag

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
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
}

// Diagnosis is what a Checkup found.
type Diagnosis struct {
	Checks []Check `json:"checks"`
	// Page is a new chat's page with a word typed into it.
	Page           *PageSurvey     `json:"page,omitempty"`
	Warnings       []string        `json:"warnings"`
	FailedRequests []FailedRequest `json:"failed_requests"`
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
	functions := siteFunctions
	if checkup.Verify != "" {
		function, err := findFunction(checkup.Verify)
		if err != nil {
			return Diagnosis{}, err
		}
		if function.tries == nil {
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
	} else {
		if checkup.Verify == "" {
			s.checkPage(ctx, &d)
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

const needsRelease = "Selectors cannot mend this. Look for a newer release, or report it with: chatgpt-web2api doctor --report"

func (s *Service) checkReads(ctx context.Context, functions []siteFunction) (checks []Check) {
	var found sample
	for _, function := range functions {
		if function.tries == nil {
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
	for i, request := range function.tries(*found) {
		_, response, err := site.ReadWithResponse(ctx, s.site, "make the read", request, func(body []byte) (struct{}, error) {
			return struct{}{}, function.decode(body, found)
		})
		if err == nil {
			check = passed(name, "the reply has a known shape")
			if check.Shape = shapeOf(response.Body); i > 0 {
				check.Detail += ", by its second route"
			}
			return check
		}
		if i == 0 || !site.Unreadable(err) {
			check = failedCheck(name, err)
			check.Shape = shapeOf(response.Body)
		}
		if !site.Unreadable(err) {
			return check
		}
		check.Fix = "Try again later. If it lasts, the site has changed. " + needsRelease
	}
	return check
}

const (
	// Deeper than this, keys can come from a chat, as a tool's arguments do.
	maxShapeDepth  = 4
	maxShapeFields = 200
)

// A key of any other form may be an id.
var plainKey = regexp.MustCompile(`^[a-z][A-Za-z_]{0,40}$`)

// shapeOf lists a JSON document's fields with their types, such as "items[].id: string".
func shapeOf(body []byte) []string {
	var document any
	if json.Unmarshal(body, &document) != nil {
		return nil
	}
	fields := map[string]bool{}
	var walk func(path string, value any, depth int)
	walk = func(path string, value any, depth int) {
		kind := "null"
		switch value := value.(type) {
		case map[string]any:
			kind = "object"
			for key, inner := range value {
				if !plainKey.MatchString(key) {
					key = "*"
				}
				if depth < maxShapeDepth {
					walk(path+"."+key, inner, depth+1)
				}
			}
		case []any:
			kind = "array"
			for _, inner := range value {
				walk(path+"[]", inner, depth)
			}
		case string:
			kind = "string"
		case float64:
			kind = "number"
		case bool:
			kind = "boolean"
		}
		if path != "" {
			fields[strings.TrimPrefix(path, ".")+": "+kind] = true
		}
	}
	walk("", document, 0)
	sorted := slices.Sorted(maps.Keys(fields))
	return sorted[:min(len(sorted), maxShapeFields)]
}
