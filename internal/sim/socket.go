package sim

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	// repeatEvery is how often the socket delivers an item twice.
	repeatEvery = 4
	// maxQueuedEvents is how many account events can wait for a slow socket. Further ones are dropped.
	maxQueuedEvents = 64
)

// socketServer serves the account's WebSocket.
type socketServer struct{ *state }

// socket is a page's connection for handed-off turns and account-wide events.
type socket struct {
	conn          *websocket.Conn
	accountEvents chan object
	drop          context.CancelFunc
}

type socketCommand struct {
	ID      int `json:"id"`
	Command struct {
		Type   string `json:"type"`
		Topic  string `json:"topic_id"`
		Offset string `json:"offset"`
	} `json:"command"`
}

// DropSockets cuts every page's WebSocket. Pages reconnect, and subscribe again
// from their last offset.
func (s *Site) DropSockets() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropSockets()
}

func (s *state) dropSockets() {
	for k := range s.sockets {
		k.drop()
	}
}

// OpenSockets counts the pages whose WebSocket is connected.
func (s *Site) OpenSockets() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sockets)
}

// announce tells every page of the account. The caller holds the lock.
func (s *state) announce(kind string, payload object) {
	for k := range s.sockets {
		select {
		case k.accountEvents <- object{"type": "message", "topic_id": "conversations", "payload": object{"type": kind, "payload": payload}}:
		default:
		}
	}
}

// runSocket accepts a WebSocket and runs talk on it. Then it cancels the goroutines that talk
// started in work, and waits for them.
func runSocket(w http.ResponseWriter, r *http.Request, talk func(context.Context, context.CancelFunc, *websocket.Conn, *sync.WaitGroup)) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered.
	}
	ctx, cancel := context.WithCancel(r.Context())
	var work sync.WaitGroup
	talk(ctx, cancel, conn, &work)
	cancel()
	work.Wait()
	_ = conn.CloseNow() // Usually closed already.
}

func (s *socketServer) serveSocket(w http.ResponseWriter, r *http.Request) {
	if s.currentFaults().SocketDown {
		http.Error(w, "the socket is down", http.StatusServiceUnavailable)
		return
	}
	runSocket(w, r, func(ctx context.Context, drop context.CancelFunc, conn *websocket.Conn, work *sync.WaitGroup) {
		k := &socket{conn: conn, accountEvents: make(chan object, maxQueuedEvents), drop: drop}
		s.update(func() {
			s.sockets[k] = struct{}{}
			if s.faults.SocketDown {
				drop() // It went down during the handshake.
			}
		})
		work.Go(func() { k.relayAccountEvents(ctx) })
		s.handleCommands(ctx, k, work)
		s.update(func() { delete(s.sockets, k) })
	})
}

func (k *socket) send(ctx context.Context, frame ...object) {
	if wsjson.Write(ctx, k.conn, frame) != nil {
		k.drop()
	}
}

func (k *socket) relayAccountEvents(ctx context.Context) {
	for {
		select {
		case event := <-k.accountEvents:
			k.send(ctx, event)
		case <-ctx.Done():
			return
		}
	}
}

func (s *socketServer) handleCommands(ctx context.Context, k *socket, work *sync.WaitGroup) {
	subscriptions := map[string]chan struct{}{}
	for {
		var commands []socketCommand
		if wsjson.Read(ctx, k.conn, &commands) != nil {
			return
		}
		for _, c := range commands {
			topic := c.Command.Topic
			if left := subscriptions[topic]; left != nil {
				close(left)
				delete(subscriptions, topic)
			}
			t := s.socketTurn(topic)
			if t == nil || c.Command.Type != "subscribe" {
				k.send(ctx, object{"id": c.ID, "type": "reply", "reply": object{"type": c.Command.Type, "topic_id": topic, "recovered": false}})
				continue
			}
			left := make(chan struct{})
			subscriptions[topic] = left
			work.Go(func() { s.publish(ctx, k, t, c, left) })
		}
	}
}

func (s *socketServer) socketTurn(topic string) *turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.topics[topic]; t != nil && len(t.events) > 0 && t.reply.Route == RouteSocket {
		return t
	}
	return nil
}

// publish sends a turn to one subscriber: first the past events as catch-up items, then each new event.
func (s *socketServer) publish(ctx context.Context, k *socket, t *turn, c socketCommand, left <-chan struct{}) {
	next, err := strconv.Atoi(strings.TrimSuffix(c.Command.Offset, "-0"))
	if err != nil || next < 0 {
		next = 0
	}
	for first := true; ; first = false {
		p := s.progress(t, next)
		frame := t.envelopes(p, next)
		next += len(p.events)
		if first {
			frame = []object{{"id": c.ID, "type": "reply", "reply": object{
				"type": "subscribe", "topic_id": t.topic(), "recovered": true, "last_offset": socketOffset(next), "catchups": frame,
			}}}
		} else if len(frame) == 0 {
			frame = append(frame, t.envelope(next, object{"type": "heartbeat"}))
		}
		k.send(ctx, frame...)
		if p.done {
			return
		}
		if _, err := p.wait(ctx); err != nil {
			return
		}
		select {
		case <-left:
			return
		default:
		}
	}
}

func socketOffset(sent int) string { return strconv.Itoa(sent) + "-0" }

func (t *turn) envelopes(p progress, from int) []object {
	frame := []object{}
	itemID := func(n int) any {
		if n == 0 {
			return nil
		}
		return fmt.Sprintf("%.8s-%d", t.exchange, n)
	}
	for i, event := range p.events {
		n := from + i + 1
		item := t.envelope(n, object{
			"type": "stream-item", "stream_item_id": itemID(n), "parent_stream_item_id": itemID(n - 1), "encoded_item": event,
		})
		if frame = append(frame, item); n%repeatEvery == 0 {
			frame = append(frame, item)
		}
	}
	if p.done {
		frame = append(frame, t.envelope(from+len(p.events), object{"type": "done"}))
	}
	return frame
}

func (t *turn) envelope(sent int, payload object) object {
	payload["conversation_id"], payload["turn_id"] = t.conversationID, t.exchange
	return object{
		"type": "message", "topic_id": t.topic(), "offset": socketOffset(sent),
		"payload": object{"type": "conversation-turn-stream", "payload": payload},
	}
}
