package view

import (
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// BatchProgress says how far a batch has come.
type BatchProgress struct {
	ID      string    `json:"id"`
	Status  string    `json:"status" jsonschema:"in_progress, finalizing, completed, cancelling, cancelled or expired"`
	Created time.Time `json:"created"`
	// Name is the input file's.
	Name      string `json:"name"`
	Total     int    `json:"total"`
	Completed int    `json:"completed"`
	Failed    int    `json:"failed"`
	// NotSent counts the failed items that certainly were not sent, and so can be retried.
	NotSent int `json:"not_sent"`
	// WaitingFor and BlockedBy describe the batch's next item.
	WaitingFor turn.Wait      `json:"waiting_for,omitempty"`
	BlockedBy  *errcode.Error `json:"blocked_by,omitempty"`
	// ExpectedFinish is when the last item is expected to be sent, if that is known.
	ExpectedFinish time.Time `json:"expected_finish,omitzero"`
}
