package agents

import (
	"fmt"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// TaskResult pages a task's answer. It gives no preview of one in progress.
func (s *Service) TaskResult(operationID string, window paging.Window) (view.TaskResult, error) {
	t, err := s.turns.Get(operationID)
	if err != nil {
		return view.TaskResult{}, err
	}
	result := view.TaskResult{Task: view.TaskOf(&t)}
	if !t.Status.Ended() {
		result.NextStep = "Do not resend. Wait for it with web_agent_wait."
		return result, nil
	}
	answer := t.Answer
	if !paging.StartsCharacter(answer.Text, window.Offset) {
		return view.TaskResult{}, errcode.Invalid("offset", "offset %d is past the answer's %d bytes, or inside a character", window.Offset, len(answer.Text))
	}
	end := window.Offset + paging.FittingPrefix(answer.Text[window.Offset:], window.MaxBytes-paging.EnvelopeBytes)
	result.Content, result.Offset, result.TotalBytes = answer.Text[window.Offset:end], window.Offset, len(answer.Text)
	result.Complete, result.CutShort, result.NextStep = t.Status == turn.Completed, answer.CutShort, view.NextStep(&t)
	result.Model, result.ModelSwap, result.Files, result.Warnings = answer.Model, answer.Swap, answer.Files, t.Warnings
	if end < len(answer.Text) {
		result.HasMore, result.NextOffset, result.NextStep = true, end, fmt.Sprintf(paging.AskForMore, end)
		return result, nil
	}
	result.Delivers = &t
	return result, nil
}
