package mirrorsync

import (
	"context"
	"errors"
	"slices"
	"time"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/mirror"
)

// The mirror counts as current for this long after a sync.
const currentFor = cache.LongTTL

// View is the mirror, and how far it can be relied on at one moment.
type View struct {
	mirror.Store
	// AsOf is the time up to which it has the account's chats. It is zero if none is known.
	AsOf time.Time
	// Partial means that it is known to lack chats.
	Partial bool
	// Current means that its lists can stand for the site's.
	Current bool

	keeper *Keeper
	synced bool
}

// View returns nil unless there is a mirror that can be read, and that is not another account's.
func (k *Keeper) View(ctx context.Context) *View {
	if !k.store.Exists() {
		return nil
	}
	k.Wait(ctx)
	account := k.daemon.Account()
	owners, err := k.store.Accounts(ctx)
	var coverage mirror.Coverage
	if err == nil {
		coverage, err = k.store.Coverage(ctx)
	}
	if err != nil {
		k.Report(err)
		return nil
	}
	if len(owners) > 0 && !slices.ContainsFunc(owners, account.MayBe) {
		return nil
	}
	v := &View{Store: k.store, AsOf: coverage.AsOf(), Partial: coverage.Partial || coverage.AsOf().IsZero(), keeper: k}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, known := range k.behind {
		v.Partial = v.Partial || known.missing
	}
	// The stored time differs if the mirror has been made anew since.
	last := k.synced
	v.synced = last.account == account && last.began.Equal(coverage.SyncedAt) && last.began.After(k.unknownChangeAt) && isWithin(last.ended, currentFor)
	v.Current = v.synced && !v.Partial && len(k.behind) == 0 && len(owners) <= 1
	return v
}

// isWithin goes by the wall clock, because the other one stops while the machine sleeps.
func isWithin(at time.Time, age time.Duration) bool {
	since := time.Since(at.Round(0))
	return since >= 0 && since < age
}

// Report logs a failure to read the mirror, after which the caller asks the site.
func (k *Keeper) Report(err error) {
	for _, usual := range []error{nil, mirror.ErrNone, mirror.ErrNotHeld, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, usual) {
			return
		}
	}
	k.log.Error().Err(err).Msg("the mirror could not be read")
}

// Copy is a conversation from the mirror.
type Copy struct {
	mirror.Conversation
	// AsOf is the last time that the copy is known to have matched the site.
	AsOf time.Time
	// Behind means that the site is known to have more. Current means that it can be taken to have no more.
	Behind, Current bool
}

// Copy returns mirror.ErrNotHeld for an unknown id.
func (v *View) Copy(ctx context.Context, id string) (Copy, error) {
	k := v.keeper
	answering := k.daemon.Answering(id)
	// A turn that has just ended is on its way into the mirror.
	k.Wait(ctx)
	held, err := v.Get(ctx, id)
	if err != nil {
		return Copy{}, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	_, behind := k.behind[id]
	c := Copy{Conversation: held, Behind: behind || answering || isRunning(held), AsOf: latest(held.Checked, held.Updated)}
	if !c.Behind && !v.Partial {
		c.AsOf = latest(c.AsOf, v.AsOf)
	}
	checked := isWithin(held.Checked, cache.ShortTTL) && held.Checked.After(latest(k.started, k.unknownChangeAt))
	c.Current = !c.Behind && (v.synced || checked)
	return c, nil
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
