package diag

import (
	"slices"
	"strings"
	"time"
)

// FailedRequest is one kind of request that the site refused or left unanswered.
type FailedRequest struct {
	By     string `json:"by" jsonschema:"daemon, or page for the site's own code"`
	Method string `json:"method"`
	Path   string `json:"path" jsonschema:"A pattern: * stands for any part that is not a known word, and the query is left out"`
	Status int    `json:"status" jsonschema:"0 when there was no response"`
	Error  string `json:"error,omitempty" jsonschema:"The browser's name for a network error"`
	Count  int    `json:"count"`

	FirstAt time.Time `json:"first_at"`
	LastAt  time.Time `json:"last_at"`
}

// FailureLog lists failed requests, newest first.
type FailureLog struct {
	Requests []FailedRequest `json:"requests"`
}

// FailedRequests returns the log, or the part of it that belongs to a function.
func (s *Service) FailedRequests(function string) (FailureLog, error) {
	requests := append([]FailedRequest{}, s.browser.FailedRequests()...)
	if function == "" {
		return FailureLog{requests}, nil
	}
	wanted, err := findFunction(function)
	return FailureLog{slices.DeleteFunc(requests, func(r FailedRequest) bool {
		return !slices.Contains(wanted.routes, r.Method+" "+strings.TrimPrefix(r.Path, "/backend-api"))
	})}, err
}
