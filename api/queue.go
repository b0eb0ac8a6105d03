package api

import (
	"context"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/batches"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/view"
)

// queueOperations are the routes that act on the queue as a whole.
func (s *server) queueOperations() []operation {
	var queue view.Queue
	r, h := s.reply, &queueHandlers{engine: s.core.Engine, turns: s.core.Turns, batches: s.core.Batches}
	return []operation{
		{route: "GET /v1/queue", handler: valueRoute(r, h.describe), summary: "See whether the queue is paused, and how long it is", reply: queue},
		{route: "POST /v1/queue/pause", handler: r.route(h.setPaused(true)), summary: "Send nothing more until the queue is resumed", reply: queue},
		{route: "POST /v1/queue/resume", handler: r.route(h.setPaused(false)), summary: "Resume the queue", reply: queue},
		{route: "POST /v1/turns/cancel", handler: r.route(h.cancelAll), summary: "Cancel every unfinished turn and batch", query: "wait:number", reply: view.Cancellation{}},
	}
}

type queueHandlers struct {
	engine  *engine.Engine
	turns   *engine.Registry
	batches *batches.Service
}

func (h *queueHandlers) describe() view.Queue {
	queue := view.Queue{Paused: h.engine.Paused()}
	queue.Queued, queue.InProgress = h.turns.Counts()
	return queue
}

func (h *queueHandlers) setPaused(paused bool) func(*gin.Context) (any, error) {
	return func(*gin.Context) (any, error) {
		err := h.engine.SetPaused(paused)
		return h.describe(), err
	}
}

func (h *queueHandlers) cancelAll(c *gin.Context) (any, error) {
	q := query{c: c}
	ctx, cancel := context.WithTimeout(c.Request.Context(), q.wait(actionWait, maxWait))
	defer cancel()
	if q.err != nil {
		return nil, q.err
	}
	turns, err := h.batches.CancelAll(ctx)
	return view.CancellationOf(turns), err
}
