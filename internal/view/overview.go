package view

import (
	"strings"
	"time"
	"unicode/utf8"

	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

const (
	promptStartRunes = 300
	answerStartRunes = 1000
)

// Overview is what the user sees of the daemon at a glance. Unlike Health it
// holds some of the account's content.
type Overview struct {
	Health Health `json:"health"`
	// Site is the origin that the browser has open.
	Site string        `json:"site"`
	User string        `json:"user"`
	Tabs []OverviewTab `json:"tabs"`
	// ReadOnly is set when sending is turned off.
	ReadOnly bool `json:"read_only"`
	// Turns are the latest few that ended and all that are unfinished or unresolved, newest first.
	// Of a batch's items, only those that are being answered or are unresolved are listed.
	Turns []TurnSummary `json:"turns"`
	// Batches are the latest few and all that are unfinished, newest first.
	Batches []BatchProgress `json:"batches"`
}

// OverviewTab is a tab, with its conversation's title if a listed turn has it.
type OverviewTab struct {
	engine.TabStatus
	Title string `json:"title,omitempty"`
}

// TurnSummary is a turn with only the start of its prompt and its answer.
type TurnSummary struct {
	OperationID    string         `json:"operation_id"`
	Status         turn.Status    `json:"status"`
	Sent           errcode.Sent   `json:"sent"`
	ConversationID string         `json:"conversation_id"`
	Model          string         `json:"model"`
	PromptStart    string         `json:"prompt_start"`
	AnswerStart    string         `json:"answer_start"`
	Created        time.Time      `json:"created"`
	Seconds        turn.Spent     `json:"seconds"`
	Error          *errcode.Error `json:"error"`
	Warnings       []string       `json:"warnings,omitempty"`
	Dismissed      bool           `json:"dismissed,omitempty"`
	WaitingFor     turn.Wait      `json:"waiting_for,omitempty"`
	BlockedBy      *errcode.Error `json:"blocked_by,omitempty"`
	QueuePosition  int            `json:"queue_position,omitempty"`
	// StartsInSeconds is when a queued turn is expected to be sent, if that is known.
	StartsInSeconds float64 `json:"starts_in_seconds,omitempty"`

	// AnswerHasMore is set when AnswerStart is not the whole answer.
	AnswerHasMore bool               `json:"answer_has_more,omitempty"`
	CutShort      bool               `json:"cut_short,omitempty"`
	Cancel        turn.CancelOutcome `json:"cancel,omitempty"`
	Files         []turn.File        `json:"files,omitempty"`
	ModelSwap     string             `json:"model_swap,omitempty"`
}

func SummaryOf(t *turn.Turn, prompt string) TurnSummary {
	return TurnSummary{
		OperationID: t.OperationID, Status: t.Status, Sent: t.Sent, ConversationID: t.ConversationID, Model: t.Answer.Model,
		PromptStart: startOf(prompt, promptStartRunes), AnswerStart: startOf(t.Answer.Text, answerStartRunes),
		Created: t.Times.Created, Seconds: t.Times.Spent(), Error: t.Error, Warnings: t.Warnings, Dismissed: t.Dismissed,
		WaitingFor: t.Progress.WaitingFor, BlockedBy: t.Progress.Obstacle,
		QueuePosition: t.Progress.Position, StartsInSeconds: SecondsUntil(t.Progress.ExpectedStart),
		AnswerHasMore: utf8.RuneCountInString(t.Answer.Text) > answerStartRunes,
		CutShort:      t.Answer.CutShort, Cancel: t.Cancel, Files: t.Answer.Files, ModelSwap: t.Answer.Swap,
	}
}

func startOf(text string, runes int) string {
	for at := range text {
		if runes--; runes < 0 {
			return strings.TrimSpace(text[:at]) + "…"
		}
	}
	return text
}
