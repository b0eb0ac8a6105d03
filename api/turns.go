package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

const (
	maxWait = 2 * time.Hour
	// Cancel and recheck may need two or three paced reads.
	actionWait = 45 * time.Second
)

// list is OpenAI's envelope for a listing.
type list[T any] struct {
	Object  string `json:"object"`
	Data    []T    `json:"data"`
	HasMore bool   `json:"has_more"`
}

func (s *server) sendHeld(ctx context.Context, id string) (turn.Turn, error) {
	if err := s.core.Engine.SendHeld(id); err != nil {
		return turn.Turn{}, err
	}
	return s.collect(ctx, id)
}

func (s *server) dismiss(_ context.Context, id string) (turn.Turn, error) {
	return s.core.Engine.Dismiss(id)
}

// turnRoute serves an action on one turn that may take up to ?wait= seconds.
// With ?collect=false an answer in the reply does not count as delivered.
func (s *server) turnRoute(defaultWait time.Duration, act func(context.Context, string) (turn.Turn, error)) gin.HandlerFunc {
	return func(c *gin.Context) {
		q := query{c: c}
		peek := c.Query("collect") != "" && !q.boolean("collect")
		ctx, cancel := context.WithTimeout(c.Request.Context(), q.seconds("wait", defaultWait, maxWait))
		defer cancel()
		if q.err != nil {
			s.fail(c, q.err)
			return
		}
		t, err := act(ctx, c.Param("operation_id"))
		if err != nil {
			s.fail(c, err)
			return
		}
		if !peek {
			s.deliver(c, &t, view.TurnOf(&t))
		} else if err := writeJSON(c, http.StatusOK, view.TurnOf(&t)); err != nil {
			s.log.Debug().Err(err).Msg("a caller left before its reply")
		}
	}
}

func (s *server) collect(ctx context.Context, operationID string) (turn.Turn, error) {
	subscription, err := s.core.Turns.Subscribe(operationID)
	if err != nil {
		return turn.Turn{}, err
	}
	return subscription.Wait(ctx)
}

var statuses = []turn.Status{
	turn.Queued, turn.Sending, turn.Running, turn.Recovering, turn.Completed, turn.Failed, turn.Cancelled, turn.Unknown,
}

func (s *server) listTurns(c *gin.Context) (any, error) {
	q := query{c: c}
	limit := q.integer("limit", 20, 1, 500)
	status := turn.Status(c.Query("status"))
	if status != "" && !slices.Contains(statuses, status) {
		q.refuse("status", "queued, sending, running, recovering, completed, failed, cancelled or unknown")
	}
	if q.err != nil {
		return nil, q.err
	}
	turns, err := s.core.Turns.List(turn.Query{
		Status: status, ConversationID: c.Query("conversation_id"), Before: c.Query("after"), Limit: limit + 1,
	})
	reply := list[view.Turn]{Object: "list", Data: []view.Turn{}, HasMore: len(turns) > limit}
	for _, t := range turns[:min(limit, len(turns))] {
		reply.Data = append(reply.Data, view.TurnOf(&t))
	}
	return reply, err
}

func (s *server) sendStatus(c *gin.Context) (any, error) {
	q := query{c: c}
	refresh, limit := q.boolean("refresh"), q.integer("limit", 10, 1, 20)
	if q.err != nil {
		return nil, q.err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), actionWait)
	defer cancel()
	return s.core.Diag.SendStatus(ctx, c.Query("operation_id"), refresh, limit)
}
