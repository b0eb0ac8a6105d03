package e2e

import (
	"context"
	"maps"
	"net/http"
	"testing"

	mcpclient "github.com/mark3labs/mcp-go/client"

	"chatgpt-web2api/internal/apitest"
	"chatgpt-web2api/internal/sim"
)

type obj = map[string]any

// reply is an apitest.Reply, which explains its fields and methods.
type reply struct {
	t      testing.TB
	status int
	header http.Header
	text   string
	value  any
}

func replyOf(r apitest.Reply) reply { return reply{r.T, r.Status, r.Header, r.Text, r.Value} }

func (r reply) shared() apitest.Reply {
	return apitest.Reply{T: r.t, Status: r.status, Header: r.header, Text: r.text, Value: r.value}
}

func (r reply) at(path string) any     { return r.shared().At(path) }
func (r reply) str(path string) string { return r.shared().Str(path) }
func (r reply) is(path string) bool    { return r.shared().Is(path) }
func (r reply) count(path string) int  { return r.shared().Count(path) }
func (r reply) content() string        { return r.shared().Content() }

func (r reply) want(status int, pairs ...any) reply {
	r.t.Helper()
	return replyOf(r.shared().Want(status, pairs...))
}

func (r reply) answers(text string) reply {
	r.t.Helper()
	return replyOf(r.shared().Answers(text))
}

func (r reply) fails(status int, code, sent string) reply {
	r.t.Helper()
	return replyOf(r.shared().Fails(status, code, sent))
}

func (r reply) says(parts ...string) reply {
	r.t.Helper()
	return replyOf(r.shared().Says(parts...))
}

// caller is the client for the daemon as it runs now. apitest.Caller explains the methods below.
func (r *rig) caller() *apitest.Caller {
	return &apitest.Caller{T: r.t, Site: r.site, REST: r.REST, MCP: r.MCP, Key: r.key}
}

func (r *rig) open(ctx context.Context, method, address string, body any, headers ...string) (*http.Response, error) {
	return r.caller().Open(ctx, method, address, body, headers...)
}

func (r *rig) do(method, address string, body any, headers ...string) reply {
	return replyOf(r.caller().Do(method, address, body, headers...))
}

func (r *rig) submit(message string, fields ...obj) string {
	r.t.Helper()
	return r.caller().Submit(message, fields...)
}

func (r *rig) ended(operationID string) reply { return replyOf(r.caller().Ended(operationID)) }

func (r *rig) until(operationID, path string, value any) reply {
	r.t.Helper()
	return replyOf(r.caller().Until(operationID, path, value))
}

func (r *rig) node(script string, args ...string) reply {
	return replyOf(r.caller().Node(script, args...))
}

func (r *rig) sent(texts ...string) []sim.Prompt {
	r.t.Helper()
	return r.caller().Sent(texts...)
}

func (r *rig) reads() []sim.Request { return r.caller().Reads() }

func (r *rig) holdAnswers() *sim.Hold { return r.caller().HoldAnswers() }

func (r *rig) reply(reply sim.Reply) { r.caller().Reply(reply) }

func (r *rig) limitAt(path string, nth int) { r.caller().LimitAt(path, nth) }

func (r *rig) intercept(path string, answer func(*http.Request) *sim.Refusal) {
	r.caller().Intercept(path, answer)
}

func (r *rig) agentAt(address, key string) agent {
	r.t.Helper()
	return agent{r.caller().AgentAt(address, key), r.t}
}

// chatBody is a chat completion request with one user message, and these further fields.
func chatBody(message string, fields ...obj) obj {
	body := obj{"model": "auto", "messages": []obj{{"role": "user", "content": message}}}
	for _, more := range fields {
		maps.Copy(body, more)
	}
	return body
}

// later runs a call beside the test.
func later[T any](call func() T) <-chan T {
	result := make(chan T, 1)
	go func() { result <- call() }()
	return result
}

// drain reads a chat stream to its end, and returns its text and its last JSON event.
func drain(events <-chan reply) (text string, last reply) {
	for event := range events {
		text += event.str("choices.0.delta.content")
		if event.value != nil {
			last = event
		}
	}
	return text, last
}

func (r *rig) get(path string) reply { return r.do(http.MethodGet, path, nil) }

func (r *rig) post(path string, body any, headers ...string) reply {
	return r.do(http.MethodPost, path, body, headers...)
}

func (r *rig) chat(message string, fields ...obj) reply {
	return r.post("/v1/chat/completions", chatBody(message, fields...))
}

func (r *rig) stream(path string, body obj) <-chan reply { //nolint:unparam // it mirrors apitest.Caller.Stream
	r.t.Helper()
	shared, events, ctx := r.caller().Stream(path, body), make(chan reply), bounded(r.t)
	go func() {
		defer close(events)
		for event := range shared {
			select {
			case events <- replyOf(event):
			case <-ctx.Done():
				return
			}
		}
	}()
	return events
}

// agent is one MCP session.
type agent struct {
	apitest.Agent
	t testing.TB
}

func (r *rig) agent() agent { return r.agentAt(r.MCP, r.key) }

func initialise(t testing.TB, client *mcpclient.Client) agent {
	return agent{apitest.Initialise(t, client), t}
}

func (a agent) call(tool string, arguments obj) reply { return replyOf(a.Call(tool, arguments)) }

func (a agent) callWithin(ctx context.Context, tool string, arguments obj) reply {
	return replyOf(a.CallWithin(ctx, tool, arguments))
}

func (a agent) toolNames() []string { return a.ToolNames() }

func retryAfter(t *testing.T, got reply, least, most int) {
	t.Helper()
	got.shared().RetriesAfter(least, most)
}
