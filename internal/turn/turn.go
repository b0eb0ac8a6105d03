// Package turn defines a request, the turn that it becomes, and the rules for
// changing and repeating a turn. It does no I/O.
package turn

import (
	"cmp"
	"slices"
	"time"

	"chatgpt-web2api/internal/errcode"
)

// Status is where a turn is in its life. Changes lists the legal moves.
type Status string

// The statuses of a turn.
const (
	Queued     Status = "queued"
	Sending    Status = "sending"
	Running    Status = "running"
	Recovering Status = "recovering"
	Completed  Status = "completed"
	Failed     Status = "failed"
	Cancelled  Status = "cancelled"
	Unknown    Status = "unknown"
)

// Ended reports whether the daemon has stopped working on the turn.
func (s Status) Ended() bool {
	return s == Completed || s == Failed || s == Cancelled || s == Unknown
}

// CancelOutcome is what is known of a cancelled turn.
type CancelOutcome string

// The outcomes of a cancel.
const (
	Withdrawn    CancelOutcome = "withdrawn"
	Stopped      CancelOutcome = "stopped"
	MayBeRunning CancelOutcome = "may_still_be_running"
)

// Turn is one prompt and its answer. Its JSON form is the stored format: add
// fields freely, but never rename one or change its meaning.
type Turn struct {
	OperationID string       `json:"operation_id"`
	Status      Status       `json:"status"`
	Sent        errcode.Sent `json:"sent"`

	// Prompt is the text to type. It is stored apart, once.
	Prompt  string  `json:"-"`
	Options Options `json:"options"`

	// MessageStart is where, in Prompt, the caller's latest message begins.
	MessageStart int `json:"message_start,omitempty"`

	// Unattended is set when nobody waits for the answer. Such a turn waits out limits instead of failing.
	Unattended bool `json:"unattended,omitempty"`
	// Batch is the id of the batch that the turn belongs to. Such a turn is not sent after Expires.
	Batch   string    `json:"batch,omitempty"`
	Expires time.Time `json:"expires,omitzero"`

	// Origin is the caller's own name for the program that asked.
	Origin string `json:"origin,omitempty"`

	// Uploads describes Options.Files and what Bundle attaches, each once.
	Uploads []File       `json:"uploads,omitempty"`
	Bundle  StoredBundle `json:"bundle,omitzero"`
	Carried Carried      `json:"carried,omitzero"`
	// FileRefs has an entry for each of Answer.Files.
	FileRefs []SiteRef `json:"file_refs,omitempty"`
	// Inherited is the model that a follow-up without one takes over from its conversation.
	Inherited ModelChoice `json:"inherited,omitzero"`
	// Fallback says why another model was used than the one asked for.
	Fallback string `json:"fallback,omitempty"`
	// SentModel and SentEffort are what the page's request said.
	SentModel  string `json:"sent_model,omitempty"`
	SentEffort string `json:"sent_effort,omitempty"`

	// HeldSince is set while a held prompt is in a composer, where the user can send it.
	HeldSince  time.Time `json:"held_since,omitzero"`
	Released   bool      `json:"released,omitempty"`
	SentByUser bool      `json:"sent_by_person,omitempty"`

	// These are kept while rotation is on. Ordinal counts the conversation's prompts, this one included.
	Ordinal   int       `json:"ordinal,omitempty"`
	Preamble  Preamble  `json:"standing,omitzero"`
	FoundFull bool      `json:"found_full,omitempty"`
	Rotation  *Rotation `json:"rotation,omitempty"`

	// Digest identifies the request as the caller gave it, and Fingerprint
	// adds where it was bound, for finding repeats that carry no key.
	Digest      string `json:"digest"`
	Fingerprint string `json:"fingerprint"`
	// SystemDigest identifies the system prompt that the conversation has by now.
	SystemDigest string `json:"system_digest,omitempty"`
	Session      string `json:"session,omitempty"`
	// Follows names the turn whose conversation this one continues, while that has no id.
	Follows   string `json:"follows,omitempty"`
	Continued bool   `json:"continued,omitempty"`

	History HistoryState `json:"dialogue,omitzero"`

	ConversationID string `json:"conversation_id,omitempty"`
	ProjectID      string `json:"project_id,omitempty"`
	// TabID and PreviousPromptID help to find a prompt whose id was never seen.
	TabID            string `json:"tab_id,omitempty"`
	PreviousPromptID string `json:"previous_prompt_id,omitempty"`
	// PromptID is the site's id for our user message.
	PromptID string `json:"prompt_id,omitempty"`
	// PromptAltered is set when the site got other bytes for the same text.
	PromptAltered bool `json:"prompt_altered,omitempty"`

	Answer   Answer         `json:"answer,omitzero"`
	Error    *errcode.Error `json:"error,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`

	CancelRequested bool          `json:"cancel_requested,omitempty"`
	Cancel          CancelOutcome `json:"cancel,omitempty"`
	Dismissed       bool          `json:"dismissed,omitempty"`

	Times Times `json:"times"`

	// Progress describes a turn that has not ended.
	Progress Progress `json:"-"`
	// Damaged marks a turn whose stored record cannot be read. The journal
	// rebuilds such a turn from its index columns, so most fields are empty.
	Damaged bool `json:"-"`
}

// Answer is what the site said; whole only when the turn is completed.
type Answer struct {
	Text      string `json:"text,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	MessageID string `json:"message_id,omitempty"`
	// Model is the one that served, as the site reported it.
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
	// Swap says how that differs from what the page asked for, if it does.
	Swap    string   `json:"swap,omitempty"`
	Sources []Source `json:"sources,omitempty"`
	// Files are those that the answer made.
	Files []File `json:"files,omitempty"`
	Title string `json:"title,omitempty"`
	// CutShort is set when the site ended the answer at its length limit.
	CutShort bool `json:"cut_short,omitempty"`
}

// Times records when a turn reached each stage.
type Times struct {
	Created   time.Time `json:"created"`
	Started   time.Time `json:"started,omitzero"`
	Prepared  time.Time `json:"prepared,omitzero"`
	Sending   time.Time `json:"sending,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
	Delivered time.Time `json:"delivered,omitzero"`
}

// Wait names what a turn is waiting for.
type Wait string

// The things that a turn waits for.
const (
	WaitQueue    Wait = "queue"
	WaitBrowser  Wait = "browser"
	WaitPage     Wait = "page"
	WaitPace     Wait = "pace"
	WaitSite     Wait = "site"
	WaitThinking Wait = "thinking"
	WaitUser     Wait = "person"
	// WaitHold is a held prompt's wait to be sent or cancelled.
	WaitHold Wait = "hold"
	// WaitStorage is the wait for a failed write to the journal to succeed.
	WaitStorage Wait = "storage"

	// The limits that an unattended turn waits out.

	WaitCooldown  Wait = "cooldown"
	WaitBudget    Wait = "budget"
	WaitAllowance Wait = "allowance"
	WaitBreaker   Wait = "breaker"
	WaitPause     Wait = "pause"
)

// Progress is the part of a turn that is not stored.
type Progress struct {
	WaitingFor Wait
	// Obstacle is what keeps the turn from moving, if anything does.
	Obstacle *errcode.Error
	// Position counts from 1, in the order that the queued turns will go out. ExpectedStart
	// is when the limits allow that, or zero while only the user can end one.
	Position      int
	ExpectedStart time.Time
}

// MessageIn returns the caller's latest message in the turn's stored prompt.
func (t *Turn) MessageIn(prompt string) string {
	prompt = prompt[:max(0, len(prompt)-t.Bundle.Typed)]
	return prompt[min(t.MessageStart, len(prompt)):]
}

// BlocksConversation reports whether the turn keeps others out of its conversation.
func (t *Turn) BlocksConversation() bool { return t.Status == Unknown && !t.Dismissed }

// Describe returns err as a failure of this turn.
func (t *Turn) Describe(err error) *errcode.Error {
	result := errcode.From(err)
	result.Sent, result.OperationID, result.ConversationID = t.Sent, t.OperationID, t.ConversationID
	return result
}

// AwaitsApproval reports whether the turn's prompt is in a composer, waiting to be sent or cancelled.
func (t *Turn) AwaitsApproval() bool { return t.Progress.WaitingFor == WaitHold && t.NeedsApproval() }

func (t *Turn) NeedsApproval() bool { return t.Status == Queued && t.Options.Hold && !t.Released }

// Warn adds a warning without touching the slice that snapshots share.
func (t *Turn) Warn(warning string) {
	if !slices.Contains(t.Warnings, warning) {
		t.Warnings = append(slices.Clip(t.Warnings), warning)
	}
}

func (t *Turn) GizmoID() string { return cmp.Or(t.ProjectID, t.Options.GPTID) }

// Source is a page that an answer cites. Start and End are the citation's
// offsets in the text, in runes.
type Source struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	Start int    `json:"start_index"`
	End   int    `json:"end_index"`
}

// SiteRef is where the site keeps one of an answer's files.
type SiteRef struct {
	ID          string `json:"id,omitempty"`
	SandboxPath string `json:"sandbox_path,omitempty"`
	Name        string `json:"name,omitempty"`
	MessageID   string `json:"message_id,omitempty"`
	Size        int64  `json:"size,omitempty"`
}

// Rotation says that a turn went to a new chat in place of a long one.
type Rotation struct {
	From    string `json:"previous_conversation_id,omitempty"`
	Archive string `json:"archive,omitempty" jsonschema:"The Markdown file, on the daemon's machine, with the whole of the previous conversation"`
}

// Preamble is what a conversation was told once, and its successor must be told again.
type Preamble struct {
	System string `json:"system,omitempty"`
	Tools  string `json:"tools,omitempty"`
}
