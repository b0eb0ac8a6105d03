package pacing_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"chatgpt-web2api/pacing"
)

var errDiskFull = errors.New("the disk is full")

// If a reader needed a mutex that the writer holds, this test would hang.
func TestReadersDoNotWaitForAWrite(t *testing.T) {
	for name, write := range map[string]func(*account){
		"send":          (*account).send,
		"read":          (*account).read,
		"limit":         func(a *account) { a.ok(a.Limited(pacing.Send, 0)) },
		"open breaker":  func(a *account) { a.ok(a.OpenBreaker()) },
		"clear breaker": func(a *account) { a.ok(a.ClearBreaker()) },
	} {
		t.Run(name, func(t *testing.T) {
			withAccount(t, usual, func(a *account) {
				started, finish := make(chan struct{}), make(chan struct{})
				a.beforeWrite = func() error {
					close(started)
					<-finish
					return nil
				}
				go write(a)
				<-started
				refused, wantRefused := a.Check(pacing.Send) != nil, name == "limit" || name == "open breaker"
				if sends, delay := a.Status().SendsLastDay, a.Delay(pacing.Send); refused != wantRefused || sends != 0 || delay != 0 {
					a.Errorf("refused: %v, sends: %d, delay: %s", refused, sends, delay)
				}
				close(finish)
				synctest.Wait()
			})
		})
	}
}

func TestALimitThatCannotBeStoredAppliesAndIsStoredLater(t *testing.T) {
	withAccount(t, usual, func(a *account) {
		a.beforeWrite = func() error { return errDiskFull }
		if err := a.Limited(pacing.Send, 0); !errors.Is(err, errDiskFull) {
			a.Fatalf("got %v", err)
		}
		a.refuses(pacing.Send, pacing.CoolingDown, usual.Cooldown)
		a.beforeWrite = nil
		a.ok(a.CountSend())
		a.restart()
		a.refuses(pacing.Send, pacing.CoolingDown, usual.Cooldown)
	})
}

func TestASendThatCannotBeStoredIsNotCounted(t *testing.T) {
	withAccount(t, usual, func(a *account) {
		a.beforeWrite = func() error { return errDiskFull }
		if err := a.CountSend(); !errors.Is(err, errDiskFull) || a.Status().SendsLastDay != 0 {
			a.Fatalf("got %v, %+v", err, a.Status())
		}
	})
}

func TestAClockCorrectionThatCannotBeStoredIsStoredLater(t *testing.T) {
	withAccount(t, usual, func(a *account) {
		a.clockError = year
		a.send()
		a.clockError, a.beforeWrite = 0, func() error { return errDiskFull }
		a.restart()
		a.beforeWrite = nil
		time.Sleep(time.Minute)
		a.read()
		a.restart()
		a.takes(0, a.send)
	})
}
