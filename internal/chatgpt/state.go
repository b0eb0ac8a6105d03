package chatgpt

import "time"

// Phase is how far a turn has come.
type Phase int

// The phases. Only Finished and Failed are final.
const (
	// Waiting means that nothing has been decoded.
	Waiting Phase = iota
	// Streaming means that a live route has begun and has not said that it is over.
	Streaming
	// Pending means that the result must come from the saved conversation.
	Pending
	// Broken means that the live route cannot be followed. The saved conversation
	// can finish the turn, and a replay may repair it.
	Broken
	// Finished means that the answer is whole.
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
	Job            bool     // the site was seen to start an image or a research report, which comes apart from the stream
	NoResearchYet  bool     // deep research got a whole answer in words, and no sign that it has started
	Rivals         bool     // the site offered more than one answer, for the user to choose from
	Superseded     bool     // the saved conversation has a later prompt, yet our answer is unfinished
	Failure        *Failure // when Failed
	Problem        error    // when Broken: wraps ErrGap, ErrEncoding or ErrDelta
}

// Piece is new output that is safe to pass on.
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
	Model, Effort   string // what served the answer, which may not be what was asked for
	Title           string
	Finish          string   // empty until Finished
	Adjustments     []string // the site's reasons for swapping the model
	Sources         []Source
	Files           []FileRef
	Allowances      []Allowance
	// Diverged says that the site rewrote text that Take had already returned.
	// Take then returns no more text, and Text is the true one.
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
