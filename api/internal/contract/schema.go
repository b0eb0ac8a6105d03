package contract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	schemaAddress = "urn:schema"
	maxComplaint  = 600
)

// compileSchema returns nil for no schema.
func compileSchema(raw json.RawMessage) (*jsonschema.Schema, error) {
	if len(raw) == 0 || string(raw) == "null" {
		return nil, nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	// The default loader would follow a $ref into this machine's files.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(compilePattern)
	if err := compiler.AddResource(schemaAddress, document); err != nil {
		return nil, brief(err)
	}
	schema, err := compiler.Compile(schemaAddress)
	return schema, brief(err)
}

// uncheckedPattern stands for a pattern beyond Go's syntax, such as one with a lookahead.
type uncheckedPattern string

func (p uncheckedPattern) String() string        { return string(p) }
func (uncheckedPattern) MatchString(string) bool { return true }

func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if compiled, err := regexp.Compile(pattern); err == nil {
		return compiled, nil
	}
	return uncheckedPattern(pattern), nil
}

func validate(schema *jsonschema.Schema, text string) error {
	if schema == nil {
		return nil
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err == nil {
		err = schema.Validate(value)
	}
	return brief(err)
}

// brief puts the library's report on one line, without its heading.
func brief(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if _, detail, found := strings.Cut(text, "\n- "); found {
		text = detail
	}
	return fmt.Errorf("%.*s", maxComplaint, strings.Join(strings.Fields(text), " "))
}

// Canonical returns JSON with its keys in order, since some clients vary that.
func Canonical(raw []byte) json.RawMessage {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		return raw
	}
	return json.RawMessage(oneLine(value))
}

// oneLine encodes a value that came from JSON. No line break of any kind is left in it.
func oneLine(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // strings, and JSON that has been parsed, always encode
	}
	return rareBreaks.Replace(strings.TrimSuffix(text.String(), "\n"))
}

var rareBreaks = strings.NewReplacer("\u0085", `\u0085`, "\u2028", `\u2028`, "\u2029", `\u2029`)
