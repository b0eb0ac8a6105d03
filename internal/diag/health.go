package diag

import (
	"slices"
	"time"

	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/version"
	"chatgpt-web2api/internal/view"
	"chatgpt-web2api/pacing"
)

// breakerCauses maps each breaker to the problems that open it. Every name except rate_limit
// comes from the Python tool, and existing programs depend on it.
var breakerCauses = map[string][]errcode.Code{
	"auth_required":           {errcode.SignedOut},
	"composer_send_readiness": {errcode.Challenge, errcode.AccountWarning},
	"cdp_reconnect":           {errcode.BrowserUnavailable},
	"chrome_crash_loop":       nil,
	"rate_limit":              {errcode.RateLimited, errcode.BreakerOpen},
}

// Health reports the daemon's state from memory. It waits for neither the browser nor the database.
func (s *Service) Health() view.Health {
	browser, stats := s.browser.Status(), s.engine.Stats()
	health := view.Health{
		Ready: browser.Problem == nil, Version: version.Number, Problems: []view.Problem{},
		Pacing: s.Pacing(), Allowances: s.models.Allowances(), RequestsServed: stats.Requests,
		ChromeRunning: browser.Running, CDPConnected: browser.Attached, DriverConnected: browser.Attached,
		Build: version.Number, UsageState: "unused", StartedAt: view.Epoch(s.startedAt), LastSuccessfulSendAt: view.Epoch(stats.LastSuccess),
		OpenBreakers: []string{}, Breakers: map[string]view.Breaker{},
	}
	health.QueuePaused = s.engine.Paused()
	health.Queued, health.InProgress = s.turns.Counts()
	health.Warnings = append([]string{}, slices.Concat(driftWarnings(s.browser.Drift()), stats.Drift, browser.Warnings, s.journal.Warnings())...)
	s.addProblems(&health, slices.Concat(
		[]*errcode.Error{browser.Problem, s.turns.StorageProblem()}, s.paceProblems(), []*errcode.Error{stats.Problem, s.site.Problem()}))
	if stats.Requests > 0 {
		health.UsageState = "used"
	}
	if stats.LastError != "" {
		// Only the code, because a message can name projects or quote the site.
		health.LastError = new(string(stats.LastError))
	}
	switch {
	case !browser.Running:
		health.Status = "broken"
	case len(health.Problems) > 0:
		health.Status = "degraded"
	case stats.Requests == 0:
		health.Status = "starting"
	default:
		health.Status = "healthy"
	}
	return health
}

// paceProblems lists what stops sends or reads.
func (s *Service) paceProblems() (problems []*errcode.Error) {
	for _, kind := range []pacing.Kind{pacing.Send, pacing.Read} {
		if err := s.pacer.Check(kind); err != nil {
			problems = append(problems, errcode.From(err))
		}
	}
	return problems
}

// addProblems adds the first candidate with each error code to health, and fills in the
// breakers. It skips nil candidates.
func (s *Service) addProblems(health *view.Health, candidates []*errcode.Error) {
	var problems []*errcode.Error
	for _, problem := range candidates {
		if problem == nil || slices.ContainsFunc(problems, func(known *errcode.Error) bool { return known.Code == problem.Code }) {
			continue
		}
		problems = append(problems, problem)
		health.Problems = append(health.Problems, view.Problem{Code: problem.Code, Message: problem.Message, Next: problem.Next})
	}
	for name, causes := range breakerCauses {
		var breaker view.Breaker
		if at := slices.IndexFunc(problems, func(problem *errcode.Error) bool { return slices.Contains(causes, problem.Code) }); at >= 0 {
			problem := problems[at]
			breaker = view.Breaker{
				Open: true, Reason: &problem.Message, FailuresInWindow: 1,
				CooldownUntil: view.Epoch(problem.RetryAt), CooldownSecondsRemaining: view.SecondsUntil(problem.RetryAt),
			}
			if name == "rate_limit" {
				breaker.TrippedAt = view.Epoch(s.pacer.Status().LastLimit)
			}
			health.OpenBreakers = append(health.OpenBreakers, name)
		}
		health.Breakers[name] = breaker
	}
	slices.Sort(health.OpenBreakers)
}

// Pacing reports the account's pace, cooldown, breaker and budgets.
func (s *Service) Pacing() view.Pacing {
	status := s.pacer.Status()
	return view.Pacing{
		SendSeconds: status.SendInterval.Seconds(), ReadSeconds: status.ReadInterval.Seconds(), CooldownSeconds: status.Cooldown.Seconds(),
		NextSendInSeconds:        view.SecondsUntil(time.Now().Add(s.pacer.Delay(pacing.Send))),
		CooldownRemainingSeconds: view.SecondsUntil(status.CooldownUntil), ReadCooldownRemaining: view.SecondsUntil(status.ReadCooldownUntil),
		BreakerOpen:   !status.BreakerOpenedAt.IsZero(),
		SendsLastHour: status.SendsLastHour, SendsLastDay: status.SendsLastDay,
		SendBudgetHour: status.SendsPerHour, SendBudgetDay: status.SendsPerDay,
	}
}

// ClearBreaker closes the breaker. Work resumes when any current cooldown has ended.
func (s *Service) ClearBreaker(confirmed bool) (view.Pacing, error) {
	if !confirmed {
		return view.Pacing{}, errcode.Invalid("confirmed", "look at your account in the ChatGPT window first, then clear the breaker with confirmed set")
	}
	err := s.pacer.ClearBreaker()
	return s.Pacing(), err
}

// Browser reports who is signed in, and our tabs.
func (s *Service) Browser() engine.BrowserStatus { return s.browser.Status() }
