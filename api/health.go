package api

import (
	"context"
	"os"
	"strconv"

	"github.com/gin-gonic/gin"
	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/statedir"
	"chatgpt-web2api/internal/statuspage"
)

// diagHandlers report on the daemon, and can stop it.
type diagHandlers struct {
	reply *replier
	diag  *diag.Service
	log   zerolog.Logger
	stop  func()
}

func (h *diagHandlers) health(c *gin.Context) (any, error) {
	c.Header(statedir.PIDHeader, strconv.Itoa(os.Getpid()))
	return h.diag.Health(), nil
}

// home serves the status page to a browser, and the health report to any other caller.
func (h *diagHandlers) home(c *gin.Context) {
	c.Header("Vary", "Accept")
	if statuspage.Wanted(c.Request) {
		statuspage.Serve(c.Writer, c.Request)
	} else {
		h.reply.route(h.health)(c)
	}
}

func (h *diagHandlers) overview(*gin.Context) (any, error) { return h.diag.Overview() }

func (h *diagHandlers) clearBreaker(c *gin.Context) (any, error) {
	var body struct {
		Confirmed bool `json:"confirmed"`
	}
	if err := guard.ReadJSON(c.Request, &body); err != nil {
		return nil, err
	}
	return h.diag.ClearBreaker(body.Confirmed)
}

// stopDaemon does what SIGTERM does, which Windows has no way to send.
func (h *diagHandlers) stopDaemon(c *gin.Context) (any, error) {
	if !guard.IsLoopback(c.Request) {
		err := errcode.PermissionDenied.Errorf("you can stop the daemon only from its own machine, through 127.0.0.1")
		err.Next = "Run chatgpt-web2api stop on that machine. If the daemon does not listen on 127.0.0.1, press Ctrl-C or stop its service."
		return nil, err
	}
	health := h.diag.Health()
	h.log.Info().Msg("stopping on request")
	h.stop()
	return gin.H{"pid": os.Getpid(), "unfinished_turns": health.Queued + health.InProgress}, nil
}

func (h *diagHandlers) sendStatus(c *gin.Context) (any, error) {
	q := query{c: c}
	refresh, limit := q.boolean("refresh"), q.integer("limit", 10, 1, 20)
	if q.err != nil {
		return nil, q.err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), actionWait)
	defer cancel()
	return h.diag.SendStatus(ctx, c.Query("operation_id"), refresh, limit)
}
