package config

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// retired lists the Python tool's keys and variables (without the prefix) that have no effect here.
var retired = []string{
	"request_timeout", "tab_mode", "parallel_tabs",
	"mcp_session_pool_enabled", "mcp_session_pool_size", "mcp_session_pool_ttl_seconds",
	"mcp_session_pool_acquire_timeout", "mcp_session_pool_sweep_interval_seconds",
	"mcp_session_pool_create_concurrency", "mcp_account_throttle_cooldown_seconds",
	"detector_default_first_content_timeout_seconds", "detector_default_stream_idle_timeout_seconds",
	"detector_reasoning_first_content_timeout_seconds", "detector_reasoning_stream_idle_timeout_seconds",
	"detector_hard_timeout_seconds",
	"ensure_degraded_poll_interval_s", "ensure_degraded_poll_budget_s", "ensure_breaker_cooldown_grace_s",
	"diagnose", "instance_id", "turn_projection_limit", "turn_degraded_skew_tolerance_seconds",
	"e2e_run", "e2e_pace", "venv",
}

// unusedNames returns warnings about keys and variables that have no effect.
func unusedNames(file string, fileKeys []string) []string {
	// Each map goes from what a user might write to the right name.
	keys, variables := map[string]string{}, map[string]string{}
	for _, s := range settings(&Config{}) {
		keys[s.key] = s.key
		keys[strings.ToLower(strings.TrimPrefix(s.variable(), variablePrefix))] = s.key
		variables[s.variable()] = s.variable()
		variables[variablePrefix+strings.ToUpper(s.key)] = s.variable()
	}
	allPermissions := permissions(&Config{})
	for name := range allPermissions {
		variables[name] = name
	}

	var warnings, old []string
	for _, key := range fileKeys {
		asVariable := variablePrefix + strings.ToUpper(key)
		switch {
		case keys[key] == key, isNote(key):
		case slices.Contains(retired, key):
			old = append(old, key)
		case allPermissions[asVariable] != nil:
			warnings = append(warnings, fmt.Sprintf("%s: %s is ignored in a file; set the variable %s=1", file, key, asVariable))
		default:
			warning := fmt.Sprintf("%s: unknown key %q is ignored", file, key)
			if meant := nearest(strings.TrimPrefix(key, "w2a_"), keys); meant != "" {
				warning += fmt.Sprintf("; did you mean %q?", meant)
			}
			warnings = append(warnings, warning)
		}
	}
	for _, name := range ourVariables() {
		if slices.Contains(retired, strings.ToLower(strings.TrimPrefix(name, variablePrefix))) {
			old = append(old, name)
		} else if meant := nearest(name, variables); meant != "" && meant != name {
			// Warn only of near matches. Any other variable may belong to the user's script.
			warnings = append(warnings, fmt.Sprintf("unknown variable %s is ignored; did you mean %s?", name, meant))
		}
	}
	if len(old) > 0 {
		warnings = append(warnings, "these settings of the Python tool have no effect here, so you can remove them: "+strings.Join(old, ", "))
	}
	return warnings
}

// isNote reports whether key is one of the customary ways to put a comment in JSON.
func isNote(key string) bool { return strings.IndexAny(key, "_$/#") == 0 }

func ourVariables() []string {
	var names []string
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, variablePrefix) && value != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// nearest returns the right name for the spelling that is most like name, or "" if none is close.
func nearest(name string, spellings map[string]string) string {
	best, limit := "", 3
	for _, spelling := range slices.Sorted(maps.Keys(spellings)) {
		if d := editDistance(name, spelling); d < limit {
			best, limit = spellings[spelling], d
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
