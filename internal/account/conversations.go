package account

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirrorsync"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/turn"
)

const (
	hitsPerPage  = 40
	chatsPerPage = 100
	defaultChats = 28
	defaultHits  = 10
	// Lists of chats are cached under these keys, and under a project's id after the first.
	chatListsKey     = "chats:"
	recentChatsKey   = chatListsKey + "recent"
	archivedChatsKey = chatListsKey + "archived"
	searchesKey      = "search:"

	maxMirrorHits = 500
	// A common word matches the text of many chats; finding a title does not read them all.
	titleSearchHits = 80
)

var conversationAddress = regexp.MustCompile(`^(?:(?:https?://)?\S*/c/)?([0-9a-fA-F-]{36})/?(?:[?#]\S*)?$`)

// ConversationSummary is a conversation in a list.
type ConversationSummary struct {
	ID         string  `json:"id"`
	Title      string  `json:"title"`
	UpdateTime string  `json:"update_time"`
	GizmoID    *string `json:"gizmo_id" jsonschema:"Its project or GPT. The site's search does not tell"`
	Archived   bool    `json:"archived,omitempty"`
	Pinned     bool    `json:"pinned,omitempty"`
	Deleted    bool    `json:"deleted,omitempty" jsonschema:"Only the mirror still has it"`
	Snippet    string  `json:"snippet,omitempty"`
	Message    *Match  `json:"message,omitempty" jsonschema:"The message that matched, in a search of the mirror"`
}

// Match says where in a conversation a search found its words.
type Match struct {
	ID         string `json:"id"`
	Offset     int    `json:"offset" jsonschema:"For get_conversation"`
	Role       string `json:"role"`
	CreateTime string `json:"create_time,omitempty"`
}

// Search asks for chats by their words. Only the mirror can apply Role, and the days Since and Until.
type Search struct{ Query, Project, Role, Since, Until string }

func (c ConversationSummary) identity() string { return c.ID }

func (c ConversationSummary) label() string { return c.Title }

type (
	chatList    = partialList[ConversationSummary]
	chatListing = Listing[ConversationSummary]
)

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
	return conversation, turn.CheckConversationID(conversation)
}

// Conversations lists the account's chats, or its archived ones, or a project's.
func (s *Service) Conversations(ctx context.Context, project string, archived bool, window paging.Window) (Listing[ConversationSummary], error) {
	window.Limit = cmp.Or(window.Limit, defaultChats)
	if project != "" && archived {
		return chatListing{}, errcode.Invalid("archived", "the site lists archived chats only for the whole account; their gizmo_id names the project")
	}
	v := s.fromMirror.view(window.Fresh)
	id, err := s.projectToRead(ctx, v, project)
	if err != nil {
		return chatListing{}, err
	}
	if v != nil && v.Current {
		if page, usable := s.fromMirror.list(v, id, archived, window, nil); usable {
			return page, nil
		}
	}
	source := s.chatSource(archived)
	if id != "" {
		source = s.projectChatSource(id)
	}
	page, err := list(ctx, s, source, window)
	if v != nil && OutOfReach(err) {
		if page, usable := s.fromMirror.list(v, id, archived, window, err); usable {
			return page, nil
		}
	}
	page.Source = fromSite
	return page, err
}

func (s *Service) chatSource(archived bool) cache.Source[chatList] {
	key := recentChatsKey
	if archived {
		key = archivedChatsKey
	}
	return cache.Source[chatList]{Key: key, TTL: cache.ShortTTL, Next: func(ctx context.Context, have chatList) (chatList, bool, error) {
		asked := time.Now()
		request := site.ListConversations(len(have.Items)+have.repeats, chatsPerPage, archived)
		page, err := site.Read(ctx, s.site, "list conversations", request, chatgpt.ParseConversationList)
		if err != nil {
			return have, false, err
		}
		s.mirror.NoteListing(page, asked)
		now := appendPage(have, mapped(page, showChat))
		if len(page) >= chatsPerPage && len(now.Items) == len(have.Items) {
			return have, false, site.ErrSamePage
		}
		return now, len(page) >= chatsPerPage, nil
	}}
}

func (s *Service) projectChatSource(id string) cache.Source[chatList] {
	return cache.Source[chatList]{Key: chatListsKey + id, TTL: cache.ShortTTL, Next: func(ctx context.Context, have chatList) (chatList, bool, error) {
		asked := time.Now()
		request := site.ProjectConversations(id, have.cursor)
		page, err := site.Read(ctx, s.site, "list the project's chats", request, chatgpt.ParseProjectConversations)
		if err != nil {
			return have, false, err
		}
		s.mirror.NoteListing(mirrorsync.AsListedIn(id, page.Items), asked)
		return appendCursorPage(have, mapped(page.Items, showChat), page.Cursor)
	}}
}

// SearchConversations lists the chats whose title or text matches, each once. It prefers the mirror.
func (s *Service) SearchConversations(ctx context.Context, search Search, window paging.Window) (_ Listing[ConversationSummary], err error) {
	window.Limit = cmp.Or(window.Limit, defaultHits)
	query := mirror.Query{Text: strings.TrimSpace(search.Query), Role: search.Role}
	if err := cmp.Or(checkQuery(query.Text), query.SetDays(search.Since, search.Until)); err != nil {
		return chatListing{}, err
	}
	v := s.fromMirror.view(window.Fresh)
	filtered := search.Role != "" || search.Since != "" || search.Until != ""
	if v == nil && filtered {
		refusal := errcode.Invalid("query", "only a search of the mirror can filter by role, since or until")
		refusal.Next = "Leave out those filters. Or leave out fresh, and make a mirror of this account with chatgpt-web2api import or chatgpt-web2api sync."
		return chatListing{}, refusal
	}
	if query.GizmoID, err = s.projectToRead(ctx, v, search.Project); err != nil {
		return chatListing{}, err
	}
	if v != nil {
		page, err := s.fromMirror.search(v, query, window)
		if err == nil || filtered || errcode.InvalidRequest.Is(err) {
			return page, err
		}
		s.mirror.Report(err)
	}
	return s.searchSite(ctx, query.Text, query.GizmoID, window)
}

func checkQuery(text string) error {
	if text == "" || len(text) > mirror.MaxQueryBytes {
		return errcode.Invalid("query", "the text to look for must have 1 to %d bytes", mirror.MaxQueryBytes)
	}
	return nil
}

func (s *Service) searchSite(ctx context.Context, text, projectID string, window paging.Window) (chatListing, error) {
	text = strings.TrimSpace(text)
	if err := checkQuery(text); err != nil {
		return chatListing{}, err
	}
	page, err := list(ctx, s, s.searchSource(text, projectID), window)
	page.Source = fromSite
	return page, err
}

// searchSource prefers the site's current search. Only the older one can keep to a project.
func (s *Service) searchSource(query, projectID string) cache.Source[chatList] {
	const step = "search conversations"
	return cache.Source[chatList]{Key: searchesKey + projectID + ":" + query, TTL: cache.ShortTTL, Next: func(ctx context.Context, have chatList) (chatList, bool, error) {
		have.olderRoute = have.olderRoute || projectID != ""
		page, response, err := site.ReadWithResponse(ctx, s.site, step, searchRequest(query, projectID, have), chatgpt.ParseSearch)
		if gone := response.Status == http.StatusNotFound || response.Status == http.StatusMethodNotAllowed; gone && !have.olderRoute && have.cursor == "" {
			have.olderRoute = true
			page, _, err = site.ReadWithResponse(ctx, s.site, step, searchRequest(query, projectID, have), chatgpt.ParseSearch)
		}
		if err != nil {
			return have, false, err
		}
		have.incomplete = have.incomplete || page.Partial
		return appendCursorPage(have, mapped(page.Items, func(hit chatgpt.SearchHit) ConversationSummary {
			return ConversationSummary{
				ID: hit.ConversationID, Title: hit.Title, UpdateTime: stamp(hit.Updated), GizmoID: orNull(projectID), Archived: hit.Archived, Snippet: hit.Snippet,
			}
		}), page.Cursor)
	}}
}

func searchRequest(query, projectID string, have chatList) site.Request {
	if have.olderRoute {
		return site.OlderSearch(query, have.cursor, projectID)
	}
	return site.Search(query, have.cursor, hitsPerPage)
}

// FindConversation returns the id for a conversation's id, address or title.
func (s *Service) FindConversation(ctx context.Context, conversation string, fresh bool) (string, error) {
	if id, err := conversationID(conversation); err == nil {
		return id, nil
	}
	return s.findByTitle(ctx, conversation, fresh)
}

// findByTitle looks in the site's search, which covers archived and project
// chats. Its index may lag, so the latest chats count too unless it finds the exact title.
func (s *Service) findByTitle(ctx context.Context, title string, fresh bool) (string, error) {
	found, err := s.searchSite(ctx, title, "", paging.Window{Limit: titleSearchHits, Fresh: fresh})
	if err != nil {
		return "", err
	}
	if found.gap != nil {
		return "", found.gap
	}
	matches, exact := matching(found.Items, title)
	if !exact {
		latest, err := list(ctx, s, s.chatSource(false), paging.Window{Limit: chatsPerPage, Fresh: fresh})
		if err != nil {
			return "", err
		}
		matches, exact = matching(appendPage(chatList{}, slices.Concat(latest.Items, found.Items)).Items, title)
	}
	if len(matches) == 1 && !exact && (found.HasMore || found.Partial) {
		return "", errcode.Invalid("title", "too many chats mention %.80q to be sure which is meant; give a whole title or an id, perhaps %s", title, candidates(matches))
	}
	one, err := theOne("title", "conversation", title, matches, found.Items)
	return one.ID, err
}

// KnownTitle returns a conversation's title if the cache has it, without a read.
func (s *Service) KnownTitle(id string) string {
	if id == "" {
		return ""
	}
	if known := cache.Values[transcript](s.cache, transcriptsKey+id); len(known) > 0 {
		return known[0].Title
	}
	for _, chats := range cache.Values[chatList](s.cache, "") {
		if at := indexOf(chats.Items, id); at >= 0 {
			return chats.Items[at].Title
		}
	}
	return ""
}
