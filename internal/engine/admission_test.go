package engine_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

func refusalOf(r *enginetest.Rig, request turn.Request) errcode.Code {
	if _, err := r.Engine.Submit(request); err != nil {
		return errcode.From(err).Code
	}
	return ""
}

func TestAHeldPromptBlocksItsConversationAndUsesATab(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		hold := turn.Options{Hold: true}
		first := r.Ask(turn.Request{Message: "first"})
		subscription, err := r.Turns.Subscribe(r.Submit(turn.Request{Message: "held", ConversationID: first.ConversationID, Options: hold}).OperationID)
		expect(t, "error", err, nil)
		held, err := subscription.WaitHeld(t.Context())
		expect(t, "error", err, nil)
		expect(t, "waiting for", held.Progress.WaitingFor, turn.WaitHold)
		expect(t, "a turn behind it", refusalOf(r, turn.Request{Message: "next", ConversationID: first.ConversationID}), errcode.ConversationHeld)
		expect(t, "a second held prompt", refusalOf(r, turn.Request{Message: "other", Options: hold}), errcode.QueueFull)
		expect(t, "a turn elsewhere", r.Ask(turn.Request{Message: "elsewhere"}).Status, turn.Completed)
		expect(t, "releasing a turn that was never held", errcode.From(r.Engine.SendHeld(first.OperationID)).Param, "operation_id")
		for range 2 {
			expect(t, "releasing", r.Engine.SendHeld(held.OperationID), nil)
			time.Sleep(time.Second)
		}
		expect(t, "sends", timesSent(r, "held"), 1)
	}, func(cfg *config.Config) { cfg.MaxTabs = 1 })
}

func TestAConfirmationLastsWhileTheCallerKeepsWriting(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		expect(t, "a first prompt", refusalOf(r, turn.Request{Message: "a", Session: "one"}), errcode.ConfirmationRequired)
		id := r.Ask(turn.Request{Message: "a", Session: "one", Confirmed: true}).ConversationID
		expect(t, "another caller", refusalOf(r, turn.Request{Message: "b", Session: "two", ConversationID: id}), errcode.ConfirmationRequired)
		time.Sleep(29 * time.Minute)
		r.Ask(turn.Request{Message: "c", Session: "one", ConversationID: id})
		time.Sleep(31 * time.Minute)
		expect(t, "after a long pause", refusalOf(r, turn.Request{Message: "d", Session: "one", ConversationID: id}), errcode.ConfirmationRequired)
	}, func(cfg *config.Config) { cfg.RequireConfirm = true })
}

func TestALongConversationIsArchivedAndHasOneSuccessor(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		old := r.Ask(turn.Request{Message: "one", System: "Be brief."}).ConversationID
		expect(t, "the second turn's conversation", r.Ask(turn.Request{Message: "two", ConversationID: old}).ConversationID, old)
		third := r.Ask(turn.Request{Message: "three", ConversationID: old})
		expect(t, "it starts a new chat", third.ConversationID != old, true)
		expect(t, "its prompt", r.Site.Prompts()[2].Text, "[System Instructions]\nBe brief.\n\n[User]\nthree")
		archive, err := os.ReadFile(third.Rotation.Archive)
		expect(t, "reading the archive", err, nil)
		expect(t, "the archive has the last answer", strings.Contains(string(archive), enginetest.AnswerTo("two")), true)
		expect(t, "a turn that names the old chat", r.Ask(turn.Request{Message: "four", ConversationID: old}).ConversationID, third.ConversationID)
	}, func(cfg *config.Config) { cfg.RotateAfterTurns = 2 })
}

func TestIfLastMessageIDSendsOnlyWhileThatMessageIsLast(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		first := r.Ask(turn.Request{Message: "first"})
		after := func(message string) *errcode.Error {
			return r.Ask(turn.Request{Message: message, ConversationID: first.ConversationID, Options: turn.Options{IfLastMessageID: first.Answer.MessageID}}).Error
		}
		expect(t, "error", after("second"), nil)
		expect(t, "code", errcode.Of(after("third")), errcode.MovedOn)
		expect(t, "sends", timesSent(r, "third"), 0)
	})
}

func TestAUsedUpModelIsRefusedOrReplacedUntilItResets(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		pro := func(message string, required bool) turn.Turn {
			return r.Ask(turn.Request{Message: message, Options: turn.Options{Model: enginetest.ProModel, RequireModel: required}})
		}
		inOrder(r, enginetest.Script{Refusal: &chatgpt.Failure{Kind: chatgpt.FailModelCap, RetryAfter: time.Hour}})
		expect(t, "the site's refusal", errcode.Of(pro("a", false).Error), errcode.ModelAllowance)
		r.Restart()
		expect(t, "with require_model", errcode.Of(pro("b", true).Error), errcode.ModelAllowance)
		replaced := pro("c", false).Answer
		expect(t, "the fallback", replaced.Model, enginetest.InstantModel)
		expect(t, "the swap is reported", replaced.Swap != "", true)
		time.Sleep(time.Hour + time.Second)
		expect(t, "after the reset", pro("d", true).Status, turn.Completed)
	}, func(cfg *config.Config) { cfg.ModelFallbacks = []string{enginetest.InstantModel} })
}

func TestAnAllowanceStoredWhileTheClockWasAheadDoesNotLastAYear(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		ahead := time.Now().AddDate(1, 0, 0)
		stored := map[string]any{"model:" + enginetest.ProModel: map[string]any{
			"name": enginetest.ProModel, "kind": chatgpt.AllowanceModel, "used_up": true, "seen_at": ahead, "resets_at": ahead.Add(time.Hour),
		}}
		expect(t, "storing", r.Journal.SaveValue("allowances", stored), nil)
		r.Restart()
		expect(t, "allowances shown", len(r.Models.Allowances()), 0)
		expect(t, "status", r.Ask(turn.Request{Message: "hello", Options: turn.Options{Model: enginetest.ProModel}}).Status, turn.Completed)
	})
}
