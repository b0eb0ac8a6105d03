package api

import (
	"cmp"
	"context"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/bridge"
)

type chatListing = bridge.Listing[bridge.ConversationSummary]

type conversationChange struct {
	Title    *string `json:"title"`
	Archived *bool   `json:"archived"`
}

func (s *server) searchConversations(ctx context.Context, q *query, window bridge.Window) (chatListing, error) {
	return s.core.SearchConversations(ctx, q.c.Query("query"), q.c.Query("project_id"), window)
}

func (s *server) exportConversation(ctx context.Context, c *gin.Context, fresh bool) (bridge.SiteFile, bridge.Freshness, error) {
	export, err := s.core.Export(ctx, bridge.ConversationQuery{Conversation: c.Param("id"), Fresh: fresh}, cmp.Or(c.Query("format"), bridge.FormatMarkdown))
	return export.SiteFile, export.Freshness, err
}

func (s *server) listConversations(ctx context.Context, q *query, window bridge.Window) (chatListing, error) {
	archived := q.boolean("archived")
	if q.err != nil {
		return chatListing{}, q.err
	}
	return s.core.Conversations(ctx, q.c.Query("project_id"), archived, window)
}

func (s *server) findConversation(ctx context.Context, q *query) (any, error) {
	fresh := q.boolean("fresh")
	if q.err != nil {
		return nil, q.err
	}
	id, err := s.core.FindConversation(ctx, q.c.Query("query"), fresh)
	return gin.H{"id": id}, err
}

func (s *server) getConversation(ctx context.Context, q *query) (any, error) {
	wanted := bridge.ConversationQuery{
		Conversation: q.c.Param("id"), Offset: q.count("offset", 0), Limit: q.count("limit", 1), Tail: q.count("tail", 1),
		Cursor: q.c.Query("cursor"), MaxBytes: q.count("max_inline_bytes", 0), Fresh: q.boolean("fresh"),
	}
	if q.err != nil {
		return nil, q.err
	}
	return s.core.Conversation(ctx, wanted)
}

// changeConversation makes one change a request, so that a failure never leaves half of it done.
func (s *server) changeConversation(ctx context.Context, c *gin.Context, body conversationChange) (bridge.Changed, error) {
	if (body.Title == nil) == (body.Archived == nil) {
		return bridge.Changed{}, bridge.Invalid("title", "give either title or archived")
	}
	if body.Title != nil {
		return s.core.RenameConversation(ctx, c.Param("id"), *body.Title)
	}
	return s.core.ArchiveConversation(ctx, c.Param("id"), *body.Archived)
}
