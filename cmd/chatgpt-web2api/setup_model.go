package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/turn"
)

// contextTokens is a little under the 137,000 that the site has listed for a model.
const contextTokens = 128000

// printModelSetup prints the settings that make the daemon Claude Code's model.
func printModelSetup(command *cobra.Command, name string, cfg config.Config) error {
	if name != claudeCode {
		return errors.New("--as-model is for " + claudeCode + "; for other clients, see docs/rest.md")
	}
	address, notes, err := daemonAddress(command, cfg, cfg.Port)
	if err != nil {
		return err
	}
	variables := object{
		"ANTHROPIC_BASE_URL": address.REST,
		"ANTHROPIC_MODEL":    turn.AutoModel,
		// It would assume a million tokens, and never compact in time.
		"CLAUDE_CODE_MAX_CONTEXT_TOKENS": strconv.Itoa(contextTokens),
		// Each of these side requests would cost a send.
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
		"CLAUDE_CODE_DISABLE_TERMINAL_TITLE":       "1",
		"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION":     "false",
		"CLAUDE_CODE_ENABLE_AWAY_SUMMARY":          "0",
	}
	if len(cfg.APIKeys) > 0 {
		notes = append(notes, "Set ANTHROPIC_AUTH_TOKEN to one of the daemon's api_keys, where the client runs.")
	} else {
		// Without a token, it asks for a sign-in, or sends the one that it has.
		variables["ANTHROPIC_AUTH_TOKEN"] = "unused"
	}
	return printSetup(command, clientSetup{".claude/settings.local.json in your project", indented(object{"env": variables}), append(notes,
		"If your plan's context window is smaller, lower CLAUDE_CODE_MAX_CONTEXT_TOKENS.")})
}
