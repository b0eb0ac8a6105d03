package chatgpt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// The values of a conversation's async_status that describe a background job.
const (
	asyncFinished = 4
	asyncPending  = 5
	asyncResearch = 7
)

// Conversation is a saved conversation, in the site's tree form or paged form. Every method
// except Prepend is safe for concurrent use.
type Conversation struct {
	ID, Title, GizmoID, CurrentNode string
	Created, Updated                time.Time
	Archived, Temporary             bool
	// OlderCursor is the cursor of the previous page. It is empty when there is none.
	OlderCursor string

	nodes       map[string]*node
	leaf        string // where the current branch ends
	oldest      string // where the paged form begins
	asyncStatus int64
}

type node struct {
	message  *message // nil at the root
	parent   string
	children []string
}

// Message is a message that the site shows.
type Message struct {
	ID, Role, Text, Status, Model string
	Created                       time.Time
	// Finished means that a prompt is complete, or that an answer ended its turn.
	Finished    bool
	Files       []FileRef
	Attachments []Attachment
	// Warning is set if Text has placeholders for things that only the site can show.
	Warning string
}

// ParseConversation decodes the tree form or the newest page of the paged form.
func ParseConversation(body []byte) (*Conversation, error) {
	reply, err := parseReply("conversation", body)
	if err != nil {
		return nil, err
	}
	c := &Conversation{
		ID:          cmp.Or(str(reply, "conversation_id"), str(reply, "id")),
		Title:       title(reply),
		GizmoID:     gizmoID(reply),
		CurrentNode: str(reply, "current_node"),
		Created:     timestamp(reply, "create_time"),
		Updated:     timestamp(reply, "update_time"),
		Archived:    flag(reply, "is_archived"),
		Temporary:   flag(reply, "is_temporary_chat"),
		nodes:       map[string]*node{},
		asyncStatus: integer(reply, "async_status"),
	}
	if mapping := obj(reply, "mapping"); len(mapping) > 0 || (mapping != nil && !has(reply, "messages")) {
		c.readTree(mapping)
		return c, nil
	}
	if err := c.readPage(reply); err != nil {
		return nil, err
	}
	return c, nil
}

// Prepend adds the page that OlderCursor asked for.
func (c *Conversation) Prepend(olderPageBody []byte) error {
	reply, err := parseReply("conversation page", olderPageBody)
	if err != nil {
		return err
	}
	return c.readPage(reply)
}

// readPage links a page's messages in their order, because a parent id can name a message that
// is not in the page.
func (c *Conversation) readPage(reply object) error {
	docs, ok := reply["messages"].([]any)
	if !ok {
		return fmt.Errorf("%w: the conversation has neither a mapping nor messages", ErrUnknownShape)
	}
	cursor := ""
	if flag(reply, "page_info", "has_previous_page") {
		if cursor = token(reply, "page_info", "start_cursor"); cursor == "" && len(docs) > 0 {
			cursor = str(docs[0], "id")
		}
		if cursor == "" || cursor == c.OlderCursor {
			return fmt.Errorf("%w: the conversation's older page has no new cursor", ErrUnknownShape)
		}
	}
	if slices.ContainsFunc(docs, func(doc any) bool { return str(doc, "id") == "" }) {
		return fmt.Errorf("%w: a message has no id", ErrUnknownShape)
	}
	c.OlderCursor = cursor
	for _, doc := range slices.Backward(docs) {
		m := newMessage(obj(doc))
		if c.nodes[m.id] != nil {
			continue
		}
		n := &node{message: m}
		if next := c.nodes[c.oldest]; next != nil && c.oldest != "" {
			next.parent, n.children = m.id, []string{c.oldest}
		}
		c.nodes[m.id], c.oldest, c.leaf = n, m.id, cmp.Or(c.leaf, m.id)
	}
	return nil
}

// readTree builds the tree from parent ids. It uses the lists of children only to order siblings.
func (c *Conversation) readTree(mapping object) {
	rank := map[string]int{}
	for id, entry := range mapping {
		n := &node{parent: str(entry, "parent")}
		if doc := obj(entry, "message"); doc != nil {
			n.message = newMessage(doc)
			n.message.id = id
		}
		c.nodes[id] = n
		for i, child := range stringList(entry, "children") {
			if str(mapping, child, "parent") == id {
				rank[child] = i
			}
		}
	}
	created := func(id string) float64 {
		seconds, _ := get(mapping, id, "message", "create_time").(float64)
		return seconds
	}
	ids := slices.SortedFunc(maps.Keys(mapping), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank[a], rank[b]), cmp.Compare(created(a), created(b)), cmp.Compare(a, b))
	})
	for _, id := range ids {
		if parent := c.nodes[c.nodes[id].parent]; parent != nil {
			parent.children = append(parent.children, id)
		}
	}
	if c.leaf = c.CurrentNode; c.nodes[c.leaf] != nil {
		return
	}
	for _, id := range ids { // with no current node, the newest leaf
		if len(c.nodes[id].children) == 0 && created(id) >= created(c.leaf) {
			c.leaf = id
		}
	}
}

// Has reports whether the message is in the conversation, on any branch.
func (c *Conversation) Has(messageID string) bool {
	n := c.nodes[messageID]
	return n != nil && n.message != nil
}

// LastPrompt returns the id of the last user message on the current branch, or "".
func (c *Conversation) LastPrompt() string {
	for _, m := range slices.Backward(c.thread()) {
		if m.kind == kindPrompt {
			return m.id
		}
	}
	return ""
}

func (c *Conversation) thread() []*message {
	var thread []*message
	visited := map[string]bool{}
	for id := c.leaf; c.nodes[id] != nil && !visited[id]; id = c.nodes[id].parent {
		visited[id] = true
		if m := c.nodes[id].message; m != nil {
			thread = append(thread, m)
		}
	}
	slices.Reverse(thread)
	return thread
}

// Messages returns the prompts and answers of the current branch, oldest first.
// Generated pictures and research reports count as the assistant's.
func (c *Conversation) Messages() []Message {
	var shown []Message
	for thread := c.thread(); len(thread) > 0; {
		end := 1
		for end < len(thread) && thread[end].kind != kindPrompt {
			end++
		}
		shown, thread = appendTurn(shown, thread[:end]), thread[end:]
	}
	return shown
}

func appendTurn(shown []Message, turn []*message) []Message {
	answers := map[*message]bool{}
	for _, m := range chooseAnswers(turn, true) {
		answers[m] = true
	}
	hits, start := &searchHits{messages: turn}, len(shown)
	var last *rendering // of the last message shown
	var charts []FileRef
	for _, m := range turn {
		out := Message{ID: m.id, Role: "assistant", Status: str(m.doc, "status"), Model: m.model(), Created: timestamp(m.doc, "create_time")}
		p := &rendering{resolved: map[string]replacement{}}
		report, _ := m.report()
		switch {
		case m.kind == kindPrompt:
			out.Role, out.Model, out.Finished, out.Attachments = "user", "", true, m.attachments()
			p.writePrompt(m)
		case report != nil:
			p.writeFinal(report, 0, hits)
			out.Files, out.Finished = report.files(), true
		case answers[m]:
			p.writeFinal(m, 0, hits)
			out.Files, out.Finished = m.files(), m.ending() != ""
		case m.kind == kindImage:
			out.Files, out.Finished = m.images(), m.closed
		}
		charts = append(charts, m.charts()...)
		out.Text, out.Warning = p.text.String(), omissionWarning(p.omitted)
		if out.Role == "user" || out.Text != "" || len(out.Files) > 0 || (answers[m] && !m.closed) || (answers[m] && m.ending() != "" && hasExtras(turn)) {
			shown, last = append(shown, out), p
		}
	}
	if end := len(shown) - 1; end >= start && shown[end].Role == "assistant" {
		last.writeExtras(turn, hits)
		shown[end].Text, shown[end].Warning = last.text.String(), omissionWarning(last.omitted)
		shown[end].Files = append(charts, shown[end].Files...)
	}
	return shown
}

// writePrompt writes the user's text as it is, or else placeholders for a recording or the like.
func (p *rendering) writePrompt(m *message) {
	if p.text.WriteString(m.rawText()); p.text.Len() == 0 {
		r := renderer{message: m}
		r.render(p, strings.Join(m.otherContent(false), "\n"), true, &searchHits{})
	}
}
