package dialogue

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/internal/tokens"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// Answer is a request's result so far, for any API.
type Answer struct {
	// First is the request's own turn, and Last is that or the turn that repairs it.
	First, Last turn.Turn
	// Done is set when Reading is the whole answer.
	Done bool
	contract.Reading
	InputTokens int
	Warnings    []string
	// Local marks an answer that the daemon wrote itself, without the site.
	Local bool
}

// Finish takes the whole answer, and gives its calls their ids.
func (a *Answer) Finish(reading contract.Reading) {
	a.Reading, a.Done = reading, true
	for i := range a.Calls {
		a.Calls[i].ID = "call_" + a.Hash()[:markLength] + "_" + strconv.Itoa(i+1)
	}
}

// Hash makes ids that are the same for a turn whenever it is asked for.
func (a *Answer) Hash() string { return turn.Digest(a.First.OperationID) }

// Identity recognizes the answer when a client sends it back in a history.
func (a *Answer) Identity() string {
	m := Message{Role: RoleAssistant, Text: a.Text, Calls: a.Calls}
	return m.identity()
}

// Model is the one that answered, or else the one asked for.
func (a *Answer) Model() string {
	return cmp.Or(a.Last.Answer.Model, a.First.Options.Model, turn.AutoModel)
}

// HasText is false only for an answer that is nothing but calls.
func (a *Answer) HasText() bool { return a.Text != "" || len(a.Calls) == 0 }

// Reasoning is the site's summary of its thinking.
func (a *Answer) Reasoning() string { return a.First.Answer.Reasoning }

// CutShort reports whether the site's length limit ended the text.
func (a *Answer) CutShort() bool { return a.Last.Answer.CutShort && !a.Stopped && len(a.Calls) == 0 }

// OutputTokens includes the reasoning tokens, as OpenAI's figure does.
func (a *Answer) OutputTokens() (total, reasoning int) {
	reasoning = tokens.Count(a.Reasoning())
	total = reasoning + tokens.Count(a.Text)
	for _, call := range a.Calls {
		total += tokens.Count(call.Name + call.Arguments)
	}
	return total, reasoning
}

// Sources moves each citation to its place in the text that the caller gets.
func (a *Answer) Sources() (sources []turn.Source) {
	if a.Text == a.Last.Answer.Text {
		return a.Last.Answer.Sources
	}
	written := []rune(a.Last.Answer.Text)
	from, previous := 0, -1
	for _, source := range a.Last.Answer.Sources {
		if source.Start < 0 || source.End > len(written) || source.Start >= source.End {
			continue
		}
		if source.Start != previous && previous >= 0 {
			from = min(from+1, len(a.Text))
		}
		at := strings.Index(a.Text[from:], string(written[source.Start:source.End]))
		if previous = source.Start; at >= 0 {
			from += at
			start := utf8.RuneCountInString(a.Text[:from])
			source.Start, source.End = start, start+source.End-source.Start
			sources = append(sources, source)
		}
	}
	return sources
}

// Extras are our own fields, on a whole reply and on a stream's last event.
type Extras struct {
	ConversationID    string        `json:"conversation_id"`
	OperationID       string        `json:"operation_id,omitempty"`
	RepairOperationID string        `json:"repair_operation_id,omitempty"`
	MessageID         string        `json:"message_id"`
	Continued         bool          `json:"continued"`
	HistoryReplayed   bool          `json:"history_replayed"`
	PromptExact       bool          `json:"prompt_exact"`
	Local             bool          `json:"local,omitempty"`
	Effort            string        `json:"reasoning_effort,omitempty"`
	ModelSwap         string        `json:"model_swap,omitempty"`
	Temporary         bool          `json:"temporary,omitempty"`
	Files             []turn.File   `json:"files,omitempty"`
	Warnings          []string      `json:"warnings,omitempty"`
	SendReceipt       *view.Receipt `json:"send_receipt,omitempty"`
	*turn.Rotation
}

// Extras describes the turn behind the answer.
func (a *Answer) Extras() *Extras {
	if a.Local {
		return &Extras{Local: true, Warnings: a.Warnings}
	}
	first, last := view.TurnOf(&a.First), view.TurnOf(&a.Last)
	extras := &Extras{
		ConversationID: last.ConversationID, OperationID: first.OperationID, MessageID: last.MessageID,
		Continued: first.Continued, HistoryReplayed: a.First.History.Replayed, PromptExact: first.PromptExact,
		Effort: last.Effort, ModelSwap: last.ModelSwap, Temporary: last.Temporary, Files: first.Files,
		Warnings: slices.Concat(a.Warnings, first.Warnings), SendReceipt: new(view.ReceiptOf(&a.First)), Rotation: cmp.Or(first.Rotation, last.Rotation),
	}
	if last.OperationID != first.OperationID {
		extras.RepairOperationID = last.OperationID
		extras.Files, extras.Warnings = append(extras.Files, last.Files...), append(extras.Warnings, last.Warnings...)
	}
	if a.Warning != "" {
		extras.Warnings = append(extras.Warnings, a.Warning)
	}
	return extras
}

// Event is one server-sent event. Data is sent as JSON, or as it is if it is a string.
type Event struct {
	Name string
	Data any
	// Comment, when set, is sent in place of an event. Clients ignore it.
	Comment string
}
