package api

import (
	"context"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/bridge"
)

func (s *server) listProjectFiles(ctx context.Context, q *query, window bridge.Window) (bridge.Listing[bridge.ProjectFile], error) {
	return s.core.ProjectFiles(ctx, q.c.Param("id"), window)
}

func (s *server) projectFile(ctx context.Context, c *gin.Context, fresh bool) (bridge.SiteFile, bridge.Freshness, error) {
	return s.core.ProjectFile(ctx, c.Param("id"), c.Param("file"), fresh)
}

func (s *server) createProject(ctx context.Context, _ *gin.Context, body bridge.ProjectChange) (bridge.ProjectDetail, error) {
	return s.core.CreateProject(ctx, body)
}

func (s *server) changeProject(ctx context.Context, c *gin.Context, body bridge.ProjectChange) (bridge.Changed, error) {
	return s.core.UpdateProject(ctx, c.Param("id"), body)
}

func (s *server) getProject(ctx context.Context, q *query) (any, error) {
	fresh := q.boolean("fresh")
	if q.err != nil {
		return nil, q.err
	}
	return s.core.Project(ctx, q.c.Param("id"), fresh)
}
