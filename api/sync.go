package api

import (
	"context"
	"time"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/mirrorsync"
)

// syncOperations are the routes that bring the mirror up to date.
func (s *server) syncOperations() []operation {
	const waits = "wait:number"
	var status mirrorsync.Status
	syncer := s.core.Sync
	// then acts, and waits for the sync to end.
	then := func(defaultWait time.Duration, act func(*gin.Context) error) gin.HandlerFunc {
		return s.reply.route(func(c *gin.Context) (any, error) {
			q := query{c: c}
			wait := q.wait(defaultWait, maxWait)
			if q.err != nil {
				return nil, q.err
			}
			if err := act(c); err != nil {
				return nil, err
			}
			ctx, cancel := context.WithTimeout(c.Request.Context(), wait)
			defer cancel()
			return syncer.Await(ctx), nil
		})
	}
	start := func(c *gin.Context) error {
		var request mirrorsync.Request
		if c.Request.ContentLength != 0 {
			if err := guard.ReadJSON(c.Request, &request); err != nil {
				return err
			}
		}
		return syncer.Start(c.Request.Context(), request)
	}
	stop := func(*gin.Context) error {
		syncer.Stop()
		return nil
	}
	return []operation{
		{route: "POST /v1/sync", handler: then(0, start), summary: "Bring the mirror up to date, and make it if there is none", query: waits, body: mirrorsync.Request{}, reply: status},
		{route: "GET /v1/sync", handler: then(0, func(*gin.Context) error { return nil }), summary: "Read a sync's progress, or wait for its end", query: waits, reply: status},
		{route: "POST /v1/sync/stop", handler: then(actionWait, stop), summary: "Stop the sync", query: waits, reply: status},
	}
}
