package api

import (
	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/inbox"
)

func (h *agentHandlers) pushEvents(c *gin.Context) (any, error) {
	events, err := inbox.Read(c.Request.Body)
	if err != nil {
		return nil, err
	}
	return h.inbox.Push(events)
}
