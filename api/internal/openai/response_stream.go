package openai

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
)

// ResponseStream makes the events of one streamed response.
//
// Events are not stored. A background response's depend on its answer alone,
// never on timing, so a resumed stream makes them again and skips those seen.
type ResponseStream struct {
	Answer *dialogue.Answer
	Echo   Echo
	// Skip is how many events the caller has had.
	Skip int

	numbered int
	events   []dialogue.Event
	// output has the items that are done; open is the kind of the one after them.
	output  []object
	open    string
	content strings.Builder
	// uncut is text that does not yet fill a delta of a background response.
	uncut string
}

// A background response's delta ends at the first space after shortDelta bytes, or at longDelta.
const (
	shortDelta = 8
	longDelta  = 48
)

func (s *ResponseStream) emit(name string, fields ...object) {
	data := object{"type": name, "sequence_number": s.numbered}
	for _, more := range fields {
		maps.Copy(data, more)
	}
	if s.numbered++; s.numbered > s.Skip {
		s.events = append(s.events, dialogue.Event{Name: name, Data: data})
	}
}

func (s *ResponseStream) take() []dialogue.Event {
	events := s.events
	s.events = nil
	return events
}

// snapshot has the output as the events so far have built it, since clients adopt it.
func (s *ResponseStream) snapshot() Response {
	unfinished := *s.Answer
	unfinished.Done = false
	response := NewResponse(&unfinished, s.Echo, nil)
	response.Output = append(response.Output, s.output...)
	switch s.open {
	case reasoningKind:
		response.Output = append(response.Output, reasoningItem(s.Answer, summaryPart(s.content.String())))
	case messageKind:
		response.Output = append(response.Output, messageItem(s.Answer, inProgress, textPart(s.content.String())))
	}
	return response
}

// Open announces the response.
func (s *ResponseStream) Open() []dialogue.Event {
	s.emit("response.created", object{"response": s.snapshot()})
	s.emit("response.in_progress", object{"response": s.snapshot()})
	return s.take()
}

// Beat is a real event, as Codex needs. In a background response it repeats the last number.
func (s *ResponseStream) Beat() []dialogue.Event {
	if !s.Echo.Background {
		s.numbered++
	}
	const name = "response.in_progress"
	return []dialogue.Event{{Name: name, Data: object{"type": name, "sequence_number": max(s.numbered, s.Skip) - 1, "response": s.snapshot()}}}
}

// Add returns the events for the new part of the answer. Reasoning is live only before the text begins.
func (s *ResponseStream) Add(reasoning, text string) []dialogue.Event {
	if !s.Echo.Background {
		if s.open != messageKind {
			s.addReasoning(reasoning)
		}
		s.addText(text)
		return s.take()
	}
	s.uncut += text
	for {
		at := deltaEnd(s.uncut)
		if at < 0 {
			return s.take()
		}
		s.addText(s.uncut[:at])
		s.uncut = s.uncut[at:]
	}
}

func deltaEnd(text string) int {
	for at, r := range text {
		if at >= longDelta || at >= shortDelta && unicode.IsSpace(r) {
			return at
		}
	}
	return -1
}

// place says where an event of the open item belongs.
func (s *ResponseStream) place() object {
	index := "content_index"
	if s.open == reasoningKind {
		index = "summary_index"
	}
	return object{"item_id": itemID(s.Answer, s.open), "output_index": len(s.output), index: 0}
}

func (s *ResponseStream) beginItem(item object) {
	s.emit("response.output_item.added", object{"output_index": len(s.output), "item": item})
}

func (s *ResponseStream) endItem(item object) {
	s.emit("response.output_item.done", object{"output_index": len(s.output), "item": item})
	s.output, s.open = append(s.output, item), ""
	s.content.Reset()
}

func (s *ResponseStream) addReasoning(text string) {
	if text == "" {
		return
	}
	if s.open == "" {
		s.open = reasoningKind
		s.beginItem(reasoningItem(s.Answer))
		s.emit("response.reasoning_summary_part.added", s.place(), object{"part": summaryPart("")})
	}
	s.content.WriteString(text)
	s.emit("response.reasoning_summary_text.delta", s.place(), object{"delta": text})
}

func (s *ResponseStream) endReasoning() {
	if s.open != reasoningKind {
		return
	}
	text := s.content.String()
	s.emit("response.reasoning_summary_text.done", s.place(), object{"text": text})
	s.emit("response.reasoning_summary_part.done", s.place(), object{"part": summaryPart(text)})
	s.endItem(reasoningItem(s.Answer, summaryPart(text)))
}

func (s *ResponseStream) beginMessage() {
	if s.endReasoning(); s.open == "" {
		s.open = messageKind
		s.beginItem(messageItem(s.Answer, inProgress))
		s.emit("response.content_part.added", s.place(), object{"part": textPart("")})
	}
}

func (s *ResponseStream) addText(text string) {
	if text != "" {
		s.beginMessage()
		s.content.WriteString(text)
		s.emit("response.output_text.delta", s.place(), object{"delta": text, "logprobs": []object{}})
	}
}

func (s *ResponseStream) endMessage() {
	a := s.Answer
	s.beginMessage()
	citations := citationsOf(a)
	for i, citation := range citations {
		s.emit("response.output_text.annotation.added", s.place(), object{"annotation_index": i, "annotation": citation})
	}
	part := textPart(a.Text, citations...)
	s.emit("response.output_text.done", s.place(), object{"text": a.Text, "logprobs": []object{}})
	s.emit("response.content_part.done", s.place(), object{"part": part})
	s.endItem(messageItem(a, statusOf(a), part))
}

// Close follows the last text. Calls go out only here, whole and validated.
func (s *ResponseStream) Close() []dialogue.Event {
	a := s.Answer
	if s.addText(s.uncut); a.HasText() {
		s.endMessage()
	}
	s.endReasoning()
	if !slices.ContainsFunc(s.output, func(item object) bool { return item["type"] == "reasoning" }) {
		s.addReasoning(a.Reasoning())
		s.endReasoning()
	}
	for _, call := range a.Calls {
		_, field, event := callShape(call)
		place := object{"item_id": itemID(a, callKind(call)), "output_index": len(s.output)}
		s.beginItem(callItem(a, call, inProgress))
		s.emit("response."+event+".delta", place, object{"delta": call.Arguments})
		s.emit("response."+event+".done", place, object{"name": call.Name, field: call.Arguments})
		s.endItem(callItem(a, call, completed))
	}
	response := NewResponse(a, s.Echo, nil)
	response.Output = s.output
	s.emit("response."+response.Status, object{"response": response})
	return s.take()
}

// Fail sends both forms: the SDKs raise only on error, and Codex sends the
// prompt again unless response.failed has the code invalid_prompt, or that of an overflow.
func (s *ResponseStream) Fail(failure *errcode.Error) []dialogue.Event {
	// A resumed stream must report the failure, however many events it skips.
	s.numbered = max(s.numbered, s.Skip)
	response := s.snapshot()
	response.fail("invalid_prompt", failure)
	s.emit("response.failed", object{"response": response})
	detail := NewError(Status(failure), failure).Error
	s.emit("error", object{"code": detail.Code, "message": detail.Message, "param": detail.Param, "error": detail})
	return s.take()
}
