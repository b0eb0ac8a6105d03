package contract

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// The library tries every branch of an anyOf to its end, so under a recursive schema its work
// multiplies with each level of the answer, and it cannot be stopped. We therefore put a step
// of our own before each subschema. The step remembers results and watches the time.

const (
	// A report with more than maxReportLines is cut down to its keptFaults deepest faults.
	maxReportLines = 24
	keptFaults     = 4
)

// schema is a compiled JSON Schema.
type schema struct {
	root *jsonschema.Schema
	// tracksEvaluated is set if it uses unevaluatedProperties or unevaluatedItems.
	tracksEvaluated bool
	// dynamic is set if a reference's target depends on the way to it.
	dynamic bool

	mu  sync.Mutex
	run *validation
}

// validation is the state of one call of validate.
type validation struct {
	deadline time.Time
	late     bool
	results  map[visit]error
	// depth is that of the value which the innermost step is checking.
	depth int
}

type visit struct {
	step  *step
	value any
}

func (v *validation) expired() bool {
	v.late = v.late || time.Now().After(v.deadline)
	return v.late
}

// validate accepts anything if s is nil.
func (s *schema) validate(text string, deadline time.Time) error {
	if s == nil {
		return nil
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err == nil {
		err = checkAnswer(value, 0)
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run = &validation{deadline: deadline, results: map[visit]error{}}
	defer func() { s.run = nil }()
	if err = s.root.Validate(value); s.run.late {
		return errSlowAnswer
	}
	return brief(err)
}

// intercept moves the keywords of every subschema behind a step.
func (s *schema) intercept(starts []*jsonschema.Schema) {
	all := map[*jsonschema.Schema]bool{}
	collect(reflect.ValueOf(starts), all)
	referred, anchors := map[*jsonschema.Schema]bool{}, 0
	for sub := range all {
		referred[sub.Ref], referred[sub.RecursiveRef] = true, true
		if sub.DynamicRef != nil {
			referred[sub.DynamicRef.Ref] = true
		}
		if sub.DynamicAnchor != "" || sub.RecursiveAnchor {
			anchors++
		}
		s.tracksEvaluated = s.tracksEvaluated || sub.UnevaluatedProperties != nil || sub.UnevaluatedItems != nil
	}
	s.dynamic = anchors > 1
	for sub := range all {
		keywords := *sub
		// The library needs its unexported fields, so the others are cleared one by one.
		for field, value := range reflect.ValueOf(sub).Elem().Fields() {
			if field.IsExported() {
				value.SetZero()
			}
		}
		sub.DraftVersion, sub.Location = keywords.DraftVersion, keywords.Location
		sub.DynamicAnchor, sub.RecursiveAnchor = keywords.DynamicAnchor, keywords.RecursiveAnchor
		sub.Extensions = []jsonschema.SchemaExt{&step{schema: s, keywords: &keywords, referred: referred[sub]}}
	}
}

// collect finds the schemas that v holds, under whichever keywords.
func collect(v reflect.Value, all map[*jsonschema.Schema]bool) {
	switch v.Kind() {
	case reflect.Interface:
		collect(v.Elem(), all)
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			collect(item, all)
		}
	case reflect.Pointer:
		if ref, ok := v.Interface().(*jsonschema.DynamicRef); ok && ref != nil {
			collect(reflect.ValueOf(ref.Ref), all)
		} else if sub, ok := v.Interface().(*jsonschema.Schema); ok && sub != nil && !all[sub] {
			all[sub] = true
			for i := range v.Elem().NumField() {
				if field := v.Elem().Field(i); field.CanInterface() {
					collect(field, all)
				}
			}
		}
	default:
	}
}

// step applies one subschema.
type step struct {
	schema   *schema
	keywords *jsonschema.Schema
	// referred is set for the target of a reference. Only these are reached in more than one way.
	referred bool
}

var outOfTime = &jsonschema.ValidationError{ErrorKind: &kind.FalseSchema{}}

// Validate implements jsonschema.SchemaExt.
func (s *step) Validate(ctx *jsonschema.ValidatorContext, value any) {
	run := s.schema.run
	if run.expired() {
		ctx.AddErr(outOfTime)
		return
	}
	outer, depth := run.depth, len(ctx.ValueLocation())
	remember := s.referred
	if s.schema.tracksEvaluated {
		// A remembered result does not say what was evaluated. That matters only among the schemas of one value.
		remember = depth > outer
	}
	identity, unique := identify(value)
	key := visit{s, identity}
	err, known := run.results[key]
	// Under "not" and "if" the library gives no reasons, so it is asked again where it would.
	if !known || (err != nil && !hasReason(err) && wantsReasons(ctx, value)) {
		run.depth = depth
		err = shorten(ctx.Validate(s.keywords, value, nil))
		run.depth = outer
		// A fault names its place, so it does not hold for an equal value elsewhere.
		if remember && !s.schema.dynamic && (unique || err == nil) {
			run.results[key] = err
		}
	}
	ctx.AddErr(err)
}

// identify returns a map key for a value. unique says that no other place in the answer has that key.
func identify(value any) (key any, unique bool) {
	switch value := value.(type) {
	case map[string]any:
		return reflect.ValueOf(value).UnsafePointer(), true
	case []any:
		if len(value) == 0 {
			return [0]any{}, false
		}
		return &value[0], true
	}
	return value, false
}

func hasReason(err error) bool {
	var report *jsonschema.ValidationError
	return errors.As(err, &report) && report.ErrorKind != nil
}

// wantsReasons finds out by applying a schema that always fails.
func wantsReasons(ctx *jsonschema.ValidatorContext, value any) bool {
	return hasReason(ctx.Validate(&jsonschema.Schema{Bool: new(false)}, value, nil))
}

// shorten keeps a report small. The deepest faults come from the branches that fitted longest.
func shorten(err error) error {
	var report *jsonschema.ValidationError
	if !errors.As(err, &report) {
		return err
	}
	var faults []*jsonschema.ValidationError
	lines := 0
	for pending := []*jsonschema.ValidationError{report}; len(pending) > 0; lines++ {
		next := pending[0]
		if pending = append(pending[1:], next.Causes...); len(next.Causes) == 0 {
			faults = append(faults, next)
		}
	}
	if lines <= maxReportLines {
		return err
	}
	slices.SortStableFunc(faults, func(a, b *jsonschema.ValidationError) int {
		return cmp.Compare(len(b.InstanceLocation), len(a.InstanceLocation))
	})
	short := &jsonschema.ValidationError{SchemaURL: report.SchemaURL, InstanceLocation: report.InstanceLocation, ErrorKind: &kind.Group{}}
	for _, fault := range faults {
		if len(short.Causes) < keptFaults && !slices.Contains(short.Causes, fault) {
			short.Causes = append(short.Causes, fault)
		}
	}
	return short
}
