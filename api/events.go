package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
)

// eventMaker makes the events of a streamed answer in one API's format.
type eventMaker interface {
	Open() []dialogue.Event
	// Beat must give a real event: some clients time out if they get only comments.
	Beat() []dialogue.Event
	Add(reasoning, text string) []dialogue.Event
	Close() []dialogue.Event
	Fail(*errcode.Error) []dialogue.Event
}

// replyStream returns only an error that came before the stream began.
func (h *answerHandlers) replyStream(c *gin.Context, a *answering, maker eventMaker) error {
	p, err := awaitAcceptance(c.Request.Context(), a)
	if err != nil && errcode.From(err).Sent == errcode.SentNo {
		return err
	}
	c.Header("X-Conversation-ID", a.Last.ConversationID)
	events := openEvents(c, h.heartbeat)
	left := events.write(a.explainWait(maker.Open()))
	for left == nil {
		if left = events.write(maker.Add(p.reasoning, p.text)); left != nil || err != nil || a.Done {
			break
		}
		p, err = withHeartbeats(events, a.next, func() error { return events.write(a.explainWait(maker.Beat())) })
	}
	switch {
	case left != nil || c.Request.Context().Err() != nil:
	case err != nil:
		left = events.write(maker.Fail(errcode.From(err)))
	default:
		left = a.deliver(c, func() error { return events.write(maker.Close()) })
	}
	h.reply.noteUndelivered(&a.Last, left)
	return nil
}

// eventStream writes server-sent events to one caller.
type eventStream struct {
	c         *gin.Context
	heartbeat time.Duration
	wroteAt   time.Time
}

func openEvents(c *gin.Context, heartbeat time.Duration) *eventStream {
	c.Header("Content-Type", "text/event-stream; charset=utf-8")
	c.Header("Cache-Control", "no-cache")
	c.Header("X-Accel-Buffering", "no")
	return &eventStream{c: c, heartbeat: heartbeat, wroteAt: time.Now()}
}

func (e *eventStream) write(events []dialogue.Event) error {
	var text bytes.Buffer
	for _, event := range events {
		if event.Comment != "" {
			// No blank line follows: OpenAI's Go SDK would take it for an empty event, and fail.
			text.WriteString(": " + event.Comment + "\n")
			continue
		}
		if event.Name != "" {
			text.WriteString("event: " + event.Name + "\n")
		}
		text.WriteString("data: ")
		if raw, ok := event.Data.(string); ok {
			text.WriteString(raw + "\n")
		} else if err := json.NewEncoder(&text).Encode(event.Data); err != nil {
			return err
		}
		text.WriteByte('\n')
	}
	if text.Len() == 0 {
		return nil
	}
	e.wroteAt = time.Now()
	controller := http.NewResponseController(unwrap(e.c))
	if err := controller.SetWriteDeadline(e.wroteAt.Add(writeTimeout)); err != nil {
		return err
	}
	return errors.Join(send(e.c, text.Bytes()), controller.SetWriteDeadline(time.Time{}))
}

// data sends an unnamed event.
func (e *eventStream) data(value any) error { return e.write([]dialogue.Event{{Data: value}}) }

// next waits for a turn to change, and calls beat while nothing else goes out.
func (e *eventStream) next(subscription *engine.Subscription, beat func() error) (engine.Update, error) {
	return withHeartbeats(e, subscription.Next, beat)
}

func withHeartbeats[T any](e *eventStream, next func(context.Context) (T, error), beat func() error) (none T, _ error) {
	for {
		if time.Since(e.wroteAt) >= e.heartbeat {
			if err := beat(); err != nil {
				return none, err
			}
		}
		ctx, cancel := context.WithDeadline(e.c.Request.Context(), e.wroteAt.Add(e.heartbeat))
		change, err := next(ctx)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			return change, err
		}
	}
}
