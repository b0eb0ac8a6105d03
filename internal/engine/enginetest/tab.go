package enginetest

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
)

// Click is what comes of a press of Send.
type Click int

// The results of a click.
const (
	// Gated is the normal case: the request meets the gate.
	Gated Click = iota
	// Ignored means that the page makes no request, for certain.
	Ignored
	// UnseenAndSent and UnseenAndLost both end in engine.ErrSendUnseen. With the
	// first, the prompt reaches the site without meeting the gate.
	UnseenAndSent
	UnseenAndLost
	// SentTwice has the page make the request again, with a new message id.
	SentTwice
)

// Script is how a tab behaves. The zero value sends the prompt and streams AnswerTo(prompt) at once.
type Script struct {
	// Prepare takes PrepareTakes, and returns PrepareError.
	PrepareTakes time.Duration
	PrepareError error
	// BeforeCommit and AfterCommit run inside Send, which returns their error.
	// They may block or panic. Their context is Send's.
	BeforeCommit, AfterCommit func(context.Context) error
	Click                     Click
	// UserSends has the user press Send on a held prompt when it is closed.
	UserSends <-chan struct{}
	// EditRequest changes the page's request before the gate sees it.
	EditRequest func(request Message)
	// Refusal is the site's reply in place of taking the prompt.
	Refusal *chatgpt.Failure
	// Refuse, when set, decides on the Refusal at the moment that the request leaves.
	Refuse func() *chatgpt.Failure
	// Reply replaces the default answer. An empty, non-nil one is never answered.
	Reply []Message
	// HeadersTake is the time from the request to its response or refusal, and
	// AnswerTakes the time from the request to the answer.
	HeadersTake, AnswerTakes time.Duration
	// LoseTab loses the tab once the request has left. The site still saves the answer.
	LoseTab bool
	// LoseResponse loses the response. The page's socket only announces that the turn is complete.
	LoseResponse bool
	// DiscardError fails Discard, and StopError fails Stop.
	DiscardError, StopError error
	// OnInterruption returns what the page shows during the answer. It may panic.
	OnInterruption func(context.Context) error
}

type tab struct {
	browser     *Browser
	id          string
	destination engine.Destination
	draft       engine.Draft
	script      Script
	lease       context.Context
	endLease    context.CancelFunc
	stopped     chan struct{}
}

func (t *tab) ID() string { return t.id }

func (t *tab) Prepare(ctx context.Context, draft engine.Draft) error {
	t.browser.mu.Lock()
	script := t.browser.script
	t.browser.mu.Unlock()
	if t.draft = draft; script != nil {
		t.script = script(draft)
	}
	if t.script.PrepareTakes > 0 {
		if err := sleep.For(ctx, t.script.PrepareTakes); err != nil {
			return err
		}
	}
	return t.script.PrepareError
}

func (t *tab) Send(ctx context.Context, sink engine.TrafficSink, commit func(lastPromptID string) error) error {
	for _, step := range []func(context.Context) error{
		t.script.BeforeCommit,
		func(context.Context) error { return commit(t.browser.site.lastPromptID(t.destination.ConversationID)) },
		t.script.AfterCommit,
	} {
		if step == nil {
			continue
		}
		if err := step(ctx); err != nil {
			return err
		}
	}
	switch t.script.Click {
	case Ignored:
		return errcode.SendIgnored.Errorf("the page made no request")
	case UnseenAndSent:
		t.reachSite(t.request())
		return engine.ErrSendUnseen
	case UnseenAndLost:
		return engine.ErrSendUnseen
	case SentTwice:
		t.throughGate(sink, t.request())
	}
	t.throughGate(sink, t.request())
	return nil
}

func (t *tab) Watch(ctx context.Context, sink engine.TrafficSink, claim func([]byte) (bool, error)) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-t.script.UserSends:
	}
	request := t.request()
	if ours, err := claim(encode(request)); err != nil || !ours {
		return err
	}
	t.throughGate(sink, request)
	return nil
}

func (t *tab) request() Message {
	request := PageRequest(t.destination, t.draft)
	if t.script.EditRequest != nil {
		t.script.EditRequest(request)
	}
	return request
}

// PageRequest is what the page would send for a draft. With no choice of model, the picker is on InstantModel.
func PageRequest(destination engine.Destination, draft engine.Draft) Message {
	model, effort := cmp.Or(draft.Choice.Slug, InstantModel), ""
	if settings := draft.Choice.Settings; len(settings) > 0 {
		level := settings[len(settings)-1].Level()
		model, effort = cmp.Or(level.Model, model), level.Effort
	}
	var hints []string
	for hint, chosen := range map[string]bool{"search": draft.Options.WebSearch, "picture_v2": draft.Options.Image, "research": draft.Options.DeepResearch} {
		if chosen {
			hints = append(hints, hint)
		}
	}
	var attachments []Message
	for _, upload := range draft.Uploads {
		attachments = append(attachments, Message{"id": upload.ID, "name": upload.Name})
	}
	return Message{
		"action": "next", "conversation_id": destination.ConversationID, "conversation_mode": Message{"gizmo_id": destination.GizmoID},
		"model": model, "thinking_effort": effort, "system_hints": hints, "history_and_training_disabled": draft.Options.Temporary,
		"messages": []Message{{
			"id": uuid.NewString(), "author": Message{"role": "user"}, "recipient": "all", "create_time": seconds(time.Now()), "status": "finished_successfully",
			"content": Message{"content_type": "text", "parts": []string{draft.Text}}, "metadata": Message{"attachments": attachments},
		}},
	}
}

func (t *tab) reachSite(request Message) (conversationID string, prompt Message, reply []Message) {
	send, err := chatgpt.ParseSend(encode(request))
	if err != nil {
		panic(err)
	}
	prompt, reply = request["messages"].([]Message)[0], t.script.Reply
	if reply == nil {
		reply = []Message{Answer(AnswerTo(send.Text))}
		reply[0]["metadata"] = Message{"model_slug": send.Model}
	}
	received := Prompt{ConversationID: send.ConversationID, MessageID: send.MessageID, Text: send.Text, Model: send.Model}
	return t.browser.site.receive(received, prompt, reply, t.script.AnswerTakes), prompt, reply
}

func (t *tab) throughGate(sink engine.TrafficSink, request Message) {
	if sink.Gate(encode(request)) == engine.Block {
		return
	}
	if t.script.Refuse != nil {
		t.script.Refusal = t.script.Refuse()
	}
	if t.script.Refusal != nil {
		t.respond(func() { sink.Refused(t.script.Refusal) })
		return
	}
	conversationID, prompt, reply := t.reachSite(request)
	if t.script.LoseTab {
		sink.Lost(errcode.TabLost.Errorf("the tab was closed"))
		return
	}
	if t.script.LoseResponse {
		t.respond(func() {
			if sink.Dropped(); sleep.For(t.lease, t.script.AnswerTakes) == nil {
				sink.Frame(encode(Message{"type": "conversation-turn-complete", "payload": Message{"conversation_id": conversationID}}))
			}
		})
		return
	}
	t.respond(func() { t.stream(sink.OpenSend(), conversationID, prompt, reply) })
}

// respond passes on the site's response when its headers are due, unless the tab is released first.
func (t *tab) respond(pass func()) {
	t.browser.streams.Go(func() {
		if sleep.For(t.lease, t.script.HeadersTake) == nil {
			pass()
		}
	})
}

func (t *tab) stream(body engine.Stream, conversationID string, prompt Message, reply []Message) {
	defer body.End()
	event := func(message Message) {
		body.Feed(fmt.Appendf(nil, "data: %s\n\n", encode(Message{"message": message, "conversation_id": conversationID})))
	}
	event(prompt)
	select {
	case <-time.After(t.script.AnswerTakes - t.script.HeadersTake):
	case <-t.stopped:
		reply = []Message{Answer("")}
		reply[0]["metadata"] = Message{"finish_details": Message{"type": chatgpt.FinishInterrupted}}
	case <-t.lease.Done():
		return
	}
	for _, message := range reply {
		event(message)
	}
	body.Feed([]byte("data: [DONE]\n\n"))
}

func (t *tab) Discard(context.Context) error { return t.script.DiscardError }

func (t *tab) Interruption(ctx context.Context) error {
	if t.script.OnInterruption == nil {
		return nil
	}
	return t.script.OnInterruption(ctx)
}

func (t *tab) Stop(context.Context, string) error {
	if t.script.StopError == nil {
		close(t.stopped)
	}
	return t.script.StopError
}

func (t *tab) Release(string, bool) {
	t.endLease()
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	t.browser.leased--
}
