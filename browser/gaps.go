package browser

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

// A page hears over its socket when its conversation goes on elsewhere. This
// file finds the times when it could not hear: the socket was down, or the machine slept.

const (
	// The socket announces our own turn's end this soon after the answer.
	ownEndEcho = 5 * time.Second
	// The clock is read this often, and a longer pause than sleepAfter between two readings was a sleep.
	clockTick  = time.Second
	sleepAfter = 5 * time.Second
)

// socketWatch follows one page's WebSockets.
type socketWatch struct {
	mu sync.Mutex
	// sockets has those that this page made, and says whether each is open.
	sockets map[proto.NetworkRequestID]bool
	// closedAt is when a socket last closed or failed to open, and openedAt when one opened while none was.
	closedAt, openedAt time.Time
	conversationID     string
	ownEndUntil        time.Time
}

func (w *socketWatch) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sockets, w.closedAt, w.openedAt, w.ownEndUntil = nil, time.Time{}, time.Time{}, time.Time{}
}

// anyOpen needs the lock.
func (w *socketWatch) anyOpen() bool {
	return slices.Contains(slices.Collect(maps.Values(w.sockets)), true)
}

func (w *socketWatch) onCreate(event *networkEvent) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sockets == nil {
		w.sockets = map[proto.NetworkRequestID]bool{}
	}
	w.sockets[event.RequestID] = false
	return nil
}

func (w *socketWatch) onOpen(event *networkEvent) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, ours := w.sockets[event.RequestID]; !ours {
		return nil
	}
	if !w.anyOpen() {
		w.openedAt = time.Now()
	}
	w.sockets[event.RequestID] = true
	return nil
}

func (w *socketWatch) onClose(event *networkEvent) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, ours := w.sockets[event.RequestID]; ours {
		delete(w.sockets, event.RequestID)
		w.closedAt = time.Now()
	}
	return nil
}

// hadGap reports whether the page has lost a socket, or been without one, since then.
// A page that was just loaded need not have opened its first one yet.
func (w *socketWatch) hadGap(since time.Time, justLoaded bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closedAt.IsZero() {
		return !w.anyOpen() && !justLoaded
	}
	return !w.anyOpen() || w.closedAt.After(since) || w.openedAt.After(since)
}

// listenFor names the conversation that the page shows. After a turn of ours, the first end that is announced is its own.
func (w *socketWatch) listenFor(conversationID string, afterOwnTurn bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conversationID = conversationID; afterOwnTurn {
		w.ownEndUntil = time.Now().Add(ownEndEcho)
	}
}

// isOtherTurn reports whether an announced end is of a turn in the page's conversation that was not ours.
func (w *socketWatch) isOtherTurn(frame []byte) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conversationID == "" || !bytes.Contains(frame, []byte(w.conversationID)) {
		return false
	}
	other := time.Now().After(w.ownEndUntil)
	w.ownEndUntil = time.Time{}
	return other
}

// sleepWatch notices that the machine slept. It goes by the wall clock, because
// on most systems Go's monotonic clock stops during a sleep.
type sleepWatch struct {
	// Both are Unix nanoseconds.
	tickedAt, wokeAt atomic.Int64
}

func (w *sleepWatch) run(ctx context.Context) {
	ticker := time.NewTicker(clockTick)
	defer ticker.Stop()
	for {
		w.tick(time.Now())
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (w *sleepWatch) tick(now time.Time) {
	if last := w.tickedAt.Swap(now.UnixNano()); last != 0 && time.Duration(now.UnixNano()-last).Abs() > sleepAfter {
		w.wokeAt.Store(now.UnixNano())
	}
}

// sleptSince reads the clock itself too, since a request can come before the first tick after a sleep.
func (w *sleepWatch) sleptSince(since time.Time) bool {
	w.tick(time.Now())
	return w.wokeAt.Load() > since.UnixNano()
}
