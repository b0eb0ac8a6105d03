package contract

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxPatternBytes = 10_000
	// Ignoring case takes time for every character that a range covers.
	maxCaselessBytes = 500
	// maxPrograms limits all of a request's patterns, with their repeats written out.
	maxPrograms = 500_000
)

var ignoresCase = regexp.MustCompile(`\(\?[msU]*i`)

// patternCompiler compiles the patterns of one schema.
type patternCompiler struct {
	request *schemaCompiler
	schema  *schema
	known   map[string]jsonschema.Regexp
	// refusal is the first limit passed. The library would bury it under a quote of the pattern.
	refusal error
}

func (c *patternCompiler) compile(source string) (jsonschema.Regexp, error) {
	if c.known[source] == nil {
		c.known[source] = pattern{source: source, compiled: c.program(source), schema: c.schema}
	}
	return c.known[source], nil
}

// program returns nil for a pattern past a limit, or beyond Go's syntax, such as one with a lookahead.
func (c *patternCompiler) program(source string) *regexp.Regexp {
	switch {
	case len(source) > maxPatternBytes:
		c.refusal = fmt.Errorf("a pattern has more than %d bytes", maxPatternBytes)
	case len(source) > maxCaselessBytes && ignoresCase.MatchString(source):
		c.refusal = fmt.Errorf("a pattern that ignores case has more than %d bytes", maxCaselessBytes)
	case time.Now().After(c.request.deadline):
		c.refusal = cmp.Or(c.refusal, errSlowSchemas)
	}
	if c.refusal != nil {
		return nil
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil
	}
	size := programSize(parsed)
	if c.request.programs+size > maxPrograms {
		c.refusal = fmt.Errorf("the request's patterns have more than %d parts, with their repeats written out", maxPrograms)
		return nil
	}
	c.request.programs += size
	return regexp.MustCompile(source) // it has been parsed
}

func programSize(re *syntax.Regexp) int {
	// A class is a list of ranges, which takes less room than as many characters do.
	size := 1 + len(re.Rune)/16
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += programSize(sub)
	}
	return size * max(1, re.Min, re.Max)
}

// pattern matches everything if it could not be compiled.
type pattern struct {
	source   string
	compiled *regexp.Regexp
	schema   *schema
}

func (p pattern) String() string { return p.source }

func (p pattern) MatchString(text string) bool {
	return p.compiled == nil || p.compiled.MatchReader(&timedReader{Reader: strings.NewReader(text), run: p.schema.run})
}

// timedReader ends early when the validation runs out of time, which is the only way to stop a match.
type timedReader struct {
	*strings.Reader
	run *validation
}

func (r *timedReader) ReadRune() (rune, int, error) {
	if r.run.late || (r.Len()%64 == 0 && r.run.expired()) {
		return 0, 0, io.EOF
	}
	return r.Reader.ReadRune()
}
