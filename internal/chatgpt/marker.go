package chatgpt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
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
	fields := strings.Split(strings.TrimSuffix(strings.TrimPrefix(marker, markerOpen), markerClose), markerField)
	if plain, ok := selfContained(fields); ok {
		return plain, true
	}
	reference := r.find(m, marker)
	sources := referenceSources(reference)
	alt := str(reference, "alt")
	settled := str(reference, "type") != "hidden" && !flag(reference, "invalid")
	switch {
	case alt != "" && (settled || hits != nil):
		return replacement{alt, sources}, true
	case hits == nil:
		// A reference may receive its items before its text. Only a citation can be resolved without the text.
		return cited(sources), settled && len(sources) > 0 && fields[0] == "cite"
	case len(sources) > 0:
		return cited(sources), true
	case !strings.HasPrefix(marker, markerOpen):
		return cited(r.oldSources(m, marker)), true
	case fields[0] == "url" && len(fields) > 1:
		if found := hits.find(fields[2:]); len(found) > 0 {
			return replacement{link(fields[1], found[0].URL), found[:1]}, true
		}
		return replacement{text: fields[1]}, true
	case fields[0] == "cite":
		return cited(hits.find(fields[1:])), true
	}
	return replacement{}, true
}

func selfContained(fields []string) (replacement, bool) {
	switch {
	case strings.HasSuffix(fields[0], "entity") && len(fields) > 1:
		var entity []any
		if json.Unmarshal([]byte(fields[1]), &entity) == nil && len(entity) > 1 {
			return replacement{text: str(entity[1])}, true
		}
	case fields[0] == "url" && len(fields) > 2 && strings.Contains(fields[2], "://"):
		return replacement{link(fields[1], fields[2]), []Source{{URL: fields[2], Title: fields[1]}}}, true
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
	var sources []Source
	for _, item := range slices.Concat([]any{reference, get(reference, "item")}, list(reference, "items"), list(reference, "sources")) {
		sources = appendSource(sources, sourceOf(item))
	}
	return sources
}

func sourceOf(item any) Source { return Source{URL: str(item, "url"), Title: str(item, "title")} }

func appendSource(sources []Source, s Source) []Source {
	if s.URL == "" || slices.ContainsFunc(sources, func(known Source) bool { return known.URL == s.URL }) {
		return sources
	}
	return append(sources, s)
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
	return appendSource(nil, cmp.Or(r.old[marker], r.old[number]))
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
	return replacement{"(" + strings.Join(links, ", ") + ")", sources}
}

func link(label, address string) string {
	return "[" + labelEscapes.Replace(label) + "](" + urlEscapes.Replace(address) + ")"
}

// searchHits finds the pages that a turn's searches returned, by ids such as turn0search2.
type searchHits struct {
	messages []*message
	byID     map[string]Source
}

func (h *searchHits) find(ids []string) []Source {
	if h.byID == nil {
		h.index()
	}
	var sources []Source
	for _, id := range ids {
		sources = appendSource(sources, cmp.Or(h.byID[id], h.byID[withoutTurn(id)]))
	}
	return sources
}

func (h *searchHits) index() {
	h.byID = map[string]Source{}
	for _, m := range h.messages {
		for _, group := range list(m.meta("search_result_groups")) {
			h.add(list(group, "entries"))
		}
		results := m.meta("model_dil_v2", "appData", "opGenui", "componentResults")
		for _, key := range slices.Sorted(maps.Keys(obj(results))) {
			h.add(list(results, key, "state", "items"))
		}
		for _, result := range list(results) {
			h.add(list(result, "state", "items"))
		}
	}
}

func (h *searchHits) add(items []any) {
	for _, item := range items {
		id := str(item, "ref_id")
		if ref := obj(item, "ref_id"); ref != nil {
			id = fmt.Sprintf("turn%d%s%d", integer(ref, "turn_index"), str(ref, "ref_type"), integer(ref, "ref_index"))
		}
		if source := sourceOf(item); id != "" && source.URL != "" {
			h.byID[id], h.byID[withoutTurn(id)] = source, source
		}
	}
}

// withoutTurn drops the turn number, which differs between copies of one hit.
func withoutTurn(id string) string {
	return strings.TrimLeft(strings.TrimPrefix(id, "turn"), "0123456789")
}
