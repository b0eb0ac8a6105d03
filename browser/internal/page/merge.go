package page

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"chatgpt-web2api/internal/config"
)

// merger lays an override over the built-in data, whose shape is its schema:
// a selector replaces, labels add, and a layout is found by its name.
type merger struct {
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
		if key == "layouts" {
			return m.layouts(builtIn, given)
		}
		return m.labels(key, builtIn, given)
	case string:
		return m.selector(key, builtIn, given)
	}
	return builtIn
}

func (m *merger) selector(key, builtIn string, given any) string {
	text, _ := given.(string)
	switch text = strings.TrimSpace(text); {
	case text == "":
		m.refuse(key, "must be a selector, in quotes")
	case strings.ContainsAny(text, "‘’“”\u00a0\u202f\u3000\u200b") && !insideQuotes(text):
		m.refuse(key, "has a curly quote or a space that is not a plain one; retype it")
	case text == builtIn:
	case strings.HasSuffix(key, "Id"):
		// These name an attribute.
		m.selectors[key] = "[" + text + "]"
	default:
		m.selectors[key] = text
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
	newest := clone(builtIn[0].(map[string]any))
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
			fresh := clone(newest)
			fresh["name"] = name
			builtIn, at = slices.Insert(builtIn, 0, any(fresh)), 0
		}
		delete(layout, "name")
		m.object(name+".", builtIn[at].(map[string]any), layout)
	}
	return builtIn
}

func clone(object map[string]any) map[string]any {
	copied := maps.Clone(object)
	for key, value := range copied {
		if inner, ok := value.(map[string]any); ok {
			copied[key] = clone(inner)
		}
	}
	return copied
}
