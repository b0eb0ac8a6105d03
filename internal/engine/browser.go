package engine

import (
	"context"
	"errors"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/trace"
	"chatgpt-web2api/internal/turn"
)

// Browser is the user's signed-in browser.
type Browser interface {
	Drift() Drift
	Status() BrowserStatus
	// Ready returns nil when the browser is attached and signed in. Otherwise
	// it tries once more, and returns what the user must do.
	Ready(context.Context) error
	// Lease waits for a tab for the destination. Nobody else uses it until Release.
	Lease(context.Context, Destination) (Tab, error)
	// Locate returns the conversation that a tab of ours shows, or "".
	Locate(tabID string) string
}

// BrowserStatus is a view of the browser at one moment.
type BrowserStatus struct {
	Running, Attached bool
	// Problem is nil when the browser is ready for work.
	Problem *errcode.Error
	User    string
	// Account is who is signed in, or was last.
	Account mirror.Account
	Tabs    []TabStatus
	// Warnings are shown in the health report. They do not stop work.
	Warnings []string
}

// TabStatus describes one of our tabs.
type TabStatus struct {
	Role           string `json:"role"`
	ConversationID string `json:"conversation_id,omitempty"`
	Busy           bool   `json:"busy"`
}

// Destination is where a prompt goes: a conversation, or else a new chat, which may
// be inside a project or a GPT.
type Destination struct {
	ConversationID string
	GizmoID        string
	// TabID is set for a temporary chat, which can go on in that tab alone.
	TabID string
}

// ErrPageChanged means that the page is no longer as it was prepared, and
// that nothing was pressed.
var ErrPageChanged = errors.New("the page changed after it was prepared")

// ErrNotClicked means that the tab was lost before the mouse button was released.
var ErrNotClicked = errors.New("the click on Send was never completed")

// ErrSendUnseen means that Send was pressed, and it is not known whether a request left.
var ErrSendUnseen = errors.New("no request was seen after pressing Send")

// Tab is one leased tab.
type Tab interface {
	ID() string
	// Prepare brings the page to the point where one click sends the draft.
	// It can be repeated.
	Prepare(context.Context, Draft) error
	// Send checks the page, calls commit with the last prompt that it shows,
	// presses Send, and returns nil once the gate's verdict is carried out. With
	// any error but ErrSendUnseen, no request has left the browser so far.
	Send(ctx context.Context, sink TrafficSink, commit func(lastPromptID string) error) error
	// Watch leaves the prepared draft to the user until ctx ends. If they
	// press Send and claim takes the request, it goes on and returns as Send
	// does. ErrSendUnseen also means that the draft is left with no gate.
	Watch(ctx context.Context, sink TrafficSink, claim func(body []byte) (bool, error)) error
	// Discard closes the tab, so that its page cannot send after all.
	Discard(context.Context) error
	// Interruption returns the error or dialog that the page shows during an answer, or nil.
	Interruption(context.Context) error
	// Stop presses the page's Stop button, if it is answering this prompt.
	Stop(ctx context.Context, promptID string) error
	// Release gives the tab back as the conversation's own. current says that
	// the page saw the turn to its end and needs no reload.
	Release(conversationID string, current bool)
}

// Verdict is the send gate's decision on one request.
type Verdict int

// The verdicts.
const (
	// Block fails the request inside the browser.
	Block Verdict = iota
	// Pass lets somebody else's request go.
	Pass
	// Capture lets our request go and follows its response.
	Capture
)

// TrafficSink receives a tab's traffic during a turn, in order, from one goroutine.
type TrafficSink interface {
	// Gate decides on a send request while the browser has paused it.
	Gate(body []byte) Verdict
	// OpenSend and OpenResume announce a response with status 200. OpenResume
	// returns nil for another turn's.
	OpenSend() Stream
	OpenResume(request []byte) Stream
	// Refused reports a captured request's error status.
	Refused(*chatgpt.Failure)
	// Dropped reports a captured request that got no response.
	Dropped()
	Frame(payload []byte)
	// OnConversationLoaded passes on a conversation that the page read for itself.
	OnConversationLoaded(body []byte)
	// Lost says that no more will come: the tab, its page or the browser is gone.
	Lost(error)
}

// Stream is one response body.
type Stream interface {
	Feed([]byte)
	End()
}

// Drift says how well the selectors still fit the page.
type Drift struct {
	// Guessed names the composer's parts that were found without a selector, when last seen.
	Guessed []string
	// Learned says what the last send needed beyond the selectors. Each entry completes "has learned …".
	Learned []string
	// Redesigned says that the page's Stop button may be out of our sight.
	Redesigned bool
	// OverrideFile is a full path.
	OverrideFile string
	// Overridden says that there is an override file, and OverrideProblem why it is not used.
	Overridden      bool
	OverrideProblem error
}

// Draft is what a tab must hold before Send.
type Draft struct {
	Text    string
	Options turn.Options
	Choice  models.Choice
	Uploads []files.Upload
	// OnPickerRead receives the restrictions that the picker showed for a family's effort levels.
	OnPickerRead func(*models.Family, map[int]models.Restriction)
	// Warn adds a warning to the turn. It is never nil. Call it from Prepare or
	// Send, but not from inside Send's commit.
	Warn func(warning string)
	// Trace records the steps and the page's requests. It may be nil.
	Trace *trace.Recorder

	// ReadConversation reads a follow-up's conversation from the site, at the read pace,
	// which tells the browser its last message. Call it before Send's commit.
	ReadConversation func(context.Context) error

	// inherited is the conversation's model, which is tried before Choice.
	inherited *models.Choice
	// refusal is why Choice is not available, when another model may be used.
	refusal error
}
