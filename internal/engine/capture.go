package engine

import (
	"cmp"
	"sync"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/turn"
)

// capture is a turn's TrafficSink. It decodes on the tab's goroutine and passes
// text straight to subscribers. It wakes the runner to check if the turn has ended.
type capture struct {
	*shared
	active *activeTurn
	wake   chan struct{}

	mu sync.Mutex
	// decoder is nil until the prompt's id is known or its request has passed.
	decoder *chatgpt.Decoder
	// passed is set once our request has left, and sealed once none may leave.
	passed, sealed bool
	blocked        error
	// choice is the model that the page must ask for.
	choice models.Choice
	// model is the one that the page asked for.
	model string
	// attempts counts the page's requests for our prompt, refusals those that
	// the site turned down for certain.
	attempts, refusals int
	refusal            *chatgpt.Failure
	answered           bool
	open               int
	// routeAlive is set while a response body is open, or if the socket has had data since the last one ended.
	routeAlive bool
	activity   int
	heardAt    time.Time
	lost       error
	readBack   bool
	muted      bool
	closed     bool
}

func newCapture(shared *shared, a *activeTurn) *capture {
	c := &capture{shared: shared, active: a, wake: make(chan struct{}, 1), heardAt: time.Now()}
	if t := a.snapshot(); t.PromptID != "" {
		c.decoder = newDecoder(t.Options, t.PromptID, t.ConversationID)
	}
	return c
}

func (c *capture) notify() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *capture) markActive() { c.heardAt, c.routeAlive = time.Now(), true }

// decode runs one step of the decoder and publishes its output.
func (c *capture) decode(step func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.decoder == nil {
		return
	}
	if err := protect(c.log, step); err != nil {
		// The saved conversation may still be readable.
		c.lost = cmp.Or(c.lost, err)
	}
	if c.closed {
		return
	}
	c.publish()
	if activity := c.decoder.State().Activity; activity != c.activity {
		c.activity = activity
		c.markActive()
	}
	c.notify()
}

// OpenSend implements TrafficSink.
func (c *capture) OpenSend() Stream {
	return c.openBody(func() *chatgpt.Body { return c.decoder.OpenSend() })
}

// OpenResume implements TrafficSink.
func (c *capture) OpenResume(request []byte) Stream {
	return c.openBody(func() *chatgpt.Body { return c.decoder.OpenResume(request) })
}

func (c *capture) openBody(open func() *chatgpt.Body) (opened Stream) {
	c.decode(func() {
		if body := open(); body != nil {
			c.open++
			c.answered = true
			c.markActive()
			opened = &stream{c, body}
		}
	})
	return opened
}

type stream struct {
	capture *capture
	body    *chatgpt.Body
}

func (s *stream) Feed(data []byte) {
	s.capture.active.trace.Stream(data)
	s.capture.decode(func() { s.body.Feed(data) })
}

func (s *stream) End() {
	c := s.capture
	var allowances []chatgpt.Allowance
	c.decode(func() {
		s.body.End()
		c.open--
		c.routeAlive = c.open > 0
		if c.closed {
			// The site announces them after the answer's end.
			allowances = c.decoder.Answer().Allowances
		}
	})
	c.models.RecordAllowances(allowances)
}

// Frame implements TrafficSink.
func (c *capture) Frame(payload []byte) {
	c.active.trace.Frame(payload)
	c.decode(func() { c.decoder.Frame(payload) })
}

// Refused implements TrafficSink.
func (c *capture) Refused(failure *chatgpt.Failure) {
	c.decode(func() {
		c.heardAt, c.routeAlive = time.Now(), false
		// After a server's error the turn may exist all the same.
		if failure.Kind != chatgpt.FailServer {
			c.refusals++
			c.refusal = failure
		}
	})
}

// Dropped implements TrafficSink.
func (c *capture) Dropped() { c.decode(func() { c.routeAlive = c.open > 0 }) }

// OnConversationLoaded implements TrafficSink.
func (c *capture) OnConversationLoaded(body []byte) {
	conversation, err := chatgpt.ParseConversation(body)
	if err != nil {
		c.log.Debug().Err(err).Msg("a conversation that the page read was not understood")
		return
	}
	if conversation.Has(c.active.snapshot().PromptID) {
		c.decode(func() {
			c.decoder.Saved(conversation)
			c.heardAt = time.Now()
		})
	}
}

// Lost implements TrafficSink.
func (c *capture) Lost(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lost = cmp.Or(c.lost, err)
	c.notify()
}

// readSaved feeds a conversation that we read ourselves and that holds the prompt.
func (c *capture) readSaved(conversation *chatgpt.Conversation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.readBack = true
	c.decoder.Saved(conversation)
	c.activity = c.decoder.State().Activity
	c.publish()
}

// restartDecoder starts decoding again, from a prompt whose id was found late.
func (c *capture) restartDecoder(promptID, conversationID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.decoder = newDecoder(c.active.snapshot().Options, promptID, conversationID)
	// What was streamed so far cannot be lined up with the new decoder's pieces.
	c.muted = c.active.snapshot().Answer.Text != ""
}

func (c *capture) publish() {
	if piece := c.decoder.Take(); !c.muted {
		c.active.extend(piece)
	}
}

// gateResult reports what the gate did. With seal, no request can pass after it.
func (c *capture) gateResult(seal bool) (passed bool, blocked error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sealed = c.sealed || seal && !c.passed
	return c.passed, c.blocked
}

// sealIfRefused stops the page's repeats if the site refused every attempt so far.
func (c *capture) sealIfRefused() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sealed = c.sealed || c.refusals == c.attempts
	return c.refusals == c.attempts
}

// captureState is what the capture knows at one moment.
type captureState struct {
	chatgpt.State
	refusal    *chatgpt.Failure
	model      string
	answered   bool
	routeAlive bool
	silence    time.Duration
	lost       error
	// candidates are conversations that may be the turn's, while that is not known.
	candidates []string
}

func (c *capture) state() captureState {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := captureState{refusal: c.refusal, model: c.model, answered: c.answered, routeAlive: c.routeAlive, silence: time.Since(c.heardAt), lost: c.lost}
	if c.decoder != nil {
		if s.State = c.decoder.State(); s.ConversationID == "" {
			s.candidates = c.decoder.Completed()
		}
	}
	return s
}

func (c *capture) conversationID() string {
	return cmp.Or(c.state().ConversationID, c.active.snapshot().ConversationID)
}

// sawItAll reports whether the page itself followed the turn to its end.
func (c *capture) sawItAll() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lost == nil && !c.readBack
}

func (c *capture) decoded() chatgpt.Answer {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.decoder == nil {
		return chatgpt.Answer{}
	}
	return c.decoder.Answer()
}

func (c *capture) answer() turn.Answer {
	decoded := c.decoded()
	c.models.RecordAllowances(decoded.Allowances)
	return detailed(turn.Answer{
		Text: decoded.Text, Reasoning: decoded.Reasoning, MessageID: decoded.MessageID,
		Model: decoded.Model, Title: decoded.Title, CutShort: decoded.Finish == chatgpt.FinishMaxTokens,
	}, c.active.snapshot(), decoded)
}

// close keeps late traffic away from the turn.
func (c *capture) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
}
