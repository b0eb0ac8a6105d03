package mcp

import (
	"cmp"
	"context"
	"maps"
	"math"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/paging"
)

type chatListing = account.Listing[account.ConversationSummary]

type listChatsArguments struct {
	ProjectID string `json:"project_id,omitempty" jsonschema:"Only this project's chats, by id, URL or name"`
	Archived  bool   `json:"archived,omitempty" jsonschema:"List only the archived chats"`
	Limit     int    `json:"limit,omitempty" jsonschema:"How many to return. The default is 28"`
	listing
}

type searchArguments struct {
	Query     string `json:"query" jsonschema:"Words from a title or a message"`
	ProjectID string `json:"project_id,omitempty" jsonschema:"Only this project's chats, by id, URL or name"`
	Role      string `json:"role,omitempty" jsonschema:"Only messages of user or assistant. This, since and until need a mirror"`
	Since     string `json:"since,omitempty" jsonschema:"The first day, as 2026-03-01"`
	Until     string `json:"until,omitempty" jsonschema:"The last day"`
	Limit     int    `json:"limit,omitempty" jsonschema:"How many to return. The default is 10"`
	listing
}

type chatsResult struct {
	Conversations []account.ConversationSummary `json:"conversations"`
	Source        string                        `json:"source" jsonschema:"backend, or mirror: the local copy"`
	paging.Position
}

// whichChat are the two ways to name a conversation that is only read.
type whichChat struct {
	ConversationID string `json:"conversation_id,omitempty" jsonschema:"The conversation's id or URL"`
	Title          string `json:"title,omitempty" jsonschema:"Use instead of conversation_id. If several chats match, the error lists them"`
}

type conversationArguments struct {
	whichChat
	Tail           int    `json:"tail,omitempty" jsonschema:"Read this many messages from the end"`
	Offset         int    `json:"offset,omitempty" jsonschema:"Start at this message, counted from 0"`
	Limit          int    `json:"limit,omitempty" jsonschema:"The most messages to return. The default is 50"`
	Cursor         string `json:"cursor,omitempty" jsonschema:"next_cursor from the previous page"`
	MaxInlineBytes *int   `json:"max_inline_bytes,omitempty" jsonschema:"The page size in bytes. The default is 10000, and 0 means no limit"`
	OutFile        string `json:"out_file,omitempty" jsonschema:"Write this page to a new local file instead. For a whole conversation use export_to_file"`
	reading
}

type conversationResult struct {
	account.ConversationPage
	*files.Saved
	PagingSupported bool `json:"paging_supported"`
	RequestedOffset int  `json:"requested_offset"`
}

type exportArguments struct {
	OutFile   string `json:"out_file" jsonschema:"An absolute path on the daemon's machine"`
	Overwrite bool   `json:"overwrite,omitempty"`
	whichChat
	Format    string `json:"format,omitempty" jsonschema:"For a conversation: markdown, the default, or json"`
	ProjectID string `json:"project_id,omitempty" jsonschema:"With file: save a project's file instead of a conversation"`
	File      string `json:"file,omitempty" jsonschema:"The file's id or name"`
	reading
}

type exportResult struct {
	files.Saved
	cache.Freshness
}

func (s *Server) addConversationTools() {
	chatBounds := maps.Clone(listBounds)
	chatBounds["limit"] = [2]float64{1, 500}
	pageBounds := maps.Clone(chatBounds)
	pageBounds["tail"], pageBounds["max_inline_bytes"] = chatBounds["limit"], [2]float64{0, math.MaxInt32}

	add(s, tool[listChatsArguments, chatsResult]{
		name: "list_conversations", title: "List conversations", effect: reads, bounds: chatBounds,
		description: "List chats, pinned first and then the latest: the whole account's, one project's, or the archived ones. " +
			"To find a chat by its subject use search_conversations.",
		handle: func(c *call, in listChatsArguments) (chatsResult, error) {
			page, err := listed(c, in.listing, func(ctx context.Context, window paging.Window) (chatListing, error) {
				window.Limit = in.Limit
				return s.core.Account.Conversations(ctx, in.ProjectID, in.Archived, window)
			})
			return chatsResult{page.Items, page.Source, page.Position}, err
		},
	})
	add(s, tool[searchArguments, chatsResult]{
		name: "search_conversations", title: "Search conversations", effect: reads, bounds: chatBounds,
		description: "Find the user's chats by words in their titles or messages, archived and project chats included. This does not search the web.",
		handle: func(c *call, in searchArguments) (chatsResult, error) {
			page, err := listed(c, in.listing, func(ctx context.Context, window paging.Window) (chatListing, error) {
				window.Limit = in.Limit
				return s.core.Account.SearchConversations(ctx, account.Search{Query: in.Query, Project: in.ProjectID, Role: in.Role, Since: in.Since, Until: in.Until}, window)
			})
			return chatsResult{page.Items, page.Source, page.Position}, err
		},
	})
	add(s, tool[conversationArguments, conversationResult]{
		name: "get_conversation", title: "Read a conversation", effect: reads, bounds: pageBounds, optional: true,
		description: "Read a chat's messages, by id, URL or title, about 10 KB at a time. Use tail for the latest messages, and next_cursor for the next page: " +
			"a page can hold fewer messages than asked for, or part of a long one. To wait for an answer use wait_reply.",
		handle: (*call).getConversation,
	})
	add(s, tool[exportArguments, exportResult]{
		name: "export_to_file", title: "Save a conversation or a project file", effect: destroys, bounds: waitBounds,
		description: "Write a whole conversation, as Markdown or JSON, or a project's file of any type, to a local file. " +
			"It changes nothing in the account, and replaces a local file only with overwrite.",
		handle: (*call).exportToFile,
	})
}

func (c *call) getConversation(in conversationArguments) (out conversationResult, err error) {
	query := account.ConversationQuery{
		Conversation: in.ConversationID, Title: in.Title, Offset: in.Offset, Tail: in.Tail, Limit: in.Limit, Cursor: in.Cursor,
		MaxBytes: *cmp.Or(in.MaxInlineBytes, new(pageBytes)), Fresh: in.Fresh,
	}
	var target files.LocalFile
	if in.OutFile != "" {
		// Never overwriting is what lets this tool be run without asking.
		if target, err = c.server.core.LocalFiles.Target(c.local, "out_file", in.OutFile, false); err != nil {
			return out, err
		}
		query.MaxBytes = 0
	}
	ctx, cancel := c.within(in.TimeoutSeconds)
	defer cancel()
	page, err := c.server.core.Account.Conversation(ctx, query)
	out = conversationResult{ConversationPage: page, PagingSupported: true, RequestedOffset: in.Offset}
	if err != nil || in.OutFile == "" {
		return out, err
	}
	if out.Messages = nil; page.Partial {
		// Do not write the file yet, because the retry that next_step asks for could not overwrite it.
		out.NextStep = "No file was written. " + page.NextStep
		return out, nil
	}
	saved, err := target.Save(account.Markdown(page.Messages))
	out.Saved, saved.MessagesWritten = &saved, new(len(page.Messages))
	return out, err
}

func (c *call) exportToFile(in exportArguments) (out exportResult, err error) {
	core := c.server.core
	ofProject := in.ProjectID != "" || in.File != ""
	if ofProject == (in.whichChat != whichChat{}) {
		return out, errcode.Invalid("conversation_id", "give conversation_id or title, or else project_id and file")
	}
	target, err := core.LocalFiles.Target(c.local, "out_file", in.OutFile, in.Overwrite)
	if err != nil {
		return out, err
	}
	ctx, cancel := c.within(in.TimeoutSeconds)
	defer cancel()
	var export account.Export
	if ofProject {
		export.File, export.Freshness, err = core.Account.ProjectFile(ctx, in.ProjectID, in.File, in.Fresh)
	} else {
		export, err = core.Account.Export(ctx, account.ConversationQuery{Conversation: in.ConversationID, Title: in.Title, Fresh: in.Fresh}, cmp.Or(in.Format, account.FormatMarkdown))
	}
	if err != nil {
		return out, err
	}
	out.Freshness = export.Freshness
	if out.Saved, err = target.Save(export.Data); !ofProject {
		out.MessagesWritten = &export.Messages
	}
	return out, err
}
