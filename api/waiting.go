package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

const (
	// A reply's status is delayed for this many heartbeats, because after the
	// first byte the status can no longer report a failure.
	heartbeatsBeforePadding = 24
	// A stream's headers wait this long to learn whether the prompt is refused.
	headerGrace = 2 * time.Second
	// A caller that reads nothing for this long is dropped. Its turn continues.
	writeTimeout = time.Minute
)

// Node's clients give up after 300 s without headers, and 102 resets that
// timer. Python's urllib takes a 102 for the reply, so nobody else gets one.
var nodeAgent = regexp.MustCompile(`(?i)openai/js|anthropic/js|ai-sdk|langchainjs|runtime/node|^node\b|^undici`)

// replyWhole waits for an answer, keeps the connection alive meanwhile, and
// sends what show makes of it.
func (h *answerHandlers) replyWhole(c *gin.Context, a *answering, show func() any) error {
	for beat := 1; ; beat++ {
		ctx, cancel := context.WithTimeout(c.Request.Context(), h.heartbeat)
		err := a.wait(ctx)
		cancel()
		if err := cmp.Or(err, c.Request.Context().Err()); err != nil {
			return err
		}
		switch {
		case a.Done:
			h.replyNow(c, a, show())
			return nil
		case nodeAgent.MatchString(c.Request.UserAgent()):
			unwrap(c).WriteHeader(http.StatusProcessing)
		case beat >= heartbeatsBeforePadding:
			c.Header("Content-Type", "application/json")
			if err := send(c, []byte(" ")); err != nil {
				return err
			}
		}
	}
}

func (h *answerHandlers) replyNow(c *gin.Context, a *answering, reply any) {
	c.Header("X-Conversation-ID", a.Last.ConversationID)
	h.reply.noteUndelivered(&a.Last, a.deliver(c, func() error { return writeJSON(c, http.StatusOK, reply) }))
}

// explainWait puts a comment before the events while the turn waits to be sent.
func (a *answering) explainWait(events []dialogue.Event) []dialogue.Event {
	if a.Local {
		return events
	}
	t := a.subscription.Turn()
	waitingFor := t.Progress.WaitingFor
	if t.Status != turn.Queued || waitingFor == "" || waitingFor == turn.WaitPage {
		return events
	}
	comment := fmt.Sprintf("not sent yet; waiting for: %s; place in the queue: %d", waitingFor, t.Progress.Position)
	if wait := time.Until(t.Progress.ExpectedStart).Round(time.Second); wait > 0 {
		comment += fmt.Sprintf("; expected start in %s", wait)
	}
	return append([]dialogue.Event{{Comment: comment}}, events...)
}

// awaitAcceptance gives a turn a moment to be refused, so that a streaming
// caller too gets a true status, such as 429.
func awaitAcceptance(ctx context.Context, a *answering) (sum piece, err error) {
	ctx, cancel := context.WithTimeout(ctx, headerGrace)
	defer cancel()
	for {
		p, err := a.next(ctx)
		sum = piece{sum.reasoning + p.reasoning, sum.text + p.text}
		if errors.Is(err, context.DeadlineExceeded) {
			return sum, nil
		}
		if err != nil || a.Done || a.First.Sent == errcode.SentYes {
			return sum, err
		}
	}
}
