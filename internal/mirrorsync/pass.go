package mirrorsync

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/sleep"
)

const (
	// lookAgainAfter is for obstacles that can be checked without a request, and retryPause for the others.
	lookAgainAfter = 250 * time.Millisecond
	retryPause     = 10 * time.Second
	maxTries       = 3
	// When this many new chats in a row cannot be read, the fault is not theirs.
	maxFailuresInARow = 5
)

// progress is what one sync leaves for the next. Each account has its own.
type progress struct {
	// Marks has a time for each list, by the site's clock. Every chat in the list that was last
	// updated by then is held or pending.
	Marks map[string]time.Time `json:"marks"`
	// Imported is the mark of a list that has none yet.
	Imported time.Time `json:"imported,omitzero"`
	// Pending has the chats that are still to be read, with their time in the list.
	Pending map[string]time.Time `json:"pending"`
	// Failing has the pending chats whose last read failed.
	Failing map[string]bool `json:"failing"`
	// Unlisted has the chats that the site still has, but leaves out of its lists.
	Unlisted map[string]bool `json:"unlisted"`
	// OwnsImport is set once the site has listed an imported chat. Until then, the import may be of another workspace.
	OwnsImport bool `json:"owns_import,omitempty"`
}

// pass lists what has changed, and then reads it.
type pass struct {
	*Syncer
	progress
	store   mirror.Store
	full    bool
	account mirror.Account
	began   time.Time
	// listed has the chats that this pass saw in a list.
	listed map[string]chatgpt.ConversationSummary
	// reached has how far back each list was read. It is zero for one that was read to its end.
	reached map[string]time.Time
	// incomplete is set when a list or a chat could not be read.
	incomplete bool
}

func (s *Syncer) run(ctx context.Context, full bool) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = errcode.FromPanic(s.keeper.log, recovered)
		}
	}()
	began := time.Now()
	if err := s.runPass(ctx, full); err != nil || isWithin(began, currentFor) {
		return err
	}
	// The account may have changed during so long a pass.
	return s.runPass(ctx, false)
}

func (s *Syncer) runPass(ctx context.Context, full bool) error {
	s.report(func(status *Status) { status.State, status.Listed, status.Failures = Listing, 0, nil })
	if err := s.awaitBrowser(ctx); err != nil {
		return err
	}
	p := &pass{
		Syncer: s, store: s.keeper.store, full: full, account: s.keeper.daemon.Account(), began: time.Now().Round(0),
		listed: map[string]chatgpt.ConversationSummary{}, reached: map[string]time.Time{},
	}
	for _, step := range []func(context.Context) error{p.load, p.listAll, p.readPending, p.findDeleted, p.complete} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) progressValue() string {
	return "sync:" + cmp.Or(p.account.ID, p.account.Email) + ":" + p.account.Workspace
}

func (p *pass) load(ctx context.Context) error {
	p.Pending, p.Failing, p.Unlisted = map[string]time.Time{}, map[string]bool{}, map[string]bool{}
	if err := p.store.Claim(ctx, p.account, false); err != nil {
		return err
	}
	if err := p.store.LoadValue(ctx, p.progressValue(), &p.progress); err != nil || p.Marks != nil {
		return err
	}
	p.Marks = map[string]time.Time{}
	coverage, err := p.store.Coverage(ctx)
	if !coverage.Partial {
		p.Imported = coverage.ExportedAt
	}
	return err
}

func (p *pass) save(ctx context.Context) error {
	if err := p.store.SaveValue(ctx, p.progressValue(), p.progress); err != nil || len(p.Pending) == 0 {
		return err
	}
	return p.store.UpdateCoverage(ctx, func(c *mirror.Coverage) { c.Partial = true })
}

// readPending reads the newest first. Pending is not saved after each chat, because the mirror shows which have been read.
func (p *pass) readPending(ctx context.Context) error {
	ids, err := p.unread(ctx)
	if err != nil {
		return err
	}
	failuresInARow := 0
	for i, id := range ids {
		p.report(func(status *Status) { status.State, status.Remaining = Reading, len(ids)-i })
		err := p.readChat(ctx, id)
		switch {
		case err == nil:
			failuresInARow = 0
			continue
		case !p.skip(id, err):
			return err
		case !p.Failing[id]:
			p.Failing[id] = true
			failuresInARow++
		}
		if failuresInARow == maxFailuresInARow {
			return cmp.Or(p.save(ctx), err)
		}
	}
	p.report(func(status *Status) { status.Remaining = 0 })
	return p.save(ctx)
}

// unread returns the chats to read, in order. Those that failed before come last, so that they hold up no others.
func (p *pass) unread(ctx context.Context) ([]string, error) {
	k := p.keeper
	k.Wait(ctx)
	held, err := p.store.Summaries(ctx, slices.Collect(maps.Keys(p.Pending))...)
	k.mu.Lock()
	defer k.mu.Unlock()
	for id, have := range held {
		if !lags(have, p.Pending[id]) && !p.Pending[id].IsZero() {
			delete(p.Pending, id)
			delete(p.Failing, id)
		}
	}
	for id := range k.behind {
		p.Pending[id] = latest(p.Pending[id], p.listed[id].Updated)
	}
	rank := map[bool]int{true: 1}
	return slices.SortedFunc(maps.Keys(p.Pending), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank[p.Failing[a]], rank[p.Failing[b]]), p.Pending[b].Compare(p.Pending[a]), cmp.Compare(a, b))
	}), err
}

// skip reports whether an error concerns only one chat or project, and notes it if so.
func (p *pass) skip(id string, err error) bool {
	if !site.Unreadable(err) && !errcode.SiteUnreachable.Is(err) && !errcode.InvalidRequest.Is(err) {
		return false
	}
	p.incomplete = true
	p.report(func(status *Status) { status.Failures = append(status.Failures, Failure{id, errcode.NotSent(err)}) })
	return true
}

// readChat copies a chat, or marks it as deleted.
func (p *pass) readChat(ctx context.Context, id string) error {
	var conversation *chatgpt.Conversation
	asked, err := p.ask(ctx, func() (err error) {
		conversation, err = p.site.ReadAnyForm(ctx, id)
		return err
	})
	if errcode.NotFound.Is(err) {
		return p.notFound(ctx, id, err)
	}
	for err == nil && conversation.OlderCursor != "" {
		_, err = p.ask(ctx, func() error { return p.site.ReadOlderPage(ctx, conversation) })
	}
	if err != nil {
		return err
	}
	c := mirror.Copy(conversation, mirror.FromSite, asked)
	// A list can show a later time than the chat itself does.
	c.Updated, c.Pinned = latest(c.Updated, p.Pending[id]), p.listed[id].Pinned
	outcome, err := p.keeper.put(ctx, c)
	if err != nil {
		return err
	}
	delete(p.Failing, id)
	if delete(p.Pending, id); isRunning(c) {
		// With no time, it is read whatever the lists say.
		p.Pending[id] = time.Time{}
	}
	p.report(func(status *Status) {
		switch outcome {
		case mirror.Added:
			status.Added++
		case mirror.Replaced:
			status.Updated++
		case mirror.Kept, mirror.Ignored:
		}
	})
	return nil
}

func (p *pass) notFound(ctx context.Context, id string, cause error) error {
	// The site also answers 404 when it will not show a chat that it has. If it is gone, the next list says so.
	if _, listed := p.listed[id]; listed {
		return cause
	}
	delete(p.Pending, id)
	delete(p.Failing, id)
	p.report(func(status *Status) { status.Deleted++ })
	return p.keeper.markDeleted(ctx, id)
}

func (p *pass) complete(ctx context.Context) error {
	if err := p.store.SaveValue(ctx, p.progressValue(), p.progress); err != nil {
		return err
	}
	if err := p.store.UpdateCoverage(ctx, func(c *mirror.Coverage) { c.SyncedAt, c.Partial = p.began, p.incomplete }); err != nil {
		return err
	}
	p.keeper.mu.Lock()
	defer p.keeper.mu.Unlock()
	p.keeper.synced = lastSync{p.account, p.began, time.Now()}
	return nil
}

// ask makes a read, and repeats it for as long as the site says only "not now". It returns when the last try began.
func (p *pass) ask(ctx context.Context, read func() error) (asked time.Time, err error) {
	for tries := 1; ; {
		if err := p.awaitBrowser(ctx); err != nil {
			return asked, err
		}
		asked, err = time.Now(), read()
		if p.keeper.daemon.Account() != p.account {
			changed := errcode.SignedOut.Errorf("another account or workspace was opened during the sync")
			changed.Next = "Go back to the first one, and sync again."
			return asked, changed
		}
		if err == nil || ctx.Err() != nil {
			return asked, cmp.Or(context.Cause(ctx), err)
		}
		obstacle, pause := errcode.From(err), retryPause
		switch {
		case obstacle.Code == errcode.RateLimited:
			pause = max(lookAgainAfter, time.Until(obstacle.RetryAt))
		case obstacle.Code == errcode.BreakerOpen || p.keeper.daemon.Problem() != nil:
			pause = lookAgainAfter
		case obstacle.Code.Class() == errcode.ClassUnavailable && tries < maxTries:
			tries++
		default:
			return asked, err
		}
		if err := p.pause(ctx, obstacle, pause); err != nil {
			return asked, err
		}
	}
}

// awaitBrowser waits, where any other read would open a browser that the user has closed.
func (s *Syncer) awaitBrowser(ctx context.Context) error {
	for {
		problem := s.keeper.daemon.Problem()
		if problem == nil {
			return nil
		}
		if err := s.pause(ctx, problem, lookAgainAfter); err != nil {
			return err
		}
	}
}

func (s *Syncer) pause(ctx context.Context, obstacle *errcode.Error, d time.Duration) error {
	s.report(func(status *Status) { status.WaitingFor = errcode.NotSent(obstacle) })
	defer s.report(func(status *Status) { status.WaitingFor = nil })
	return sleep.For(ctx, d)
}
