// Package browser controls the site in the user's own Chrome: the connection,
// a background tab for each conversation, a utility tab for reads, and the
// send gate. It never closes the browser, takes the focus, or touches a tab
// that it did not open.
//
// To follow a turn, read lease.go, then steps.go and the steps that it runs
// (open.go, mode.go, model.go, text.go, send.go), then gate.go and traffic.go.
package browser

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/pacing"
)

// Browser keeps itself attached and signed in, and implements bridge.Browser.
type Browser struct {
	env        *environment
	supervisor *supervisor
	pool       *pool
	utility    *utility
	spare      *spareKeeper

	stop    context.CancelCauseFunc
	workers sync.WaitGroup
}

// environment is what all tabs share. Each part that changes has its own lock.
type environment struct {
	config  config.Config
	journal bridge.Journal
	pacer   *pacing.Pacer
	log     zerolog.Logger
	kit     *page.Kit

	redesign   redesign
	failures   failureLog
	readPauses readPauses
	learned    learned
	sleep      sleepWatch
	userChoice userChoice
	// owner is whose credentials the page last used.
	owner atomic.Pointer[mirror.Account]

	// upkeepWanted asks the spareKeeper to look at the tabs.
	upkeepWanted chan struct{}
	// markUnhealthy stops new work until the supervisor has found that all is well.
	markUnhealthy func(*errcode.Error)
}

func newEnvironment(cfg config.Config, log zerolog.Logger) (*environment, error) {
	kit, err := page.Load(cfg.StateDir)
	return &environment{config: cfg, log: log, kit: kit, upkeepWanted: make(chan struct{}, 1), markUnhealthy: func(*errcode.Error) {}}, err
}

func (env *environment) paths() *page.Paths { return &env.kit.Data().Paths }

func (env *environment) waits() *page.Waits { return &env.kit.Data().Waits }

func (env *environment) classify(address string) page.Call {
	return env.paths().Classify(env.config.SiteURL, address)
}

// Start returns at once, and attaches in the background.
func Start(cfg config.Config, journal bridge.Journal, pacer *pacing.Pacer, log zerolog.Logger) (*Browser, error) {
	env, err := newEnvironment(cfg, log)
	if err != nil {
		return nil, err
	}
	env.journal, env.pacer = journal, pacer
	if err := errors.Join(env.userChoice.load(journal), env.redesign.load(journal)); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(context.Background())
	b := &Browser{env: env, pool: newPool(env), stop: stop}
	b.utility = &utility{env: env, pool: b.pool}
	b.supervisor = newSupervisor(ctx, env, b.pool, b.utility)
	b.spare = newSpareKeeper(env, b.pool, b.supervisor)
	env.markUnhealthy = b.supervisor.markUnhealthy
	b.workers.Go(b.supervisor.run)
	b.workers.Go(func() { b.spare.run(ctx) })
	b.workers.Go(func() { env.sleep.run(ctx) })
	return b, nil
}

// Close detaches. The browser and its tabs stay for the next start.
func (b *Browser) Close() {
	b.stop(errcode.ShuttingDown.Errorf("the daemon is shutting down"))
	b.workers.Wait()
	if conn, _ := b.supervisor.connection(); conn != nil {
		conn.close()
	}
}

// Ready implements bridge.Browser.
func (b *Browser) Ready(ctx context.Context) error { return b.supervisor.ready(ctx) }

// Status implements bridge.Browser.
func (b *Browser) Status() engine.BrowserStatus {
	status := b.supervisor.status()
	status.Tabs, status.Warnings = b.pool.status(), b.env.readPauses.warnings()
	if owner := b.env.owner.Load(); owner != nil {
		status.Account = *owner
	}
	return status
}

// Lease implements bridge.Browser.
func (b *Browser) Lease(ctx context.Context, place engine.Destination) (engine.Tab, error) {
	if err := b.pool.leases.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	entry, err := b.takeTab(place)
	if err != nil {
		b.pool.leases.Release(1)
		return nil, err
	}
	return newLease(b.pool, b.spare, entry, place), nil
}

func (b *Browser) takeTab(place engine.Destination) (*poolEntry, error) {
	// The wait for a tab may have been long, and a limit may have come meanwhile.
	if err := b.env.pacer.Check(pacing.Send); err != nil {
		return nil, err
	}
	conn, problem := b.supervisor.connection()
	if problem != nil {
		return nil, problem
	}
	if entry := b.pool.take(place); entry != nil {
		return entry, nil
	}
	return b.pool.open(conn, place.ConversationID)
}

// Locate implements bridge.Browser.
func (b *Browser) Locate(tabID string) string { return b.pool.locate(tabID) }

// Free implements bridge.Browser.
func (b *Browser) Free(conversationID string) { b.pool.free(conversationID) }

// SetLastMessage implements bridge.Browser.
func (b *Browser) SetLastMessage(conversationID, lastMessageID string) {
	if t := b.pool.findTab(func(e *poolEntry) bool { return e.conversationID == conversationID }); t != nil {
		t.with(func(doc *document) { doc.lastMessageID = lastMessageID })
	}
}

// Fetch implements bridge.Browser.
func (b *Browser) Fetch(ctx context.Context, request site.Request) (site.Response, error) {
	return b.utility.fetch(ctx, b.supervisor.ready, request)
}

func signal(wanted chan struct{}) {
	select {
	case wanted <- struct{}{}:
	default:
	}
}

// withNext gives an error a next step of its own.
func withNext(err *errcode.Error, next string) *errcode.Error {
	err.Next = next
	return err
}
