// Package errcode holds the error that every transport reports, and the table of its codes.
package errcode

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/pacing"
)

// Error is every failure that a caller can see, on any transport.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Next says what the caller or the user should do.
	Next string `json:"next_step,omitempty"`
	// Param names the argument that is wrong.
	Param          string    `json:"param,omitempty"`
	Sent           Sent      `json:"sent"`
	OperationID    string    `json:"operation_id,omitempty"`
	ConversationID string    `json:"conversation_id,omitempty"`
	RetryAt        time.Time `json:"retry_at,omitzero"`
	// Binding goes with ConfirmationRequired.
	Binding *Binding `json:"-"`

	cause error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the error that caused this one, or nil. The cause is not stored.
func (e *Error) Unwrap() error { return e.cause }

// Errorf returns an error with this code and its default next step. It wraps
// like fmt.Errorf. Sent is no, except for the daemon's own faults, which can
// happen at any point of a turn: for those it is unknown.
func (c Code) Errorf(format string, args ...any) *Error {
	formatted := fmt.Errorf(format, args...)
	err := &Error{Code: c, Message: formatted.Error(), Next: c.Next(), Sent: SentNo, cause: formatted}
	if c.Class() == ClassInternal {
		err.Sent = SentUnknown
	}
	return err
}

// Of returns the code of err, or "" for nil.
func Of(err *Error) Code {
	if err == nil {
		return ""
	}
	return err.Code
}

// Invalid reports a bad argument.
func Invalid(param, format string, args ...any) *Error {
	err := InvalidRequest.Errorf(format, args...)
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
	return err != nil && From(err).Code == c
}

var refusalCodes = map[pacing.Reason]Code{
	pacing.CoolingDown: RateLimited,
	pacing.BreakerOpen: BreakerOpen,
	pacing.OverBudget:  OverBudget,
}

var failureCodes = map[chatgpt.FailureKind]Code{
	chatgpt.FailRateLimit:        RateLimited,
	chatgpt.FailModelCap:         ModelAllowance,
	chatgpt.FailConversationFull: ConversationFull,
	chatgpt.FailPromptTooLong:    PromptTooLong,
	chatgpt.FailModeration:       Moderation,
	chatgpt.FailSignedOut:        SignedOut,
	chatgpt.FailChallenge:        Challenge,
	chatgpt.FailAccountWarning:   AccountWarning,
	chatgpt.FailNotFound:         NotFound,
	chatgpt.FailTurn:             TurnFailed,
}

// From converts any error. One that does not say whether a prompt was sent
// gets sent: unknown. The result is a copy, safe to change.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		clone := *known
		return &clone
	}
	if refusal, ok := errors.AsType[*pacing.Refusal](err); ok {
		result := refusalCodes[refusal.Reason].Errorf("%w", refusal)
		result.RetryAt = refusal.Until
		return result
	}
	if failure, ok := errors.AsType[*chatgpt.Failure](err); ok {
		code, known := failureCodes[failure.Kind]
		if !known {
			code = SiteError
		}
		result := code.Errorf("%w", err)
		result.RetryAt = failure.ResetsAt
		if failure.RetryAfter > 0 {
			result.RetryAt = time.Now().Add(failure.RetryAfter)
		}
		return result
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		result := Timeout.Errorf("the time ran out, or the request was cancelled: %w", err)
		result.Sent = SentUnknown
		return result
	}
	return Internal.Errorf("%w", err)
}

// Binding says where an unconfirmed prompt would have gone.
type Binding struct {
	IsNewConversation bool   `json:"is_new_conversation"`
	ConversationTitle string `json:"conversation_title" jsonschema:"Empty if the daemon has not read the title yet"`
	Project           string `json:"project"`
	Occupied          bool   `json:"occupied" jsonschema:"Another caller has used this conversation in the last 30 minutes"`
	OccupiedBy        string `json:"occupied_by" jsonschema:"The operation_id of that caller's last turn"`
	Generating        bool   `json:"generating"`
	Action            string `json:"action"`
}

// Sent says whether a prompt reached the site.
type Sent string

// The values of Sent.
const (
	SentNo      Sent = "no"
	SentYes     Sent = "yes"
	SentUnknown Sent = "unknown"
)

// NotSent converts an error from a step that is known to have sent nothing, such as a read.
func NotSent(err error) *Error {
	result := From(err)
	result.Sent = SentNo
	return result
}

// FromPanic logs a recovered panic with its stack, and returns the error for the caller.
func FromPanic(log zerolog.Logger, recovered any) *Error {
	log.Error().Str("panic", fmt.Sprint(recovered)).Bytes("stack", debug.Stack()).Msg("the daemon hit a bug")
	return Internal.Errorf("the daemon hit a bug while it handled your request")
}
