package sim

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var markerPattern = regexp.MustCompile(markerOpen + "([^" + markerClose + "]*)" + markerClose)

// marker is a private-use marker's place in a text, in bytes, and its metadata.
type marker struct {
	start, end int
	reference  object
}

func referencePath(i int) string { return fmt.Sprintf("/message/metadata/content_references/%d", i) }

func findMarkers(text string, sources []Source) []marker {
	var markers []marker
	end, runes := 0, 0
	for _, at := range markerPattern.FindAllStringSubmatchIndex(text, -1) {
		ref := reference(strings.Split(text[at[2]:at[3]], markerArg), sources)
		ref["matched_text"] = text[at[0]:at[1]]
		ref["start_idx"] = runes + utf8.RuneCountInString(text[end:at[0]])
		runes, end = runes+utf8.RuneCountInString(text[end:at[1]]), at[1]
		ref["end_idx"] = runes
		markers = append(markers, marker{at[0], at[1], ref})
	}
	return markers
}

func reference(parts []string, sources []Source) object {
	var entity []string
	if parts[0] == "entity" && len(parts) > 1 && json.Unmarshal([]byte(parts[1]), &entity) == nil && len(entity) > 1 {
		return object{"type": "entity", "alt": entity[1], "name": entity[1]}
	}
	var cited []object
	var links []string
	for i, source := range sources {
		if parts[0] == "cite" && slices.Contains(parts[1:], sourceRef(i)) {
			cited = append(cited, source.item(i))
			links = append(links, fmt.Sprintf("[%s](%s)", source.Title, source.URL))
		}
	}
	if cited == nil {
		return object{"type": "hidden", "invalid": true, "alt": nil}
	}
	return object{"type": "grouped_webpages", "alt": "(" + strings.Join(links, ", ") + ")", "items": cited}
}

func (s Source) item(i int) object {
	item := object{"title": s.Title, "url": s.URL, "ref_id": object{"turn_index": 0, "ref_type": "search", "ref_index": i}}
	if u, err := url.Parse(s.URL); err == nil {
		item["attribution"] = u.Host
	}
	return item
}

func sourceItems(sources []Source) []object {
	list := make([]object, len(sources))
	for i, source := range sources {
		list[i] = source.item(i)
	}
	return list
}

// references is a finished message's content_references.
func references(text string, sources []Source) []object {
	refs := []object{}
	for _, m := range findMarkers(text, sources) {
		refs = append(refs, m.reference)
	}
	if len(refs) > 0 && len(sources) > 0 {
		// The end list matches a lone space, which must not be substituted.
		refs = append(refs, object{"type": "sources_footnote", "matched_text": " ", "alt": "", "sources": sourceItems(sources)})
	}
	return refs
}

// components is the metadata that accompanies component markup.
func components(fallback string, sources []Source) object {
	results := object{}
	if len(sources) > 0 {
		results["cite-0"] = object{"state": object{"items": sourceItems(sources)}}
	}
	return object{
		"code": "DIL.render(null);", "constants": object{}, "fallbackMarkdown": fallback, "fallbackMarkdownVersion": 1,
		"appData": object{"opGenui": object{"componentResults": results, "modelDataBindings": object{}}},
	}
}
