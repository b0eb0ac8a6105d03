package api

import (
	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/guard"
)

func (h *diagHandlers) failedRequests(c *gin.Context) (any, error) {
	return h.diag.FailedRequests(c.Query("function"))
}

func (h *diagHandlers) diagnose(c *gin.Context) (any, error) {
	var checkup diag.Checkup
	if err := guard.ReadJSON(c.Request, &checkup); err != nil {
		return nil, err
	}
	return h.diag.Diagnose(c.Request.Context(), checkup)
}
