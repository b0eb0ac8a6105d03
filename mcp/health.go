package mcp

import "chatgpt-web2api/internal/view"

type clearArguments struct {
	Confirmed bool `json:"confirmed" jsonschema:"Set to true only if the user has checked the account and asked for this"`
}

func (s *Server) addHealthTools() {
	add(s, tool[struct{}, view.Health]{
		name: "get_status", title: "See whether the daemon is ready", effect: looks,
		description: "Say whether the browser is ready and what the user must do if not, " +
			"with the pace, cooldown, breaker, send budgets and the allowances that the site has announced.",
		handle: func(*call, struct{}) (view.Health, error) { return s.core.Diag.Health(), nil },
	})
	add(s, tool[clearArguments, view.Pacing]{
		name: "clear_breaker", title: "Clear the breaker", effect: sets, hidden: s.config.ReadOnly,
		description: "Allow requests again after repeated rate limits or an account warning. Use this only when the user asks. It does not shorten a cooldown.",
		handle:      func(_ *call, in clearArguments) (view.Pacing, error) { return s.core.Diag.ClearBreaker(in.Confirmed) },
	})
}
