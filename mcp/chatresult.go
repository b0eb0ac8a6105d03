package mcp

import (
	"errors"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// chatResult is the result of every tool that sends: a turn, or else the
// confirmation that is wanted first. The fields after Turn are the Python tool's.
type chatResult struct {
	view.Turn
	SendReceipt            *view.Receipt `json:"send_receipt,omitempty"`
	DeliveryReceipt        *delivery     `json:"delivery_receipt,omitempty"`
	ReplyPersisted         *bool         `json:"reply_persisted" jsonschema:"Null: answers are taken from the site's stream, and not read back"`
	ModelSelectionVerified bool          `json:"model_selection_verified" jsonschema:"A model was asked for, the request named it, and the site reported no swap"`
	*errcode.Binding
}

type delivery struct {
	OperationID string `json:"operation_id"`
	State       string `json:"state"`
}

func (s *Server) chatResultOf(shown view.Turn, t *turn.Turn) chatResult {
	receipt := view.ReceiptOf(t)
	return chatResult{
		Turn: shown, SendReceipt: &receipt, DeliveryReceipt: &delivery{receipt.OperationID, receipt.State},
		ModelSelectionVerified: s.core.Engine.ModelVerified(t),
	}
}

// unsubmitted makes a wanted confirmation an ordinary result, as the Python tool's users expect.
func unsubmitted(err error) (chatResult, error) {
	refusal, ok := errors.AsType[*errcode.Error](err)
	if !ok || refusal.Binding == nil {
		return chatResult{}, err
	}
	return chatResult{Binding: refusal.Binding, Turn: view.Turn{
		Status: turn.Status(refusal.Code), Sent: refusal.Sent, ConversationID: refusal.ConversationID, NextStep: refusal.Next,
	}}, nil
}

func (r chatResult) text() []string {
	if r.Binding != nil {
		return []string{asJSON(r)}
	}
	return answerText(r.Turn)
}
