package bridge

import "time"

// Status is where a turn is in its life:
//
//	queued → sending → running → completed | failed | cancelled
//	             └───────┴→ recovering → running | completed | failed | unknown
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

// Sent says whether a prompt reached the site.
type Sent string

// The values of Sent.
const (
	SentNo      Sent = "no"
	SentYes     Sent = "yes"
	SentUnknown Sent = "unknown"
)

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
	OperationID string `json:"operation_id"`
	Status      Status `json:"status"`
	Sent        Sent   `json:"sent"`

	// Prompt is the text to type. It is stored apart, once.
	Prompt  string  `json:"-"`
	Options Options `json:"options"`

	// Uploads describes Options.Files, each once.
	Uploads []File `json:"uploads,omitempty"`
	// FileRefs has an entry for each of Answer.Files.
	FileRefs []SiteRef `json:"file_refs,omitempty"`
	// Choice is what the gate holds the page to. Fallback says why, if it is not what was asked for.
	Choice   Choice `json:"-"`
	Fallback string `json:"fallback,omitempty"`
	// SentModel and SentEffort are what the page's request said.
	SentModel  string `json:"sent_model,omitempty"`
	SentEffort string `json:"sent_effort,omitempty"`

	// HeldSince is set while a held prompt is in a composer, where the person can send it.
	HeldSince    time.Time `json:"held_since,omitzero"`
	Released     bool      `json:"released,omitempty"`
	SentByPerson bool      `json:"sent_by_person,omitempty"`

	// These are kept while rotation is on. Ordinal counts the conversation's prompts, this one included.
	Ordinal   int       `json:"ordinal,omitempty"`
	Standing  Standing  `json:"standing,omitzero"`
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

	Dialogue DialogueState `json:"dialogue,omitzero"`

	ConversationID string `json:"conversation_id,omitempty"`
	ProjectID      string `json:"project_id,omitempty"`
	// TabID and PreviousPromptID help to find a prompt whose id was never seen.
	TabID            string `json:"tab_id,omitempty"`
	PreviousPromptID string `json:"previous_prompt_id,omitempty"`
	// PromptID is the site's id for our user message.
	PromptID string `json:"prompt_id,omitempty"`
	// PromptAltered is set when the site got other bytes for the same text.
	PromptAltered bool `json:"prompt_altered,omitempty"`

	Answer   Answer   `json:"answer,omitzero"`
	Error    *Error   `json:"error,omitempty"`
	Warnings []string `json:"warnings,omitempty"`

	CancelRequested bool          `json:"cancel_requested,omitempty"`
	Cancel          CancelOutcome `json:"cancel,omitempty"`
	Dismissed       bool          `json:"dismissed,omitempty"`

	Times Times `json:"times"`

	// Progress describes a turn that has not ended.
	Progress Progress `json:"-"`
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

// Times are the moments at which a turn moved on.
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
	WaitPerson   Wait = "person"
)

// Progress is the part of a turn that is not stored.
type Progress struct {
	WaitingFor Wait
	// Obstacle is what keeps the turn from moving, if anything does.
	Obstacle *Error
	// Position counts from 1 among queued turns. ExpectedStart is the
	// earliest moment that the pace allows.
	Position      int
	ExpectedStart time.Time
}

// Holds reports whether the turn keeps others out of its conversation.
func (t *Turn) Holds() bool { return t.Status == Unknown && !t.Dismissed }

// describe returns err as a failure of this turn.
func (t *Turn) describe(err error) *Error {
	result := AsError(err)
	result.Sent, result.OperationID, result.ConversationID = t.Sent, t.OperationID, t.ConversationID
	return result
}
