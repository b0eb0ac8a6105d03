package view

import (
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/models"
)

// Health is the daemon's state, in the form that every transport gives it. It
// has no account content, because it is served without a key.
type Health struct {
	// Status is broken, degraded, starting (no request yet) or healthy.
	Status string `json:"status"`
	// Ready means attached and signed in.
	Ready   bool   `json:"ready"`
	Version string `json:"version"`
	// Problems come root cause first.
	Problems []Problem `json:"problems"`
	// Warnings are signs that the site has changed.
	Warnings   []string           `json:"warnings"`
	Pacing     Pacing             `json:"pacing"`
	Allowances []models.Allowance `json:"allowances"`
	Queued     int                `json:"queued"`
	InProgress int                `json:"in_progress"`
	// QueuePaused is set between queue pause and queue resume.
	QueuePaused bool `json:"queue_paused"`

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
	Code    errcode.Code `json:"code"`
	Message string       `json:"message"`
	Next    string       `json:"next_step"`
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

// Account says who is signed in.
type Account struct {
	User      string `json:"user"`
	Connected bool   `json:"connected"`
}

// Runtime describes the running daemon, in the Python tool's fields.
type Runtime struct {
	PackageVersion     string   `json:"package_version"`
	ContractVersion    string   `json:"contract_version"`
	PID                int      `json:"pid"`
	StartedAt          *float64 `json:"started_at"`
	StartupFingerprint string   `json:"startup_source_fingerprint"`
	DiskFingerprint    string   `json:"disk_source_fingerprint" jsonschema:"Empty if the program's file was deleted"`
	RestartRequired    bool     `json:"restart_required" jsonschema:"The program's file has been replaced since the daemon started"`
	Capabilities       []string `json:"capabilities" jsonschema:"What is enabled: always read, and any of send, write, destructive and require_confirm"`
}
