package chatgpt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
)

// A stream that ends with more events than this, and no message, changed its form unannounced.
const maxEventsWithoutMessage = 5

// stream is one telling of the turn, from its first event. A replay is another.
type stream struct {
	deltas    deltaState
	events    int
	docs      []object // every message told, for when the turn returns to this attempt
	isSend    bool
	isReplay  bool
	handedOff bool
	echoed    bool // it carried our prompt, or a message that names it as parent
	foreign   bool // it turned out to tell another turn
	broken    bool
}

func newStream() *stream {
	s := &stream{deltas: deltaState{slots: map[int64]any{}}}
	s.deltas.resetCarried()
	return s
}

func (t *Turn) decode(s *stream, e event) {
	if s.isSend && t.attempt == nil {
		t.attempt = s
	}
	if t.leader == nil || (len(t.leader.docs) == 0 && !s.foreign) {
		t.leader = s
	}
	if e.isBanner() {
		t.banner(s, e)
		return
	}
	var fields object
	if json.Unmarshal(e.data, &fields) != nil {
		t.breakStream(s, fmt.Errorf("%w: an event is not a JSON object", ErrEncoding))
		return
	}
	switch {
	case e.name != "delta" && str(fields, "type") != "":
		t.typedEvent(s, fields)
	case s.broken:
	case e.name == "delta" || has(fields, "v") || has(fields, "o"):
		doc, err := s.deltas.apply(fields)
		if err != nil {
			t.breakStream(s, err)
			return
		}
		t.document(s, doc)
	case has(fields, "message") || reportsError(fields):
		t.document(s, fields)
	}
}

func (t *Turn) banner(s *stream, e event) {
	if name := string(e.data); name != `"v1"` && name != "v1" {
		t.breakStream(s, fmt.Errorf("%w: %.20s", ErrEncoding, name))
		return
	}
	s.deltas.resetCarried()
	if s.broken {
		s.broken = false
		clear(s.deltas.slots)
	}
}

func (t *Turn) breakStream(s *stream, problem error) {
	if !s.broken && !s.foreign {
		t.problem = problem
	}
	s.broken = true
}

// document takes a slot's document after a delta, or a legacy whole-message event.
func (t *Turn) document(s *stream, doc object) {
	var m *message
	if fields := obj(doc, "message"); fields != nil {
		m = newMessage(fields)
		t.identify(s, m)
	}
	if s.foreign || t.outcome.ended() {
		return
	}
	t.learnConversation(str(doc, "conversation_id"))
	if m != nil {
		t.lead(s)
		delete(t.savedOnly, m.id)
		if known := t.byID[m.id]; known != nil && sameObject(known.doc, m.doc) {
			t.put(m, true)
		} else {
			if known == nil || len(s.docs) == 0 {
				s.docs = append(s.docs, m.doc)
			}
			t.put(m, false)
		}
	}
	if reportsError(doc) {
		t.end(outcome{failure: failureIn(doc, FailTurn)})
	}
	t.settle()
}

func sameObject(a, b object) bool {
	return reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer()
}

// identify checks whose turn a stream tells. The send's own body needs no proof,
// but a resume or a topic could be that of a later prompt in the conversation.
func (t *Turn) identify(s *stream, m *message) {
	exchange := str(m.meta("turn_exchange_id"))
	if t.promptID == "" && m.kind == kindPrompt && (s.isSend || (t.socket.body != nil && s == t.socket.body.stream)) {
		t.promptID = m.id
	}
	switch {
	case sameID(m.id, t.promptID):
		s.echoed, s.foreign = true, false
		t.notePrompt(m)
	case sameID(str(m.meta("parent_id")), t.promptID) && m.kind != kindPrompt:
		s.echoed, s.foreign, t.promptSeen = true, false, true
		t.exchangeID = cmp.Or(t.exchangeID, exchange)
	case s.isSend || s.echoed:
		if m.role() == "assistant" {
			t.exchangeID = cmp.Or(t.exchangeID, exchange)
		}
	case m.kind == kindPrompt:
		s.foreign = true
	case !s.isReplay || m.kind == kindContext:
	case t.exchangeID != "" && exchange != "":
		s.foreign = s.foreign || exchange != t.exchangeID
	case t.sends == 0:
		s.foreign = true // nothing ties it to our prompt
	}
}

// lead makes s the stream followed. It has missed nothing, so it mends a break.
func (t *Turn) lead(s *stream) {
	t.followAttempt(s)
	if t.endedBy != s {
		t.endedBy = nil
	}
	t.leader, t.problem, s.handedOff = s, nil, false
}

// followAttempt drops what another attempt at the send had told, which may be another answer.
func (t *Turn) followAttempt(s *stream) {
	if !s.isSend || t.attempt == s {
		return
	}
	if len(t.attempt.docs) > 0 {
		t.leader, t.endedBy = s, nil
		t.forgetMessages()
	}
	t.attempt = s
	for _, doc := range s.docs {
		t.put(newMessage(doc), false)
	}
}

// routeEnded notes that a stream has no more to tell. certain overrides a hand-off.
func (t *Turn) routeEnded(s *stream, certain bool) {
	elsewhere := s.handedOff || (s.isSend && t.socket.topic != "" && len(s.docs) == 0)
	if !elsewhere && len(s.docs) == 0 && s.events > maxEventsWithoutMessage {
		t.breakStream(s, fmt.Errorf("%w: none of its %d events holds a message", ErrEncoding, s.events))
	}
	behind := t.leader != nil && t.leader != s && len(s.docs) == 0 && t.endedBy != nil
	if s.broken || s.foreign || behind || (s.isSend && t.attempt != nil && t.attempt != s && len(t.messages) > 0) || (elsewhere && !certain) {
		return
	}
	if s == t.leader && len(s.docs) > 0 {
		t.problem = nil // another route broke, but this one told everything
	}
	t.endedBy = s
	t.settle()
}

func (t *Turn) typedEvent(s *stream, e object) {
	kind := str(e, "type")
	if echo := obj(e, "input_message"); kind == "input_message" && echo != nil {
		t.identify(s, newMessage(echo))
	}
	if s.foreign {
		return
	}
	t.learnConversation(str(e, "conversation_id"))
	switch kind {
	case "stream_handoff":
		s.handedOff = true
		if !t.outcome.ended() {
			t.followAttempt(s)
		}
		t.handOff(s, e)
	case "message_stream_complete":
		t.routeEnded(s, false)
	case "message_marker":
		t.thinking = t.thinking || str(e, "marker") == "cot_token"
	case "title_generation":
		t.title = cmp.Or(str(e, "title"), t.title)
	case "server_ste_metadata":
		t.model = cmp.Or(str(e, "metadata", "model_slug"), t.model)
	case "conversation_detail_metadata":
		if announced := allowancesIn(e); announced != nil {
			t.allowances = announced
		}
	case "moderation":
		if flag(e, "moderation_response", "blocked") {
			t.end(outcome{failure: &Failure{Kind: FailModeration, Message: "the site's moderation blocked the turn"}})
		}
	case "error", "conversation_error":
		t.end(outcome{failure: failureIn(e, FailTurn)})
	}
}

func allowancesIn(e object) []Allowance {
	var all []Allowance
	for _, limit := range list(e, "limits_progress") {
		a := Allowance{Name: str(limit, "feature_name"), Kind: AllowanceFeature, ResetsAt: resetTime(limit)}
		if _, ok := get(limit, "remaining").(float64); ok {
			remaining := int(integer(limit, "remaining"))
			a.Remaining, a.Blocked = &remaining, remaining <= 0
		}
		all = append(all, a)
	}
	for _, blocked := range list(e, "blocked_features") {
		name := cmp.Or(str(blocked, "name"), str(blocked))
		i := slices.IndexFunc(all, func(a Allowance) bool { return a.Name == name })
		if i < 0 {
			i, all = len(all), append(all, Allowance{Name: name, Kind: AllowanceFeature})
		}
		all[i].Blocked, all[i].ResetsAt = true, cmp.Or(resetTime(blocked), all[i].ResetsAt)
	}
	for _, limit := range list(e, "model_limits") {
		all = append(all, Allowance{Name: str(limit, "model_slug"), Kind: AllowanceModel, ResetsAt: resetTime(limit), Blocked: true})
	}
	return all
}
