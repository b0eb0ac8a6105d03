package sim

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// hit is a matching message, or a matching title when snippet is empty.
type hit struct {
	chat               *chat
	messageID, snippet string
}

func (a *account) hits(query, gizmoID string) []hit {
	query = strings.ToLower(query)
	var hits []hit
	for _, c := range a.listed(func(c *chat) bool { return gizmoID == "" || c.gizmoID == gizmoID }) {
		if strings.Contains(strings.ToLower(c.title), query) {
			hits = append(hits, hit{chat: c, messageID: c.current})
		}
		for _, m := range c.branch() {
			if m.visible() && strings.Contains(strings.ToLower(m.text()), query) {
				hits = append(hits, hit{c, m.ID, abbreviate(m.text(), 160)})
			}
		}
	}
	return hits
}

func (b *backend) search(c call) result {
	var body struct {
		Query   string   `json:"query"`
		Limit   int      `json:"limit"`
		Cursor  string   `json:"cursor"`
		Sources []object `json:"source_requests"`
	}
	if !c.decode(&body) || body.Query == "" || body.Limit < 0 || body.Limit > 40 || len(body.Sources) == 0 {
		return invalid("body")
	}
	offset, err := strconv.Atoi(cmp.Or(body.Cursor, "0"))
	if err != nil || offset < 0 {
		return invalid("cursor")
	}
	part, cursor := window(b.hits(body.Query, ""), offset, cmp.Or(body.Limit, 20))
	list := make([]object, len(part))
	for i, h := range part {
		kind := "content"
		if h.snippet == "" {
			kind = "title"
		}
		list[i] = object{
			"id": "conversation:" + h.chat.id, "source_type": "conversation", "title": h.chat.title,
			"snippet": orNull(h.snippet), "update_time": epoch(h.chat.updated), "match_kind": kind,
			"payload": object{
				"kind": "conversation", "conversation_id": h.chat.id, "message_id": h.messageID,
				"is_archived": h.chat.archived, "is_starred": orNull(h.chat.starred),
			},
		}
	}
	return success(object{"items": list, "cursor": cursor, "partial_results": false, "source_statuses": []object{
		{"source_type": "conversation", "status": "ok", "has_more": cursor != nil, "error_code": nil},
	}})
}

func (b *backend) searchOld(c call) result {
	offset, ok := c.number("cursor", 0, math.MaxInt32)
	if !ok || c.query("query") == "" {
		return invalid("query")
	}
	part, cursor := window(b.hits(c.query("query"), c.query("gizmo_id")), offset, 30)
	list := make([]object, len(part))
	for i, h := range part {
		list[i] = object{
			"conversation_id": h.chat.id, "current_node_id": h.chat.current, "title": h.chat.title,
			"update_time": epoch(h.chat.updated), "payload": object{"message_id": h.messageID, "snippet": h.snippet},
		}
	}
	return success(object{"items": list, "cursor": cursor})
}
