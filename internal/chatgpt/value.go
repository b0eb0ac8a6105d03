package chatgpt

import (
	"math"
	"strconv"
	"time"
)

// The site changes its shapes often, so JSON is read loosely: a missing or
// mistyped field reads as its zero value.

type object = map[string]any

func get(v any, path ...string) any {
	for _, key := range path {
		fields, _ := v.(object)
		v = fields[key]
	}
	return v
}

func str(v any, path ...string) string {
	switch s := get(v, path...).(type) {
	case string:
		return s
	case *editedText:
		return s.String()
	}
	return ""
}

func list(v any, path ...string) []any {
	items, _ := get(v, path...).([]any)
	return items
}

func obj(v any, path ...string) object {
	fields, _ := get(v, path...).(object)
	return fields
}

func flag(v any, path ...string) bool {
	return get(v, path...) == true
}

func integer(v any, path ...string) int64 {
	n, _ := get(v, path...).(float64)
	if math.Abs(n) > 1<<53 {
		return 0
	}
	return int64(n)
}

func has(fields object, key string) bool {
	_, ok := fields[key]
	return ok
}

func stringList(v any, path ...string) []string {
	var all []string
	for _, item := range list(v, path...) {
		if s := str(item); s != "" {
			all = append(all, s)
		}
	}
	return all
}

// token reads an opaque value that may be written as a string or a number.
func token(v any, path ...string) string {
	if n, ok := get(v, path...).(float64); ok {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return str(v, path...)
}

// timestamp reads epoch seconds as a number or as text, an ISO time (UTC if it names no zone) or a date.
func timestamp(v any, path ...string) time.Time {
	const year9999 = 253402300799
	seconds, ok := get(v, path...).(float64)
	if s := str(v, path...); !ok && s != "" {
		seconds, _ = strconv.ParseFloat(s, 64) // any other text gives 0
	}
	if seconds > 0 && seconds < year9999 {
		return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC()
	}
	if s := str(v, path...); s != "" {
		for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05.999999999", time.DateOnly} {
			if t, err := time.Parse(layout, s); err == nil {
				return t.UTC()
			}
		}
	}
	return time.Time{}
}
