package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"sync"
)

// outbox is a response that results are written to: one POST of Streamable
// HTTP, or a session's whole SSE stream. It tells when a result has really gone
// out, which mcp-go does not. It relies on one Write for each message.
type outbox struct {
	http.ResponseWriter
	// status is held back from a JSON response until its length is known.
	status int

	mu sync.Mutex
	// awaited holds, by request id, who is to be told of its result. It is nil once the response is over.
	awaited map[string][]func(written bool)
}

// route is where the result of one incoming message goes.
type route struct {
	outbox *outbox
	// requestID is as JSON.
	requestID string
}

type routeKey struct{}

// withOutbox serves a request whose response takes results.
func withOutbox(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o := &outbox{ResponseWriter: w, awaited: map[string][]func(bool){}}
		defer o.close()
		next.ServeHTTP(o, r.WithContext(context.WithValue(r.Context(), routeKey{}, &route{outbox: o})))
	})
}

// withRoute serves a message whose result goes to its session's stream.
func withRoute(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), routeKey{}, &route{})))
	})
}

func routeOf(ctx context.Context) *route { return ctx.Value(routeKey{}).(*route) }

// whenWritten has tell called once, when the result has gone out or never will.
func (r *route) whenWritten(tell func(written bool)) {
	if r.outbox == nil || !r.outbox.await(r.requestID, tell) {
		tell(false)
	}
}

func (o *outbox) await(requestID string, tell func(bool)) (open bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.awaited != nil {
		o.awaited[requestID] = append(o.awaited[requestID], tell)
	}
	return o.awaited != nil
}

func (o *outbox) isAwaited() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.awaited) > 0
}

func (o *outbox) WriteHeader(status int) {
	// Without a length, a reply is not whole until its handler has returned.
	if o.isAwaited() && o.Header().Get("Content-Type") == "application/json" {
		o.status = status
		return
	}
	o.ResponseWriter.WriteHeader(status)
}

func (o *outbox) Write(message []byte) (int, error) {
	if o.status != 0 {
		o.Header().Set("Content-Length", strconv.Itoa(len(message)))
		o.ResponseWriter.WriteHeader(o.status)
		o.status = 0
	}
	count, err := o.ResponseWriter.Write(message)
	if !o.isAwaited() {
		return count, err
	}
	err = errors.Join(err, http.NewResponseController(o.ResponseWriter).Flush())
	id := answeredID(message)
	o.mu.Lock()
	waiters := o.awaited[id]
	delete(o.awaited, id)
	o.mu.Unlock()
	for _, tell := range waiters {
		tell(err == nil)
	}
	return count, err
}

// answeredID is the id of the request that a message, bare or in an event, answers.
func answeredID(message []byte) string {
	var envelope struct {
		ID     json.RawMessage
		Result *struct{}
	}
	if start := bytes.IndexByte(message, '{'); start < 0 || json.Unmarshal(message[start:], &envelope) != nil || envelope.Result == nil {
		return ""
	}
	return string(envelope.ID)
}

// Flush implements http.Flusher, without which mcp-go does not stream.
func (o *outbox) Flush() {
	_ = http.NewResponseController(o.ResponseWriter).Flush() // a failure ends the request's context
}

// Unwrap lets http.ResponseController set deadlines.
func (o *outbox) Unwrap() http.ResponseWriter { return o.ResponseWriter }

func (o *outbox) close() {
	o.mu.Lock()
	awaited := o.awaited
	o.awaited = nil
	o.mu.Unlock()
	for _, waiters := range awaited {
		for _, tell := range waiters {
			tell(false)
		}
	}
}
