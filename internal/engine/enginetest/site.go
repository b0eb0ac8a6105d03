package enginetest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/site"
)

// Message is a message in the site's JSON form.
type Message = map[string]any

// The fake account's models. Each has one effort level.
const (
	InstantModel = "model-instant"
	ProModel     = "model-pro"
)

// Prompt is a prompt that reached the site.
type Prompt struct {
	ConversationID, MessageID, Text, Model string
}

// AnswerTo is the site's default answer to a prompt.
func AnswerTo(prompt string) string { return "Answer to: " + prompt }

// Answer returns a finished answer.
func Answer(text string) Message {
	return Message{
		"id": uuid.NewString(), "author": Message{"role": "assistant"}, "recipient": "all", "end_turn": true,
		"status": "finished_successfully", "content": Message{"content_type": "text", "parts": []string{text}},
	}
}

// Site is the account: its conversations, and a record of every prompt received.
type Site struct {
	mu      sync.Mutex
	prompts []Prompt
	chats   []*chat
}

type chat struct {
	id      string
	created time.Time
	// messages become visible at their times, so an answer needs no goroutine.
	messages      []savedMessage
	answeredUntil time.Time
}

// stop drops the answer that has not come yet.
func (c *chat) stop() {
	c.answeredUntil = time.Now()
	c.messages = slices.DeleteFunc(c.messages, func(m savedMessage) bool { return m.at.After(c.answeredUntil) })
}

type savedMessage struct {
	Message
	at time.Time
}

// NewSite returns an empty account.
func NewSite() *Site { return &Site{} }

// Prompts returns every prompt received, in order.
func (s *Site) Prompts() []Prompt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.prompts)
}

// Add saves a message in a conversation, as a background job does.
func (s *Site) Add(conversationID string, message Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.chat(conversationID)
	c.messages = append(c.messages, savedMessage{message, time.Now()})
}

// chat needs the mutex.
func (s *Site) chat(id string) *chat {
	if at := slices.IndexFunc(s.chats, func(c *chat) bool { return c.id == id }); at >= 0 {
		return s.chats[at]
	}
	return nil
}

// receive takes a prompt, saves the reply once it is due, and returns the conversation's id.
func (s *Site) receive(prompt Prompt, message Message, reply []Message, takes time.Duration) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, c := time.Now(), s.chat(prompt.ConversationID)
	if c == nil {
		c = &chat{id: cmp.Or(prompt.ConversationID, uuid.NewString()), created: now}
		s.chats = append(s.chats, c)
	}
	prompt.ConversationID, c.answeredUntil = c.id, now.Add(takes)
	s.prompts = append(s.prompts, prompt)
	c.messages = append(c.messages, savedMessage{message, now})
	for _, m := range reply {
		c.messages = append(c.messages, savedMessage{m, c.answeredUntil})
	}
	return c.id
}

func (s *Site) lastPromptID(conversationID string) string {
	for _, prompt := range slices.Backward(s.Prompts()) {
		if prompt.ConversationID == conversationID {
			return prompt.MessageID
		}
	}
	return ""
}

// Serve answers the reads that turns need, and 404 to the rest.
func (s *Site) Serve(request site.Request) site.Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	path, _, _ := strings.Cut(request.Path, "?")
	id, rest, _ := strings.Cut(strings.TrimPrefix(path, "/conversation/"), "/")
	var reply Message
	switch c := s.chat(id); {
	case path == "/models":
		reply = Message{
			"models":   []Message{{"slug": InstantModel, "title": "Instant"}, {"slug": ProModel, "title": "Pro"}},
			"versions": []Message{{"id": "latest", "intelligence_presets": []Message{{"model_slug": InstantModel}, {"model_slug": ProModel}}}},
		}
	case path == "/stop_conversation":
		var stop struct {
			ConversationID string `json:"conversation_id"`
		}
		if json.Unmarshal(encode(request.Body), &stop) != nil || s.chat(stop.ConversationID) == nil {
			return site.Response{Status: http.StatusBadRequest, Body: []byte("{}")}
		}
		s.chat(stop.ConversationID).stop()
	case path == "/conversations":
		items := []Message{}
		for _, c := range slices.Backward(s.chats) {
			items = append(items, Message{"id": c.id, "title": "Chat", "create_time": seconds(c.created)})
		}
		reply = Message{"items": items}
	case c != nil && rest == "stream_status" && time.Now().Before(c.answeredUntil):
		reply = Message{"status": chatgpt.StreamRunning}
	case c != nil && rest == "stream_status":
		reply = Message{"status": "COMPLETE"}
	case c != nil && rest == "":
		messages := []Message{}
		for _, m := range c.messages {
			if !m.at.After(time.Now()) {
				messages = append(messages, m.Message)
			}
		}
		reply = Message{"conversation_id": c.id, "title": "Chat", "messages": messages}
	default:
		return site.Response{Status: http.StatusNotFound, Body: []byte("{}")}
	}
	return site.Response{Status: http.StatusOK, Body: encode(reply)}
}

func seconds(at time.Time) float64 { return float64(at.UnixMicro()) / 1e6 }

func encode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
