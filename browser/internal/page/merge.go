package page

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"chatgpt-web2api/internal/config"
)

const (
	minWait, maxWait = 0.05, 600
	pathsPrefix      = "paths."
)

// A path must stay on the site, since our requests carry its token, and must not read as a pattern.
var plainPath = regexp.MustCompile(`^(/[\w~-][\w.~-]*)+$`)

// merger lays an override over the built-in data, whose shape is its schema. Selectors and paths
// go in front of the built-in ones, labels add, a wait replaces, and a layout is found by its name.
type merger struct {
	// selectors has the key of each selector that was given.
	selectors map[string]string
	problems  []string
}

func (m *merger) refuse(key, format string, args ...any) {
	m.problems = append(m.problems, key+" "+fmt.Sprintf(format, args...))
}

func (m *merger) object(prefix string, into, given map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, known := into[name]; known {
			into[name] = m.value(prefix+name, into[name], given[name])
		} else {
			m.refuse(fmt.Sprintf("%.60q", prefix+name), "is not a key%s", config.Suggest(name, slices.Sorted(maps.Keys(into))))
		}
	}
}

func (m *merger) value(key string, builtIn, given any) any {
	switch builtIn := builtIn.(type) {
	case map[string]any:
		if given, ok := given.(map[string]any); ok {
			m.object(key+".", builtIn, given)
		} else {
			m.refuse(key, "must be an object")
		}
	case []any:
		switch {
		case key == "layouts":
			return m.layouts(builtIn, given)
		case key == pathsPrefix+"moved":
			return m.moved(key, builtIn, given)
		case strings.HasPrefix(key, "labels."):
			return m.labels(key, builtIn, given)
		}
		return m.variants(key, builtIn, given)
	case float64:
		if seconds, ok := given.(json.Number); ok {
			given, _ = seconds.Float64() // out of range, it is infinite
		}
		if seconds, _ := given.(float64); seconds >= minWait && seconds <= maxWait {
			return seconds
		}
		m.refuse(key, "must be a number of seconds from %v to %v", minWait, maxWait)
	}
	return builtIn
}

func asList(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func inFront(first, rest []any) []any {
	return append(first, slices.DeleteFunc(slices.Clone(rest), func(variant any) bool { return slices.Contains(first, variant) })...)
}

func (m *merger) variants(key string, builtIn []any, given any) []any {
	texts := []any{}
	list, isList := given.([]any)
	if !isList {
		list = []any{given}
	}
	for _, variant := range list {
		if strings.HasPrefix(key, pathsPrefix) {
			texts = append(texts, m.path(key, variant))
		} else {
			texts = append(texts, m.selector(key, variant))
		}
	}
	return inFront(texts, builtIn)
}

func (m *merger) path(key string, given any) string {
	text, _ := given.(string)
	if text = strings.TrimSuffix(strings.TrimSpace(text), "/"); !plainPath.MatchString(text) {
		m.refuse(key, `must be a path such as "/backend-api/x", with no host, query or wildcard`)
	}
	return text
}

func (m *merger) moved(key string, moves []any, given any) []any {
	for _, entry := range asList(given) {
		move, _ := entry.(map[string]any)
		if len(move) != 2 || move["from"] == nil || move["to"] == nil {
			m.refuse(key, `must be a list, such as [{"from": "/conversations", "to": "/chats"}]`)
			break
		}
		moves = append(moves, map[string]any{"from": m.path(key, move["from"]), "to": m.path(key, move["to"])})
	}
	return moves
}

func (m *merger) selector(key string, given any) string {
	text, _ := given.(string)
	switch text = strings.TrimSpace(text); {
	case text == "":
		m.refuse(key, "must be a selector in quotes, or a list of them")
	case strings.ContainsAny(text, "‘’“”\u00a0\u202f\u3000\u200b") && !insideQuotes(text):
		m.refuse(key, "has a curly quote or a space that is not a plain one; retype it")
	case strings.HasSuffix(key, "Id"):
		// These name an attribute.
		m.selectors["["+text+"]"] = key
	default:
		m.selectors[text] = key
	}
	return text
}

// insideQuotes reports whether all of a selector's characters beyond ASCII are in
// its strings. Outside them CSS takes a pasted quote or space as part of a name.
func insideQuotes(selector string) bool {
	var quote rune
	for _, r := range selector {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote == 0 && r > unicode.MaxASCII:
			return false
		}
	}
	return true
}

func (m *merger) labels(key string, builtIn []any, given any) []any {
	list, ok := given.([]any)
	if !ok {
		list = []any{given}
	}
	for _, label := range list {
		// The page's text is compared in this form too.
		text, _ := label.(string)
		text = norm.NFC.String(strings.Join(strings.Fields(text), " "))
		// An empty label would be found in every notice.
		if text == "" || strings.ContainsFunc(text, unicode.IsControl) {
			m.refuse(key, "must be a list of labels, none empty or with a control character")
			break
		}
		if !slices.Contains(builtIn, any(text)) {
			builtIn = append(builtIn, text)
		}
	}
	return builtIn
}

func (m *merger) layouts(builtIn []any, given any) []any {
	list, ok := given.([]any)
	if !ok {
		m.refuse("layouts", `must be a list, such as [{"name": "C", "send": "button.send"}]`)
	}
	newest := maps.Clone(builtIn[0].(map[string]any))
	for _, entry := range list {
		layout, _ := entry.(map[string]any)
		name, _ := layout["name"].(string)
		at := slices.IndexFunc(builtIn, func(known any) bool { return known.(map[string]any)["name"] == name })
		switch {
		case name == "":
			m.refuse("layouts", "must hold objects that each have a name")
			continue
		case at < 0 && layout["marker"] == nil:
			m.refuse(fmt.Sprintf("the layout %.20q", name), "is not built in, so it needs a marker")
			continue
		case at < 0:
			// A new layout is tried first, and starts as a copy of the newest.
			fresh := maps.Clone(newest)
			fresh["name"], fresh["marker"] = name, []any{}
			builtIn, at = slices.Insert(builtIn, 0, any(fresh)), 0
		}
		layout = maps.Clone(layout)
		delete(layout, "name")
		m.object(name+".", builtIn[at].(map[string]any), layout)
	}
	return builtIn
}
