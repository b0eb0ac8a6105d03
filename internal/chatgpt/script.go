package chatgpt

import (
	"encoding/json"
	"html"
	"regexp"
	"strconv"
	"strings"
)

// Components hold JavaScript, which is never run. Much of it is plain data, though: a list of
// products, say, and a loop that shows each one's name. That much can be read.

const maxLiteralDepth = 32

var (
	identifier  = regexp.MustCompile(`[\pL_$][\pL\pN_$]*`)
	scriptWord  = regexp.MustCompile(`^[\pL\pN_$]+`)
	scriptDigit = regexp.MustCompile(`^-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?`)
	declaration = regexp.MustCompile(`^\{@[a-z]+\s+(?:(const|let|var|function)\s*)?(\[[^\]]*\]|\{[^}]*\}|[\pL\pN_$]+)\s*(=?)`)
	initialised = regexp.MustCompile(`(?s)^\s*(?:DIL\.)?useState\((.*)\)\s*$`)
)

// script holds the names whose values are known.
type script struct{ values map[string]any }

// declare reads a directive such as {@body const n = 1}.
func (s *script) declare(directive string) {
	match := declaration.FindStringSubmatch(directive)
	if match == nil {
		return
	}
	names := identifier.FindAllString(match[2], -1)
	source := strings.TrimRight(strings.TrimSuffix(directive[len(match[0]):], "}"), "; \n")
	constant := match[3] != "" && (match[1] == "const" || strings.HasPrefix(directive, "{@const"))
	if state := initialised.FindStringSubmatch(source); state != nil && match[2][0] == '[' {
		source = state[1]
	} else if strings.ContainsAny(match[2], "[{") {
		constant = false
	}
	value, known := s.value(source)
	if match[1] == "" && !constant {
		// A statement may change whatever it names.
		names = identifier.FindAllString(directive, -1)
	}
	for _, name := range names {
		delete(s.values, name)
	}
	if constant && known && len(names) > 0 {
		s.values[names[0]] = value
	}
}

// attribute reads an attribute's value from its source.
func (s *script) attribute(source string) (any, bool) {
	switch {
	case source == "":
		return nil, true
	case source[0] == '{':
		return s.value(strings.TrimSuffix(source[1:], "}"))
	case source[0] == '"' || source[0] == '\'':
		quote := source[:1]
		return html.UnescapeString(strings.ReplaceAll(strings.TrimSuffix(source[1:], quote), `\`+quote, quote)), true
	}
	return source, true
}

// value reads an expression made only of literals, known names and their properties.
func (s *script) value(source string) (any, bool) {
	r := literalReader{script: s, rest: source}
	value := r.value(0)
	if r.failed || strings.TrimSpace(r.rest) != "" {
		return nil, false
	}
	return value, true
}

type literalReader struct {
	*script
	rest   string
	failed bool
}

func (r *literalReader) take(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(strings.TrimSpace(r.rest), prefix)
	return found
}

func (r *literalReader) match(pattern *regexp.Regexp) string {
	r.take("")
	text := pattern.FindString(r.rest)
	r.rest = r.rest[len(text):]
	return text
}

func (r *literalReader) value(depth int) any {
	switch r.take(""); {
	case r.rest == "" || depth > maxLiteralDepth:
		r.failed = true
		return nil
	case r.take("["):
		items := []any{}
		r.each("]", func() { items = append(items, r.value(depth+1)) })
		return items
	case r.take("{"):
		fields := object{}
		r.each("}", func() {
			key := r.match(scriptWord)
			if key == "" {
				key = r.quoted()
			}
			r.failed = r.failed || !r.take(":")
			fields[key] = r.value(depth + 1)
		})
		return fields
	case strings.IndexByte("\"'`", r.rest[0]) >= 0:
		return r.quoted()
	}
	if number, err := strconv.ParseFloat(r.match(scriptDigit), 64); err == nil {
		return number
	}
	return r.path(depth)
}

func (r *literalReader) each(closer string, read func()) {
	for !r.failed && !r.take(closer) {
		read()
		r.failed = r.failed || (!r.take(",") && !strings.HasPrefix(r.rest, closer))
	}
}

func (r *literalReader) path(depth int) any {
	name := r.match(scriptWord)
	if name == "true" || name == "false" {
		return name == "true"
	}
	value, known := r.values[name]
	r.failed = r.failed || (!known && name != "null")
	for !r.failed {
		var key any
		switch {
		case r.take("."):
			key = r.match(scriptWord)
		case r.take("["):
			key = r.value(depth + 1)
			r.failed = r.failed || !r.take("]")
		default:
			return value
		}
		items := list(value)
		switch index, isIndex := key.(float64); {
		case obj(value) != nil:
			value = get(value, token(key))
		case isIndex && index >= 0 && index < float64(len(items)):
			value = items[int(index)]
		case items != nil && str(key) == "length":
			value = float64(len(items))
		default:
			r.failed = true
		}
	}
	return nil
}

var scriptEscapes = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `\'`, `'`, "\\`", "`", `\$`, `$`, `"`, `\"`, "\n", `\n`, "\t", `\t`)

func (r *literalReader) quoted() (text string) {
	if r.rest == "" || strings.IndexByte("\"'`", r.rest[0]) < 0 {
		r.failed = true
		return ""
	}
	n := quotedLength(r.rest)
	quote, body := r.rest[:1], r.rest[1:n]
	body, closed := strings.CutSuffix(body, quote)
	r.rest = r.rest[n:]
	r.failed = r.failed || !closed || (quote == "`" && strings.Contains(body, "${")) ||
		json.Unmarshal([]byte(`"`+scriptEscapes.Replace(body)+`"`), &text) != nil
	return text
}

// quotedLength measures the string that text starts with.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return len(text)
}
