package chatgpt

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Newer models mix component markup into their Markdown. The site also sends a plain version,
// the fallback. That is cleaner, but it is escaped differently and sometimes omits much of the
// text.

var jsonOpening = regexp.MustCompile(`^\s*(?:\[\s*)?(?:\{\s*"|\[\s*["{])`)

func (m *message) hasComponents() bool { return obj(m.meta("model_dil_v2")) != nil }

// mayBeComponent decides whether to delay the output of the markup at text[at:]. The metadata
// can arrive after the text, so the site's known tags are delayed even without metadata.
func (m *message) mayBeComponent(text string, at int) bool {
	if isJSONAnswer(text) {
		return false
	}
	name := tagName(text[at:])
	followsWord := at > 0 && text[at-1] < utf8.RuneSelf && isWordRune(rune(text[at-1]))
	if m.hasComponents() || name == "" || layoutTags[name] || widgetTags[name] || (isCapitalised(name) && !followsWord) {
		return true
	}
	// Any tag with an expression may be the site's, so the tag must be seen to its end.
	near := text[at:min(len(text), at+lookahead)]
	end := strings.IndexAny(near, ">\n")
	if end < 0 {
		return len(near) < lookahead || strings.Contains(near, "={")
	}
	return strings.Contains(near[:end], "={")
}

func isJSONAnswer(text string) bool { return jsonOpening.MatchString(text[:min(len(text), 64)]) }

// converted returns the plain Markdown that replaces text[cut:], where the components are. passed
// is the number of bytes already output, and cut is never less.
func (m *message) converted(text string, passed int) (cut int, tail string) {
	if isJSONAnswer(text) || !strings.ContainsAny(text[passed:], "<{") {
		return len(text), ""
	}
	parsed := m.parseMarkup(text, passed)
	if parsed.first < 0 {
		return len(text), ""
	}
	cut = parsed.first
	if m.hasComponents() {
		cut = max(passed, len(strings.TrimRight(text[:cut], "\n")))
	}
	ours := convert(text[:cut], text[cut:parsed.first], parsed.root.children, len(text))[cut:]
	fallback := m.meta("model_dil_v2", "fallbackMarkdown")
	if parsed.hasOtherTags || isAmbiguous(fallback) || str(fallback) == "" {
		return cut, ours
	}
	rest, aligned := continuation(text[:cut], str(fallback))
	if !aligned || !covers(rest, ours) {
		return cut, ours
	}
	if hasScript := strings.Count(withoutMarkers(rest), "{") > strings.Count(ours, "{"); hasScript || m.parseMarkup(rest, 0).first >= 0 {
		return cut, ours
	}
	return cut, rest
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

// covers reports whether fallback has all the letters and digits of ours in their order, and
// some of its own for each placeholder.
func covers(fallback, ours string) bool {
	for ours != "" {
		want, size := utf8.DecodeRuneInString(ours)
		at := 0
		switch {
		case strings.HasPrefix(ours, omissionOpen):
			marker, _, _ := strings.Cut(ours, markerClose)
			size, at = len(marker), strings.IndexFunc(fallback, isWordRune)
		case isWordRune(want):
			at = strings.IndexRune(fallback, want)
		default:
			ours = ours[size:]
			continue
		}
		if at < 0 {
			return false
		}
		_, found := utf8.DecodeRuneInString(fallback[at:])
		ours, fallback = ours[size:], fallback[at+found:]
	}
	return true
}

var anyMarker = regexp.MustCompile(markerOpen + "[^" + markerOpen + markerClose + "]*" + markerClose)

func withoutMarkers(text string) string { return anyMarker.ReplaceAllString(text, "") }
