package anthropic

import (
	"cmp"
	"net/http"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
)

// ErrorBody is Anthropic's error object, with what a caller needs to know before it resends.
type ErrorBody struct {
	Type  string               `json:"type"`
	Error dialogue.ErrorDetail `json:"error"`
}

var errorTypes = map[int]string{
	http.StatusUnauthorized:          "authentication_error",
	http.StatusForbidden:             "permission_error",
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
	http.StatusGatewayTimeout:        "timeout_error",
}

// NewError converts a failure that is reported with this status.
func NewError(status int, failure *errcode.Error) ErrorBody {
	detail := dialogue.DetailOf(failure)
	if detail.Type = "invalid_request_error"; status >= http.StatusInternalServerError {
		detail.Type = "api_error"
	}
	detail.Type = cmp.Or(errorTypes[status], detail.Type)
	if dialogue.IsOverflow(failure) {
		detail.AsOverflow()
	}
	return ErrorBody{"error", detail}
}
