package api

import (
	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/guard"
)

func (s *server) failedRequests(c *gin.Context) (any, error) {
	return s.core.Diag.FailedRequests(c.Query("function"))
}

func (s *server) diagnose(c *gin.Context) (any, error) {
	var checkup diag.Checkup
	if err := guard.ReadJSON(c.Request, &checkup); err != nil {
		return nil, err
	}
	return s.core.Diag.Diagnose(c.Request.Context(), checkup)
}
