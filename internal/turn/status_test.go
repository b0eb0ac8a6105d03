package turn

import (
	"errors"
	"testing"

	"chatgpt-web2api/internal/errcode"
)

func TestApplyRejectsAChangeThatBreaksARule(t *testing.T) {
	type state struct {
		status Status
		sent   errcode.Sent
	}
	no, yes, unknown := errcode.SentNo, errcode.SentYes, errcode.SentUnknown
	for _, c := range []struct {
		from, to state
		legal    bool
	}{
		{state{Queued, no}, state{Sending, unknown}, true},
		{state{Running, unknown}, state{Queued, no}, true},
		{state{Unknown, yes}, state{Recovering, yes}, true},
		{state{Completed, yes}, state{Completed, yes}, true},
		{state{Queued, no}, state{Running, unknown}, false},
		{state{Completed, yes}, state{Recovering, yes}, false},
		{state{Unknown, unknown}, state{Queued, no}, false},
		{state{Running, unknown}, state{Queued, unknown}, false},
		{state{Running, yes}, state{Queued, no}, false},
		{state{Running, yes}, state{Failed, no}, false},
		{state{Running, unknown}, state{Completed, unknown}, false},
	} {
		after, err := Apply(Turn{Status: c.from.status, Sent: c.from.sent}, func(t *Turn) error {
			t.Status, t.Sent = c.to.status, c.to.sent
			return nil
		})
		want := c.to
		if !c.legal {
			want = c.from
		}
		if got := (state{after.Status, after.Sent}); got != want || errors.Is(err, ErrIllegalChange) == c.legal {
			t.Errorf("from %v to %v: got %v, %v", c.from, c.to, got, err)
		}
	}
}
