package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/api/internal/openai"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/view"
)

// answerRoute adapts a handler that writes its own reply, unless it fails.
func (r *replier) answerRoute(handle func(*gin.Context) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		if err := handle(c); err != nil && c.Request.Context().Err() == nil {
			r.fail(c, err)
		}
	}
}

func (h *answerHandlers) chatCompletions(c *gin.Context) error {
	var body openai.ChatRequest
	if err := guard.ReadJSON(c.Request, &body); err != nil {
		return err
	}
	ask, err := body.Ask()
	if err != nil {
		return err
	}
	a, err := h.begin(c, ask, nil)
	if err != nil {
		return err
	}
	if !a.Local && (body.Hold || body.Wait != nil && !*body.Wait) {
		return writeJSON(c, http.StatusAccepted, view.ReceiptOf(&a.First))
	}
	// Counted while the site works, so that it delays neither the send nor the answer.
	if !body.Stream || body.StreamOptions.IncludeUsage {
		a.InputTokens = ask.InputTokens()
	}
	if body.Stream {
		return h.replyStream(c, a, openai.ChatStream{Answer: &a.Answer, IncludeUsage: body.StreamOptions.IncludeUsage, UserAgent: c.Request.UserAgent()})
	}
	return h.replyWhole(c, a, func() any { return openai.NewCompletion(&a.Answer) })
}
