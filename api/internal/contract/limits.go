package contract

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// The library's work grows faster than its input in each of these.
const (
	maxSchemaBytes  = 1 << 20
	maxSchemaParts  = 10_000 // objects and booleans, each of which may be a schema
	maxSchemaRefs   = 1_000  // different targets
	maxSchemaDepth  = 128
	maxSchemaValues = 50_000
	maxSchemaPaths  = 2_000_000 // bytes in the JSON pointers of all its values
	maxAnswerDepth  = 256
	maxDigits       = 1_000 // of a number, and also its largest exponent

	// timeLimit applies to compiling all of a request's schemas, and again to validating all of an answer.
	timeLimit = 2 * time.Second
)

var (
	errSlowSchemas = fmt.Errorf("the request's schemas take more than %v to compile", timeLimit)
	errSlowAnswer  = fmt.Errorf("checking it takes more than %v", timeLimit)

	pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")
)

// survey checks a schema's JSON against the limits.
type survey struct {
	values, parts, paths int
	refs                 map[string]bool
	// dynamicAnchors are JSON pointers.
	dynamicAnchors []string
}

func (s *survey) visit(value any, pointer string, depth int) error {
	s.values++
	s.paths += len(pointer)
	switch {
	case depth > maxSchemaDepth:
		return fmt.Errorf("it is nested more than %d levels deep", maxSchemaDepth)
	case s.values > maxSchemaValues:
		return fmt.Errorf("it has more than %d values", maxSchemaValues)
	case s.paths > maxSchemaPaths:
		return fmt.Errorf("the paths to its values add up to more than %d bytes", maxSchemaPaths)
	}
	switch value := value.(type) {
	case json.Number:
		return checkNumber(value)
	case bool:
		s.parts++
	case []any:
		for i, item := range value {
			if err := s.visit(item, pointer+"/"+strconv.Itoa(i), depth+1); err != nil {
				return err
			}
		}
	case map[string]any:
		s.note(value, pointer)
		for key, item := range value {
			if err := s.visit(item, pointer+"/"+pointerEscapes.Replace(key), depth+1); err != nil {
				return err
			}
		}
	}
	switch {
	case s.parts > maxSchemaParts:
		return fmt.Errorf("it has more than %d objects and booleans", maxSchemaParts)
	case len(s.refs) > maxSchemaRefs:
		return fmt.Errorf("it refers to more than %d schemas", maxSchemaRefs)
	}
	return nil
}

func (s *survey) note(object map[string]any, pointer string) {
	s.parts++
	if _, ok := object["$dynamicAnchor"].(string); ok {
		s.dynamicAnchors = append(s.dynamicAnchors, pointer)
	}
	for _, keyword := range []string{"$ref", "$dynamicRef", "$recursiveRef"} {
		if target, ok := object[keyword].(string); ok {
			s.refs[target] = true
		}
	}
}

// checkAnswer checks an answer's JSON against the limits.
func checkAnswer(value any, depth int) error {
	if depth > maxAnswerDepth {
		return fmt.Errorf("it is nested more than %d levels deep", maxAnswerDepth)
	}
	switch value := value.(type) {
	case json.Number:
		return checkNumber(value)
	case []any:
		for _, item := range value {
			if err := checkAnswer(item, depth+1); err != nil {
				return err
			}
		}
	case map[string]any:
		for _, item := range value {
			if err := checkAnswer(item, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkNumber is needed because the library works out every digit of a number.
func checkNumber(number json.Number) error {
	digits, exponent, found := strings.Cut(strings.ToLower(string(number)), "e")
	if len(digits) > maxDigits {
		return fmt.Errorf("the number %.20s… has more than %d digits", number, maxDigits)
	}
	if n, err := strconv.Atoi(exponent); found && (err != nil || n > maxDigits || n < -maxDigits) {
		return fmt.Errorf("the number %.20s has an exponent beyond ±%d", number, maxDigits)
	}
	return nil
}
