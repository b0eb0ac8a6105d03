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
	ReplyPersisted         *bool         `json:"reply_persisted" jsonschema:"Always null, because answers come from the site's stream and are not read again"`
	ModelSelectionVerified bool          `json:"model_selection_verified" jsonschema:"True if you asked for a model, the page's request named it, and the site did not report using another"`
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

// unsubmitted returns confirmation_required as a result and not as an error, as the Python tool's users expect.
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
