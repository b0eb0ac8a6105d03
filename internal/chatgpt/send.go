package chatgpt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Send is what the page's send request asks for.
type Send struct {
	Action, MessageID, ParentID string
	ConversationID, GizmoID     string
	Model, Effort, Text         string
	// Temporary is nil when the body does not clearly show whether the chat is temporary.
	Temporary *bool
	// Work is set when the body has a known mark of Work mode.
	Work        bool
	Hints       []string
	Attachments []Attachment
}

// Attachment is a file that goes with a prompt.
type Attachment struct {
	ID, Name, MimeType string
	Size               int64
	BigPaste           bool // the page made it from pasted text
}

// ParseSend decodes a send's body. With ErrUnknownShape it still returns the fields that it could read.
func ParseSend(body []byte) (Send, error) {
	var request object
	if json.Unmarshal(body, &request) != nil {
		return Send{}, fmt.Errorf("%w: the send is not a JSON object", ErrUnknownShape)
	}
	s := Send{
		Action:         str(request, "action"),
		ParentID:       str(request, "parent_message_id"),
		ConversationID: str(request, "conversation_id"),
		GizmoID:        cmp.Or(str(request, "conversation_mode", "gizmo_id"), str(request, "gizmo_id")),
		Model:          str(request, "model"),
		Effort:         str(request, "thinking_effort"),
		Temporary:      temporary(request),
		Work:           str(request, "conversation_origin") == "tpp" || strings.HasSuffix(str(request, "model"), "-wm"),
		Hints:          stringList(request, "system_hints"),
	}
	var prompts []*message
	for _, doc := range list(request, "messages") {
		if m := newMessage(obj(doc)); m.kind == kindPrompt {
			prompts = append(prompts, m)
		}
	}
	if len(prompts) == 0 {
		if s.Action == "continue" || s.Action == "variant" {
			return s, nil
		}
		return s, fmt.Errorf("%w: the send has no user message", ErrUnknownShape)
	}
	m := prompts[len(prompts)-1]
	s.MessageID, s.Text, s.Attachments = m.id, m.rawText(), m.attachments()
	for _, hint := range stringList(m.meta("system_hints")) {
		if !slices.Contains(s.Hints, hint) {
			s.Hints = append(s.Hints, hint)
		}
	}
	if len(prompts) > 1 || m.id == "" || list(m.doc, "content", "parts") == nil {
		return s, fmt.Errorf("%w: the send is not one user message with an id and parts", ErrUnknownShape)
	}
	return s, nil
}

// IsSend reports whether a request's body is a send, wherever it is posted to. The
// prepare request holds the prompt's start as partial_query, and is not one.
func IsSend(body []byte) bool {
	if !bytes.Contains(body, []byte(`"messages"`)) {
		return false
	}
	send, _ := ParseSend(body) // a send of an unknown shape still has its message
	return send.MessageID != "" || send.Text != ""
}

// IsPrepare reports whether a request's body is of the request that comes before a send, wherever it is posted to.
func IsPrepare(body []byte) bool {
	return bytes.Contains(body, []byte(`"partial_query"`)) && !IsSend(body)
}

// temporary trusts the older flag, true or false. The newer flag probably replaces it, but we
// have seen it only as false, in ordinary chats. So its false value is ignored.
func temporary(request object) *bool {
	isTemporary, stated := request["history_and_training_disabled"].(bool)
	if newer := flag(request, "is_do_not_remember"); newer && !stated {
		return &newer
	} else if !stated || (newer && !isTemporary) {
		return nil
	}
	return &isTemporary
}

func (m *message) attachments() []Attachment {
	var all []Attachment
	listed := map[string]bool{}
	for _, a := range list(m.meta("attachments")) {
		listed[str(a, "id")] = true
		all = append(all, Attachment{
			ID: str(a, "id"), Name: str(a, "name"), MimeType: cmp.Or(str(a, "mime_type"), str(a, "mimeType")),
			Size: integer(a, "size"), BigPaste: flag(a, "is_big_paste"),
		})
	}
	for _, image := range m.images() {
		if !listed[image.ID] {
			all = append(all, Attachment{ID: image.ID, Size: image.Size})
		}
	}
	return all
}
