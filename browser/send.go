package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/sync/errgroup"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

const (
	// A page that takes a click empties its composer within half a second.
	quickReaction = 600 * time.Millisecond
	reactionTime  = 4 * time.Second
	// The socket announces our own turn's end this soon after the answer.
	ownEndEcho = 5 * time.Second
)

// ID implements bridge.Tab.
func (t *tab) ID() string { return string(t.target) }

// Send implements bridge.Tab.
func (t *tab) Send(ctx context.Context, wire bridge.Wire, commit func(lastPromptID string) error) error {
	ctx, cancel := t.browser.withPageTimeout(ctx)
	defer cancel()
	release, err := t.confirmChoice(ctx)
	if err != nil {
		return err
	}
	defer release()
	facts, err := t.glance(ctx)
	if err != nil {
		return t.explain(err, new(page.Facts))
	}
	if err := t.checkPrepared(ctx, facts); err != nil {
		return err
	}
	if facts.SendAt == nil || t.outdatedSincePrepared(facts) {
		return bridge.ErrPageChanged
	}
	// The page is made ready for the press while the disk is written to.
	var guarding errgroup.Group
	guarding.Go(func() error { return t.guardPress(ctx, *facts.SendAt) })
	err = commit(facts.LastPromptID)
	guardErr := guarding.Wait()
	if err != nil {
		return err
	}
	s := &sending{wire: wire, ruled: make(chan error, 1)}
	t.mu.Lock()
	t.sending, t.doc.lastMessageID = s, ""
	t.mu.Unlock()
	if t.ctx.Err() != nil {
		wire.Lost(context.Cause(t.ctx))
	}
	// Closing a surplus tab any earlier would slow the send.
	defer signal(t.browser.sendMade)
	if guardErr != nil {
		return t.notClicked(guardErr, facts)
	}
	for presses := 1; ; presses++ {
		if err := t.pressSend(ctx, s, facts); !errors.Is(err, errMissed) {
			return err
		}
		if presses == maxPresses {
			return bridge.CodeSendIgnored.Errorf("%d presses did not reach the page's Send button", presses)
		}
		if facts, err = t.aimAgain(ctx, facts); err != nil {
			return err
		}
	}
}

// errMissed means that the page, by its own word, got nothing of a press.
var errMissed = errors.New("the press did not reach Send")

func (t *tab) pressSend(ctx context.Context, s *sending, facts *page.Facts) error {
	if err := t.mouse(ctx, proto.InputDispatchMouseEventTypeMousePressed, *facts.SendAt); err != nil {
		return t.notClicked(err, facts)
	}
	if err := t.mouse(ctx, proto.InputDispatchMouseEventTypeMouseReleased, *facts.SendAt); err != nil {
		return fmt.Errorf("%w: %w", bridge.ErrSendUnseen, err)
	}
	return t.awaitRuling(ctx, s, facts)
}

func (t *tab) notClicked(cause error, facts *page.Facts) error {
	return fmt.Errorf("%w: %w", bridge.ErrNotClicked, t.explain(cause, facts))
}

// aimAgain finds Send on a page that must be otherwise as it was.
func (t *tab) aimAgain(ctx context.Context, before *page.Facts) (*page.Facts, error) {
	h := &hand{tab: t, facts: before}
	err := h.awaitSend(ctx)
	if errors.Is(err, bridge.ErrPageChanged) || err == nil && h.facts.LastPromptID != before.LastPromptID {
		err = bridge.CodeSendIgnored.Errorf("the page changed just as Send was to be pressed")
	}
	if err == nil {
		err = t.guardPress(ctx, *h.facts.SendAt)
	}
	if err != nil {
		return nil, t.notClicked(err, h.facts)
	}
	return h.facts, nil
}

// outdatedSincePrepared leaves out a page that was just loaded and still does
// not end as a read did: another load would not change that.
func (t *tab) outdatedSincePrepared(facts *page.Facts) bool {
	return !t.isCurrent(facts) && facts.LastPromptID != "" || t.document().loadedAt.IsZero()
}

// awaitRuling waits for the page's request. A press that landed is never made
// again: the page may have sent by a route that the gate does not know.
func (t *tab) awaitRuling(ctx context.Context, s *sending, before *page.Facts) error {
	soon, late := time.After(quickReaction), time.After(reactionTime)
	for {
		missed := false
		select {
		case err := <-s.ruled:
			return err
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", bridge.ErrSendUnseen, context.Cause(ctx))
		case <-soon:
			if missed = t.pressMissed(ctx); !missed {
				continue
			}
		case <-late:
		}
		after, err := t.inspect(ctx)
		if err != nil || len(s.ruled) > 0 || s.strayStream.Load() || after.Draft != before.Draft || after.Generating || after.LastPromptID != before.LastPromptID {
			continue
		}
		if err := t.obstacle(ctx, after); err != nil {
			return err
		}
		if missed {
			return errMissed
		}
		return bridge.CodeSendIgnored.Errorf("the page did nothing when Send was pressed")
	}
}

// Discard implements bridge.Tab.
func (t *tab) Discard(ctx context.Context) error {
	if t.browser.isParked(t) {
		// The person must read this page. Its sends stay blocked until the lease ends.
		return t.tidy(ctx)
	}
	if err := t.tidy(ctx); err != nil {
		t.browser.log.Debug().Err(err).Msg("our text may be left in a composer")
	}
	// The page goes while the gate still stands: closing lets a held request go.
	err := t.navigate(ctx, "about:blank")
	t.close()
	return err
}

// Stop implements bridge.Tab.
func (t *tab) Stop(ctx context.Context, promptID string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, errPageTimeout)
	defer cancel()
	_, ours, err := t.awaitAtMost(ctx, time.Second, func(facts *page.Facts) (bool, error) {
		return facts.Generating && facts.LastPromptID == promptID, nil
	})
	if err != nil {
		return err
	}
	if !ours {
		return errors.New("the page is not answering our prompt")
	}
	return t.clickControl(ctx, "stop")
}

// Release implements bridge.Tab.
func (t *tab) Release(conversationID string, current bool) {
	sent := t.currentSending() != nil
	if (!sent || !current) && t.ctx.Err() == nil {
		ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
		defer cancel()
		if err := t.tidy(ctx); err != nil {
			t.browser.log.Debug().Err(err).Msg("our text may be left in a composer")
			current = false
		}
	}
	t.mu.Lock()
	t.sending, t.doc.typed, t.doc.shown = nil, "", ""
	if sent {
		t.doc.ownEndUntil, t.doc.personSent = time.Now().Add(ownEndEcho), false
	}
	t.mu.Unlock()
	if !current {
		t.outdate()
	}
	t.browser.takeBack(t, conversationID, !sent && t.place == bridge.Place{})
}
