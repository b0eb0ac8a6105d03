package bridge

import (
	"context"

	"chatgpt-web2api/internal/chatgpt"
)

// Models returns the account's model catalogue, which callers must not change.
// During a cooldown an old copy answers, unless fresh is set.
func (b *Bridge) Models(ctx context.Context, fresh bool) (chatgpt.Models, Freshness, error) {
	got, err := cached(ctx, b, source[chatgpt.Models]{
		key: "models", life: longLife,
		next: func(ctx context.Context, _ chatgpt.Models) (chatgpt.Models, bool, error) {
			models, err := read(ctx, b, "list models", SiteRequest{Path: "/models"}, chatgpt.ParseModels)
			return models, false, err
		},
	}, fresh, nil)
	return got.value, got.Freshness, err
}
