package guard

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

const (
	defaultMaxStall = 20 * time.Second
	// A caller that sends less than this is stalled, although bytes still arrive.
	minBytesPerSecond = 1024
)

var bodyTimeout = &refusal{http.StatusRequestTimeout, "invalid_request_error", "body_timeout",
	fmt.Sprintf("The request body stopped arriving, or came slower than %d bytes a second. Check its Content-Length, and send it again.", minBytesPerSecond)}

// addStall returns how long a caller has stalled after one more read. Waiting adds to the time, and data takes from it.
func addStall(stall, waited time.Duration, received int) time.Duration {
	return max(0, stall+waited-time.Duration(received)*time.Second/minBytesPerSecond)
}

// timedBody fails when its caller has stalled too long. A large body may take any time while it keeps coming.
type timedBody struct {
	io.ReadCloser
	control *http.ResponseController
	// received is called when the whole request has arrived.
	received func()

	stall, maxStall time.Duration
	ended           bool
	stalled         atomic.Bool
}

func newTimedBody(w http.ResponseWriter, r *http.Request, maxStall time.Duration) *timedBody {
	b := &timedBody{ReadCloser: r.Body, control: http.NewResponseController(w), maxStall: maxStall, received: func() {}}
	if conn, ok := r.Context().Value(connKey{}).(*countedConn); ok {
		b.received = func() { conn.serving.Store(true) }
	}
	if b.ended = r.ContentLength == 0; b.ended {
		b.received()
	}
	// net/http itself reads a body that the handler leaves, as after a refusal.
	b.setDeadline()
	return b
}

// setDeadline does nothing after the body's end: net/http then removes the deadline, and reads on to notice a caller that leaves.
func (b *timedBody) setDeadline() {
	if !b.ended {
		_ = b.control.SetReadDeadline(time.Now().Add(b.maxStall - b.stall)) // on a closed connection, the read fails too
	}
}

func (b *timedBody) Read(into []byte) (int, error) {
	b.setDeadline()
	began := time.Now()
	count, err := b.ReadCloser.Read(into)
	b.stall = addStall(b.stall, time.Since(began), count)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		b.stalled.Store(true)
	case errors.Is(err, io.EOF) && !b.ended:
		b.ended = true
		b.received()
	}
	return count, err
}
