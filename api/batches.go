package api

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/api/internal/openai"
	"chatgpt-web2api/internal/batches"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/guard"
)

// batchOperations are the routes of OpenAI's Batch API, and our two additions.
func (s *server) batchOperations() []operation {
	var batch openai.Batch
	r, h := s.reply, &batchHandlers{batches: s.core.Batches, files: s.core.Files}
	return []operation{
		{route: "POST /v1/batches", handler: r.route(h.create), summary: "Queue every request in an uploaded file", body: openai.BatchRequest{}, reply: batch},
		{route: "GET /v1/batches", handler: r.route(h.list), summary: "List batches, newest first", query: "limit:integer after", reply: batchList{}},
		{route: "GET /v1/batches/{batch_id}", handler: r.route(h.act(h.batches.Get)), summary: "Read a batch", reply: batch},
		{route: "POST /v1/batches/{batch_id}/cancel", handler: r.route(h.act(h.batches.Cancel)), summary: "Cancel a batch's queued items", reply: batch},
		{route: "POST /v1/batches/{batch_id}/retry", handler: r.route(h.act(h.batches.Retry)), summary: "Queue an ended batch's unsent items again", reply: batch},
		{route: "GET /v1/batches/{batch_id}/results", handler: r.route(h.results), summary: "Read a batch's results as they come", query: "limit:integer after:integer", reply: batchResults{}},
	}
}

type batchHandlers struct {
	batches *batches.Service
	files   *files.Store
}

type batchList struct {
	list[openai.Batch]
	FirstID string `json:"first_id,omitempty"`
	LastID  string `json:"last_id,omitempty"`
}

type batchResults struct {
	list[json.RawMessage]
	// After is the value of ?after= that gets the results that follow.
	After int `json:"after"`
	// Batch is read before the results. So if it has ended, and has_more is false, no more will come.
	Batch openai.Batch `json:"batch"`
}

func (h *batchHandlers) describe(b batches.Batch) openai.Batch {
	return openai.NewBatch(&b, h.batches.Progress(&b))
}

func (h *batchHandlers) act(action func(id string) (batches.Batch, error)) func(*gin.Context) (any, error) {
	return func(c *gin.Context) (any, error) {
		b, err := action(c.Param("batch_id"))
		if err != nil {
			return nil, err
		}
		return h.describe(b), nil
	}
}

func (h *batchHandlers) create(c *gin.Context) (any, error) {
	var body openai.BatchRequest
	if err := guard.ReadJSON(c.Request, &body); err != nil {
		return nil, err
	}
	request, err := body.Parse()
	if err != nil {
		return nil, err
	}
	request.Key = cmp.Or(c.GetHeader("Idempotency-Key"), request.Key)
	request.Retry = dialogue.IsSDKRetry(c.Request.Header)
	b, err := h.batches.Create(request, func() (string, []batches.Item, error) { return h.readInput(&request) })
	if err != nil {
		return nil, err
	}
	return h.describe(b), nil
}

func (h *batchHandlers) readInput(request *batches.Request) (name string, _ []batches.Item, _ error) {
	kept, content, err := h.files.Open(request.InputFileID)
	if err != nil {
		return "", nil, err
	}
	defer content.Close()
	if kept.Size > batches.MaxBytes {
		return "", nil, errcode.Invalid("input_file_id", "a batch's file may have up to %d MiB; split it", batches.MaxBytes>>20)
	}
	items, err := readItems(content, request.Endpoint)
	return kept.Name, items, err
}

func (h *batchHandlers) list(c *gin.Context) (any, error) {
	q := query{c: c}
	limit := q.integer("limit", 20, 1, 100)
	if q.err != nil {
		return nil, q.err
	}
	found, err := h.batches.List(batches.Query{Before: c.Query("after"), Limit: limit + 1})
	reply := batchList{list: list[openai.Batch]{Object: "list", Data: []openai.Batch{}, HasMore: len(found) > limit}}
	for _, b := range found[:min(limit, len(found))] {
		reply.Data, reply.FirstID, reply.LastID = append(reply.Data, h.describe(b)), found[0].ID, b.ID
	}
	return reply, err
}

func (h *batchHandlers) results(c *gin.Context) (any, error) {
	q := query{c: c}
	after, limit := q.integer("after", 0, 0, math.MaxInt32), q.integer("limit", 100, 1, 1000)
	if q.err != nil {
		return nil, q.err
	}
	b, err := h.batches.Get(c.Param("batch_id"))
	if err != nil {
		return nil, err
	}
	items, err := h.batches.Results(b.ID, after, limit+1)
	reply := batchResults{list[json.RawMessage]{Object: "list", Data: []json.RawMessage{}, HasMore: len(items) > limit}, after, h.describe(b)}
	for _, item := range items[:min(limit, len(items))] {
		reply.Data, reply.After = append(reply.Data, item.Result), item.Finished
	}
	return reply, err
}
