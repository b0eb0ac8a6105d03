package chatgpt

import (
	"regexp"
	"slices"
	"strings"
)

// Components nested more deeply than this are read as if they followed each other.
const maxComponentDepth = 64

type partKind int

const (
	partText       partKind = iota
	partTag                 // <box gap={2}>
	partDirective           // {@body …}, {#each …} or {:else}
	partExpression          // {total}
)

// part is a piece of text or markup, with what it encloses.
type part struct {
	kind     partKind
	name     string // a tag's name, or a directive's word with its sign, such as "#if"
	source   string
	text     []byte
	children []*part
	indent   int // of its first line, or -1
}

// markup is a message's text from its first component on.
type markup struct {
	root  part
	first int // -1 if it has no component
	// hasOtherTags is set if tags that are not the site's follow the first component, or enclose it.
	hasOtherTags bool
}

type markupParser struct {
	markup
	scanner
	message  *message
	text     string
	elements map[int]element
	open     []*part
	declared map[string]bool
	budget   int
	// The text is the model's own up to exactUntil, and a formula up to formulaUntil.
	exactUntil, formulaUntil int
	// writesXML is set if the answer has elements of its own, outside any component.
	writesXML   bool
	fenceIndent int
}

var (
	directiveName = regexp.MustCompile(`^\{([@#:/][a-z]+)`)
	latexArgument = regexp.MustCompile(`(?:\\[A-Za-z]+(?:\[[^\]]*\])?|[_^])(?:\{[^{}]*\})*$`)
	plainBraces   = regexp.MustCompile(`^\{(?:\{|\s*"[^"]*"\s*:|[\d\s.…]*,[\d\s,.…]*\}|\s*\})`)
	// htmlTags are at home in Markdown, so they do not show that an answer is XML.
	htmlTags = setOf("a u s sub sup kbd mark span div p details summary")
)

// parseMarkup reads the components that start at or after from.
func (m *message) parseMarkup(text string, from int) *markup {
	p := &markupParser{message: m, text: text, elements: findElements(text), declared: map[string]bool{}, budget: searchBudget(text)}
	p.first, p.open, p.writesXML = -1, []*part{&p.root}, writesXML(text, p.elements)
	for p.pos < len(text) {
		at := p.pos
		kind, n := p.next(text, true)
		var found *part
		switch {
		case p.budget <= 0 || p.fence != "" || p.ticks > 0:
		case text[at] == '<' && kind == spanMarkup:
			found = p.tag(at)
		case text[at] == '{' && at >= p.exactUntil && m.hasComponents():
			found, n = p.braces(at, kind == spanMarkup)
		case text[at] == '\\' && at >= p.formulaUntil:
			p.noteFormula(at)
		}
		if found != nil && at >= from {
			n = len(found.source)
			p.add(found, at)
		} else if p.first >= 0 {
			p.addText(at, text[at:at+n])
		}
		p.skip(text, kind, n)
	}
	return &p.markup
}

// writesXML reports whether an outermost element, outside code, is neither the site's nor HTML.
func writesXML(text string, elements map[int]element) bool {
	until := 0
	for s := (scanner{}); s.pos < len(text); {
		kind, n := s.next(text, true)
		if e := elements[s.pos]; kind == spanMarkup && s.pos >= until && e.end > 0 {
			if name := tagName(text[s.pos:]); !isSiteTag(name) && !htmlTags[name] {
				return true
			}
			until = e.end
		}
		s.skip(text, kind, n)
	}
	return false
}

func (p *markupParser) inComponent() bool { return len(p.open) > 1 }

func (p *markupParser) measure(at int) (source string, ends bool) {
	n, ends := markupLength(p.text[at:])
	p.budget -= n
	return p.text[at : at+n], ends
}

// tag returns nil for a tag that is part of the text.
func (p *markupParser) tag(at int) *part {
	source, ends := p.measure(at)
	found, e := &part{kind: partTag, name: tagName(source), source: source}, p.elements[at]
	if found.name == "" {
		return nil
	}
	switch {
	case namesSiteData(found.name, source) && ends:
		return found
	case at <= p.exactUntil && p.exactUntil > 0, !p.message.hasComponents():
		return nil
	case !ends:
		// The answer may have been stopped inside the tag. If it spans lines, it is ordinary text.
		if at+len(source) == len(p.text) && !strings.Contains(source, "\n") && strings.Contains(source, "=") && (p.inComponent() || isSiteTag(found.name)) {
			return &part{kind: partDirective, source: source}
		}
		return nil
	case source[1] == '/':
		if p.depthOf(found.name) > 0 || (p.first >= 0 && layoutTags[found.name] && !p.writesXML) {
			return found
		}
		return nil
	case p.isComponent(found, e, at):
		return found
	}
	if p.inComponent() {
		return nil
	}
	// What an element of the model's own holds is its own too, even if the answer ends inside it.
	p.exactUntil = max(p.exactUntil, e.end)
	empty := strings.HasSuffix(source, "/>")
	if e.end == 0 && !empty && p.startsLine(at) && strings.Contains(found.name, "_") {
		p.exactUntil = len(p.text)
	}
	p.hasOtherTags = p.hasOtherTags || ((p.exactUntil > at || empty) && found.name != "br" && (p.first >= 0 || p.writesXML))
	return nil
}

// namesSiteData reports whether a tag can only be the site's, wherever it is.
func namesSiteData(name, source string) bool {
	return strings.HasSuffix(source, "/>") && widgetTags[name] && (referenceID.MatchString(source) || strings.Contains(source, " disambig="))
}

func (p *markupParser) isComponent(tag *part, e element, at int) bool {
	empty, lower := strings.HasSuffix(tag.source, "/>"), strings.ToLower(tag.name)
	hasAttributes := strings.Contains(tag.source, "=")
	switch {
	case p.inComponent():
		return e.end > 0 || empty || isSiteTag(tag.name)
	case e.end == 0 && !empty && !p.startsLine(at) && !hasAttributes:
		return false // as in "replace <text> with yours"
	case strings.Contains(tag.source, "={") && !strings.Contains(tag.name, "_"), lower == "box", lower == "grid":
		return true
	case widgetTags[tag.name]:
		return hasAttributes || empty
	case layoutTags[lower]:
		return !e.holdsOther && (!p.writesXML || hasAttributes)
	}
	required := slices.Contains(stringList(p.message.meta("model_dil_v2", "requiredComponents")), tag.name)
	return empty && isCapitalised(tag.name) && (required || referenceID.MatchString(tag.source))
}

func (p *markupParser) startsLine(at int) bool {
	before := strings.TrimRight(p.text[max(0, at-lookahead):at], " \t")
	return before == "" || strings.HasSuffix(before, "\n")
}

// braces returns nil and a length for braces that are part of the text.
func (p *markupParser) braces(at int, isDirective bool) (*part, int) {
	before := p.text[max(0, at-64):at]
	if strings.HasSuffix(before, "{") || (!isDirective && !p.inComponent() && len(p.declared) == 0) {
		return nil, 1
	}
	if !isDirective && (at < p.formulaUntil || latexArgument.MatchString(before) || inDollars(p.text, at)) {
		return nil, 1
	}
	source, ends := p.measure(at)
	switch {
	case !ends && strings.Contains(source, "\n"):
		return nil, 1
	case isDirective:
		if match := declaration.FindStringSubmatch(source); match != nil {
			for _, name := range identifier.FindAllString(match[2], -1) {
				p.declared[name] = true
			}
		}
		return &part{kind: partDirective, name: directiveName.FindStringSubmatch(source)[1], source: source}, len(source)
	case plainBraces.MatchString(source) && !strings.Contains(source, markerOpen):
		return nil, len(source)
	case p.inComponent() || slices.ContainsFunc(identifier.FindAllString(source, -1), func(name string) bool { return p.declared[name] }):
		return &part{kind: partExpression, source: source}, len(source)
	}
	return nil, 1
}

// noteFormula finds the end of LaTeX that starts at a backslash, because its braces are not expressions.
func (p *markupParser) noteFormula(at int) {
	near := p.text[at:min(len(p.text), at+4*lookahead)]
	for _, pair := range [][2]string{{`\(`, `\)`}, {`\[`, `\]`}} {
		if strings.HasPrefix(near, pair[0]) {
			p.formulaUntil = at + max(0, strings.Index(near, pair[1]))
		}
	}
}

// inDollars reports whether text[at] is in LaTeX between dollar signs. A price such as ${cost} is not.
func inDollars(text string, at int) bool {
	before, after := text[max(0, at-lookahead):at], text[at:min(len(text), at+lookahead)]
	start, end := strings.LastIndexByte(before, '$'), strings.IndexByte(after, '$')
	if start < 0 || end < 0 {
		return false
	}
	head := before[start+1:]
	return strings.ContainsAny(head, `\^_`) && !strings.HasPrefix(head, "{") && !strings.Contains(head+after[:end], "</")
}

// depthOf returns the place of the innermost open part with this name, or 0.
func (p *markupParser) depthOf(name string) int {
	for depth, open := range slices.Backward(p.open) {
		if open.name == name {
			return depth
		}
	}
	return 0
}

func (p *markupParser) add(found *part, at int) {
	if p.first < 0 {
		p.first = at
	}
	closed, closes := found.name, found.kind == partTag && found.source[1] == '/'
	if word, ok := strings.CutPrefix(found.name, "/"); ok {
		closed, closes = "#"+word, true
	}
	if closes {
		if depth := p.depthOf(closed); depth > 0 {
			p.open = p.open[:depth]
		}
		return
	}
	parent := p.open[len(p.open)-1]
	parent.children, found.indent = append(parent.children, found), -1
	opens := strings.HasPrefix(found.name, "#") ||
		(found.kind == partTag && !strings.HasSuffix(found.source, "/>") && !emptyTags[strings.ToLower(found.name)])
	if opens && len(p.open) <= maxComponentDepth {
		p.open = append(p.open, found)
	}
}

// addText drops the indentation that text has from its component, which Markdown would read as code.
func (p *markupParser) addText(at int, text string) {
	parent := p.open[len(p.open)-1]
	if p.inComponent() && p.text[at-1] == '\n' && text != "\n" {
		indent := len(text) - len(strings.TrimLeft(text, " \t"))
		if p.fence == "" {
			if parent.indent < 0 {
				parent.indent = indent
			}
			p.fenceIndent = min(indent, parent.indent)
		}
		text = text[min(indent, p.fenceIndent):]
	}
	if n := len(parent.children); n == 0 || parent.children[n-1].kind != partText {
		parent.children = append(parent.children, &part{})
	}
	last := parent.children[len(parent.children)-1]
	last.text = append(last.text, text...)
}
