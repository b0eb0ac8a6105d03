package apitest

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// Agent is one MCP session.
type Agent struct {
	T testing.TB
	*mcpclient.Client
}

// Agent connects over Streamable HTTP.
func (r *Caller) Agent() Agent { return r.AgentAt(r.MCP, r.Key) }

func (r *Caller) AgentAt(address, key string) Agent {
	r.T.Helper()
	// The client's complaints about a daemon that a test has stopped would bury a failure in the run's output.
	complaints := must(os.Create(filepath.Join(r.T.TempDir(), "client.log")))
	r.T.Cleanup(func() {
		if complaints.Close(); r.T.Failed() {
			r.T.Logf("the MCP client's log:\n%s", must(os.ReadFile(complaints.Name())))
		}
	})
	client, err := mcpclient.NewStreamableHttpClient(address, transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + key}),
		transport.WithHTTPLogger(slog.New(slog.NewTextHandler(complaints, nil))))
	check(r.T, err)
	return Initialise(r.T, client)
}

func Initialise(t testing.TB, client *mcpclient.Client) Agent {
	t.Helper()
	t.Cleanup(func() { _ = client.Close() }) // the daemon may be gone
	check(t, client.Start(t.Context()))
	_, err := client.Initialize(bounded(t), mcp.InitializeRequest{Params: mcp.InitializeParams{
		ProtocolVersion: mcp.LATEST_LEGACY_PROTOCOL_VERSION, ClientInfo: mcp.Implementation{Name: "test", Version: "1"},
	}})
	check(t, err)
	return Agent{t, client}
}

func (a Agent) Call(tool string, arguments obj) Reply {
	return a.CallWithin(bounded(a.T), tool, arguments)
}

func (a Agent) CallWithin(ctx context.Context, tool string, arguments obj) Reply {
	result, err := a.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
	if err != nil {
		return Reply{T: a.T, Text: err.Error()}
	}
	out := Reply{T: a.T, Status: 200}
	if result.IsError {
		out.Status = 500
	}
	var blocks []string
	for _, block := range result.Content {
		if text, ok := block.(mcp.TextContent); ok {
			blocks = append(blocks, text.Text)
		}
	}
	out.Text = strings.Join(blocks, "\n")
	_ = json.Unmarshal(must(json.Marshal(result.StructuredContent)), &out.Value) // it was JSON a moment ago
	if !result.IsError {
		a.checkAgainstSchema(tool, out.Value)
	}
	return out
}

var outputSchemas sync.Map

// checkAgainstSchema does for every call what the official client does: it
// throws on a result that misses its tool's published schema.
func (a Agent) checkAgainstSchema(tool string, value any) {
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
		a.T.Errorf("the result of %s misses its schema: %v", tool, err)
	}
}

func (a Agent) ToolNames() (names []string) {
	a.T.Helper()
	result, err := a.ListTools(bounded(a.T), mcp.ListToolsRequest{})
	check(a.T, err)
	for _, tool := range result.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// Hire creates a web agent, and returns its id.
func (a Agent) Hire(spec obj) string {
	a.T.Helper()
	return a.Call("web_agent_create", spec).Want(200).Str("agentId")
}

// Assign gives a web agent a task, and returns its operation id.
func (a Agent) Assign(agentID, message, key string) string {
	a.T.Helper()
	return a.Call("web_agent_send", obj{"agentId": agentID, "message": message, "requestKey": key}).Want(200).Str("operation_id")
}

// AnswerOf reads every page of a task's answer.
func (a Agent) AnswerOf(operationID string) (answer string) {
	a.T.Helper()
	for more := true; more; {
		page := a.Call("web_agent_result", obj{"operation_id": operationID, "offset": len(answer)}).Want(200, "complete", true)
		if len(page.Text) > 12_000 || page.Str("content") == "" {
			a.T.Fatalf("a page has %d bytes, %d of them content", len(page.Text), len(page.Str("content")))
		}
		answer, more = answer+page.Says(page.Str("content")).Str("content"), page.Is("has_more")
	}
	return answer
}
