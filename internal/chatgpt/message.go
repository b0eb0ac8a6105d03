package chatgpt

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// kind is a message's purpose in a turn.
type kind int

const (
	kindContext  kind = iota // hidden, system and profile messages
	kindPrompt               // what the user wrote
	kindThoughts             // a reasoning summary
	kindWork                 // a preamble, recap, tool call or tool result
	kindAnswer
	kindImage // a tool's message that shows a picture
	kindCard  // a request for the user's permission
	kindError
)

// shape holds the fields that decide whether and where a message appears in the answer. A
// delta that only adds text leaves the shape unchanged, so the answers need not be chosen
// again.
type shape struct {
	kind       kind
	closed     bool
	merged     bool
	mergedInto string
	sources    int
	research   bool
}

// message is one message of a turn or a conversation.
type message struct {
	id  string
	doc object
	shape
}

func newMessage(doc object) *message {
	return &message{id: str(doc, "id"), doc: doc, shape: shapeOf(doc)}
}

func shapeOf(doc object) shape {
	meta := obj(doc, "metadata")
	status := str(doc, "status")
	return shape{
		kind:       kindOf(doc),
		closed:     strings.HasPrefix(status, "finished") || (status == "" && flag(doc, "end_turn")),
		merged:     flag(meta, "is_merged_message"),
		mergedInto: str(meta, "merged_message_id"),
		sources:    len(list(meta, "source_message_ids")),
		research:   showsResearch(doc),
	}
}

func kindOf(doc object) kind {
	meta := obj(doc, "metadata")
	role, content := str(doc, "author", "role"), str(doc, "content", "content_type")
	prose := content == "text" || content == "multimodal_text"
	toAll := cmp.Or(str(doc, "recipient"), "all") == "all"
	card := str(meta, "jit_plugin_data", "from_server", "type")
	switch {
	case card == "oauth_required" || card == "confirm_action":
		return kindCard
	case flag(meta, "is_visually_hidden_from_conversation"), strings.HasSuffix(content, "_context"):
		return kindContext
	case role == "user":
		return kindPrompt
	case content == "system_error", role == "assistant" && toAll && flag(meta, "is_error"):
		return kindError
	case role == "tool" && toAll && slices.ContainsFunc(list(doc, "content", "parts"), isImage):
		return kindImage
	case role == "tool":
		return kindWork
	case role != "assistant":
		return kindContext
	case content == "thoughts":
		return kindThoughts
	case !prose && toAll && content != "reasoning_recap" && flag(doc, "end_turn") && cmp.Or(str(doc, "channel"), "final") == "final":
		return kindAnswer
	case prose && toAll && cmp.Or(str(doc, "channel"), "final") == "final" && !flag(meta, "is_thinking_preamble_message"):
		return kindAnswer
	}
	return kindWork
}

func isImage(part any) bool { return str(part, "content_type") == "image_asset_pointer" }

// showsResearch reports whether a message asks for deep research, starts it or reports on it.
func showsResearch(doc object) bool {
	meta := obj(doc, "metadata")
	if str(doc, "author", "role") == "user" {
		return slices.ContainsFunc(stringList(meta, "system_hints"), namesResearch)
	}
	for _, about := range []string{"chatgpt_sdk", "invoked_resource"} {
		for key, v := range obj(meta, about) {
			if key != "widget_state" && namesResearch(str(v)) {
				return true
			}
		}
	}
	return strings.Contains(str(meta, "chatgpt_sdk", "widget_state"), `"report_message"`) ||
		strings.HasPrefix(str(doc, "recipient"), "research_kickoff_tool.start")
}

// showsResearchJob reports whether the message proves that research has started. Asking for it does not.
func (m *message) showsResearchJob() bool { return m.research && m.role() != "user" }

func namesResearch(s string) bool {
	return strings.Contains(s, "deep_research") || strings.Contains(s, "deep-research")
}

func (m *message) meta(path ...string) any { return get(m.doc["metadata"], path...) }

func (m *message) role() string { return str(m.doc, "author", "role") }

func (m *message) model() string {
	return cmp.Or(str(m.meta("resolved_model_slug")), str(m.meta("model_slug")))
}

// textParts returns the message's non-empty texts, copying none of them. For a finished answer,
// they include what stands for its other content.
func (m *message) textParts() []string {
	var texts []string
	for _, part := range list(m.doc, "content", "parts") {
		if s := cmp.Or(str(part), str(part, "text")); s != "" {
			texts = append(texts, s)
		}
	}
	if m.kind == kindAnswer && m.closed {
		texts = append(texts, m.otherContent(len(texts) > 0)...)
	}
	return texts
}

func (m *message) rawText() string { return strings.Join(m.textParts(), "\n") }

// ending says how the message ends its turn, or "" if it does not.
func (m *message) ending() string {
	reason := str(m.meta("finish_details", "type"))
	switch {
	case !m.closed:
		return ""
	case reason == FinishInterrupted, reason == FinishMaxTokens:
		return reason
	case str(m.doc, "status") == "finished_partial_completion":
		return FinishInterrupted
	case flag(m.doc, "end_turn") && cmp.Or(str(m.doc, "status"), "finished_successfully") == "finished_successfully":
		return FinishStop
	}
	return ""
}

// supersedes reports whether m may replace another copy of the same message. A copy from a
// replay or an old read may be shorter than ours, and is ignored until it catches up.
func (m *message) supersedes(old *message) bool {
	if m.role() != old.role() || (m.kind == kindAnswer && m.ending() != "") {
		return true
	}
	return (m.closed || !old.closed) && m.progress() >= old.progress()
}

func (m *message) progress() int {
	n := len(list(m.doc, "content", "thoughts"))
	for _, text := range m.textParts() {
		n += len(text)
	}
	return n
}

// report returns the finished deep-research report that the message holds, if
// any, and the status of the research.
func (m *message) report() (*message, string) {
	if m.kind == kindAnswer && flag(m.meta("is_async_task_result_message")) && m.closed {
		return m, "completed"
	}
	state := obj(m.meta("chatgpt_sdk", "widget_state"))
	if state == nil && json.Unmarshal([]byte(str(m.meta("chatgpt_sdk", "widget_state"))), &state) != nil {
		return nil, ""
	}
	status := str(state, "status")
	report := &message{id: m.id, doc: obj(state, "report_message"), shape: shape{kind: kindAnswer, closed: true}}
	if status != "completed" || report.rawText() == "" {
		return nil, status
	}
	return report, status
}

func (m *message) failure() *Failure {
	code := cmp.Or(str(m.meta("error_code")), str(m.doc, "content", "name"))
	return &Failure{
		Kind:    cmp.Or(kindByCode[code], FailTurn),
		Code:    code,
		Message: cmp.Or(str(m.doc, "content", "text"), m.rawText()),
	}
}
