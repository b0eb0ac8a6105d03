package sim

import (
	"slices"
	"time"

	"github.com/google/uuid"
)

const (
	rootID         = "client-created-root"
	statusFinished = "finished_successfully"
	statusRunning  = "in_progress"
	roleUser       = "user"
	roleAssistant  = "assistant"
	roleSystem     = "system"
	roleTool       = "tool"
	hiddenFlag     = "is_visually_hidden_from_conversation"
)

// object is a JSON object.
type object = map[string]any

type author struct {
	Role     string   `json:"role"`
	Name     any      `json:"name"`
	Metadata struct{} `json:"metadata"`
}

// message is a message as the site stores and streams it.
type message struct {
	ID         string  `json:"id"`
	Author     author  `json:"author"`
	CreateTime any     `json:"create_time"`
	UpdateTime any     `json:"update_time"`
	Content    object  `json:"content"`
	Status     string  `json:"status"`
	EndTurn    any     `json:"end_turn"`
	Weight     float64 `json:"weight"`
	Metadata   object  `json:"metadata"`
	Recipient  string  `json:"recipient"`
	Channel    any     `json:"channel"`
}

func newMessage(role string, content object) *message {
	return &message{
		ID: uuid.NewString(), Author: author{Role: role}, CreateTime: epoch(time.Now()), Content: content,
		Status: statusFinished, Weight: 1, Metadata: object{}, Recipient: "all",
	}
}

func textContent(text string) object {
	return object{"content_type": "text", "parts": []any{text}}
}

func hiddenMessage(role string, content object) *message {
	m := newMessage(role, content)
	m.CreateTime, m.Weight, m.Metadata[hiddenFlag] = nil, 0, true
	return m
}

func (m *message) text() string {
	parts, _ := m.Content["parts"].([]any)
	var text string
	for _, part := range parts {
		if s, ok := part.(string); ok {
			text += s
		}
	}
	return text
}

// visible says whether a user reading the chat would see m as a message.
func (m *message) visible() bool {
	_, hasParts := m.Content["parts"]
	return hasParts && m.Metadata[hiddenFlag] == nil && m.Recipient == "all" && m.Channel != "commentary" &&
		(m.Author.Role == roleUser || m.Author.Role == roleAssistant)
}

type node struct {
	ID       string   `json:"id"`
	Message  *message `json:"message"`
	Parent   any      `json:"parent"`
	Children []string `json:"children"`
}

// chat is a stored conversation: a tree, and the leaf that is showing.
type chat struct {
	id, title, gizmoID                          string
	created, updated                            time.Time
	archived, starred, deleted, temporary, work bool
	asyncStatus                                 any
	nodes                                       map[string]*node
	current                                     string
	// turn is the latest turn, and sandbox maps a path to its file's id.
	turn    *turn
	sandbox map[string]string
}

func newChat(id, gizmoID string) *chat {
	now := time.Now()
	return &chat{
		id: id, title: "New chat", gizmoID: gizmoID, created: now, updated: now, current: rootID,
		nodes: map[string]*node{rootID: {ID: rootID, Children: []string{}}}, sandbox: map[string]string{},
	}
}

// attach adds m under parent and shows its branch.
func (c *chat) attach(parent string, m *message) {
	c.nodes[m.ID] = &node{ID: m.ID, Message: m, Parent: parent, Children: []string{}}
	c.nodes[parent].Children = append(c.nodes[parent].Children, m.ID)
	if parent != rootID {
		m.Metadata["parent_id"] = parent
	}
	c.current = m.ID
}

// branch returns the messages that lead to the current one, oldest first.
func (c *chat) branch() []*message {
	messages := []*message{}
	for n := c.nodes[c.current]; n.Message != nil; {
		messages = append(messages, n.Message)
		parent, _ := n.Parent.(string)
		n = c.nodes[parent]
	}
	slices.Reverse(messages)
	return messages
}

func epoch(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }

func iso(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

// orNull is v, or JSON's null in place of the zero value.
func orNull[T comparable](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}
