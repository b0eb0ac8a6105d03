package bridge

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/pacing"
)

// Error is every failure that a caller can see, on any transport.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Next says what the caller or the person should do.
	Next string `json:"next_step,omitempty"`
	// Param names the argument at fault.
	Param          string    `json:"param,omitempty"`
	Sent           Sent      `json:"sent"`
	OperationID    string    `json:"operation_id,omitempty"`
	ConversationID string    `json:"conversation_id,omitempty"`
	RetryAt        time.Time `json:"retry_at,omitzero"`
	// Binding goes with CodeConfirm.
	Binding *Binding `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error with this code, its usual next step, and sent: no.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...), Next: codes[c].next, Sent: SentNo}
}

// Invalid reports a bad argument.
func Invalid(param, format string, args ...any) *Error {
	err := CodeInvalidRequest.Errorf(format, args...)
	err.Param = param
	return err
}

// RetryAfter is the wait in whole seconds, or 0 when none is known.
func (e *Error) RetryAfter() int {
	if e.RetryAt.IsZero() {
		return 0
	}
	return max(1, int(math.Ceil(time.Until(e.RetryAt).Seconds())))
}

// Is reports whether err carries this code.
func (c Code) Is(err error) bool {
	return err != nil && AsError(err).Code == c
}

var refusalCodes = map[pacing.Reason]Code{
	pacing.CoolingDown: CodeRateLimited,
	pacing.BreakerOpen: CodeBreakerOpen,
	pacing.OverBudget:  CodeOverBudget,
}

var failureCodes = map[chatgpt.FailureKind]Code{
	chatgpt.FailRateLimit:        CodeRateLimited,
	chatgpt.FailModelCap:         CodeModelAllowance,
	chatgpt.FailConversationFull: CodeConversationFull,
	chatgpt.FailPromptTooLong:    CodePromptTooLong,
	chatgpt.FailModeration:       CodeModeration,
	chatgpt.FailSignedOut:        CodeSignedOut,
	chatgpt.FailChallenge:        CodeChallenge,
	chatgpt.FailAccountWarning:   CodeAccountWarning,
	chatgpt.FailNotFound:         CodeNotFound,
	chatgpt.FailTurn:             CodeTurnFailed,
}

// AsError gives any error its code. The result is a copy, safe to change.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		clone := *known
		return &clone
	}
	if refusal, ok := errors.AsType[*pacing.Refusal](err); ok {
		result := refusalCodes[refusal.Reason].Errorf("%v", refusal)
		result.RetryAt = refusal.Until
		return result
	}
	if failure, ok := errors.AsType[*chatgpt.Failure](err); ok {
		code, known := failureCodes[failure.Kind]
		if !known {
			code = CodeSiteError
		}
		result := code.Errorf("%v", err)
		result.RetryAt = failure.ResetsAt
		if failure.RetryAfter > 0 {
			result.RetryAt = time.Now().Add(failure.RetryAfter)
		}
		return result
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return CodeTimeout.Errorf("the wait ended first: %v", err)
	}
	return CodeInternal.Errorf("%v", err)
}
