// Package openai holds OpenAI's wire types, and their conversions to and from
// the core's, as plain functions.
package openai

import (
	"net/http"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
)

// ErrorBody is OpenAI's error object, with what a caller needs to know before it resends.
type ErrorBody struct {
	Error dialogue.ErrorDetail `json:"error"`
}

// overflowCode makes a client shorten its history and go on.
const overflowCode = "context_length_exceeded"

// Status is the HTTP status for a failure.
func Status(failure *errcode.Error) int { return dialogue.Status(failure) }

// NewError converts a failure that is reported with this status, on one of OpenAI's own routes.
func NewError(status int, failure *errcode.Error) ErrorBody {
	body := NewPlainError(status, failure)
	if dialogue.IsOverflow(failure) {
		body.Error.Code, body.Error.Reason = overflowCode, body.Error.Code
		body.Error.AsOverflow()
	}
	return body
}

// NewPlainError is NewError for the daemon's other routes, which keep its own codes.
func NewPlainError(status int, failure *errcode.Error) ErrorBody {
	detail := dialogue.DetailOf(failure)
	detail.Type = "invalid_request_error"
	switch {
	case status == http.StatusUnauthorized:
		// As the Python tool reported an expired sign-in.
		detail.Type, detail.Code = "invalid_api_key", "invalid_api_key"
	case status == http.StatusTooManyRequests:
		detail.Type = "rate_limit_exceeded"
	case status >= http.StatusInternalServerError:
		detail.Type = "server_error"
	}
	return ErrorBody{detail}
}
