package config

import (
	"strings"
	"time"
)

const (
	variablePrefix = "W2A_"
	day            = 24 * time.Hour
	maxPort        = 65535
	maxCount       = 1_000_000
)

// A setting is one key of the file, with its variable and flags.
type setting struct {
	key   string
	set   func(raw any) error
	env   string   // when it is not W2A_ plus the key in capitals
	flags []string // every flag that sets it, in any command
}

func (s setting) variable() string {
	if s.env != "" {
		return s.env
	}
	return variablePrefix + strings.ToUpper(s.key)
}

// settings connects each key to its field of c. To add a setting, add a field and an entry here. Tests check
// that it is also in the sample file and in the manual.
func settings(c *Config) []setting {
	return []setting{
		{key: "host", set: into(&c.Host, hostName), flags: []string{"host"}},
		{key: "port", set: into(&c.Port, whole(0, maxPort)), flags: []string{"port", "rest-port"}},
		{key: "mcp_port", set: into(&c.MCPPort, whole(0, maxPort)), flags: []string{"mcp-port", "mcp-sse-port"}},
		{key: "api_keys", set: into(&c.APIKeys, list(splitCommas, apiKey))},
		{key: "allow_unauth_remote", set: into(&c.AllowUnauthRemote, boolean)},
		{key: "allowed_hosts", set: into(&c.AllowedHosts, list(splitCommas, hostName))},
		{key: "allowed_origins", set: into(&c.AllowedOrigins, list(splitCommas, callerOrigin))},

		{key: "cdp_port", set: into(&c.CDPPort, whole(0, maxPort)), flags: []string{"cdp-port"}},
		{key: "chrome_path", set: into(&c.ChromePath, program), flags: []string{"chrome-path"}},
		{key: "user_data_dir", set: into(&c.UserDataDir, path), flags: []string{"user-data-dir"}},
		{key: "headless", set: into(&c.Headless, boolean), flags: []string{"headless"}},
		{key: "launch_chrome", set: into(&c.LaunchChrome, boolean)},
		{key: "chrome_args", set: into(&c.ChromeArgs, list(splitFlags, browserFlag))},
		{key: "site_url", set: into(&c.SiteURL, origin)},
		{key: "max_tabs", set: into(&c.MaxTabs, whole(1, maxCount))},
		{key: "page_timeout_seconds", set: into(&c.PageTimeout, positive(span(time.Second)))},

		{key: "default_model", set: into(&c.DefaultModel, text)},
		{key: "default_effort", set: into(&c.DefaultEffort, oneOf(efforts...))},
		{key: "model_aliases", set: into(&c.ModelAliases, aliases)},
		{key: "model_fallbacks", set: into(&c.ModelFallbacks, list(splitCommas, text))},
		{key: "rotate", set: into(&c.Rotate, boolean)},
		{key: "rotate_after_turns", set: into(&c.RotateAfterTurns, whole(0, maxCount))},
		{key: "default_project_id", set: into(&c.DefaultProjectID, text)},
		{key: "send_gate", set: into(&c.SendGate, oneOf(GateEnforce, GateWarn))},
		{key: "stall_seconds", set: into(&c.StallAfter, positive(span(time.Second)))},
		{key: "heartbeat_seconds", set: into(&c.Heartbeat, positive(span(time.Second)))},
		{key: "local_housekeeping", set: into(&c.LocalHousekeeping, boolean)},
		{key: "repair_output", set: into(&c.RepairOutput, boolean)},
		{key: "max_queue", set: into(&c.MaxQueue, whole(1, maxCount))},

		{key: "request_pace_send_seconds", set: into(&c.PaceSend, span(time.Second)), env: "W2A_PACE_SEND_S"},
		{key: "request_pace_read_seconds", set: into(&c.PaceRead, span(time.Second)), env: "W2A_PACE_READ_S"},
		{key: "request_pace_cooldown_seconds", set: into(&c.PaceCooldown, span(time.Second)), env: "W2A_PACE_COOLDOWN_S"},
		{key: "read_limit_scope", set: into(&c.ReadLimitScope, oneOf(ScopeAccount, ScopeReads))},
		{key: "send_budget_hour", set: into(&c.SendBudgetHour, whole(0, maxCount))},
		{key: "send_budget_day", set: into(&c.SendBudgetDay, whole(0, maxCount))},
		{key: "batch_sends_per_hour", set: into(&c.BatchSendsPerHour, whole(0, maxCount))},

		{key: "read_only", set: into(&c.ReadOnly, boolean)},
		{key: "require_confirm", set: into(&c.RequireConfirm, boolean)},
		{key: "file_roots", set: into(&c.FileRoots, list(splitPaths, path))},

		{key: "enable_agents", set: into(&c.EnableAgents, boolean)},
		{key: "max_agents", set: into(&c.MaxAgents, whole(1, maxCount))},

		{key: "enable_inbox", set: into(&c.EnableInbox, boolean)},
		{key: "inbox_port", set: into(&c.InboxPort, whole(0, maxPort))},
		{key: "inbox_key", set: into(&c.InboxKey, apiKey)},
		{key: "inbox_allowed_hosts", set: into(&c.InboxAllowedHosts, list(splitCommas, hostName))},
		{key: "inbox_source", set: into(&c.InboxSource, sourceName)},
		{key: "inbox_wait_seconds", set: into(&c.InboxWait, inboxWait)},
		{key: "inbox_retention_days", set: into(&c.InboxRetention, span(day))},
		{key: "inbox_wake_conversation_id", set: into(&c.InboxWakeConversation, conversationID)},
		{key: "inbox_wake_batch_seconds", set: into(&c.InboxWakeBatch, span(time.Second))},

		{key: "state_dir", set: into(&c.StateDir, path), flags: []string{"state-dir"}},
		{key: "sync_interval_minutes", set: into(&c.SyncInterval, span(time.Minute))},
		{key: "turn_retention_days", set: into(&c.TurnRetention, span(day))},
		{key: "log_level", set: into(&c.LogLevel, logLevel), flags: []string{"log-level"}},
		{key: "log_file", set: into(&c.LogFile, path)},
	}
}

// permissions are set only by variables, so that a forgotten line in a file cannot leave one on.
func permissions(c *Config) map[string]*bool {
	return map[string]*bool{
		"W2A_ENABLE_WRITE":       &c.EnableWrite,
		"W2A_ENABLE_DESTRUCTIVE": &c.EnableDestructive,
	}
}

func into[T any](field *T, parse parser[T]) func(any) error {
	return func(raw any) error {
		value, err := parse(raw)
		if err == nil {
			*field = value
		}
		return err
	}
}
