// Package batches runs many requests as ordinary turns, and keeps their results.
// The engine's queue decides when each goes out.
package batches

import (
	"context"
	"time"

	"chatgpt-web2api/internal/turn"
)

// The limits on a batch's file. Its prompts are in memory until they have been sent.
const (
	MaxItems = 5000
	MaxBytes = 64 << 20
)

// Status is where a batch is in its life. The names are OpenAI's.
type Status string

// The statuses of a batch.
const (
	InProgress Status = "in_progress"
	// Finalizing has every result, and waits for its files to be written.
	Finalizing Status = "finalizing"
	Completed  Status = "completed"
	Cancelling Status = "cancelling"
	Cancelled  Status = "cancelled"
	Expired    Status = "expired"
)

// Batch is a file of requests. Its JSON form is the stored format: add fields
// freely, but never rename one or change its meaning.
type Batch struct {
	ID string `json:"id"`
	// Digest identifies the request that made the batch.
	Digest      string            `json:"digest"`
	InputFileID string            `json:"input_file_id"`
	InputName   string            `json:"input_name"`
	Endpoint    string            `json:"endpoint"`
	Metadata    map[string]string `json:"metadata,omitempty"`
	// Window is how long the items may wait, and WindowText is that as the caller wrote it.
	Window     time.Duration `json:"window"`
	WindowText string        `json:"window_text"`
	// Retries counts how often the unsent items were queued again.
	Retries int `json:"retries,omitempty"`

	Created         time.Time `json:"created"`
	Expires         time.Time `json:"expires"`
	CancelRequested time.Time `json:"cancel_requested,omitzero"`
	Ended           time.Time `json:"ended,omitzero"`
	OutputFileID    string    `json:"output_file_id,omitempty"`
	ErrorFileID     string    `json:"error_file_id,omitempty"`

	// Counts is worked out from the items when the batch is read.
	Counts map[Outcome]int `json:"-"`
}

// Status follows from the batch's times and counts.
func (b *Batch) Status() Status {
	cancelled, ended := !b.CancelRequested.IsZero(), !b.Ended.IsZero()
	switch {
	case cancelled && ended:
		return Cancelled
	case cancelled:
		return Cancelling
	case ended && b.Counts[TooLate] > 0:
		return Expired
	case ended:
		return Completed
	case b.Counts[Pending] == 0:
		return Finalizing
	}
	return InProgress
}

// Failed counts the items that ended without an answer.
func (b *Batch) Failed() int { return b.Counts[Unanswered] + b.NotSent() }

// NotSent counts the items that ended and certainly were not sent.
func (b *Batch) NotSent() int { return b.Counts[Unsent] + b.Counts[TooLate] }

// Total counts all the items.
func (b *Batch) Total() int { return b.Counts[Pending] + b.Counts[Answered] + b.Failed() }

// Outcome is what came of an item.
type Outcome string

// The outcomes. Only an item that is Unsent or TooLate is ever queued again.
const (
	Pending  Outcome = ""
	Answered Outcome = "answered"
	// Unanswered was sent, or may have been.
	Unanswered Outcome = "failed"
	Unsent     Outcome = "unsent"
	TooLate    Outcome = "expired"
)

// Item is one line of a batch's file.
type Item struct {
	// Line counts from 1.
	Line        int
	CustomID    string
	OperationID string
	// Body is the request, and Spec is what the Format needs to write its result.
	Body, Spec []byte

	Outcome Outcome
	// Finished counts the batch's results in the order that they came.
	Finished int
	Result   []byte
}

// Format is the API in whose words the items are written.
type Format interface {
	// Request converts an item's Body, and sets its Spec.
	Request(endpoint string, item *Item) (turn.Request, error)
	// Resolve sets the Outcome and the Result of an item whose turn has ended. It may
	// wait for a turn that repairs the answer. After an error it is called again.
	Resolve(ctx context.Context, endpoint string, item *Item) error
}

// Query selects batches by every field that is set.
type Query struct {
	ID, Digest string
	Unfinished bool
	// Before selects batches older than the one with this id.
	Before string
	Limit  int
}

// Journal stores batches. A write is on disk when it returns.
type Journal interface {
	// SaveBatch stores, in one write, a batch, items of it that have no result, and their new turns.
	SaveBatch(Batch, []Item, []turn.Turn) error
	// Batches returns those that match, newest first.
	Batches(Query) ([]Batch, error)
	// BatchItems returns the items with one of the outcomes, in the file's order, without their Result.
	BatchItems(batchID string, outcomes ...Outcome) ([]Item, error)
	// SaveBatchResults stores the Outcome and Result of items that had none.
	SaveBatchResults(batchID string, items []Item) error
	// BatchResults returns the items whose Finished is above after, in that order, without Body and Spec.
	BatchResults(batchID string, after, limit int) ([]Item, error)
}
