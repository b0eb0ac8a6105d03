// Package bridge starts, connects and closes the services of the daemon's core.
// They know nothing of HTTP, MCP or CDP, so every rule is the same on every transport.
package bridge

import (
	"context"
	"os"
	"runtime"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/agents"
	"chatgpt-web2api/internal/batches"
	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/history"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirrorsync"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/pacing"
)

// Journal is everything that the services need of the database.
type Journal interface {
	engine.Journal
	history.Journal
	agents.Journal
	batches.Journal
	diag.Journal
}

// Browser is everything that the services need of the browser.
type Browser interface {
	engine.Browser
	site.Browser
	agents.Browser
	diag.Browser
}

// Bridge holds the running services.
type Bridge struct {
	// Engine starts and changes turns, and Turns reads them and waits for them.
	Engine       *engine.Engine
	Turns        *engine.Registry
	History      *history.Matcher
	Account      *account.Service
	MemoryWriter *account.MemoryWriter
	Models       *models.Service
	Files        *files.Store
	LocalFiles   *files.Local
	Agents       *agents.Service
	Batches      *batches.Service
	Diag         *diag.Service
	Sync         *mirrorsync.Syncer

	mirror *mirrorsync.Keeper
	reads  *cache.Cache
	stop   context.CancelCauseFunc
}

// Start starts the services, and resumes the turns that the journal shows as unfinished.
func Start(cfg config.Config, journal Journal, copies mirror.Store, browser Browser, pacer *pacing.Pacer, log zerolog.Logger) (_ *Bridge, err error) {
	linkKey, err := files.LoadLinkKey(cfg.StateDir)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(context.Background())
	b := &Bridge{stop: stop}
	client := site.New(browser, pacer, log)
	b.reads = cache.New(ctx, func() string { return browser.Status().User }, log)
	b.Files = files.NewStore(files.Options{StateDir: cfg.StateDir, Host: cfg.Host, Port: cfg.Port, ReadOnly: cfg.ReadOnly, LinkKey: linkKey}, log)
	b.LocalFiles = &files.Local{
		Roots: cfg.FileRoots, Private: []string{cfg.StateDir, cfg.UserDataDir},
		Protected: files.SettingsFolders(runtime.GOOS), Temp: os.TempDir(),
	}
	b.Models = models.New(models.Options{Aliases: cfg.ModelAliases, DefaultEffort: cfg.DefaultEffort}, client, b.reads, journal, log)
	b.Turns = engine.NewRegistry(ctx, journal, b.Files, log)
	b.mirror = mirrorsync.NewKeeper(ctx, copies, mirrorsync.Daemon{
		Account:   func() mirror.Account { return browser.Status().Account },
		Problem:   func() *errcode.Error { return browser.Status().Problem },
		Answering: b.isAnswering,
	}, log)
	client.OnConversation = b.mirror.NoteRead
	b.Account = account.New(ctx, account.Options{
		ReadOnly: cfg.ReadOnly, EnableWrite: cfg.EnableWrite, EnableDestructive: cfg.EnableDestructive,
	}, client, b.reads, b.mirror)
	b.History = history.New(journal, b.Turns, log)
	b.Engine, err = engine.Start(ctx, engineOptions(cfg), engine.Services{
		Turns: b.Turns, Browser: browser, Pacer: pacer, Site: client,
		Models: b.Models, Files: b.Files, Account: b.Account, History: b.History, Log: log,
	})
	if err != nil {
		stop(err)
		return nil, err
	}
	b.Sync = mirrorsync.StartSyncer(ctx, b.mirror, client, cfg.SyncInterval)
	b.Batches, err = batches.New(ctx, batches.Services{Journal: journal, Engine: b.Engine, Turns: b.Turns, Files: b.Files, Log: log})
	if err != nil {
		b.Close()
		return nil, err
	}
	b.MemoryWriter = account.NewMemoryWriter(b.Account, b.Engine, b.Turns)
	b.Diag = diag.New(ctx, diag.Options{
		SiteURL: cfg.SiteURL, PageTimeout: cfg.PageTimeout, ReadOnly: cfg.ReadOnly, RequireConfirm: cfg.RequireConfirm,
	}, diag.Services{
		Browser: browser, Journal: journal, Pacer: pacer, Site: client,
		Models: b.Models, Account: b.Account, Engine: b.Engine, Turns: b.Turns, Batches: b.Batches, Log: log,
	})
	b.Agents = agents.New(agents.Options{Enabled: cfg.EnableAgents, ReadOnly: cfg.ReadOnly, MaxAgents: cfg.MaxAgents},
		journal, browser, b.Engine, b.Turns, b.Diag.Health)
	return b, nil
}

func (b *Bridge) isAnswering(conversationID string) bool {
	return len(b.Turns.Unfinished(func(t *turn.Turn) bool { return t.ConversationID == conversationID && t.Status != turn.Queued })) > 0
}

// PacingOptions returns the settings for the Pacer that Start takes.
func PacingOptions(cfg config.Config) pacing.Options {
	return pacing.Options{
		SendInterval: cfg.PaceSend, ReadInterval: cfg.PaceRead, Cooldown: cfg.PaceCooldown,
		NarrowReadLimits: cfg.ReadLimitScope == config.ScopeReads, SendsPerHour: cfg.SendBudgetHour, SendsPerDay: cfg.SendBudgetDay,
	}
}

func engineOptions(cfg config.Config) engine.Options {
	return engine.Options{
		ReadOnly: cfg.ReadOnly, RequireConfirm: cfg.RequireConfirm, MaxQueue: cfg.MaxQueue, MaxTabs: cfg.MaxTabs, BatchSendsPerHour: cfg.BatchSendsPerHour,
		PageTimeout: cfg.PageTimeout, StallAfter: cfg.StallAfter, EnforceGate: cfg.SendGate != config.GateWarn,
		DefaultModel: cfg.DefaultModel, DefaultEffort: cfg.DefaultEffort, DefaultProject: cfg.DefaultProjectID, ModelFallbacks: cfg.ModelFallbacks,
		Rotate: cfg.Rotate, RotateAfterTurns: cfg.RotateAfterTurns, Retention: cfg.TurnRetention,
	}
}

// Close ends every wait and returns when the work has stopped. Unfinished
// turns stay in the journal for the next start.
func (b *Bridge) Close() {
	b.stop(errcode.ShuttingDown.Errorf("the daemon is shutting down"))
	b.Batches.Wait()
	b.Engine.Wait()
	b.reads.Wait()
	b.Sync.Close()
	b.mirror.Wait(context.Background())
}
