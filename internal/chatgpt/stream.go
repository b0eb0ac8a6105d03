package chatgpt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
)

// If a stream ends with more events than this and no message, the site has changed its encoding.
const maxEventsWithoutMessage = 5

// stream is one transmission of the turn, from its first event. A replay is a new stream.
type stream struct {
	deltas    deltaState
	events    int
	docs      []object // every message received, in case the decoder returns to this attempt
	isSend    bool
	isReplay  bool
	handedOff bool
	echoed    bool // it carried our prompt, or a message that names it as parent
	foreign   bool // it belongs to another turn
	broken    bool
}

func newStream() *stream {
	s := &stream{deltas: deltaState{slots: map[int64]any{}}}
	s.deltas.resetCarried()
	return s
}

func (d *Decoder) decode(s *stream, e event) {
	if s.isSend && d.attempt == nil {
		d.attempt = s
	}
	if d.leader == nil || (len(d.leader.docs) == 0 && !s.foreign) {
		d.leader = s
	}
	if e.isBanner() {
		d.banner(s, e)
		return
	}
	var fields object
	if json.Unmarshal(e.data, &fields) != nil {
		d.breakStream(s, fmt.Errorf("%w: an event is not a JSON object", ErrEncoding))
		return
	}
	switch {
	case e.name != "delta" && str(fields, "type") != "":
		d.typedEvent(s, fields)
	case has(fields, "error_code") && !has(fields, "v") && !has(fields, "message") && reportsError(fields):
		d.document(s, fields) // it needs no earlier event, so it counts in a broken stream too
	case s.broken:
	case e.name == "delta" || has(fields, "v") || has(fields, "o"):
		doc, err := s.deltas.apply(fields)
		if err != nil {
			d.breakStream(s, err)
			return
		}
		d.document(s, doc)
	case has(fields, "message") || reportsError(fields):
		d.document(s, fields)
	}
}

func (d *Decoder) banner(s *stream, e event) {
	if name := string(e.data); name != `"v1"` && name != "v1" {
		d.breakStream(s, fmt.Errorf("%w: %.20s", ErrEncoding, name))
		return
	}
	s.deltas.resetCarried()
	if s.broken {
		s.broken = false
		clear(s.deltas.slots)
	}
}

func (d *Decoder) breakStream(s *stream, problem error) {
	if !s.broken && !s.foreign {
		d.problem = problem
	}
	s.broken = true
}

// document takes a slot's document after a delta, or a legacy whole-message event.
func (d *Decoder) document(s *stream, doc object) {
	var m *message
	if fields := obj(doc, "message"); fields != nil {
		m = newMessage(fields)
		d.identify(s, m)
	}
	if s.foreign || d.outcome.ended() {
		return
	}
	d.learnConversation(str(doc, "conversation_id"))
	if m != nil {
		d.followStream(s)
		delete(d.savedOnly, m.id)
		if known := d.byID[m.id]; known != nil && sameObject(known.doc, m.doc) {
			d.put(m, true)
		} else {
			if known == nil || len(s.docs) == 0 {
				s.docs = append(s.docs, m.doc)
			}
			d.put(m, false)
		}
	}
	if reportsError(doc) {
		d.end(outcome{failure: failureIn(doc, FailTurn)})
	}
	d.endIfComplete()
}

func sameObject(a, b object) bool {
	return reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer()
}

// identify checks which turn a stream belongs to. The send's own body is always ours, but a
// resume or a topic may belong to a later prompt in the conversation.
func (d *Decoder) identify(s *stream, m *message) {
	exchange := str(m.meta("turn_exchange_id"))
	if d.promptID == "" && m.kind == kindPrompt && (s.isSend || (d.socket.body != nil && s == d.socket.body.stream)) {
		d.promptID = m.id
	}
	switch {
	case sameID(m.id, d.promptID):
		s.echoed, s.foreign = true, false
		d.notePrompt(m)
	case sameID(str(m.meta("parent_id")), d.promptID) && m.kind != kindPrompt:
		s.echoed, s.foreign, d.promptSeen = true, false, true
		d.exchangeID = cmp.Or(d.exchangeID, exchange)
	case s.isSend || s.echoed:
		if m.role() == "assistant" {
			d.exchangeID = cmp.Or(d.exchangeID, exchange)
		}
	case m.kind == kindPrompt:
		s.foreign = true
	case !s.isReplay || m.kind == kindContext:
	case d.exchangeID != "" && exchange != "":
		s.foreign = s.foreign || exchange != d.exchangeID
	case d.sends == 0:
		s.foreign = true // nothing ties it to our prompt
	}
}

// followStream makes s the current stream. s has no gap, so any earlier problem is cleared.
func (d *Decoder) followStream(s *stream) {
	d.followAttempt(s)
	if d.endedBy != s {
		d.endedBy = nil
	}
	d.leader, d.problem, s.handedOff = s, nil, false
}

// followAttempt switches to this attempt at the send. It drops the previous attempt's
// messages, which may be a different answer.
func (d *Decoder) followAttempt(s *stream) {
	if !s.isSend || d.attempt == s {
		return
	}
	if len(d.attempt.docs) > 0 {
		d.leader, d.endedBy = s, nil
		d.forgetMessages()
	}
	d.attempt = s
	for _, doc := range s.docs {
		d.put(newMessage(doc), false)
	}
}

// routeEnded records that a stream has ended. A stream that was handed off does not end the
// turn, unless certain is set.
func (d *Decoder) routeEnded(s *stream, certain bool) {
	elsewhere := s.handedOff || (s.isSend && d.socket.topic != "" && len(s.docs) == 0)
	if !elsewhere && len(s.docs) == 0 && s.events > maxEventsWithoutMessage {
		d.breakStream(s, fmt.Errorf("%w: none of its %d events holds a message", ErrEncoding, s.events))
	}
	behind := d.leader != nil && d.leader != s && len(s.docs) == 0 && d.endedBy != nil
	if s.broken || s.foreign || behind || (s.isSend && d.attempt != nil && d.attempt != s && len(d.messages) > 0) || (elsewhere && !certain) {
		return
	}
	if s == d.leader && len(s.docs) > 0 {
		d.problem = nil // another route broke, but this one is complete
	}
	d.endedBy = s
	d.endIfComplete()
}

func (d *Decoder) typedEvent(s *stream, e object) {
	kind := str(e, "type")
	if echo := obj(e, "input_message"); kind == "input_message" && echo != nil {
		d.identify(s, newMessage(echo))
	}
	if s.foreign {
		return
	}
	d.learnConversation(str(e, "conversation_id"))
	switch kind {
	case "stream_handoff":
		s.handedOff = true
		if !d.outcome.ended() {
			d.followAttempt(s)
		}
		d.handOff(s, e)
	case "message_stream_complete":
		d.routeEnded(s, false)
	case "message_marker":
		d.thinking = d.thinking || str(e, "marker") == "cot_token"
	case "conversation_async_status":
		d.researchStarted = d.researchStarted || integer(e, "async_status") == asyncResearch
	case "title_generation":
		d.title = cmp.Or(str(e, "title"), d.title)
	case "server_ste_metadata":
		d.model = cmp.Or(str(e, "metadata", "model_slug"), d.model)
	case "conversation_detail_metadata":
		if announced := allowancesIn(e); announced != nil {
			d.allowances = announced
		}
	case "moderation":
		if flag(e, "moderation_response", "blocked") {
			d.end(outcome{failure: &Failure{Kind: FailModeration, Message: "the site's moderation blocked the turn"}})
		}
	case "error", "conversation_error":
		d.end(outcome{failure: failureIn(e, FailTurn)})
	default:
		// Other events may report errors that are not the turn's, so only a known code counts.
		if kindByCode[str(e, "error_code")] == FailPromptTooLong {
			d.end(outcome{failure: failureIn(e, FailTurn)})
		}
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
