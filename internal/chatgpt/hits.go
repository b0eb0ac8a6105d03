package chatgpt

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// searchHits finds the pages that a turn's searches returned, by ids such as turn0search2.
type searchHits struct {
	messages []*message
	byID     map[string][]Source
}

func (h *searchHits) find(ids []string) []Source {
	if h.byID == nil {
		h.index()
	}
	var sources []Source
	for _, id := range ids {
		found := h.byID[id]
		if found == nil {
			found = h.byID[withoutTurn(id)]
		}
		sources = appendSources(sources, found...)
	}
	return sources
}

func (h *searchHits) index() {
	h.byID = map[string][]Source{}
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
		if sources := itemSources(item); id != "" && len(sources) > 0 {
			h.byID[id], h.byID[withoutTurn(id)] = sources, sources
		}
	}
}

// withoutTurn drops the turn number, which differs between copies of one hit.
func withoutTurn(id string) string {
	return strings.TrimLeft(strings.TrimPrefix(id, "turn"), "0123456789")
}
