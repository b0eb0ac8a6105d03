package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// The way to a send is a row of steps: load the page, get an editor, choose the
// model, write the prompt, get the request. Each step has a goal and a list of
// methods to try, under one deadline. Three things are the same for all of them:
// what is in the way is dealt with at every look (until), the method that worked is
// tried first next time (reach), and a step that fails is repeated once after a reload (drive).

const (
	// A page that changes under the steps is prepared again, this often in a row.
	maxPageChanges = 3
	// After this long the methods are tried in their usual order again, since the first ones are the better ones.
	forgetMethodAfter = 15 * time.Minute

	runDoctor = "Run: chatgpt-web2api doctor --fix"
)

var (
	errPageTimeout = errors.New("the page took too long")
	// errNotApplicable is returned by a method that has nothing to work on.
	errNotApplicable = errors.New("the method does not apply")
	// errLoadAgain asks for a load that does not count as the one reload.
	errLoadAgain = errors.New("the page must be loaded again")
)

// step is one goal on the way to a send.
type step struct {
	// goal completes "could not …".
	goal string
	// plainGoal takes its place in a trace, if goal holds a name that the caller gave.
	plainGoal string
	methods   []method
	// first names the method to begin with, unless another has worked lately.
	first string
	// repeat, if set, says whether to go through the methods once more.
	repeat func() bool
	// timeout is page_timeout unless set.
	timeout time.Duration
	// problem says what the page is like after all has failed. code is page_unusable unless set.
	problem func() string
	code    errcode.Code
}

// method is one way to reach a goal.
type method struct {
	// name completes "tried …".
	name string
	try  func(context.Context) (reached bool, err error)
}

// stepError means that a step's methods are used up.
type stepError struct {
	goal, problem string
	tried         []string
	code          errcode.Code
	next          string
}

func (e *stepError) Error() string {
	return "could not " + e.goal + ": " + e.problem + " (tried " + strings.Join(e.tried, ", ") + ")"
}

// learned remembers what has worked on this account's pages.
type learned struct {
	// secondPress: the last page that needed a second press sent at once on it, and only once.
	secondPress atomic.Bool
	// modeSwitch: the last plain new chat had a Chat/Work switch.
	modeSwitch atomic.Bool

	mu      sync.Mutex
	methods map[string]learnedMethod
}

type learnedMethod struct {
	name string
	at   time.Time
}

func (l *learned) remember(goal, name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.methods == nil {
		l.methods = map[string]learnedMethod{}
	}
	l.methods[goal] = learnedMethod{name, time.Now()}
}

// recall returns the method that last reached a goal after others had failed, or "".
func (l *learned) recall(goal string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.methods[goal]; time.Since(known.at) < forgetMethodAfter {
		return known.name
	}
	return ""
}

// withPageTimeout bounds work that depends on the site's page.
func (env *environment) withPageTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, env.config.PageTimeout, errPageTimeout)
}

// scaled takes a wait that suits the default page_timeout of a minute, and scales it to the configured one.
func (env *environment) scaled(wait page.Wait) time.Duration {
	return time.Duration(float64(wait) / time.Minute.Seconds() * float64(env.config.PageTimeout))
}

// composer brings one tab's page to the point where a draft can be sent.
type composer struct {
	env     *environment
	tab     *tab
	place   engine.Destination
	cookies *temporaryCookies
	draft   engine.Draft
	// snap is the latest snapshot of the page. It is never nil.
	snap *page.Snapshot

	// loaded: we have loaded the page for this use. failure is the step that it was reloaded for.
	loaded  bool
	failure *stepError
	model   modelSearch
	text    writtenText
	dialogs dialogCloser
}

func newComposer(t *tab, place engine.Destination, cookies *temporaryCookies) *composer {
	return &composer{
		env: t.env, tab: t, place: place, cookies: cookies, snap: new(page.Snapshot),
		draft: engine.Draft{Options: turn.Options{Mode: turn.ModeChat}},
	}
}

// drive runs steps, and runs them again when the page has changed or is worth a reload.
// So every step must return at once if its goal is already reached.
func (c *composer) drive(ctx context.Context, steps func(context.Context) error) error {
	for changes := 0; ; {
		err := steps(ctx)
		failure, failed := errors.AsType[*stepError](err)
		if err != nil {
			c.traceOutline()
		}
		switch {
		case errors.Is(err, errLoadAgain):
			c.tab.outdate()
		case errors.Is(err, engine.ErrPageChanged) && changes < maxPageChanges:
			changes++
		case failed && c.failure == nil && c.canReload():
			c.env.log.Info().Str("step", failure.goal).Strs("tried", failure.tried).Msg("the page is reloaded for another try")
			c.failure = failure
			c.tab.outdate()
		case failed:
			c.tab.outdate()
			return c.describe(failure)
		default:
			return err
		}
	}
}

// canReload is false for a temporary chat that has begun, which a reload would lose.
func (c *composer) canReload() bool { return c.place.TabID == "" }

// describe turns the last failure into the caller's error.
func (c *composer) describe(failure *stepError) error {
	if c.failure != nil {
		failure.tried = append(failure.tried, "reloading the page")
	}
	return withNext(cmp.Or(failure.code, errcode.PageUnusable).Errorf("%v", failure), cmp.Or(failure.next, runDoctor))
}

// reach tries a step's methods in order, until one reaches the goal.
func (c *composer) reach(ctx context.Context, s step) error {
	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(s.timeout, c.env.config.PageTimeout), errPageTimeout)
	defer cancel()
	methods, first := s.methods, cmp.Or(c.env.learned.recall(s.goal), s.first)
	if at := slices.IndexFunc(methods, func(m method) bool { return m.name == first }); at > 0 {
		methods = slices.Concat(methods[at:at+1], methods[:at], methods[at+1:])
	}
	failure := &stepError{goal: s.goal, code: s.code}
	for i := 0; i < len(methods) || s.repeat != nil; i++ {
		if i > 0 && s.repeat != nil && !s.repeat() {
			break
		}
		m := methods[i%len(methods)]
		began := time.Now()
		reached, err := m.try(ctx)
		if errors.Is(err, errNotApplicable) {
			continue
		}
		c.draft.Trace.Step(cmp.Or(s.plainGoal, s.goal), m.name, began, stepResult(ctx, reached, err))
		if reached && err == nil {
			if len(failure.tried) > 0 {
				c.env.learned.remember(s.goal, m.name)
			}
			return nil
		}
		if !slices.Contains(failure.tried, m.name) {
			failure.tried = append(failure.tried, m.name)
		}
		if errors.Is(err, errPageTimeout) {
			failure.problem = "the page took too long"
			break
		}
		// A control that does not respond fails one method. Any other error ends the step.
		if broken, ok := errors.AsType[*controlError](err); ok {
			failure.problem = broken.Error()
		} else if err != nil {
			return err
		}
	}
	if s.problem != nil {
		failure.problem = s.problem()
	}
	if ctx.Err() != nil {
		return cmp.Or[error](c.checkAnswering(), failure)
	}
	return failure
}

// stepResult says how a method went, in words that quote neither the page nor the caller.
func stepResult(ctx context.Context, reached bool, err error) string {
	_, broken := errors.AsType[*controlError](err)
	switch {
	case reached && err == nil || errors.Is(context.Cause(ctx), errFinished):
		return "reached"
	case err == nil:
		return "not reached"
	case broken:
		return "a control did not respond"
	case errors.Is(err, errPageTimeout):
		return "timed out"
	case errors.Is(err, engine.ErrPageChanged):
		return "the page changed"
	}
	return string(errcode.From(err).Code)
}

// controlError is a method's failure to work one of the page's controls. It completes "the page …".
type controlError struct{ problem string }

func (e *controlError) Error() string { return "the page " + e.problem }

// checkAnswering gives up a tab whose page hangs, so that the turn goes on in another.
func (c *composer) checkAnswering() error {
	if err := c.tab.conn.checkAlive(); err != nil {
		return err
	}
	// A load that is still waiting for the site keeps every call waiting too.
	if c.snap.URL == "" && c.loaded || c.tab.answers() {
		return nil
	}
	c.tab.giveUp(c.isAt)
	return errNoAnswer
}

// until waits for a condition on c.snap, for at most wait. What is in the way
// is dealt with first, and the time for that does not count.
func (c *composer) until(ctx context.Context, wait time.Duration, condition func() (bool, error)) (met bool, err error) {
	deadline := time.Now().Add(wait)
	err = c.tab.await(ctx, func(snapshot *page.Snapshot) (bool, error) {
		c.snap = snapshot
		clear, err := clearWay(ctx, c)
		if !clear || err != nil {
			deadline = time.Now().Add(wait)
			return false, err
		}
		met, err = condition()
		return met || !time.Now().Before(deadline), err
	})
	return met && err == nil, err
}

// waitFor is until for a condition that cannot fail.
func (c *composer) waitFor(ctx context.Context, wait time.Duration, condition func() bool) (bool, error) {
	return c.until(ctx, wait, func() (bool, error) { return condition(), nil })
}

// expect is waitFor for what must come. problem completes "the page …".
func (c *composer) expect(ctx context.Context, wait time.Duration, problem string, condition func() bool) error {
	met, err := c.waitFor(ctx, wait, condition)
	if err == nil && !met {
		return &controlError{problem}
	}
	return err
}

// attempt runs a step whose one method is work, which is tried twice.
func (c *composer) attempt(ctx context.Context, s step, work func(context.Context) error) error {
	try := func(ctx context.Context) (bool, error) { return true, work(ctx) }
	s.methods = []method{{"using its controls", try}, {"using them again", try}}
	return c.reach(ctx, s)
}

// traceOutline records the composer's markup, if the page answers at once.
func (c *composer) traceOutline() {
	if c.draft.Trace == nil || c.tab.gone() {
		return
	}
	ctx, cancel := context.WithTimeout(c.tab.ctx, time.Second)
	defer cancel()
	var outline []string
	if err := c.tab.run(ctx, &outline, "outlineForms"); err != nil {
		c.env.log.Debug().Err(err).Msg("the composer's outline was not read")
	}
	c.draft.Trace.Outline(outline)
}

// warn adds a warning to the turn that this page sends next.
func (c *composer) warn(warning string) {
	c.tab.with(func(doc *document) { doc.warnings = append(doc.warnings, warning) })
	c.passOnWarnings()
}

func (c *composer) passOnWarnings() {
	if c.draft.Warn == nil {
		return
	}
	var warnings []string
	c.tab.with(func(doc *document) { warnings, doc.warnings = doc.warnings, nil })
	for _, warning := range warnings {
		c.draft.Warn(warning)
	}
}
