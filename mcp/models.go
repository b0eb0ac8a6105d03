package mcp

import (
	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/models"
)

type modelsResult struct {
	Models []models.Info `json:"models"`
	cache.Freshness
}

func (s *Server) addModelTools() {
	add(s, tool[reading, modelsResult]{
		name: "list_models", title: "List models", effect: reads, bounds: waitBounds,
		description: "List the models that this account offers, for chat_completion's model argument, with their efforts and what is locked or used up.",
		handle: func(c *call, in reading) (modelsResult, error) {
			ctx, cancel := c.within(in.TimeoutSeconds)
			defer cancel()
			offers, freshness, err := s.core.Models.List(ctx, in.Fresh)
			return modelsResult{offers, freshness}, err
		},
	})
}
