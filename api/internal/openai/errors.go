// Package openai holds OpenAI's wire types, and their conversions to and from
// the core's, as plain functions.
package openai

import (
	"net/http"

	"chatgpt-web2api/internal/errcode"
)

// ErrorBody is OpenAI's error object, with what a caller needs to know before it resends.
type ErrorBody struct {
	Error ErrorDetail `json:"error"`
}

// ErrorDetail is the inside of an ErrorBody.
type ErrorDetail struct {
	Message        string           `json:"message"`
	Type           string           `json:"type"`
	Param          *string          `json:"param"`
	Code           string           `json:"code"`
	Sent           errcode.Sent     `json:"sent"`
	OperationID    string           `json:"operation_id,omitempty"`
	ConversationID string           `json:"conversation_id,omitempty"`
	NextStep       string           `json:"next_step,omitempty"`
	RetryAfter     int              `json:"retry_after,omitempty"`
	Binding        *errcode.Binding `json:"binding,omitempty"`
}

var classStatuses = map[errcode.Class]int{
	errcode.ClassInternal:    http.StatusInternalServerError,
	errcode.ClassBadRequest:  http.StatusBadRequest,
	errcode.ClassSignedOut:   http.StatusUnauthorized,
	errcode.ClassForbidden:   http.StatusForbidden,
	errcode.ClassNotFound:    http.StatusNotFound,
	errcode.ClassConflict:    http.StatusConflict,
	errcode.ClassLimited:     http.StatusTooManyRequests,
	errcode.ClassSite:        http.StatusBadGateway,
	errcode.ClassUnavailable: http.StatusServiceUnavailable,
	errcode.ClassTimeout:     http.StatusGatewayTimeout,
}

// Status is the HTTP status for a failure. One that came after the send is the
// site's, whatever its kind: a 4xx would say that nothing happened.
func Status(failure *errcode.Error) int {
	class := failure.Code.Class()
	keepsClass := class == errcode.ClassTimeout || class == errcode.ClassInternal || failure.Code == errcode.Cancelled || failure.Code == errcode.ShuttingDown
	if failure.Sent != errcode.SentNo && !keepsClass {
		return http.StatusBadGateway
	}
	return classStatuses[class]
}

// NewError converts a failure that is reported with this status.
func NewError(status int, failure *errcode.Error) ErrorBody {
	detail := ErrorDetail{
		Message: failure.Message, Type: "invalid_request_error", Code: string(failure.Code),
		Sent: failure.Sent, OperationID: failure.OperationID, ConversationID: failure.ConversationID,
		NextStep: failure.Next, RetryAfter: failure.RetryAfter(), Binding: failure.Binding,
	}
	if failure.Param != "" {
		detail.Param = &failure.Param
	}
	if failure.Next != "" && failure.Code.Class() != errcode.ClassBadRequest {
		// Most clients show the message alone.
		detail.Message += ". " + failure.Next
	}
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
