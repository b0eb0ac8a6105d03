// Package models knows the account's models, their efforts and their allowances,
// and turns a caller's model name into a setting of the page's picker.
package models

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/site"
)

// Options are the user's settings for models.
type Options struct {
	// Aliases map names, in lower case, to models. A * in a name stands for any text.
	Aliases       map[string]string
	DefaultEffort string
}

// Values stores small documents by name.
type Values interface {
	// LoadValue leaves into alone when nothing is stored under the name.
	LoadValue(name string, into any) error
	SaveValue(name string, value any) error
}

// Service answers questions about models.
type Service struct {
	options Options
	site    *site.Client
	cache   *cache.Cache
	values  Values
	log     zerolog.Logger
	picker  pickerState

	patterns      []pattern
	lastCatalogue atomic.Pointer[chatgpt.Models]

	// saveMu keeps saves of the allowances in order. It is taken before mu.
	saveMu sync.Mutex
	mu     sync.Mutex
	// allowances is replaced, never changed in place.
	allowances map[string]Allowance
}

// New returns a Service that starts from the stored allowances.
func New(options Options, client *site.Client, reads *cache.Cache, values Values, log zerolog.Logger) *Service {
	s := &Service{options: options, site: client, cache: reads, values: values, log: log}
	s.patterns = append(patternsOf(options.Aliases), patternsOf(builtInPatterns)...)
	if err := values.LoadValue(allowancesName, &s.allowances); err != nil {
		// The site announces them again with the next answer.
		log.Warn().Err(err).Msg("the stored allowances could not be read")
	}
	return s
}

// catalogue returns the account's model catalogue, which callers must not change.
// During a cooldown an old copy answers, unless fresh is set.
func (s *Service) catalogue(ctx context.Context, fresh bool) (chatgpt.Models, cache.Freshness, error) {
	got, err := cache.Get(ctx, s.cache, cache.Source[chatgpt.Models]{
		Key: "models", TTL: cache.LongTTL,
		Next: func(ctx context.Context, _ chatgpt.Models) (chatgpt.Models, bool, error) {
			models, err := site.Read(ctx, s.site, "list models", site.ListModels(), chatgpt.ParseModels)
			return models, false, err
		},
	}, fresh, nil)
	if err == nil {
		s.lastCatalogue.Store(&got.Value)
	}
	return got.Value, got.Freshness, err
}
