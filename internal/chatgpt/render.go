package chatgpt

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// rendering is the plain Markdown built from one or more messages.
type rendering struct {
	text    strings.Builder
	sources []Source // with byte offsets
	omitted []string
	// resolved keeps each marker's first replacement, so that a later change to its reference
	// cannot alter text that was already output.
	resolved map[string]replacement
}

// renderer writes one message to a rendering. Each call continues where the last one stopped.
type renderer struct {
	message *message
	scanner
	references
	read  string // the text consumed so far
	wrote bool
}

// grow writes the text that can no longer change, and reports whether the message is done.
func (r *renderer) grow(p *rendering) bool {
	parts := r.message.textParts()
	if len(parts) > 0 {
		r.render(p, parts[0], r.message.closed && len(parts) == 1, nil)
	}
	return r.message.closed && (len(parts) == 0 || (len(parts) == 1 && r.pos == len(parts[0])))
}

// current reports whether the message still begins with what was consumed. While
// text only grows the two strings share memory, and comparing them is immediate.
func (r *renderer) current() bool {
	parts := r.message.textParts()
	return r.read == "" || (len(parts) > 0 && strings.HasPrefix(parts[0], r.read))
}

// render writes text. hits is nil until the turn is final; until then, render stops at
// anything that may still change.
func (r *renderer) render(p *rendering, text string, whole bool, hits *searchHits) {
	r.renderUntil(p, text, len(text), whole, hits)
}

func (r *renderer) renderUntil(p *rendering, text string, end int, whole bool, hits *searchHits) {
	defer func() { r.read = text[:max(r.pos, min(r.searched, len(text)))] }()
	for r.pos < end {
		kind, n := r.next(text, whole)
		if kind == spanText {
			n = min(n, end-r.pos)
		}
		if kind == spanWait || (hits == nil && r.mustWait(text, kind, whole)) {
			return
		}
		switch span := text[r.pos : r.pos+n]; kind {
		case spanMarker:
			if !r.writeMarker(p, span, hits) {
				return
			}
		case spanWriting:
			r.write(p, withoutMarkerParts(writingHeader(span)))
		case spanText, spanMarkup:
			r.write(p, span)
		case spanDropped, spanWait:
		}
		r.skip(text, kind, n)
	}
}

// mustWait reports whether output must pause here: at a component, or at line breaks that may
// come before one.
func (r *renderer) mustWait(text string, kind spanKind, whole bool) bool {
	if kind == spanMarkup {
		return r.message.mayBeComponent(text, r.pos)
	}
	if text[r.pos] != '\n' || r.fence != "" || !r.message.hasComponents() {
		return false
	}
	near := text[r.pos:min(len(text), r.pos+lookahead)]
	decided := whole || len(near) == lookahead
	after := strings.TrimLeft(near, "\n")
	if after == "" {
		return !decided
	}
	return (after[0] == '<' || after[0] == '{') && !isJSONAnswer(text) && markupStart(after, decided) != spanText
}

func (r *renderer) writeMarker(p *rendering, marker string, hits *searchHits) bool {
	plain, ok := p.resolved[marker]
	if !ok {
		if plain, ok = r.resolve(r.message, marker, hits); !ok {
			return false
		}
		plain.text = withoutMarkerParts(plain.text)
		if plain.text != "" {
			p.resolved[marker] = plain
		}
	} else if hits != nil {
		// The text has been output, but sources that came later can still be listed.
		plain.sources = appendSources(slices.Clone(plain.sources), referenceSources(r.find(r.message, marker))...)
	}
	if plain.omitted != "" && !slices.Contains(p.omitted, plain.omitted) {
		p.omitted = append(p.omitted, plain.omitted)
	}
	// Without a space, a citation would look like part of the sentence, or like a link's URL.
	if written := p.text.String(); plain.aside && r.wrote && !strings.ContainsAny(written[len(written)-1:], " \n") {
		r.write(p, " ")
	}
	r.write(p, plain.text)
	for _, source := range plain.sources {
		source.Start, source.End = p.text.Len()-len(plain.text), p.text.Len()
		p.sources = append(p.sources, source)
	}
	return true
}

func (r *renderer) write(p *rendering, text string) {
	if text == "" {
		return
	}
	if !r.wrote && p.text.Len() > 0 {
		p.text.WriteString("\n\n")
	}
	r.wrote = true
	p.text.WriteString(text)
}

// writeFinal writes a whole message. passed is the number of its bytes that were already output.
func (p *rendering) writeFinal(m *message, passed int, hits *searchHits) {
	r, text := renderer{message: m}, m.rawText()
	cut, tail := m.converted(text, passed)
	// The start is read in its original surroundings, as it was when it was streamed.
	r.renderUntil(p, text, cut, true, hits)
	tail = strings.TrimPrefix(tail, text[cut:r.pos]) // the line break of a dropped line
	r.pos, r.searched = 0, 0
	r.render(p, tail, true, hits)
}

// writeExtras writes what the site shows for a turn outside its answers.
func (p *rendering) writeExtras(turn []*message, hits *searchHits) {
	for _, m := range turn {
		if text := m.extra(); text != "" {
			r := renderer{message: m}
			r.render(p, text, true, hits)
		}
	}
}

// listEndSources adds the pages that only the site's list of sources names, at the end of the text.
func (p *rendering) listEndSources(answers []*message) {
	listed := map[string]bool{"": true}
	for _, source := range p.sources {
		listed[page(source.URL)] = true
	}
	for _, m := range answers {
		for _, reference := range list(m.meta("content_references")) {
			if str(reference, "type") != "sources_footnote" {
				continue
			}
			for _, source := range referenceSources(reference) {
				if !listed[page(source.URL)] {
					listed[page(source.URL)], source.Start, source.End = true, p.text.Len(), p.text.Len()
					p.sources = append(p.sources, source)
				}
			}
		}
	}
}

// runeSources returns the sources with their offsets in runes.
func (p *rendering) runeSources() []Source {
	text, sources := p.text.String(), slices.Clone(p.sources)
	at, runes := 0, 0
	for i, s := range sources {
		runes += utf8.RuneCountInString(text[at:s.Start])
		at = s.Start
		sources[i].Start, sources[i].End = runes, runes+utf8.RuneCountInString(text[s.Start:s.End])
	}
	return sources
}

var sandboxLink = regexp.MustCompile(`\]\(<?sandbox:(/(?:[^()<>\n]|\([^()\n]*\))+)>?\)|sandbox:(/[^\s()<>"'\x60\]]*[^\s()<>"'\x60\].,;:])`)

// files lists a message's pictures and the sandbox files that it links to.
func (m *message) files() []FileRef {
	files := m.images()
	text := m.rawText()
	if !strings.Contains(text, "sandbox:") {
		return files
	}
	seen := map[string]bool{}
	for _, match := range sandboxLink.FindAllStringSubmatch(text, -1) {
		location := match[1] + match[2]
		if unescaped, err := url.PathUnescape(location); err == nil {
			location = unescaped
		}
		if !seen[location] {
			seen[location] = true
			files = append(files, FileRef{SandboxPath: location, Name: path.Base(location), MessageID: m.id})
		}
	}
	return files
}
