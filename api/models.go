package api

import (
	"context"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/turn"
)

// The site gives no date for a model, and OpenAI's clients require one.
const modelCreated = 1700000000

type model struct {
	models.Info
	Object  string `json:"object"`
	Created int    `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func modelOf(info models.Info) model {
	return model{Info: info, Object: "model", Created: modelCreated, OwnedBy: "chatgpt-web"}
}

// localModel is listed so that a client can be set to use it for its side requests.
var localModel = models.Info{ID: turn.LocalModel, Title: "Titles and tags made by the daemon, without a send", Status: models.Available}

type modelList struct {
	list[model]
	cache.Freshness
}

type modelHandlers struct{ models *models.Service }

func (h *modelHandlers) getModel(ctx context.Context, q *query) (any, error) {
	if local, err := h.models.IsLocal(ctx, q.c.Param("id")); local || err != nil {
		return modelOf(localModel), err
	}
	info, err := h.models.Get(ctx, q.c.Param("id"))
	return modelOf(info), err
}

func (h *modelHandlers) listModels(ctx context.Context, q *query) (any, error) {
	fresh := q.boolean("fresh")
	if q.err != nil {
		return nil, q.err
	}
	infos, freshness, err := h.models.List(ctx, fresh)
	reply := modelList{list[model]{Object: "list", Data: []model{}}, freshness}
	for _, info := range append(infos, localModel) {
		reply.Data = append(reply.Data, modelOf(info))
	}
	return reply, err
}
