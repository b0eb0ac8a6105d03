package bridge

import (
	"errors"
	"time"
)

// CodeUnusableAnswer is an answer that is not in the form that the request demanded.
var CodeUnusableAnswer = define("invalid_model_output", ClassSite, "The turn holds the text as it was written. Read it before you send again.")

// A repair's key comes from the turn that it repairs, so it can exist only once.
func repairKey(operationID string) string { return "repair-" + digest(operationID) }

// Repair asks, in a turn of its own, for a completed answer to be corrected.
// However often it is called, that is sent once.
func (b *Bridge) Repair(faulty *Turn, complaint string) (Turn, error) {
	key := repairKey(faulty.OperationID)
	record, err := b.dialogueRecord(DialogueQuery{OperationID: faulty.OperationID})
	if err != nil {
		return Turn{}, err
	}
	was := faulty.Options
	return b.Submit(Request{
		Key: key, Identity: key, Message: complaint, ConversationID: faulty.ConversationID, Session: faulty.Session, Confirmed: true,
		Options:  Options{Model: was.Model, Effort: was.Effort, RequireModel: was.RequireModel, Mode: was.Mode, Temporary: was.Temporary},
		Dialogue: &Dialogue{Thread: record.Thread, repairs: faulty.OperationID},
	})
}

// Final returns the turn that repairs this one, or this one if there is none.
func (b *Bridge) Final(operationID string) (Turn, error) {
	repair, err := b.latest(TurnQuery{OperationID: repairKey(operationID)})
	if errors.Is(err, ErrNoTurn) {
		return b.stored(operationID)
	}
	return repair, err
}

// Reject returns the error for an answer that its caller cannot use. To a
// repeat of the request it is then like any failure after the send.
func (b *Bridge) Reject(turn *Turn, fault error) error {
	_, err := b.amend(turn.OperationID, func(turn *Turn) error {
		if !turn.Dialogue.Rejected {
			turn.Dialogue.Rejected, turn.Times.Delivered = true, time.Now()
		}
		return nil
	})
	if err != nil {
		b.log.Error().Err(err).Str("operation_id", turn.OperationID).Msg("a rejection was not recorded")
	}
	return turn.describe(CodeUnusableAnswer.Errorf("the model's answer cannot be used: %v", fault))
}
