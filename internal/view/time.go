package view

import (
	"math"
	"time"
)

func SecondsUntil(at time.Time) float64 {
	return math.Ceil(max(0, time.Until(at).Seconds())*1000) / 1000
}

// Epoch is a time as the Python tool gave it: seconds, or null.
func Epoch(at time.Time) *float64 {
	if at.IsZero() {
		return nil
	}
	return new(float64(at.UnixMicro()) / 1e6)
}
