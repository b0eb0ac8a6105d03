package api

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/guard"
)

type keyedBody struct {
	RequestKey string `json:"requestKey"`
}

// A task is a turn, so the routes of turns give its answer and cancel it.
func (s *server) agentRoutes(router gin.IRouter) {
	status := s.route(func(c *gin.Context) (any, error) { return s.core.AgentsStatus(c.Param("agent_id")) })
	router.GET("/v1/agents", status)
	router.GET("/v1/agents/:agent_id", status)
	router.POST("/v1/agents", exactRoute(s, func(_ string, spec bridge.AgentSpec) (any, error) { return s.core.CreateAgent(spec) }))
	router.POST("/v1/agents/:agent_id/tasks", exactRoute(s, func(id string, body struct {
		keyedBody
		Message string   `json:"message"`
		Files   []string `json:"files"`
	}) (any, error) {
		return s.core.SendToAgent(bridge.AgentTask{AgentID: id, Message: body.Message, Files: body.Files, RequestKey: body.RequestKey})
	}))
	router.POST("/v1/agents/:agent_id/close", exactRoute(s, func(id string, body keyedBody) (any, error) {
		return s.core.CloseAgent(id, body.RequestKey)
	}))
	router.POST("/v1/agents/:agent_id/reopen", exactRoute(s, func(id string, body keyedBody) (any, error) {
		return s.core.ReopenAgent(id, body.RequestKey)
	}))
	router.GET("/v1/wait", s.route(s.waitForTasks))
}

// exactRoute serves a POST whose body may be left out, but may hold no field
// that Body lacks: a misspelt requestKey would let a repeat send twice.
func exactRoute[Body any](s *server, handle func(agentID string, body Body) (any, error)) gin.HandlerFunc {
	return s.route(func(c *gin.Context) (any, error) {
		raw := json.RawMessage("{}")
		if c.Request.ContentLength != 0 {
			if err := guard.ReadJSON(c.Request, &raw); err != nil {
				return nil, err
			}
		}
		var body Body
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&body); err != nil {
			return nil, bridge.Invalid("", "the body does not fit the route: %.300v", err)
		}
		return handle(c.Param("agent_id"), body)
	})
}

func (s *server) waitForTasks(c *gin.Context) (any, error) {
	q := query{c: c}
	wait, all := q.seconds("wait", 0, bridge.LongestTaskWait), q.boolean("all")
	if q.err != nil {
		return nil, q.err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), wait)
	defer cancel()
	ids := strings.FieldsFunc(strings.Join(c.QueryArray("operation_ids"), ","), func(r rune) bool { return r == ',' })
	return s.core.WaitTasks(ctx, ids, all)
}
