package browser

import (
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

func TestASleepIsNoticedByTheWallClock(t *testing.T) {
	for name, c := range map[string]struct {
		lastTick time.Duration
		slept    bool
	}{"awake": {-clockTick, false}, "asleep for an hour": {-time.Hour, true}, "the clock was set back": {time.Hour, true}} {
		var w sleepWatch
		checkedAt := time.Now().Add(-2 * time.Hour)
		w.tick(time.Now().Add(c.lastTick))
		if got := w.sleptSince(checkedAt); got != c.slept {
			t.Errorf("%s: slept is %v", name, got)
		}
		if w.sleptSince(time.Now()) {
			t.Errorf("%s: a page that was checked after the sleep needs another check", name)
		}
	}
}

func TestAGapInTheSocketCountsUntilTheNextCheck(t *testing.T) {
	var w socketWatch
	expect := func(when string, since time.Time, justLoaded, want bool) {
		t.Helper()
		if got := w.hadGap(since, justLoaded); got != want {
			t.Errorf("%s: the gap is %v", when, got)
		}
	}
	do := func(id proto.NetworkRequestID, handlers ...func(*networkEvent) error) {
		for _, handle := range handlers {
			if err := handle(&networkEvent{RequestID: id}); err != nil {
				t.Fatal(err)
			}
		}
	}
	loadedAt := time.Now().Add(-time.Second)
	expect("just loaded", loadedAt, true, false)
	expect("never connected", loadedAt, false, true)
	do("1", w.onCreate, w.onOpen)
	do("of an earlier page", w.onClose)
	expect("connected", loadedAt, false, false)
	do("1", w.onClose)
	expect("down", time.Now().Add(time.Second), false, true)
	do("2", w.onCreate, w.onOpen)
	expect("back", loadedAt, false, true)
	expect("back, and checked since", time.Now().Add(time.Second), false, false)
}
