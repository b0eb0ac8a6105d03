package mcp

import (
	"cmp"
	"errors"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// chatResult is the result of every tool that sends: a turn, or else the
// confirmation that is wanted first. The fields after DryRun are the Python tool's.
type chatResult struct {
	shownTurn
	DryRun                 *dryRun       `json:"dry_run,omitempty"`
	SendReceipt            *view.Receipt `json:"send_receipt,omitempty" jsonschema:"Older: use status, sent and next_step"`
	DeliveryReceipt        *delivery     `json:"delivery_receipt,omitempty" jsonschema:"Older: use status and sent"`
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
	result := chatResult{
		shownTurn: shownTurn{Turn: shown}, SendReceipt: &receipt, DeliveryReceipt: &delivery{receipt.OperationID, receipt.State},
		ModelSelectionVerified: s.core.Engine.ModelVerified(t),
	}
	result.alignReceipt()
	return result
}

// alignReceipt makes the receipt say what the result around it says.
func (r *chatResult) alignReceipt() {
	if r.SendReceipt != nil {
		r.SendReceipt.Status, r.SendReceipt.NextAction = r.Status, cmp.Or(r.NextStep, "None.")
	}
}

// unsubmitted returns confirmation_required as a result and not as an error, as the Python tool's users expect.
func unsubmitted(err error) (chatResult, error) {
	refusal, ok := errors.AsType[*errcode.Error](err)
	if !ok || refusal.Binding == nil {
		return chatResult{}, err
	}
	return chatResult{Binding: refusal.Binding, shownTurn: shownTurn{Turn: view.Turn{
		Status: turn.Status(refusal.Code), Sent: refusal.Sent, ConversationID: refusal.ConversationID, NextStep: refusal.Next,
	}}}, nil
}

func (r chatResult) text() []string {
	if r.Binding != nil {
		return []string{asJSON(r)}
	}
	if r.DryRun != nil {
		return []string{asJSON(struct {
			Status turn.Status  `json:"status"`
			Sent   errcode.Sent `json:"sent"`
			*dryRun
			savedFile
			Warnings []string `json:"warnings,omitempty"`
		}{r.Status, r.Sent, r.DryRun, r.savedFile, r.Warnings})}
	}
	return answerText(r.shownTurn)
}
