package api

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/google/jsonschema-go/jsonschema"

	"chatgpt-web2api/api/internal/openai"
	"chatgpt-web2api/internal/schemas"
	"chatgpt-web2api/internal/version"
)

// media, as a body or a reply, is content that is not JSON.
type media string

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// openAPI returns the OpenAPI document.
func (s *server) openAPI(*gin.Context) (any, error) {
	var d describer
	paths := map[string]gin.H{}
	for _, op := range s.operations() {
		method, path, _ := strings.Cut(op.route, " ")
		if paths[path] == nil {
			paths[path] = gin.H{}
		}
		paths[path][strings.ToLower(method)] = d.operation(op)
	}
	failure := gin.H{"description": "A failure. error.sent says whether the prompt reached the site.", "content": d.content(openai.ErrorBody{})}
	return gin.H{
		"openapi": "3.1.0",
		"info":    gin.H{"title": "chatgpt-web2api", "version": version.Number},
		"paths":   paths,
		// A key is needed only when api_keys is set.
		"security": []gin.H{{}, {"key": []string{}}},
		"components": gin.H{
			"securitySchemes": gin.H{"key": gin.H{"type": "http", "scheme": "bearer"}},
			"responses":       gin.H{"Failure": failure},
		},
	}, d.err
}

// describer keeps the first error in err.
type describer struct{ err error }

func (d *describer) operation(op operation) gin.H {
	parameters := []gin.H{}
	for _, match := range pathParameter.FindAllStringSubmatch(op.route, -1) {
		parameters = append(parameters, gin.H{"name": match[1], "in": "path", "required": true, "schema": gin.H{"type": "string"}})
	}
	for field := range strings.FieldsSeq(op.query) {
		name, kind, typed := strings.Cut(field, ":")
		if !typed {
			kind = "string"
		}
		parameters = append(parameters, gin.H{"name": name, "in": "query", "schema": gin.H{"type": kind}})
	}
	content := d.content(op.reply)
	if op.events != nil {
		content["text/event-stream"] = gin.H{"schema": d.schema(op.events)}
	}
	responses := gin.H{"200": gin.H{"description": "Success", "content": content}, "default": gin.H{"$ref": "#/components/responses/Failure"}}
	if op.accepted != nil {
		responses["202"] = gin.H{"description": "The prompt is queued. Get the answer later by its operation_id", "content": d.content(op.accepted)}
	}
	described := gin.H{"summary": op.summary, "parameters": parameters, "responses": responses}
	if op.body != nil {
		described["requestBody"] = gin.H{"content": d.content(op.body)}
	}
	return described
}

func (d *describer) content(value any) gin.H {
	switch value := value.(type) {
	case nil:
		return gin.H{}
	case media:
		return gin.H{string(value): gin.H{}}
	}
	return gin.H{"application/json": gin.H{"schema": d.schema(value)}}
}

func (d *describer) schema(value any) *jsonschema.Schema {
	asOpenAI := &jsonschema.Schema{Type: "object", Description: "The same as in OpenAI's API"}
	schema, err := jsonschema.ForType(reflect.TypeOf(value), &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {},
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
		reflect.TypeFor[openai.Tool]():     asOpenAI,
		reflect.TypeFor[openai.Format]():   asOpenAI,
	}})
	if err != nil && d.err == nil {
		d.err = fmt.Errorf("describe %T: %w", value, err)
	}
	// A Go type implies two more things that the API does not promise: that every field is given, and that a map is never null.
	for _, part := range schemas.Loosen(schema) {
		part.Required = nil
		if part.Properties == nil && part.Type == "object" {
			part.Type, part.Types = "", []string{"null", "object"}
		}
	}
	return schema
}
