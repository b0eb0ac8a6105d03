package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/engine"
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

// turnHandlers read turns and act on them, whichever API started them.
type turnHandlers struct {
	reply  *replier
	engine *engine.Engine
	turns  *engine.Registry
	log    zerolog.Logger
}

func (h *turnHandlers) sendHeld(ctx context.Context, id string) (turn.Turn, error) {
	if err := h.engine.SendHeld(id); err != nil {
		return turn.Turn{}, err
	}
	return h.collect(ctx, id)
}

func (h *turnHandlers) dismiss(_ context.Context, id string) (turn.Turn, error) {
	return h.engine.Dismiss(id)
}

// turnRoute serves an action on one turn that may take up to ?wait= seconds.
// With ?collect=false an answer in the reply does not count as delivered.
func (r *replier) turnRoute(defaultWait time.Duration, act func(context.Context, string) (turn.Turn, error)) gin.HandlerFunc {
	return func(c *gin.Context) {
		q := query{c: c}
		peek := c.Query("collect") != "" && !q.boolean("collect")
		ctx, cancel := context.WithTimeout(c.Request.Context(), q.wait(defaultWait, maxWait))
		defer cancel()
		if q.err != nil {
			r.fail(c, q.err)
			return
		}
		t, err := act(ctx, c.Param("operation_id"))
		if err != nil {
			r.fail(c, err)
			return
		}
		if !peek {
			r.deliver(c, &t, view.TurnOf(&t))
		} else if err := writeJSON(c, http.StatusOK, view.TurnOf(&t)); err != nil {
			r.log.Debug().Err(err).Msg("a caller left before its reply")
		}
	}
}

func (h *turnHandlers) collect(ctx context.Context, operationID string) (turn.Turn, error) {
	subscription, err := h.turns.Subscribe(operationID)
	if err != nil {
		return turn.Turn{}, err
	}
	return subscription.Wait(ctx)
}

var statuses = []turn.Status{
	turn.Queued, turn.Sending, turn.Running, turn.Recovering, turn.Completed, turn.Failed, turn.Cancelled, turn.Unknown,
}

func (h *turnHandlers) listTurns(c *gin.Context) (any, error) {
	q := query{c: c}
	limit := q.integer("limit", 20, 1, 500)
	status := turn.Status(c.Query("status"))
	if status != "" && !slices.Contains(statuses, status) {
		q.refuse("status", "queued, sending, running, recovering, completed, failed, cancelled or unknown")
	}
	if q.err != nil {
		return nil, q.err
	}
	turns, err := h.turns.List(turn.Query{
		Status: status, IDPrefix: c.Query("prefix"), ConversationID: c.Query("conversation_id"), Before: c.Query("after"), Limit: limit + 1,
	})
	reply := list[view.ListedTurn]{Object: "list", Data: []view.ListedTurn{}, HasMore: len(turns) > limit}
	for _, t := range turns[:min(limit, len(turns))] {
		message, err := h.turns.Message(&t)
		if err != nil {
			return nil, err
		}
		reply.Data = append(reply.Data, view.ListedTurnOf(&t, message))
	}
	return reply, err
}
