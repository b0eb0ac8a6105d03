package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
	"github.com/go-rod/rod/lib/utils"

	"chatgpt-web2api/internal/errcode"
)

// callTimeout bounds a call that the browser process answers by itself.
const callTimeout = 10 * time.Second

var errDisconnected = errcode.BrowserUnavailable.Errorf("the connection to the browser was lost")

// connection is one debugging socket. It uses rod's client and protocol types
// but not rod.Browser, which restyles the user's tabs, keeps every call's
// arguments, and hangs all tabs behind one tab's dialog.
type connection struct {
	client *cdp.Client
	// ctx ends when the socket does, and every tab's context with it.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// workers are the goroutines that live no longer than the socket.
	workers sync.WaitGroup

	mu   sync.Mutex
	tabs map[proto.TargetSessionID]*tab
}

// socket adapts a WebSocket whose handshake, unlike that of rod's own, obeys a deadline.
type socket struct {
	ctx  context.Context
	conn *websocket.Conn
}

func (s socket) Send(data []byte) error { return s.conn.Write(s.ctx, websocket.MessageText, data) }

func (s socket) Read() ([]byte, error) {
	_, data, err := s.conn.Read(s.ctx)
	if err == nil && !json.Valid(data) {
		// rod would panic on it.
		return nil, errors.New("the browser sent something that is not JSON")
	}
	return data, err
}

// dial connects within ctx. The connection then lasts until lifetime ends.
func dial(ctx, lifetime context.Context, address string) (*connection, error) {
	direct := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	conn, response, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: direct}) //nolint:bodyclose // Dial owns the body
	// This is how Chrome reports that the user pressed Cancel in its approval dialog.
	if response != nil && response.StatusCode == http.StatusForbidden {
		return nil, errDenied
	}
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(-1)
	c := &connection{tabs: map[proto.TargetSessionID]*tab{}}
	c.ctx, c.cancel = context.WithCancelCause(lifetime)
	c.client = cdp.New().Logger(utils.LoggerQuiet).Start(socket{c.ctx, conn})
	c.workers.Go(func() {
		for event := range c.client.Event() {
			c.dispatch(event)
		}
		c.cancel(errDisconnected)
		_ = conn.CloseNow() // it has failed or been closed already
	})
	return c, nil
}

// close detaches, which leaves the browser and its tabs as they are.
func (c *connection) close() {
	c.cancel(errDisconnected)
	c.workers.Wait()
}

// add starts a tab's event loop.
func (c *connection) add(t *tab) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() == nil {
		c.tabs[t.session] = t
		c.workers.Go(t.handleEvents)
	}
}

func (c *connection) remove(t *tab) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.tabs, t.session)
}

// dispatch never blocks: replies to calls arrive behind the events.
func (c *connection) dispatch(event *cdp.Event) {
	session := proto.TargetSessionID(event.SessionID)
	var detached proto.TargetDetachedFromTarget
	if event.Method == detached.ProtoEvent() && json.Unmarshal(event.Params, &detached) == nil {
		session = detached.SessionID
	}
	c.mu.Lock()
	t := c.tabs[session]
	c.mu.Unlock()
	if t != nil {
		t.receive(event)
	}
}

// call makes one protocol call, which ends when ctx or the connection does.
func (c *connection) call(ctx context.Context, session proto.TargetSessionID, request proto.Request, result any) error {
	ctx, cancel := joined(ctx, c.ctx)
	defer cancel()
	reply, err := c.client.Call(ctx, string(session), request.ProtoReq(), request)
	switch {
	case err == nil && result == nil:
		return nil
	case err == nil:
		return json.Unmarshal(reply, result)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case isRefusal(err):
		return fmt.Errorf("%s: %w", request.ProtoReq(), err)
	}
	c.cancel(errDisconnected)
	return errDisconnected
}

// ask makes a call to the browser process. One that it leaves unanswered means
// that the browser has stopped, so the connection is given up.
func (c *connection) ask(request proto.Request, result any) error {
	ctx, cancel := context.WithTimeoutCause(c.ctx, callTimeout, errDisconnected)
	defer cancel()
	err := c.call(ctx, "", request, result)
	if errors.Is(err, errDisconnected) {
		c.cancel(errDisconnected)
	}
	return err
}

// checkAlive gives up the connection if the browser has stopped answering, and then returns an error.
func (c *connection) checkAlive() error { return c.ask(proto.BrowserGetVersion{}, nil) }

// joined returns a context that also ends, with the same cause, when other does.
func joined(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	if other.Err() != nil {
		cancel(context.Cause(other))
	}
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
