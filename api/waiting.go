package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"time"

	"github.com/gin-gonic/gin"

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
var nodeAgent = regexp.MustCompile(`(?i)openai/js|ai-sdk|langchainjs|runtime/node|^node\b|^undici`)

// replyWhole waits for an answer, keeps the connection alive meanwhile, and
// sends what show makes of it.
func (s *server) replyWhole(c *gin.Context, a *answering, show func() any) error {
	for beat := 1; ; beat++ {
		ctx, cancel := context.WithTimeout(c.Request.Context(), s.config.Heartbeat)
		err := a.wait(ctx)
		cancel()
		if err := cmp.Or(err, c.Request.Context().Err()); err != nil {
			return err
		}
		switch {
		case a.Done:
			s.replyNow(c, a, show())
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

func (s *server) replyNow(c *gin.Context, a *answering, reply any) {
	c.Header("X-Conversation-ID", a.Last.ConversationID)
	s.noteUndelivered(&a.Last, a.deliver(c, func() error { return writeJSON(c, http.StatusOK, reply) }))
}

// deliver sends a reply that holds the turn's answer, if it has one.
func (s *server) deliver(c *gin.Context, t *turn.Turn, reply any) {
	s.delivering(c, t, func() error { return writeJSON(c, http.StatusOK, reply) })
}

// delivering runs the write that completes a reply, and records whether the
// answer reached the caller: one that did not is replayed to a repeat.
func (s *server) delivering(c *gin.Context, t *turn.Turn, write func() error) {
	if c.Request.Context().Err() != nil {
		return
	}
	end := s.core.Engine.BeginDelivery(t)
	err := write()
	end(err == nil)
	s.noteUndelivered(t, err)
}

func (s *server) noteUndelivered(t *turn.Turn, err error) {
	if err != nil {
		s.log.Debug().Err(err).Str("operation_id", t.OperationID).Msg("a caller left before its answer")
	}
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
