package chatgpt

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// itemOverhead is added to each buffered item's size, so that the limit also applies to empty items.
const itemOverhead = 512

// maxCompleted is how many announced conversations are remembered.
const maxCompleted = 4

// socket picks out the turn's topic from everything on the account's WebSocket.
type socket struct {
	topic string
	chain

	unclaimed      []item // items of topics that may turn out to be this turn's
	unclaimedBytes int
	checked        identity // what was known when unclaimed was last searched

	// completed is replaced, never changed in place.
	completed []string
}

func (s *socket) noteCompleted(conversationID string) {
	if id := strings.ToLower(conversationID); IsUUID(id) && !slices.Contains(s.completed, id) {
		s.completed = append([]string{id}, s.completed[:min(len(s.completed), maxCompleted-1)]...)
	}
}

// Completed returns the last few conversations in which the socket announced the
// end of a turn, newest first. Any of them may be this turn's, or none.
func (d *Decoder) Completed() []string { return d.socket.completed }

type identity struct {
	conversation, exchange string
	sent                   bool
}

type item struct {
	topic, conversation, exchange string
	kind, id, parent, encoded     string
}

func (i item) size() int { return len(i.encoded) + itemOverhead }

// Frame takes any WebSocket frame that the page received. It does not keep payload.
func (d *Decoder) Frame(payload []byte) {
	var frame any
	if json.Unmarshal(payload, &frame) != nil {
		return // not JSON; if it was one of our items, the next item will show the gap
	}
	if envelopes, ok := frame.([]any); ok {
		for _, envelope := range envelopes {
			d.envelope(envelope, "")
		}
	} else {
		d.envelope(frame, "")
	}
	d.retryHeld()
}

func (d *Decoder) envelope(e any, topic string) {
	topic = cmp.Or(str(e, "topic_id"), topic)
	body := get(e, "payload")
	switch str(e, "type") {
	case "reply":
		for _, catchup := range list(e, "reply", "catchups") {
			d.envelope(catchup, str(e, "reply", "topic_id"))
		}
	case "message":
		d.envelope(body, topic)
	case "conversation-update":
		d.conversationUpdate(body)
	case "conversation-turn-complete":
		d.socket.noteCompleted(str(body, "conversation_id"))
	case "conversation-turn-handoff-control":
		d.dispatch(item{kind: "control", topic: str(body, "topic_id"), conversation: str(body, "conversation_id"), exchange: str(body, "turn_exchange_id")})
	case "conversation-turn-stream":
		d.dispatch(item{
			topic: topic, conversation: str(body, "conversation_id"), exchange: str(body, "turn_id"), kind: str(body, "type"),
			id: token(body, "stream_item_id"), parent: token(body, "parent_stream_item_id"), encoded: str(body, "encoded_item"),
		})
	}
}

func (d *Decoder) dispatch(i item) {
	s := &d.socket
	switch {
	case i.topic == "", i.conversation != "" && d.conversationID != "" && !sameID(i.conversation, d.conversationID):
	case i.topic == s.topic:
		d.accept(i)
	case d.outcome.ended():
	case d.isOurTopic(i) || i.echoes(d.promptID):
		d.learnConversation(i.conversation)
		d.claim(i.topic)
		d.accept(i)
	default:
		s.unclaimed, s.unclaimedBytes = append(s.unclaimed, i), s.unclaimedBytes+i.size()
		for s.unclaimedBytes > maxHeldBytes {
			s.unclaimedBytes -= s.unclaimed[0].size()
			s.unclaimed[0] = item{}
			s.unclaimed = s.unclaimed[1:]
		}
	}
}

// isOurTopic reports whether the item's ids show that its topic belongs to this turn.
func (d *Decoder) isOurTopic(i item) bool {
	if d.socket.topic != "" || !sameID(i.conversation, d.conversationID) {
		return false
	}
	if d.exchangeID != "" {
		return i.exchange == d.exchangeID
	}
	return i.kind == "control" && d.sends > 0
}

func (i item) events(emit func(event)) {
	var splitter eventSplitter
	splitter.feed([]byte(i.encoded+"\n\n"), emit)
}

func (i item) echoes(promptID string) bool {
	found := false
	if promptID != "" && strings.Contains(i.encoded, promptID) {
		i.events(func(e event) { found = found || echoes(e, promptID) })
	}
	return found
}

func (i item) hasBanner() bool {
	found := false
	i.events(func(e event) { found = found || e.isBanner() })
	return found
}

func (d *Decoder) handOff(s *stream, e object) {
	d.exchangeID = cmp.Or(str(e, "turn_exchange_id"), d.exchangeID)
	topic := ""
	for _, option := range list(e, "options") {
		if topic == "" || str(option, "type") == "subscribe_ws_topic" {
			topic = str(option, "topic_id")
		}
	}
	// A topic can replay the hand-off that led to it. Do not claim it again.
	if topic != "" && (d.socket.body == nil || d.socket.body.stream != s) {
		d.claim(topic)
	}
}

// claim makes topic the turn's topic, and reads its buffered items.
func (d *Decoder) claim(topic string) {
	if topic == d.socket.topic {
		return
	}
	buffered := d.socket.unclaimed
	d.socket = socket{topic: topic, chain: chain{seen: map[string]bool{}, orphans: map[string]item{}}}
	for _, i := range buffered {
		if i.topic == topic && d.socket.topic == topic {
			d.accept(i)
		}
	}
}

// claimBuffered searches the buffer again if the decoder has learned more about the turn, such as its ids.
func (d *Decoder) claimBuffered() {
	known := identity{d.conversationID, d.exchangeID, d.sends > 0}
	if known == d.socket.checked {
		return
	}
	d.socket.checked = known
	if at := slices.IndexFunc(d.socket.unclaimed, d.isOurTopic); at >= 0 {
		d.claim(d.socket.unclaimed[at].topic)
	}
}

// conversationUpdate takes the messages that a background job pushes.
func (d *Decoder) conversationUpdate(update any) {
	if !sameID(str(update, "conversation_id"), d.conversationID) || d.outcome.ended() {
		return
	}
	content := get(update, "update_content")
	for _, doc := range slices.Concat(list(content, "messages"), []any{get(content, "message")}) {
		m := newMessage(obj(doc))
		exchange, parent := str(m.meta("turn_exchange_id")), d.byID[str(m.meta("parent_id"))]
		ours := d.byID[m.id] != nil || sameID(exchange, d.exchangeID) || (exchange == "" && parent != nil && parent.kind != kindPrompt)
		if ours && m.id != "" && m.kind != kindPrompt {
			d.activity++
			d.put(m, false)
		}
	}
	d.endIfComplete()
}
