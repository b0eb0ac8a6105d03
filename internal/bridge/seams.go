package bridge

import (
	"context"
	"errors"
	"time"

	"chatgpt-web2api/internal/chatgpt"
)

// ErrNoTurn is a Journal's answer when no turn matches.
var ErrNoTurn = errors.New("no such turn")

// Journal stores turns. A write is on disk when it returns. Turns come back
// without their Prompt, which can be large.
type Journal interface {
	AgentJournal
	DialogueJournal
	// AddTurn stores a new turn, in place of any with the same operation id.
	AddTurn(Turn) error
	SaveTurn(Turn) error
	// Reword is SaveTurn for a queued turn whose Prompt has changed.
	Reword(Turn) error
	// Turns returns those that match, newest first.
	Turns(TurnQuery) ([]Turn, error)
	Prompt(operationID string) (string, error)
	// PruneTurns deletes turns that ended before the time, unless they hold a conversation.
	PruneTurns(before time.Time) error
	// LoadValue leaves into alone when nothing is stored under the name.
	LoadValue(name string, into any) error
	SaveValue(name string, value any) error
}

// TurnQuery selects turns by every field that is set.
type TurnQuery struct {
	OperationID, Fingerprint, Session, ConversationID, PromptID string
	// DraftDigest selects turns whose prompt has this DraftDigest.
	DraftDigest string
	// Unsettled selects turns that have not ended or that hold a conversation.
	Unsettled bool
	// Reached leaves out turns that ended without being sent.
	Reached bool
	Status  Status
	// Before selects turns older than the one with this operation id.
	Before string
	Limit  int
}

// Browser is the person's signed-in browser.
type Browser interface {
	Diagnostics
	Status() BrowserStatus
	// Ready returns nil when the browser is attached and signed in. Otherwise
	// it tries once more, and returns what the person must do.
	Ready(context.Context) error
	// Lease waits for a tab for the place. Nobody else uses it until Release.
	Lease(context.Context, Place) (Tab, error)
	// Locate returns the conversation that a tab of ours shows, or "".
	Locate(tabID string) string
	// Free closes the conversation's tab, unless a turn or the person is using it.
	Free(conversationID string)
	// Saw passes on how a conversation ends, so that a tab that shows
	// otherwise is reloaded before it sends.
	Saw(conversationID, lastMessageID string)
	// Fetch makes one backend request from the utility tab. It does not pace.
	Fetch(context.Context, SiteRequest) (SiteResponse, error)
}

// BrowserStatus is a view of the browser at one moment.
type BrowserStatus struct {
	Running, Attached bool
	// Problem is nil when the browser is ready for work.
	Problem *Error
	User    string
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

// Place is where a prompt goes: a conversation, or else a new chat, which may
// be inside a project or a GPT.
type Place struct {
	ConversationID string
	GizmoID        string
	// TabID is set for a temporary chat, which can go on in that tab alone.
	TabID string
}

// ErrPageChanged means that the page is no longer as it was prepared, and
// that nothing was pressed.
var ErrPageChanged = errors.New("the page changed after it was prepared")

// ErrNotClicked means that the tab was lost with the button still down.
var ErrNotClicked = errors.New("the click on Send was never completed")

// ErrSendUnseen means that Send was pressed, and nothing proves what came of it.
var ErrSendUnseen = errors.New("no request was seen after pressing Send")

// Tab is one leased tab.
type Tab interface {
	ID() string
	// Prepare brings the page to the point where one click sends the draft.
	// It can be repeated.
	Prepare(context.Context, Draft) error
	// Send checks the page, calls commit with the last prompt that it shows,
	// presses Send, and returns nil once the gate's ruling is carried out. With
	// any error but ErrSendUnseen, no request has left the browser so far.
	Send(ctx context.Context, wire Wire, commit func(lastPromptID string) error) error
	// Watch leaves the prepared draft to the person until ctx ends. If they
	// press Send and claim takes the request, it goes on and returns as Send
	// does. ErrSendUnseen also means that the draft is left with no gate.
	Watch(ctx context.Context, wire Wire, claim func(body []byte) (bool, error)) error
	// Discard closes the tab, so that its page cannot send after all.
	Discard(context.Context) error
	// Interruption returns what the page has put in the answer's way, or nil.
	Interruption(context.Context) error
	// Stop presses the page's Stop button, if it is answering this prompt.
	Stop(ctx context.Context, promptID string) error
	// Release gives the tab back as the conversation's own. current says that
	// the page saw the turn to its end and needs no reload.
	Release(conversationID string, current bool)
}

// Verdict is the send gate's ruling on one request.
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

// Wire receives a tab's traffic during a turn, in order, from one goroutine.
type Wire interface {
	// Gate rules on a send request while the browser holds it back.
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
	// Overheard passes on a conversation that the page read for itself.
	Overheard(body []byte)
	// Lost says that no more will come: the tab, its page or the browser is gone.
	Lost(error)
}

// Stream is one response body.
type Stream interface {
	Feed([]byte)
	End()
}

// SiteRequest is a request to the site's backend.
type SiteRequest struct {
	// Method is GET when empty.
	Method string
	// Path is below /backend-api, with its query.
	Path string
	// Body is sent as JSON unless nil.
	Body any
	// Download, in place of Path, is a link that the site gave for a file.
	Download string
}

// SiteResponse is the backend's reply, whatever its status.
type SiteResponse struct {
	Status      int
	RetryAfter  string
	ContentType string
	Body        []byte
}
