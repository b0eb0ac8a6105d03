package browser

import (
	"context"
	"errors"
	"sync"
	"time"

	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/pacing"
)

const (
	// While something is wrong it is checked again, less and less often.
	firstRecheck = 100 * time.Millisecond
	lastRecheck  = 5 * time.Second
	// After 10 minutes, check much less often, because each check may call the site.
	absentAfter   = 10 * time.Minute
	absentRecheck = 2 * time.Minute
	// Chrome can hold a new debugging connection until the user allows it.
	approvalHint    = time.Second
	approvalTimeout = 5 * time.Minute
	// A browser that dies at once is not started over and over.
	relaunchPause = 5 * time.Second
)

var (
	errAttaching = withNext(errcode.BrowserUnavailable.Errorf("the daemon is attaching to the browser"), "Wait a moment.")
	errApproval  = withNext(errcode.BrowserUnavailable.Errorf("the browser has not accepted the debugging connection yet"),
		"If Chrome asks whether to allow remote debugging, allow it. One approval serves every request.")
	errDenied = withNext(errcode.BrowserUnavailable.Errorf("you did not allow the debugging connection in the browser"),
		"To be asked again, make a new request, then press Allow in the browser.")
)

// supervisor owns the connection, and knows whether the browser is ready for work.
type supervisor struct {
	ctx         context.Context
	env         *environment
	pool        *pool
	utility     *utility
	checkWanted chan struct{}
	// launchedAt belongs to the goroutine of run.
	launchedAt time.Time

	mu      sync.Mutex
	conn    *connection
	running bool
	// problem is nil exactly when work may go on. marks counts the calls of
	// markUnhealthy that set it, so that a check which began earlier does not clear it.
	problem *errcode.Error
	marks   int
	user    string
	// thisCheck closes when the check under way has ended, and nextCheck when the one after it has.
	thisCheck, nextCheck chan struct{}
	// demanded says that somebody waits for the browser. Only then is one launched.
	demanded bool
	// deniedAt is when the user refused the connection. Chrome would ask again at each attempt, so
	// there is none until a later request clears this.
	deniedAt time.Time
}

func newSupervisor(ctx context.Context, env *environment, pool *pool, utility *utility) *supervisor {
	return &supervisor{
		ctx: ctx, env: env, pool: pool, utility: utility,
		checkWanted: make(chan struct{}, 1), problem: errAttaching, nextCheck: make(chan struct{}), demanded: true,
	}
}

// connection returns the latest connection, if there is one, and the problem that stops work.
func (s *supervisor) connection() (*connection, *errcode.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conn, s.currentProblem()
}

// currentProblem needs the lock.
func (s *supervisor) currentProblem() *errcode.Error {
	if s.problem == nil && s.conn.ctx.Err() != nil {
		return errDisconnected
	}
	return s.problem
}

func (s *supervisor) status() engine.BrowserStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	return engine.BrowserStatus{Running: s.running, Attached: s.conn != nil && s.conn.ctx.Err() == nil, Problem: s.currentProblem(), User: s.user}
}

// ready returns nil if work may go on. Otherwise it waits for one whole new check, and returns its result.
func (s *supervisor) ready(ctx context.Context) error {
	s.mu.Lock()
	checks := []chan struct{}{s.thisCheck, s.nextCheck}
	problem := s.currentProblem()
	s.demanded = s.demanded || problem != nil
	if engine.RequestTime(ctx).After(s.deniedAt) {
		s.deniedAt = time.Time{}
	}
	s.mu.Unlock()
	if problem == nil {
		return nil
	}
	signal(s.checkWanted)
	for _, check := range checks {
		if check == nil {
			continue
		}
		select {
		case <-check:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
		if _, problem = s.connection(); problem == nil {
			return nil
		}
	}
	return problem
}

func (s *supervisor) markUnhealthy(problem *errcode.Error) {
	s.mu.Lock()
	if s.problem == nil {
		s.problem = problem
		s.marks++
	}
	s.mu.Unlock()
	signal(s.checkWanted)
}

// run checks until all is well, and then sleeps until something goes wrong.
func (s *supervisor) run() {
	pause, troubleSince := firstRecheck, time.Now()
	for s.ctx.Err() == nil {
		var again <-chan time.Time
		var lost <-chan struct{}
		switch ready := s.check(); {
		case ready:
			pause = firstRecheck
		case pause > firstRecheck && time.Since(troubleSince) > absentAfter:
			again = time.After(absentRecheck)
		default:
			if pause == firstRecheck {
				troubleSince = time.Now()
			}
			again, pause = time.After(pause), min(2*pause, lastRecheck)
		}
		if s.conn != nil && (s.conn.ctx.Err() == nil || again == nil) {
			lost = s.conn.ctx.Done()
		}
		select {
		case <-s.checkWanted:
		case <-again:
		case <-lost:
		case <-s.ctx.Done():
		}
	}
}

// check brings the browser as near to ready as it can, and reports whether it is ready.
func (s *supervisor) check() bool {
	s.mu.Lock()
	done := s.nextCheck
	s.thisCheck, s.nextCheck = done, make(chan struct{})
	was, marks, demanded, user := s.currentProblem(), s.marks, s.demanded, s.user
	s.demanded = false
	s.mu.Unlock()
	defer close(done)

	var problem *errcode.Error
	if was != nil {
		var err error
		if user, err = s.reconnect(was, demanded); err != nil {
			problem = errcode.From(err)
		}
	}
	s.mu.Lock()
	s.thisCheck = nil
	current := s.marks == marks && s.ctx.Err() == nil
	if current {
		s.problem, s.user = problem, user
	}
	s.mu.Unlock()
	switch {
	case !current:
		return false
	case problem == nil && was != nil:
		s.env.log.Info().Msg("the browser is attached and signed in")
		s.pool.wantSpare()
	case problem != nil && problem.Message != was.Message:
		s.env.log.Warn().Str("code", string(problem.Code)).Msgf("%s. %s", problem.Message, problem.Next)
	}
	return problem == nil
}

// reconnect connects if need be, checks that nothing waits for the user, and returns who is signed in.
func (s *supervisor) reconnect(was *errcode.Error, mayLaunch bool) (user string, err error) {
	cfg := s.env.config
	if s.conn == nil || s.conn.ctx.Err() != nil {
		if err := s.connect(mayLaunch && cfg.LaunchChrome); err != nil {
			return "", unavailable(err)
		}
	}
	if err := s.pool.checkParked(); err != nil {
		return "", err
	}
	// During a cooldown not even a page load may reach the site.
	if refusal, ok := errors.AsType[*pacing.Refusal](s.env.pacer.Check(pacing.Send)); ok && refusal.Reason == pacing.CoolingDown {
		return "", refusal
	}
	user, err = s.utility.checkSignIn(s.conn, was.Code == errcode.SignedOut)
	switch {
	case errors.Is(err, errPageTimeout):
		err = errcode.SiteUnreachable.Errorf("%s did not load in %s", cfg.SiteURL, cfg.PageTimeout)
	case errcode.RateLimited.Is(err):
		err = errors.Join(err, s.env.pacer.Limited(pacing.Send, time.Until(errcode.From(err).RetryAt)))
	case errcode.SignedOut.Is(err) || errcode.Challenge.Is(err):
		for _, t := range s.pool.findTabs(func(*poolEntry) bool { return true }) {
			t.outdate()
		}
	}
	return user, err
}

func (s *supervisor) connect(mayLaunch bool) error {
	if s.conn != nil {
		s.conn.close()
	}
	address, err := chrome.Locate(s.ctx, s.env.config)
	launching := mayLaunch && errors.Is(err, chrome.ErrNotRunning) && time.Since(s.launchedAt) > relaunchPause
	if launching {
		s.launchedAt = time.Now()
		address, err = launch(s.ctx, s.env.config, s.env.log)
	}
	s.mu.Lock()
	s.running = err == nil
	denied := !s.deniedAt.IsZero()
	s.mu.Unlock()
	switch {
	case err != nil:
		return err
	case denied:
		return errDenied
	}

	ctx, cancel := context.WithTimeout(s.ctx, approvalTimeout)
	defer cancel()
	hint := time.AfterFunc(approvalHint, func() {
		s.mu.Lock()
		if s.currentProblem() != nil {
			s.problem = errApproval
		}
		s.mu.Unlock()
		s.env.log.Warn().Msgf("%s. %s", errApproval.Message, errApproval.Next)
	})
	conn, err := dial(ctx, s.ctx, address)
	hint.Stop()
	// A dialog that nobody answered counts as Cancel, so that dialogs do not pile up.
	if errors.Is(err, errDenied) || errors.Is(err, context.DeadlineExceeded) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.deniedAt = time.Now()
		return errDenied
	}
	if err != nil {
		return err
	}
	if warning := chrome.OtherProfileWarning(s.env.config); warning != "" && !launching {
		s.env.log.Warn().Msg(warning)
	}
	if err := s.pool.adopt(conn, launching); err != nil {
		conn.close()
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conn, s.problem = conn, errAttaching
	return nil
}
