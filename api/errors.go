package api

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/api/internal/openai"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/guard"
)

func (r *replier) fail(c *gin.Context, err error) {
	if bad, ok := errors.AsType[*guard.BodyError](err); ok {
		failure := errcode.Invalid("", "%s", bad.Message)
		failure.Code = errcode.Code(bad.Code)
		r.failWith(c, bad.Status, failure)
		return
	}
	failure := errcode.From(err)
	r.failWith(c, openai.Status(failure), failure)
}

func (r *replier) failWith(c *gin.Context, status int, failure *errcode.Error) {
	if failure.Code == errcode.Internal {
		r.log.Error().Err(failure).Str("route", c.FullPath()).Msg("a request failed")
	}
	if seconds := failure.RetryAfter(); seconds > 0 {
		c.Header("Retry-After", strconv.Itoa(seconds))
	}
	if status != http.StatusServiceUnavailable || failure.Code == errcode.BreakerOpen {
		c.Header("X-Should-Retry", "false")
	}
	if err := writeJSON(c, status, openai.NewError(status, failure)); err != nil {
		r.log.Debug().Err(err).Msg("a caller left before its error")
	}
	c.Abort()
}
