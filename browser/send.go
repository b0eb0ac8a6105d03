package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
)

const (
	// After a prepare request, an account whose pages are known to need a second press gets it this soon.
	knownQuietWait page.Wait = 1.5
	// A request that comes this soon after a press is taken to come from that press.
	promptReaction = 1500 * time.Millisecond

	sendGoal = "get the page to send"
)

// presser presses Send until the page makes its request. A press is repeated only on
// evidence that nothing was sent, and the gate lets one request through whatever the page makes of them.
type presser struct {
	c    *composer
	sink engine.TrafficSink
	// reloaded: a request with other text or for another conversation has been stopped, and the page prepared again.
	reloaded bool
	// clicksOnly is for proving a selector of Send.
	clicksOnly bool

	// The rest is about the page that the tab has now.
	attempt *sendAttempt
	// before is the page at the first press, and draft is its text at the last.
	before *page.Snapshot
	draft  string
	// presses counts those that may have reached the page.
	presses             int
	firstAt, lastAt     time.Time
	lastMethod, earlier string
	// found holds selectors of the composer's parts as they were at the last press, if some part had none.
	found workarounds
}

// mayBePending reports whether the tab still has a page that got a press.
func (p *presser) mayBePending() bool {
	return p.presses > 0 && (p.c.tab.gone() || p.c.tab.document().loadedAt.Before(p.firstAt))
}

// send returns nil once the gate has decided on the page's request. With any error but ErrSendUnseen, none has left.
func (p *presser) send(ctx context.Context) error {
	c := p.c
	p.begin()
	s := p.attempt
	pressing, cancel := joined(ctx, s.finished)
	defer cancel()
	err := c.reach(pressing, step{
		goal: sendGoal, code: errcode.SendIgnored, timeout: 3 * c.env.config.PageTimeout,
		methods: p.methods(), first: c.env.redesign.read().Key,
		problem: func() string {
			switch {
			case !p.before.SendEnabled && !p.c.snap.SendEnabled:
				return "no control is known to be its Send button, and it made no request"
			case p.presses == 0:
				return "no press reached the Send button"
			}
			return "it made no request"
		},
	})
	if !s.isFinished() && p.presses > 0 && !p.looksUnsent() {
		// The page acts as if it had sent, so its request may still come.
		p.awaitFinish(ctx)
	}
	if !s.isFinished() && p.presses > 0 && (!p.looksUnsent() || ctx.Err() != nil || c.tab.gone() || errors.Is(err, errNoAnswer)) {
		return fmt.Errorf("%w: %w", engine.ErrSendUnseen, err)
	}
	if !c.tab.gate.withdraw(s, p.presses > 0) {
		// The request was put to the turn, whose verdict is being carried out.
		<-s.finished.Done()
	}
	switch {
	case !s.isFinished():
		return err
	case errors.Is(s.result, errWrongTextOrChat):
		p.reloaded = true
		return errLoadAgain
	case errors.Is(s.result, errWrongModel):
		c.model.rejectRow()
		return errLoadAgain
	case errors.Is(s.result, engine.ErrSendUnseen) && p.presses == 0:
		return cmp.Or[error](context.Cause(c.tab.ctx), errTabLeft)
	case s.result == nil && !p.clicksOnly:
		p.learn()
	}
	return s.result
}

// begin opens the gate for one request from this page.
func (p *presser) begin() {
	c := p.c
	if !p.mayBePending() {
		p.presses, p.before, p.lastMethod = 0, c.snap, ""
	}
	p.attempt = newSendAttempt(p.sink, c.tab.document().typed)
	p.attempt.trace = c.draft.Trace
	// The gate calls retryReason on its own goroutine, so that gets copies.
	s, choice, search, reloaded, conversationID := p.attempt, c.draft.Choice, c.model, p.reloaded, c.place.ConversationID
	if c.canReload() && c.env.config.SendGate != config.GateWarn {
		s.retryReason = func(send chatgpt.Send) error {
			// The site can restore a draft into the composer after our last look.
			wrongText := send.Text != "" && !s.prompt.matches(send.Text)
			// An app that has reopened an earlier chat may have changed only its address when we left that chat.
			wrongChat := send.ConversationID != "" && send.ConversationID != conversationID
			switch {
			case (wrongText || wrongChat) && !reloaded:
				return errWrongTextOrChat
			case !wrongText && !wrongChat && search.isWrong(choice, send):
				return errWrongModel
			}
			return nil
		}
	}
	c.tab.gate.send.Store(s)
}

// learn remembers what this send needed.
func (p *presser) learn() {
	env, needed := p.c.env, workarounds{SendPath: p.attempt.unknownPath}
	if slices.Contains(p.before.Guessed, "editor") {
		needed.Editor = p.found.Editor
	}
	switch byKey := p.lastMethod == byEnter || p.lastMethod == byCtrlEnter; {
	case byKey && !p.c.snap.SendEnabled && !p.before.SendEnabled:
		needed.Key = p.lastMethod
	case p.lastMethod == byLikelySend || slices.Contains(p.before.Guessed, "send"):
		needed.Send = p.found.Send
	}
	if err := env.redesign.save(needed); err != nil {
		env.log.Warn().Err(err).Msg("what was learned of the page was not stored")
	}
	switch {
	case time.Since(p.lastAt) > promptReaction || p.lastMethod == byLikelySend:
		// The request may be from an earlier press. And a control that we are unsure of stays the last to be tried.
	case p.presses == 2 && p.lastMethod == bySecondClick && !p.attempt.lastProgress().IsZero():
		env.learned.secondPress.Store(true)
	case p.earlier != "":
		env.learned.remember(sendGoal, p.lastMethod)
	}
}

// awaitQuiet returns when the page has done nothing toward a send for a while. Prepare requests count as progress.
func (p *presser) awaitQuiet(ctx context.Context) error {
	env := p.c.env
	// A page that freezes at the press has had no time yet.
	var lookedAt time.Time
	_, err := p.c.until(ctx, env.scaled(env.waits().Send), func() (bool, error) {
		if lookedAt.IsZero() {
			lookedAt = time.Now()
		}
		quiet, progress := env.scaled(env.waits().PressAgain), p.attempt.lastProgress()
		if p.presses == 1 && progress.After(p.lastAt) && env.learned.secondPress.Load() {
			quiet = env.scaled(knownQuietWait)
		}
		return time.Since(later(lookedAt, progress)) > quiet || p.brokeLine(), p.checkNoUnknownStream()
	})
	return err
}

// awaitLateRequest gives the page its full time, counted from the first press, or from the last if it has shown progress.
func (p *presser) awaitLateRequest(ctx context.Context) (bool, error) {
	if p.presses == 0 {
		return false, errNotApplicable
	}
	from := p.firstAt
	if p.attempt.lastProgress().After(p.firstAt) {
		from = p.lastAt
	}
	_, err := p.c.until(ctx, p.c.env.scaled(p.c.env.waits().Send)-time.Since(from), func() (bool, error) { return false, p.checkNoUnknownStream() })
	return false, err
}

var errUnknownStream = errors.New("the page opened a stream that the gate did not see")

func (p *presser) checkNoUnknownStream() error {
	if streamed, _ := p.attempt.unknownRoute(); streamed {
		return errUnknownStream
	}
	return nil
}

// looksUnsent is the evidence that no press has sent anything. The gate has seen every request to the
// site, nothing else has carried the prompt or brought an answer, and the page shows no new turn.
func (p *presser) looksUnsent() bool {
	c := p.c
	streamed, leaked := p.attempt.unknownRoute()
	if streamed || leaked || c.snap.Generating || c.snap.LastPromptID != p.before.LastPromptID || !c.isAtPlace() {
		return false
	}
	// An emptied composer proves nothing in a page whose turns we cannot see.
	return c.holdsText() || c.snap.Layout != "" && !c.snap.Redesigned && time.Since(p.firstAt) >= c.env.scaled(c.env.waits().Send)
}

// awaitFinish waits for the gate until page_timeout after the first press, unless the answer is coming another way.
func (p *presser) awaitFinish(ctx context.Context) {
	if p.checkNoUnknownStream() != nil {
		return
	}
	ctx, cancel := context.WithDeadline(ctx, p.firstAt.Add(p.c.env.config.PageTimeout))
	defer cancel()
	select {
	case <-p.attempt.finished.Done():
	case <-ctx.Done():
	}
}
