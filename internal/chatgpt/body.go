package chatgpt

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// maxHeldBytes bounds each store of events that cannot be used yet.
const maxHeldBytes = 8 << 20

// Body is one response body, or socket topic, that feeds a turn.
type Body struct {
	turn     *Turn
	splitter eventSplitter
	stream   *stream // nil until the first event shows which stream this is
	position int     // of the next event in the stream

	// unconfirmed is the conversation of a resume that opened before the turn knew its own.
	unconfirmed string
	held        []event
	heldBytes   int
	abandoned   bool
}

// OpenSend starts a 200 body of the send. The page may repeat the send, and the
// attempt that delivered last is then the one followed.
func (t *Turn) OpenSend() *Body {
	t.sends++
	s := newStream()
	s.isSend = true
	return &Body{turn: t, stream: s}
}

// OpenResume starts the body that answers a resume request. It returns nil if
// the request is unreadable or about another conversation.
func (t *Turn) OpenResume(request []byte) *Body {
	var fields object
	if json.Unmarshal(request, &fields) != nil {
		return nil
	}
	id := str(fields, "conversation_id")
	if !IsUUID(id) || (t.conversationID != "" && !sameID(id, t.conversationID)) {
		return nil
	}
	b := &Body{turn: t, position: max(int(integer(fields, "offset")), 0)}
	if t.conversationID == "" {
		b.unconfirmed = id
	}
	return b
}

// Feed decodes the next bytes, however they are split. It does not keep p.
func (b *Body) Feed(p []byte) {
	b.splitter.feed(p, b.receive)
	b.turn.release()
}

// End says that the body closed or was aborted, which alone proves nothing.
func (b *Body) End() {
	b.splitter.flush(b.receive)
	b.turn.release()
}

func (b *Body) receive(e event) {
	t := b.turn
	if b.unconfirmed != "" && echoes(e, t.promptID) {
		t.learnConversation(b.unconfirmed)
	}
	if (b.unconfirmed == "" || sameID(b.unconfirmed, t.conversationID)) && (b.stream == nil || !b.stream.foreign) {
		t.activity++
	}
	if e.data == nil || b.abandoned || (len(b.held) == 0 && b.place(e)) {
		return
	}
	if len(b.held) == 0 && !t.outcome.ended() {
		t.stalled = append(t.stalled, b)
	}
	b.held, b.heldBytes = append(b.held, e), b.heldBytes+len(e.data)
	if b.heldBytes > maxHeldBytes {
		b.held, b.abandoned = nil, true
		t.problem = fmt.Errorf("%w: too much arrived ahead of its turn", ErrGap)
	}
}

// place passes the event to its stream, unless what comes before it is missing.
// Bodies that continue one another share a stream, so an overlap is read once.
func (b *Body) place(e event) bool {
	t := b.turn
	if b.unconfirmed != "" && !sameID(b.unconfirmed, t.conversationID) {
		return false
	}
	if b.stream == nil {
		b.join(e)
	}
	if b.stream == nil || b.position > b.stream.events {
		t.problem = fmt.Errorf("%w: it resumed at event %d", ErrGap, b.position)
		return false
	}
	if e.isDone() {
		t.routeEnded(b.stream, false)
		return true
	}
	if b.position++; b.position > b.stream.events {
		b.stream.events++
		t.decode(b.stream, e)
	}
	return true
}

// join chooses the stream that a resume belongs to, given its first event.
func (b *Body) join(first event) {
	t := b.turn
	switch {
	case b.position == 0 || first.isBanner():
		b.stream, b.position = newStream(), 0
		b.stream.isReplay = true
	case t.leader == nil:
	case t.socket.body == nil || t.leader != t.socket.body.stream:
		b.stream = t.leader
	case b.position == t.leader.events || (t.attempt != nil && b.position == t.attempt.events+t.leader.events):
		// Whether the page counts the hand-off's events is unknown, so after
		// the socket only an exact fit is trusted.
		b.stream, b.position = t.leader, t.leader.events
	}
}

// release retries whatever arrived ahead of the event that explains it.
func (t *Turn) release() {
	t.claimBuffered()
	for _, b := range slices.Clone(t.stalled) {
		problem := t.problem
		for len(b.held) > 0 && b.place(b.held[0]) {
			b.heldBytes -= len(b.held[0].data)
			b.held, problem = b.held[1:], t.problem
		}
		t.problem = problem // a gap already reported must not undo a replay that mended it
	}
	t.stalled = slices.DeleteFunc(t.stalled, func(b *Body) bool { return len(b.held) == 0 })
}

// echoes reports whether the event is the site's copy of the given user message.
func echoes(e event, messageID string) bool {
	var fields object
	if messageID == "" || !strings.Contains(string(e.data), messageID) || json.Unmarshal(e.data, &fields) != nil {
		return false
	}
	return slices.Contains([]string{str(fields, "input_message", "id"), str(fields, "v", "message", "id"), str(fields, "message", "id")}, messageID)
}
