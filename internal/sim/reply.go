package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"
)

// Reply is how the site answers one prompt. Callbacks run on the turn's own
// goroutine with no lock held; their context ends when the turn is stopped or
// the site is closed.
type Reply struct {
	// Text is the answer. It is split into small chunks, even inside markers, unless Chunks gives
	// the pieces. The last piece is sent in the closing patch.
	Text   string
	Chunks []string
	// Whole delivers the finished answer in the frame that adds the message.
	Whole bool
	// Delay is the pause before each chunk.
	Delay time.Duration

	// BeforeHeaders runs once the prompt is recorded, before any response.
	BeforeHeaders func(ctx context.Context)
	// BeforeChunk runs before chunk i, counted from 0. At chunk 0 the preamble, thoughts and tool
	// call have been sent, and the answer's message does not exist yet.
	BeforeChunk func(ctx context.Context, i int)
	// BeforeEnd runs after the closing patch, before the stream is complete.
	BeforeEnd func(ctx context.Context)
	// BeforeResult runs after the stream, before an Image or a Report is saved.
	BeforeResult func(ctx context.Context)

	// Preamble is a finished commentary message that comes before the answer.
	Preamble string
	Thoughts []Thought
	Tool     *ToolCall
	// Sources are the pages that the markers from [Cite] refer to.
	Sources []Source
	// Fallback is the Markdown rendering sent beside a Text that holds component
	// markup. There, source i is the reference turn0search<i>.
	Fallback string
	// Fragments streams the answer twice, in interleaved slots: as two fragments
	// and as one merged message, which NoMerged leaves out.
	Fragments, NoMerged bool
	// Legacy sends whole messages in place of deltas.
	Legacy bool
	// Encoding, when set, is the name in the stream's banner, and every later event
	// is packed in a form that only the page understands.
	Encoding string

	Route Route
	// CutAt is how many chunks get through before RouteResume or RouteLost cuts
	// the connection.
	CutAt int

	// Refusal answers the POST with an error. The prompt is recorded, but no turn
	// exists unless RunsAnyway is set.
	Refusal    *Refusal
	RunsAnyway bool
	// Failure ends the turn inside a 200. The page shows an alert with Retry.
	Failure *Failure
	// Blocked ends the turn with a moderation event and no answer.
	Blocked bool
	// Permission ends the turn at an app's permission card, with no answer.
	Permission bool
	// Comparison is a second answer, offered beside the first for a vote.
	Comparison string
	// Finish is the finish type: "stop" (the default), "max_tokens", "interrupted".
	Finish string

	// Model is the slug of the model that answers, by default the requested one. Capped marks it
	// as the smaller model used at a usage cap.
	Model  string
	Capped bool
	Quotas []Quota
	// Title is a new chat's title, by default the prompt's first words.
	Title string

	// Image makes the turn an image job: the stream ends with no answer, and the
	// image is saved afterwards.
	Image *File
	// Report makes the turn deep research: Text is the acknowledgement, and the
	// report is saved afterwards.
	Report string
	// Files are served from the sandbox. Link to them in Text as
	// sandbox:/mnt/data/<name>.
	Files []File
	// Remember is written to the account's memory by a tool call.
	Remember string
}

// Route is the way by which an answer reaches the page.
type Route int

// The routes.
const (
	// RouteInline streams the answer in the POST's gzip body.
	RouteInline Route = iota
	// RouteSocket hands off to the WebSocket, with catchups and repeated items.
	RouteSocket
	// RouteResume cuts the POST at CutAt; the page resumes from its offset.
	RouteResume
	// RouteHandoffResume hands off, and the page replays the turn by HTTP resume.
	RouteHandoffResume
	// RouteSaved hands off, but no stream follows: only the saved conversation has the answer.
	RouteSaved
	// RouteLost cuts the POST at CutAt and refuses to resume.
	RouteLost
)

// Thought is one entry of a reasoning summary.
type Thought struct{ Summary, Content string }

// ToolCall is a call and its result, both of which look finished.
type ToolCall struct{ Recipient, Input, Output string }

// Source is a web page that an answer cites.
type Source struct{ Title, URL string }

// File is a named file. An output file with nil Data fails to download.
type File struct {
	// ID is given by the site.
	ID, Name, MIME string
	Data           []byte
}

// Quota is an allowance announced after an answer: a feature's remaining uses,
// or, when Model is set, a model that is used up.
type Quota struct {
	Feature, Model string
	Remaining      int
	ResetsAt       time.Time
}

// Failure is an error inside a successful response.
type Failure struct {
	Form          FailureForm
	Message, Code string
	// AfterChunks is how many chunks come first.
	AfterChunks int
}

// FailureForm is one of the shapes that such an error takes.
type FailureForm int

// The forms.
const (
	FailString            FailureForm = iota // a whole-message frame whose error is a string
	FailObject                               // the same with an object
	FailSlot                                 // a patch of the slot's error and error_code
	FailEvent                                // {"type":"error"}
	FailConversationEvent                    // {"type":"conversation_error"}
	FailDetail                               // {"detail":"..."}
	FailSystemError                          // a message with system_error content
)

const (
	markerOpen  = "\ue200"
	markerClose = "\ue201"
	markerArg   = "\ue202"
)

// Cite is the marker that cites the reply's sources with these indexes.
func Cite(sources ...int) string {
	refs := make([]string, len(sources))
	for i, source := range sources {
		refs[i] = sourceRef(source)
	}
	return markerOpen + "cite" + markerArg + strings.Join(refs, markerArg) + markerClose
}

// Entity is the marker that stands for name in a sentence.
func Entity(kind, name string) string {
	return markerOpen + "entity" + markerArg + encode([]string{kind, name, "simulated"}) + markerClose
}

func sourceRef(i int) string { return fmt.Sprintf("turn0search%d", i) }

// encode is for values built here from strings, numbers, slices and maps.
func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Errorf("sim: encoding its own value: %w", err))
	}
	return string(data)
}

// Hold pauses a turn at one of its callbacks until the test releases it.
type Hold struct {
	reached, released    chan struct{}
	markReached, release func()
}

// NewHold returns a hold that has not been released.
func NewHold() *Hold {
	h := &Hold{reached: make(chan struct{}), released: make(chan struct{})}
	h.markReached = sync.OnceFunc(func() { close(h.reached) })
	h.release = sync.OnceFunc(func() { close(h.released) })
	return h
}

// Wait blocks until Release or the end of ctx. Use it as a Reply's callback.
func (h *Hold) Wait(ctx context.Context) {
	h.markReached()
	select {
	case <-h.released:
	case <-ctx.Done():
	}
}

// At returns a BeforeChunk callback that waits before the given chunk.
func (h *Hold) At(chunk int) func(context.Context, int) {
	return func(ctx context.Context, i int) {
		if i == chunk {
			h.Wait(ctx)
		}
	}
}

// Reached is closed when a turn first arrives at the hold.
func (h *Hold) Reached() <-chan struct{} { return h.reached }

// Release lets every turn through, now and later.
func (h *Hold) Release() { h.release() }
