package engine_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/turn"
)

// The timeouts are those of "Recovery" in docs/turns.md.
func TestRecoveryGivesUpAfterTheTimeoutForWhatTheSiteShows(t *testing.T) {
	const stall = 90 * time.Second
	silent := []enginetest.Message{}
	for name, c := range map[string]struct {
		script  enginetest.Script
		timeout time.Duration
		sent    errcode.Sent
		code    errcode.Code
	}{
		"no such prompt":       {enginetest.Script{Click: enginetest.UnseenAndLost}, stall, errcode.SentUnknown, errcode.OutcomeUnknown},
		"an unfinished answer": {enginetest.Script{Reply: silent, LoseTab: true}, 10 * stall, errcode.SentYes, errcode.OutcomeUnknown},
		"a question for the user": {
			enginetest.Script{Reply: silent, OnInterruption: func(context.Context) error { return errcode.PermissionCard.Errorf("a card shows") }},
			stall, errcode.SentYes, errcode.PermissionCard,
		},
		"a job": {enginetest.Script{Reply: []enginetest.Message{researchWidget(`{"status": "in_progress"}`)}}, 3 * time.Hour, errcode.SentYes, errcode.OutcomeUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *enginetest.Rig) {
				r.Browser.Always(c.script)
				ended := r.Ask(turn.Request{Message: "hello"})
				expect(t, "status", ended.Status, turn.Unknown)
				expect(t, "sent", ended.Sent, c.sent)
				expect(t, "code", ended.Error.Code, c.code)
				if took := ended.Times.Ended.Sub(ended.Times.Created); took < c.timeout || took > c.timeout+stall {
					t.Errorf("it took %s on the fake clock, want a little over %s", took, c.timeout)
				}
			})
		})
	}
}

func TestRecoveryWaitsWhileTheBrowserIsAwayOrTheAnswerIsRunning(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Browser.Always(enginetest.Script{LoseTab: true, AnswerTakes: time.Hour})
		id := r.Submit(turn.Request{Message: "hello"}).OperationID
		time.Sleep(30 * time.Minute)
		r.Browser.SetProblem(errcode.BrowserUnavailable.Errorf("the browser is gone"))
		time.Sleep(time.Hour)
		waiting, err := r.Turns.Get(id)
		expect(t, "error", err, nil)
		expect(t, "status", waiting.Status, turn.Recovering)
		expect(t, "what blocks it", errcode.Of(waiting.Progress.Obstacle), errcode.BrowserUnavailable)
		r.Browser.SetProblem(nil)
		expect(t, "answer", r.Ask(turn.Request{Message: "hello"}).Answer.Text, enginetest.AnswerTo("hello"))
		expect(t, "sends", timesSent(r, "hello"), 1)
	})
}

func TestAnUnseenPromptIsNotTakenForAnEarlierOneWithTheSameText(t *testing.T) {
	for _, followUp := range []bool{false, true} {
		for click, want := range map[enginetest.Click]string{enginetest.UnseenAndSent: "The second.", enginetest.UnseenAndLost: ""} {
			withRig(t, func(t *testing.T, r *enginetest.Rig) {
				first := r.Ask(turn.Request{Message: "same words"})
				second := turn.Request{Message: "same words", Key: "second"}
				if followUp {
					second.ConversationID = first.ConversationID
				}
				r.Browser.Always(enginetest.Script{Click: click, Reply: []enginetest.Message{enginetest.Answer("The second.")}})
				expect(t, "answer", r.Ask(second).Answer.Text, want)
			})
		}
	}
}

func TestANewChatIsFoundByItsAnnouncementWhileTheListOfChatsIsLimited(t *testing.T) {
	for _, takes := range []time.Duration{2 * time.Second, 5 * time.Minute} {
		withRig(t, func(t *testing.T, r *enginetest.Rig) {
			r.Browser.OnFetch(func(request site.Request) (site.Response, error) {
				if strings.HasPrefix(request.Path, "/conversations?") {
					return site.Response{}, errcode.RateLimited.Errorf("the list of chats is limited")
				}
				return r.Site.Serve(request), nil
			})
			r.Browser.Always(enginetest.Script{LoseResponse: true, AnswerTakes: takes})
			ended := r.Ask(turn.Request{Message: "hello"})
			expect(t, "answer", ended.Answer.Text, enginetest.AnswerTo("hello"))
			expect(t, "time on the fake clock", ended.Times.Ended.Sub(ended.Times.Created), takes)
		})
	}
}

func TestAnUnknownTurnBlocksItsConversationUntilItIsCancelled(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		first := r.Ask(turn.Request{Message: "first"})
		inOrder(r, enginetest.Script{Click: enginetest.UnseenAndLost})
		lost := r.Ask(turn.Request{Message: "lost", ConversationID: first.ConversationID})
		r.Restart()
		next := turn.Request{Message: "next", ConversationID: first.ConversationID}
		expect(t, "the next turn's code", errcode.Of(r.Ask(next).Error), errcode.ConversationHeld)
		_, err := r.Engine.Dismiss(first.OperationID)
		expect(t, "dismissing a completed turn", errcode.From(err).Param, "operation_id")

		dismissed, err := r.Engine.Cancel(t.Context(), lost.OperationID)
		expect(t, "error", err, nil)
		expect(t, "outcome", dismissed.Cancel, turn.MayBeRunning)
		expect(t, "the next turn", r.Ask(next).Status, turn.Completed)
	})
}

func TestATemporaryChatIsNeverReadBack(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Browser.OnFetch(func(request site.Request) (site.Response, error) {
			t.Errorf("%s was read", request.Path)
			return site.Response{Status: http.StatusNotFound}, nil
		})
		id := r.Ask(turn.Request{Message: "first", Options: turn.Options{Temporary: true}}).ConversationID
		expect(t, "a follow-up is temporary", r.Ask(turn.Request{Message: "second", ConversationID: id}).Options.Temporary, true)
		r.Browser.Always(enginetest.Script{LoseTab: true})
		expect(t, "code", errcode.Of(r.Ask(turn.Request{Message: "third", ConversationID: id}).Error), errcode.TemporaryGone)
	})
}

func TestARestartSendsQueuedTurnsUnlessTheyAreOld(t *testing.T) {
	for stoppedFor, want := range map[time.Duration]int{5 * time.Hour: 1, 7 * time.Hour: 0} {
		withRig(t, func(t *testing.T, r *enginetest.Rig) {
			r.Ask(turn.Request{Message: "first"})
			id := r.Submit(turn.Request{Message: "queued"}).OperationID
			r.Crash()
			time.Sleep(stoppedFor)
			r.Restart()
			ended, err := r.Wait(id)
			expect(t, "error", err, nil)
			expect(t, "it says sent: yes", ended.Sent == errcode.SentYes, want == 1)
			expect(t, "sends", timesSent(r, "queued"), want)
		}, paced)
	}
}
