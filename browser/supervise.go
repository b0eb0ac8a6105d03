package browser

import (
	"context"
	"errors"
	"slices"
	"time"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/pacing"
)

const (
	// While something is wrong it is looked at again, less and less often.
	firstRecheck = 100 * time.Millisecond
	lastRecheck  = 5 * time.Second
	// A person who has not come by then is not about to, and a look may cost a request to the site.
	absentAfter   = 10 * time.Minute
	absentRecheck = 2 * time.Minute
	// Chrome can hold a new debugging connection until the person allows it.
	approvalHint    = time.Second
	approvalTimeout = 5 * time.Minute
	launchTimeout   = 30 * time.Second
	launchPoll      = 25 * time.Millisecond
	// A browser that dies at once is not started over and over.
	relaunchPause = 5 * time.Second
)

var (
	errAttaching = withNext(bridge.CodeBrowserUnavailable.Errorf("the daemon is attaching to the browser"), "Wait a moment.")
	errApproval  = withNext(bridge.CodeBrowserUnavailable.Errorf("the browser has not accepted the debugging connection yet"),
		"If Chrome asks whether to allow remote debugging, allow it. One approval serves every request.")
)

func withNext(err *bridge.Error, next string) *bridge.Error {
	err.Next = next
	return err
}

// supervise owns the connection. When all is well it sleeps until told otherwise.
func (b *Browser) supervise() {
	pause, troubleSince := firstRecheck, time.Now()
	for b.ctx.Err() == nil {
		var again <-chan time.Time
		var lost <-chan struct{}
		switch ready := b.check(); {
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
		if b.conn != nil && (b.conn.ctx.Err() == nil || again == nil) {
			lost = b.conn.ctx.Done()
		}
		select {
		case <-b.checkWanted:
		case <-again:
		case <-lost:
		case <-b.ctx.Done():
		}
	}
}

// check brings the browser as near to ready as it can, and reports whether it is.
func (b *Browser) check() bool {
	b.mu.Lock()
	done := b.nextCheck
	b.thisCheck, b.nextCheck = done, make(chan struct{})
	was, doubts, demanded := b.currentProblem(), b.doubts, b.demanded
	b.demanded = false
	user := b.user
	b.mu.Unlock()
	defer close(done)

	var problem *bridge.Error
	if was != nil {
		var err error
		if user, err = b.mend(was, demanded); err != nil {
			problem = bridge.AsError(err)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.thisCheck = nil
	if b.doubts != doubts || b.ctx.Err() != nil {
		return false
	}
	b.problem, b.user = problem, user
	switch {
	case problem == nil && was != nil:
		b.log.Info().Msg("the browser is attached and signed in")
		b.spareWanted = true
		b.requestUpkeep()
	case problem != nil && problem.Message != was.Message:
		b.log.Warn().Str("code", string(problem.Code)).Msgf("%s. %s", problem.Message, problem.Next)
	}
	return problem == nil
}

func (b *Browser) mend(was *bridge.Error, mayLaunch bool) (user string, err error) {
	if b.conn == nil || b.conn.ctx.Err() != nil {
		if err := b.connect(mayLaunch && b.config.LaunchChrome); err != nil {
			return "", bridge.CodeBrowserUnavailable.Errorf("%v", err)
		}
	}
	if err := b.checkParked(); err != nil {
		return "", err
	}
	// During a cooldown not even a page load may reach the site.
	if refusal, ok := errors.AsType[*pacing.Refusal](b.pacer.Check(pacing.Send)); ok && refusal.Reason == pacing.CoolingDown {
		return "", refusal
	}
	user, err = b.checkSignIn(b.conn.ctx, b.conn, was)
	switch {
	case errors.Is(err, errPageTimeout):
		err = bridge.CodeSiteUnreachable.Errorf("%s did not load in %s", b.config.SiteURL, b.config.PageTimeout)
	case bridge.CodeRateLimited.Is(err):
		err = errors.Join(err, b.pacer.Limited(pacing.Send, time.Until(bridge.AsError(err).RetryAt)))
	case bridge.CodeSignedOut.Is(err) || bridge.CodeChallenge.Is(err):
		for _, t := range b.chatTabs() {
			t.outdate()
		}
	}
	return user, err
}

func (b *Browser) chatTabs() []*tab {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.tabs)
}

// checkParked only looks: such a page is the person's to act on.
func (b *Browser) checkParked() error {
	for _, t := range b.chatTabs() {
		if !b.isParked(t) || t.ctx.Err() != nil {
			continue
		}
		ctx, cancel := context.WithTimeoutCause(t.ctx, callTimeout, bridge.CodeTabLost.Errorf("a tab does not answer"))
		facts, err := t.inspect(ctx)
		cancel()
		if err != nil {
			return err
		}
		if needed := b.personNeeded(facts); needed != nil {
			return needed
		}
		t.outdate()
		b.mu.Lock()
		t.parked = false
		b.mu.Unlock()
	}
	return nil
}

func (b *Browser) connect(mayLaunch bool) error {
	if b.conn != nil {
		b.conn.close()
	}
	address, err := chrome.Discover(b.ctx, b.config.CDPPort, b.config.UserDataDir)
	launch := mayLaunch && errors.Is(err, chrome.ErrNotRunning) && time.Since(b.launchedAt) > relaunchPause
	if launch {
		address, err = b.launch()
	}
	b.mu.Lock()
	b.running, b.utility = err == nil, nil
	b.mu.Unlock()
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(b.ctx, approvalTimeout)
	defer cancel()
	hint := time.AfterFunc(approvalHint, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.problem != nil || b.conn.ctx.Err() != nil {
			b.problem = errApproval
		}
		b.log.Warn().Msgf("%s. %s", errApproval.Message, errApproval.Next)
	})
	conn, err := dial(ctx, b.ctx, address)
	hint.Stop()
	if err != nil {
		return err
	}
	if err := b.adopt(conn, launch); err != nil {
		conn.close()
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.conn, b.problem = conn, errAttaching
	return nil
}

func (b *Browser) launch() (address string, err error) {
	path, err := chrome.Find(b.config.ChromePath)
	if err != nil {
		return "", err
	}
	pid, err := chrome.Launch(chrome.Options{
		Path: path, UserDataDir: b.config.UserDataDir, Port: b.config.CDPPort,
		Headless: b.config.Headless, Args: b.config.ChromeArgs, URL: "about:blank",
	})
	if err != nil {
		return "", err
	}
	b.launchedAt = time.Now()
	b.log.Info().Str("path", path).Int("pid", pid).Msg("started the browser")
	ctx, cancel := context.WithTimeout(b.ctx, launchTimeout)
	defer cancel()
	for {
		if address, err = chrome.Discover(b.ctx, b.config.CDPPort, b.config.UserDataDir); err == nil {
			return address, nil
		}
		select {
		case <-time.After(launchPoll):
		case <-ctx.Done():
			return "", errors.Join(errors.New("the browser was started but opened no debugging port; close any window that already uses its profile"), err)
		}
	}
}
