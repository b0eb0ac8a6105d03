package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
)

// relay stands between the daemon and the browser's debugging port, so that a
// test can hold a connection, cut it, or act at an exact message.
type relay struct {
	port        string
	connections atomic.Int32
	// discoveries counts the requests for the socket's address, of which each check of a lost browser makes one.
	discoveries atomic.Int32
	// denies answers as Chrome does when the user presses Cancel.
	denies atomic.Bool

	mu sync.Mutex
	// socket is the browser's address; "" refuses connections.
	socket string
	// approve runs before each connection is accepted.
	approve func(context.Context)
	// watch sees each message before it is passed on, in either direction.
	watch func(message []byte)
	cuts  []context.CancelFunc
}

// relayed puts a relay in the way of a rig that has not started.
func (r *rig) relayed() *relay {
	l := newRelay(r.t, r.chrome.socket)
	r.env = append(r.env, "W2A_CDP_PORT="+l.port)
	return l
}

func newRelay(t testing.TB, socket string) *relay {
	l := &relay{socket: socket}
	server := httptest.NewServer(l)
	l.port = must(url.Parse(server.URL)).Port()
	t.Cleanup(func() {
		l.cut()
		server.Close()
	})
	return l
}

func (l *relay) set(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

// cut ends every connection. A message in the watcher's hands is not passed on.
func (l *relay) cut() {
	l.set(func() {
		for _, cut := range l.cuts {
			cut()
		}
		l.cuts = nil
	})
}

func (l *relay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/json/version" {
		l.discoveries.Add(1)
		_ = json.NewEncoder(w).Encode(obj{"Browser": "Chrome/1", "webSocketDebuggerUrl": "ws://" + r.Host + "/devtools/browser/relay"}) // the daemon may be gone
		return
	}
	l.connections.Add(1)
	if l.denies.Load() {
		http.Error(w, "Connection rejected", http.StatusForbidden)
		return
	}
	ctx, cut := context.WithCancel(r.Context())
	defer cut()
	l.mu.Lock()
	l.cuts = append(l.cuts, cut)
	socket, approve := l.socket, l.approve
	l.mu.Unlock()
	if approve != nil {
		approve(ctx)
	}
	browser, _, err := websocket.Dial(ctx, socket, nil) //nolint:bodyclose // Dial owns the body
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer browser.CloseNow() //nolint:errcheck // it may be closed already
	daemon, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer daemon.CloseNow() //nolint:errcheck // it may be closed already
	var pumps sync.WaitGroup
	for _, ends := range [][2]*websocket.Conn{{daemon, browser}, {browser, daemon}} {
		pumps.Go(func() {
			defer cut()
			l.pump(ctx, ends[0], ends[1])
		})
	}
	pumps.Wait()
}

func (l *relay) pump(ctx context.Context, from, to *websocket.Conn) {
	from.SetReadLimit(-1)
	for {
		kind, message, err := from.Read(ctx)
		if err != nil {
			return
		}
		l.mu.Lock()
		watch := l.watch
		l.mu.Unlock()
		if watch != nil {
			watch(message)
		}
		if ctx.Err() != nil || to.Write(ctx, kind, message) != nil {
			return
		}
	}
}
