// Package schemas adjusts JSON schemas that were made from Go types.
package schemas

import "github.com/google/jsonschema-go/jsonschema"

// Loosen lets every object in a schema have fields that the schema does not list, because later releases add fields.
// It returns the schema and all the schemas inside it, for further changes.
func Loosen(schema *jsonschema.Schema) []*jsonschema.Schema {
	if schema == nil {
		return nil
	}
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	}
	all := append(Loosen(schema.Items), Loosen(schema.AdditionalProperties)...)
	for _, property := range schema.Properties {
		all = append(all, Loosen(property)...)
	}
	return append(all, schema)
}
