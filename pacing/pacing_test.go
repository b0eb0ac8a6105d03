package pacing_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"chatgpt-web2api/internal/store"
	"chatgpt-web2api/pacing"
)

var usual = pacing.Options{SendInterval: 30 * time.Second, ReadInterval: 8 * time.Second, Cooldown: 300 * time.Second}

// account is a Pacer on real SQLite and a simulated clock.
type account struct {
	*testing.T
	*pacing.Pacer
	options pacing.Options
	db      *store.Store
	// clockError is how far ahead the Pacer's clock is.
	clockError time.Duration
	// beforeWrite, if set, can delay or fail each write.
	beforeWrite func() error
}

func (a *account) now() time.Time { return time.Now().Add(a.clockError) }

func (a *account) LoadPacing(since time.Time) (pacing.State, []time.Time, error) {
	return a.db.LoadPacing(since)
}

func (a *account) SavePacing(state pacing.State) error {
	return a.write(func() error { return a.db.SavePacing(state) })
}

func (a *account) RecordSend(at, keepFrom time.Time) error {
	return a.write(func() error { return a.db.RecordSend(at, keepFrom) })
}

func (a *account) write(write func() error) error {
	if a.beforeWrite != nil {
		if err := a.beforeWrite(); err != nil {
			return err
		}
	}
	return write()
}

func withAccount(t *testing.T, options pacing.Options, test func(*account)) {
	synctest.Test(t, func(t *testing.T) {
		a := &account{T: t, options: options}
		var err error
		a.db, err = store.Open(t.TempDir())
		a.ok(err)
		defer func() { a.ok(a.db.Close()) }()
		a.restart()
		test(a)
	})
}

func (a *account) ok(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a *account) restart() {
	var err error
	a.Pacer, err = pacing.NewWithClock(a.options, a, a.now)
	a.ok(err)
}

func (a *account) send() {
	slot, err := a.WaitSend(a.Context())
	a.ok(err)
	a.ok(slot.Use())
	slot.Release()
}

func (a *account) read() { a.ok(a.WaitRead(a.Context())) }

func (a *account) takes(want time.Duration, act func()) {
	a.Helper()
	began := time.Now()
	act()
	if got := time.Since(began); (got - want).Abs() > time.Millisecond {
		a.Fatalf("it took %s, want %s", got, want)
	}
}

func (a *account) refuses(kind pacing.Kind, reason pacing.Reason, wait time.Duration) {
	a.Helper()
	refusal, _ := errors.AsType[*pacing.Refusal](a.Check(kind))
	if refusal == nil || refusal.Reason != reason || max(0, refusal.Until.Sub(a.now())) != wait {
		a.Fatalf("got %v, want %q for %s", refusal, reason, wait)
	}
}

func TestIntervalsHoldAcrossARestart(t *testing.T) {
	withAccount(t, usual, func(a *account) {
		a.takes(0, a.send)
		a.takes(0, a.read)
		a.restart()
		a.takes(8*time.Second, a.read)
		a.takes(22*time.Second, a.send)
		time.Sleep(time.Hour)
		a.takes(0, a.send)
		a.takes(30*time.Second, a.send)
	})
}

func TestOnlyAUsedSlotCountsAndFromItsRelease(t *testing.T) {
	withAccount(t, usual, func(a *account) {
		slot, err := a.WaitSend(a.Context())
		a.ok(err)
		slot.Release()
		a.takes(0, func() { slot, err = a.WaitSend(a.Context()) })
		a.ok(errors.Join(err, slot.Use()))
		time.Sleep(5 * time.Second)
		slot.Release()

		impatient, cancel := context.WithTimeout(a.Context(), 10*time.Second)
		defer cancel()
		if _, err := a.WaitSend(impatient); !errors.Is(err, context.DeadlineExceeded) {
			a.Fatalf("got %v", err)
		}
		a.takes(20*time.Second, a.send)
	})
}

func TestCooldownAndBreaker(t *testing.T) {
	withAccount(t, usual, func(a *account) {
		a.ok(a.Limited(pacing.Read, 12*time.Second))
		time.Sleep(100 * time.Second)
		a.ok(a.Limited(pacing.Send, 0))
		a.restart()
		a.refuses(pacing.Send, pacing.CoolingDown, 200*time.Second)
		a.refuses(pacing.Read, pacing.CoolingDown, 200*time.Second)

		time.Sleep(time.Hour)
		a.ok(a.Limited(pacing.Send, 900*time.Second))
		a.refuses(pacing.Send, pacing.CoolingDown, 900*time.Second)
		time.Sleep(901 * time.Second)
		a.send()
		a.ok(a.Limited(pacing.Send, 0))
		a.restart()
		a.refuses(pacing.Read, pacing.BreakerOpen, 0)
		a.ok(a.ClearBreaker())
		a.refuses(pacing.Send, pacing.CoolingDown, 300*time.Second)
	})
}

func TestAWaitingSendIsRefusedByALimitThatCameMeanwhile(t *testing.T) {
	withAccount(t, usual, func(a *account) {
		a.send()
		time.AfterFunc(time.Second, func() { a.ok(a.Limited(pacing.Read, 0)) })
		if _, err := a.WaitSend(a.Context()); !errors.As(err, new(*pacing.Refusal)) {
			a.Fatalf("got %v", err)
		}
	})
}

func TestNarrowReadLimitsLengthenAndSpareSends(t *testing.T) {
	options := usual
	options.NarrowReadLimits = true
	withAccount(t, options, func(a *account) {
		for _, minutes := range []int{5, 10, 20, 40, 40} {
			cooldown := time.Duration(minutes) * time.Minute
			a.ok(a.Limited(pacing.Read, 0))
			a.refuses(pacing.Read, pacing.CoolingDown, cooldown)
			a.takes(0, a.send)
			time.Sleep(cooldown)
		}
	})
}

func TestBudgetsAreSlidingWindows(t *testing.T) {
	withAccount(t, pacing.Options{SendsPerHour: 2, SendsPerDay: 3}, func(a *account) {
		a.send()
		time.Sleep(20 * time.Minute)
		a.send()
		a.restart()
		a.refuses(pacing.Send, pacing.OverBudget, 40*time.Minute)
		a.read()
		time.Sleep(40 * time.Minute)
		a.send()
		a.refuses(pacing.Send, pacing.OverBudget, 23*time.Hour)
	})
}
