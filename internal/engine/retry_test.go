package engine_test

import (
	"errors"
	"testing"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// The rows are those of "Retry safely" in docs/turns.md.
func TestARequestWithNoKeyIsARetryOrANewTurn(t *testing.T) {
	type script = enginetest.Script
	type step = func(*enginetest.Rig, *turn.Turn) error
	deliver := func(written bool) step {
		return func(r *enginetest.Rig, earlier *turn.Turn) error {
			r.Engine.BeginDelivery(earlier)(written)
			return nil
		}
	}
	startDelivery := func(r *enginetest.Rig, earlier *turn.Turn) error {
		r.Engine.BeginDelivery(earlier)
		return nil
	}
	moveOn := func(r *enginetest.Rig, earlier *turn.Turn) error {
		r.Ask(turn.Request{Message: "something else", ConversationID: earlier.ConversationID})
		return nil
	}
	restart := func(r *enginetest.Rig, _ *turn.Turn) error {
		r.Restart()
		return nil
	}
	dismiss := func(r *enginetest.Rig, earlier *turn.Turn) error {
		_, err := r.Engine.Dismiss(earlier.OperationID)
		return err
	}
	reject := func(r *enginetest.Rig, earlier *turn.Turn) error {
		if err := r.Engine.Reject(earlier, errors.New("it is not JSON")); !errcode.UnusableAnswer.Is(err) {
			return err
		}
		return nil
	}
	interrupted := enginetest.Answer("Half")
	interrupted["metadata"] = enginetest.Message{"finish_details": enginetest.Message{"type": chatgpt.FinishInterrupted}}
	stopped, unseen := script{Reply: []enginetest.Message{interrupted}}, script{Click: enginetest.UnseenAndLost}
	const marked, unmarked, same, fresh = true, false, true, false
	for name, c := range map[string]struct {
		script   script
		then     step
		after    time.Duration
		marked   bool
		sameTurn bool
	}{
		"unknown":                             {unseen, nil, 48 * time.Hour, unmarked, same},
		"unknown and dismissed":               {unseen, dismiss, 0, marked, fresh},
		"not collected":                       {script{}, nil, 23 * time.Hour, unmarked, same},
		"not collected before a restart":      {script{}, restart, 0, unmarked, same},
		"not collected for a day":             {script{}, nil, 25 * time.Hour, unmarked, fresh},
		"not collected, with newer messages":  {script{}, moveOn, 0, unmarked, fresh},
		"the same, marked as a retry":         {script{}, moveOn, 0, marked, same},
		"its delivery failed":                 {script{}, deliver(false), 0, unmarked, same},
		"being delivered":                     {script{}, startDelivery, 0, unmarked, fresh},
		"delivered":                           {script{}, deliver(true), 0, unmarked, fresh},
		"delivered, marked as a retry":        {script{}, deliver(true), 2 * time.Minute, marked, same},
		"delivered long ago, marked":          {script{}, deliver(true), 4 * time.Minute, marked, fresh},
		"its answer could not be used":        {script{}, reject, 2 * time.Minute, unmarked, same},
		"stopped after sending":               {stopped, nil, 2 * time.Minute, unmarked, same},
		"stopped after sending, long ago":     {stopped, nil, 4 * time.Minute, marked, fresh},
		"failed before sending, marked retry": {script{Click: enginetest.Ignored}, nil, 0, marked, fresh},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *enginetest.Rig) {
				request := turn.Request{Message: "continue", ConversationID: r.Ask(turn.Request{Message: "first"}).ConversationID}
				inOrder(r, c.script)
				earlier := r.Ask(request)
				if c.then != nil {
					expect(t, "error", c.then(r, &earlier), nil)
				}
				time.Sleep(c.after)
				before := timesSent(r, "continue")
				request.Retry = c.marked
				expect(t, "it gets the earlier turn", r.Ask(request).OperationID == earlier.OperationID, c.sameTurn)
				expect(t, "it sent nothing", timesSent(r, "continue") == before, c.sameTurn)
			})
		})
	}
}

func TestARepeatJoinsATurnInProgress(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Browser.Always(enginetest.Script{AnswerTakes: 10 * time.Minute})
		first := r.Submit(turn.Request{Message: "hello"})
		time.Sleep(5 * time.Minute)
		expect(t, "the repeat's turn", r.Ask(turn.Request{Message: "hello"}).OperationID, first.OperationID)
		expect(t, "sends", timesSent(r, "hello"), 1)
	})
}

func TestAKeyRunsAgainOnlyIfNothingWasSent(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		request := turn.Request{Message: "hello", Key: "key"}
		inOrder(r, enginetest.Script{Click: enginetest.Ignored})
		expect(t, "the first attempt", r.Ask(request).Sent, errcode.SentNo)
		answered := r.Ask(request)
		r.Engine.BeginDelivery(&answered)(true)
		time.Sleep(48 * time.Hour)
		expect(t, "the repeat's answer", r.Ask(request).Answer.Text, enginetest.AnswerTo("hello"))
		expect(t, "sends", timesSent(r, "hello"), 1)

		_, err := r.Engine.Submit(turn.Request{Message: "other", Key: "key"})
		expect(t, "other content under the key", errcode.From(err).Code, errcode.KeyConflict)
	})
}
