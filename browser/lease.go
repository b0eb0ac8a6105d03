package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/pacing"
)

// lease is one turn's use of a tab, and implements engine.Tab.
type lease struct {
	env   *environment
	pool  *pool
	spare *spareKeeper
	entry *poolEntry
	tab   *tab
	c     *composer

	// freeSlot gives the lease's place among max_tabs to another turn.
	freeSlot func()
	// stopWaiting is called once the turn no longer needs the picker as it set it.
	stopWaiting func()
	// committed: the turn is stored as sending.
	committed bool
	// cookiesBefore is set for the first turn of a temporary chat.
	cookiesBefore *[]*proto.NetworkCookie
}

func newLease(pool *pool, spare *spareKeeper, entry *poolEntry, place engine.Destination) *lease {
	l := &lease{
		env: pool.env, pool: pool, spare: spare, entry: entry, tab: entry.tab, c: newComposer(entry.tab, place, pool.cookies),
		freeSlot: sync.OnceFunc(func() { pool.leases.Release(1) }), stopWaiting: func() {},
	}
	shelfLife := newChatShelfLife
	if place.ConversationID != "" {
		shelfLife = conversationShelfLife
	}
	// Round(0) drops the monotonic clock, which stops while the machine sleeps.
	if time.Since(pool.read(entry).idleSince.Round(0)) > shelfLife {
		l.tab.outdate()
	}
	l.tab.traffic.sockets.listenFor(place.ConversationID, false)
	return l
}

// ID implements engine.Tab.
func (l *lease) ID() string { return l.tab.id() }

// Prepare implements engine.Tab. The prompt is normally typed only in Send: while it is in the
// composer the site saves it as the user's draft, and the user could send it. Files take too long
// to upload for that, and a held prompt is meant to be seen.
func (l *lease) Prepare(ctx context.Context, draft engine.Draft) error {
	c := l.c
	c.draft, c.failure = draft, nil
	c.model = modelSearch{readUserChoice: l.spare.readUserChoice, byAddress: c.canReload() && l.env.learned.recall(modelGoal(draft.Choice)) == byAddress}
	l.stopWaiting()
	if waiting := &l.env.userChoice.waitingTurns; draft.Choice.Name != "" && !draft.Options.Hold {
		waiting.Add(1)
		l.stopWaiting = sync.OnceFunc(func() { waiting.Add(-1) })
	}
	// A request from an earlier press could be taken for this turn's.
	for _, pending := range l.tab.gate.pendingPrompts() {
		if pending.matches(draft.Text) {
			l.tab.outdate()
		}
	}
	return l.report(c.drive(ctx, func(ctx context.Context) error {
		if err := l.setUpPage(ctx); err != nil || !draft.Options.Hold && len(draft.Uploads) == 0 {
			return err
		}
		return c.writePrompt(ctx)
	}))
}

// setUpPage runs the steps that come before the text.
func (l *lease) setUpPage(ctx context.Context) error {
	c := l.c
	if l.tab.document().userSentOurs {
		return withNext(errcode.DraftInComposer.Errorf("you added to the waiting prompt and sent it as your own message, so it was not sent again"),
			"Read the answer in the browser.")
	}
	if c.query() != l.tab.document().query && c.model.addressSlug(c.draft.Choice) != "" {
		// The address can change the account's choice too.
		if err := l.withPicker(ctx, func() error { return l.env.userChoice.beforeChange(ctx, c, nil) }); err != nil {
			return err
		}
	}
	for _, step := range []func(context.Context) error{c.openPage, c.proveTemporary, c.chooseMode} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	c.passOnWarnings()
	if !c.usesPicker() {
		return nil
	}
	return l.withPicker(ctx, func() error { return c.chooseModel(ctx) })
}

func (l *lease) withPicker(ctx context.Context, work func() error) error {
	unlock, err := l.env.userChoice.lockPicker(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return work()
}

// Send implements engine.Tab.
func (l *lease) Send(ctx context.Context, sink engine.TrafficSink, commit func(lastPromptID string) error) error {
	c := l.c
	defer l.stopWaiting()
	if err := c.checkAfterGap(ctx); err != nil {
		return err
	}
	p := &presser{c: c, sink: sink}
	err := l.report(c.drive(ctx, func(ctx context.Context) error {
		for _, step := range []func(context.Context) error{l.setUpPage, c.writePrompt} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		if !l.committed {
			if err := l.beforeFirstPress(); err != nil {
				return err
			}
			if err := commit(c.snap.LastPromptID); err != nil {
				return err
			}
			l.committed = true
		}
		return p.send(ctx)
	}))
	if !l.committed {
		return err
	}
	signal(l.spare.sendMade)
	if err == nil {
		l.afterSend()
		return nil
	}
	if errors.Is(err, engine.ErrPageChanged) {
		err = withNext(errcode.SendIgnored.Errorf("the page kept changing just as Send was to be pressed"), runDoctor)
	}
	if !p.mayBePending() && !errors.Is(err, engine.ErrSendUnseen) {
		return fmt.Errorf("%w: %w", engine.ErrNotClicked, err)
	}
	return err
}

// beforeFirstPress stores what must outlive the page.
func (l *lease) beforeFirstPress() error {
	c := l.c
	if c.place.ConversationID != "" {
		return nil
	}
	if c.draft.Options.Temporary {
		cookies, err := listTemporaryCookies(l.tab)
		if err != nil {
			return asTabLost(err)
		}
		l.cookiesBefore = &cookies
	}
	if c.text.setAside != "" && !c.text.stored {
		return l.spare.draft.keep(c.text.setAside)
	}
	return nil
}

// afterSend gives the user their saved draft and their choice of model back, without waiting for the answer.
func (l *lease) afterSend() {
	l.c.model.rememberMethod(l.c)
	l.tab.with(func(doc *document) { doc.lastMessageID = "" })
	ctx, cancel := context.WithTimeout(l.tab.ctx, callTimeout)
	defer cancel()
	if err := l.tab.run(ctx, nil, "restoreSavedDrafts"); err != nil {
		l.env.log.Debug().Err(err).Msg("the site's saved drafts were not put back")
	}
	l.stopWaiting()
	signal(l.env.upkeepWanted)
}

// report passes on what an error means for all work, and returns the error for the caller.
func (l *lease) report(err error) error {
	switch {
	case errors.Is(err, errChallenge) || errors.Is(err, errAccountWarning):
		// The tab stays as it is, and all work stops, until the user has dealt with it.
		l.pool.setParked(l.entry, true)
		l.env.markUnhealthy(errcode.From(err))
	case errors.Is(err, errSignedOut):
		l.tab.outdate()
		l.env.markUnhealthy(errSignedOut)
	case errors.Is(err, errLimitDialog):
		// The dialog stays until somebody closes it, and is one limit however long that takes.
		var storeErr error
		if !l.tab.document().limitReported {
			l.tab.with(func(doc *document) { doc.limitReported = true })
			storeErr = l.env.pacer.Limited(pacing.Send, 0)
		}
		limited := errcode.From(err)
		limited.RetryAt = l.env.pacer.Status().CooldownUntil
		return errors.Join(limited, storeErr)
	case errors.Is(err, errTemporaryGone):
		l.pool.evict(l.entry)
	case errors.Is(err, errPageTimeout):
		l.tab.outdate()
		return withNext(errcode.PageUnusable.Errorf("the page did not respond in %s", l.env.config.PageTimeout), runDoctor)
	}
	if _, broken := errors.AsType[*controlError](err); broken {
		return withNext(errcode.PageUnusable.Errorf("%v", err), runDoctor)
	}
	return err
}

// Interruption implements engine.Tab.
func (l *lease) Interruption(ctx context.Context) error {
	const busyPage = 3 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, busyPage, errPageTimeout)
	defer cancel()
	snapshot, err := l.tab.inspect(ctx)
	if err != nil {
		return errors.Join(err, l.tab.conn.checkAlive())
	}
	if err := cmp.Or(accountObstacle(l.tab, snapshot), conversationObstacle(l.env.kit, snapshot)); err != nil {
		return l.report(err)
	}
	// A request that the gate blocked shows as a failure too, and says nothing of the one that went out.
	if text, failed := l.env.kit.Find(snapshot, page.FailedTurn); failed && !l.tab.document().blockedRepeat {
		return errcode.TurnFailed.Errorf("the site shows an error in place of the answer: %s", text)
	}
	return nil
}

// Stop implements engine.Tab.
func (l *lease) Stop(ctx context.Context, promptID string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, errPageTimeout)
	defer cancel()
	deadline := time.Now().Add(time.Second)
	return l.tab.await(ctx, func(snapshot *page.Snapshot) (stopped bool, err error) {
		ours := snapshot.Generating && snapshot.LastPromptID == promptID
		if ours {
			stopped, err = l.tab.clickFound(ctx, "locate", "stop")
		}
		switch {
		case stopped || err != nil || time.Now().Before(deadline):
			return stopped, err
		case ours:
			return false, errors.New("the page's Stop button is covered or moving")
		}
		return false, errors.New("the page is not answering our prompt")
	})
}

// Discard implements engine.Tab.
func (l *lease) Discard(ctx context.Context) error {
	l.c.traceOutline()
	err := l.c.text.giveBack(ctx, l.c)
	if l.pool.read(l.entry).parked {
		// The user must read this page, so it stays. The gate goes on blocking the prompt.
		l.tab.gate.notePending(prompt{l.c.draft.Text, true})
		return err
	}
	if err != nil {
		l.env.log.Debug().Err(err).Msg("our text may be left in a composer")
	}
	// The page goes while the gate still stands, because closing a tab lets a held request go.
	err = l.tab.navigate(ctx, "about:blank")
	l.tab.close()
	return err
}

// Release implements engine.Tab.
func (l *lease) Release(conversationID string, current bool) {
	c, t := l.c, l.tab
	l.stopWaiting()
	sent := t.gate.currentSend() != nil
	if sent && !current {
		c.traceOutline()
	}
	if err := c.text.giveBack(t.ctx, c); err != nil {
		l.env.log.Debug().Err(err).Msg("our text may be left in a composer")
		current = false
	}
	t.traffic.sockets.listenFor(conversationID, sent)
	t.gate.send.Store(nil)
	if err := t.gate.holdAll(false); err != nil && !t.gone() {
		l.env.log.Debug().Err(err).Msg("the gate still holds every request of an idle tab")
	}
	t.with(func(doc *document) {
		doc.outdated = doc.outdated || !current
		doc.userSent, doc.userSentOurs = doc.userSent && !sent, false
	})
	if l.cookiesBefore != nil && !t.gone() {
		if err := l.pool.cookies.noteNew(t, *l.cookiesBefore); err != nil {
			l.env.log.Warn().Err(err).Msg("a temporary chat's cookie was not recorded")
		}
	}
	// A tab that never got the site's page, or that the site sent to its sign-in, is of no use to anybody.
	if doc := t.document(); doc.blank || doc.foreign && !doc.loadedAt.IsZero() {
		t.close()
	}
	if !sent && c.place == (engine.Destination{}) {
		l.pool.offerAsSpare(l.entry, nil)
	} else {
		l.pool.giveBack(l.entry, conversationID, conversationID != "" && (c.place.TabID != "" || c.draft.Options.Temporary))
	}
	l.freeSlot()
	l.pool.wantSpare()
}
