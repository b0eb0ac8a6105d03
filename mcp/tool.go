package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/schemas"
)

// effect is what a tool does to the account, for its annotations.
type effect int

const (
	// looks reads the daemon's own state, and reads asks the site.
	looks effect = iota
	reads
	// adds does something new each time; sets is harmless to repeat.
	adds
	sets
	destroys
)

// tool is one tool. Its argument and result types give its schemas: a field is
// required unless tagged omitempty, and described by its jsonschema tag.
type tool[In, Out any] struct {
	name, title, description string
	effect                   effect
	// hidden keeps the tool out of the list. The core is what refuses it.
	hidden bool
	// aliases can be called but are not listed.
	aliases []string
	// bounds are the lowest and highest values of numeric arguments.
	bounds map[string][2]float64
	// optional is for a result whose fields depend on the arguments.
	optional bool
	handle   func(*call, In) (Out, error)
	// text gives the text blocks. By default there is one, the result as JSON.
	text func(Out) []string
}

// add registers a tool. Its schemas come from Go types, so a failure here is a
// bug.
func add[In, Out any](s *Server, t tool[In, Out]) {
	input := schemaOf[In]()
	for name, bounds := range t.bounds {
		input.Properties[name].Minimum, input.Properties[name].Maximum = &bounds[0], &bounds[1]
	}
	output := schemaOf[Out]()
	// Results gain fields in later releases, and clients validate against a schema that they cached.
	schemas.Loosen(output)
	if t.optional {
		output.Required = nil
	}
	checker := must(input.Resolve(nil))
	definition := protocol.Tool{
		Name: t.name, Description: t.description,
		RawInputSchema:  must(json.Marshal(schemas.WithoutNull(input))),
		RawOutputSchema: must(json.Marshal(schemas.NullAsAlternative(output))),
		Annotations: protocol.ToolAnnotation{
			Title: t.title, ReadOnlyHint: new(t.effect <= reads), DestructiveHint: new(t.effect == destroys),
			IdempotentHint: new(t.effect != adds), OpenWorldHint: new(t.effect != looks),
		},
	}
	handler := func(ctx context.Context, request protocol.CallToolRequest) (result *protocol.CallToolResult, _ error) {
		defer func() {
			if recovered := recover(); recovered != nil {
				result = s.failure(errcode.FromPanic(s.log, recovered))
			}
		}()
		c, done := s.newCall(ctx, request)
		defer done()
		in, err := decodeArguments[In](request, checker)
		if err != nil {
			return s.failure(err), nil
		}
		out, err := t.handle(c, in)
		if err != nil {
			return s.failure(c.withHint(err, request)), nil
		}
		result = t.result(out)
		result.Content = append(result.Content, s.fileContents(out)...)
		c.markDelivered(out)
		return result, nil
	}
	for i, name := range append([]string{t.name}, t.aliases...) {
		definition.Name = name
		s.unlisted[name] = t.hidden || i > 0
		s.tools.AddTool(definition, handler)
	}
}

func schemaOf[T any]() *jsonschema.Schema {
	return must(jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Time](): {Type: "string"},
	}}))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// result gives everything twice: some clients show only the text, and others
// only the structured content.
func (t tool[In, Out]) result(out Out) *protocol.CallToolResult {
	result := &protocol.CallToolResult{StructuredContent: out}
	var blocks []string
	if t.text != nil {
		blocks = t.text(out)
	} else {
		blocks = []string{asJSON(out)}
	}
	for _, block := range blocks {
		result.Content = append(result.Content, protocol.NewTextContent(block))
	}
	return result
}

// asJSON leaves <, > and & as they are, for a model to read.
func asJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// failure is text only: the official client throws on structured content that
// misses the output schema. It ends with the code, as the Python tool's did.
func (s *Server) failure(err error) *protocol.CallToolResult {
	failure := errcode.From(err)
	if failure.Code == errcode.Internal {
		s.log.Error().Err(err).Msg("a tool failed")
	}
	lines := []string{failure.Message, "sent: " + string(failure.Sent)}
	if failure.OperationID != "" {
		lines = append(lines, "operation_id: "+failure.OperationID)
	}
	if failure.ConversationID != "" {
		lines = append(lines, "conversation_id: "+failure.ConversationID)
	}
	if seconds := failure.RetryAfter(); seconds > 0 {
		lines = append(lines, fmt.Sprintf("retry_after: %d", seconds))
	}
	lines = append(lines, fmt.Sprintf("Next: %s (%s)", failure.Next, failure.Code))
	return protocol.NewToolResultError(strings.Join(lines, "\n"))
}
