package api

import (
	"context"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/bridge"
)

func (s *server) projectRoutes(router gin.IRouter) {
	router.GET("/v1/projects", listRoute(s, plainList(s.core.Projects)))
	router.GET("/v1/projects/:id", s.accountRoute(s.getProject))
	router.GET("/v1/projects/:id/files", listRoute(s, func(ctx context.Context, q *query, window bridge.Window) (bridge.Listing[bridge.ProjectFile], error) {
		return s.core.ProjectFiles(ctx, q.c.Param("id"), window)
	}))
	router.GET("/v1/projects/:id/files/:file", s.documentRoute(func(ctx context.Context, c *gin.Context, fresh bool) (bridge.SiteFile, bridge.Freshness, error) {
		return s.core.ProjectFile(ctx, c.Param("id"), c.Param("file"), fresh)
	}))
	router.POST("/v1/projects", bodyRoute(s, func(ctx context.Context, _ *gin.Context, body bridge.ProjectChange) (bridge.ProjectDetail, error) {
		return s.core.CreateProject(ctx, body)
	}))
	router.PATCH("/v1/projects/:id", bodyRoute(s, func(ctx context.Context, c *gin.Context, body bridge.ProjectChange) (bridge.Changed, error) {
		return s.core.UpdateProject(ctx, c.Param("id"), body)
	}))
	router.DELETE("/v1/projects/:id", s.deleteRoute(s.core.DeleteProject))
}

func (s *server) getProject(ctx context.Context, q *query) (any, error) {
	fresh := q.boolean("fresh")
	if q.err != nil {
		return nil, q.err
	}
	return s.core.Project(ctx, q.c.Param("id"), fresh)
}
