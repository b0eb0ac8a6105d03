package chatgpt

import "time"

// Phase is how far a turn has come.
type Phase int

// The phases. Only Finished and Failed are final.
const (
	// Waiting means that nothing has been decoded.
	Waiting Phase = iota
	// Streaming means that a stream has begun and has not ended.
	Streaming
	// Pending means that the result must come from the saved conversation.
	Pending
	// Broken means that the stream cannot be decoded further. A replay may repair it, or the saved
	// conversation can finish the turn.
	Broken
	// Finished means that the answer is complete.
	Finished
	// Failed means that the site reported an error.
	Failed
)

func (p Phase) String() string {
	return [...]string{"waiting", "streaming", "pending", "broken", "finished", "failed"}[p]
}

// State is a turn's progress.
type State struct {
	Phase          Phase
	PromptID       string // as given to NewDecoder, or else as the site echoed it
	ConversationID string // a bare UUID, or empty
	Activity       int    // grows with every event or heartbeat of this turn
	Thinking       bool
	AwaitingUser   bool     // a permission or sign-in card is showing
	PromptSeen     bool     // the site echoed or saved our message
	Job            bool     // the site started an image or a research report, which arrives after the stream
	NoResearchYet  bool     // a request for deep research got a complete text answer, and research has not started
	Alternatives   bool     // the site offered more than one answer, for the user to choose from
	Superseded     bool     // the saved conversation has a later prompt, yet our answer is unfinished
	Failure        *Failure // when Failed
	Problem        error    // when Broken: wraps ErrGap, ErrEncoding or ErrDelta
}

// Piece is new output that can be sent to the caller.
type Piece struct{ Text, Reasoning string }

// The values of Answer.Finish.
const (
	FinishStop        = "stop"
	FinishInterrupted = "interrupted"
	FinishMaxTokens   = "max_tokens"
)

// Answer is a turn's result. Title and Allowances can still arrive just after Finished.
type Answer struct {
	Text, Reasoning string
	MessageID       string
	Model, Effort   string // what produced the answer, which may differ from what was requested
	Title           string
	Finish          string   // empty until Finished
	Adjustments     []string // the site's reasons for swapping the model
	Warning         string   // set if Text has placeholders for things that only the site can show
	Sources         []Source
	Files           []FileRef
	Allowances      []Allowance
	// Diverged means that the site rewrote text that Take had already returned. Take then returns
	// no more text, and Text is the correct answer.
	Diverged bool
}

// Source is a cited page. Start and End are rune offsets of its citation in the text.
type Source struct {
	URL, Title string
	Start, End int
}

// FileRef names a picture by ID, or a file that the model wrote by SandboxPath and Name.
type FileRef struct {
	ID, SandboxPath, Name, MessageID string
	Size                             int64 // 0 if unknown
}

// The values of Allowance.Kind.
const (
	AllowanceFeature = "feature"
	AllowanceModel   = "model"
)

// Allowance is a quota that the site announced.
type Allowance struct {
	Name, Kind string
	Remaining  *int
	ResetsAt   time.Time
	Blocked    bool
}
