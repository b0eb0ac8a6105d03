package mcp

import (
	"cmp"
	"context"
	"sync"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// defaultWait is under the 60 s after which most clients give up on a call.
const defaultWait = 45 * time.Second

// call is one tool call. Its context ends when the caller cancels or leaves,
// which ends a wait and never a turn.
type call struct {
	ctx     context.Context
	server  *Server
	session string
	// local is set for a caller on this machine.
	local bool
	// carried are the turns whose answers the result holds.
	carried []*turn.Turn

	mu sync.Mutex
	// describe returns the text of the next progress notification.
	describe func() string
}

func (s *Server) newCall(ctx context.Context, request protocol.CallToolRequest) (c *call, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	c = &call{ctx: ctx, server: s, local: ctx.Value(loopbackCaller{}) == true, describe: func() string { return "working" }}
	unlink := func() bool { return false }
	if session := server.ClientSessionFromContext(ctx); session != nil {
		c.session = session.SessionID()
		if connection, open := s.connections.Load(c.session); open {
			stream := connection.(context.Context)
			routeOf(ctx).outbox = cmp.Or(routeOf(ctx).outbox, routeOf(stream).outbox)
			// On SSE a call would otherwise outlive its caller.
			unlink = context.AfterFunc(stream, cancel)
		}
	}
	var progress sync.WaitGroup
	if meta := request.Params.Meta; meta != nil && meta.ProgressToken != nil {
		progress.Go(func() { c.sendProgress(meta.ProgressToken) })
	}
	return c, func() {
		unlink()
		cancel()
		progress.Wait()
	}
}

// sendProgress tells the client that a waiting call is still alive. It never includes the answer.
func (c *call) sendProgress(token protocol.ProgressToken) {
	ticker := time.NewTicker(c.server.config.Heartbeat)
	defer ticker.Stop()
	for count := 1; ; count++ {
		select {
		case <-ticker.C:
		case <-c.ctx.Done():
			return
		}
		c.mu.Lock()
		describe := c.describe
		c.mu.Unlock()
		params := map[string]any{"progressToken": token, "progress": count, "message": describe()}
		if err := c.server.tools.SendNotificationToClient(c.ctx, "notifications/progress", params); err != nil {
			c.server.log.Debug().Err(err).Msg("progress was not sent")
		}
	}
}

// within returns the call's context, cut to timeout_seconds or the default wait.
func (c *call) within(timeoutSeconds float64) (context.Context, context.CancelFunc) {
	return context.WithTimeout(c.ctx, cmp.Or(seconds(timeoutSeconds), defaultWait))
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }

// await waits for one turn. A turn that ended badly is an error.
func (c *call) await(operationID string, timeoutSeconds float64) (turn.Turn, error) {
	subscription, err := c.server.core.Turns.Subscribe(operationID)
	if err != nil {
		return turn.Turn{}, err
	}
	c.mu.Lock()
	c.describe = func() string {
		t := subscription.Turn()
		return string(t.Status) + ", waiting for " + string(t.Progress.WaitingFor) + "; operation_id " + operationID
	}
	c.mu.Unlock()
	ctx, cancel := c.within(timeoutSeconds)
	defer cancel()
	t, err := subscription.Wait(ctx)
	if err != nil {
		return t, err
	}
	if t.Error != nil {
		return t, t.Error
	}
	c.carry(&t)
	return t, nil
}

// carry notes that the result will hold the turn's answer.
func (c *call) carry(t *turn.Turn) { c.carried = append(c.carried, t) }

// markDelivered counts the result's answers as delivered once it is written. A
// caller that has cancelled will not read it.
func (c *call) markDelivered(result any) {
	if carrier, ok := result.(view.Carrier); ok && carrier.Carried() != nil {
		c.carry(carrier.Carried())
	}
	if c.ctx.Err() != nil {
		return
	}
	for _, t := range c.carried {
		routeOf(c.ctx).whenWritten(c.server.core.Engine.BeginDelivery(t))
	}
}
