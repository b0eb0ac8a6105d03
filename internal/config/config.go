// Package config reads flags, variables and one flat file into a plain struct, and checks it once.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/guard"
)

// Values of Config.ReadLimitScope.
const (
	ScopeAccount = "account"
	ScopeReads   = "reads"
)

// Values of Config.SendGate.
const (
	GateEnforce = "enforce"
	GateWarn    = "warn"
)

const (
	stateDirName      = ".chatgpt-web2api"
	olderStateDirName = ".chatgpt_web2api"
)

// ProfileDirName is the name of the daemon's own browser profile, in the state folder.
const ProfileDirName = "chrome-profile"

// Config is every setting. docs/configuration.md describes them. After Load, folders are absolute.
type Config struct {
	Host              string
	Port, MCPPort     int // 0 is any free port
	APIKeys           []string
	AllowUnauthRemote bool
	AllowedHosts      []string
	AllowedOrigins    []string // as a browser writes them

	CDPPort      int // 0 lets the browser choose a port, which it writes in the profile
	ChromePath   string
	UserDataDir  string
	Headless     bool
	LaunchChrome bool
	ChromeArgs   []string
	SiteURL      string // an origin, with no trailing slash
	MaxTabs      int
	PageTimeout  time.Duration

	DefaultModel     string
	DefaultEffort    string
	ModelAliases     map[string]string // in lower case
	ModelFallbacks   []string
	Rotate           bool
	RotateAfterTurns int // above 0 it switches Rotate on
	DefaultProjectID string
	SendGate         string
	StallAfter       time.Duration
	Heartbeat        time.Duration
	MaxQueue         int

	LocalHousekeeping, RepairOutput bool

	PaceSend, PaceRead, PaceCooldown time.Duration
	ReadLimitScope                   string
	SendBudgetHour, SendBudgetDay    int // 0 is no budget
	BatchSendsPerHour                int // 0 is no budget

	EnableWrite, EnableDestructive bool
	ReadOnly, RequireConfirm       bool
	FileRoots                      []string // empty allows no local path

	EnableAgents bool
	MaxAgents    int

	EnableInbox           bool
	InboxPort             int
	InboxKey, InboxSource string
	InboxAllowedHosts     []string
	InboxWait             time.Duration
	InboxRetention        time.Duration // 0 keeps ids for ever
	InboxWakeConversation string
	InboxWakeBatch        time.Duration

	StateDir      string
	SyncInterval  time.Duration // 0 syncs only when asked
	TurnRetention time.Duration // 0 keeps turns for ever
	LogLevel      zerolog.Level
	LogFile       string

	File string // the config file in use, if any
	// Given lists the keys, and the permissions' variables, that the user set with a flag, a variable or the file.
	Given []string
}

// IsGiven reports whether the user set a key, even if only to its default value.
func (c Config) IsGiven(key string) bool { return slices.Contains(c.Given, key) }

// Default returns the default settings.
func Default() Config {
	c := Config{
		Host:           "127.0.0.1",
		Port:           8080,
		MCPPort:        8090,
		CDPPort:        9222,
		LaunchChrome:   true,
		SiteURL:        "https://chatgpt.com",
		MaxTabs:        6,
		PageTimeout:    60 * time.Second,
		DefaultModel:   "auto",
		SendGate:       GateEnforce,
		StallAfter:     90 * time.Second,
		Heartbeat:      10 * time.Second,
		MaxQueue:       256,
		PaceSend:       30 * time.Second,
		PaceRead:       8 * time.Second,
		PaceCooldown:   300 * time.Second,
		ReadLimitScope: ScopeAccount,
		FileRoots:      []string{os.TempDir()},
		MaxAgents:      3,
		InboxPort:      8788,
		InboxWait:      50 * time.Second,
		InboxRetention: 30 * day,
		InboxWakeBatch: 10 * time.Second,
		TurnRetention:  30 * day,
		LogLevel:       zerolog.InfoLevel,

		BatchSendsPerHour: 30,
		LocalHousekeeping: true,
		RepairOutput:      true,
	}
	// With no home folder these stay empty, and check asks for state_dir.
	if home, err := os.UserHomeDir(); err == nil {
		c.StateDir = filepath.Join(home, stateDirName)
		c.UserDataDir = filepath.Join(c.StateDir, ProfileDirName)
		c.FileRoots = []string{home, os.TempDir()}
	}
	return c
}

// check applies the rules that involve more than one setting.
func (c *Config) check() error {
	var problems []error
	if c.StateDir == "" {
		problems = append(problems, errors.New("state_dir: your home folder was not found; set W2A_STATE_DIR to a folder for the daemon's data"))
	}
	if !guard.IsLoopbackHost(c.Host) && len(c.APIKeys) == 0 && !c.AllowUnauthRemote {
		problems = append(problems, fmt.Errorf(
			"api_keys: host %s lets other machines use your ChatGPT account, so set api_keys (W2A_API_KEYS), or accept that with W2A_ALLOW_UNAUTH_REMOTE=1", c.Host))
	}
	taken := map[int]string{}
	for _, p := range []struct {
		key  string
		port int
	}{{"port", c.Port}, {"mcp_port", c.MCPPort}, {"cdp_port", c.CDPPort}} {
		if other, clash := taken[p.port]; clash && p.port != 0 {
			problems = append(problems, fmt.Errorf("%s: %d is also the value of %s; give each a different port", p.key, p.port, other))
		}
		taken[p.port] = p.key
	}
	return errors.Join(append(problems, c.checkInbox())...)
}

// risks returns warnings about settings that are valid, but likely to cause trouble on the real site.
func (c *Config) risks() []string {
	if c.CDPPort == 0 && c.LaunchChrome && c.SiteURL == Default().SiteURL {
		return []string{"with cdp_port 0, Chrome tells sites that it is automated (navigator.webdriver); remove the setting, and a free port is chosen if 9222 is taken"}
	}
	return nil
}
