package api

import (
	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/inbox"
)

func (s *server) inboxRoutes(router gin.IRouter) {
	router.POST("/v1/inbox/events", s.route(func(c *gin.Context) (any, error) {
		events, err := inbox.Read(c.Request.Body)
		if err != nil {
			return nil, err
		}
		return s.inbox.Push(events)
	}))
}
