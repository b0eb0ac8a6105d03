package api

import (
	"errors"
	"net/http"
	"regexp"
	"strconv"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/api/internal/anthropic"
	"chatgpt-web2api/api/internal/openai"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/guard"
)

var (
	anthropicRoute = regexp.MustCompile(`^/v1/messages(/|$)`)
	openAIRoute    = regexp.MustCompile(`^(/v1)?/(chat|responses|images)(/|$)`)
)

// errorBody gives a failure the form that the route's clients read.
func errorBody(r *http.Request, status int, failure *errcode.Error) any {
	switch {
	case anthropicRoute.MatchString(r.URL.Path):
		return anthropic.NewError(status, failure)
	case openAIRoute.MatchString(r.URL.Path):
		return openai.NewError(status, failure)
	}
	return openai.NewPlainError(status, failure)
}

// refusalBody is for the guard, whose own form is OpenAI's.
func refusalBody(r *http.Request, status int, code, message string) any {
	if !anthropicRoute.MatchString(r.URL.Path) {
		return nil
	}
	return anthropic.NewError(status, &errcode.Error{Code: errcode.Code(code), Message: message, Sent: errcode.SentNo})
}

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
	if err := writeJSON(c, status, errorBody(c.Request, status, failure)); err != nil {
		r.log.Debug().Err(err).Msg("a caller left before its error")
	}
	c.Abort()
}
