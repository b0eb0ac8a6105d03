package bridge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
)

const (
	chatsPerPage = 100
	usualChats   = 28
	usualHits    = 10
	// Lists of chats are cached under these keys, and under a project's id after the first.
	chatListsKey     = "chats:"
	recentChatsKey   = chatListsKey + "recent"
	archivedChatsKey = chatListsKey + "archived"
	searchesKey      = "search:"

	maxQueryBytes = 2000
	// A common word matches the text of many chats; finding a title does not read them all.
	titleSearchHits = 80
)

var conversationAddress = regexp.MustCompile(`^(?:(?:https?://)?\S*/c/)?([0-9a-fA-F-]{36})/?(?:[?#]\S*)?$`)

// ConversationSummary is a conversation in a list.
type ConversationSummary struct {
	ID         string  `json:"id"`
	Title      string  `json:"title"`
	UpdateTime string  `json:"update_time"`
	GizmoID    *string `json:"gizmo_id" jsonschema:"Its project or GPT. A search does not tell"`
	Archived   bool    `json:"archived,omitempty"`
	Pinned     bool    `json:"pinned,omitempty"`
	Snippet    string  `json:"snippet,omitempty"`
}

func (c ConversationSummary) identity() string { return c.ID }
func (c ConversationSummary) label() string    { return c.Title }

type chatPile = pile[ConversationSummary]

func showChat(c chatgpt.ConversationSummary) ConversationSummary {
	return ConversationSummary{ID: c.ID, Title: c.Title, UpdateTime: stamp(c.Updated), GizmoID: orNull(c.GizmoID), Archived: c.Archived, Pinned: c.Pinned}
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// conversationID takes the id out of an id or an address.
func conversationID(conversation string) (string, error) {
	if match := conversationAddress.FindStringSubmatch(strings.TrimSpace(conversation)); match != nil {
		conversation = strings.ToLower(match[1])
	}
	return conversation, CheckConversationID(conversation)
}

// Conversations lists the account's chats, or its archived ones, or a project's.
func (b *Bridge) Conversations(ctx context.Context, project string, archived bool, window Window) (Listing[ConversationSummary], error) {
	window.Limit = cmp.Or(window.Limit, usualChats)
	if project == "" {
		return list(ctx, b, b.chatSource(archived), window)
	}
	if archived {
		return Listing[ConversationSummary]{}, Invalid("archived", "the site lists archived chats only for the whole account; their gizmo_id names the project")
	}
	id, err := b.ResolveProject(ctx, project)
	if err != nil {
		return Listing[ConversationSummary]{}, err
	}
	return list(ctx, b, b.projectChatSource(id), window)
}

func (b *Bridge) chatSource(archived bool) source[chatPile] {
	key := recentChatsKey
	if archived {
		key = archivedChatsKey
	}
	return source[chatPile]{key: key, life: shortLife, next: func(ctx context.Context, have chatPile) (chatPile, bool, error) {
		path := fmt.Sprintf("/conversations?offset=%d&limit=%d&order=updated&is_archived=%t&hide_snorlax=false",
			len(have.Items)+have.repeats, chatsPerPage, archived)
		page, err := read(ctx, b, "list conversations", SiteRequest{Path: path}, chatgpt.ParseConversationList)
		if err != nil {
			return have, false, err
		}
		now := grown(have, mapped(page, showChat))
		if len(page) >= chatsPerPage && len(now.Items) == len(have.Items) {
			return have, false, errSamePage
		}
		return now, len(page) >= chatsPerPage, nil
	}}
}

func (b *Bridge) projectChatSource(id string) source[chatPile] {
	return source[chatPile]{key: chatListsKey + id, life: shortLife, next: func(ctx context.Context, have chatPile) (chatPile, bool, error) {
		path := "/gizmos/" + id + "/conversations?limit=50&cursor=" + url.QueryEscape(cmp.Or(have.cursor, "0"))
		page, err := read(ctx, b, "list the project's chats", SiteRequest{Path: path}, chatgpt.ParseProjectConversations)
		if err != nil {
			return have, false, err
		}
		return followed(have, mapped(page.Items, showChat), page.Cursor)
	}}
}

// SearchConversations lists the chats whose title or text matches, each once.
func (b *Bridge) SearchConversations(ctx context.Context, query, project string, window Window) (_ Listing[ConversationSummary], err error) {
	if query = strings.TrimSpace(query); query == "" || len(query) > maxQueryBytes {
		return Listing[ConversationSummary]{}, Invalid("query", "the text to look for must have 1 to %d bytes", maxQueryBytes)
	}
	if project != "" {
		if project, err = b.ResolveProject(ctx, project); err != nil {
			return Listing[ConversationSummary]{}, err
		}
	}
	window.Limit = cmp.Or(window.Limit, usualHits)
	return list(ctx, b, b.searchSource(query, project), window)
}

// searchSource prefers the site's current search. Only the older one can keep to a project.
func (b *Bridge) searchSource(query, projectID string) source[chatPile] {
	const step = "search conversations"
	return source[chatPile]{key: searchesKey + projectID + ":" + query, life: shortLife, next: func(ctx context.Context, have chatPile) (chatPile, bool, error) {
		have.olderRoute = have.olderRoute || projectID != ""
		response, err := b.request(ctx, step, searchRequest(query, projectID, have))
		if gone := response.Status == http.StatusNotFound || response.Status == http.StatusMethodNotAllowed; gone && !have.olderRoute && have.cursor == "" {
			have.olderRoute = true
			response, err = b.request(ctx, step, searchRequest(query, projectID, have))
		}
		if err != nil {
			return have, false, err
		}
		page, err := decodeReply(step, response, chatgpt.ParseSearch)
		if err != nil {
			return have, false, err
		}
		have.incomplete = have.incomplete || page.Partial
		return followed(have, mapped(page.Items, func(hit chatgpt.SearchHit) ConversationSummary {
			return ConversationSummary{
				ID: hit.ConversationID, Title: hit.Title, UpdateTime: stamp(hit.Updated), GizmoID: orNull(projectID), Archived: hit.Archived, Snippet: hit.Snippet,
			}
		}), page.Cursor)
	}}
}

func searchRequest(query, projectID string, have chatPile) SiteRequest {
	if have.olderRoute {
		values := url.Values{"query": {query}, "cursor": {have.cursor}}
		if projectID != "" {
			values.Set("gizmo_id", projectID)
		}
		return SiteRequest{Path: "/conversations/search?" + values.Encode()}
	}
	body := map[string]any{"query": query, "limit": 40, "source_requests": []map[string]string{{"type": "conversation"}}}
	if have.cursor != "" {
		body["cursor"] = have.cursor
	}
	return SiteRequest{Method: http.MethodPost, Path: "/global/search", Body: body}
}

// FindConversation returns the id for a conversation's id, address or title.
func (b *Bridge) FindConversation(ctx context.Context, conversation string, fresh bool) (string, error) {
	if id, err := conversationID(conversation); err == nil {
		return id, nil
	}
	return b.findByTitle(ctx, conversation, fresh)
}

// findByTitle looks in the site's search, which covers archived and project
// chats. Its index may lag, so the latest chats count too unless it has the very title.
func (b *Bridge) findByTitle(ctx context.Context, title string, fresh bool) (string, error) {
	found, err := b.SearchConversations(ctx, title, "", Window{Limit: titleSearchHits, Fresh: fresh})
	if err != nil {
		return "", err
	}
	if found.gap != nil {
		return "", found.gap
	}
	matches, exact := matching(found.Items, title)
	if !exact {
		latest, err := b.Conversations(ctx, "", false, Window{Limit: chatsPerPage, Fresh: fresh})
		if err != nil {
			return "", err
		}
		matches, exact = matching(grown(chatPile{}, slices.Concat(latest.Items, found.Items)).Items, title)
	}
	if len(matches) == 1 && !exact && (found.HasMore || found.Partial) {
		return "", Invalid("title", "too many chats mention %.80q to be sure which is meant; give a whole title or an id, perhaps %s", title, candidates(matches))
	}
	one, err := theOne("title", "conversation", title, matches, found.Items)
	return one.ID, err
}
