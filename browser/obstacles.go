package browser

import (
	"context"
	"time"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/errcode"
)

// What stops all work. Their words stay out of the messages, which are logged and served without a key.
var (
	errSignedOut      = errcode.SignedOut.Errorf("nobody is signed in to ChatGPT in the browser")
	errChallenge      = errcode.Challenge.Errorf("the site is asking for a human check")
	errAccountWarning = errcode.AccountWarning.Errorf("the site shows a warning about the account")
	errLimitDialog    = errcode.RateLimited.Errorf("the site shows its too-many-requests dialog")
)

// clearWay deals with what stands between us and the composer. It reports false
// when the page must be looked at again, and fails when only the user can help.
func clearWay(ctx context.Context, c *composer) (bool, error) {
	if c.tab.waitsOutChallenge(c.snap) {
		return false, nil
	}
	if err := findObstacle(ctx, c.tab, c.snap); err != nil {
		return false, err
	}
	return c.dialogs.closeOne(ctx, c)
}

// waitsOutChallenge reports whether the page shows a human check that may still clear by itself. It is never touched.
func (t *tab) waitsOutChallenge(snapshot *page.Snapshot) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case snapshot.Challenge && t.challengeSince.IsZero():
		t.challengeSince = time.Now()
	case !snapshot.Challenge && (snapshot.Loaded || snapshot.Editors > 0):
		t.challengeSince = time.Time{}
	}
	wait := t.env.waits().Challenge
	return snapshot.Challenge && time.Since(t.challengeSince) < min(wait.Duration(), t.env.scaled(wait))
}

// userNeeded returns what only the user may clear from the page, and what stops all work until they do.
func userNeeded(kit *page.Kit, snapshot *page.Snapshot) *errcode.Error {
	if snapshot.Challenge {
		return errChallenge
	}
	if _, open := kit.Find(snapshot, page.AccountWarning); open {
		return errAccountWarning
	}
	return nil
}

// findObstacle returns what the page shows that no prompt can get past.
func findObstacle(ctx context.Context, t *tab, snapshot *page.Snapshot) error {
	if err := accountObstacle(t, snapshot); err != nil {
		return err
	}
	if snapshot.LogIn && !t.document().signedIn {
		// Such buttons can show while signed in. Only the session tells.
		if _, err := t.readSession(ctx); errcode.SignedOut.Is(err) {
			return errSignedOut
		} else if err != nil {
			return err
		}
		t.with(func(doc *document) { doc.signedIn = true })
	}
	return conversationObstacle(t.env.kit, snapshot)
}

func accountObstacle(t *tab, snapshot *page.Snapshot) error {
	kit := t.env.kit
	if err := userNeeded(kit, snapshot); err != nil {
		return err
	}
	if _, expired := kit.Find(snapshot, page.SessionExpired); expired || snapshot.LightPage || t.routeOf(snapshot).SignIn {
		return errSignedOut
	}
	if _, limited := kit.Find(snapshot, page.RateLimit); limited {
		return errLimitDialog
	}
	return nil
}

func conversationObstacle(kit *page.Kit, snapshot *page.Snapshot) error {
	if text, full := kit.Find(snapshot, page.ConversationFull); full {
		return errcode.ConversationFull.Errorf("the site says: %s", text)
	}
	if snapshot.PermissionCard {
		return errcode.PermissionCard.Errorf("an app is asking for your permission in this conversation")
	}
	if snapshot.Comparison {
		return errcode.ComparisonPending.Errorf("the site offers two answers and asks you to choose")
	}
	return nil
}
