package dialogue

import (
	"net/http"

	"chatgpt-web2api/internal/errcode"
)

// ErrorDetail is the inside of an error, in every API.
type ErrorDetail struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    string  `json:"code"`
	// Reason is our own code, where Code had to be the one that the API's clients act on.
	Reason         string           `json:"reason,omitempty"`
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
// site's, whatever its kind: a 4xx would say that nothing happened. An overflow
// is the exception, because clients shorten their history only after a 400.
func Status(failure *errcode.Error) int {
	class := failure.Code.Class()
	keepsClass := class == errcode.ClassTimeout || class == errcode.ClassInternal || failure.Code == errcode.Cancelled || failure.Code == errcode.ShuttingDown
	if failure.Sent != errcode.SentNo && !keepsClass && !IsOverflow(failure) {
		return http.StatusBadGateway
	}
	return classStatuses[class]
}

// IsOverflow reports whether a shorter history would cure a failure.
func IsOverflow(failure *errcode.Error) bool {
	return failure.Code == errcode.PromptTooLong || failure.Code == errcode.ConversationFull
}

// DetailOf converts a failure, except for its type.
func DetailOf(failure *errcode.Error) ErrorDetail {
	detail := ErrorDetail{
		Message: failure.Message, Code: string(failure.Code),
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
	return detail
}

// AsOverflow begins the message with the words by which clients know to shorten their history.
func (d *ErrorDetail) AsOverflow() {
	d.Message = "prompt is too long and exceeds the context window: " + d.Message
}
