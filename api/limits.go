package api

import "net/http"

const (
	// Room for the largest file that the site takes, and the form around it.
	maxUploadBody = 513 << 20
	// Agents resend their whole history with every request, pictures included.
	maxPromptBody = 64 << 20
)

// bodyLimit returns the limit of a route that takes more than the usual size, and otherwise 0.
func bodyLimit(r *http.Request) int64 {
	if r.Method != http.MethodPost {
		return 0
	}
	switch r.URL.Path {
	case "/v1/files":
		return maxUploadBody
	case "/v1/chat/completions", "/chat/completions", "/v1/responses", "/v1/messages", "/v1/messages/count_tokens", "/v1/images/edits":
		return maxPromptBody
	}
	return 0
}
