package api

import (
	"cmp"
	"context"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/site"
)

type chatListing = account.Listing[account.ConversationSummary]

type conversationChange struct {
	Title    *string `json:"title"`
	Archived *bool   `json:"archived"`
}

func (h *accountHandlers) searchConversations(ctx context.Context, q *query, window paging.Window) (chatListing, error) {
	return h.account.SearchConversations(ctx, account.Search{
		Query: q.c.Query("query"), Project: q.c.Query("project_id"), Role: q.c.Query("role"), Since: q.c.Query("since"), Until: q.c.Query("until"),
	}, window)
}

func (h *accountHandlers) exportConversation(ctx context.Context, c *gin.Context, fresh bool) (site.File, cache.Freshness, error) {
	q := query{c: c}
	wanted := account.ConversationQuery{Conversation: c.Param("id"), Fresh: fresh, AsOf: q.time("as_of")}
	if q.err != nil {
		return site.File{}, cache.Freshness{}, q.err
	}
	export, err := h.account.Export(ctx, wanted, cmp.Or(c.Query("format"), account.FormatMarkdown))
	return export.File, export.Freshness, err
}

func (h *accountHandlers) conversationFile(ctx context.Context, c *gin.Context, _ bool) (site.File, cache.Freshness, error) {
	file, err := h.account.ConversationFile(ctx, c.Param("id"), c.Param("file"))
	return file, cache.Freshness{}, err
}

func (h *accountHandlers) listConversations(ctx context.Context, q *query, window paging.Window) (chatListing, error) {
	archived := q.boolean("archived")
	if q.err != nil {
		return chatListing{}, q.err
	}
	return h.account.Conversations(ctx, q.c.Query("project_id"), archived, window)
}

func (h *accountHandlers) findConversation(ctx context.Context, q *query) (any, error) {
	fresh, find := q.boolean("fresh"), h.account.FindConversation
	if q.boolean("mirror") {
		find = h.account.FindToRead
	}
	if q.err != nil {
		return nil, q.err
	}
	id, err := find(ctx, q.c.Query("query"), fresh)
	return gin.H{"id": id}, err
}

func (h *accountHandlers) getConversation(ctx context.Context, q *query) (any, error) {
	wanted := account.ConversationQuery{
		Conversation: q.c.Param("id"), Offset: q.count("offset", 0), Limit: q.count("limit", 1), Tail: q.count("tail", 1),
		Cursor: q.c.Query("cursor"), MaxBytes: q.count("max_inline_bytes", 0), Fresh: q.boolean("fresh"),
	}
	if q.err != nil {
		return nil, q.err
	}
	return h.account.Conversation(ctx, wanted)
}

// changeConversation makes only one change per request, so that a failure never leaves half of it done.
func (h *accountHandlers) changeConversation(ctx context.Context, c *gin.Context, body conversationChange) (account.Changed, error) {
	if (body.Title == nil) == (body.Archived == nil) {
		return account.Changed{}, errcode.Invalid("title", "give either title or archived")
	}
	if body.Title != nil {
		return h.account.RenameConversation(ctx, c.Param("id"), *body.Title)
	}
	return h.account.ArchiveConversation(ctx, c.Param("id"), *body.Archived)
}
