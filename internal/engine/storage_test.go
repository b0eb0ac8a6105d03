package engine_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/store"
	"chatgpt-web2api/internal/turn"
)

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// withRig runs a test on a fake clock.
func withRig(t *testing.T, test func(*testing.T, *enginetest.Rig), adjust ...func(*config.Config)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, enginetest.Start(t, adjust...)) })
}

func paced(cfg *config.Config) { cfg.PaceSend = 30 * time.Second }

// firstProblem is the code of health's root problem, or "".
func firstProblem(r *enginetest.Rig) errcode.Code {
	if problems := r.Diag.Health().Problems; len(problems) > 0 {
		return problems[0].Code
	}
	return ""
}

func timesSent(r *enginetest.Rig, text string) (count int) {
	for _, prompt := range r.Site.Prompts() {
		if prompt.Text == text {
			count++
		}
	}
	return count
}

func TestAFullDiskWhileATurnWaitsNeverSaysNotSent(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Ask(turn.Request{Message: "first"})
		waiting := r.Submit(turn.Request{Message: "second"})
		r.Journal.Fail(enginetest.Always)

		shown, err := r.Wait(waiting.OperationID)
		expect(t, "the caller's code", errcode.From(err).Code, errcode.StorageFailed)
		expect(t, "the caller's sent", errcode.From(err).Sent, errcode.SentUnknown)
		expect(t, "the status shown", shown.Status, r.Stored(waiting.OperationID).Status)
		expect(t, "health", firstProblem(r), errcode.StorageFailed)
		expect(t, "a resend's turn", r.Submit(turn.Request{Message: "second"}).OperationID, waiting.OperationID)

		r.Restart()
		expect(t, "after a restart", r.Ask(turn.Request{Message: "second"}).Status, turn.Completed)
		expect(t, "sends", timesSent(r, "second"), 1)
	}, paced)
}

func TestAnAnswerThatCouldNotBeStoredIsCollectedOnceThereIsSpace(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Browser.Always(enginetest.Script{AnswerTakes: 5 * time.Second})
		// A temporary chat cannot be read back, so memory has the only copy.
		id := r.Submit(turn.Request{Message: "hello", Options: turn.Options{Temporary: true}}).OperationID
		time.Sleep(time.Second)
		// Small writes still fit.
		r.Journal.Fail(func(write enginetest.Write) enginetest.Fault {
			if write.Turn != nil {
				return enginetest.NotWritten
			}
			return enginetest.NoFault
		})

		shown, err := r.Wait(id)
		expect(t, "the caller's code", errcode.From(err).Code, errcode.StorageFailed)
		expect(t, "the caller's sent", errcode.From(err).Sent, errcode.SentYes)
		expect(t, "status", shown.Status, turn.Running)
		expect(t, "waiting for", shown.Progress.WaitingFor, turn.WaitStorage)
		time.Sleep(5 * time.Minute)
		expect(t, "health", r.Diag.Health().Status, "degraded")

		r.Journal.Fail(nil)
		collected, err := r.Wait(id)
		expect(t, "error", err, nil)
		expect(t, "answer", collected.Answer.Text, enginetest.AnswerTo("hello"))
		expect(t, "stored answer", r.Stored(id).Answer.Text, collected.Answer.Text)
		expect(t, "health", r.Diag.Health().Status, "healthy")
	})
}

func TestASubmitThatCannotBeStoredSaysNotSentAndHealthRecoversByItself(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Journal.Fail(enginetest.Always)
		_, err := r.Engine.Submit(turn.Request{Message: "hello"})
		expect(t, "code", errcode.From(err).Code, errcode.StorageFailed)
		expect(t, "sent", errcode.From(err).Sent, errcode.SentNo)
		time.Sleep(time.Minute)
		expect(t, "health", firstProblem(r), errcode.StorageFailed)
		r.Journal.Fail(nil)
		time.Sleep(time.Minute)
		expect(t, "health", firstProblem(r), "")
		r.Restart()
		time.Sleep(time.Minute)
		expect(t, "sends", len(r.Site.Prompts()), 0)
	})
}

// Whichever write is the first to fail, and whether or not the daemon then dies,
// the caller hears only what is stored, and may resend exactly when it hears sent: no.
func TestNoFailedWriteCausesASecondSendOrLosesAnAnswer(t *testing.T) {
	const writesOfOneTurn = 7
	for _, fault := range []enginetest.Fault{enginetest.NotWritten, enginetest.WrittenButFailed} {
		for failing := 1; failing <= writesOfOneTurn; failing++ {
			for _, crash := range []bool{false, true} {
				t.Run(fmt.Sprintf("fault %d from write %d, crash %t", fault, failing, crash), func(t *testing.T) {
					withRig(t, func(t *testing.T, r *enginetest.Rig) { checkFailedWrite(t, r, fault, failing, crash) })
				})
			}
		}
	}
}

func checkFailedWrite(t *testing.T, r *enginetest.Rig, fault enginetest.Fault, failing int, crash bool) {
	synctest.Wait()
	first := r.Journal.Writes() + failing
	r.Browser.Always(enginetest.Script{AnswerTakes: time.Second})
	r.Journal.Fail(func(write enginetest.Write) enginetest.Fault {
		switch {
		case write.Number < first:
			return enginetest.NoFault
		case write.Number == first:
			return fault
		}
		return enginetest.NotWritten
	})
	heard, err := r.Engine.Submit(turn.Request{Message: "hello", Key: "first"})
	if err == nil {
		heard, err = r.Wait("first")
	}
	if heard.Status.Ended() {
		expect(t, "stored status", r.Stored("first").Status, heard.Status)
	}
	toldNotSent := err != nil && errcode.From(err).Sent == errcode.SentNo || heard.KeyIsFree()
	if crash {
		r.Crash()
		r.Restart()
	}
	r.Journal.Fail(nil)
	if toldNotSent {
		r.Ask(turn.Request{Message: "hello", Key: "second"})
	}
	time.Sleep(time.Hour)
	final, _ := r.Turns.Get("first")
	switch sends := timesSent(r, "hello"); {
	case sends > 1:
		t.Fatalf("the prompt was sent %d times", sends)
	case sends == 1 && !toldNotSent:
		expect(t, "answer", final.Answer.Text, enginetest.AnswerTo("hello"))
	case sends == 0:
		expect(t, "the turn has ended", final.Status.Ended(), true)
	}
}

func openDatabase(t *testing.T, r *enginetest.Rig) *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(r.Config.StateDir, store.FileName))
	expect(t, "opening the database", err, nil)
	t.Cleanup(func() { db.Close() })
	return db
}

// This test uses the real clock, because goroutines block inside SQLite.
func TestReadersAnswerWhileAnotherProgramHoldsTheWriteLock(t *testing.T) {
	r := enginetest.Start(t, func(cfg *config.Config) { cfg.EnableAgents, cfg.TurnRetention = true, 0 })
	done := r.Ask(turn.Request{Message: "done"})
	typed, click := make(chan struct{}), make(chan struct{})
	r.Browser.Always(enginetest.Script{BeforeCommit: func(context.Context) error {
		close(typed)
		<-click
		return nil
	}})
	blocked := r.Submit(turn.Request{Message: "blocked"})
	<-typed
	r.Browser.Always(enginetest.Script{})

	other, err := openDatabase(t, r).Conn(t.Context())
	expect(t, "connecting", err, nil)
	defer other.Close()
	_, err = other.ExecContext(t.Context(), "BEGIN IMMEDIATE")
	expect(t, "locking", err, nil)
	writing := make(chan struct{}, 100)
	r.Journal.Fail(func(enginetest.Write) enginetest.Fault {
		writing <- struct{}{}
		return enginetest.NoFault
	})
	close(click)
	var submitter sync.WaitGroup
	submitter.Go(func() {
		if _, err := r.Engine.Submit(turn.Request{Message: "later"}); err != nil {
			t.Error(err)
		}
	})
	<-writing
	<-writing

	// If a reader waited for the writers, they would time out and fail their turns.
	expect(t, "queued turns in health", r.Diag.Health().Queued, 1)
	_, overviewErr := r.Diag.Overview()
	_, agentsErr := r.Agents.Status("")
	listed, listErr := r.Turns.List(turn.Query{})
	_, getErr := r.Turns.Get(blocked.OperationID)
	_, waitErr := r.Wait(done.OperationID)
	expect(t, "the readers' errors", errors.Join(overviewErr, agentsErr, listErr, getErr, waitErr), nil)
	expect(t, "turns listed", len(listed), 2)

	_, err = other.ExecContext(t.Context(), "ROLLBACK")
	expect(t, "unlocking", err, nil)
	submitter.Wait()
	ended, err := r.Wait(blocked.OperationID)
	expect(t, "error", err, nil)
	expect(t, "the blocked turn", ended.Status, turn.Completed)
}

func TestAnUnreadableRowIsSkippedButItsPromptIsNotSentAgain(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Ask(turn.Request{Message: "oldest", Key: "oldest"})
		r.Ask(turn.Request{Message: "ended", Key: "ended"})
		r.Browser.Always(enginetest.Script{AnswerTakes: time.Minute})
		running := r.Submit(turn.Request{Message: "running"}).OperationID
		time.Sleep(time.Second)
		r.Stop()
		_, err := openDatabase(t, r).Exec("UPDATE turns SET record = '{not json' WHERE operation_id != 'oldest'")
		expect(t, "damaging", err, nil)
		r.Restart()

		listed, err := r.Turns.List(turn.Query{Limit: 1})
		expect(t, "listing", err, nil)
		expect(t, "the turn listed", listed[0].OperationID, "oldest")
		overview, err := r.Diag.Overview()
		expect(t, "status", err, nil)
		expect(t, "the warning", strings.HasPrefix(overview.Health.Warnings[0], "2 of the rows in state.sqlite3"), true)

		for _, request := range []turn.Request{{Message: "ended", Key: "ended"}, {Message: "ended"}, {Message: "running"}} {
			repeated := r.Ask(request)
			expect(t, "code", errcode.Of(repeated.Error), errcode.StorageDamaged)
			expect(t, "sent", repeated.Sent, errcode.SentUnknown)
		}
		expect(t, "sends", len(r.Site.Prompts()), 3)

		time.Sleep(time.Minute)
		rechecked, err := r.Engine.Recheck(t.Context(), running)
		expect(t, "rechecking", err, nil)
		expect(t, "the answer", rechecked.Answer.Text, enginetest.AnswerTo("running"))
	})
}

func TestAKeyIsNotReusedWhileItsFailureIsStillBeingStored(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		inOrder(r, enginetest.Script{Click: enginetest.Ignored})
		r.Journal.Fail(func(write enginetest.Write) enginetest.Fault {
			if write.Turn != nil && write.Turn.Status == turn.Failed {
				return enginetest.WrittenButFailed
			}
			return enginetest.NoFault
		})
		request := turn.Request{Message: "hello", Key: "key"}
		r.Submit(request)
		synctest.Wait()
		expect(t, "a repeat's status", r.Submit(request).Status, turn.Sending)
		failed, err := r.Turns.List(turn.Query{Status: turn.Failed})
		expect(t, "error", err, nil)
		expect(t, "turns listed as failed", len(failed), 0)
	})
}
