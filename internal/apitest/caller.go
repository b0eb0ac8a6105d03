// Package apitest tests REST and MCP with no browser: the real servers, core and
// database run in the test's process, against the simulated site. It exports
// its clients for the end-to-end tests.
package apitest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"chatgpt-web2api/internal/sim"
)

// Caller is a test's client for one daemon, and for the simulated site behind it.
type Caller struct {
	T    testing.TB
	Site *sim.Site
	// REST and MCP are the daemon's addresses. Key is presented to it, if set.
	REST, MCP, Key string
}

func (r *Caller) Open(ctx context.Context, method, address string, body any, headers ...string) (*http.Response, error) {
	return http.DefaultClient.Do(r.Request(ctx, method, address, body, headers...))
}

// Request sends a body that is not a string as JSON. Headers come in pairs.
func (r *Caller) Request(ctx context.Context, method, address string, body any, headers ...string) *http.Request {
	if strings.HasPrefix(address, "/") {
		address = r.REST + address
	}
	var content io.Reader
	if text, ok := body.(string); ok {
		content = strings.NewReader(text)
	} else if body != nil {
		content = bytes.NewReader(must(json.Marshal(body)))
	}
	request := must(http.NewRequestWithContext(ctx, method, address, content))
	request.Header.Set("Content-Type", "application/json")
	if r.Key != "" {
		request.Header.Set("Authorization", "Bearer "+r.Key)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	return request
}

// Do makes a request. One that gets no response has status 0, so any goroutine may call it.
func (r *Caller) Do(method, address string, body any, headers ...string) Reply {
	response, err := r.Open(bounded(r.T), method, address, body, headers...)
	if err != nil {
		return Reply{T: r.T, Text: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return Reply{T: r.T, Text: err.Error()}
	}
	result := Reply{T: r.T, Status: response.StatusCode, Header: response.Header, Text: string(text)}
	_ = json.Unmarshal(text, &result.Value) // not every body is JSON
	return result
}

func (r *Caller) Get(path string) Reply { return r.Do(http.MethodGet, path, nil) }

func (r *Caller) Post(path string, body any, headers ...string) Reply {
	return r.Do(http.MethodPost, path, body, headers...)
}

// chatBody is a chat completion request with one user message, and these further fields.
func chatBody(message string, fields ...obj) obj {
	body := obj{"model": "auto", "messages": []obj{{"role": "user", "content": message}}}
	for _, more := range fields {
		maps.Copy(body, more)
	}
	return body
}

func (r *Caller) Chat(message string, fields ...obj) Reply {
	return r.Post("/v1/chat/completions", chatBody(message, fields...))
}

// Submit starts a turn without waiting, and returns its operation id.
func (r *Caller) Submit(message string, fields ...obj) string {
	r.T.Helper()
	return r.Chat(message, append(fields, obj{"wait": false})...).Want(202).Str("operation_id")
}

// Ended waits for a turn to end.
func (r *Caller) Ended(operationID string) Reply {
	return r.Get("/v1/turns/" + operationID + "?wait=55")
}

// Until waits for a field of a turn to have a value.
func (r *Caller) Until(operationID, path string, value any) (turn Reply) {
	r.T.Helper()
	eventually(r.T, fmt.Sprintf("%s of %s is %v", path, operationID, value), func() bool {
		turn = r.Get("/v1/turns/" + operationID)
		return fmt.Sprint(turn.At(path)) == fmt.Sprint(value)
	})
	return turn
}

// later runs a call beside the test.
func later[T any](call func() T) <-chan T {
	result := make(chan T, 1)
	go func() { result <- call() }()
	return result
}

// Stream posts a request and gives the data of each event as it comes.
func (r *Caller) Stream(path string, body obj) <-chan Reply {
	r.T.Helper()
	ctx := bounded(r.T)
	body["stream"] = true
	response, err := r.Open(ctx, http.MethodPost, path, body) //nolint:bodyclose // the reader below closes it
	check(r.T, err)
	equal(r.T, "the stream's status", response.StatusCode, 200)
	events := make(chan Reply)
	go func() {
		defer close(events)
		defer response.Body.Close()
		lines := bufio.NewScanner(response.Body)
		lines.Buffer(nil, 64<<20)
		for lines.Scan() {
			data, isData := strings.CutPrefix(lines.Text(), "data: ")
			if !isData {
				continue
			}
			event := Reply{T: r.T, Status: 200, Header: response.Header, Text: data}
			_ = json.Unmarshal([]byte(data), &event.Value) // [DONE] is not JSON
			select {
			case events <- event:
			case <-ctx.Done():
				return
			}
		}
	}()
	return events
}

// Drain reads a chat stream to its end, and returns its text and its last JSON event.
func Drain(events <-chan Reply) (text string, last Reply) {
	for event := range events {
		text += event.Str("choices.0.delta.content")
		if event.Value != nil {
			last = event
		}
	}
	return text, last
}

// Node runs a script from testdata, which finds the daemon in REST_URL and
// MCP_URL and prints its result as JSON.
func (r *Caller) Node(script string, args ...string) Reply {
	command := exec.CommandContext(bounded(r.T), "node", append([]string{filepath.Join("testdata", script)}, args...)...)
	var stderr bytes.Buffer
	command.Env, command.Stderr = append(os.Environ(), "REST_URL="+r.REST, "MCP_URL="+r.MCP), &stderr
	output, err := command.Output()
	result := Reply{T: r.T, Status: 200, Text: string(output)}
	if err != nil || json.Unmarshal(output, &result.Value) != nil {
		return Reply{T: r.T, Text: fmt.Sprintf("%s: %v\n%s%s", script, err, output, stderr.Bytes())}
	}
	return result
}

// StreamedAndWhole asks twice, and checks that the pieces add up to the whole answer.
func (r *Caller) StreamedAndWhole(conversationID string) string {
	r.T.Helper()
	whole := r.Chat("whole", obj{"conversation_id": conversationID}).Want(200).Content()
	streamed, last := Drain(r.Stream("/v1/chat/completions", chatBody("streamed", obj{"conversation_id": conversationID})))
	last.Want(200, "choices.0.finish_reason", "stop", "conversation_id", conversationID)
	equal(r.T, "the streamed text", streamed, whole)
	return whole
}
