package bridge

import (
	"math"
	"slices"
	"time"

	"chatgpt-web2api/internal/version"
	"chatgpt-web2api/pacing"
)

// Health is the daemon's state, in the form that every transport gives it. It
// holds nothing of the account's content, since it is served without a key.
type Health struct {
	// Status is broken, degraded, starting (no request yet) or healthy.
	Status string `json:"status"`
	// Ready means attached and signed in.
	Ready   bool   `json:"ready"`
	Version string `json:"version"`
	// Problems come root cause first.
	Problems []Problem `json:"problems"`
	// Warnings are signs that the site has changed.
	Warnings   []string    `json:"warnings"`
	Pacing     Pacing      `json:"pacing"`
	Allowances []Allowance `json:"allowances"`
	Queued     int         `json:"queued"`
	InProgress int         `json:"in_progress"`

	ChromeRunning        bool               `json:"chrome_running"`
	CDPConnected         bool               `json:"cdp_connected"`
	DriverConnected      bool               `json:"driver_connected"`
	RequestsServed       int                `json:"requests_served"`
	UsageState           string             `json:"usage_state" jsonschema:"unused or used"`
	Build                string             `json:"build"`
	StartedAt            *float64           `json:"started_at"`
	LastSuccessfulSendAt *float64           `json:"last_successful_send_at"`
	LastError            *string            `json:"last_error"`
	OpenBreakers         []string           `json:"open_breakers"`
	Breakers             map[string]Breaker `json:"breakers"`
}

// Problem is something that stops work, with what to do about it.
type Problem struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Next    string `json:"next_step"`
}

// Pacing is the account's pace and how much of it is used. Budgets of 0 are off.
type Pacing struct {
	SendSeconds              float64 `json:"send_seconds"`
	ReadSeconds              float64 `json:"read_seconds"`
	CooldownSeconds          float64 `json:"cooldown_seconds"`
	NextSendInSeconds        float64 `json:"next_send_in_seconds"`
	CooldownRemainingSeconds float64 `json:"cooldown_remaining_seconds"`
	ReadCooldownRemaining    float64 `json:"read_cooldown_remaining_seconds"`
	BreakerOpen              bool    `json:"breaker_open"`
	SendsLastHour            int     `json:"sends_last_hour"`
	SendsLastDay             int     `json:"sends_last_day"`
	SendBudgetHour           int     `json:"send_budget_hour"`
	SendBudgetDay            int     `json:"send_budget_day"`
}

// Breaker is one reason to refuse work, in the Python tool's form.
type Breaker struct {
	Open                     bool     `json:"open"`
	Reason                   *string  `json:"reason"`
	TrippedAt                *float64 `json:"tripped_at"`
	CooldownUntil            *float64 `json:"cooldown_until"`
	CooldownSecondsRemaining float64  `json:"cooldown_seconds_remaining"`
	FailuresInWindow         int      `json:"failures_in_window"`
}

// breakerCauses maps each breaker to the problems that open it. All names but
// rate_limit are the Python tool's, which programs look up.
var breakerCauses = map[string][]Code{
	"auth_required":           {CodeSignedOut},
	"composer_send_readiness": {CodeChallenge, CodeAccountWarning},
	"cdp_reconnect":           {CodeBrowserUnavailable},
	"chrome_crash_loop":       nil,
	"rate_limit":              {CodeRateLimited, CodeBreakerOpen},
}

// Health reports the daemon's state without touching the browser.
func (b *Bridge) Health() Health {
	browser := b.browser.Status()
	health := Health{
		Ready: browser.Problem == nil, Version: version.Number, Problems: []Problem{},
		Pacing: b.Pacing(), Allowances: b.Allowances(),
		ChromeRunning: browser.Running, CDPConnected: browser.Attached, DriverConnected: browser.Attached,
		StartedAt: epoch(b.usage.startedAt), OpenBreakers: []string{}, Breakers: map[string]Breaker{},
	}
	b.addProblems(&health, browser.Problem)
	for _, l := range b.activeTurns() {
		if l.snapshot().Status == Queued {
			health.Queued++
		} else {
			health.InProgress++
		}
	}
	drift := b.browser.Drift().warnings()
	b.usage.mu.Lock()
	defer b.usage.mu.Unlock()
	health.Warnings = append([]string{}, slices.Concat(drift, b.usage.drift, browser.Warnings)...)
	health.RequestsServed, health.LastSuccessfulSendAt = b.usage.requests, epoch(b.usage.lastSuccess)
	health.Build, health.UsageState = version.Number, "unused"
	if health.RequestsServed > 0 {
		health.UsageState = "used"
	}
	if err := b.usage.lastError; err != nil {
		// Only the code: a message can name projects or quote the site.
		health.LastError = new(string(err.Code))
	}
	switch {
	case !browser.Running:
		health.Status = "broken"
	case len(health.Problems) > 0:
		health.Status = "degraded"
	case health.RequestsServed == 0:
		health.Status = "starting"
	default:
		health.Status = "healthy"
	}
	return health
}

func (b *Bridge) addProblems(health *Health, ofBrowser *Error) {
	var problems []*Error
	if ofBrowser != nil {
		problems = append(problems, ofBrowser)
	}
	for _, kind := range []pacing.Kind{pacing.Send, pacing.Read} {
		if err := b.pacer.Check(kind); err != nil && !slices.ContainsFunc(problems, func(known *Error) bool { return known.Code.Is(err) }) {
			problems = append(problems, AsError(err))
		}
	}
	for _, problem := range problems {
		health.Problems = append(health.Problems, Problem{problem.Code, problem.Message, problem.Next})
	}
	for name, causes := range breakerCauses {
		var breaker Breaker
		if at := slices.IndexFunc(problems, func(problem *Error) bool { return slices.Contains(causes, problem.Code) }); at >= 0 {
			problem := problems[at]
			breaker = Breaker{
				Open: true, Reason: &problem.Message, FailuresInWindow: 1,
				CooldownUntil: epoch(problem.RetryAt), CooldownSecondsRemaining: secondsUntil(problem.RetryAt),
			}
			if name == "rate_limit" {
				breaker.TrippedAt = epoch(b.pacer.Status().LastLimit)
			}
			health.OpenBreakers = append(health.OpenBreakers, name)
		}
		health.Breakers[name] = breaker
	}
	slices.Sort(health.OpenBreakers)
}

// Pacing reports the account's pace, cooldown, breaker and budgets.
func (b *Bridge) Pacing() Pacing {
	status := b.pacer.Status()
	return Pacing{
		SendSeconds: status.SendInterval.Seconds(), ReadSeconds: status.ReadInterval.Seconds(), CooldownSeconds: status.Cooldown.Seconds(),
		NextSendInSeconds:        secondsUntil(time.Now().Add(b.pacer.Delay(pacing.Send))),
		CooldownRemainingSeconds: secondsUntil(status.CooldownUntil), ReadCooldownRemaining: secondsUntil(status.ReadCooldownUntil),
		BreakerOpen:   !status.BreakerOpenedAt.IsZero(),
		SendsLastHour: status.SendsLastHour, SendsLastDay: status.SendsLastDay,
		SendBudgetHour: status.SendsPerHour, SendBudgetDay: status.SendsPerDay,
	}
}

// ClearBreaker lets work go on once any running cooldown has ended.
func (b *Bridge) ClearBreaker(confirmed bool) (Pacing, error) {
	if !confirmed {
		return Pacing{}, Invalid("confirmed", "clearing the breaker needs confirmed: the person must first have looked at the account in the browser")
	}
	err := b.pacer.ClearBreaker()
	return b.Pacing(), err
}

// Browser reports who is signed in, and our tabs.
func (b *Bridge) Browser() BrowserStatus { return b.browser.Status() }

func secondsUntil(at time.Time) float64 {
	return math.Ceil(max(0, time.Until(at).Seconds())*1000) / 1000
}
