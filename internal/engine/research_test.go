package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/turn"
)

func TestARequestForAJobThatIsAnsweredInWordsEndsWithThoseWords(t *testing.T) {
	for warning, options := range map[string]turn.Options{"no deep research started": {DeepResearch: true}, "no image was generated": {Image: true}} {
		for _, way := range []string{"live", "after a lost tab", "after a crash"} {
			t.Run(warning+" "+way, func(t *testing.T) {
				withRig(t, func(t *testing.T, r *enginetest.Rig) {
					r.Browser.Always(enginetest.Script{
						Reply: []enginetest.Message{enginetest.Answer("Which years?")}, AnswerTakes: 2 * time.Second, LoseTab: way == "after a lost tab",
					})
					id := r.Submit(turn.Request{Message: "bees", Options: options}).OperationID
					if time.Sleep(time.Second); way == "after a crash" {
						r.Crash()
						r.Restart()
					}
					ended, err := r.Wait(id)
					expect(t, "error", err, nil)
					expect(t, "status", ended.Status, turn.Completed)
					expect(t, "answer", ended.Answer.Text, "Which years?")
					expect(t, "the warning", strings.Contains(fmt.Sprint(ended.Warnings), warning), true)
					expect(t, "ended within a minute on the fake clock", ended.Times.Ended.Sub(ended.Times.Created) < time.Minute, true)
				})
			})
		}
	}
}

func researchWidget(state string) enginetest.Message {
	return enginetest.Message{
		"id": uuid.NewString(), "author": enginetest.Message{"role": "tool"}, "status": "finished_successfully",
		"metadata": enginetest.Message{"chatgpt_sdk": enginetest.Message{"app": "deep_research", "widget_state": state}},
	}
}

func TestResearchThatShowsOnlyAfterItsAcknowledgementIsWaitedFor(t *testing.T) {
	for _, loseTab := range []bool{false, true} {
		withRig(t, func(t *testing.T, r *enginetest.Rig) {
			r.Browser.Always(enginetest.Script{Reply: []enginetest.Message{enginetest.Answer("I have started.")}, LoseTab: loseTab})
			id := r.Submit(turn.Request{Message: "bees", Options: turn.Options{DeepResearch: true}}).OperationID
			time.Sleep(20 * time.Second)
			conversationID := r.Site.Prompts()[0].ConversationID
			r.Site.Add(conversationID, researchWidget(`{"status": "in_progress"}`))
			time.Sleep(30 * time.Minute)
			r.Site.Add(conversationID, researchWidget(`{"status": "completed", "report_message": {"content": {"parts": ["# Bees"]}}}`))
			ended, err := r.Wait(id)
			expect(t, "error", err, nil)
			expect(t, "answer", ended.Answer.Text, "# Bees")
			expect(t, "warnings", len(ended.Warnings), 0)
		})
	}
}
