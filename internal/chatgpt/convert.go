package chatgpt

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	paragraphBreak = "\n\n"
	// spareBytes is how much more than its source a message's loops and named values may come to.
	spareBytes = 1 << 20
)

var (
	loopHead = regexp.MustCompile(`(?s)^\{#each\s+(.*)\s+as\s+([\pL\pN_$]+)(?:\s*,\s*([\pL\pN_$]+))?\s*(?:\(.*\))?\s*\}$`)
	// inlineTags stay in their line. Every other component is a block.
	inlineTags = setOf("cite filecite memorycite entity link a bold b strong italic i em code icon br rating span u sub sup table-cell")
	emphasis   = map[string]string{"bold": "**", "b": "**", "strong": "**", "italic": "*", "i": "*", "em": "*", "code": "`"}
)

// converter writes components as Markdown.
type converter struct {
	script
	budget int
}

// convert returns head, unchanged, followed by gap and the parts. size is that of their source.
func convert(head, gap string, parts []*part, size int) string {
	c := converter{script: script{values: map[string]any{}}, budget: 4*size + spareBytes}
	w := blockWriter{text: []byte(head + gap), fixed: len(head), separator: paragraphBreak}
	c.write(&w, parts)
	w.trim(" \t\n")
	return string(w.text)
}

// blockWriter joins text and blocks, and replaces the white space around a block with a separator.
type blockWriter struct {
	text       []byte
	fixed      int // the length that must not change
	separator  string
	afterBlock bool
}

func (w *blockWriter) trim(space string) {
	w.text = w.text[:w.fixed+len(bytes.TrimRight(w.text[w.fixed:], space))]
}

func (w *blockWriter) separate() {
	w.trim(" \t\n")
	for len(w.text) > 0 && !bytes.HasSuffix(w.text, []byte(w.separator)) {
		w.text = append(w.text, '\n')
	}
}

func (w *blockWriter) inline(text string) {
	if w.afterBlock {
		words := strings.TrimLeft(text, " \t\n")
		space := text[:len(text)-len(words)]
		switch {
		case strings.Contains(space, "\n"):
			w.separate()
			text = words
		case space == "" && strings.IndexFunc(words, isWordRune) == 0 && len(w.text) > 0 && w.text[len(w.text)-1] > ' ':
			text = " " + text
		}
		w.afterBlock = words == ""
	}
	w.text = append(w.text, text...)
}

// block keeps a block of one line in the sentence that it interrupts.
func (w *blockWriter) block(text string) {
	text = strings.TrimSpace(text)
	line := bytes.TrimRight(w.text[max(0, len(w.text)-lookahead):], " \t")
	switch {
	case w.afterBlock || len(line) == 0 || line[len(line)-1] == '\n' || strings.Contains(text, "\n"):
		w.separate()
	case text == "":
		return
	case w.text[len(w.text)-1] != ' ':
		w.text = append(w.text, ' ')
	}
	w.text, w.afterBlock = append(w.text, text...), true
}

func (c *converter) write(w *blockWriter, parts []*part) {
	for _, p := range parts {
		c.budget -= 1 + len(p.source) + len(p.text)
		switch name := strings.ToLower(p.name); {
		case p.kind == partText:
			w.inline(string(p.text))
		case p.kind == partExpression:
			if !strings.HasPrefix(p.source, "{/*") {
				w.inline(c.show(c.attribute(p.source)))
			}
		case p.kind == partDirective:
			w.block(c.directive(p, w.separator))
		case inlineTags[name]:
			w.inline(c.inlineTag(p, name))
		default:
			w.block(c.blockTag(p, name))
		}
	}
}

func (c *converter) join(parts []*part, separator string) string {
	w := blockWriter{separator: separator}
	c.write(&w, parts)
	return strings.TrimSpace(string(w.text))
}

// show returns a value as the page would print it, or a placeholder.
func (c *converter) show(value any, known bool) string {
	if !known || list(value) != nil || obj(value) != nil || c.budget <= 0 {
		return omission("value", "")
	}
	c.budget -= len(token(value))
	return token(value)
}

func (c *converter) directive(p *part, separator string) string {
	switch {
	case strings.HasPrefix(p.name, "@"):
		c.declare(p.source)
	case p.name == "#each":
		return c.loop(p, separator)
	case p.name == "#if":
		return c.choice(p, separator)
	}
	return c.join(p.children, separator)
}

// branches splits a directive's children at each {:else}. Each branch starts with its directive.
func branches(p *part) [][]*part {
	all := [][]*part{{p}}
	for _, child := range p.children {
		if child.name == ":else" {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], child)
	}
	return all
}

// choice writes every branch, because the user may be able to switch between them on the page.
func (c *converter) choice(p *part, separator string) string {
	w := blockWriter{separator: separator}
	for _, branch := range branches(p) {
		if text := c.join(branch[1:], separator); text != "" {
			w.block(omission("condition", ""))
			w.block(text)
		}
	}
	return string(w.text)
}

func (c *converter) loop(p *part, separator string) string {
	body := branches(p)[0][1:]
	var items []any
	head := loopHead.FindStringSubmatch(p.source)
	if head != nil {
		value, _ := c.value(head[1])
		items = list(value)
	}
	w := blockWriter{separator: separator}
	// The loop's names hide others, and mean nothing after it.
	_, names, _ := strings.Cut(p.source, " as ")
	forget := func() {
		for _, name := range identifier.FindAllString(names, -1) {
			delete(c.values, name)
		}
	}
	defer forget()
	if forget(); items == nil {
		w.block(omission("list", ""))
		w.block(c.join(body, separator))
	}
	for i, item := range items {
		if c.budget--; c.budget <= 0 {
			w.block(omission("list", ""))
			break
		}
		c.values[head[2]], c.values[cmp.Or(head[3], " ")] = item, float64(i)
		w.block(c.join(body, separator))
	}
	return string(w.text)
}

// label returns the first of the named attributes that a tag has.
func (c *converter) label(given map[string]string, names ...string) string {
	for _, name := range names {
		if given[name] != "" {
			return c.show(c.attribute(given[name]))
		}
	}
	return ""
}

func (c *converter) inlineTag(p *part, name string) string {
	given, text := attributes(p.source), c.join(p.children, paragraphBreak)
	ids := referenceID.FindAllString(p.source, -1)
	if value, _ := c.attribute(cmp.Or(given["refs"], given["ref"])); len(ids) == 0 && c.budget > 0 {
		ids = stringList(append([]any{value}, list(value)...))
		c.budget -= len(strings.Join(ids, " "))
	}
	switch name {
	case "cite", "filecite":
		return text + makeMarker(append([]string{name}, ids...)...)
	case "memorycite", "icon":
		return ""
	case "br":
		return "\n"
	case "table-cell":
		return tableCell(text)
	case "link", "a":
		address := withoutMarkers(c.label(given, "url", "href"))
		text = cmp.Or(text, c.label(given, "title", "label"), address)
		if address != "" && !strings.Contains(address, "://") {
			return link(text, address)
		}
		return makeMarker(slices.Concat([]string{"url", cmp.Or(withoutMarkers(text), "link"), address}, ids)...)
	case "entity", "rating":
		return cmp.Or(text, c.label(given, "value", "name", "label", "title", "text"), omission(cmp.Or(widgetNames[name], name), ""))
	}
	if text == "" {
		return ""
	}
	return emphasis[name] + text + emphasis[name]
}

func (c *converter) blockTag(p *part, name string) string {
	given := attributes(p.source)
	switch name {
	case "spacer":
		return ""
	case "divider", "hr":
		return "---"
	case "appblock", "script", "style", "svg":
		return omission("widget", withoutMarkers(c.label(given, "title")))
	case "asyncimage", "asyncimagegroup", "image", "img":
		description := withoutMarkers(c.label(given, "alt", "query"))
		if address := c.label(given, "src", "url"); strings.HasPrefix(address, "http") {
			return "!" + link(description, address)
		}
		return omission("image", description)
	case "chart":
		chart, _ := c.attribute(given["content"])
		if c.budget <= 0 {
			chart = nil
		}
		table := chartTable(chart)
		if c.budget -= len(table); table == "" && chart != nil {
			c.budget -= maxTableBytes / 8
		}
		return cmp.Or(table, omission("chart", ""))
	case "codeblock":
		return codeBlock(c.label(given, "language"), cmp.Or(c.label(given, "content", "code", "value"), c.join(p.children, paragraphBreak)))
	case "writingblock":
		return writingHeader(p.source) + c.join(p.children, paragraphBreak)
	case "table":
		rows := c.join(p.children, "\n")
		if first, rest, _ := strings.Cut(rows, "\n"); strings.HasPrefix(first, "| ") {
			return first + "\n" + strings.Repeat("| --- ", strings.Count(first, "|")-strings.Count(first, `\|`)-1) + "|\n" + rest
		}
		return rows
	case "table-row":
		return singleLine(c.join(p.children, "\n")) + " |"
	case "list-item", "radio", "checkbox":
		return "- " + strings.ReplaceAll(c.content(p, name, given), "\n", "\n  ")
	}
	return c.content(p, name, given)
}

// content returns the labels, options and children of a component with no form of its own.
func (c *converter) content(p *part, name string, given map[string]string) string {
	w := blockWriter{separator: paragraphBreak}
	if name == "list" || name == "radio-group" || name == "row" {
		w.separator = "\n"
	}
	for _, attribute := range []string{"title", "label", "description", "caption", "text"} {
		w.block(c.label(given, attribute))
	}
	if given["options"] != "" {
		w.block(c.options(given["options"]))
	}
	c.write(&w, p.children)
	text := strings.TrimSpace(string(w.text))
	switch {
	case len(p.children) > 0, layoutTags[name] && name != "slider":
		return text
	case !innerTags[name] && !layoutTags[name]:
		return omission(p.name, withoutMarkers(text))
	}
	return cmp.Or(strings.TrimSpace(text+" "+c.label(given, "value", "placeholder")), omission(p.name, ""))
}

func (c *converter) options(source string) string {
	value, known := c.attribute(source)
	if !known {
		return omission("list", "")
	}
	var lines []string
	for _, option := range list(value) {
		if c.budget--; c.budget <= 0 {
			return omission("list", "")
		}
		lines = append(lines, "- "+c.show(cmp.Or(token(option, "label"), token(option, "value"), token(option)), true))
	}
	return strings.Join(lines, "\n")
}
