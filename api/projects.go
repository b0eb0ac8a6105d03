package api

import (
	"context"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/site"
)

func (h *accountHandlers) listProjectFiles(ctx context.Context, q *query, window paging.Window) (account.Listing[account.ProjectFile], error) {
	return h.account.ProjectFiles(ctx, q.c.Param("id"), window)
}

func (h *accountHandlers) projectFile(ctx context.Context, c *gin.Context, fresh bool) (site.File, cache.Freshness, error) {
	return h.account.ProjectFile(ctx, c.Param("id"), c.Param("file"), fresh)
}

func (h *accountHandlers) createProject(ctx context.Context, _ *gin.Context, body account.ProjectChange) (account.ProjectDetail, error) {
	return h.account.CreateProject(ctx, body)
}

func (h *accountHandlers) changeProject(ctx context.Context, c *gin.Context, body account.ProjectChange) (account.Changed, error) {
	return h.account.UpdateProject(ctx, c.Param("id"), body)
}

func (h *accountHandlers) getProject(ctx context.Context, q *query) (any, error) {
	fresh := q.boolean("fresh")
	if q.err != nil {
		return nil, q.err
	}
	return h.account.Project(ctx, q.c.Param("id"), fresh)
}
