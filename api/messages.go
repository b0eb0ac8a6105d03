package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/api/internal/anthropic"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/view"
)

func (h *answerHandlers) createMessage(c *gin.Context) error {
	var body anthropic.Request
	if err := guard.ReadJSON(c.Request, &body); err != nil {
		return err
	}
	ask, err := body.Ask(c.Request.Header)
	if err != nil {
		return err
	}
	a, err := h.begin(c, ask, nil)
	if err != nil {
		return err
	}
	if !a.Local && body.Hold {
		return writeJSON(c, http.StatusAccepted, view.ReceiptOf(&a.First))
	}
	if a.InputTokens = ask.InputTokens(); body.Stream {
		return h.replyStream(c, a, &anthropic.Stream{Answer: &a.Answer, Request: &body})
	}
	return h.replyWhole(c, a, func() any { return anthropic.NewReply(&a.Answer, &body) })
}

func countTokens(c *gin.Context) (any, error) {
	var body anthropic.Request
	if err := guard.ReadJSON(c.Request, &body); err != nil {
		return nil, err
	}
	return body.CountTokens()
}
