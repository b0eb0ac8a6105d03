package api

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"mime"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/site"
)

// accountWait is how long a read or a change may wait for the pace, unless ?wait= says otherwise.
const accountWait = 2 * time.Minute

// page is OpenAI's envelope for a listing, with its offset and age.
type page[T any] struct {
	Object string `json:"object"`
	Data   []T    `json:"data"`
	paging.Position
	Source string `json:"source,omitempty" jsonschema:"For conversations: backend or mirror"`
}

// accountHandlers serve conversations, projects, GPTs and memories.
type accountHandlers struct {
	account      *account.Service
	memoryWriter *account.MemoryWriter
}

type memoryBody struct {
	Content     string `json:"content"`
	OperationID string `json:"operation_id"`
}

func (h *accountHandlers) createMemory(ctx context.Context, c *gin.Context, body memoryBody) (account.Remembered, error) {
	return h.memoryWriter.Create(ctx, body.Content, cmp.Or(c.GetHeader("Idempotency-Key"), body.OperationID))
}

// withinWait runs a handler that may take up to ?wait= seconds.
func withinWait[T any](c *gin.Context, handle func(context.Context, *query) (T, error)) (result T, err error) {
	q := &query{c: c}
	ctx, cancel := context.WithTimeout(c.Request.Context(), q.wait(accountWait, maxWait))
	defer cancel()
	if q.err != nil {
		return result, q.err
	}
	return handle(ctx, q)
}

func (r *replier) accountRoute(handle func(context.Context, *query) (any, error)) gin.HandlerFunc {
	return r.route(func(c *gin.Context) (any, error) { return withinWait(c, handle) })
}

// lister gives a window of the list that a request names.
type lister[T any] func(context.Context, *query, paging.Window) (account.Listing[T], error)

func plainList[T any](list func(context.Context, paging.Window) (account.Listing[T], error)) lister[T] {
	return func(ctx context.Context, _ *query, window paging.Window) (account.Listing[T], error) {
		return list(ctx, window)
	}
}

func listRoute[T any](r *replier, list lister[T]) gin.HandlerFunc {
	return r.accountRoute(func(ctx context.Context, q *query) (any, error) {
		window := paging.Window{Offset: q.count("offset", 0), Limit: q.count("limit", 1), Fresh: q.boolean("fresh")}
		if q.err != nil {
			return nil, q.err
		}
		listing, err := list(ctx, q, window)
		return page[T]{"list", listing.Items, listing.Position, listing.Source}, err
	})
}

// count is 0 when the parameter is absent.
func (q *query) count(name string, lowest int) int { return q.integer(name, 0, lowest, math.MaxInt32) }

func bodyRoute[In, Out any](r *replier, handle func(context.Context, *gin.Context, In) (Out, error)) gin.HandlerFunc {
	return r.accountRoute(func(ctx context.Context, q *query) (any, error) {
		var body In
		if err := guard.ReadJSON(q.c.Request, &body); err != nil {
			return nil, err
		}
		return handle(ctx, q.c, body)
	})
}

func (r *replier) deleteRoute(remove func(context.Context, string) (account.Changed, error)) gin.HandlerFunc {
	return r.accountRoute(func(ctx context.Context, q *query) (any, error) { return remove(ctx, q.c.Param("id")) })
}

// documentRoute serves bytes from the account, as a download that no browser will run.
func (r *replier) documentRoute(load func(ctx context.Context, c *gin.Context, fresh bool) (site.File, cache.Freshness, error)) gin.HandlerFunc {
	return func(c *gin.Context) {
		file, err := withinWait(c, func(ctx context.Context, q *query) (site.File, error) {
			fresh := q.boolean("fresh")
			if q.err != nil {
				return site.File{}, q.err
			}
			file, freshness, err := load(ctx, c, fresh)
			if err == nil {
				c.Header("Age", strconv.Itoa(int(freshness.AgeSeconds)))
			}
			return file, err
		})
		if err != nil {
			r.fail(c, err)
			return
		}
		c.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
		c.Header("X-Content-Type-Options", "nosniff")
		c.Data(http.StatusOK, downloadType(file.MimeType, bytes.NewReader(file.Data)), file.Data)
	}
}
