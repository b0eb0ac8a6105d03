package chatgpt

import (
	"regexp"
	"strings"
	"unicode"
)

const tagNamePattern = `[A-Za-z][A-Za-z0-9_.:-]*`

var (
	markupOpening = regexp.MustCompile(`^(?:</?(` + tagNamePattern + `)[\s/>]|\{(?:@[a-z]+\s|[#:/](?:if|each|else|key|await)[\s}]))`)
	markupPrefix  = regexp.MustCompile(`^(?:</?(?:` + tagNamePattern + `)?|\{(?:[@#:/][a-z]*)?)$`)
	attributeName = regexp.MustCompile(`^[\w-]+=`)
	referenceID   = regexp.MustCompile(`turn\d+[a-z_]+\d+`)

	// layoutTags can begin a piece of the site's layout.
	layoutTags = setOf("box row col column grid grid-item card text title caption badge divider spacer icon list table " +
		"radio-group segmented-control checkbox slider carousel")
	// innerTags are the site's too, but outside a layout they are more likely HTML or the user's own XML.
	innerTags = setOf("list-item table-row table-cell bold italic code label link image button form input textarea radio select " +
		"progress pressable chart b i em strong br")
	// widgetTags are the named components that we know. The site has more.
	widgetTags = setOf("Cite FileCite MemoryCite Entity Link Chart AsyncImage AsyncImageGroup Rating MapWidgetV2 SuggestAutomation " +
		"WritingBlock CodeBlock AppBlock")
	// emptyTags have no children, even without a closing slash.
	emptyTags = setOf("divider spacer icon br hr input img")
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func isSiteTag(name string) bool {
	return widgetTags[name] || layoutTags[strings.ToLower(name)] || innerTags[strings.ToLower(name)]
}

func isCapitalised(name string) bool { return unicode.IsUpper(rune(name[0])) }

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

// attributes returns the source of each attribute's value, with its quotes or braces.
func attributes(tag string) map[string]string {
	found := map[string]string{}
	for rest := tag; ; {
		at := strings.IndexAny(rest, " \t\n")
		if at < 0 {
			return found
		}
		rest = rest[at+1:]
		name := attributeName.FindString(rest)
		if rest = rest[len(name):]; name != "" && rest != "" {
			n := valueLength(rest)
			found[strings.TrimSuffix(name, "=")], rest = rest[:n], rest[n:]
		}
	}
}

func valueLength(text string) int {
	switch text[0] {
	case '{':
		n, _ := markupLength(text)
		return n
	case '"', '\'':
		return quotedLength(text)
	}
	if n := strings.IndexAny(text, " \t\n>}"); n >= 0 {
		return len(strings.TrimSuffix(text[:n], "/"))
	}
	return len(text)
}

// element is an opening tag's place in a text.
type element struct {
	// end is where its closing tag starts, or 0 if it has none.
	end int
	// holdsOther is set if an element inside it is not the site's.
	holdsOther bool
}

// findElements pairs the tags of a text, and gives them by position.
func findElements(text string) map[int]element {
	elements, open := map[int]element{}, map[string][]int{}
	lastOther, budget := -1, searchBudget(text)
	for at := range len(text) {
		if text[at] != '<' {
			continue
		}
		switch name := tagName(text[at:]); {
		case name == "":
		case text[at+1] != '/':
			size := 0
			if budget > 0 {
				size, _ = markupLength(text[at:])
				budget -= size
			}
			if !strings.HasSuffix(text[at:at+size], "/>") {
				open[name] = append(open[name], at)
			}
		case len(open[name]) > 0:
			start := open[name][len(open[name])-1]
			open[name], elements[start] = open[name][:len(open[name])-1], element{at, lastOther > start}
			if !isSiteTag(name) {
				lastOther = max(lastOther, start)
			}
		}
	}
	return elements
}

// searchBudget limits the bytes read in search of the ends of markup, some of which is never closed.
func searchBudget(text string) int { return 8*len(text) + lookahead }
