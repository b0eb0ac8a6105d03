package api

import (
	"context"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/site"
)

func (s *server) listProjectFiles(ctx context.Context, q *query, window paging.Window) (account.Listing[account.ProjectFile], error) {
	return s.core.Account.ProjectFiles(ctx, q.c.Param("id"), window)
}

func (s *server) projectFile(ctx context.Context, c *gin.Context, fresh bool) (site.File, cache.Freshness, error) {
	return s.core.Account.ProjectFile(ctx, c.Param("id"), c.Param("file"), fresh)
}

func (s *server) createProject(ctx context.Context, _ *gin.Context, body account.ProjectChange) (account.ProjectDetail, error) {
	return s.core.Account.CreateProject(ctx, body)
}

func (s *server) changeProject(ctx context.Context, c *gin.Context, body account.ProjectChange) (account.Changed, error) {
	return s.core.Account.UpdateProject(ctx, c.Param("id"), body)
}

func (s *server) getProject(ctx context.Context, q *query) (any, error) {
	fresh := q.boolean("fresh")
	if q.err != nil {
		return nil, q.err
	}
	return s.core.Account.Project(ctx, q.c.Param("id"), fresh)
}
