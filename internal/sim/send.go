package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

const (
	workOrigin       = "tpp"
	researchHint     = "plugin:connector_openai_deep_research"
	chatCookiePrefix = "conv_key_"
	chatCookieLife   = 30 * 24 * time.Hour
)

// turnServer receives prompts, and streams their answers over HTTP.
type turnServer struct{ *state }

type sendBody struct {
	ConversationID string `json:"conversation_id"`
	ParentID       string `json:"parent_message_id"`
	Model          string `json:"model"`
	Effort         string `json:"thinking_effort"`
	Mode           struct {
		GizmoID string `json:"gizmo_id"`
	} `json:"conversation_mode"`
	Origin        string     `json:"conversation_origin"`
	NoHistory     bool       `json:"history_and_training_disabled"`
	DoNotRemember bool       `json:"is_do_not_remember"`
	Hints         []string   `json:"system_hints"`
	Messages      []*message `json:"messages"`
	// Wrapped is the whole body again, under Misdirect.UnknownShape.
	Wrapped *sendBody `json:"turn_request"`
}

// turn is the state of one prompt's answer. The site's lock guards the fields that change.
type turn struct {
	prompt                   int // index in state.prompts
	conversationID, exchange string
	stop                     context.CancelFunc
	// ready is closed once reply is known and the response may begin.
	ready chan struct{}
	reply Reply

	// events are SSE events. cut is how many of them a connection gets before it is cut.
	events []string
	cut    int
	done   bool
	grew   signal
}

func (t *turn) topic() string { return "conversation-turn-" + t.exchange }

func (s *turnServer) serveSend(w http.ResponseWriter, r *http.Request) {
	c, ok := s.accept(w, r)
	if !ok {
		return
	}
	body, ok := c.sendBody()
	if !ok {
		invalid("messages").write(w)
		return
	}
	t := s.receive(body)
	select {
	case <-t.ready:
	case <-r.Context().Done():
		panic(http.ErrAbortHandler)
	}
	if t.reply.Refusal != nil {
		t.reply.Refusal.write(w, r)
		return
	}
	if body.temporary() && s.currentFaults().CookieLimit > 0 {
		http.SetCookie(w, &http.Cookie{ //nolint:gosec // The simulator also serves plain HTTP.
			Name: chatCookiePrefix + t.conversationID, Value: credential + "-chat", Path: "/",
			MaxAge: int(chatCookieLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
	}
	s.streamSend(w, r, t)
}

func (c call) sendBody() (*sendBody, bool) {
	body := &sendBody{}
	ok := c.decode(body)
	body = cmp.Or(body.Wrapped, body)
	return body, ok && len(body.Messages) == 1 && body.Messages[0] != nil && uuid.Validate(body.Messages[0].ID) == nil
}

func (b *sendBody) temporary() bool { return b.NoHistory || b.DoNotRemember }

func chatCookies(r *http.Request) (count int) {
	for _, cookie := range r.Cookies() {
		if strings.HasPrefix(cookie.Name, chatCookiePrefix) {
			count++
		}
	}
	return count
}

func prepareSend(call) result { return success(object{"status": "ok", "conduit_token": "simulated"}) }

func (s *turnServer) steerTurn(c call) result {
	body, ok := c.sendBody()
	if !ok {
		return invalid("messages")
	}
	p := s.describe(body)
	p.Steered, p.SideBranch, p.Finished = true, false, true
	s.prompts = append(s.prompts, p)
	s.changed.fire()
	return success(object{"status": "ok", "message_id": p.MessageID})
}

// receive records a POST, and starts its turn unless it repeats a message.
func (s *turnServer) receive(body *sendBody) *turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed.fire()
	asked := body.Messages[0]
	if t := s.turns[asked.ID]; t != nil {
		s.prompts[t.prompt].Attempts++
		return t
	}
	p := s.describe(body)
	ctx, stop := context.WithCancel(s.ctx)
	t := &turn{
		prompt: len(s.prompts), conversationID: p.ConversationID, exchange: uuid.NewString(),
		stop: stop, ready: make(chan struct{}),
	}
	s.prompts = append(s.prompts, p)
	s.turns[asked.ID], s.topics[t.topic()] = t, t

	script, c := s.script, s.chats[p.ConversationID]
	switch {
	case p.New:
		c = newChat(p.ConversationID, body.Mode.GizmoID)
		c.temporary, c.work = p.Temporary, p.Work
		if s.faults.ResearchAsksFirst && slices.Contains(p.Hints, researchHint) {
			script = func(Prompt) Reply { return Reply{Text: ResearchQuestion} }
		}
	case c == nil || c.deleted:
		script = conversationGone
	case s.faults.ConversationFull:
		script = conversationFull
	}
	if c != nil {
		c.turn = t
	}
	s.work.Go(func() {
		defer stop()
		t.reply = script(p)
		(&generation{site: s.state, turn: t, chat: c, prompt: p, reply: t.reply}).run(ctx, asked)
	})
	return t
}

func (s *turnServer) describe(body *sendBody) Prompt {
	asked := body.Messages[0]
	p := Prompt{
		Text: asked.text(), MessageID: asked.ID, ParentID: body.ParentID,
		ConversationID: cmp.Or(body.ConversationID, uuid.NewString()), New: body.ConversationID == "",
		Model: body.Model, Effort: body.Effort, Hints: body.Hints,
		Temporary: body.temporary(), Work: body.Origin == workOrigin, At: time.Now(), Attempts: 1,
	}
	if c := s.chats[p.ConversationID]; c != nil && c.nodes[p.ParentID] != nil {
		p.SideBranch = len(c.nodes[p.ParentID].Children) > 0
	}
	if isProject(body.Mode.GizmoID) {
		p.ProjectID = body.Mode.GizmoID
	} else {
		p.GPTID = body.Mode.GizmoID
	}
	attachments, _ := asked.Metadata["attachments"].([]any)
	for _, entry := range attachments {
		attachment, _ := entry.(object)
		id, _ := attachment["id"].(string)
		if f := s.files[id]; f != nil {
			p.Attachments = append(p.Attachments, *f)
		}
	}
	return p
}

func conversationGone(Prompt) Reply {
	gone := coded(http.StatusNotFound, "conversation_not_found")
	return Reply{Refusal: &Refusal{Status: gone.status, Body: encode(gone.body)}}
}

func conversationFull(Prompt) Reply {
	return Reply{Failure: &Failure{
		Code:    "conversation_too_large",
		Message: "You've reached the maximum length for this conversation, but you can keep talking by starting a new chat.",
	}}
}

func (s *turnServer) serveSignedOutSend(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Prompt string `json:"prompt"`
	}
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&body); err != nil {
		invalid("prompt").write(w)
		return
	}
	s.mu.Lock()
	s.prompts = append(s.prompts, Prompt{Text: body.Prompt, SignedOut: true, At: time.Now(), Attempts: 1, Finished: true})
	s.changed.fire()
	s.mu.Unlock()
	write(w, http.StatusOK, "application/x-ndjson", []byte(encode(object{"text": "Simulated answer for a signed-out visitor."})+"\n"))
}

func (s *turnServer) stopConversation(c call) result {
	var body sendBody
	if !c.decode(&body) || s.chats[body.ConversationID] == nil {
		return coded(http.StatusNotFound, "conversation_not_found")
	}
	if t := s.chats[body.ConversationID].turn; t != nil && !s.prompts[t.prompt].Finished {
		s.prompts[t.prompt].Stopped = true
		s.changed.fire()
		t.stop()
	}
	return success(object{"status": "ok"})
}

func (s *turnServer) streamStatus(c call) result {
	if found := s.chats[c.PathValue("id")]; found != nil && found.turn != nil && !found.turn.done {
		return success(object{"status": "IS_STREAMING"})
	}
	return success(object{"status": "COMPLETE"})
}
