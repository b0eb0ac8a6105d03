package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tmaxmax/go-sse"

	"chatgpt-web2api/internal/plaintext"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// After stdin closes, calls have this long to finish. A later answer would be marked as delivered, but nobody would read it.
	closingGrace = 2 * time.Second

	codeParse    = -32700
	codeInternal = -32603
)

// message is as much of a JSON-RPC message as relaying needs.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		RequestID json.RawMessage `json:"requestId"`
	} `json:"params"`
}

// relay carries one client's messages to the daemon's Streamable HTTP
// endpoint. The daemon accepts a session id after a restart, so there is
// nothing to set up again. A message is never sent twice.
//
// mcp-go's transports do not fit. Its stdio server can only serve its own tools.
// Its HTTP client keeps one URL, but the port can change when the daemon
// restarts. That client also has no error type that tells a refused request
// from a lost reply, which decides between "sent: no" and "sent: unknown".
type relay struct {
	daemon *upstream
	calls  sync.WaitGroup
	// cancels has a context.CancelFunc for each request in progress, by id.
	cancels sync.Map

	mu      sync.Mutex
	out     io.Writer
	session string
}

func relayStdio(ctx context.Context, daemon *upstream, in io.Reader, out io.Writer) error {
	r := &relay{daemon: daemon, out: out}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer r.calls.Wait()
	lines, readErr := make(chan []byte), make(chan error, 1)
	// Nothing can interrupt a read of stdin, so this ends with the process.
	go func() { readErr <- eachLine(plaintext.NewReader(in), func(line []byte) { lines <- line }) }()
	for {
		select {
		case line := <-lines:
			r.accept(ctx, line)
		case err := <-readErr:
			time.AfterFunc(closingGrace, cancel)
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

// eachLine passes on the lines that are not blank, of any length.
func eachLine(in io.Reader, take func([]byte)) error {
	for reader := bufio.NewReader(in); ; {
		line, err := reader.ReadBytes('\n')
		if line = bytes.TrimSpace(line); len(line) > 0 {
			take(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (r *relay) accept(ctx context.Context, line []byte) {
	var m message
	err := json.Unmarshal(line, &m)
	switch {
	case err != nil && m.Method == "":
		r.reply(nil, "error", map[string]any{"code": codeParse, "message": "a line must be one JSON-RPC object: " + err.Error()})
	case m.Method == "notifications/cancelled":
		if cancel, running := r.cancels.Load(string(m.Params.RequestID)); running {
			cancel.(context.CancelFunc)()
		}
	case m.ID == nil || m.Method == "":
		// The daemon sends no requests to a client, and ignores all other notifications.
	case m.Method == "ping":
		// A ping must not restart a daemon that the user has stopped.
		r.reply(m.ID, "result", struct{}{})
	case m.Method == "initialize":
		r.call(ctx, m, line)
	default:
		ctx, cancel := context.WithCancel(ctx)
		r.cancels.Store(string(m.ID), cancel)
		r.calls.Go(func() {
			defer cancel()
			r.call(ctx, m, line)
		})
	}
}

// call relays one request, and makes sure that it gets exactly one response unless it is cancelled.
func (r *relay) call(ctx context.Context, m message, line []byte) {
	response, reached, err := r.exchange(ctx, line)
	r.cancels.Delete(string(m.ID))
	switch {
	case ctx.Err() != nil:
	case err == nil:
		r.write(response)
	case m.Method != "tools/call":
		r.reply(m.ID, "error", map[string]any{"code": codeInternal, "message": err.Error()})
	case reached:
		r.failTool(m.ID, err, "unknown", "Do not resend a prompt: find it with get_send_status, and get the answer with wait_reply. If you asked for a change, check whether it was made. (shutting_down)")
	default:
		r.failTool(m.ID, err, "no", "Tell the user. (internal_error)")
	}
}

// exchange sends a request, passes on its notifications, and returns its response.
// reached says that the daemon may have acted on the request.
func (r *relay) exchange(ctx context.Context, line []byte) (response []byte, reached bool, err error) {
	request, err := r.newRequest(ctx, line)
	if err != nil {
		return nil, false, err
	}
	reply, err := r.daemon.transport.RoundTrip(request)
	if err != nil {
		return nil, true, fmt.Errorf("the connection to the daemon was lost: %w", err)
	}
	defer reply.Body.Close()
	if session := reply.Header.Get(sessionHeader); session != "" {
		r.mu.Lock()
		r.session = session
		r.mu.Unlock()
	}
	if strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream") {
		response, err = r.readEvents(reply.Body)
	} else {
		response, err = io.ReadAll(reply.Body)
	}
	var m message
	switch {
	case json.Unmarshal(response, &m) == nil && m.ID != nil && string(m.ID) != "null":
		return bytes.TrimSpace(response), true, nil
	case reply.StatusCode >= http.StatusBadRequest:
		return nil, false, fmt.Errorf("the daemon answered %s: %.400s", reply.Status, bytes.TrimSpace(response))
	}
	return nil, true, errors.Join(errors.New("the daemon stopped before it answered"), err)
}

// readEvents passes on the notifications in a stream, and returns the response.
func (r *relay) readEvents(stream io.Reader) (response []byte, err error) {
	for event, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: math.MaxInt}) {
		if err != nil {
			return response, err
		}
		var m message
		switch data := []byte(event.Data); {
		case json.Unmarshal(data, &m) != nil:
		case m.Method != "":
			r.write(data)
		default:
			response = data
		}
	}
	return response, nil
}

func (r *relay) newRequest(ctx context.Context, line []byte) (*http.Request, error) {
	daemon, err := r.daemon.reach(ctx)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, daemon.MCP, bytes.NewReader(line))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	if daemon.Key != "" {
		request.Header.Set("Authorization", "Bearer "+daemon.Key)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.session != "" {
		request.Header.Set(sessionHeader, r.session)
	}
	return request, nil
}

// failTool reports a failure in the same form as the daemon's tools.
func (r *relay) failTool(id json.RawMessage, err error, sent, next string) {
	text := strings.Join([]string{err.Error(), "sent: " + sent, "Next: " + next}, "\n")
	r.reply(id, "result", map[string]any{"isError": true, "content": []map[string]string{{"type": "text", "text": text}}})
}

func (r *relay) reply(id json.RawMessage, kind string, value any) {
	line, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, kind: value})
	if err != nil {
		fmt.Fprintln(r.daemon.console, "a reply could not be encoded:", err)
		return
	}
	r.write(line)
}

func (r *relay) write(line []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, err := r.out.Write(append(line, '\n')); err != nil {
		fmt.Fprintln(r.daemon.console, "the client is not reading:", err)
	}
}
