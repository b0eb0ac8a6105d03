package api

import (
	"context"
	"encoding/json"
	"errors"
	"math"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/api/internal/openai"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/turn"
)

func (h *answerHandlers) createResponse(c *gin.Context) error {
	var body openai.ResponseRequest
	if err := guard.ReadJSON(c.Request, &body); err != nil {
		return err
	}
	ask, err := body.Ask(h.recall)
	if err != nil {
		return err
	}
	spec := openai.ResponseSpec{Contract: ask.Contract, Echo: body.Echo(), Warnings: ask.Warnings}
	var kept []byte
	if spec.Echo.Store {
		spec.InputTokens = ask.InputTokens()
		if kept, err = json.Marshal(spec); err != nil {
			return err
		}
	}
	a, err := h.begin(c, ask, kept)
	if err != nil {
		return err
	}
	if a.InputTokens = spec.InputTokens; !spec.Echo.Store {
		a.InputTokens = ask.InputTokens()
	}
	switch {
	case body.Stream:
		return h.replyStream(c, a, &openai.ResponseStream{Answer: &a.Answer, Echo: spec.Echo})
	case spec.Echo.Background:
		return h.showResponse(c, a, spec.Echo)
	}
	return h.replyWhole(c, a, func() any { return openai.NewResponse(&a.Answer, spec.Echo, nil) })
}

// reopen follows a stored response from its start.
func (h *answerHandlers) reopen(operationID string) (*answering, openai.Echo, error) {
	kept, err := h.history.ResponseSpec(operationID)
	if errors.Is(err, turn.ErrNotFound) {
		err = openai.NoResponse(operationID)
	}
	if err != nil {
		return nil, openai.Echo{}, err
	}
	return h.followSpec(operationID, kept)
}

// followSpec follows a turn from its start, by the openai.ResponseSpec that was stored for it.
func (h *answerHandlers) followSpec(operationID string, kept []byte) (*answering, openai.Echo, error) {
	var spec openai.ResponseSpec
	err := json.Unmarshal(kept, &spec)
	if err == nil {
		_, err = spec.Contract.Compile()
	}
	if err != nil {
		return nil, spec.Echo, err
	}
	a, err := h.follow(operationID, &spec.Contract)
	if err == nil {
		a.InputTokens, a.Warnings = spec.InputTokens, spec.Warnings
	}
	return a, spec.Echo, err
}

// recall is an openai.Recall. It sends nothing.
func (h *answerHandlers) recall(operationID string) (*dialogue.Answer, error) {
	a, _, err := h.reopen(operationID)
	if err != nil {
		return nil, err
	}
	a.mayRepair = false
	return &a.Answer, a.refresh()
}

func (h *answerHandlers) responseAt(c *gin.Context) (*answering, openai.Echo, error) {
	operationID, err := openai.OperationOf(c.Param("response_id"))
	if err != nil {
		return nil, openai.Echo{}, err
	}
	c.Header("X-Operation-ID", operationID)
	return h.reopen(operationID)
}

func (h *answerHandlers) getResponse(c *gin.Context) error {
	q := query{c: c}
	after := q.integer("starting_after", -1, -1, math.MaxInt32-1)
	asked := struct {
		Stream bool `json:"stream"`
	}{q.boolean("stream")}
	// The Go SDK puts stream in a body, even of a GET.
	if q.err == nil && c.Request.ContentLength != 0 {
		q.err = guard.ReadJSON(c.Request, &asked)
	}
	if q.err != nil {
		return q.err
	}
	a, echo, err := h.responseAt(c)
	switch {
	case err != nil:
		return err
	case !asked.Stream:
		return h.showResponse(c, a, echo)
	case after >= 0 && !echo.Background:
		return errcode.Invalid("starting_after", "only a background response can be resumed; leave out starting_after to stream this one from its start")
	}
	return h.replyStream(c, a, &openai.ResponseStream{Answer: &a.Answer, Echo: echo, Skip: after + 1})
}

func (h *answerHandlers) cancelResponse(c *gin.Context) error {
	a, echo, err := h.responseAt(c)
	if err != nil {
		return err
	}
	a.mayRepair = false
	ctx, cancel := context.WithTimeout(c.Request.Context(), actionWait)
	defer cancel()
	t, err := h.turns.Final(a.First.OperationID)
	if err == nil {
		_, err = h.engine.Cancel(ctx, t.OperationID)
	}
	if err != nil {
		return err
	}
	return h.showResponse(c, a, echo)
}

// showResponse replies with a response as it is now. If the response failed, the failure is in the body.
func (h *answerHandlers) showResponse(c *gin.Context, a *answering, echo openai.Echo) error {
	var failure *errcode.Error
	if err := a.refresh(); err != nil {
		// These are this call's failures: the response may yet complete.
		if failure = errcode.From(err); failure.Code == errcode.ShuttingDown || failure.OperationID == "" {
			return err
		}
	}
	h.replyNow(c, a, openai.NewResponse(&a.Answer, echo, failure))
	return nil
}
