package view

import (
	"cmp"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Receipt is a prompt's progress, without its answer. Its state and
// the fields after it are the Python tool's.
type Receipt struct {
	OperationID   string             `json:"operation_id"`
	Status        turn.Status        `json:"status,omitempty"`
	Sent          errcode.Sent       `json:"sent,omitempty"`
	WaitingFor    turn.Wait          `json:"waiting_for,omitempty"`
	BlockedBy     *errcode.Error     `json:"blocked_by,omitempty"`
	QueuePosition int                `json:"queue_position,omitempty"`
	ExpectedStart time.Time          `json:"expected_start,omitzero"`
	Cancel        turn.CancelOutcome `json:"cancel,omitempty" jsonschema:"withdrawn, stopped or may_still_be_running"`
	MessageIDs

	State                string       `json:"state" jsonschema:"Older: use status and sent"`
	ProjectID            string       `json:"project_id"`
	ConversationID       string       `json:"conversation_id"`
	MessageID            string       `json:"message_id" jsonschema:"Older: use prompt_message_id. This is not the answer's id"`
	CreatedAt            *float64     `json:"created_at"`
	UpdatedAt            *float64     `json:"updated_at"`
	ErrorKind            errcode.Code `json:"error_kind"`
	ObservationCancelled bool         `json:"observation_cancelled"`
	CanRetrySend         bool         `json:"can_retry_send"`
	NextAction           string       `json:"next_action"`
}

// ReceiptOf shows the turn without its answer.
func ReceiptOf(t *turn.Turn) Receipt {
	return Receipt{
		OperationID: t.OperationID, Status: t.Status, Sent: t.Sent,
		WaitingFor: t.Progress.WaitingFor, BlockedBy: t.Progress.Obstacle,
		QueuePosition: t.Progress.Position, ExpectedStart: t.Progress.ExpectedStart, Cancel: t.Cancel, MessageIDs: messageIDsOf(t),
		State: receiptState(t), ProjectID: t.ProjectID, ConversationID: t.ConversationID, MessageID: t.PromptID,
		CreatedAt: Epoch(t.Times.Created), UpdatedAt: Epoch(cmp.Or(t.Times.Ended, t.Times.Sending, t.Times.Created)),
		ErrorKind: errcode.Of(t.Error), ObservationCancelled: t.CancelRequested,
		CanRetrySend: t.Status.Ended() && t.Sent == errcode.SentNo,
		NextAction:   nextAction(t),
	}
}

func nextAction(t *turn.Turn) string {
	if t.Status == turn.Completed {
		return "Get the answer with wait_reply, or GET /v1/turns/{operation_id}."
	}
	return cmp.Or(NextStep(t), "None: the turn has ended without an answer.")
}

func receiptState(t *turn.Turn) string {
	switch {
	case t.Status == turn.Queued:
		return "preparing"
	case t.Status == turn.Completed:
		return "completed"
	case t.Sent == errcode.SentNo:
		return "not_sent"
	case t.Sent == errcode.SentYes:
		return "delivered"
	case t.Status == turn.Sending || t.Status == turn.Running:
		return "dispatched"
	}
	return "delivery_unknown"
}

// SendStatus is one receipt, or the latest few.
type SendStatus struct {
	*Receipt
	Receipts []Receipt `json:"receipts,omitzero"`
}
