package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"
)

// newHome gives the test an empty home folder and none of the caller's variables.
func newHome(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, name := range ourVariables() {
		t.Setenv(name, "")
	}
	return home
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func load(t *testing.T, args ...string) (Config, []string, error) {
	t.Helper()
	fs := pflag.NewFlagSet("test", pflag.ContinueOnError)
	Flags(fs)
	if err := fs.Parse(args); err != nil {
		t.Fatal(err)
	}
	return Load(fs)
}

func loadClean(t *testing.T, args ...string) Config {
	t.Helper()
	c, warnings, err := load(t, args...)
	if err != nil || len(warnings) > 0 {
		t.Fatalf("error %v, warnings %q", err, warnings)
	}
	return c
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v does not mention %q", err, part)
		}
	}
}

func TestNothingConfiguredGivesTheDefaults(t *testing.T) {
	home := newHome(t)
	c, warnings, err := Load(nil)
	if err != nil || len(warnings) > 0 || !reflect.DeepEqual(c, Default()) {
		t.Fatalf("got %+v, %q, %v", c, warnings, err)
	}
	if want := filepath.Join(home, ".chatgpt-web2api", "chrome-profile"); c.UserDataDir != want {
		t.Errorf("profile %s, want %s", c.UserDataDir, want)
	}
}

func TestSampleListsEveryKeyAtItsDefault(t *testing.T) {
	newHome(t)
	const sample = "../../configs/config.sample.yaml"
	c := loadClean(t, "-c", sample)
	if c.IsGiven("cdp_port") {
		t.Error("a copy of the sample would keep the browser from moving to a free port")
	}
	if c.File, c.Given = "", nil; !reflect.DeepEqual(c, Default()) {
		t.Errorf("the sample gives\n%+v, want\n%+v", c, Default())
	}
	values, err := readFile(sample)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range settings(&c) {
		if _, listed := values[s.key]; !listed {
			t.Errorf("the sample lacks %s", s.key)
		}
	}
}

func TestManualNamesEveryKeyVariableAndFlag(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, s := range settings(&Config{}) {
		names = append(names, s.key, s.variable())
	}
	for name := range permissions(&Config{}) {
		names = append(names, name)
	}
	fs := pflag.NewFlagSet("test", pflag.ContinueOnError)
	Flags(fs)
	fs.VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	for _, name := range names {
		if !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
}

func TestEveryVariableReachesItsField(t *testing.T) {
	home := newHome(t)
	for line := range strings.Lines(`HOST=[::]
PORT=0
MCP_PORT=0
API_KEYS= a, b,
ALLOW_UNAUTH_REMOTE=1
ALLOWED_HOSTS=Desk.lan
ALLOWED_ORIGINS=app://obsidian.md
CDP_PORT=9333
CHROME_PATH=chromium
USER_DATA_DIR=~/p
HEADLESS=YES
LAUNCH_CHROME=false
CHROME_ARGS=--a --rules=MAP * ~X, EXCLUDE y,--b
SITE_URL=HTTPS://Example.test:443/
MAX_TABS=2
PAGE_TIMEOUT_SECONDS=3
DEFAULT_MODEL=m
DEFAULT_EFFORT=High
MODEL_ALIASES=Smart=m-pro, gpt-4.1=auto
MODEL_FALLBACKS=n,auto
ROTATE=1
ROTATE_AFTER_TURNS=13
DEFAULT_PROJECT_ID=g-p
SEND_GATE=Warn
STALL_SECONDS=4
HEARTBEAT_SECONDS=12
MAX_QUEUE=5
LOCAL_HOUSEKEEPING=false
REPAIR_OUTPUT=false
PACE_SEND_S=0
PACE_READ_S=0.25
PACE_COOLDOWN_S=6
READ_LIMIT_SCOPE=reads
SEND_BUDGET_HOUR=7
SEND_BUDGET_DAY=8
BATCH_SENDS_PER_HOUR=14
SYNC_INTERVAL_MINUTES=90
ENABLE_WRITE=1
ENABLE_DESTRUCTIVE=1
READ_ONLY=1
REQUIRE_CONFIRM=true
FILE_ROOTS=["~", "~/x,y"]
ENABLE_AGENTS=1
MAX_AGENTS=9
ENABLE_INBOX=1
INBOX_PORT=10
INBOX_KEY=c
INBOX_ALLOWED_HOSTS=tunnel.test
INBOX_SOURCE=garden
INBOX_WAIT_SECONDS=90
INBOX_RETENTION_DAYS=1
INBOX_WAKE_CONVERSATION_ID=00000000-0000-4000-8000-0000000000a1
INBOX_WAKE_BATCH_SECONDS=11
STATE_DIR=~/s
TURN_RETENTION_DAYS=0.5
LOG_LEVEL=WARNING
LOG_FILE=~/log`) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		t.Setenv("W2A_"+name, value)
	}
	want := Config{
		Host: "::", APIKeys: []string{"a", "b"}, AllowUnauthRemote: true, AllowedHosts: []string{"desk.lan"}, AllowedOrigins: []string{"app://obsidian.md"},
		CDPPort: 9333, ChromePath: "chromium", UserDataDir: filepath.Join(home, "p"), Headless: true,
		ChromeArgs: []string{"--a", "--rules=MAP * ~X, EXCLUDE y", "--b"}, SiteURL: "https://example.test",
		MaxTabs: 2, PageTimeout: 3 * time.Second, DefaultModel: "m", DefaultProjectID: "g-p", SendGate: GateWarn,
		DefaultEffort: "high", ModelAliases: map[string]string{"smart": "m-pro", "gpt-4.1": "auto"}, ModelFallbacks: []string{"n", "auto"},
		Rotate: true, RotateAfterTurns: 13,
		StallAfter: 4 * time.Second, Heartbeat: 12 * time.Second, MaxQueue: 5, PaceRead: 250 * time.Millisecond, PaceCooldown: 6 * time.Second,
		ReadLimitScope: ScopeReads, SendBudgetHour: 7, SendBudgetDay: 8, BatchSendsPerHour: 14, SyncInterval: 90 * time.Minute, EnableWrite: true, EnableDestructive: true,
		ReadOnly: true, RequireConfirm: true, FileRoots: []string{home, filepath.Join(home, "x,y")},
		EnableAgents: true, MaxAgents: 9, EnableInbox: true, InboxPort: 10, InboxKey: "c", InboxAllowedHosts: []string{"tunnel.test"},
		InboxSource: "garden", InboxWait: 90 * time.Second, InboxRetention: 24 * time.Hour,
		InboxWakeConversation: "00000000-0000-4000-8000-0000000000a1", InboxWakeBatch: 11 * time.Second,
		StateDir: filepath.Join(home, "s"), TurnRetention: 12 * time.Hour, LogLevel: zerolog.WarnLevel,
		LogFile: filepath.Join(home, "log"),
	}
	got := loadClean(t)
	if all := len(settings(&got)) + len(permissions(&got)); len(got.Given) != all {
		t.Errorf("%d of %d settings count as given: %q", len(got.Given), all, got.Given)
	}
	if got.Given = nil; !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%+v, want\n%+v", got, want)
	}
}

func TestFlagsBeatVariablesWhichBeatTheFile(t *testing.T) {
	write(t, filepath.Join(newHome(t), stateDirName, "config.json"),
		`{"port": 1, "mcp_port": 2, "cdp_port": 3, "log_level": "DEBUG", "headless": true, "log_file": null}`)
	t.Setenv("W2A_PORT", "11")
	t.Setenv("W2A_MCP_PORT", "12")
	c := loadClean(t, "-p", "21", "--headless=false")
	if c.Port != 21 || c.MCPPort != 12 || c.CDPPort != 3 || c.Headless || c.LogLevel != zerolog.DebugLevel {
		t.Errorf("got %+v", c)
	}
}

func TestACommandMayHaveOnlySomeFlags(t *testing.T) {
	newHome(t)
	fs := pflag.NewFlagSet("ensure", pflag.ContinueOnError)
	fs.Int("rest-port", 8080, "")
	fs.Int("mcp-sse-port", 8090, "")
	if err := fs.Parse([]string{"--rest-port=1", "--mcp-sse-port=2"}); err != nil {
		t.Fatal(err)
	}
	if c, _, err := Load(fs); err != nil || c.Port != 1 || c.MCPPort != 2 {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestOlderFolderKeepsItsSettingsAndSignIn(t *testing.T) {
	home := newHome(t)
	older, newer := filepath.Join(home, olderStateDirName), filepath.Join(home, stateDirName)
	write(t, filepath.Join(older, "config.json"), `{"port": 1}`)
	write(t, filepath.Join(older, ProfileDirName, "Local State"), "")
	write(t, filepath.Join(newer, "daemon.lock"), "")
	if c := loadClean(t); c.Port != 1 || c.StateDir != newer || c.UserDataDir != filepath.Join(older, ProfileDirName) {
		t.Errorf("with the older folder: %+v", c)
	}

	own := filepath.Join(home, "own")
	if c := loadClean(t, "--state-dir", own); c.Port != 8080 || c.UserDataDir != filepath.Join(own, ProfileDirName) {
		t.Errorf("a chosen state folder must not reach the user's sign-in: %+v", c)
	}

	write(t, filepath.Join(newer, "config.toml"), `port = 2`)
	write(t, filepath.Join(newer, ProfileDirName, "Local State"), "")
	c, warnings, err := load(t)
	if err != nil || c.Port != 2 || c.UserDataDir != filepath.Join(newer, ProfileDirName) ||
		len(warnings) != 1 || !strings.Contains(warnings[0], "ignoring "+older) {
		t.Errorf("with both folders: %+v, %q, %v", c, warnings, err)
	}
}

func TestNamesWithNoEffectAreWarnedOf(t *testing.T) {
	file := write(t, filepath.Join(newHome(t), "c.json"), `{"_comment": "x", "tab_mode": "owned", "parallel_tabs": true,
		"apiKeys": ["k"], "pace_send_s": 1, "colour": 1, "enable_destructive": true}`)
	t.Setenv("W2A_DIAGNOSE", "1")
	t.Setenv("W2A_ENABLE_WRITE", "true")
	t.Setenv("W2A_MAX_TAB", "1")
	t.Setenv("W2A_SOME_SCRIPTS_OWN", "1")
	c, warnings, err := load(t, "-c", file)
	if err != nil || c.EnableWrite || c.EnableDestructive {
		t.Fatalf("got %+v, %v", c, err)
	}
	want := []string{
		`"apikeys" is ignored; did you mean "api_keys"?`, `"colour" is ignored`, "set the variable W2A_ENABLE_DESTRUCTIVE=1",
		`did you mean "request_pace_send_seconds"?`, "did you mean W2A_MAX_TABS?", ": parallel_tabs, tab_mode, W2A_DIAGNOSE",
		"to give it, set the variable to 1",
	}
	if !slices.EqualFunc(warnings, want, strings.HasSuffix) {
		t.Errorf("got\n%s", strings.Join(warnings, "\n"))
	}
}

func TestBadValuesNameTheirSetting(t *testing.T) {
	for _, tc := range [][3]string{
		{"W2A_PORT", "65536", "port (from W2A_PORT)"},
		{"W2A_PORT", "80.5", "whole number"},
		{"W2A_PORT", "8090", "mcp_port: 8090 is also the value of port"},
		{"W2A_HOST", "localhost:80", "host (from"},
		{"W2A_HOST", "0.0.0.0", "W2A_ALLOW_UNAUTH_REMOTE=1"},
		{"W2A_API_KEYS", ",", "api_keys (from"},
		{"W2A_API_KEYS", `[""]`, "item 1 is empty"},
		{"W2A_READ_ONLY", "ture", "read_only (from"},
		{"W2A_PACE_SEND_S", "-1", "request_pace_send_seconds (from W2A_PACE_SEND_S)"},
		{"W2A_PACE_SEND_S", "NaN", "plain number"},
		{"W2A_PACE_SEND_S", "1,5", "plain number"},
		{"W2A_TURN_RETENTION_DAYS", "1e9", "century"},
		{"W2A_STALL_SECONDS", "0", "more than 0"},
		{"W2A_SITE_URL", "https://chatgpt.com/c/1", "site_url (from"},
		{"W2A_SEND_GATE", "off", "enforce, warn"},
		{"W2A_CHROME_ARGS", "--user-data-dir=x", "use user_data_dir"},
		{"W2A_INBOX_WAIT_SECONDS", "91", "at most 90"},
		{"W2A_INBOX_SOURCE", "my garden", "inbox_source (from"},
		{"W2A_INBOX_WAKE_CONVERSATION_ID", "Trip plan", "not a conversation id"},
		{"W2A_LOG_LEVEL", "loud", "log_level (from"},
	} {
		t.Run(tc[0]+"="+tc[1], func(t *testing.T) {
			newHome(t)
			t.Setenv(tc[0], tc[1])
			_, _, err := Load(nil)
			wantError(t, err, tc[2])
		})
	}
}

func TestOffLoopbackStartsWithKeysOrTheOverride(t *testing.T) {
	for _, name := range []string{"W2A_API_KEYS", "W2A_ALLOW_UNAUTH_REMOTE"} {
		newHome(t)
		t.Setenv(name, "1")
		if c := loadClean(t, "--host", "0.0.0.0"); c.Host != "0.0.0.0" {
			t.Errorf("with %s the host is %s", name, c.Host)
		}
	}
}

func TestLettingTheBrowserChooseItsPortGivesAWarning(t *testing.T) {
	newHome(t)
	if _, warnings, err := load(t, "--cdp-port", "0"); err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], "navigator.webdriver") {
		t.Errorf("got %q, %v", warnings, err)
	}
	t.Setenv("W2A_LAUNCH_CHROME", "false")
	loadClean(t, "--cdp-port", "0")
}
