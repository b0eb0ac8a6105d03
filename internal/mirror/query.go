package mirror

import "time"

// MaxQueryBytes limits Query.Text.
const MaxQueryBytes = 2000

// Query asks for the conversations that have every word and "quoted phrase" of Text, in their
// title or messages. Nothing else in Text has a special meaning.
type Query struct {
	Text    string
	GizmoID string
	// Role is "user", "assistant" or empty. With a role, only its messages are searched, and no titles.
	Role string
	// Only what was written from Since and before Until is searched. Either may be zero.
	Since, Until  time.Time
	Offset, Limit int
}

// Results is a page of hits, the best first. A conversation has at most one.
type Results struct {
	Hits    []Hit
	HasMore bool
}

// Hit is a conversation, and its message that matches best.
type Hit struct {
	Summary
	// MessageID and Role are empty if only the title matched.
	MessageID, Role string
	// Index is the message's place in Conversation.Messages.
	Index int
	// Written is the message's time, or else the conversation's.
	Written time.Time
	Snippet string
}
