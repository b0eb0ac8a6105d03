package api

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"
	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// replier writes the replies and errors of every handler. It tells the engine
// whether an answer reached its caller.
type replier struct {
	engine *engine.Engine
	log    zerolog.Logger
}

// route adapts a handler that returns its reply.
func (r *replier) route(handle func(*gin.Context) (any, error)) gin.HandlerFunc {
	return func(c *gin.Context) {
		reply, err := handle(c)
		if err != nil {
			r.fail(c, err)
		} else if carrier, ok := reply.(view.Carrier); ok && carrier.Carried() != nil {
			r.deliver(c, carrier.Carried(), reply)
		} else if err := writeJSON(c, http.StatusOK, reply); err != nil {
			r.log.Debug().Err(err).Msg("a caller left before its reply")
		}
	}
}

// valueRoute serves a value that needs no input and cannot fail.
func valueRoute[T any](r *replier, get func() T) gin.HandlerFunc {
	return r.route(func(*gin.Context) (any, error) { return get(), nil })
}

// deliver sends a reply that holds the turn's answer, if it has one.
func (r *replier) deliver(c *gin.Context, t *turn.Turn, reply any) {
	r.delivering(c, t, func() error { return writeJSON(c, http.StatusOK, reply) })
}

// delivering runs the write that completes a reply, and records whether the
// answer reached the caller: one that did not is replayed to a repeat.
func (r *replier) delivering(c *gin.Context, t *turn.Turn, write func() error) {
	if c.Request.Context().Err() != nil {
		return
	}
	end := r.engine.BeginDelivery(t)
	err := write()
	end(err == nil)
	r.noteUndelivered(t, err)
}

func (r *replier) noteUndelivered(t *turn.Turn, err error) {
	if err != nil {
		r.log.Debug().Err(err).Str("operation_id", t.OperationID).Msg("a caller left before its answer")
	}
}

// writeJSON sends a whole body at once, and reports whether it went out.
func writeJSON(c *gin.Context, status int, reply any) error {
	body, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	if !c.Writer.Written() {
		c.Header("Content-Type", "application/json")
		c.Header("Content-Length", strconv.Itoa(len(body)+1))
		c.Status(status)
	}
	return send(c, append(body, '\n'))
}

func send(c *gin.Context, data []byte) error {
	if _, err := c.Writer.Write(data); err != nil {
		return err
	}
	// gin's own Flush hides the error.
	return http.NewResponseController(unwrap(c)).Flush()
}

func unwrap(c *gin.Context) http.ResponseWriter {
	return c.Writer.(interface{ Unwrap() http.ResponseWriter }).Unwrap()
}
