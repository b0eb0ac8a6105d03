package mirror

import (
	"time"

	"chatgpt-web2api/internal/errcode"
)

// SetDays limits the query to the local days from since to until, both included. Either may be "".
func (q *Query) SetDays(since, until string) (err error) {
	if q.Since, err = startOfDay("since", since, 0); err != nil {
		return err
	}
	if q.Until, err = startOfDay("until", until, 1); err == nil && !q.Until.IsZero() && !q.Since.Before(q.Until) {
		return errcode.Invalid("since", "since must not be after the last day, %s", until)
	}
	return err
}

// startOfDay returns the local midnight that begins a day, or a later one.
func startOfDay(param, day string, later int) (time.Time, error) {
	if day == "" {
		return time.Time{}, nil
	}
	start, err := time.ParseInLocation(time.DateOnly, day, time.Local)
	if err != nil {
		return start, errcode.Invalid(param, "%s must be a day such as 2026-01-31, not %.40q", param, day)
	}
	return start.AddDate(0, 0, later), nil
}
