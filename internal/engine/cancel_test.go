package engine_test

import (
	"context"
	"testing"
	"time"

	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

func TestACancelSaysOnlyWhatIsKnown(t *testing.T) {
	type script = enginetest.Script
	deadStop := errcode.PageUnusable.Errorf("the page has no Stop button")
	for name, c := range map[string]struct {
		script  script
		status  turn.Status
		outcome turn.CancelOutcome
		sent    errcode.Sent
	}{
		"the stream confirms the stop":   {script{AnswerTakes: time.Minute}, turn.Cancelled, turn.Stopped, errcode.SentYes},
		"the site confirms the stop":     {script{AnswerTakes: time.Minute, StopError: deadStop}, turn.Cancelled, turn.Stopped, errcode.SentYes},
		"the answer ends first":          {script{AnswerTakes: 2 * time.Second, StopError: deadStop}, turn.Completed, "", errcode.SentYes},
		"the site has not responded yet": {script{HeadersTake: time.Minute}, turn.Cancelled, turn.MayBeRunning, errcode.SentUnknown},
		"the tab is gone":                {script{LoseTab: true, AnswerTakes: time.Minute}, turn.Cancelled, turn.MayBeRunning, errcode.SentYes},
		"the turn has ended":             {script{}, turn.Completed, "", errcode.SentYes},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *enginetest.Rig) {
				r.Browser.Always(c.script)
				id := r.Submit(turn.Request{Message: "hello"}).OperationID
				time.Sleep(time.Second)
				ended, err := r.Engine.Cancel(t.Context(), id)
				expect(t, "error", err, nil)
				expect(t, "status", ended.Status, c.status)
				expect(t, "outcome", ended.Cancel, c.outcome)
				expect(t, "sent", ended.Sent, c.sent)
			})
		})
	}
}

func TestCancellingAQueuedTurnKeepsTheOrderOfTheRest(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		conversationID := r.Ask(turn.Request{Message: "first"}).ConversationID
		ids := []string{"a", "b", "c"}
		for i, id := range ids {
			expect(t, "the position of "+id, r.Submit(turn.Request{Message: id, Key: id, ConversationID: conversationID}).Progress.Position, i+1)
		}
		withdrawn, err := r.Engine.Cancel(t.Context(), "b")
		expect(t, "error", err, nil)
		expect(t, "outcome", withdrawn.Cancel, turn.Withdrawn)
		_, err = r.Turns.Wait(t.Context(), ids, true)
		expect(t, "error", err, nil)
		var order string
		for _, prompt := range r.Site.Prompts()[1:] {
			order += prompt.Text
		}
		expect(t, "the prompts", order, "ac")
	}, paced)
}

func TestACancelOutlivesACrash(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Browser.Always(enginetest.Script{BeforeCommit: func(context.Context) error {
			time.Sleep(time.Minute)
			return nil
		}})
		id := r.Submit(turn.Request{Message: "hello"}).OperationID
		time.Sleep(time.Second)
		pending, err := r.Engine.Cancel(expired(), id)
		expect(t, "error", err, nil)
		expect(t, "status before the crash", pending.Status, turn.Queued)
		r.Crash()
		r.Restart()
		ended, err := r.Wait(id)
		expect(t, "error", err, nil)
		expect(t, "outcome", ended.Cancel, turn.Withdrawn)
		expect(t, "sends", len(r.Site.Prompts()), 0)
	})
}
