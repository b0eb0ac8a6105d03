// Package schemas adjusts JSON schemas that were made from Go types.
package schemas

import (
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// Loosen lets every object in a schema have fields that the schema does not list, because later releases add fields.
// It returns the schema and all the schemas inside it, for further changes.
func Loosen(schema *jsonschema.Schema) []*jsonschema.Schema {
	all := parts(schema)
	for _, part := range all {
		if part.Properties != nil {
			part.AdditionalProperties = nil
		}
	}
	return all
}

// WithoutNull returns a copy in which every part has one type. Some model APIs, such as Gemini's, refuse a list of types.
func WithoutNull(schema *jsonschema.Schema) *jsonschema.Schema {
	schema = schema.CloneSchemas()
	for _, part := range parts(schema) {
		dropNull(part)
	}
	return schema
}

// NullAsAlternative is WithoutNull for values that really can be null, which it allows with anyOf.
func NullAsAlternative(schema *jsonschema.Schema) *jsonschema.Schema {
	schema = schema.CloneSchemas()
	for _, part := range parts(schema) {
		if dropNull(part) {
			value := *part
			*part = jsonschema.Schema{Description: value.Description, AnyOf: []*jsonschema.Schema{&value, {Type: "null"}}}
			value.Description = ""
		}
	}
	return schema
}

// dropNull reports whether the schema allowed null. A Go type gives at most one other type.
func dropNull(schema *jsonschema.Schema) bool {
	at := slices.IndexFunc(schema.Types, func(name string) bool { return name != "null" })
	if at >= 0 {
		schema.Type, schema.Types = schema.Types[at], nil
	}
	return at >= 0
}

// parts lists the schemas inside a schema, and then the schema itself.
func parts(schema *jsonschema.Schema) []*jsonschema.Schema {
	if schema == nil {
		return nil
	}
	all := append(parts(schema.Items), parts(schema.AdditionalProperties)...)
	for _, property := range schema.Properties {
		all = append(all, parts(property)...)
	}
	return append(all, schema)
}
