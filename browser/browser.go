// Package browser works the site in the person's own Chrome: the connection,
// a background tab for each conversation, a utility tab for reads, and the
// send gate. It never closes the browser, takes the focus, or touches a tab
// that it did not open.
package browser

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/pacing"
)

// Browser keeps itself attached and signed in, and implements bridge.Browser.
type Browser struct {
	config  config.Config
	journal bridge.Journal
	pacer   *pacing.Pacer
	log     zerolog.Logger
	kit     *page.Kit

	guesses  guesses
	failures failureLog
	choice   accountChoice
	// hasSwitch: the last plain new chat had a Chat/Work switch.
	hasSwitch atomic.Bool

	ctx                                 context.Context
	stop                                context.CancelCauseFunc
	workers                             sync.WaitGroup
	leases                              *semaphore.Weighted
	checkWanted, upkeepWanted, sendMade chan struct{}
	saving                              sync.Mutex
	// launchedAt belongs to the supervisor.
	launchedAt time.Time

	mu      sync.Mutex
	conn    *connection
	running bool
	// problem is nil exactly when work may go on. doubts counts the times
	// that it was set from outside a check.
	problem *bridge.Error
	doubts  int
	user    string
	// nextCheck closes when the next check to begin has ended, and
	// thisCheck when the one under way has.
	nextCheck, thisCheck chan struct{}
	// Somebody waits for the browser, which is what justifies launching one.
	demanded    bool
	spareWanted bool
	utility     *tab
	tabs        []*tab
}

// Start returns at once, and attaches in the background.
func Start(cfg config.Config, journal bridge.Journal, pacer *pacing.Pacer, log zerolog.Logger) (*Browser, error) {
	kit, err := page.Load(cfg.StateDir)
	if err != nil {
		return nil, err
	}
	b := &Browser{
		config: cfg, journal: journal, pacer: pacer, log: log, kit: kit,
		leases:      semaphore.NewWeighted(int64(cfg.MaxTabs)),
		checkWanted: make(chan struct{}, 1), upkeepWanted: make(chan struct{}, 1), sendMade: make(chan struct{}, 1),
		problem: errAttaching, nextCheck: make(chan struct{}), demanded: true,
	}
	b.ctx, b.stop = context.WithCancelCause(context.Background())
	b.workers.Go(b.supervise)
	b.workers.Go(b.keepUp)
	return b, nil
}

// Close detaches. The browser and its tabs stay for the next start.
func (b *Browser) Close() {
	b.stop(bridge.CodeShuttingDown.Errorf("the daemon is shutting down"))
	b.workers.Wait()
	if b.conn != nil {
		b.conn.close()
	}
}

// Ready implements bridge.Browser.
func (b *Browser) Ready(ctx context.Context) error {
	b.mu.Lock()
	checks := []chan struct{}{b.thisCheck, b.nextCheck}
	ready := b.currentProblem() == nil
	b.demanded = b.demanded || !ready
	b.mu.Unlock()
	if ready {
		return nil
	}
	b.requestCheck()
	var problem *bridge.Error
	for _, check := range checks {
		if check == nil {
			continue
		}
		select {
		case <-check:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-b.ctx.Done():
			return context.Cause(b.ctx)
		}
		if problem = b.Status().Problem; problem == nil {
			return nil
		}
	}
	return problem
}

// currentProblem needs the lock.
func (b *Browser) currentProblem() *bridge.Error {
	if b.problem == nil && b.conn.ctx.Err() != nil {
		return errDisconnected
	}
	return b.problem
}

// Status implements bridge.Browser.
func (b *Browser) Status() bridge.BrowserStatus {
	b.mu.Lock()
	defer b.mu.Unlock()
	status := bridge.BrowserStatus{
		Running: b.running, Attached: b.conn != nil && b.conn.ctx.Err() == nil,
		Problem: b.currentProblem(), User: b.user,
	}
	if b.utility != nil && b.utility.ctx.Err() == nil {
		status.Tabs = append(status.Tabs, bridge.TabStatus{Role: "utility"})
	}
	for _, t := range b.tabs {
		role := "conversation"
		if t.spare {
			role = "spare"
		}
		if t.ctx.Err() == nil {
			status.Tabs = append(status.Tabs, bridge.TabStatus{Role: role, ConversationID: t.conversationID, Busy: t.busy})
		}
	}
	return status
}

// suspect stops new work until a check has shown that all is well.
func (b *Browser) suspect(problem *bridge.Error) {
	b.mu.Lock()
	if b.problem == nil {
		b.problem = problem
		b.doubts++
	}
	b.mu.Unlock()
	b.requestCheck()
}

// doubt has the sign-in checked after a refusal that puts it in question.
func (b *Browser) doubt(failure *chatgpt.Failure) {
	if failure.Kind == chatgpt.FailSignedOut || failure.Kind == chatgpt.FailChallenge {
		b.suspect(bridge.AsError(withoutWords(failure)))
	}
}

// park leaves a tab untouched, and stops all work, until the person has dealt with it.
func (b *Browser) park(t *tab, problem *bridge.Error) {
	b.mu.Lock()
	t.parked = true
	b.mu.Unlock()
	b.suspect(problem)
}

// checkAlive gives up a connection whose browser has stopped answering.
func (b *Browser) checkAlive(c *connection) {
	if err := c.ask(proto.BrowserGetVersion{}, nil); err != nil {
		b.log.Debug().Err(err).Msg("the browser does not answer")
	}
}

func (b *Browser) requestCheck() { signal(b.checkWanted) }

func signal(wanted chan struct{}) {
	select {
	case wanted <- struct{}{}:
	default:
	}
}
