package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

type obj = map[string]any

// reply is a REST response or an MCP result, to be looked into by dotted path.
type reply struct {
	t testing.TB
	// status is the HTTP status; for a tool, 200, or 500 when it is an error.
	status int
	header http.Header
	// text is the body, or a tool's text blocks; value is its JSON, or the structured content.
	text  string
	value any
}

func (r reply) at(path string) any {
	value := r.value
	for step := range strings.SplitSeq(path, ".") {
		switch container := value.(type) {
		case obj:
			value = container[step]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index >= len(container) {
				return nil
			}
			value = container[index]
		default:
			return nil
		}
	}
	return value
}

func (r reply) str(path string) string { text, _ := r.at(path).(string); return text }
func (r reply) is(path string) bool    { return r.at(path) == true }
func (r reply) count(path string) int  { items, _ := r.at(path).([]any); return len(items) }
func (r reply) content() string        { return r.str("choices.0.message.content") }

// want checks the status, then pairs of a path and its value.
func (r reply) want(status int, pairs ...any) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, want %d: %.1500s", r.status, status, r.text)
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := r.at(pairs[i].(string)); fmt.Sprint(got) != fmt.Sprint(pairs[i+1]) {
			r.t.Fatalf("%s = %.500q, want %.500q: %.1500s", pairs[i], fmt.Sprint(got), fmt.Sprint(pairs[i+1]), r.text)
		}
	}
	return r
}

// answers checks a successful chat completion.
func (r reply) answers(text string) reply {
	r.t.Helper()
	return r.want(200, "choices.0.message.content", text)
}

// fails checks a REST error.
func (r reply) fails(status int, code, sent string) reply {
	r.t.Helper()
	return r.want(status, "error.code", code, "error.sent", sent)
}

// says checks that the text has each of these in it.
func (r reply) says(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.text, part) {
			r.t.Fatalf("%q is missing from: %.1500s", part, r.text)
		}
	}
	return r
}

func (r *rig) open(ctx context.Context, method, address string, body any, headers ...string) (*http.Response, error) {
	return http.DefaultClient.Do(r.request(ctx, method, address, body, headers...))
}

// request sends a body that is not a string as JSON. Headers come in pairs.
func (r *rig) request(ctx context.Context, method, address string, body any, headers ...string) *http.Request {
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
	if r.key != "" {
		request.Header.Set("Authorization", "Bearer "+r.key)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	return request
}

// do makes a request. One that gets no response has status 0, so any goroutine may call it.
func (r *rig) do(method, address string, body any, headers ...string) reply {
	response, err := r.open(bounded(r.t), method, address, body, headers...)
	if err != nil {
		return reply{t: r.t, text: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{t: r.t, text: err.Error()}
	}
	result := reply{t: r.t, status: response.StatusCode, header: response.Header, text: string(text)}
	_ = json.Unmarshal(text, &result.value) // not every body is JSON
	return result
}

func (r *rig) get(path string) reply { return r.do(http.MethodGet, path, nil) }

func (r *rig) post(path string, body any, headers ...string) reply {
	return r.do(http.MethodPost, path, body, headers...)
}

// chatBody is a chat completion request with one user message, and these further fields.
func chatBody(message string, fields ...obj) obj {
	body := obj{"model": "auto", "messages": []obj{{"role": "user", "content": message}}}
	for _, more := range fields {
		maps.Copy(body, more)
	}
	return body
}

func (r *rig) chat(message string, fields ...obj) reply {
	return r.post("/v1/chat/completions", chatBody(message, fields...))
}

// submit starts a turn without waiting, and returns its operation id.
func (r *rig) submit(message string, fields ...obj) string {
	r.t.Helper()
	return r.chat(message, append(fields, obj{"wait": false})...).want(202).str("operation_id")
}

// ended waits for a turn to end.
func (r *rig) ended(operationID string) reply { return r.get("/v1/turns/" + operationID + "?wait=55") }

// until waits for a field of a turn to have a value.
func (r *rig) until(operationID, path string, value any) (turn reply) {
	r.t.Helper()
	eventually(r.t, fmt.Sprintf("%s of %s is %v", path, operationID, value), func() bool {
		turn = r.get("/v1/turns/" + operationID)
		return fmt.Sprint(turn.at(path)) == fmt.Sprint(value)
	})
	return turn
}

// later runs a call beside the test.
func later[T any](call func() T) <-chan T {
	result := make(chan T, 1)
	go func() { result <- call() }()
	return result
}

// stream posts a request and gives the data of each event as it comes.
func (r *rig) stream(path string, body obj) <-chan reply {
	r.t.Helper()
	ctx := bounded(r.t)
	body["stream"] = true
	response, err := r.open(ctx, http.MethodPost, path, body) //nolint:bodyclose // the reader below closes it
	check(r.t, err)
	equal(r.t, "the stream's status", response.StatusCode, 200)
	events := make(chan reply)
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
			event := eventOf(r.t, data)
			event.header = response.Header
			select {
			case events <- event:
			case <-ctx.Done():
				return
			}
		}
	}()
	return events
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

// agent is one MCP session.
type agent struct {
	t testing.TB
	*mcpclient.Client
}

// agent connects over Streamable HTTP.
func (r *rig) agent() agent { return r.agentAt(r.MCP, r.key) }

func (r *rig) agentAt(address, key string) agent {
	r.t.Helper()
	// The client's complaints about a daemon that a test has stopped would bury a failure in the run's output.
	var complaints syncBuffer
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Logf("the MCP client's log:\n%s", &complaints)
		}
	})
	client, err := mcpclient.NewStreamableHttpClient(address, transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + key}),
		transport.WithHTTPLogger(slog.New(slog.NewTextHandler(&complaints, nil))))
	check(r.t, err)
	return initialise(r.t, client)
}

func initialise(t testing.TB, client *mcpclient.Client) agent {
	t.Helper()
	t.Cleanup(func() { _ = client.Close() }) // the daemon may be gone
	check(t, client.Start(t.Context()))
	_, err := client.Initialize(bounded(t), mcp.InitializeRequest{Params: mcp.InitializeParams{
		ProtocolVersion: mcp.LATEST_LEGACY_PROTOCOL_VERSION, ClientInfo: mcp.Implementation{Name: "test", Version: "1"},
	}})
	check(t, err)
	return agent{t, client}
}

func (a agent) call(tool string, arguments obj) reply {
	return a.callWithin(bounded(a.t), tool, arguments)
}

func (a agent) callWithin(ctx context.Context, tool string, arguments obj) reply {
	result, err := a.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
	if err != nil {
		return reply{t: a.t, text: err.Error()}
	}
	out := reply{t: a.t, status: 200}
	if result.IsError {
		out.status = 500
	}
	var blocks []string
	for _, block := range result.Content {
		if text, ok := block.(mcp.TextContent); ok {
			blocks = append(blocks, text.Text)
		}
	}
	out.text = strings.Join(blocks, "\n")
	_ = json.Unmarshal(must(json.Marshal(result.StructuredContent)), &out.value) // it was JSON a moment ago
	if !result.IsError {
		a.checkAgainstSchema(tool, out.value)
	}
	return out
}

var outputSchemas sync.Map

// checkAgainstSchema does for every call what the official client does: it
// throws on a result that misses its tool's published schema.
func (a agent) checkAgainstSchema(tool string, value any) {
	schema, known := outputSchemas.Load(tool)
	if !known {
		published, err := os.ReadFile(filepath.Join(repoRoot, "mcp", "testdata", "tools", tool+".json"))
		if err != nil {
			return // an alias, or a name that a setting made
		}
		var definition struct{ OutputSchema *jsonschema.Schema }
		if err := json.Unmarshal(published, &definition); err != nil {
			panic(err)
		}
		schema = must(definition.OutputSchema.Resolve(nil))
		outputSchemas.Store(tool, schema)
	}
	if err := schema.(*jsonschema.Resolved).Validate(value); err != nil {
		a.t.Errorf("the result of %s misses its schema: %v", tool, err)
	}
}

func (a agent) toolNames() (names []string) {
	a.t.Helper()
	result, err := a.ListTools(bounded(a.t), mcp.ListToolsRequest{})
	check(a.t, err)
	for _, tool := range result.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// node runs a script from testdata, which finds the daemon in REST_URL and
// MCP_URL and prints its result as JSON.
func (r *rig) node(script string, args ...string) reply {
	command := exec.CommandContext(bounded(r.t), "node", append([]string{filepath.Join("testdata", script)}, args...)...)
	var stderr bytes.Buffer
	command.Env, command.Stderr = append(os.Environ(), "REST_URL="+r.REST, "MCP_URL="+r.MCP), &stderr
	output, err := command.Output()
	result := reply{t: r.t, status: 200, text: string(output)}
	if err != nil || json.Unmarshal(output, &result.value) != nil {
		return reply{t: r.t, text: fmt.Sprintf("%s: %v\n%s%s", script, err, output, stderr.Bytes())}
	}
	return result
}
