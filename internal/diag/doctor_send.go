package diag

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/turn"
)

// The page draws an answer a little after its stream has ended.
const drawingGrace = 5 * time.Second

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
				Fix: "Sends work without them, but cancelling needs prompt and promptId. Set them in " + s.browser.Drift().OverrideFile + seeManual,
			}
		}
	}
}
