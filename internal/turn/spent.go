package turn

import (
	"cmp"
	"time"
)

// Spent is where a turn's time went, in seconds.
type Spent struct {
	Queue   float64 `json:"queue"`
	Prepare float64 `json:"prepare"`
	Pace    float64 `json:"pace"`
	Site    float64 `json:"site"`
}

// Spent divides the time from a turn's arrival to its end, or to now. The
// last stage that it reached runs to that moment.
func (t Times) Spent() Spent {
	end := cmp.Or(t.Ended, time.Now())
	sending := cmp.Or(t.Sending, end)
	prepared := cmp.Or(t.Prepared, sending)
	started := cmp.Or(t.Started, prepared)
	between := func(from, to time.Time) float64 { return float64(max(0, to.Sub(from).Milliseconds())) / 1000 }
	return Spent{
		Queue: between(t.Created, started), Prepare: between(started, prepared),
		Pace: between(prepared, sending), Site: between(sending, end),
	}
}
