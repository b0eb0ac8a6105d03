// Package enginetest runs the daemon's core without a browser: a scripted fake
// stands in for the browser and the site, and the journal can fail any write.
// Nothing in it sleeps for real, so it can run inside testing/synctest.
package enginetest

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/mirror/mirrordb"
	"chatgpt-web2api/internal/store"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/pacing"
)

// Rig is a core with its fakes. The site and the state folder outlive restarts.
type Rig struct {
	*bridge.Bridge
	// Config is read at each start.
	Config  config.Config
	Site    *Site
	Browser *Browser
	// Driver is the browser that the core gets at each start. It is Browser by default.
	Driver  bridge.Browser
	Journal *Journal
	Pacer   *pacing.Pacer

	t        testing.TB
	statuses statusLog
}

// Start starts a core with the default settings and no pace, after adjust has
// changed them. The core stops when the test ends.
func Start(t testing.TB, adjust ...func(*config.Config)) *Rig {
	r := New(t, adjust...)
	r.Restart()
	return r
}

// New is Start, but leaves the core stopped until Restart.
func New(t testing.TB, adjust ...func(*config.Config)) *Rig {
	r := &Rig{t: t, Config: config.Default(), Site: NewSite(), statuses: statusLog{byID: map[string][]turn.Status{}}}
	r.Config.StateDir, r.Config.PaceSend, r.Config.PaceRead = t.TempDir(), 0, 0
	for _, change := range adjust {
		change(&r.Config)
	}
	r.Browser = NewBrowser(r.Site)
	r.Driver = r.Browser
	t.Cleanup(r.Stop)
	return r
}

// Restart stops the core if it is running, and starts it with a journal that works.
func (r *Rig) Restart() {
	r.t.Helper()
	r.Stop()
	db, err := store.Open(r.Config.StateDir)
	r.check(err)
	r.Journal = &Journal{Store: db, statuses: &r.statuses}
	r.Pacer, err = pacing.New(bridge.PacingOptions(r.Config), r.Journal)
	r.check(err)
	r.Bridge, err = bridge.Start(r.Config, r.Journal, mirrordb.In(r.Config.StateDir), r.Driver, r.Pacer, zerolog.Nop())
	r.check(err)
}

// Stop shuts the core down in order.
func (r *Rig) Stop() {
	if r.Bridge != nil {
		r.Close()
		r.Bridge = nil
	}
	r.Browser.Wait()
	if r.Journal != nil {
		r.check(r.Journal.Close())
		r.Journal = nil
	}
}

// Crash stops the core as a kill would: nothing more is stored.
func (r *Rig) Crash() {
	r.Journal.Fail(Always)
	r.Stop()
}

// Submit submits a request, and fails the test if it is refused.
func (r *Rig) Submit(request turn.Request) turn.Turn {
	r.t.Helper()
	submitted, err := r.Engine.Submit(request)
	r.check(err)
	return submitted
}

// Wait waits for a turn as a caller does, for up to a day.
func (r *Rig) Wait(operationID string) (turn.Turn, error) {
	subscription, err := r.Turns.Subscribe(operationID)
	if err != nil {
		return turn.Turn{}, err
	}
	ctx, cancel := context.WithTimeout(r.t.Context(), 24*time.Hour)
	defer cancel()
	return subscription.Wait(ctx)
}

// Ask submits a request and returns its turn once that has ended, well or not.
func (r *Rig) Ask(request turn.Request) turn.Turn {
	r.t.Helper()
	ended, err := r.Wait(r.Submit(request).OperationID)
	r.check(err)
	return ended
}

// Stored returns a turn as the database has it.
func (r *Rig) Stored(operationID string) turn.Turn {
	r.t.Helper()
	found, err := r.Journal.Turns(turn.Query{OperationID: operationID})
	r.check(err)
	if len(found) == 0 {
		r.t.Fatalf("the turn %s is not stored", operationID)
	}
	return found[0]
}

// Statuses returns the statuses that were stored for a turn, in order.
func (r *Rig) Statuses(operationID string) []turn.Status {
	r.statuses.mu.Lock()
	defer r.statuses.mu.Unlock()
	return slices.Clone(r.statuses.byID[operationID])
}

func (r *Rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
