// Package mirrorsync keeps the mirror in step with the site. A Keeper adds what the daemon sees
// anyway, and knows how far the mirror can be relied on. A Syncer reads the rest.
package mirrorsync

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
)

// Daemon is what this package needs to know of the other services.
type Daemon struct {
	// Account is who is signed in, or was last. It is zero if nobody has been.
	Account func() mirror.Account
	// Problem is nil when the browser is ready. It does not start a browser.
	Problem func() *errcode.Error
	// Answering reports whether one of our turns is under way in a conversation.
	Answering func(conversationID string) bool
}

// Keeper writes in the background, in order, so that no turn or read waits for the mirror or fails because of it.
type Keeper struct {
	ctx     context.Context
	store   mirror.Store
	daemon  Daemon
	log     zerolog.Logger
	started time.Time

	mu sync.Mutex
	// written is closed when every write so far is done.
	written chan struct{}
	// What follows is not stored: after a restart, nothing is known to be current.
	synced lastSync
	// behind has the conversations that are known to have changed since their copy was made.
	behind map[string]change
	// unknownChangeAt is the last time that something changed, and we could not tell what.
	unknownChangeAt time.Time
}

type lastSync struct {
	account      mirror.Account
	began, ended time.Time
}

type change struct {
	seenAt time.Time
	// missing means that there is no copy at all.
	missing bool
}

// NewKeeper returns a Keeper. It does nothing while there is no mirror.
func NewKeeper(ctx context.Context, store mirror.Store, daemon Daemon, log zerolog.Logger) *Keeper {
	k := &Keeper{
		// A write that has been asked for is finished at a shutdown too.
		ctx: context.WithoutCancel(ctx), store: store, daemon: daemon, log: log, started: time.Now(),
		written: make(chan struct{}), behind: map[string]change{},
	}
	close(k.written)
	return k
}

// Wait returns when the writes that have been asked for are done, or ctx ends.
func (k *Keeper) Wait(ctx context.Context) {
	k.mu.Lock()
	written := k.written
	k.mu.Unlock()
	select {
	case <-written:
	case <-ctx.Done():
	}
}

// later runs a write after the earlier ones, if there is a mirror.
func (k *Keeper) later(write func(context.Context) error) {
	if !k.store.Exists() {
		return
	}
	done := make(chan struct{})
	k.mu.Lock()
	earlier := k.written
	k.written = done
	k.mu.Unlock()
	go func() {
		defer close(done)
		defer func() {
			if recovered := recover(); recovered != nil {
				k.failed(errcode.FromPanic(k.log, recovered))
			}
		}()
		<-earlier
		k.failed(write(k.ctx))
	}()
}

// laterIfOwn is later for data of the account that is signed in, which the mirror may not belong to.
func (k *Keeper) laterIfOwn(write func(context.Context) error) {
	k.later(func(ctx context.Context) error {
		// The browser is asked only here, because the caller may hold a turn's lock.
		if err := k.store.Claim(ctx, k.daemon.Account(), false); err != nil {
			return err
		}
		return write(ctx)
	})
}

func (k *Keeper) failed(err error) {
	if err != nil && !errors.Is(err, mirror.ErrNone) && !errors.Is(err, mirror.ErrOtherAccount) {
		k.log.Error().Err(err).Msg("the mirror could not be updated")
		k.NoteUnknownChange()
	}
}

// NoteUnknownChange notes that the account may have changed in any way.
func (k *Keeper) NoteUnknownChange() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.unknownChangeAt = time.Now()
}

func (k *Keeper) markBehind(id string, seenAt time.Time, missing bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if seenAt.After(k.behind[id].seenAt) {
		k.behind[id] = change{seenAt, missing}
	}
}

// caughtUp notes that the mirror has a conversation as it was at a time.
func (k *Keeper) caughtUp(id string, at time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if known := k.behind[id]; known.seenAt.After(at) {
		k.behind[id] = change{seenAt: known.seenAt}
	} else {
		delete(k.behind, id)
	}
}
