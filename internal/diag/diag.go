// Package diag reports on the daemon: its health, its status page, and doctor's checks.
package diag

import (
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/batches"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/pacing"
)

// Browser is what the checks need of the browser.
type Browser interface {
	engine.Browser
	// Survey describes the page in one of the daemon's tabs.
	Survey(ctx context.Context, tabID string) (PageSurvey, error)
	// ReadPicker opens the model picker in a prepared tab, and fails unless it can be read.
	ReadPicker(context.Context, engine.Tab) error
	// FindSelector returns a selector that it has proved on the page, with every send blocked. proved holds
	// others to use meanwhile. With askUser it takes the user's click on the control. It may return ErrUndecided.
	FindSelector(ctx context.Context, control Control, proved map[string]string, askUser bool) (string, error)
	// AddSelectors writes selectors into the override file, and returns the path of the old file's backup, if any.
	AddSelectors(selectors map[string]string) (backup string, err error)
	// FailedRequests returns the latest failures, newest first.
	FailedRequests() []FailedRequest
}

// Journal is what the reports need of the database.
type Journal interface {
	// Warnings describes the unreadable rows that were met so far. It does no I/O.
	Warnings() []string
}

// Options are the settings that the reports show or use.
type Options struct {
	SiteURL                  string
	PageTimeout              time.Duration
	ReadOnly, RequireConfirm bool
}

// Services are the parts that are reported on.
type Services struct {
	Browser Browser
	Journal Journal
	Pacer   *pacing.Pacer
	Site    *site.Client
	Models  *models.Service
	Account *account.Service
	Engine  *engine.Engine
	Turns   *engine.Registry
	Batches *batches.Service
	Log     zerolog.Logger
}

// Service makes the reports.
type Service struct {
	ctx       context.Context
	options   Options
	startedAt time.Time
	browser   Browser
	journal   Journal
	pacer     *pacing.Pacer
	site      *site.Client
	models    *models.Service
	account   *account.Service
	engine    *engine.Engine
	turns     *engine.Registry
	batches   *batches.Service
	log       zerolog.Logger
	// fixing lets one fix at a time change the override file.
	fixing sync.Mutex
}

// New returns a Service. A running checkup ends when ctx does.
func New(ctx context.Context, options Options, with Services) *Service {
	return &Service{
		ctx: ctx, options: options, startedAt: time.Now(), browser: with.Browser, journal: with.Journal, pacer: with.Pacer,
		site: with.Site, models: with.Models, account: with.Account, engine: with.Engine, turns: with.Turns, batches: with.Batches, log: with.Log,
	}
}
