package pacing

// NewWithClock is New with a clock that a test can set.
var NewWithClock = newPacer
