package pacing_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"chatgpt-web2api/pacing"
)

func TestASpareReadGivesWayToEveryOther(t *testing.T) {
	withAccount(t, usual, func(a *account) {
		start, order := time.Now(), make(chan string, 6)
		note := func(who string, err error) { order <- fmt.Sprint(who, " ", time.Since(start), " ", err) }
		var readers sync.WaitGroup
		readers.Go(func() {
			for range 3 {
				note("spare", a.WaitSpareRead(a.Context()))
			}
		})
		// This one arrives when the second spare read has waited for 7 s, and reads three pages.
		time.Sleep(7 * time.Second)
		for range 3 {
			note("other", a.WaitRead(a.Context()))
			time.Sleep(time.Second)
		}
		readers.Wait()
		for _, want := range []string{"spare 0s", "other 8s", "other 16s", "other 24s", "spare 32s", "spare 40s"} {
			if got := <-order; got != want+" <nil>" {
				a.Fatalf("got %s, want %s", got, want)
			}
		}
	})
}

func TestASpareReadCannotOpenTheBreaker(t *testing.T) {
	withAccount(t, usual, func(a *account) {
		a.ok(a.Limited(pacing.Read, 0))
		time.Sleep(usual.Cooldown)
		a.ok(a.WaitRead(a.Context()))
		refusal, refused := errors.AsType[*pacing.Refusal](a.WaitSpareRead(a.Context()))
		if !refused {
			a.Fatal("a spare read was allowed just after a cooldown")
		}
		time.Sleep(time.Until(refusal.Until))
		a.ok(a.WaitSpareRead(a.Context()))
		a.ok(a.Limited(pacing.Read, 0))
		if !a.Status().BreakerOpenedAt.IsZero() {
			a.Fatal("the breaker opened")
		}
	})
}
