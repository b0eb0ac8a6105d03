package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/store"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/pacing"
)

// enqueue submits one unattended turn for each word. The word is its prompt and its id.
func enqueue(r *enginetest.Rig, words string, options ...turn.Options) {
	for word := range strings.FieldsSeq(words) {
		r.Submit(turn.Request{Key: word, Message: word, Unattended: true, Options: append(options, turn.Options{})[0]})
	}
}

func enqueueBatch(r *enginetest.Rig, words string, window time.Duration) {
	for word := range strings.FieldsSeq(words) {
		r.Submit(turn.Request{Key: word, Message: word, Unattended: true, Batch: "batch", Expires: time.Now().Add(window)})
	}
}

// sentAfter lets time pass, and returns the prompts that the site has taken.
func sentAfter(r *enginetest.Rig, wait time.Duration) string {
	time.Sleep(wait)
	synctest.Wait()
	var texts []string
	for _, prompt := range r.Site.Prompts() {
		texts = append(texts, prompt.Text)
	}
	return strings.Join(texts, " ")
}

func turnNow(t *testing.T, r *enginetest.Rig, id string) turn.Turn {
	t.Helper()
	synctest.Wait()
	found, err := r.Turns.Get(id)
	expect(t, "error", err, nil)
	return found
}

// refuse has the site refuse the sends that decide returns a failure for. It returns how often Send was pressed.
func refuse(r *enginetest.Rig, decide func(press int, draft engine.Draft) *chatgpt.Failure) (presses func() int) {
	var mu sync.Mutex
	count := 0
	r.Browser.Script(func(draft engine.Draft) enginetest.Script {
		return enginetest.Script{HeadersTake: time.Second, AnswerTakes: 2 * time.Second, Refuse: func() *chatgpt.Failure {
			mu.Lock()
			defer mu.Unlock()
			count++
			return decide(count, draft)
		}}
	})
	return func() int {
		mu.Lock()
		defer mu.Unlock()
		return count
	}
}

func refuseAt(r *enginetest.Rig, failure chatgpt.Failure, presses ...int) func() int {
	return refuse(r, func(press int, _ engine.Draft) *chatgpt.Failure {
		if slices.Contains(presses, press) {
			return &failure
		}
		return nil
	})
}

func TestUnattendedTurnsWaitOutACooldownInOrder(t *testing.T) {
	for _, pace := range []time.Duration{0, 5 * time.Second} {
		withRig(t, func(t *testing.T, r *enginetest.Rig) {
			presses := refuseAt(r, chatgpt.Failure{Kind: chatgpt.FailRateLimit, RetryAfter: time.Hour}, 3)
			enqueue(r, "a b c d e f")
			expect(t, "before the limit", sentAfter(r, time.Minute), "a b")
			expect(t, "requests", presses(), 3)
			until := r.Pacer.Status().CooldownUntil
			refused := turnNow(t, r, "c")
			expect(t, "status", refused.Status, turn.Queued)
			expect(t, "waiting for", refused.Progress.WaitingFor, turn.WaitCooldown)
			expect(t, "until", refused.Progress.Obstacle.RetryAt, until)
			expect(t, "position", refused.Progress.Position, 1)
			expect(t, "the last one's start", turnNow(t, r, "f").Progress.ExpectedStart, until.Add(3*pace))
			expect(t, "tabs held meanwhile", r.Browser.Leased(), 0)

			asked := time.Now()
			expect(t, "a caller that waits", errcode.Of(r.Ask(turn.Request{Message: "now"}).Error), errcode.RateLimited)
			expect(t, "how long it waited", time.Since(asked), 0)
			r.Restart()
			expect(t, "after the cooldown", sentAfter(r, time.Hour), "a b c d e f")
			for _, id := range []string{"c", "d"} {
				expect(t, "the cooldown counts as time in the queue", r.Stored(id).Times.Started.Before(until), false)
			}
		}, func(cfg *config.Config) { cfg.PaceSend = pace })
	}
}

func TestAWaitingCallerHearsOfALimitThatBeginsWhileItIsQueued(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		conversation := r.Ask(turn.Request{Message: "first"}).ConversationID
		refuseAt(r, chatgpt.Failure{Kind: chatgpt.FailRateLimit, RetryAfter: time.Hour}, 1)
		r.Submit(turn.Request{Message: "a", ConversationID: conversation, Unattended: true})
		enqueue(r, "b c d")
		r.Submit(turn.Request{Key: "alone", Message: "alone"})
		r.Submit(turn.Request{Key: "behind", Message: "behind", ConversationID: conversation})
		time.Sleep(32 * time.Second)
		for _, id := range []string{"alone", "behind"} {
			expect(t, id, errcode.Of(turnNow(t, r, id).Error), errcode.RateLimited)
		}
	}, paced)
}

func TestTheQueueSurvivesTheBreakerAndASignOut(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		presses := refuseAt(r, chatgpt.Failure{Kind: chatgpt.FailRateLimit}, 2, 3)
		enqueue(r, "a b c")
		expect(t, "with the breaker open", sentAfter(r, 7*time.Hour), "a")
		r.Restart()
		waiting := turnNow(t, r, "c").Progress
		expect(t, "waiting for", waiting.WaitingFor, turn.WaitBreaker)
		expect(t, "a start is promised", waiting.ExpectedStart.IsZero(), true)

		r.Browser.SetProblem(errcode.SignedOut.Errorf("nobody is signed in"))
		expect(t, "clearing", r.Pacer.ClearBreaker(), nil)
		expect(t, "signed out", sentAfter(r, 10*time.Minute), "a")
		expect(t, "blocked by", turnNow(t, r, "c").Progress.Obstacle.Code, errcode.SignedOut)
		r.Browser.SetProblem(nil)
		expect(t, "just after signing in", sentAfter(r, 2*time.Second), "a b")
		expect(t, "in the end", sentAfter(r, time.Minute), "a b c")
		expect(t, "requests", presses(), 5)
	}, paced)
}

func TestARefusalWithNoKnownEndIsRepeatedEverMoreRarely(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		presses := refuse(r, func(int, engine.Draft) *chatgpt.Failure { return &chatgpt.Failure{Kind: chatgpt.FailChallenge} })
		enqueue(r, "a b c")
		time.Sleep(time.Hour)
		// After 2, 8, 32, 128 and 512 seconds, and then every 15 minutes.
		expect(t, "requests in an hour", presses(), 9)
		r.Browser.Always(enginetest.Script{})
		expect(t, "once it is over", sentAfter(r, 16*time.Minute), "a b c")
	})
}

func TestNothingMoreGoesToAUsedUpModelAndOthersPass(t *testing.T) {
	for model, other := range map[string]string{enginetest.ProModel: enginetest.InstantModel, turn.AutoModel: enginetest.ProModel} {
		for _, reset := range []time.Duration{3 * time.Hour, 0} {
			withRig(t, func(t *testing.T, r *enginetest.Rig) {
				presses := refuseAt(r, chatgpt.Failure{Kind: chatgpt.FailModelCap, RetryAfter: reset}, 1)
				enqueue(r, "a b c d", turn.Options{Model: model})
				enqueue(r, "x y", turn.Options{Model: other})
				expect(t, "while it is used up", sentAfter(r, 5*time.Minute), "x y")
				expect(t, "waiting for", turnNow(t, r, "d").Progress.WaitingFor, turn.WaitAllowance)
				r.Restart()
				expect(t, "a caller that waits", errcode.Of(r.Ask(turn.Request{Message: "now", Options: turn.Options{Model: model}}).Error), errcode.ModelAllowance)
				expect(t, "requests", presses(), 3)
				expect(t, "after the reset", sentAfter(r, max(reset, 15*time.Minute)), "x y a b c d")
			}, paced)
		}
	}
}

func TestAnUnattendedTurnTakesAFallbackWithoutWaiting(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		refuseAt(r, chatgpt.Failure{Kind: chatgpt.FailModelCap, RetryAfter: time.Hour}, 1)
		enqueue(r, "a b", turn.Options{Model: enginetest.ProModel})
		expect(t, "sent", sentAfter(r, 2*time.Minute), "a b")
		expect(t, "the model of the one that was prepared", r.Site.Prompts()[1].Model, enginetest.InstantModel)
	}, paced, func(cfg *config.Config) { cfg.ModelFallbacks = []string{enginetest.InstantModel} })
}

func TestEveryTurnStartsWhenAndWhereItWasToldItWould(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		refuseAt(r, chatgpt.Failure{Kind: chatgpt.FailModelCap, RetryAfter: 90 * time.Minute}, 1)
		enqueue(r, "p1 p2", turn.Options{Model: enginetest.ProModel})
		enqueueBatch(r, "b1 b2 b3 b4 b5", 24*time.Hour)
		enqueue(r, "u1 u2 u3")
		time.Sleep(10 * time.Second)
		promised, order := map[string]time.Time{}, make([]string, 10)
		for id := range strings.FieldsSeq("p1 p2 b1 b2 b3 b4 b5 u1 u2 u3") {
			progress := turnNow(t, r, id).Progress
			promised[id], order[progress.Position-1] = progress.ExpectedStart, id
		}
		expect(t, "the promised order", strings.Join(order, " "), "u1 u2 u3 b1 b2 b3 b4 p1 p2 b5")
		expect(t, "the real order", sentAfter(r, 5*time.Hour), strings.Join(order, " "))
		for id, start := range promised {
			expect(t, id+"'s delay", r.Stored(id).Times.Sending.Sub(start).Round(time.Millisecond), 0)
		}
	}, paced, func(cfg *config.Config) { cfg.SendBudgetHour, cfg.BatchSendsPerHour = 6, 2 })
}

func TestAQuestionTakesTheNextSlotFromBatchItems(t *testing.T) {
	for _, tabs := range []int{1, 2, 6} {
		withRig(t, func(t *testing.T, r *enginetest.Rig) {
			enqueueBatch(r, "a b c d", time.Hour)
			time.Sleep(59 * time.Second)
			asked := time.Now()
			expect(t, "its wait", r.Ask(turn.Request{Message: "urgent"}).Times.Sending.Sub(asked).Round(time.Millisecond), time.Second)
			expect(t, "the order", sentAfter(r, 2*time.Minute), "a b urgent c d")
		}, paced, func(cfg *config.Config) { cfg.MaxTabs, cfg.MaxQueue = tabs, 1 })
	}
}

func TestBatchItemsLeaveATabFree(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Browser.Always(enginetest.Script{AnswerTakes: time.Minute})
		enqueueBatch(r, "a b c d", time.Hour)
		expect(t, "the items", sentAfter(r, time.Second), "a b")
		enqueue(r, "question")
		expect(t, "with a question", sentAfter(r, time.Second), "a b question")
	}, func(cfg *config.Config) { cfg.MaxTabs = 3 })
}

func TestOrderHoldsWhenPagesAreReadyOutOfOrderButAStuckOneIsPassed(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		takes := map[string]time.Duration{"a": 9 * time.Second, "b": 5 * time.Second, "stuck": 5 * time.Minute, "e": 3 * time.Second}
		r.Browser.Script(func(draft engine.Draft) enginetest.Script { return enginetest.Script{PrepareTakes: takes[draft.Text]} })
		enqueue(r, "a b c stuck e f")
		expect(t, "meanwhile", sentAfter(r, time.Minute), "a b c e f")
		expect(t, "in the end", sentAfter(r, 5*time.Minute), "a b c e f stuck")
	})
}

func TestAFollowUpThatWaitsForAnAnswerHoldsUpNobody(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		conversation := r.Ask(turn.Request{Message: "first"}).ConversationID
		inOrder(r, enginetest.Script{AnswerTakes: 100 * time.Second})
		for _, id := range []string{"slow", "next"} {
			r.Submit(turn.Request{Key: id, Message: id, ConversationID: conversation, Unattended: true})
		}
		synctest.Wait()
		enqueue(r, "other")
		time.Sleep(31 * time.Second)
		expect(t, "the other's position", turnNow(t, r, "other").Progress.Position, 1)
		enqueueBatch(r, "item", time.Hour)
		waiting := turnNow(t, r, "next").Progress
		expect(t, "the follow-up's position", waiting.Position, 2)
		expect(t, "its start, if the answer is there by then", time.Until(waiting.ExpectedStart).Round(time.Second), 59*time.Second)
		expect(t, "the order, since it is not", sentAfter(r, 5*time.Minute), "first slow other item next")
	}, paced)
}

func TestAPauseLastsUntilItIsEnded(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		// The pause comes while the second prompt is being typed.
		inOrder(r, enginetest.Script{}, enginetest.Script{BeforeCommit: func(context.Context) error { return r.Engine.SetPaused(true) }})
		enqueue(r, "a")
		synctest.Wait()
		enqueue(r, "b")
		expect(t, "paused", sentAfter(r, time.Hour), "a")
		expect(t, "a caller that would wait", refusalOf(r, turn.Request{Message: "now"}), errcode.QueuePaused)
		enqueue(r, "c")
		r.Stop()
		time.Sleep(48 * time.Hour)
		r.Restart()
		expect(t, "waiting for", turnNow(t, r, "c").Progress.WaitingFor, turn.WaitPause)
		expect(t, "resuming", r.Engine.SetPaused(false), nil)
		expect(t, "resumed", sentAfter(r, time.Minute), "a b c")
	}, paced)
}

func TestOnlyBatchItemsOutliveALongStopAndOnlyForTheirWindow(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		enqueue(r, "a forgotten")
		enqueueBatch(r, "late", 6*time.Hour)
		enqueueBatch(r, "kept over", 24*time.Hour)
		expect(t, "before the stop", sentAfter(r, time.Second), "a")
		r.Stop()
		time.Sleep(23*time.Hour + 30*time.Minute)
		r.Restart()
		expect(t, "after it", sentAfter(r, 2*time.Hour), "a kept")
		for id, code := range map[string]errcode.Code{"forgotten": errcode.Timeout, "late": errcode.Expired, "over": errcode.Expired} {
			expect(t, id, errcode.Of(r.Stored(id).Error), code)
		}
	}, paced, func(cfg *config.Config) { cfg.BatchSendsPerHour = 1 })
}

func TestCancellingAllSendsNothingMore(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Browser.Always(enginetest.Script{AnswerTakes: time.Minute})
		for i := range 30 {
			enqueue(r, fmt.Sprint("p", i))
		}
		expect(t, "before", sentAfter(r, time.Second), "p0")
		cancelled, err := r.Engine.CancelAll(t.Context())
		expect(t, "error", err, nil)
		expect(t, "turns", len(cancelled), 30)
		expect(t, "the running one", cancelled[0].Cancel, turn.Stopped)
		for _, each := range cancelled[1:] {
			expect(t, each.OperationID, each.Cancel, turn.Withdrawn)
		}
		expect(t, "after", sentAfter(r, time.Hour), "p0")
	}, func(cfg *config.Config) { cfg.MaxTabs = 1 })
}

func TestTurnsThatFailInThePageSlowDown(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Browser.Always(enginetest.Script{PrepareError: errcode.PageUnusable.Errorf("no message box")})
		enqueueBatch(r, "a b c d e f g h", time.Hour)
		time.Sleep(45 * time.Second)
		queued, _ := r.Turns.Counts()
		expect(t, "turns left", queued, 4)
	}, paced)
}

func TestUnattendedTurnsWaitForAFullDisk(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		enqueue(r, "a b c")
		expect(t, "before", sentAfter(r, time.Second), "a")
		r.Journal.Fail(enginetest.Always)
		expect(t, "meanwhile", sentAfter(r, time.Hour), "a")
		expect(t, "waiting for", turnNow(t, r, "c").Progress.WaitingFor, turn.WaitStorage)
		r.Journal.Fail(nil)
		expect(t, "after", sentAfter(r, 20*time.Minute), "a b c")
	}, paced)
}

func TestATurnThatMustReadBeforeItTakesATabWaitsOutALimitToo(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		full := r.Ask(turn.Request{Message: "first"}).ConversationID
		expect(t, "the limit", r.Pacer.Limited(pacing.Send, time.Hour), nil)
		r.Submit(turn.Request{Message: "rotated", ConversationID: full, Unattended: true})
		expect(t, "meanwhile", sentAfter(r, 59*time.Minute), "first")
		expect(t, "after", sentAfter(r, 2*time.Minute), "first rotated")
	}, func(cfg *config.Config) { cfg.RotateAfterTurns = 1 })
}

func TestTurnsNeverWaitForEachOtherInACircle(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Stop()
		db, err := store.Open(r.Config.StateDir)
		expect(t, "opening", err, nil)
		for _, pair := range [][2]string{{"self", "self"}, {"a", "b"}, {"b", "a"}} {
			expect(t, "storing", db.AddTurn(turn.Turn{
				OperationID: pair[0], Follows: pair[1], Prompt: pair[0], Status: turn.Queued, Sent: errcode.SentNo, Times: turn.Times{Created: time.Now()},
			}), nil)
		}
		expect(t, "closing", db.Close(), nil)
		r.Restart()
		for _, id := range []string{"self", "a", "b"} {
			expect(t, id, errcode.Of(turnNow(t, r, id).Error), errcode.MovedOn)
		}
	})
}

func TestAnUnattendedTurnWaitsForAUsedUpTool(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Models.RecordAllowances([]chatgpt.Allowance{{Name: "image_gen", Kind: chatgpt.AllowanceFeature, Remaining: new(0), ResetsAt: time.Now().Add(time.Hour)}})
		enqueue(r, "picture", turn.Options{Image: true})
		enqueue(r, "text")
		expect(t, "meanwhile", sentAfter(r, 59*time.Minute), "text")
		expect(t, "waiting for", turnNow(t, r, "picture").Progress.WaitingFor, turn.WaitAllowance)
		expect(t, "after the reset", sentAfter(r, time.Minute), "text picture")
	})
}
