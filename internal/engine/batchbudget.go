package engine

import (
	"slices"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/pacing"
)

const batchSendsName = "batch_sends"

// batchSends is the pacing.Store of the batch budget. It keeps the last hour's sends, and nothing else.
type batchSends struct{ journal Journal }

func (b batchSends) LoadPacing(time.Time) (_ pacing.State, sends []time.Time, err error) {
	err = b.journal.LoadValue(batchSendsName, &sends)
	slices.SortFunc(sends, time.Time.Compare)
	return pacing.State{}, sends, err
}

func (batchSends) SavePacing(pacing.State) error { return nil }

func (b batchSends) RecordSend(at, keepFrom time.Time) error {
	_, sends, err := b.LoadPacing(keepFrom)
	if err != nil {
		return err
	}
	sends = slices.DeleteFunc(sends, func(sent time.Time) bool { return sent.Before(keepFrom) || at.Sub(sent) > time.Hour })
	return b.journal.SaveValue(batchSendsName, append(sends, at))
}

// checkBatchBudget returns an error while batch items have used up their own budget.
func (q *queue) checkBatchBudget() error {
	refusal := q.batchBudget.Check(pacing.Send)
	if refusal == nil {
		return nil
	}
	until := errcode.From(refusal).RetryAt
	err := errcode.OverBudget.Errorf("batch items have used their %d sends for this hour (batch_sends_per_hour), until %s",
		q.batchBudget.Status().SendsPerHour, until.Local().Format(time.RFC3339))
	err.RetryAt, err.Next = until, "Wait, or raise batch_sends_per_hour."
	return err
}
