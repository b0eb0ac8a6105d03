package engine_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/turn"
)

func TestAFollowUpWithNoModelKeepsItsConversationsModel(t *testing.T) {
	for name, first := range map[string]turn.Options{"a model": {Model: enginetest.ProModel}, "an effort": {Effort: "pro"}} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *enginetest.Rig) {
				id := r.Ask(turn.Request{Message: "first", Options: first}).ConversationID
				served := func(message, model string) string {
					return r.Ask(turn.Request{Message: message, ConversationID: id, Options: turn.Options{Model: model}}).Answer.Model
				}
				expect(t, "with no model", served("second", ""), enginetest.ProModel)
				r.Restart()
				expect(t, "with auto, after a restart", served("third", turn.AutoModel), enginetest.ProModel)
				expect(t, "in a new chat", r.Ask(turn.Request{Message: "elsewhere"}).Answer.Model, enginetest.InstantModel)
				expect(t, "with another model", served("fourth", enginetest.InstantModel), enginetest.InstantModel)
				expect(t, "after that", served("fifth", ""), enginetest.InstantModel)
			})
		})
	}
}

func TestAFollowUpInAChatWithNoChosenModelLeavesThePickerAlone(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Browser.Script(func(draft engine.Draft) enginetest.Script {
			if draft.Choice.Name != "" {
				t.Errorf("the picker was asked for %s", draft.Choice.Name)
			}
			return enginetest.Script{}
		})
		id := r.Ask(turn.Request{Message: "first"}).ConversationID
		expect(t, "status", r.Ask(turn.Request{Message: "second", ConversationID: id}).Status, turn.Completed)
	})
}

func TestAFollowUpWhoseInheritedModelIsUnavailableGoesOnWithAWarning(t *testing.T) {
	for name, stage := range map[string]func(*enginetest.Rig){
		"used up in the picker": func(r *enginetest.Rig) {
			r.Browser.Script(func(draft engine.Draft) (script enginetest.Script) {
				if draft.Choice.Name != "" {
					script.PrepareError = errcode.ModelAllowance.Errorf("it is used up")
				}
				return script
			})
		},
		"gone from the account": func(r *enginetest.Rig) {
			r.Restart()
			r.Browser.OnFetch(func(site.Request) (site.Response, error) {
				return site.Response{Status: http.StatusOK, Body: []byte(`{"models": [{"slug": "other"}]}`)}, nil
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *enginetest.Rig) {
				id := r.Ask(turn.Request{Message: "first", Options: turn.Options{Model: enginetest.ProModel}}).ConversationID
				stage(r)
				followUp := r.Ask(turn.Request{Message: "second", ConversationID: id})
				expect(t, "model", followUp.Answer.Model, enginetest.InstantModel)
				expect(t, "the warning", strings.Contains(fmt.Sprint(followUp.Warnings), "could not keep the conversation's model"), true)
			})
		})
	}
}
