package trace

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	// Deeper than this, keys can come from a chat, as a tool's arguments do.
	maxShapeDepth  = 4
	maxShapeFields = 200
)

// A key of any other form may be an id.
var plainKey = regexp.MustCompile(`^[a-z][A-Za-z_]{0,40}$`)

// Shape lists a JSON document's fields with their types, such as "items[].id: string".
func Shape(body []byte) []string {
	var document any
	if json.Unmarshal(body, &document) != nil {
		return nil
	}
	fields := map[string]bool{}
	var walk func(path string, value any, depth int)
	walk = func(path string, value any, depth int) {
		kind := "null"
		switch value := value.(type) {
		case map[string]any:
			kind = "object"
			for key, inner := range value {
				if !plainKey.MatchString(key) {
					key = "*"
				}
				if depth < maxShapeDepth {
					walk(path+"."+key, inner, depth+1)
				}
			}
		case []any:
			kind = "array"
			for _, inner := range value {
				walk(path+"[]", inner, depth)
			}
		case string:
			kind = "string"
		case float64:
			kind = "number"
		case bool:
			kind = "boolean"
		}
		if path != "" {
			fields[strings.TrimPrefix(path, ".")+": "+kind] = true
		}
	}
	walk("", document, 0)
	sorted := slices.Sorted(maps.Keys(fields))
	return sorted[:min(len(sorted), maxShapeFields)]
}

const maxEventKinds = 40

// Event is one kind of event in the answer's traffic.
type Event struct {
	// Source is "stream" or "socket".
	Source string `json:"source"`
	// Type is the site's own name for the kind, if it gives one.
	Type string `json:"type,omitempty"`
	// Shape is empty for an event that is not a JSON object or array.
	Shape []string `json:"shape"`
	Count int      `json:"count"`
}

// The site names the kinds of its events in this form.
var plainType = regexp.MustCompile(`^[a-z]+([_-][a-z]+){0,5}$`)

// eventsOf lists the kinds of event in traffic that has one in each line, in the order of their first appearance.
func eventsOf(source, traffic string) (events []Event) {
	for line := range strings.Lines(traffic) {
		data, isData := strings.CutPrefix(line, "data:")
		if !isData && source == "stream" {
			continue
		}
		event := Event{Source: source, Shape: Shape([]byte(data))}
		var typed struct{ Type string }
		if json.Unmarshal([]byte(data), &typed) == nil && plainType.MatchString(typed.Type) {
			event.Type = typed.Type
		}
		at := slices.IndexFunc(events, func(known Event) bool { return known.Type == event.Type && slices.Equal(known.Shape, event.Shape) })
		if at < 0 && len(events) < maxEventKinds {
			at, events = len(events), append(events, event)
		}
		if at >= 0 {
			events[at].Count++
		}
	}
	return events
}
