package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/go-rod/rod/lib/proto"
)

// Chrome has two ways to discard a tab. The older replaces it with a new target; this one keeps the target and empties it.
const discardInPlace = "--enable-features=WebContentsDiscard"

type loadExtension struct {
	Path string `json:"path"`
}

func (loadExtension) ProtoReq() string { return "Extensions.loadUnpacked" }

// discard unloads a background tab, which only an extension can ask for.
func (c *chromium) discard(target proto.TargetTargetID) error {
	var extension struct{ ID string }
	if err := c.try("", loadExtension{filepath.Join(repoRoot, "internal/e2e/testdata/discarder")}, &extension); err != nil {
		return err
	}
	var helper proto.TargetCreateTargetResult
	if err := c.try("", proto.TargetCreateTarget{URL: "about:blank", Background: true}, &helper); err != nil {
		return err
	}
	defer func() { _ = c.closeTab(helper.TargetID) }() // the browser may be gone
	if err := c.inTab(helper.TargetID, proto.PageNavigate{URL: "chrome-extension://" + extension.ID + "/manifest.json"}, nil); err != nil {
		return err
	}
	var result proto.RuntimeEvaluateResult
	err := c.inTab(helper.TargetID, proto.RuntimeEvaluate{AwaitPromise: true, Expression: fmt.Sprintf(`chrome.debugger.getTargets()
		.then((targets) => chrome.tabs.get(targets.find(({id}) => id === %q).tabId))
		.then((tab) => tab.discarded || chrome.tabs.discard(tab.id))`, target)}, &result)
	if err == nil && result.ExceptionDetails != nil {
		err = errors.New(result.ExceptionDetails.Exception.Description)
	}
	return err
}

func TestADiscardedTabLosesNothing(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{"replaced": nil, "in place": {discardInPlace}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, setup{chrome: newChromium(t, "", args...), serial: true})
			id, conversationID, hold := r.midAnswer("one")
			check(t, r.chrome.discard(r.tabOf(conversationID)))
			r.until(id, "status", "recovering").want(200, "content", "")
			hold.Release()
			r.ended(id).want(200, "status", "completed", "content", "About one.")
			here := obj{"conversation_id": conversationID}
			r.chat("two", here).answers("About two.")

			// By itself Chrome discards only tabs that nobody is debugging.
			r.stop()
			for _, tab := range r.tabs("") {
				check(t, r.chrome.discard(tab.TargetID))
			}
			r.start()
			r.chat("three", here).answers("About three.")
			r.sent("one", "two", "three")
		})
	}
}
