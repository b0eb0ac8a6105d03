package contract

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func repeated(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

// expressionSchema is a union of four operators and a number. closing is the keyword that forbids other properties.
func expressionSchema(union, closing string) string {
	return `{"$ref":"#/$defs/e","$defs":{"e":{"` + union + `":[{"type":"number"},` + repeated(4, func(i int) string {
		return `{"type":"object","properties":{"op":{"const":"` + "+-*/"[i:i+1] + `"},"left":{"$ref":"#/$defs/e"},"right":{"$ref":"#/$defs/e"}},` +
			`"required":["op","left","right"],"` + closing + `":false}`
	}) + `]}}}`
}

func expression(depth int, innermost string) string {
	return strings.Repeat(`{"op":"/","right":1,"left":`, depth) + innermost + strings.Repeat("}", depth)
}

// doubling applies its last schema 2^40 times to one value.
func doubling(keyword, last string) string {
	return `{"$ref":"#/$defs/0","$defs":{` + repeated(40, func(i int) string {
		return fmt.Sprintf(`"%d":{"%s":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[3]d"}]}`, i, keyword, i+1)
	}) + `,"40":` + last + `}}`
}

func formatOf(t testing.TB, schema string) *Contract {
	t.Helper()
	return compiled(t, Contract{Format: &Format{Schema: json.RawMessage(schema)}})
}

func TestRecursiveSchemasGiveAResult(t *testing.T) {
	for name, schema := range map[string]string{
		"anyOf":       expressionSchema("anyOf", "additionalProperties"),
		"oneOf":       expressionSchema("oneOf", "additionalProperties"),
		"unevaluated": expressionSchema("anyOf", "unevaluatedProperties"),
		"draft 7":     `{"$schema":"http://json-schema.org/draft-07/schema#",` + strings.ReplaceAll(expressionSchema("anyOf", "additionalProperties"), "$defs", "definitions")[1:],
	} {
		t.Run(name, func(t *testing.T) {
			c := formatOf(t, schema)
			for _, depth := range []int{14, 200} {
				wantReading(t, c.Read(expression(depth, "2")), expression(depth, "2"), "", "")
			}
			wantReading(t, c.Read(expression(14, `"two"`)), "", "", strings.Repeat("/left", 14)+"': got string, want number")

			c = compiled(t, Contract{Tools: []Tool{{Name: "sum", Parameters: json.RawMessage(schema)}}})
			wantReading(t, c.Read(fence("tool_call", `{"name":"sum","arguments":`+expression(14, "2")+`}`)), "", "sum"+expression(14, "2"), "")
		})
	}
	wantReading(t, formatOf(t, doubling("allOf", `{"type":"number"}`)).Read("1"), "1", "", "")
	wantReading(t, formatOf(t, doubling("anyOf", `{"type":"number"}`)).Read("{}"), "", "", "want number")
}

func TestValidationStopsAtItsDeadline(t *testing.T) {
	hidden := strings.Replace(doubling("anyOf", "false"), `{"$ref":"#/$defs/0","$defs":{`,
		`{"$ref":"urn:inner","$defs":{"a b":{"$dynamicAnchor":"x","$ref":"#/$defs/0"},"inner":{"$id":"urn:inner","$dynamicRef":"#x","$defs":{"x":{"$dynamicAnchor":"x"}}},`, 1)
	for name, c := range map[string]struct{ schema, answer string }{
		"references":       {doubling("anyOf", "false"), "1"},
		"a dynamic anchor": {hidden, "1"},
		"under not":        {strings.Replace(doubling("anyOf", "false"), `"$ref":"#/$defs/0"`, `"not":{"$ref":"#/$defs/0"}`, 1), "1"},
		"a pattern":        {`{"pattern":"` + strings.Repeat("a{0,1000}", 50) + `b"}`, `"` + strings.Repeat("a", 1<<20) + `"`},
	} {
		if err := formatOf(t, c.schema).Format.schema.validate(c.answer, time.Now().Add(20*time.Millisecond)); !errors.Is(err, errSlowAnswer) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLimitsOfSchemasAndAnswers(t *testing.T) {
	for _, c := range []struct{ schema, want string }{
		{`{"maximum":1e99999999}`, "exponent beyond ±1000"},
		{`{"multipleOf":1E-99999999999999999999}`, "exponent beyond ±1000"},
		{`{"enum":[` + strings.Repeat("9", 1001) + `]}`, "more than 1000 digits"},
		{strings.Repeat(`{"not":`, 200) + "{}" + strings.Repeat("}", 200), "more than 128 levels"},
		{`{"properties":{"` + strings.Repeat("a", 2000) + `":{"enum":[` + strings.Repeat("1,", 1000) + `2]}}}`, "more than 2000000 bytes"},
		{`{"allOf":[` + strings.Repeat("1,", 50_000) + `2]}`, "more than 50000 values"},
		{`{"pattern":"(?i)` + strings.Repeat("[B-\U0001E942]", 100) + `"}`, "more than 500 bytes"},
		{`{"allOf":[` + strings.Repeat("{},", 10_000) + `true]}`, "more than 10000 objects"},
		{`{"allOf":[` + repeated(1001, func(i int) string { return fmt.Sprintf(`{"$ref":"#/x/%d"}`, i) }) + `]}`, "more than 1000 schemas"},
		{`{"title":"` + strings.Repeat("a", 1<<20) + `"}`, "more than 1048576 bytes"},
		{`{"pattern":"` + strings.Repeat("a", 10_001) + `"}`, "more than 10000 bytes"},
		{`{"pattern":"` + strings.Repeat(".{1000}", 1000) + `"}`, "more than 500000 parts"},
	} {
		if _, err := (&Contract{Format: &Format{Schema: json.RawMessage(c.schema)}}).Compile(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s: got %v, want %q", c.schema, err, c.want)
		}
		if warnings, err := (&Contract{Tools: []Tool{{Name: "a", Parameters: json.RawMessage(c.schema)}}}).Compile(); err != nil || len(warnings) != 1 {
			t.Errorf("%.40s as a tool: got %v, %v", c.schema, warnings, err)
		}
	}
	if _, err := (&schemaCompiler{deadline: time.Now().Add(-time.Second)}).compile([]byte("{}")); !errors.Is(err, errSlowSchemas) {
		t.Errorf("past the deadline: got %v", err)
	}

	c := formatOf(t, `{"items":{"minimum":0},"uniqueItems":true}`)
	wantReading(t, c.Read("[1e308,5e-324,1e1000]"), "[1e308,5e-324,1e1000]", "", "")
	wantReading(t, c.Read("[1e99999999]"), "", "", "exponent beyond ±1000")
	wantReading(t, c.Read("[1,-1e-99999999]"), "", "", "exponent beyond ±1000")
	wantReading(t, c.Read(strings.Repeat("[", 300)+strings.Repeat("]", 300)), "", "", "more than 256 levels")
	wantReading(t, compiled(t, Contract{Format: &Format{}}).Read(`{"a":1e99999999}`), `{"a":1e99999999}`, "", "")
}

// The steps must not change what the library decides, or how it words a short report.
func TestValidationAgreesWithTheLibrary(t *testing.T) {
	answers := []string{
		`1`, `"a"`, `null`, `[]`, `{}`, `[[],[]]`, `[1,"a",1]`, `{"a":1}`, `{"a":"a"}`, `{"b":1}`, `{"a":1,"b":1}`,
		`{"a":{"a":1}}`, `{"a":{"b":1}}`, `{"a":{"a":{}}}`, `{"type":"string"}`, `{"not":{"type":1}}`,
	}
	const defs = `"$defs":{"a":{"properties":{"a":{"type":"number"}},"required":["a"]}}`
	for _, source := range []string{
		`true`, `false`, `{"$ref":"#"}`, citySchema,
		`{"items":{"$ref":"#/$defs/n"},"$defs":{"n":{"type":"number"}}}`,
		`{"if":{"$ref":"#/$defs/a"},"else":{"$ref":"#/$defs/a"},` + defs + `}`,
		`{"not":{"not":{"$ref":"#/$defs/a"}},"allOf":[{"$ref":"#/$defs/a"}],"unevaluatedProperties":false,` + defs + `}`,
		`{"prefixItems":[true],"contains":{"type":"string"},"unevaluatedItems":false}`,
		`{"propertyNames":{"$ref":"#"},"pattern":"^a$"}`,
		`{"$ref":"https://json-schema.org/draft/2020-12/schema"}`,
		`{"$ref":"https://json-schema.org/draft/2019-09/schema"}`,
		`{"$dynamicAnchor":"n","$ref":"urn:t","unevaluatedProperties":false,"$defs":{"t":{"$id":"urn:t","$dynamicAnchor":"n","properties":{"a":{"$dynamicRef":"#n"}}}}}`,
		`{"$schema":"http://json-schema.org/draft-04/schema#","dependencies":{"a":{"required":["b"]}},"items":[{"type":"array"}],"additionalItems":false}`,
	} {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(source))
		compiler := jsonschema.NewCompiler()
		if err = errors.Join(err, compiler.AddResource(schemaAddress, document)); err != nil {
			t.Fatal(err)
		}
		plain, ours := compiler.MustCompile(schemaAddress), formatOf(t, source).Format.schema
		for _, answer := range answers {
			value, err := jsonschema.UnmarshalJSON(strings.NewReader(answer))
			if err != nil {
				t.Fatal(err)
			}
			// The order of properties in a report varies, so only the lengths are compared.
			got, want := ours.validate(answer, time.Now().Add(time.Minute)), brief(plain.Validate(value))
			if (got == nil) != (want == nil) || len(fmt.Sprint(got)) != len(fmt.Sprint(want)) {
				t.Errorf("%s under %s:\n got %v\nwant %v", answer, source, got, want)
			}
		}
	}
}

func BenchmarkRecursiveAnyOf(b *testing.B) {
	c := formatOf(b, expressionSchema("anyOf", "additionalProperties"))
	for _, depth := range []int{14, 140} {
		b.Run(fmt.Sprint(depth), func(b *testing.B) {
			for b.Loop() {
				if fault := c.Read(expression(depth, "2")).Fault; fault != nil {
					b.Fatal(fault)
				}
			}
		})
	}
}
