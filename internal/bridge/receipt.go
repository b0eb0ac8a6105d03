package bridge

import (
	"cmp"
	"context"
	"time"
)

// Receipt says how far a prompt got, and nothing of its answer. Its state and
// the fields after it are the Python tool's.
type Receipt struct {
	OperationID   string        `json:"operation_id"`
	Status        Status        `json:"status,omitempty"`
	Sent          Sent          `json:"sent,omitempty"`
	WaitingFor    Wait          `json:"waiting_for,omitempty"`
	BlockedBy     *Error        `json:"blocked_by,omitempty"`
	QueuePosition int           `json:"queue_position,omitempty"`
	ExpectedStart time.Time     `json:"expected_start,omitzero"`
	Cancel        CancelOutcome `json:"cancel,omitempty" jsonschema:"withdrawn, stopped or may_still_be_running"`

	State                string   `json:"state"`
	ProjectID            string   `json:"project_id"`
	ConversationID       string   `json:"conversation_id"`
	MessageID            string   `json:"message_id" jsonschema:"The prompt's id"`
	CreatedAt            *float64 `json:"created_at"`
	UpdatedAt            *float64 `json:"updated_at"`
	ErrorKind            Code     `json:"error_kind"`
	ObservationCancelled bool     `json:"observation_cancelled"`
	CanRetrySend         bool     `json:"can_retry_send"`
	NextAction           string   `json:"next_action"`
}

// Receipt shows the turn without its answer.
func (t *Turn) Receipt() Receipt {
	return Receipt{
		OperationID: t.OperationID, Status: t.Status, Sent: t.Sent,
		WaitingFor: t.Progress.WaitingFor, BlockedBy: t.Progress.Obstacle,
		QueuePosition: t.Progress.Position, ExpectedStart: t.Progress.ExpectedStart, Cancel: t.Cancel,
		State: t.receiptState(), ProjectID: t.ProjectID, ConversationID: t.ConversationID, MessageID: t.PromptID,
		CreatedAt: epoch(t.Times.Created), UpdatedAt: epoch(cmp.Or(t.Times.Ended, t.Times.Sending, t.Times.Created)),
		ErrorKind: codeOf(t.Error), ObservationCancelled: t.CancelRequested,
		CanRetrySend: t.Status.Ended() && t.Sent == SentNo,
		NextAction:   cmp.Or(t.nextStep(), "Collect the answer with wait_reply, or GET /v1/turns/{operation_id}."),
	}
}

func (t *Turn) receiptState() string {
	switch {
	case t.Status == Queued:
		return "preparing"
	case t.Status == Completed:
		return "completed"
	case t.Sent == SentNo:
		return "not_sent"
	case t.Sent == SentYes:
		return "delivered"
	case t.Status == Sending || t.Status == Running:
		return "dispatched"
	}
	return "delivery_unknown"
}

// SendStatus is one receipt, or the latest few.
type SendStatus struct {
	*Receipt
	Receipts []Receipt `json:"receipts,omitzero"`
}

// SendStatus reports on one turn, or with no id on the latest limit turns.
// refresh rechecks a turn of unknown outcome, for as long as ctx allows.
func (b *Bridge) SendStatus(ctx context.Context, operationID string, refresh bool, limit int) (SendStatus, error) {
	if operationID == "" {
		turns, err := b.Turns(TurnQuery{Limit: limit})
		status := SendStatus{Receipts: make([]Receipt, len(turns))}
		for i := range turns {
			status.Receipts[i] = turns[i].Receipt()
		}
		return status, err
	}
	turn, err := b.Turn(operationID)
	if CodeNotFound.Is(err) {
		return SendStatus{Receipt: &Receipt{
			OperationID: operationID, State: "not_found",
			NextAction: "No turn has this id. It never reached the daemon, or is older than turn_retention_days.",
		}}, nil
	}
	if err == nil && refresh {
		turn, err = b.Recheck(ctx, operationID)
	}
	return SendStatus{Receipt: new(turn.Receipt())}, err
}
