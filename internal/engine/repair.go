package engine

import (
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Repair asks, in a turn of its own, for a completed answer to be corrected.
// However often it is called, that is sent once.
func (e *Engine) Repair(faulty *turn.Turn, complaint string) (turn.Turn, error) {
	key := repairKey(faulty.OperationID)
	record, err := e.history.Record(turn.HistoryQuery{OperationID: faulty.OperationID})
	if err != nil {
		return turn.Turn{}, err
	}
	was := faulty.Options
	return e.Submit(turn.Request{
		Key: key, Identity: key, Message: complaint, ConversationID: faulty.ConversationID, Session: faulty.Session, Confirmed: true,
		Unattended: faulty.Unattended, Batch: faulty.Batch, Expires: faulty.Expires,
		Options:       turn.Options{Model: was.Model, Effort: was.Effort, RequireModel: was.RequireModel, Mode: was.Mode, Temporary: was.Temporary},
		ClientHistory: &turn.ClientHistory{Thread: record.Thread, Repairs: faulty.OperationID},
	})
}

// Reject returns the error for an answer that its caller cannot use. To a
// repeat of the request it is then like any failure after the send.
func (e *Engine) Reject(t *turn.Turn, fault error) error {
	_, err := e.updateEnded(t.OperationID, func(t *turn.Turn) error {
		if !t.History.Rejected {
			t.History.Rejected, t.Times.Delivered = true, time.Now()
		}
		return nil
	})
	if err != nil {
		e.log.Error().Err(err).Str("operation_id", t.OperationID).Msg("a rejection was not recorded")
	}
	return t.Describe(errcode.UnusableAnswer.Errorf("the model's answer cannot be used: %v", fault))
}
