package browser

import (
	"context"
	"slices"
	"sync"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

// guesses are the composer's parts that only their structure showed, when each was last seen.
type guesses struct {
	mu    sync.Mutex
	parts []string
}

func (b *Browser) noteGuesses(facts *page.Facts) {
	if facts.Editors != 1 {
		return
	}
	g := &b.guesses
	g.mu.Lock()
	defer g.mu.Unlock()
	parts := slices.Clone(facts.Guessed)
	for _, part := range g.parts {
		// These two show only some of the time.
		unseen := part == "send" && !facts.SendEnabled || part == "stop" && !facts.Generating
		if unseen && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	if len(parts) > 0 && len(g.parts) == 0 {
		b.log.Warn().Strs("parts", parts).Msg("the selectors do not fit the page, so it is worked by its structure; run: chatgpt-web2api doctor")
	}
	g.parts = parts
}

// keepConfigured gives the page's scripts the data in force, if they have other.
func (t *tab) keepConfigured(ctx context.Context, library proto.RuntimeRemoteObjectID) error {
	data, err := t.browser.kit.Refresh(func(selectors []string) (invalid []string, err error) {
		err = t.invoke(ctx, library, &invalid, "invalidSelectors", []any{selectors})
		return invalid, err
	})
	if doc := t.document(); err != nil || doc.configured == (configuration{library, data}) {
		return err
	}
	if err := t.invoke(ctx, library, nil, "configure", []any{data.JSON}); err != nil {
		return err
	}
	t.with(func(doc *document) { doc.configured = configuration{library, data} })
	return nil
}

// configuration is the data that one copy of the scripts was given.
type configuration struct {
	library proto.RuntimeRemoteObjectID
	data    *page.Data
}

// Drift implements bridge.Diagnostics.
func (b *Browser) Drift() (drift bridge.Drift) {
	drift.Overridden, drift.OverrideProblem = b.kit.Override()
	b.guesses.mu.Lock()
	defer b.guesses.mu.Unlock()
	drift.Guessed = b.guesses.parts
	return drift
}

// Survey implements bridge.Diagnostics.
func (b *Browser) Survey(ctx context.Context, tabID string) (bridge.PageSurvey, error) {
	b.mu.Lock()
	t := b.findTab(func(t *tab) bool { return t.target == proto.TargetTargetID(tabID) })
	b.mu.Unlock()
	if t == nil {
		return bridge.PageSurvey{}, errTabClosed
	}
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, bridge.CodeTabLost.Errorf("the tab does not answer"))
	defer cancel()
	facts, err := t.inspect(ctx)
	if err != nil {
		return bridge.PageSurvey{}, err
	}
	var survey page.Survey
	if err := t.run(ctx, &survey, "survey"); err != nil {
		return bridge.PageSurvey{}, err
	}
	var version proto.BrowserGetVersionResult
	err = t.conn.ask(proto.BrowserGetVersion{}, &version)
	return bridge.PageSurvey{
		Browser: version.Product, Layout: facts.Layout, Guessed: facts.Guessed, Mode: facts.Mode, Editors: facts.Editors,
		Turns: survey.Turns, Matches: survey.Matches, Outline: survey.Outline, DataAttributes: survey.DataAttributes,
		PromptID: facts.LastPromptID, AnswerIDs: facts.LastAnswerIDs, Answer: survey.Answer, Finished: survey.Finished,
	}, err
}
