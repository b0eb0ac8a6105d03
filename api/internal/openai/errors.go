// Package openai holds OpenAI's wire types, and their conversions to and from
// the core's, as plain functions.
package openai

import (
	"net/http"

	"chatgpt-web2api/internal/bridge"
)

// ErrorBody is OpenAI's error object, with what a caller needs to know before it resends.
type ErrorBody struct {
	Error ErrorDetail `json:"error"`
}

// ErrorDetail is the inside of an ErrorBody.
type ErrorDetail struct {
	Message        string          `json:"message"`
	Type           string          `json:"type"`
	Param          *string         `json:"param"`
	Code           string          `json:"code"`
	Sent           bridge.Sent     `json:"sent"`
	OperationID    string          `json:"operation_id,omitempty"`
	ConversationID string          `json:"conversation_id,omitempty"`
	NextStep       string          `json:"next_step,omitempty"`
	RetryAfter     int             `json:"retry_after,omitempty"`
	Binding        *bridge.Binding `json:"binding,omitempty"`
}

var classStatuses = map[bridge.Class]int{
	bridge.ClassInternal:    http.StatusInternalServerError,
	bridge.ClassBadRequest:  http.StatusBadRequest,
	bridge.ClassSignedOut:   http.StatusUnauthorized,
	bridge.ClassForbidden:   http.StatusForbidden,
	bridge.ClassNotFound:    http.StatusNotFound,
	bridge.ClassConflict:    http.StatusConflict,
	bridge.ClassLimited:     http.StatusTooManyRequests,
	bridge.ClassSite:        http.StatusBadGateway,
	bridge.ClassUnavailable: http.StatusServiceUnavailable,
	bridge.ClassTimeout:     http.StatusGatewayTimeout,
}

// Status is the HTTP status for a failure. One that came after the send is the
// site's, whatever its kind: a 4xx would say that nothing happened.
func Status(failure *bridge.Error) int {
	class := failure.Code.Class()
	keepsClass := class == bridge.ClassTimeout || failure.Code == bridge.CodeCancelled || failure.Code == bridge.CodeShuttingDown
	if failure.Sent != bridge.SentNo && !keepsClass {
		return http.StatusBadGateway
	}
	return classStatuses[class]
}

// NewError converts a failure that is reported with this status.
func NewError(status int, failure *bridge.Error) ErrorBody {
	detail := ErrorDetail{
		Message: failure.Message, Type: "invalid_request_error", Code: string(failure.Code),
		Sent: failure.Sent, OperationID: failure.OperationID, ConversationID: failure.ConversationID,
		NextStep: failure.Next, RetryAfter: failure.RetryAfter(), Binding: failure.Binding,
	}
	if failure.Param != "" {
		detail.Param = &failure.Param
	}
	if failure.Next != "" && failure.Code.Class() != bridge.ClassBadRequest {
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
