package api

import (
	"context"

	"chatgpt-web2api/internal/bridge"
)

// The site gives no date for a model, and OpenAI's clients require one.
const modelCreated = 1700000000

type model struct {
	bridge.Offer
	Object  string `json:"object"`
	Created int    `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func modelOf(offer bridge.Offer) model {
	return model{Offer: offer, Object: "model", Created: modelCreated, OwnedBy: "chatgpt-web"}
}

type modelList struct {
	list[model]
	bridge.Freshness
}

func (s *server) getModel(ctx context.Context, q *query) (any, error) {
	offer, err := s.core.Offer(ctx, q.c.Param("id"))
	return modelOf(offer), err
}

func (s *server) listModels(ctx context.Context, q *query) (any, error) {
	fresh := q.boolean("fresh")
	if q.err != nil {
		return nil, q.err
	}
	offers, freshness, err := s.core.Offers(ctx, fresh)
	reply := modelList{list[model]{Object: "list", Data: []model{}}, freshness}
	for _, offer := range offers {
		reply.Data = append(reply.Data, modelOf(offer))
	}
	return reply, err
}
