package browser

import (
	"context"
	"time"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/pacing"
)

var errSignedOut = bridge.CodeSignedOut.Errorf("nobody is signed in to ChatGPT in the browser")

// obstacle returns what the page shows that stands in a prompt's way.
func (t *tab) obstacle(ctx context.Context, facts *page.Facts) error {
	if err := t.accountObstacle(facts); err != nil {
		return err
	}
	if facts.LogIn && !t.document().signedIn {
		// Such buttons can show while signed in; only the session tells.
		if _, err := t.readSession(ctx); bridge.CodeSignedOut.Is(err) {
			return t.signedOut()
		} else if err != nil {
			return err
		}
		t.with(func(doc *document) { doc.signedIn = true })
	}
	return t.conversationObstacle(facts)
}

// personNeeded returns what only the person may clear from the page.
func (b *Browser) personNeeded(facts *page.Facts) *bridge.Error {
	if facts.Challenge {
		return bridge.CodeChallenge.Errorf("the site is asking for a human check")
	}
	if _, open := b.kit.Find(facts, page.AccountWarning); open {
		// Its words stay out: a problem is logged, and served without a key.
		return bridge.CodeAccountWarning.Errorf("the site shows a warning about the account")
	}
	return nil
}

// accountObstacle returns what stops all work, and has the Browser stop it.
func (t *tab) accountObstacle(facts *page.Facts) error {
	b := t.browser
	if err := b.personNeeded(facts); err != nil {
		b.park(t, err)
		return err
	}
	if _, expired := b.kit.Find(facts, page.SessionExpired); expired || facts.LightPage || t.routeOf(facts).SignIn {
		return t.signedOut()
	}
	if _, limited := b.kit.Find(facts, page.RateLimit); !limited {
		return nil
	}
	// The dialog stays until somebody closes it, and is one limit however long that takes.
	if !t.document().limitReported {
		t.with(func(doc *document) { doc.limitReported = true })
		if err := b.pacer.Limited(pacing.Send, 0); err != nil {
			return err
		}
	}
	err := bridge.CodeRateLimited.Errorf("the site shows its too-many-requests dialog")
	err.RetryAt = b.pacer.Status().CooldownUntil
	return err
}

func (t *tab) signedOut() error {
	t.outdate()
	t.browser.suspect(errSignedOut)
	return errSignedOut
}

func (t *tab) conversationObstacle(facts *page.Facts) error {
	if text, full := t.browser.kit.Find(facts, page.ConversationFull); full {
		return bridge.CodeConversationFull.Errorf("the site says: %s", text)
	}
	if facts.PermissionCard {
		return bridge.CodePermissionCard.Errorf("an app is asking the person for permission in this conversation")
	}
	if facts.Comparison {
		return bridge.CodeComparison.Errorf("the site offers two answers and asks the person to choose")
	}
	return nil
}

// Interruption implements bridge.Tab.
func (t *tab) Interruption(ctx context.Context) error {
	const busyPage = 3 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, busyPage, errPageTimeout)
	defer cancel()
	facts, err := t.inspect(ctx)
	if err != nil {
		t.browser.checkAlive(t.conn)
		return err
	}
	if err := t.accountObstacle(facts); err != nil {
		return err
	}
	if err := t.conversationObstacle(facts); err != nil {
		return err
	}
	if text, failed := t.browser.kit.Find(facts, page.FailedTurn); failed {
		return bridge.CodeTurnFailed.Errorf("the site shows an error in place of the answer: %s", text)
	}
	return nil
}
