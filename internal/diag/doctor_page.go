package diag

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/turn"
)

const (
	// Send shows only when the composer has something in it.
	probeWord = "chatgpt-web2api-doctor"
	// The page draws an answer a little after its stream has ended.
	drawingGrace = 5 * time.Second
	// The picker and the file inputs mount after the editor.
	controlsGrace = 10 * time.Second
	drawingPoll   = 100 * time.Millisecond

	seeManual = "; see docs/troubleshooting.md."
)

// CheckOverride judges the override file.
func CheckOverride(drift engine.Drift) Check {
	const name = "selectors.json"
	switch {
	case drift.OverrideProblem != nil:
		return Check{Name: name, Status: CheckFail, Detail: drift.OverrideProblem.Error(), Fix: "Correct the file in the state directory. Until then the built-in data is used."}
	case drift.Overridden:
		return passed(name, "laid over the built-in data")
	}
	return passed(name, "none, so the built-in data is used")
}

// checkPage takes a new chat as far as a turn does before its click, and leaves it empty again.
func (s *Service) checkPage(ctx context.Context, d *Diagnosis) {
	survey, err := s.surveyNewChat(ctx)
	for attempt := 1; attempt < engine.MaxPreparations && errors.Is(err, engine.ErrPageChanged); attempt++ {
		survey, err = s.surveyNewChat(ctx)
	}
	check := passed("composer", "a new chat takes text and offers Send")
	if err != nil {
		check = failedCheck("composer", err)
	}
	if d.Checks, d.Page = append(d.Checks, check), survey; survey != nil {
		d.Checks = append(d.Checks, survey.checks(err == nil)...)
	}
}

func (s *Service) surveyNewChat(ctx context.Context) (*PageSurvey, error) {
	waiting, cancel := context.WithTimeoutCause(ctx, s.options.PageTimeout, errcode.QueueFull.Errorf("every tab is busy"))
	defer cancel()
	// The spare's page may be from before the site changed, so it is given back as out of date first.
	tab, err := s.browser.Lease(waiting, engine.Destination{})
	if err == nil {
		tab.Release("", false)
		tab, err = s.browser.Lease(waiting, engine.Destination{})
	}
	if err != nil {
		return nil, err
	}
	defer tab.Release("", true)
	prepareErr := tab.Prepare(ctx, engine.Draft{
		// Hold makes Prepare type the text. Nothing is sent.
		Text: probeWord, Options: turn.Options{Model: turn.AutoModel, Mode: turn.ModeChat, Hold: true},
		Warn: func(warning string) { s.log.Warn().Msg(warning) },
	})
	for deadline := time.Now().Add(controlsGrace); ; {
		survey, err := s.browser.Survey(ctx, tab.ID())
		if err != nil {
			return nil, cmp.Or(prepareErr, err)
		}
		// A page whose composer is unknown will hardly mount known controls.
		settled := len(survey.missingControls()) == 0 || len(survey.Guessed) > 0
		if prepareErr != nil || settled || time.Now().After(deadline) || sleep.For(ctx, drawingPoll) != nil {
			return &survey, prepareErr
		}
	}
}

// controlUses names what is lost with each control that every new chat should have.
var controlUses = map[string]string{
	"picker.trigger": "choosing a model", "tools.trigger": "search, research, images and apps", "files.input": "attaching files",
}

func (s *PageSurvey) missingControls() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(controlUses)), func(key string) bool {
		return s.Matches[key] > 0 || key == "picker.trigger" && s.Matches["picker.toggle"] > 0
	})
}

func (s *PageSurvey) checks(typed bool) []Check {
	// A miss that structure made up for stops nothing yet.
	severity := CheckFail
	if typed {
		severity = CheckWarn
	}
	if s.Layout == "" {
		return []Check{{
			Name: "layout", Status: severity, Detail: "the page matches no known layout's marker",
			Fix: "Describe the new layout in selectors.json in the state directory" + seeManual,
		}}
	}
	checks := []Check{passed("layout", "%s", s.Layout)}
	unjudged := maps.Clone(s.Matches)
	for _, part := range []string{"form", "editor", "send"} {
		key := s.Layout + "." + part
		delete(unjudged, key)
		switch count := s.Matches[key]; {
		case count > 0 && !slices.Contains(s.Guessed, part):
			checks = append(checks, passed("selector "+key, "%d found", count))
		case part == "send" && s.Editors != 1:
			checks = append(checks, skipped("selector "+key, "Send shows only once there is text"))
		default:
			checks = append(checks, Check{
				Name: "selector " + key, Status: severity, Detail: "it does not find the composer's " + part,
				Fix: fmt.Sprintf(`Put {"layouts": [{"name": %q, %q: "SELECTOR"}]} in selectors.json in the state directory`, s.Layout, part) + seeManual,
			})
		}
	}
	for _, key := range s.missingControls() {
		delete(unjudged, key)
		group, name, _ := strings.Cut(key, ".")
		checks = append(checks, Check{
			Name: "selector " + key, Status: CheckWarn, Detail: "it finds nothing. Plain sends do not need it, but it is needed for " + controlUses[key],
			Fix: fmt.Sprintf(`Put {%q: {%q: "SELECTOR"}} in selectors.json in the state directory`, group, name) + seeManual,
		})
	}
	var found, absent []string
	for _, key := range slices.Sorted(maps.Keys(unjudged)) {
		if unjudged[key] > 0 {
			found = append(found, key)
		} else {
			absent = append(absent, key)
		}
	}
	return append(checks, passed("other selectors", "found: %s", strings.Join(found, ", ")),
		skipped("other selectors", "valid, but not on show in this new chat: "+strings.Join(absent, ", ")))
}

// checkRoundTrip sends what editors and decoders are known to damage, and asks for it back.
func (s *Service) checkRoundTrip(ctx context.Context) []Check {
	nonce := rand.Text()[:8]
	text := nonce + " a_b *c* \\d <e> &amp; \"f\"\n\n    # 中文 🎉 https://example.com/a_b\n1. end"
	t, err := s.engine.Submit(turn.Request{
		Message: "Repeat the text below exactly, in one code block, and say nothing else.\n\n" + text,
		Options: turn.Options{Model: turn.AutoModel, Temporary: true}, Confirmed: true,
	})
	if err == nil {
		var turns []turn.Turn
		if turns, err = s.turns.Wait(ctx, []string{t.OperationID}, true); err == nil {
			t = turns[0]
		}
	}
	switch {
	case err != nil:
		return []Check{failedCheck("send", err)}
	case t.Error != nil:
		check := failedCheck("send", t.Error)
		check.Detail += " (sent: " + string(t.Sent) + ")"
		return []Check{check}
	case t.Status != turn.Completed:
		return []Check{failedCheck("send", errcode.Timeout.Errorf("the turn %s is still %s", t.OperationID, t.Status))}
	}
	out, back := passed("prompt bytes", "the page's request held the prompt exactly"), passed("answer bytes", "the answer repeats the text exactly")
	if t.PromptAltered {
		out.Status, out.Detail, out.Fix = CheckFail, "the page changed the prompt's bytes on their way out", needsRelease
	} else if len(t.Warnings) > 0 {
		out.Status, out.Detail, out.Fix = CheckWarn, strings.Join(t.Warnings, "; "), needsRelease
	}
	if !strings.Contains(t.Answer.Text, text) {
		back.Status, back.Detail = CheckFail, fmt.Sprintf("wanted %q, got %.400q", text, t.Answer.Text)
		back.Fix = "The model may have changed it: try once more. If it lasts: " + needsRelease
	}
	return []Check{passed("send", "one turn in a temporary chat was answered"), out, back, s.checkThread(ctx, &t, nonce)}
}

// checkThread tries the selectors of turns, which only a conversation can.
func (s *Service) checkThread(ctx context.Context, t *turn.Turn, nonce string) Check {
	const name = "thread selectors"
	for deadline := time.Now().Add(drawingGrace); ; {
		survey, err := s.browser.Survey(ctx, t.TabID)
		if err != nil {
			return failedCheck(name, err)
		}
		missed := map[string]bool{
			"turn":             survey.Turns == 0,
			"prompt, promptId": survey.PromptID != t.PromptID,
			"answer, answerId": !slices.Contains(survey.AnswerIDs, t.Answer.MessageID),
			"answerText":       strings.Contains(t.Answer.Text, nonce) && !strings.Contains(survey.Answer, nonce),
			"answerActions":    !survey.Finished,
		}
		if maps.DeleteFunc(missed, func(_ string, miss bool) bool { return !miss }); len(missed) == 0 {
			return passed(name, "they find the prompt and its finished answer")
		}
		if time.Now().After(deadline) || sleep.For(ctx, drawingPoll) != nil {
			return Check{
				Name: name, Status: CheckWarn, Detail: "these do not find the turn: " + strings.Join(slices.Sorted(maps.Keys(missed)), ", "),
				Fix: "Sends work without them, but cancelling needs prompt and promptId. Set them in selectors.json" + seeManual,
			}
		}
	}
}
