package chatgpt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	// ErrGap means that part of a stream never reached us.
	ErrGap = errors.New("part of the answer stream is missing")
	// ErrEncoding means that a stream is in a form that we cannot read.
	ErrEncoding = errors.New("the answer stream is in an unknown encoding")
	// ErrDelta means that a delta cannot be applied to its message.
	ErrDelta = errors.New("a change in the answer stream does not apply")
	// ErrUnknownShape means that a request or reply lacks the fields that we expect.
	ErrUnknownShape = errors.New("unrecognised shape")
)

// FailureKind says what the site refused, or what went wrong there.
type FailureKind string

// The kinds of Failure.
const (
	FailRateLimit        FailureKind = "rate_limit"
	FailModelCap         FailureKind = "model_cap"
	FailConversationFull FailureKind = "conversation_full"
	FailPromptTooLong    FailureKind = "prompt_too_long"
	FailModeration       FailureKind = "moderation"
	FailSignedOut        FailureKind = "signed_out"
	FailChallenge        FailureKind = "challenge"
	FailAccountWarning   FailureKind = "account_warning"
	FailNotFound         FailureKind = "not_found"
	FailTurn             FailureKind = "turn_failed"
	FailServer           FailureKind = "server"
	FailOther            FailureKind = "other"
)

// Failure is an error that the site reported.
type Failure struct {
	Kind       FailureKind
	Status     int    // 0 inside a stream or a 200 reply
	Code       string // the site's own, if any
	Message    string // the site's text, which may be in any language
	RetryAfter time.Duration
	ResetsAt   time.Time // set only when the site names a time rather than a wait
}

func (f *Failure) Error() string {
	text := "the site reported " + string(f.Kind)
	if f.Status != 0 {
		text += fmt.Sprintf(" (status %d)", f.Status)
	}
	for _, part := range []string{f.Code, f.Message} {
		if part != "" {
			text += ": " + part
		}
	}
	return text
}

var kindByCode = map[string]FailureKind{
	"rate_limit_exceeded":               FailRateLimit,
	"rate_limited":                      FailRateLimit,
	"too_many_requests":                 FailRateLimit,
	"model_cap_exceeded":                FailModelCap,
	"usage_limit":                       FailModelCap,
	"usage_limit_reached":               FailModelCap,
	"conversation_length_exceeds_limit": FailConversationFull,
	"conversation_too_large":            FailConversationFull,
	"conversation_too_long":             FailConversationFull,
	"message_length_exceeds_limit":      FailPromptTooLong,
	"input_too_large":                   FailPromptTooLong,
	"content_policy":                    FailModeration,
	"content_policy_violation":          FailModeration,
	"moderation_blocked":                FailModeration,
	"unauthorized_unknown":              FailSignedOut,
	"token_expired":                     FailSignedOut,
	"token_invalidated":                 FailSignedOut,
	"account_deactivated":               FailAccountWarning,
	"unusual_activity":                  FailAccountWarning,
	"conversation_not_found":            FailNotFound,
	"conversation_deleted":              FailNotFound,
	"conversation_inaccessible":         FailNotFound,
	"file_not_found":                    FailNotFound,
}

// Refusal classifies a reply whose status is not 2xx, by status, code and structure. It copies
// the site's message, but never decides anything from it.
func Refusal(status int, retryAfterHeader string, body []byte) *Failure {
	var reply object
	isJSON := json.Unmarshal(body, &reply) == nil
	f := failureIn(reply, "")
	f.Status = status
	if seconds, err := strconv.ParseFloat(strings.TrimSpace(retryAfterHeader), 64); err == nil {
		f.RetryAfter = max(f.RetryAfter, wait(seconds))
	} else if at, err := http.ParseTime(retryAfterHeader); err == nil && at.After(f.ResetsAt) {
		f.ResetsAt = at
	}
	if f.Kind != "" {
		return f
	}
	switch {
	case status == http.StatusUnauthorized:
		f.Kind = FailSignedOut
	case status == http.StatusForbidden && !isJSON && isHTML(body):
		f.Kind = FailChallenge
	case status == http.StatusForbidden && f.Code == "" && str(reply, "detail") != "":
		f.Kind = FailAccountWarning
	case status == http.StatusNotFound:
		f.Kind = FailNotFound
	case status == http.StatusRequestEntityTooLarge:
		f.Kind = FailPromptTooLong
	case status == http.StatusTooManyRequests:
		f.Kind = FailRateLimit
	case status >= http.StatusInternalServerError:
		f.Kind = FailServer
	default:
		f.Kind = FailOther
	}
	return f
}

func isHTML(body []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(body, "\ufeff \t\r\n"), []byte("<"))
}

// failureIn reads an error in any of the forms that the site uses.
func failureIn(reply object, otherwise FailureKind) *Failure {
	f := &Failure{}
	for _, part := range []any{reply["detail"], reply["error"], reply} {
		f.Code = cmp.Or(f.Code, token(part, "code"), token(part, "error_code"))
		f.Message = cmp.Or(f.Message, str(part), str(part, "message"), str(part, "error_message"), str(part, "error_reason"))
		seconds, _ := get(part, "clears_in").(float64)
		f.RetryAfter = max(f.RetryAfter, wait(seconds))
		if f.ResetsAt.IsZero() {
			f.ResetsAt = resetTime(part)
		}
	}
	f.Kind = cmp.Or(kindByCode[f.Code], otherwise)
	return f
}

// reportsError reports whether there is a real error. Successful replies have error fields
// too, set to null.
func reportsError(reply object) bool {
	return slices.ContainsFunc([]string{"error", "error_code", "detail"}, func(key string) bool {
		return token(reply, key) != "" || len(obj(reply, key))+len(list(reply, key)) > 0
	})
}

func resetTime(v any) time.Time {
	return cmp.Or(timestamp(v, "resets_after"), timestamp(v, "reset_after"), timestamp(v, "resets_at"))
}

func wait(seconds float64) time.Duration {
	const year = 366 * 24 * 60 * 60
	if seconds > 0 {
		return time.Duration(min(seconds, year) * float64(time.Second))
	}
	return 0
}
