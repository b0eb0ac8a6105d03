package chatgpt

import (
	"bytes"
	"encoding/json"
)

// event is one server-sent event. Comments, which the site sends as pings, have no data.
type event struct {
	name string
	data []byte
}

// eventSplitter cuts bytes into events, wherever the network split them.
type eventSplitter struct {
	line    []byte
	afterCR bool
	next    event
}

func (s *eventSplitter) feed(p []byte, emit func(event)) {
	for len(p) > 0 {
		if s.afterCR && p[0] == '\n' {
			p = p[1:]
		}
		s.afterCR = false
		end := bytes.IndexAny(p, "\r\n")
		if end < 0 {
			s.line = append(s.line, p...)
			return
		}
		s.line = append(s.line, p[:end]...)
		s.afterCR, p = p[end] == '\r', p[end+1:]
		s.endLine(emit)
	}
}

// flush emits an event that lacks only its closing blank line, and drops a partial one.
func (s *eventSplitter) flush(emit func(event)) {
	if len(s.line) > 0 {
		s.endLine(emit)
	}
	if !isWhole(s.next.data) {
		s.next = event{}
	}
	s.endLine(emit)
}

// endsOnWholeEvent reports whether the buffered event lacks only its closing blank line.
func (s *eventSplitter) endsOnWholeEvent() bool {
	data := s.next.data
	if len(s.line) > 0 {
		data, _ = bytes.CutPrefix(s.line, []byte("data:"))
	}
	return isWhole(data)
}

func isWhole(data []byte) bool {
	data = bytes.TrimSpace(data)
	if len(data) == 0 {
		return false
	}
	last := data[len(data)-1]
	return event{data: data}.isDone() || ((last == '}' || (last == '"' && data[0] == '"')) && json.Valid(data))
}

func (s *eventSplitter) endLine(emit func(event)) {
	line := bytes.TrimPrefix(s.line, []byte("\ufeff"))
	s.line = s.line[:0]
	field, value, _ := bytes.Cut(line, []byte(":"))
	switch {
	case len(line) == 0:
		e := event{name: s.next.name, data: bytes.TrimSpace(s.next.data)}
		s.next = event{}
		if len(e.data) > 0 {
			emit(e)
		}
	case len(field) == 0:
		emit(event{})
	case string(field) == "event":
		s.next.name = string(bytes.TrimSpace(value))
	case string(field) == "data":
		s.next.data = append(append(s.next.data, '\n'), value...)
	}
}

func (e event) isBanner() bool {
	return e.name == "delta_encoding" || (len(e.data) > 0 && e.data[0] == '"')
}

func (e event) isDone() bool { return string(e.data) == "[DONE]" }
