package browser

import (
	"context"
	"slices"
	"sync"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/engine"
)

// guesses are the composer's parts that no selector found, so that they were found by their structure.
type guesses struct {
	mu    sync.Mutex
	parts []string
}

func (env *environment) noteGuesses(snapshot *page.Snapshot) {
	if snapshot.Editors != 1 {
		return
	}
	g := &env.guesses
	g.mu.Lock()
	defer g.mu.Unlock()
	parts := slices.Clone(snapshot.Guessed)
	for _, part := range g.parts {
		// These two show only some of the time.
		unseen := part == "send" && !snapshot.SendEnabled || part == "stop" && !snapshot.Generating
		if unseen && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	if len(parts) > 0 && len(g.parts) == 0 {
		env.log.Warn().Strs("parts", parts).Msg("the selectors do not fit the page, so its controls are found by their structure; run: chatgpt-web2api doctor")
	}
	g.parts = parts
}

// keepConfigured gives the page's scripts the data in force, if they have other.
func (t *tab) keepConfigured(ctx context.Context, library proto.RuntimeRemoteObjectID) error {
	data, err := t.env.kit.Refresh(func(selectors []string) (invalid []string, err error) {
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
func (b *Browser) Drift() (drift engine.Drift) {
	drift.Overridden, drift.OverrideProblem = b.env.kit.Override()
	b.env.guesses.mu.Lock()
	defer b.env.guesses.mu.Unlock()
	drift.Guessed = b.env.guesses.parts
	return drift
}

// Survey implements bridge.Diagnostics.
func (b *Browser) Survey(ctx context.Context, tabID string) (diag.PageSurvey, error) {
	t := b.pool.tabWithID(tabID)
	if t == nil {
		return diag.PageSurvey{}, errTabClosed
	}
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, errNoAnswer)
	defer cancel()
	snapshot, err := t.inspect(ctx)
	if err != nil {
		return diag.PageSurvey{}, err
	}
	var survey page.Survey
	if err := t.run(ctx, &survey, "survey"); err != nil {
		return diag.PageSurvey{}, err
	}
	var version proto.BrowserGetVersionResult
	err = t.conn.ask(proto.BrowserGetVersion{}, &version)
	return diag.PageSurvey{
		Browser: version.Product, Layout: snapshot.Layout, Guessed: snapshot.Guessed, Mode: snapshot.Mode, Editors: snapshot.Editors,
		Turns: survey.Turns, Matches: survey.Matches, Outline: survey.Outline, DataAttributes: survey.DataAttributes,
		PromptID: snapshot.LastPromptID, AnswerIDs: snapshot.LastAnswerIDs, Answer: survey.Answer, Finished: survey.Finished,
	}, err
}
