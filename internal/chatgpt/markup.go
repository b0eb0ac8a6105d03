package chatgpt

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Newer models mix component markup into their Markdown. The site also sends a plain version,
// the fallback. That is cleaner, but it is escaped differently and sometimes omits much of the
// text.

var (
	markupOpening = regexp.MustCompile(`^(?:</?([A-Za-z][A-Za-z0-9-]*)[\s/>]|\{(?:@[a-z]+\s|[#:/](?:if|each|else|key|await)[\s}]))`)
	markupPrefix  = regexp.MustCompile(`^(?:</?(?:[A-Za-z][A-Za-z0-9-]*)?|\{(?:[@#:/][a-z]*)?)$`)
	closingTag    = regexp.MustCompile(`</([A-Za-z][A-Za-z0-9-]*)>`)
	labelled      = regexp.MustCompile(`\s(?:value|name|label|title|text)="([^"]*)"`)
	referenceID   = regexp.MustCompile(`turn\d+[a-z_]+\d+`)
	jsonOpening   = regexp.MustCompile(`^\s*(?:\[\s*)?(?:\{\s*"|\[\s*["{])`)
	blankLines    = regexp.MustCompile(`\n(?:[ \t]*\n){2,}`)

	layoutTags = []string{"box", "row", "col", "grid", "card", "text", "badge", "divider"}
)

func markupStart(near string, decided bool) spanKind {
	switch {
	case markupOpening.MatchString(near):
		return spanMarkup
	case !decided && markupPrefix.MatchString(near):
		return spanWait
	}
	return spanText
}

// tagName returns "" for a directive.
func tagName(text string) string {
	if match := markupOpening.FindStringSubmatch(text[:min(len(text), lookahead)]); match != nil {
		return match[1]
	}
	return ""
}

func (m *message) hasComponents() bool { return obj(m.meta("model_dil_v2")) != nil }

// mayBeComponent decides whether to delay the output of the markup at text[at:]. The metadata
// can arrive after the text, so the site's known tags are delayed even without metadata.
func (m *message) mayBeComponent(text string, at int) bool {
	if isJSONAnswer(text) {
		return false
	}
	name := tagName(text[at:])
	followsWord := at > 0 && text[at-1] < utf8.RuneSelf && isWordRune(rune(text[at-1]))
	return m.hasComponents() || name == "" || name == "Cite" || slices.Contains(layoutTags, name) ||
		(unicode.IsUpper(rune(name[0])) && !followsWord)
}

func isJSONAnswer(text string) bool { return jsonOpening.MatchString(text[:min(len(text), 64)]) }

// markdown returns the message's text with its components converted to plain Markdown. passed
// is the number of bytes already output, which stay unchanged.
func (m *message) markdown(passed int) string {
	text := m.rawText()
	if !m.hasComponents() || isJSONAnswer(text) {
		return text
	}
	first, prose := stripComponents(text, passed)
	if first < 0 {
		return text
	}
	cut := max(passed, len(strings.TrimRight(text[:first], "\n")))
	head := text[:cut]
	prose = strings.TrimRight(blankLines.ReplaceAllString(text[cut:first]+prose, "\n\n"), " \t\n")
	if strings.HasSuffix(head, "\n\n") {
		prose = strings.TrimLeft(prose, "\n")
	}
	fallback := m.meta("model_dil_v2", "fallbackMarkdown")
	rest, aligned := continuation(head, str(fallback))
	if !aligned || isAmbiguous(fallback) || str(fallback) == "" || 3*wordRunes(rest) < 2*wordRunes(prose) {
		return head + prose
	}
	return head + rest
}

// continuation returns what follows head in fallback, which repeats head but
// may escape or space it differently.
func continuation(head, fallback string) (string, bool) {
	if rest, ok := strings.CutPrefix(fallback, head); ok {
		return rest, true
	}
	for _, want := range head {
		if isWordRune(want) {
			at := strings.IndexFunc(fallback, isWordRune)
			if at < 0 || !strings.HasPrefix(fallback[at:], string(want)) {
				return "", false
			}
			fallback = fallback[at:]
		} else if want != '\\' {
			fallback = strings.TrimPrefix(fallback, `\`)
		}
		fallback = strings.TrimPrefix(fallback, string(want))
	}
	return fallback, true
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// wordRunes counts letters and digits outside markers.
func wordRunes(text string) int {
	n, inMarker := 0, false
	for _, r := range text {
		switch {
		case r == '\ue200' || r == '\ue201':
			inMarker = r == '\ue200'
		case !inMarker && isWordRune(r):
			n++
		}
	}
	return n
}

// stripComponents returns the position of the first component at or after from (-1 if there is
// none), and the text from that position without its markup.
func stripComponents(text string, from int) (int, string) {
	closed := map[string]bool{}
	for _, match := range closingTag.FindAllStringSubmatch(text, -1) {
		closed[match[1]] = true
	}
	var prose []byte
	first, budget := -1, 8*len(text)+lookahead // limits the search for the end of unclosed markup
	for s := (scanner{}); s.pos < len(text); {
		at := s.pos
		kind, n := s.next(text, true)
		shown := text[at : at+n]
		if kind == spanMarkup && at >= from && budget > 0 {
			size, ends := markupLength(text[at:])
			budget -= size
			if tag := text[at : at+size]; isComponent(tag, ends, closed) {
				n, shown = size, componentText(tag)
				if first < 0 {
					first = at
				}
				prose = trimIndent(prose)
			}
		}
		if first >= 0 {
			prose = append(prose, shown...)
		}
		s.skip(text, kind, n)
	}
	return first, string(prose)
}

// trimIndent drops the indentation of a nested tag, which Markdown would read as code.
func trimIndent(prose []byte) []byte {
	end := len(prose)
	for end > 0 && len(prose)-end < lookahead && (prose[end-1] == ' ' || prose[end-1] == '\t') {
		end--
	}
	if end > 0 && prose[end-1] == '\n' {
		return prose[:end]
	}
	return prose
}

// isComponent distinguishes a tag from a comparison or a type parameter that starts like one.
func isComponent(tag string, ends bool, closed map[string]bool) bool {
	name := tagName(tag)
	if !ends {
		// The answer may have been stopped inside the tag. If it spans lines, it is ordinary text.
		return !strings.Contains(tag, "\n") && (name == "" || strings.Contains(tag, `={`) || strings.Contains(tag, `="`))
	}
	return name == "" || closed[name] || strings.HasSuffix(tag, "/>") || slices.Contains(layoutTags, name)
}

// markupLength measures a tag or directive, whose expressions may hold any bracket.
func markupLength(text string) (int, bool) {
	depth, quote := 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote || (c == '\n' && quote != '`') {
				quote = 0
			}
		case c == '"' || (depth > 0 && (c == '\'' || c == '`')):
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			if depth--; depth == 0 && text[0] == '{' {
				return i + 1, true
			}
		case depth == 0 && c == '>':
			return i + 1, true
		case depth == 0 && c == '<' && i > 0:
			return i, false
		}
	}
	return len(text), false
}

// componentText returns the text that a component without children displays.
func componentText(tag string) string {
	name := tagName(tag)
	switch {
	case name == "Cite":
		fields := append([]string{"cite"}, referenceID.FindAllString(tag, -1)...)
		return markerOpen + strings.Join(fields, markerField) + markerClose
	case name == "br":
		return "\n"
	case name != "" && name != "icon" && strings.HasSuffix(tag, "/>"):
		if match := labelled.FindStringSubmatch(tag); match != nil {
			return match[1]
		}
	}
	return ""
}
