package guard

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	// A connection gets this long to send its request before it can lose its place to a new one.
	requestGrace = 250 * time.Millisecond
)

type connKey struct{}

// NewServer returns the server for a listener from Listen and a handler from New. It lets the listener
// tell the connections that wait for a reply from those that owe a request.
func NewServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
		ConnState: func(conn net.Conn, state http.ConnState) {
			if counted, ok := conn.(*countedConn); ok && state == http.StateIdle {
				counted.serving.Store(false)
			}
		},
	}
}

// connections are a listener's open connections. Only the goroutine that accepts may call admit.
type connections struct {
	mu   sync.Mutex
	open map[*countedConn]bool

	lastAdmitted time.Time
}

// admit returns nil if there is no room. To make room, it closes the connection that has stalled longest.
func (s *connections) admit(conn *net.TCPConn) *countedConn {
	if !s.makeRoom() {
		// The newest connections have not had time to show whether they stall.
		time.Sleep(time.Until(s.lastAdmitted.Add(2 * requestGrace)))
		if !s.makeRoom() {
			return nil
		}
	}
	counted := &countedConn{TCPConn: conn, owner: s}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[counted], s.lastAdmitted = true, time.Now()
	return counted
}

func (s *connections) makeRoom() bool {
	full, stalled := s.longestStalled()
	if stalled != nil {
		_ = stalled.Close() // its place is free either way
	}
	return !full || stalled != nil
}

// longestStalled looks for a connection only when every place is taken.
func (s *connections) longestStalled() (full bool, found *countedConn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.open) < maxConnections {
		return false, nil
	}
	earliest := time.Now().Add(-requestGrace)
	for conn := range s.open {
		if since := conn.stalledSince.Load(); since != nil && since.Before(earliest) && !conn.serving.Load() {
			earliest, found = *since, conn
		}
	}
	return true, found
}

// countedConn embeds the concrete type so that net/http still finds CloseWrite, which it needs to deliver a 413.
type countedConn struct {
	*net.TCPConn
	owner *connections
	// serving is set from the end of a request to the end of its reply.
	serving atomic.Bool
	// stalledSince is set during a read that waits for a request.
	stalledSince atomic.Pointer[time.Time]
	stall        time.Duration
}

func (c *countedConn) Read(into []byte) (int, error) {
	began := time.Now()
	c.stalledSince.Store(new(began.Add(-c.stall)))
	count, err := c.TCPConn.Read(into)
	c.stalledSince.Store(nil)
	// The time that a connection was idle must not count against its next request.
	c.stall = addStall(c.stall, min(time.Since(began), requestGrace/2), count)
	if c.serving.Load() {
		c.stall = 0
	}
	return count, err
}

func (c *countedConn) Close() error {
	c.owner.mu.Lock()
	delete(c.owner.open, c)
	c.owner.mu.Unlock()
	return c.TCPConn.Close()
}
