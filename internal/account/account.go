// Package account reads and changes what the ChatGPT account holds:
// conversations, projects, GPTs and memories.
package account

import (
	"context"

	"golang.org/x/sync/semaphore"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/mirrorsync"
	"chatgpt-web2api/internal/site"
)

// Options say which changes are allowed.
type Options struct {
	ReadOnly, EnableWrite, EnableDestructive bool
}

// Service reads the account through the cache, and keeps the cache in step with its changes.
type Service struct {
	ctx     context.Context
	options Options
	site    *site.Client
	cache   *cache.Cache
	mirror  *mirrorsync.Keeper
	// fromMirror reads what mirror writes.
	fromMirror mirrorReader
	// projectEdit lets one update of a project run at a time.
	projectEdit *semaphore.Weighted
}

// New returns a Service. A change that has begun runs until ctx ends, even if its caller leaves.
func New(ctx context.Context, options Options, client *site.Client, reads *cache.Cache, keeper *mirrorsync.Keeper) *Service {
	return &Service{
		ctx: ctx, options: options, site: client, cache: reads,
		mirror: keeper, fromMirror: mirrorReader{ctx, keeper}, projectEdit: semaphore.NewWeighted(1),
	}
}
