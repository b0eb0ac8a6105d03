package browser

import (
	"cmp"
	"context"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/engine"
)

// ReadPicker implements bridge.Browser.
func (b *Browser) ReadPicker(ctx context.Context, leased engine.Tab) error {
	l := leased.(*lease)
	return l.report(l.withPicker(ctx, func() error { return l.c.readPicker(ctx) }))
}

// readPicker opens the picker and fails unless it shows a choice. It changes nothing.
func (c *composer) readPicker(ctx context.Context) error {
	m := &menu{c: c}
	position, err := m.position(ctx)
	if err == nil && position == (pickerPosition{}) && !m.hasSlider {
		err = &controlError{"shows no chosen model or effort in its picker"}
	}
	return cmp.Or(err, m.close(ctx))
}

// Survey implements bridge.Browser.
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
		Browser: version.Product, Headless: strings.Contains(version.UserAgent, "Headless"),
		Layout: snapshot.Layout, Guessed: snapshot.Guessed, Mode: snapshot.Mode, Editors: snapshot.Editors,
		SendFound: snapshot.SendEnabled, Picker: snapshot.Controls.Picker.Trigger.Ready, Tools: snapshot.Controls.Plus, Files: snapshot.Controls.FileInput,
		Turns: survey.Turns, Matches: survey.Matches, Outline: survey.Outline, DataAttributes: survey.DataAttributes,
		PromptID: snapshot.LastPromptID, AnswerIDs: snapshot.LastAnswerIDs, Answer: survey.Answer, Finished: survey.Finished,
	}, err
}
