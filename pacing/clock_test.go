package pacing_test

import (
	"testing"
	"time"

	"chatgpt-web2api/pacing"
)

const year = 365 * 24 * time.Hour

// withClockAhead runs a test whose clock is a year ahead until it calls fixClock.
func withClockAhead(t *testing.T, options pacing.Options, test func(a *account, fixClock func())) {
	for name, stopped := range map[string]bool{"fixed while running": false, "fixed while stopped": true} {
		t.Run(name, func(t *testing.T) {
			withAccount(t, options, func(a *account) {
				a.clockError = year
				test(a, func() {
					if a.clockError = 0; stopped {
						a.restart()
					}
				})
			})
		})
	}
}

func TestACooldownKeepsItsLengthWhenTheClockIsSetBack(t *testing.T) {
	for asked, want := range map[time.Duration]time.Duration{0: usual.Cooldown, 72 * time.Hour: 72 * time.Hour} {
		withClockAhead(t, usual, func(a *account, fixClock func()) {
			a.ok(a.Limited(pacing.Send, asked))
			fixClock()
			a.refuses(pacing.Send, pacing.CoolingDown, want)
			time.Sleep(want)
			a.send()
			a.restart()
			a.ok(a.Check(pacing.Send))

			// The window in which a repeat opens the breaker has moved too.
			time.Sleep(11 * time.Minute)
			a.ok(a.Limited(pacing.Send, 0))
			a.refuses(pacing.Send, pacing.CoolingDown, usual.Cooldown)
		})
	}
}

func TestAReadCooldownKeepsItsLengthWhenTheClockIsSetBack(t *testing.T) {
	withClockAhead(t, pacing.Options{Cooldown: time.Minute, NarrowReadLimits: true}, func(a *account, fixClock func()) {
		a.ok(a.Limited(pacing.Read, 0))
		fixClock()
		a.refuses(pacing.Read, pacing.CoolingDown, time.Minute)
		a.ok(a.Check(pacing.Send))
	})
}

func TestTheBreakerStaysOpenWhenTheClockIsSetBack(t *testing.T) {
	withClockAhead(t, usual, func(a *account, fixClock func()) {
		a.ok(a.OpenBreaker())
		fixClock()
		a.refuses(pacing.Send, pacing.BreakerOpen, 0)
		if got := a.Status().BreakerOpenedAt; !got.Equal(a.now()) {
			a.Fatalf("it opened at %s, want %s", got, a.now())
		}
	})
}

func TestIntervalsKeepTheirLengthWhenTheClockIsSetBack(t *testing.T) {
	withClockAhead(t, usual, func(a *account, fixClock func()) {
		a.send()
		a.read()
		fixClock()
		a.takes(8*time.Second, a.read)
		a.takes(22*time.Second, a.send)
	})
}

func TestBudgetsKeepTheirWindowsWhenTheClockIsSetBack(t *testing.T) {
	withClockAhead(t, pacing.Options{SendsPerHour: 2}, func(a *account, fixClock func()) {
		a.send()
		time.Sleep(20 * time.Minute)
		a.send()
		fixClock()
		a.refuses(pacing.Send, pacing.OverBudget, 40*time.Minute)
		time.Sleep(2 * time.Hour)
		a.send()
		// The store was corrected too, so the old sends do not come back as new ones.
		a.restart()
		if got := a.Status(); got.SendsLastHour != 1 || got.SendsLastDay != 3 {
			a.Fatalf("got %+v", got)
		}
	})
}

func TestALongCooldownFromTheRightClockIsNotShortened(t *testing.T) {
	withAccount(t, usual, func(a *account) {
		a.ok(a.Limited(pacing.Send, 100*24*time.Hour))
		time.Sleep(24 * time.Hour)
		a.restart()
		a.refuses(pacing.Send, pacing.CoolingDown, 99*24*time.Hour)

		a.clockError = year
		a.restart()
		a.read()
		a.clockError = 0
		a.restart()
		a.refuses(pacing.Send, pacing.CoolingDown, 99*24*time.Hour)
	})
}
