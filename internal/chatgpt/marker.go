package chatgpt

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

var (
	labelEscapes = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "\n", " ")
	urlEscapes   = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "\n", "")
)

// replacement is the plain Markdown that replaces a marker.
type replacement struct {
	text    string
	sources []Source
	// aside is set for a citation, which is not part of its sentence.
	aside bool
	// omitted is set if text is a placeholder. It names the kind of thing.
	omitted string
}

// references resolves the markers of one message.
type references struct {
	byMarker map[string]int // positions in content_references
	indexed  int
	old      map[string]Source
}

// resolve returns false while the site may still complete the marker's
// reference. hits is nil until the turn is final, when every marker resolves.
func (r *references) resolve(m *message, marker string, hits *searchHits) (replacement, bool) {
	if !strings.HasPrefix(marker, markerOpen) {
		return r.resolveReferred(m, marker, []string{"cite"}, hits)
	}
	fields := markerFields(marker)
	if plain, ok := selfContained(fields); ok {
		return plain, true
	}
	return r.resolveReferred(m, marker, fields, hits)
}

func markerFields(marker string) []string {
	return strings.Split(strings.TrimSuffix(strings.TrimPrefix(marker, markerOpen), markerClose), markerField)
}

func (r *references) resolveReferred(m *message, marker string, fields []string, hits *searchHits) (replacement, bool) {
	reference := r.find(m, marker)
	sources, alt := referenceSources(reference), str(reference, "alt")
	settled := reference != nil && str(reference, "type") != "hidden" && !flag(reference, "invalid")
	isCitation := fields[0] == "cite"
	// A reference may receive its items before its text, and one at a time. Only a citation can be resolved without the text.
	growing := isCitation && len(sources) < len(fields)-1 && !m.closed && r.byMarker[marker] == r.indexed
	if hits == nil && (!settled || growing || (alt == "" && (!isCitation || len(sources) == 0))) {
		return replacement{}, false
	}
	switch {
	case alt != "" && isCitation:
		return withAllSources(alt, sources), true
	case alt != "":
		return replacement{text: alt, sources: sources, aside: strings.HasPrefix(alt, "([")}, true
	case len(sources) > 0:
		return cited(sources), true
	case !strings.HasPrefix(marker, markerOpen):
		sources = r.oldSources(m, marker)
	case isCitation:
		sources = hits.find(fields[1:])
	case !strings.HasSuffix(fields[0], "cite"):
		return widget(fields, reference, hits), true
	}
	switch name := cmp.Or(str(reference, "name"), str(reference, "title")); {
	case len(sources) > 0:
		return cited(sources), true
	case name != "":
		return replacement{text: "(" + name + ")", aside: true}, true
	case (reference != nil && !settled) || fields[0] == "memcite":
		return replacement{}, true // the site shows nothing either
	}
	plain := placeholder("source", "")
	plain.aside = true
	return plain, true
}

func selfContained(fields []string) (replacement, bool) {
	switch {
	case len(fields) < 2:
	case fields[0] == omissionKind:
		return placeholder(fields[1], strings.Join(fields[2:], " ")), true
	case strings.HasSuffix(fields[0], "entity"):
		var entity []any
		if json.Unmarshal([]byte(fields[1]), &entity) == nil && len(entity) > 1 && str(entity[1]) != "" {
			return replacement{text: str(entity[1])}, true
		}
	case fields[0] == "url" && len(fields) > 2 && strings.Contains(fields[2], "://"):
		return replacement{text: link(fields[1], fields[2]), sources: []Source{{URL: fields[2], Title: fields[1]}}}, true
	case fields[0] == "genui":
		text := formulaIn(fields[1])
		return replacement{text: text}, text != ""
	}
	return replacement{}, false
}

// find looks up a marker's reference. It indexes each reference once, except the last, which
// may still change.
func (r *references) find(m *message, marker string) any {
	all := list(m.meta("content_references"))
	if r.byMarker == nil {
		r.byMarker = map[string]int{}
	}
	for i := r.indexed; i < len(all); i++ {
		text := str(all[i], "matched_text")
		if at, known := r.byMarker[text]; !known || at >= len(all) || flag(all[at], "invalid") {
			r.byMarker[text] = i
		}
	}
	r.indexed = max(len(all)-1, 0)
	if i, ok := r.byMarker[marker]; ok && i < len(all) && str(all[i], "matched_text") == marker {
		return all[i]
	}
	return nil
}

func referenceSources(reference any) []Source {
	items := list(reference, "items")
	if len(items) == 0 {
		items = list(reference, "fallback_items")
	}
	var sources []Source
	for _, item := range slices.Concat([]any{reference, get(reference, "item")}, items, list(reference, "sources")) {
		sources = append(sources, itemSources(item)...)
	}
	return appendSources(nil, sources...)
}

// itemSources returns an item's page, and those that the site shows as "+2" beside it.
func itemSources(item any) []Source {
	sources := []Source{sourceOf(item)}
	for _, further := range list(item, "supporting_websites") {
		sources = append(sources, sourceOf(further))
	}
	return appendSources(nil, sources...)
}

func sourceOf(item any) Source { return Source{URL: str(item, "url"), Title: str(item, "title")} }

func appendSources(sources []Source, more ...Source) []Source {
	for _, s := range more {
		if s.URL != "" && !slices.ContainsFunc(sources, func(known Source) bool { return known.URL == s.URL }) {
			sources = append(sources, s)
		}
	}
	return sources
}

// page drops the tracking parameter, which only some copies of an address have.
func page(address string) string {
	if rest, ok := strings.CutSuffix(address, "utm_source=chatgpt.com"); ok {
		return strings.TrimRight(rest, "?&")
	}
	return address
}

// withAllSources completes a citation's ready Markdown, which may link only to the first source.
func withAllSources(alt string, sources []Source) replacement {
	plain := replacement{text: alt, sources: sources, aside: strings.HasPrefix(alt, "([")}
	linked := strings.NewReplacer("?utm_source=chatgpt.com", "", "&utm_source=chatgpt.com", "").Replace(alt)
	missing := slices.DeleteFunc(slices.Clone(sources[min(1, len(sources)):]), func(s Source) bool {
		return strings.Contains(linked, "("+page(s.URL)+")") || strings.Contains(linked, "("+urlEscapes.Replace(page(s.URL))+")")
	})
	switch more := cited(missing).text; {
	case more == "":
	case plain.aside && strings.HasSuffix(alt, "))"):
		plain.text = strings.TrimSuffix(alt, ")") + ", " + more[1:]
	default:
		plain.text += " " + more
	}
	return plain
}

// oldSources resolves a citation such as 【6†source】, which metadata locates by offset.
func (r *references) oldSources(m *message, marker string) []Source {
	if r.old == nil {
		r.old = map[string]Source{}
		text := []rune(m.rawText())
		for _, citation := range list(m.meta("citations")) {
			source := sourceOf(get(citation, "metadata"))
			if start, end := integer(citation, "start_ix"), integer(citation, "end_ix"); 0 <= start && start < end && end <= int64(len(text)) {
				r.old[string(text[start:min(end, start+lookahead)])] = source
			}
			if number := token(citation, "metadata", "extra", "cited_message_idx"); number != "" {
				r.old["【"+number] = source
			}
		}
	}
	number, _, _ := strings.Cut(marker, "†")
	return appendSources(nil, cmp.Or(r.old[marker], r.old[number]))
}

func cited(sources []Source) replacement {
	if len(sources) == 0 {
		return replacement{}
	}
	links := make([]string, len(sources))
	for i, s := range sources {
		label := s.Title
		if address, err := url.Parse(s.URL); label == "" && err == nil {
			label = address.Host
		}
		links[i] = link(cmp.Or(label, "source"), s.URL)
	}
	return replacement{text: "(" + strings.Join(links, ", ") + ")", sources: sources, aside: true}
}

func link(label, address string) string {
	return "[" + labelEscapes.Replace(label) + "](" + urlEscapes.Replace(address) + ")"
}
