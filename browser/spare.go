package browser

import (
	"context"
	"errors"
	"sync"
	"time"

	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/pacing"
)

// The next spare waits for an answer's end, but no longer than this: an answer can take hours.
const spareAfterSend = 10 * time.Second

// spareKeeper does the work between turns. It closes surplus tabs, keeps a new chat
// loaded for the next turn, and puts back what a turn changed of the user's.
type spareKeeper struct {
	env        *environment
	pool       *pool
	supervisor *supervisor
	draft      keptDraft
	sendMade   chan struct{}
	warming    sync.WaitGroup
}

func newSpareKeeper(env *environment, pool *pool, supervisor *supervisor) *spareKeeper {
	return &spareKeeper{
		env: env, pool: pool, supervisor: supervisor,
		draft: keptDraft{journal: env.journal}, sendMade: make(chan struct{}, 1),
	}
}

func (k *spareKeeper) run(ctx context.Context) {
	defer k.warming.Wait()
	var spareDue <-chan time.Time
	for {
		select {
		case <-k.env.upkeepWanted:
		case <-k.sendMade:
			spareDue = time.After(spareAfterSend)
		case <-spareDue:
			if k.pool.findTab(func(e *poolEntry) bool { return e.tab.gate.currentSend() != nil }) != nil {
				k.pool.wantSpare()
			}
		case <-ctx.Done():
			return
		}
		if err := k.keepUp(ctx); err != nil && ctx.Err() == nil {
			k.env.log.Warn().Err(err).Msg("the spare tab could not be made ready")
		}
	}
}

func (k *spareKeeper) keepUp(ctx context.Context) error {
	conn, problem := k.supervisor.connection()
	if conn == nil {
		return nil
	}
	k.pool.detachForeign(conn, problem == nil)
	limit := k.env.config.MaxTabs
	if k.pool.findTab(isSpare) == nil {
		// One surplus tab may wait to become the next spare.
		limit++
	}
	k.evictSurplus(false, limit)
	k.evictSurplus(true, k.env.config.MaxTabs)
	if problem != nil || k.env.config.ReadOnly || k.env.pacer.Check(pacing.Send) != nil {
		return nil
	}
	return errors.Join(k.pool.cookies.removeEnded(k.pool.utilityTab()), k.restoreUserState(ctx), k.warmIfWanted(ctx, conn))
}

func (k *spareKeeper) evictSurplus(temporary bool, limit int) {
	for e := k.pool.takeSurplus(temporary, limit); e != nil; e = k.pool.takeSurplus(temporary, limit) {
		k.pool.evict(e)
	}
}

// vacantTab prefers a surplus tab to a new one, because its process has run the site before and is quicker.
func (k *spareKeeper) vacantTab(conn *connection) (*poolEntry, error) {
	if e := k.pool.takeSurplus(false, k.env.config.MaxTabs); e != nil && k.pool.isReusable(e) {
		return e, nil
	}
	return k.pool.open(conn, "")
}

// warmIfWanted loads a new chat ahead of need, since the real page takes seconds to
// mount. A turn can take the tab as soon as it has loaded, and goes on from there.
// The spare is loaded once for each use, and never while nobody calls.
func (k *spareKeeper) warmIfWanted(ctx context.Context, conn *connection) error {
	if !k.pool.takeSpareRequest() {
		return nil
	}
	e, err := k.vacantTab(conn)
	if err != nil {
		return err
	}
	c := newComposer(e.tab, engine.Destination{}, k.pool.cookies)
	if err := c.load(ctx); err != nil {
		e.tab.close()
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	if !k.pool.offerAsSpare(e, func() { cancel(); <-done }) {
		cancel()
	}
	k.warming.Go(func() {
		defer close(done)
		defer cancel()
		// The turn that takes the tab meets the same obstacle, and reports it.
		if err := c.drive(ctx, c.openPage); err != nil && ctx.Err() == nil {
			k.env.log.Debug().Err(err).Msg("the spare tab has no editor")
		}
	})
	return nil
}

// inNewChat runs work in a new chat that has just been loaded, which therefore
// shows the account as it is now. The tab is the spare afterwards.
func (k *spareKeeper) inNewChat(ctx context.Context, work func(context.Context, *composer) error) (err error) {
	conn, problem := k.supervisor.connection()
	if problem != nil {
		return problem
	}
	e := k.pool.take(engine.Destination{})
	if e == nil || !k.pool.isReusable(e) {
		if e, err = k.vacantTab(conn); err != nil {
			return err
		}
	}
	k.pool.reserveAsSpare(e)
	defer k.pool.offerAsSpare(e, nil)
	c := newComposer(e.tab, engine.Destination{}, k.pool.cookies)
	if err := c.load(ctx); err != nil {
		e.tab.close()
		return err
	}
	return c.drive(ctx, func(ctx context.Context) error {
		if err := c.openPage(ctx); err != nil {
			return err
		}
		return work(ctx, c)
	})
}

// restoreUserState puts back the user's draft and their choice of model, if a turn has displaced either.
func (k *spareKeeper) restoreUserState(ctx context.Context) error {
	draft, err := k.draft.text()
	if err == nil && draft != "" {
		err = k.inNewChat(ctx, func(ctx context.Context, c *composer) error { return c.tab.run(ctx, nil, "writeDraft", draft) })
		if err == nil {
			err = k.draft.keep("")
		}
	}
	// A turn that is about to send would only change the picker again.
	choice := &k.env.userChoice
	if !choice.isDisplaced() || choice.waitingTurns.Load() > 0 {
		return err
	}
	unlock, lockErr := choice.lockPicker(ctx)
	if lockErr != nil {
		return errors.Join(err, lockErr)
	}
	defer unlock()
	return errors.Join(err, k.inNewChat(ctx, func(ctx context.Context, c *composer) error {
		if err := c.chooseMode(ctx); err != nil {
			return err
		}
		if err := c.showUserChoice(ctx); err != nil {
			return err
		}
		return choice.noteRestored()
	}))
}

// readUserChoice returns what a new chat's picker shows now.
func (k *spareKeeper) readUserChoice(ctx context.Context) (position pickerPosition, err error) {
	err = k.inNewChat(ctx, func(ctx context.Context, c *composer) error {
		if err := c.chooseMode(ctx); err != nil {
			return err
		}
		return c.inPicker(ctx, "read the model picker", func(ctx context.Context, m *menu) (err error) {
			position, err = m.position(ctx)
			return err
		})
	})
	return position, err
}
