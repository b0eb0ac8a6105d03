package turn

import (
	"errors"
	"fmt"
	"slices"

	"chatgpt-web2api/internal/errcode"
)

// Changes lists, for each status, the statuses that a turn may move to.
var Changes = map[Status][]Status{
	// A held prompt is Recovering once the user may have sent it unobserved.
	Queued: {Sending, Recovering, Failed, Cancelled},
	// A turn is Queued again only when the site provably did not take its prompt:
	// its conversation was full, or it is unattended and met a limit.
	Sending:    {Running, Recovering, Completed, Failed, Cancelled, Unknown, Queued},
	Running:    {Recovering, Completed, Failed, Cancelled, Unknown, Queued},
	Recovering: {Running, Completed, Failed, Cancelled, Unknown, Queued},
	// A recheck looks for the answer again.
	Unknown: {Recovering},
}

// ErrIllegalChange is wrapped by Apply's error when it rejects a change.
var ErrIllegalChange = errors.New("illegal change of a turn")

// Apply returns a changed copy of the turn. It fails if change does, or if the
// result breaks a rule. Every change of Status or Sent goes through it.
func Apply(before Turn, change func(*Turn) error) (Turn, error) {
	after := before
	if err := change(&after); err != nil {
		return before, err
	}
	switch {
	case after.Status != before.Status && !slices.Contains(Changes[before.Status], after.Status):
	case before.Sent == errcode.SentYes && after.Sent != errcode.SentYes:
	case after.Status == Queued && after.Sent != errcode.SentNo:
		// A queued turn will be sent, so it must not have been sent before.
	case after.Status == Completed && after.Sent != errcode.SentYes:
	default:
		return after, nil
	}
	return before, fmt.Errorf("%w: from %s (sent: %s) to %s (sent: %s)", ErrIllegalChange, before.Status, before.Sent, after.Status, after.Sent)
}
