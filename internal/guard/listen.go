package guard

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxConnections = 512
	maxRefusing    = 64 // beyond this many refusals at once, a connection is just closed
	refusalTimeout = time.Second

	windowsAddressInUse = syscall.Errno(10048)
	// Windows gives this for a port in a range that Hyper-V or WSL2 has reserved.
	windowsAccessDenied = syscall.Errno(10013)
)

// CodeTooManyConnections is the error code with which a full listener refuses a caller.
const CodeTooManyConnections = "too_many_connections"

var (
	// ErrPortInUse is returned by Listen when another program holds the port.
	ErrPortInUse = errors.New("the port is in use")
	// ErrPortReserved is returned by Listen when the system does not allow the port.
	ErrPortReserved = errors.New("the system has reserved the port")
)

// Listen opens a TCP listener that holds at most 512 connections. One more takes the place of a connection that
// is idle or stalled, or else gets a 503. Serve it with NewServer.
// setting tells the user how to choose another port, such as "--port".
func Listen(host string, port int, setting string) (net.Listener, error) {
	address := net.JoinHostPort(host, strconv.Itoa(port))
	inner, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", address, explainListenError(err, setting))
	}
	l := &limitedListener{Listener: inner, connections: connections{open: map[*countedConn]bool{}}}
	l.refusals.SetLimit(maxRefusing)
	return l, nil
}

func explainListenError(err error, setting string) error {
	switch {
	case errors.Is(err, syscall.EADDRINUSE), errors.Is(err, windowsAddressInUse):
		return fmt.Errorf("%w; stop the program that uses it, or choose another port with %s", ErrPortInUse, setting)
	case errors.Is(err, windowsAccessDenied):
		return fmt.Errorf("%w, probably for Hyper-V or WSL2; choose another port with %s. To see the reserved ports, run: netsh interface ipv4 show excludedportrange protocol=tcp", ErrPortReserved, setting)
	case errors.Is(err, syscall.EACCES):
		return fmt.Errorf("%w; choose a port above 1023 with %s", ErrPortReserved, setting)
	}
	return err
}

type limitedListener struct {
	net.Listener
	connections connections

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
		if counted := l.connections.admit(conn); counted != nil {
			return counted, nil
		}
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
	_, _ = fmt.Fprintf(conn, "HTTP/1.1 %d %s\r\nContent-Type: application/json; charset=utf-8\r\nContent-Length: %d\r\nRetry-After: 1\r\nConnection: close\r\n\r\n%s",
		busy.status, http.StatusText(busy.status), len(body), body)
	// Closing with unread bytes would reset the connection and lose the answer.
	_ = conn.CloseWrite()
	_, _ = io.Copy(io.Discard, conn)
}
