package guard

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxConnections = 512
	maxRefusing    = 64 // beyond this many refusals at once, a connection is just closed
	refusalTimeout = time.Second

	windowsAddressInUse = syscall.Errno(10048)
)

// CodeTooManyConnections is the error code with which a full listener refuses a caller.
const CodeTooManyConnections = "too_many_connections"

// ErrPortInUse is returned by Listen when another program holds the port.
var ErrPortInUse = errors.New("the port is in use")

// Listen opens a TCP listener that holds at most 512 connections, and answers any more with 503 at once.
func Listen(host string, port int) (net.Listener, error) {
	address := net.JoinHostPort(host, strconv.Itoa(port))
	inner, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddressInUse) {
		return nil, fmt.Errorf("cannot listen on %s: %w; stop the program that uses it, or choose another port with --port (REST) or --mcp-port (MCP)", address, ErrPortInUse)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", address, err)
	}
	l := &limitedListener{Listener: inner}
	l.refusals.SetLimit(maxRefusing)
	return l, nil
}

type limitedListener struct {
	net.Listener
	open atomic.Int64

	mu       sync.Mutex // keeps a refusal from starting while Close waits for the others
	closed   bool
	refusals errgroup.Group
}

func (l *limitedListener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		conn := accepted.(*net.TCPConn)
		if l.open.Add(1) <= maxConnections {
			return &countedConn{TCPConn: conn, release: sync.OnceFunc(func() { l.open.Add(-1) })}, nil
		}
		l.open.Add(-1)
		l.refuse(conn)
	}
}

func (l *limitedListener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	return errors.Join(l.Listener.Close(), l.refusals.Wait())
}

func (l *limitedListener) refuse(conn *net.TCPConn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || !l.refusals.TryGo(func() error { answerBusy(conn); return nil }) {
		_ = conn.Close()
	}
}

// answerBusy ignores errors: each means that the caller has gone, and the connection is closed either way.
func answerBusy(conn *net.TCPConn) {
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(refusalTimeout))
	// Clients discard an answer that arrives before they have sent the request.
	_, _ = conn.Read(make([]byte, 1))
	_ = conn.SetDeadline(time.Now().Add(refusalTimeout))
	busy := refusal{http.StatusServiceUnavailable, "server_error", CodeTooManyConnections,
		fmt.Sprintf("This server already has %d open connections. Close some, or try again.", maxConnections)}
	body := busy.body()
	_, _ = fmt.Fprintf(conn, "HTTP/1.1 %d %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\nRetry-After: 1\r\nConnection: close\r\n\r\n%s",
		busy.status, http.StatusText(busy.status), len(body), body)
	// Closing with unread bytes would reset the connection and lose the answer.
	_ = conn.CloseWrite()
	_, _ = io.Copy(io.Discard, conn)
}

// countedConn embeds the concrete type so that net/http still finds CloseWrite, which it needs to deliver a 413.
type countedConn struct {
	*net.TCPConn
	release func()
}

func (c *countedConn) Close() error {
	c.release()
	return c.TCPConn.Close()
}
