package sim

import (
	"maps"
	"strings"
)

const textPath = "/message/content/parts/0"

// step is one operation of the delta encoding.
type step struct {
	Path  string `json:"p"`
	Op    string `json:"o"`
	Value any    `json:"v"`
}

// encoder writes delta v1, and omits fields that are the same as in the previous delta.
type encoder struct {
	slot, count int
	path, op    string
}

func (e *encoder) event(slot int, s step) string {
	frame, first := object{"v": s.Value}, e.count == 0
	if first || s.Path != e.path {
		frame["p"] = s.Path
	}
	if first || s.Op != e.op {
		frame["o"] = s.Op
	}
	if first || slot != e.slot {
		frame["c"] = slot
	}
	e.slot, e.path, e.op = slot, s.Path, s.Op
	e.count++
	return "event: delta\ndata: " + encode(frame) + strings.Repeat(" ", e.count%8) + "\n\n"
}

// slot is a message that has been added to the stream.
type slot struct {
	*message
	index int
	body  strings.Builder
}

// emit sends an event and, under the same lock, makes the matching change to the saved conversation.
func (g *generation) emit(change func() string) {
	g.site.mu.Lock()
	defer g.site.mu.Unlock()
	g.turn.events = append(g.turn.events, g.pack(change()))
	g.turn.grew.fire()
}

// pack puts an event in the reply's own encoding, if it has one.
func (g *generation) pack(event string) string {
	switch {
	case g.reply.Encoding == "":
		return event
	case event == bannerEvent:
		return strings.Replace(event, "v1", g.reply.Encoding, 1)
	}
	_, data, _ := strings.Cut(event, "data: ")
	return dataEvent(object{"packed": data})
}

// notify sends an event that has a type.
func (g *generation) notify(kind string, event object) {
	event["type"], event["conversation_id"] = kind, g.chat.id
	g.emit(func() string { return dataEvent(event) })
}

func (g *generation) document(m *message) object {
	return object{"message": m, "conversation_id": g.chat.id, "error": nil, "error_code": nil}
}

// add streams a new message and saves it after the last one.
func (g *generation) add(m *message) *slot {
	return g.stream(m, func() {
		g.chat.attach(g.leaf, m)
		g.leaf = m.ID
	})
}

func (g *generation) stream(m *message, save func()) *slot {
	s := &slot{message: m, index: g.slots}
	s.body.WriteString(m.text())
	g.slots++
	g.addMetadata(m)
	g.emit(func() string {
		save()
		if g.reply.Legacy {
			return dataEvent(g.document(m))
		}
		return g.deltas.event(s.index, step{"", "add", g.document(m)})
	})
	return s
}

// patch applies change to a streamed message and sends the steps that it returns.
func (g *generation) patch(s *slot, change func() []step) {
	g.emit(func() string {
		steps := change()
		switch {
		case g.reply.Legacy:
			return dataEvent(g.document(s.message))
		case len(steps) == 1:
			return g.deltas.event(s.index, steps[0])
		}
		return g.deltas.event(s.index, step{"", "patch", steps})
	})
}

func (s *slot) appendText(text string) step {
	s.body.WriteString(text)
	s.Content["parts"] = []any{s.body.String()}
	return step{textPath, "append", text}
}

func (s *slot) mergeMetadata(metadata object) step {
	maps.Copy(s.Metadata, metadata)
	return step{"/message/metadata", "append", metadata}
}

func (g *generation) write(s *slot, text string) {
	g.patch(s, func() []step { return []step{s.appendText(text)} })
}

// finish sends the closing patch, with the message's last words in it.
func (g *generation) finish(s *slot, last string, endTurn bool, metadata object) {
	g.patch(s, func() []step {
		s.Status, s.EndTurn = statusFinished, endTurn
		return []step{
			s.appendText(last), {"/message/status", "replace", statusFinished}, {"/message/end_turn", "replace", endTurn},
			s.mergeMetadata(metadata),
		}
	})
}
