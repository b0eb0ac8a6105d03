package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Project is a project, or with AddGPT a custom GPT.
type Project struct {
	// ID is generated when empty, here and in the types below.
	ID, Name, Instructions string
	Files                  []File
	// Shared marks a project that somebody else owns.
	Shared bool
	// OwnMemory is project-only memory.
	OwnMemory    bool
	Emoji, Theme string
}

// Conversation is a chat, with the messages of its current branch.
type Conversation struct {
	ID, Title string
	// ProjectID is the project or GPT that it belongs to.
	ProjectID               string
	Archived, Starred, Work bool
	// Updated defaults to now.
	Updated  time.Time
	Messages []Message
}

// Message is a visible message.
type Message struct {
	ID string
	// Role is "user" or "assistant". When empty, the roles alternate.
	Role, Text string
	// Sources are the pages that the markers from [Cite] refer to.
	Sources []Source
	// InProgress marks an answer that has not finished.
	InProgress bool
}

// Memory is one entry of the account's memory.
type Memory struct{ ID, Content string }

// account is what the signed-in user owns. The site's lock guards it.
type account struct {
	chats    map[string]*chat
	gizmos   []*Project
	memories []Memory
	files    map[string]*File
	choice   choice
}

// AddProject adds a project and returns its id.
func (s *Site) AddProject(p Project) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addGizmo(p, projectPrefix+randomHex()).ID
}

// AddGPT adds a custom GPT and returns its id.
func (s *Site) AddGPT(p Project) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addGizmo(p, "g-"+randomHex()[:9]).ID
}

// AddMemory adds a memory and returns its id.
func (s *Site) AddMemory(content string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addMemory(content)
}

// AddConversation adds a chat and returns its id.
func (s *Site) AddConversation(c Conversation) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	added := newChat(cmp.Or(c.ID, uuid.NewString()), c.ProjectID)
	added.title, added.archived, added.starred, added.work = c.Title, c.Archived, c.Starred, c.Work
	added.attach(rootID, hiddenMessage(roleSystem, textContent("")))
	added.attach(added.current, profileMessage())
	added.extend(added.current, c.Messages)
	if !c.Updated.IsZero() {
		added.created, added.updated = c.Updated.Add(-time.Minute), c.Updated
	}
	s.chats[added.id] = added
	return added.id
}

// AddMessages acts as the user on another device. It adds messages after the given one, or at
// the end when after is empty, and makes that branch current. Open pages are not told. It
// returns the new ids.
func (s *Site) AddMessages(conversationID, after string, messages ...Message) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.chats[conversationID]
	if c == nil {
		return nil, fmt.Errorf("sim: no conversation %q", conversationID)
	}
	after = cmp.Or(after, c.current)
	if c.nodes[after] == nil {
		return nil, fmt.Errorf("sim: no message %q in conversation %s", after, c.id)
	}
	return c.extend(after, messages), nil
}

// ContinueElsewhere is [Site.AddMessages] at the end of a chat, and also tells
// the pages whose socket is connected that a turn is complete.
func (s *Site) ContinueElsewhere(conversationID string, messages ...Message) ([]string, error) {
	ids, err := s.AddMessages(conversationID, "", messages...)
	if err == nil {
		s.update(func() { s.announce("conversation-turn-complete", object{"conversation_id": conversationID}) })
	}
	return ids, err
}

// Conversation returns a chat, unless it is unknown or deleted.
func (s *Site) Conversation(id string) (Conversation, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.chats[id]
	if c == nil || c.deleted {
		return Conversation{}, false
	}
	view := Conversation{
		ID: c.id, Title: c.title, ProjectID: c.gizmoID, Updated: c.updated,
		Archived: c.archived, Starred: c.starred, Work: c.work,
	}
	for _, m := range c.branch() {
		if m.visible() {
			view.Messages = append(view.Messages,
				Message{ID: m.ID, Role: m.Author.Role, Text: m.text(), InProgress: m.Status == statusRunning})
		}
	}
	return view, true
}

// Projects returns the account's projects.
func (s *Site) Projects() []Project {
	s.mu.Lock()
	defer s.mu.Unlock()
	var projects []Project
	for _, g := range s.gizmos {
		if isProject(g.ID) {
			projects = append(projects, *g)
		}
	}
	return projects
}

// Memories returns the account's memories.
func (s *Site) Memories() []Memory { return snapshot(s, &s.memories) }

func (c *chat) extend(parent string, messages []Message) []string {
	ids := make([]string, len(messages))
	for i, given := range messages {
		m := newMessage(cmp.Or(given.Role, []string{roleUser, roleAssistant}[i%2]), textContent(given.Text))
		m.ID = cmp.Or(given.ID, m.ID)
		if m.Author.Role == roleAssistant {
			m.Channel, m.Metadata["model_slug"] = "final", defaultModel
			m.Metadata["content_references"] = references(given.Text, given.Sources)
			if given.InProgress {
				m.Status = statusRunning
			} else {
				m.EndTurn, m.Metadata["finish_details"] = true, object{"type": "stop"}
			}
		}
		c.attach(parent, m)
		parent, ids[i] = m.ID, m.ID
	}
	c.updated = time.Now()
	return ids
}

const projectPrefix = "g-p-"

func isProject(id string) bool { return strings.HasPrefix(id, projectPrefix) }

func randomHex() string { return strings.ReplaceAll(uuid.NewString(), "-", "") }

func (a *account) addGizmo(p Project, defaultID string) *Project {
	p.ID, p.Files = cmp.Or(p.ID, defaultID), slices.Clone(p.Files)
	for i, f := range p.Files {
		f.ID = cmp.Or(f.ID, "file-"+randomHex()[:22])
		p.Files[i] = *a.addFile(f)
	}
	a.gizmos = append(a.gizmos, &p)
	return &p
}

func (a *account) gizmo(id string) *Project {
	for _, g := range a.gizmos {
		if g.ID == id {
			return g
		}
	}
	return nil
}

func (a *account) addFile(f File) *File {
	f.ID = cmp.Or(f.ID, "file_"+randomHex())
	a.files[f.ID] = &f
	return &f
}

func (a *account) addMemory(content string) string {
	id := uuid.NewString()
	a.memories = append(a.memories, Memory{ID: id, Content: content})
	return id
}
