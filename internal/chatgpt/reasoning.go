package chatgpt

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

// reasoning is a log of the turn's thoughts and preambles. It is never rewritten.
type reasoning struct {
	text    strings.Builder
	taken   int
	cursors map[string]*thoughtCursor
	last    *thoughtCursor // the one that wrote last
}

type thoughtCursor struct {
	thought, offset int
	titled          bool
	marker          []byte // the one that has begun, if any
}

// isPreamble reports whether the message is a note to the user that comes before the answer.
func (m *message) isPreamble() bool {
	return m.kind == kindWork && m.role() == "assistant" && cmp.Or(str(m.doc, "recipient"), "all") == "all" &&
		(str(m.doc, "channel") == "commentary" || flag(m.meta("is_thinking_preamble_message"))) && str(m.doc, "content", "content_type") == "text"
}

func (r *reasoning) read(m *message) {
	c := r.cursors[m.id]
	if c == nil {
		c = &thoughtCursor{}
		r.cursors[m.id] = c
	}
	thoughts := list(m.doc, "content", "thoughts")
	if m.isPreamble() {
		thoughts = []any{object{"content": m.rawText()}}
	}
	for c.thought < len(thoughts) {
		thought, followed := thoughts[c.thought], c.thought+1 < len(thoughts)
		content := str(thought, "content")
		if summary := str(thought, "summary"); !c.titled && summary != "" && c.offset == 0 && (content != "" || followed || flag(thought, "finished")) {
			c.titled = true
			r.write(c, "**"+summary+"**")
			r.last = nil
		}
		for c.offset < len(content) && !utf8.RuneStart(content[c.offset]) {
			c.offset++
		}
		if c.offset < len(content) {
			r.write(c, content[c.offset:])
			c.offset = len(content)
		}
		if !followed {
			return
		}
		*c, r.last = thoughtCursor{thought: c.thought + 1}, nil
	}
}

func (r *reasoning) write(c *thoughtCursor, text string) {
	if r.last != c && r.text.Len() > 0 {
		r.text.WriteString("\n\n")
	}
	r.last = c
	for _, char := range text {
		switch {
		case char == '\ue200':
			c.marker = []byte(markerOpen)
		case char == '\ue201':
			plain, _ := selfContained(markerFields(string(c.marker)))
			r.text.WriteString(withoutMarkerParts(plain.text))
			c.marker = nil
		case c.marker != nil:
			c.marker = utf8.AppendRune(c.marker, char)
		case char < '\ue200' || char > '\ue206':
			r.text.WriteRune(char)
		}
	}
}

func (r *reasoning) take() string {
	piece := r.text.String()[r.taken:]
	r.taken = r.text.Len()
	return piece
}
