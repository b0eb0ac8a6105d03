package engine_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/turn"
)

const otherConversation = "00000000-0000-4000-8000-000000000001"

// inOrder gives each script to one Prepare, and the default behaviour to the rest.
func inOrder(r *enginetest.Rig, scripts ...enginetest.Script) {
	var mu sync.Mutex
	r.Browser.Script(func(engine.Draft) (script enginetest.Script) {
		mu.Lock()
		defer mu.Unlock()
		if len(scripts) > 0 {
			script, scripts = scripts[0], scripts[1:]
		}
		return script
	})
}

// lifeCase is one way for a follow-up to go. life lists its stored statuses.
type lifeCase struct {
	name    string
	script  enginetest.Script
	options turn.Options
	// act runs one second after the submit.
	act   func(*enginetest.Rig)
	life  string
	sent  errcode.Sent
	sends int
}

const lifeKey = "the-turn"

func lifeCases() []lifeCase {
	const no, yes, unknown = errcode.SentNo, errcode.SentYes, errcode.SentUnknown
	type script = enginetest.Script
	cancel := func(r *enginetest.Rig) { _, _ = r.Engine.Cancel(context.Background(), lifeKey) } // the turn's end is checked
	crash := func(r *enginetest.Rig) {
		r.Crash()
		r.Restart()
	}
	recheckLater := func(r *enginetest.Rig) {
		time.Sleep(5 * time.Minute)
		r.Site.Add(r.Site.Prompts()[0].ConversationID, enginetest.Answer("Late."))
		_, _ = r.Engine.Recheck(context.Background(), lifeKey) // the turn's end is checked
	}
	slow := func(ctx context.Context) error { return sleep.For(ctx, 2*time.Second) }
	bug := func(context.Context) error { panic("a bug") }
	full, lost := errcode.ConversationFull.Errorf("it is full"), errcode.TabLost.Errorf("the tab was closed")
	refusal := func(kind chatgpt.FailureKind) *chatgpt.Failure { return &chatgpt.Failure{Kind: kind} }
	pressed := make(chan struct{})
	close(pressed)
	return []lifeCase{
		{"an ordinary turn", script{}, turn.Options{}, nil, "queued sending running completed", yes, 1},
		{"a lost tab is prepared again", script{PrepareError: lost}, turn.Options{}, nil, "queued sending running completed", yes, 1},
		{"an unusable page", script{PrepareError: errcode.PageUnusable.Errorf("no editor")}, turn.Options{}, nil, "queued failed", no, 0},
		{"a cancel before the click", script{BeforeCommit: slow}, turn.Options{}, cancel, "queued cancelled", no, 0},
		{"a cancel at the gate", script{AfterCommit: slow}, turn.Options{}, cancel, "queued sending cancelled", no, 0},
		{"a click that does nothing", script{Click: enginetest.Ignored}, turn.Options{}, nil, "queued sending failed", no, 0},
		{"the same in a tab that cannot be closed", script{Click: enginetest.Ignored, DiscardError: lost}, turn.Options{}, nil, "queued sending recovering unknown", unknown, 0},
		{"a request for another conversation", script{EditRequest: func(request enginetest.Message) { request["conversation_id"] = otherConversation }},
			turn.Options{}, nil, "queued sending failed", no, 0},
		{"a second request with a new message id", script{Click: enginetest.SentTwice}, turn.Options{}, nil, "queued sending running completed", yes, 1},
		{"a panic after the click", script{AfterCommit: bug}, turn.Options{}, nil, "queued sending unknown", unknown, 0},
		{"a full conversation, seen in the page", script{AfterCommit: func(context.Context) error { return full }}, turn.Options{}, nil,
			"queued sending queued sending running completed", yes, 1},
		{"a full conversation, refused by the site", script{Refusal: refusal(chatgpt.FailConversationFull)}, turn.Options{}, nil,
			"queued sending running queued sending running completed", yes, 1},
		{"a late refusal of a full conversation", script{Refusal: refusal(chatgpt.FailConversationFull), HeadersTake: 20 * time.Second}, turn.Options{}, nil,
			"queued sending running recovering queued sending running completed", yes, 1},
		{"a refusal", script{Refusal: refusal(chatgpt.FailPromptTooLong)}, turn.Options{}, nil, "queued sending running failed", no, 0},
		{"a late refusal", script{Refusal: refusal(chatgpt.FailPromptTooLong), HeadersTake: 20 * time.Second}, turn.Options{}, nil, "queued sending running recovering failed", no, 0},
		{"a server error proves nothing", script{Refusal: refusal(chatgpt.FailServer)}, turn.Options{}, nil, "queued sending running recovering unknown", unknown, 0},
		{"a cancel during the answer", script{AnswerTakes: 5 * time.Second}, turn.Options{}, cancel, "queued sending running cancelled", yes, 1},
		{"a panic during the answer", script{AnswerTakes: 5 * time.Second, OnInterruption: bug}, turn.Options{}, nil, "queued sending running unknown", yes, 1},
		{"a slow response", script{HeadersTake: 20 * time.Second, AnswerTakes: 25 * time.Second}, turn.Options{}, nil, "queued sending running recovering running completed", yes, 1},
		{"a lost tab", script{LoseTab: true, AnswerTakes: 5 * time.Second}, turn.Options{}, nil, "queued sending running recovering completed", yes, 1},
		{"a cancel with no tab", script{LoseTab: true, AnswerTakes: time.Minute}, turn.Options{}, cancel, "queued sending running recovering cancelled", yes, 1},
		{"a crash during the answer", script{AnswerTakes: 5 * time.Second}, turn.Options{}, crash, "queued sending running recovering completed", yes, 1},
		{"a send that missed the gate", script{Click: enginetest.UnseenAndSent}, turn.Options{}, nil, "queued sending recovering completed", yes, 1},
		{"an answer that comes after the timeout", script{Reply: []enginetest.Message{}}, turn.Options{}, recheckLater, "queued sending running recovering unknown recovering completed", yes, 1},
		{"a held prompt is released", script{}, turn.Options{Hold: true}, func(r *enginetest.Rig) { _ = r.Engine.SendHeld(lifeKey) }, // the turn's end is checked
			"queued sending running completed", yes, 1},
		{"the user sends a held prompt", script{UserSends: pressed}, turn.Options{Hold: true}, nil, "queued sending running completed", yes, 1},
		{"a held prompt is dropped", script{}, turn.Options{Hold: true}, cancel, "queued cancelled", no, 0},
		{"a held prompt expires", script{}, turn.Options{Hold: true}, nil, "queued cancelled", no, 0},
		{"a crash leaves a held prompt unwatched", script{}, turn.Options{Hold: true}, crash, "queued recovering unknown", unknown, 0},
	}
}

func TestEveryStatusChange(t *testing.T) {
	made := map[[2]turn.Status]bool{}
	for _, c := range lifeCases() {
		t.Run(c.name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *enginetest.Rig) {
				conversationID := r.Ask(turn.Request{Message: "first"}).ConversationID
				inOrder(r, c.script)
				r.Submit(turn.Request{Message: "hello", Key: lifeKey, ConversationID: conversationID, Options: c.options})
				if time.Sleep(time.Second); c.act != nil {
					c.act(r)
				}
				ended, err := r.Wait(lifeKey)
				expect(t, "error", err, nil)
				var life []string
				for _, status := range r.Statuses(lifeKey) {
					life = append(life, string(status))
				}
				expect(t, "stored statuses", strings.Join(life, " "), c.life)
				expect(t, "sent", ended.Sent, c.sent)
				expect(t, "sends", timesSent(r, "hello"), c.sends)
				expect(t, "it has an error", ended.Error != nil, ended.Status != turn.Completed)
				expect(t, "tabs still leased", r.Browser.Leased(), 0)
			}, func(cfg *config.Config) { cfg.Rotate, cfg.StallAfter = true, 12*time.Second })
		})
		life := strings.Fields(c.life)
		for i := range len(life) - 1 {
			made[[2]turn.Status{turn.Status(life[i]), turn.Status(life[i+1])}] = true
		}
	}
	// This change has a test of its own, below.
	made[[2]turn.Status{turn.Sending, turn.Completed}] = true
	for from, targets := range turn.Changes {
		for _, to := range targets {
			if !made[[2]turn.Status{from, to}] {
				t.Errorf("no case changes a turn from %s to %s", from, to)
			}
		}
	}
}

func TestATurnGoesFromSendingToCompletedIfItsProgressCannotBeStored(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Browser.Always(enginetest.Script{Click: enginetest.UnseenAndSent})
		r.Journal.Fail(func(write enginetest.Write) enginetest.Fault {
			if write.Turn != nil && write.Turn.Status == turn.Recovering {
				return enginetest.NotWritten
			}
			return enginetest.NoFault
		})
		ended := r.Ask(turn.Request{Message: "hello"})
		expect(t, "answer", ended.Answer.Text, enginetest.AnswerTo("hello"))
		if got := r.Statuses(ended.OperationID); !slices.Equal(got, []turn.Status{turn.Queued, turn.Sending, turn.Completed}) {
			t.Errorf("the stored statuses are %v", got)
		}
	})
}
