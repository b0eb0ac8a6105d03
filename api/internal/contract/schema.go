package contract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	schemaAddress = "urn:schema"
	maxComplaint  = 600
)

// schemaCompiler compiles the schemas of one request, which share its limits.
type schemaCompiler struct {
	deadline time.Time
	// programs is the size of all the patterns so far.
	programs int
}

// compile returns nil for no schema.
func (c *schemaCompiler) compile(raw json.RawMessage) (*schema, error) {
	switch {
	case len(raw) == 0 || string(raw) == "null":
		return nil, nil
	case len(raw) > maxSchemaBytes:
		return nil, fmt.Errorf("it has more than %d bytes", maxSchemaBytes)
	case time.Now().After(c.deadline):
		return nil, errSlowSchemas
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	found := survey{refs: map[string]bool{}}
	if err := found.visit(document, "", 0); err != nil {
		return nil, err
	}
	s := &schema{}
	patterns := patternCompiler{request: c, schema: s, known: map[string]jsonschema.Regexp{}}
	compiler := jsonschema.NewCompiler()
	// The default loader would follow a $ref into this machine's files.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(patterns.compile)
	if err := compiler.AddResource(schemaAddress, document); err != nil {
		return nil, brief(err)
	}
	if s.root, err = compiler.Compile(schemaAddress); patterns.refusal != nil {
		return nil, patterns.refusal
	} else if err != nil {
		return nil, brief(err)
	}
	starts := []*jsonschema.Schema{s.root}
	for _, pointer := range found.dynamicAnchors {
		if time.Now().After(c.deadline) {
			return nil, errSlowSchemas
		}
		// One that does not compile is in a default or an example, which is never applied.
		if anchor, err := compiler.Compile(schemaAddress + "#" + (&url.URL{Fragment: pointer}).EscapedFragment()); err == nil {
			starts = append(starts, anchor)
		}
	}
	s.intercept(starts)
	return s, nil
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
