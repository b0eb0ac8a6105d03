package chatgpt

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Page is one page of a list. Cursor selects the next page, and is empty on the last.
type Page[T any] struct {
	Items  []T
	Cursor string
}

// ConversationSummary is a conversation in a list.
type ConversationSummary struct {
	ID, Title, GizmoID, Snippet string
	Created, Updated            time.Time
	Archived, Pinned            bool
}

// ParseConversationList decodes a page of the conversation list. It ignores the site's
// "total", which is not the real count. The list ends at the first page that is not full.
func ParseConversationList(body []byte) ([]ConversationSummary, error) {
	_, items, err := parseList("conversation list", body, "items", readSummary)
	return items, err
}

// ParseProjectConversations decodes a page of a project's conversations.
func ParseProjectConversations(body []byte) (Page[ConversationSummary], error) {
	reply, items, err := parseList("project conversations", body, "items", readSummary)
	return Page[ConversationSummary]{items, token(reply, "cursor")}, err
}

func readSummary(v any) (ConversationSummary, string) {
	s := ConversationSummary{
		ID: cmp.Or(str(v, "id"), str(v, "conversation_id")), Title: title(v), GizmoID: gizmoID(v), Snippet: str(v, "snippet"),
		Created: timestamp(v, "create_time"), Updated: timestamp(v, "update_time"),
		Archived: flag(v, "is_archived"), Pinned: flag(v, "is_starred") || get(v, "pinned_time") != nil,
	}
	return s, s.ID
}

// SearchHit is one match. A conversation can have several.
type SearchHit struct {
	ConversationID, MessageID, Title, Snippet string
	Updated                                   time.Time
	Archived                                  bool
}

// SearchPage is a page of matches. Partial says that the site searched only part of the account.
type SearchPage struct {
	Page[SearchHit]
	Partial bool
}

// ParseSearch decodes a page from either search route.
func ParseSearch(body []byte) (SearchPage, error) {
	reply, hits, err := parseList("search", body, "items", readHit)
	if err != nil {
		return SearchPage{}, err
	}
	hits = slices.DeleteFunc(hits, func(h SearchHit) bool { return h.ConversationID == "" })
	page := SearchPage{Page[SearchHit]{hits, token(reply, "cursor")}, flag(reply, "partial_results")}
	for _, source := range list(reply, "source_statuses") {
		if status := cmp.Or(str(source, "status"), "ok"); status != "ok" && str(source, "source_type") == "conversation" {
			if len(hits) == 0 {
				return SearchPage{}, &Failure{Kind: FailServer, Code: cmp.Or(token(source, "error_code"), status), Message: "the search failed"}
			}
			page.Partial = true
		}
	}
	return page, nil
}

func readHit(v any) (SearchHit, string) {
	if source := str(v, "source_type"); source != "" && source != "conversation" {
		return SearchHit{}, source
	}
	h := SearchHit{
		ConversationID: cmp.Or(str(v, "payload", "conversation_id"), str(v, "conversation_id"), strings.TrimPrefix(str(v, "id"), "conversation:")),
		MessageID:      str(v, "payload", "message_id"),
		Title:          title(v),
		Snippet:        cmp.Or(str(v, "snippet"), str(v, "payload", "snippet")),
		Updated:        timestamp(v, "update_time"),
		Archived:       flag(v, "payload", "is_archived") || flag(v, "is_archived"),
	}
	return h, h.ConversationID
}

// Memory is one saved memory. Updated is only a date.
type Memory struct {
	ID, Content, ConversationID, GizmoID string
	Created, Updated                     time.Time
}

// ParseMemories decodes the memory list.
func ParseMemories(body []byte) ([]Memory, error) {
	_, memories, err := parseList("memories", body, "memories", func(v any) (Memory, string) {
		return Memory{
			ID: str(v, "id"), Content: str(v, "content"), ConversationID: str(v, "conversation_id"), GizmoID: str(v, "gizmo_id"),
			Created: timestamp(v, "created_timestamp"), Updated: timestamp(v, "updated_at"),
		}, str(v, "id")
	})
	return memories, err
}
