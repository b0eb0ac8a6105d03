package turn

import (
	"time"

	"chatgpt-web2api/internal/errcode"
)

const (
	// RetryWindow is about how long clients go on retrying by themselves.
	RetryWindow = 3 * time.Minute
	// ReplayWindow is how long an answer that nobody collected is given to an equal request.
	ReplayWindow = 24 * time.Hour
)

// KeyIsFree reports whether the turn's key may start a new turn, which is only
// so when the turn failed and certainly sent nothing.
func (t *Turn) KeyIsFree() bool { return t.Status == Failed && t.Sent == errcode.SentNo }

// Repeat describes a request that has no key and is equal to an earlier turn's.
type Repeat struct {
	Now time.Time
	// MarkedAsRetry is set when the client says that it is retrying.
	MarkedAsRetry bool
	// Delivered is when the earlier answer reached a caller, or zero.
	Delivered time.Time
	// ConversationMovedOn is set when the earlier turn is not its conversation's last.
	ConversationMovedOn bool
}

// IsRetryOf reports whether the request gets the earlier turn instead of a new
// one. Often it does not: a user may well send "continue" many times.
func (r Repeat) IsRetryOf(earlier *Turn) bool {
	sinceEnd := r.Now.Sub(earlier.Times.Ended)
	switch {
	case !earlier.Status.Ended() || earlier.BlocksConversation():
		return true
	case earlier.Damaged && earlier.Sent != errcode.SentNo:
		return sinceEnd < RetryWindow
	case earlier.Dismissed:
		return false
	case earlier.Sent == errcode.SentNo:
		// A prompt that was too long would only be refused again, one paced send later.
		final := earlier.Status == Cancelled || errcode.Of(earlier.Error) == errcode.PromptTooLong
		return final && r.MarkedAsRetry && sinceEnd < RetryWindow
	case earlier.Status != Completed:
		return sinceEnd < RetryWindow
	case !r.Delivered.IsZero():
		return (r.MarkedAsRetry || earlier.History.Rejected) && r.Now.Sub(r.Delivered) < RetryWindow
	case r.MarkedAsRetry || sinceEnd < RetryWindow && !earlier.Continued:
		return sinceEnd < ReplayWindow
	}
	// Once the conversation has moved on, the same words ask something new.
	return sinceEnd < ReplayWindow && !r.ConversationMovedOn
}
