package bridge

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	overviewTurns    = 20
	promptStartRunes = 300
	answerStartRunes = 1000
)

// Overview is what a person sees of the daemon at a glance. Unlike Health it
// holds some of the account's content.
type Overview struct {
	Health Health `json:"health"`
	// Site is the origin that the browser works.
	Site string        `json:"site"`
	User string        `json:"user"`
	Tabs []OverviewTab `json:"tabs"`
	// Turns are the latest few and all that are unsettled, newest first.
	Turns []TurnSummary `json:"turns"`
}

// OverviewTab is a tab, with its conversation's title if a listed turn tells it.
type OverviewTab struct {
	TabStatus
	Title string `json:"title,omitempty"`
}

// TurnSummary is a turn with only the start of its prompt and its answer.
type TurnSummary struct {
	OperationID    string    `json:"operation_id"`
	Status         Status    `json:"status"`
	Sent           Sent      `json:"sent"`
	ConversationID string    `json:"conversation_id"`
	Model          string    `json:"model"`
	PromptStart    string    `json:"prompt_start"`
	AnswerStart    string    `json:"answer_start"`
	Created        time.Time `json:"created"`
	Seconds        Spent     `json:"seconds"`
	Error          *Error    `json:"error"`
	Warnings       []string  `json:"warnings,omitempty"`
	Dismissed      bool      `json:"dismissed,omitempty"`
	WaitingFor     Wait      `json:"waiting_for,omitempty"`
	BlockedBy      *Error    `json:"blocked_by,omitempty"`
	QueuePosition  int       `json:"queue_position,omitempty"`
	// StartsInSeconds is the earliest that the pace allows a queued turn.
	StartsInSeconds float64 `json:"starts_in_seconds,omitempty"`
}

// Spent is where a turn's time went, in seconds.
type Spent struct {
	Queue   float64 `json:"queue"`
	Prepare float64 `json:"prepare"`
	Pace    float64 `json:"pace"`
	Site    float64 `json:"site"`
}

// Spent divides the time from a turn's arrival to its end, or to now. The
// last stage that it reached runs to that moment.
func (t Times) Spent() Spent {
	end := cmp.Or(t.Ended, time.Now())
	sending := cmp.Or(t.Sending, end)
	prepared := cmp.Or(t.Prepared, sending)
	started := cmp.Or(t.Started, prepared)
	between := func(from, to time.Time) float64 { return float64(max(0, to.Sub(from).Milliseconds())) / 1000 }
	return Spent{
		Queue: between(t.Created, started), Prepare: between(started, prepared),
		Pace: between(prepared, sending), Site: between(sending, end),
	}
}

// Overview touches neither the browser nor the site, and delivers no answer.
func (b *Bridge) Overview() (Overview, error) {
	turns, err := b.Turns(TurnQuery{Limit: overviewTurns})
	if err != nil {
		return Overview{}, err
	}
	if len(turns) == overviewTurns {
		older, err := b.Turns(TurnQuery{Unsettled: true, Before: turns[len(turns)-1].OperationID})
		if err != nil {
			return Overview{}, err
		}
		turns = append(turns, older...)
	}
	browser := b.browser.Status()
	overview := Overview{Health: b.Health(), Site: b.config.SiteURL, User: browser.User, Turns: make([]TurnSummary, len(turns))}
	for i := range turns {
		prompt, err := b.journal.Prompt(turns[i].OperationID)
		if ignoreNoTurn(err) != nil {
			return Overview{}, err
		}
		overview.Turns[i] = turns[i].summary(prompt)
	}
	overview.Tabs = mapped(browser.Tabs, func(tab TabStatus) OverviewTab {
		at := slices.IndexFunc(turns, func(turn Turn) bool { return turn.ConversationID == tab.ConversationID && turn.Answer.Title != "" })
		if at < 0 || tab.ConversationID == "" {
			return OverviewTab{TabStatus: tab}
		}
		return OverviewTab{tab, turns[at].Answer.Title}
	})
	return overview, nil
}

func (t *Turn) summary(prompt string) TurnSummary {
	return TurnSummary{
		OperationID: t.OperationID, Status: t.Status, Sent: t.Sent, ConversationID: t.ConversationID, Model: t.Answer.Model,
		PromptStart: startOf(prompt, promptStartRunes), AnswerStart: startOf(t.Answer.Text, answerStartRunes),
		Created: t.Times.Created, Seconds: t.Times.Spent(), Error: t.Error, Warnings: t.Warnings, Dismissed: t.Dismissed,
		WaitingFor: t.Progress.WaitingFor, BlockedBy: t.Progress.Obstacle,
		QueuePosition: t.Progress.Position, StartsInSeconds: secondsUntil(t.Progress.ExpectedStart),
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

// OnTurnEnd sets the one observer of turns that end. It runs under the core's
// locks, so it must be quick and must not call the core.
func (b *Bridge) OnTurnEnd(observe func(*Turn)) {
	b.usage.mu.Lock()
	defer b.usage.mu.Unlock()
	b.usage.observe = observe
}
