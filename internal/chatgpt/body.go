package chatgpt

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// maxHeldBytes limits each buffer of events that cannot be decoded yet.
const maxHeldBytes = 8 << 20

// Body is one response body, or socket topic, that feeds a turn.
type Body struct {
	decoder  *Decoder
	splitter eventSplitter
	stream   *stream // nil until the first event shows which stream this is
	position int     // of the next event in the stream

	// unconfirmed is the conversation id of a resume that started before the decoder knew the
	// turn's conversation.
	unconfirmed string
	held        []event
	heldBytes   int
	abandoned   bool
}

// OpenSend starts decoding a send's response with status 200. If the page repeats the send,
// the decoder follows the attempt that most recently gave a message.
func (d *Decoder) OpenSend() *Body {
	d.sends++
	s := newStream()
	s.isSend = true
	return &Body{decoder: d, stream: s}
}

// OpenResume starts the body that answers a resume request. It returns nil if
// the request is unreadable or about another conversation.
func (d *Decoder) OpenResume(request []byte) *Body {
	var fields object
	if json.Unmarshal(request, &fields) != nil {
		return nil
	}
	id := str(fields, "conversation_id")
	if !IsUUID(id) || (d.conversationID != "" && !sameID(id, d.conversationID)) {
		return nil
	}
	b := &Body{decoder: d, position: max(int(integer(fields, "offset")), 0)}
	if d.conversationID == "" {
		b.unconfirmed = id
	}
	return b
}

// Feed decodes the next bytes, however they are split. It does not keep p.
func (b *Body) Feed(p []byte) {
	b.splitter.feed(p, b.receive)
	b.decoder.retryHeld()
}

// End reports that the body was closed or aborted. This does not mean that the turn has ended.
func (b *Body) End() {
	b.splitter.flush(b.receive)
	b.decoder.retryHeld()
}

func (b *Body) receive(e event) {
	d := b.decoder
	if b.unconfirmed != "" && echoes(e, d.promptID) {
		d.learnConversation(b.unconfirmed)
	}
	if (b.unconfirmed == "" || sameID(b.unconfirmed, d.conversationID)) && (b.stream == nil || !b.stream.foreign) {
		d.activity++
	}
	if e.data == nil || b.abandoned || (len(b.held) == 0 && b.place(e)) {
		return
	}
	if len(b.held) == 0 && !d.outcome.ended() {
		d.stalled = append(d.stalled, b)
	}
	b.held, b.heldBytes = append(b.held, e), b.heldBytes+len(e.data)
	if b.heldBytes > maxHeldBytes {
		b.held, b.abandoned = nil, true
		d.problem = fmt.Errorf("%w: too many events are waiting for an earlier one", ErrGap)
	}
}

// place passes the event to its stream. It returns false if earlier events are missing. Bodies
// that continue one another share a stream, so a repeated event is read only once.
func (b *Body) place(e event) bool {
	d := b.decoder
	if b.unconfirmed != "" && !sameID(b.unconfirmed, d.conversationID) {
		return false
	}
	if b.stream == nil {
		b.join(e)
	}
	if b.stream == nil || b.position > b.stream.events {
		d.problem = fmt.Errorf("%w: it resumed at event %d", ErrGap, b.position)
		return false
	}
	if e.isDone() {
		d.routeEnded(b.stream, false)
		return true
	}
	if b.position++; b.position > b.stream.events {
		b.stream.events++
		d.decode(b.stream, e)
	}
	return true
}

// join chooses the stream that a resume belongs to, given its first event.
func (b *Body) join(first event) {
	d := b.decoder
	switch {
	case b.position == 0 || first.isBanner():
		b.stream, b.position = newStream(), 0
		b.stream.isReplay = true
	case d.leader == nil:
	case d.socket.body == nil || d.leader != d.socket.body.stream:
		b.stream = d.leader
	case b.position == d.leader.events || (d.attempt != nil && b.position == d.attempt.events+d.leader.events):
		// We do not know whether the page counts the hand-off's events in its offset. So a resume
		// continues the socket's stream only if the offset matches exactly.
		b.stream, b.position = d.leader, d.leader.events
	}
}

// retryHeld tries again to decode the events that arrived too early.
func (d *Decoder) retryHeld() {
	d.claimBuffered()
	for _, b := range slices.Clone(d.stalled) {
		problem := d.problem
		for len(b.held) > 0 && b.place(b.held[0]) {
			b.heldBytes -= len(b.held[0].data)
			b.held, problem = b.held[1:], d.problem
		}
		d.problem = problem // if a replay has filled the gap, do not report the gap again
	}
	d.stalled = slices.DeleteFunc(d.stalled, func(b *Body) bool { return len(b.held) == 0 })
}

// echoes reports whether the event is the site's copy of the given user message.
func echoes(e event, messageID string) bool {
	var fields object
	if messageID == "" || !strings.Contains(string(e.data), messageID) || json.Unmarshal(e.data, &fields) != nil {
		return false
	}
	return slices.Contains([]string{str(fields, "input_message", "id"), str(fields, "v", "message", "id"), str(fields, "message", "id")}, messageID)
}
