package anthropic

import (
	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
)

// Stream makes the events of one streamed message.
type Stream struct {
	Answer  *dialogue.Answer
	Request *Request

	events []dialogue.Event
	// open is the type of the block at index, or "" between blocks.
	open    string
	index   int
	thought bool
}

func (s *Stream) emit(name string, data object) {
	data["type"] = name
	s.events = append(s.events, dialogue.Event{Name: name, Data: data})
}

func (s *Stream) take() (events []dialogue.Event) {
	events, s.events = s.events, nil
	return events
}

// begin opens the block, unless one of its type is open.
func (s *Stream) begin(block object) {
	if kind := block["type"].(string); kind != s.open {
		s.end()
		s.open = kind
		s.emit("content_block_start", object{"index": s.index, "content_block": block})
	}
}

func (s *Stream) delta(kind, field string, value any) {
	s.emit("content_block_delta", object{"index": s.index, "delta": object{"type": kind, field: value}})
}

func (s *Stream) end() {
	if s.open == "thinking" {
		s.delta("signature_delta", "signature", signatureOf(s.Answer))
	}
	if s.open != "" {
		s.emit("content_block_stop", object{"index": s.index})
		s.open, s.index = "", s.index+1
	}
}

// Open announces the message.
func (s *Stream) Open() []dialogue.Event {
	s.emit("message_start", object{"message": emptyReply(s.Answer)})
	return s.take()
}

// Beat is the API's own heartbeat.
func (s *Stream) Beat() []dialogue.Event {
	s.emit("ping", object{})
	return s.take()
}

// Add returns the events for the new part of the answer. Thinking is live only before the text begins.
func (s *Stream) Add(reasoning, text string) []dialogue.Event {
	if s.open != "text" {
		s.think(reasoning)
	}
	if text != "" {
		s.begin(textBlock("", nil))
		s.delta("text_delta", "text", text)
	}
	return s.take()
}

func (s *Stream) think(text string) {
	if text != "" && s.Request.showsThinking() {
		s.thought = true
		s.begin(thinkingBlock("", ""))
		s.delta("thinking_delta", "thinking", text)
	}
}

// Close follows the last text. Calls go out only here, whole and validated.
func (s *Stream) Close() []dialogue.Event {
	a := s.Answer
	if a.HasText() {
		s.begin(textBlock("", nil))
		for _, citation := range citationsOf(a) {
			s.delta("citations_delta", "citation", citation)
		}
	}
	if !s.thought {
		s.think(a.Reasoning())
	}
	s.end()
	for _, call := range a.Calls {
		s.begin(callBlock(call, "{}"))
		s.delta("input_json_delta", "partial_json", call.Arguments)
		s.end()
	}
	const name = "message_delta"
	s.events = append(s.events, dialogue.Event{Name: name, Data: struct {
		Type  string `json:"type"`
		Delta Stop   `json:"delta"`
		Usage Usage  `json:"usage"`
		*dialogue.Extras
	}{name, stopOf(a, s.Request), usageOf(a), a.Extras()}})
	s.emit("message_stop", object{})
	return s.take()
}

// Fail leaves the open block unfinished: clients would take a finished one for the answer.
func (s *Stream) Fail(failure *errcode.Error) []dialogue.Event {
	return []dialogue.Event{{Name: "error", Data: NewError(dialogue.Status(failure), failure)}}
}
