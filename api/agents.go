package api

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/agents"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/inbox"
)

// agentHandlers serve web agents and the inbox.
type agentHandlers struct {
	agents *agents.Service
	inbox  *inbox.Inbox
}

type keyedBody struct {
	RequestKey string `json:"requestKey"`
}

type taskBody struct {
	keyedBody
	Message string   `json:"message"`
	Files   []string `json:"files"`
}

func (h *agentHandlers) agentsStatus(c *gin.Context) (any, error) {
	return h.agents.Status(c.Param("agent_id"))
}

func (h *agentHandlers) createAgent(_ string, spec agents.Spec) (any, error) {
	return h.agents.Create(spec)
}

// giveTask starts a turn, so the routes under /v1/turns return its answer and cancel it.
func (h *agentHandlers) giveTask(id string, body taskBody) (any, error) {
	return h.agents.Send(agents.Task{AgentID: id, Message: body.Message, Files: body.Files, RequestKey: body.RequestKey})
}

func (h *agentHandlers) closeAgent(id string, body keyedBody) (any, error) {
	return h.agents.Close(id, body.RequestKey)
}

func (h *agentHandlers) reopenAgent(id string, body keyedBody) (any, error) {
	return h.agents.Reopen(id, body.RequestKey)
}

// exactRoute serves a POST whose body may be left out, but may hold no field
// that Body lacks: a misspelt requestKey would let a repeat send twice.
func exactRoute[Body any](r *replier, handle func(agentID string, body Body) (any, error)) gin.HandlerFunc {
	return r.route(func(c *gin.Context) (any, error) {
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
			return nil, errcode.Invalid("", "the request body is not valid for this route: %.300v", err)
		}
		return handle(c.Param("agent_id"), body)
	})
}

func (h *agentHandlers) waitForTasks(c *gin.Context) (any, error) {
	q := query{c: c}
	wait, all := q.wait(0, agents.LongestTaskWait), q.boolean("all")
	if q.err != nil {
		return nil, q.err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), wait)
	defer cancel()
	ids := strings.FieldsFunc(strings.Join(c.QueryArray("operation_ids"), ","), func(r rune) bool { return r == ',' })
	return h.agents.WaitTasks(ctx, ids, all)
}
