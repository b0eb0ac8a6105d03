package mcp

import "chatgpt-web2api/internal/diag"

type failedArguments struct {
	Function string `json:"function,omitempty" jsonschema:"Only the requests that this tool makes, such as list_projects"`
}

func (s *Server) addFailureTools() {
	add(s, tool[failedArguments, diag.FailureLog]{
		name: "list_failed_requests", title: "List failed site requests", effect: looks,
		description: "List the requests that the site refused or did not answer since the daemon started, newest first. It includes the page's own requests. " +
			"Each has only a method, a path pattern and a status. Use it to see why calls are failing.",
		handle: func(_ *call, in failedArguments) (diag.FailureLog, error) {
			return s.core.Diag.FailedRequests(in.Function)
		},
	})
}
