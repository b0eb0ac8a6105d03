package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/trace"
)

// prompt is a text that we have typed.
type prompt struct {
	text string
	// hasTools: the editor may add the names of its tools to the end.
	hasTools bool
}

// matches reports whether a request's text is this prompt.
func (p prompt) matches(text string) bool {
	return p.text != "" && (chatgpt.ComparePrompt(p.text, text) != chatgpt.PromptDiffers || p.hasTools && chatgpt.BeginsWithPrompt(p.text, text))
}

var (
	// These two mean that the gate has blocked a wrong request, and that the page can be prepared another way.
	errWrongTextOrChat = errors.New("the page's request had other text, or was for another conversation")
	errWrongModel      = errors.New("the page's request named another model")

	errFinished = errors.New("the gate has decided")
)

// sendAttempt is one turn's try at sending from one page. The gate, the traffic and the presses share it.
type sendAttempt struct {
	sink   engine.TrafficSink
	prompt prompt
	trace  *trace.Recorder
	// byUser: the user pressed Send on a held prompt, which they may have changed.
	byUser bool
	// retryReason returns what is wrong with a request, if another try may fix it.
	retryReason func(chatgpt.Send) error

	// offered says that a request has been put to the turn, and messageID is its id. These three are under the gate's lock.
	offered   bool
	messageID string
	// unknownPath is that request's path, if only its body showed it to be a send.
	unknownPath string

	// finished ends once result is set.
	finished context.Context
	finish   func(result error)
	result   error

	mu sync.Mutex
	// preparing holds the page's prepare requests that are still open, and preparedAt is their latest start or end.
	preparing  map[proto.NetworkRequestID]bool
	preparedAt time.Time
	// streamed: the page opened an event stream that the gate did not see.
	// leaked: the prompt went out in a message that was not recognised as a send.
	streamed, leaked bool
}

func newSendAttempt(sink engine.TrafficSink, p prompt) *sendAttempt {
	s := &sendAttempt{sink: sink, prompt: p, retryReason: func(chatgpt.Send) error { return nil }, preparing: map[proto.NetworkRequestID]bool{}}
	var cancel context.CancelCauseFunc
	s.finished, cancel = context.WithCancelCause(context.Background())
	var once sync.Once
	s.finish = func(result error) {
		once.Do(func() {
			s.result = result
			cancel(errFinished)
		})
	}
	return s
}

func (s *sendAttempt) isFinished() bool { return s.finished.Err() != nil }

// notePrepare records the start of a prepare request, and noteEnd the end of any request.
func (s *sendAttempt) notePrepare(id proto.NetworkRequestID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.preparing[id], s.preparedAt = true, time.Now()
}

func (s *sendAttempt) noteEnd(id proto.NetworkRequestID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.preparing[id] {
		delete(s.preparing, id)
		s.preparedAt = time.Now()
	}
}

// lastProgress is when the page last worked toward the send, or zero.
func (s *sendAttempt) lastProgress() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.preparing) > 0 {
		return time.Now()
	}
	return s.preparedAt
}

func (s *sendAttempt) noteUnknownStream() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streamed = true
}

// noteOtherMessage looks for the prompt in a request or a socket frame that is not recognised as a send.
func (s *sendAttempt) noteOtherMessage(body []byte) {
	// Plain words are spelled alike by every encoder. A short prompt counts only as a whole JSON string.
	const sampleLength = 24
	sample, _, _ := strings.Cut(strings.TrimSpace(s.prompt.text), "\n")
	runes := []rune(sample[:min(len(sample), 4*sampleLength)])
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(string(runes[:min(len(runes), sampleLength)])) // a string always encodes
	needle := bytes.TrimSpace(quoted.Bytes())
	if len(runes) > sampleLength || sample != strings.TrimSpace(s.prompt.text) {
		needle = bytes.TrimSuffix(needle, []byte(`"`))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leaked = s.leaked || bytes.Contains(body, needle)
}

// unknownRoute reports the signs that the page has sent in a way that the gate cannot see.
func (s *sendAttempt) unknownRoute() (streamed, leaked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.streamed, s.leaked
}
