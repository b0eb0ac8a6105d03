package bridge

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
)

// The memory scopes of a project.
const (
	ownMemory    = "project_v2"
	globalMemory = "global"
)

// Changed reports a change that the site accepted, with the id of what was changed.
type Changed struct {
	Success        bool   `json:"success"`
	ConversationID string `json:"conversation_id,omitempty"`
	ProjectID      string `json:"project_id,omitempty"`
	MemoryID       string `json:"memory_id,omitempty"`
	Title          string `json:"title,omitempty"`
	Archived       *bool  `json:"archived,omitempty"`
}

// MayWrite returns an error unless things may be created and edited.
func (b *Bridge) MayWrite() error { return b.mayChange(b.config.EnableWrite, "W2A_ENABLE_WRITE") }

// MayDestroy returns an error unless things may be deleted.
func (b *Bridge) MayDestroy() error {
	return b.mayChange(b.config.EnableDestructive, "W2A_ENABLE_DESTRUCTIVE")
}

func (b *Bridge) mayChange(open bool, gate string) error {
	if b.config.ReadOnly {
		return CodePermissionDenied.Errorf("changes are off because W2A_READ_ONLY is set")
	}
	if !open {
		return CodePermissionDenied.Errorf("this change needs the daemon to be started with %s=1", gate)
	}
	return nil
}

// change makes one request that changes the account, and never repeats it. A
// caller can withdraw it only while it waits for the pace.
func change[T any](ctx context.Context, b *Bridge, step string, request SiteRequest, decode func([]byte) (T, error)) (result T, err error) {
	if err := b.awaitReadSlot(ctx); err != nil {
		if failure := AsError(err); failure.Code == CodeTimeout {
			failure.Message, failure.Next = "the time ran out before the account's pace let us "+step, "Nothing was changed. Ask again."
			return result, failure
		}
		return result, err
	}
	response, err := b.fetch(b.ctx, step, request)
	if err == nil {
		result, err = decodeReply(step, response, decode)
	}
	// The site can make a change and still answer 500.
	if err != nil && (response.Status == 0 || response.Status >= http.StatusInternalServerError || CodeReadFailed.Is(err)) {
		b.cache.outdate("")
		failure := AsError(err)
		failure.Sent, failure.Next = SentUnknown, "The change may have been made. Read it back before you repeat it."
		return result, failure
	}
	return result, err
}

func (b *Bridge) changeOnly(ctx context.Context, step string, request SiteRequest) error {
	_, err := change(ctx, b, step, request, func(body []byte) (struct{}, error) { return struct{}{}, chatgpt.ParseSuccess(body) })
	return err
}

// patchConversation takes only an id or an address: a title could fit the wrong chat.
func (b *Bridge) patchConversation(ctx context.Context, step, conversation, field string, value any) (string, error) {
	id, err := conversationID(conversation)
	if err != nil {
		return "", err
	}
	if err := b.changeOnly(ctx, step, SiteRequest{Method: http.MethodPatch, Path: "/conversation/" + id, Body: map[string]any{field: value}}); err != nil {
		return "", err
	}
	b.cache.forget(searchesKey)
	return id, nil
}

// RenameConversation gives a chat a new title.
func (b *Bridge) RenameConversation(ctx context.Context, conversation, title string) (Changed, error) {
	id, err := conversationID(conversation)
	if err := cmp.Or(b.MayWrite(), err, checkFilled("title", title)); err != nil {
		return Changed{}, err
	}
	const step = "rename the conversation"
	err = b.changeOnly(ctx, step, SiteRequest{Method: http.MethodPost, Path: "/conversation/id/" + id + "/rename", Body: map[string]string{"title": title}})
	if CodeNotFound.Is(err) {
		// That is the page's way. An account without it may have the older one.
		_, err = b.patchConversation(ctx, step, id, "title", title)
	}
	if err != nil {
		return Changed{}, err
	}
	b.cache.forget(searchesKey)
	revise(&b.cache, transcriptsKey+id, len(title), func(t transcript) (transcript, bool) {
		t.Title = title
		return t, true
	})
	revise(&b.cache, chatListsKey, len(title), func(chats chatPile) (chatPile, bool) {
		if at := indexOf(chats.Items, id); at >= 0 {
			chats.Items = slices.Clone(chats.Items)
			chats.Items[at].Title = title
		}
		return chats, true
	})
	return Changed{Success: true, ConversationID: id, Title: title}, nil
}

// ArchiveConversation archives a chat, or brings it back.
func (b *Bridge) ArchiveConversation(ctx context.Context, conversation string, archive bool) (Changed, error) {
	if err := b.MayWrite(); err != nil {
		return Changed{}, err
	}
	id, err := b.patchConversation(ctx, "archive or restore the conversation", conversation, "is_archived", archive)
	if err != nil {
		return Changed{}, err
	}
	revise(&b.cache, transcriptsKey+id, 0, func(t transcript) (transcript, bool) {
		t.Archived = archive
		return t, true
	})
	dropItem[ConversationSummary](&b.cache, chatListsKey, id)
	if archive {
		b.cache.outdate(archivedChatsKey)
	} else {
		b.cache.outdate(chatListsKey)
	}
	return Changed{Success: true, ConversationID: id, Archived: &archive}, nil
}

// DeleteConversation deletes a chat for good.
func (b *Bridge) DeleteConversation(ctx context.Context, conversation string) (Changed, error) {
	if err := b.MayDestroy(); err != nil {
		return Changed{}, err
	}
	id, err := b.patchConversation(ctx, "delete the conversation", conversation, "is_visible", false)
	if err != nil {
		return Changed{}, err
	}
	b.cache.forget(transcriptsKey + id)
	dropItem[ConversationSummary](&b.cache, chatListsKey, id)
	return Changed{Success: true, ConversationID: id}, nil
}

// dropItem takes an item out of cached lists. A cursor that is still open may count it, so such a list is read again.
func dropItem[T identified](c *cache, key, id string) {
	revise(c, key, 0, func(have pile[T]) (pile[T], bool) {
		have.Items = slices.DeleteFunc(slices.Clone(have.Items), func(item T) bool { return item.identity() == id })
		return have, have.cursor == ""
	})
}

// ProjectChange holds a project's settings; nil leaves one as it is.
type ProjectChange struct {
	Name         *string `json:"name"`
	Instructions *string `json:"instructions"`
	MemoryScope  *string `json:"memory_scope"`
}

func (c ProjectChange) check() error {
	if scope := c.MemoryScope; scope != nil && *scope != ownMemory && *scope != globalMemory {
		return Invalid("memory_scope", "memory_scope must be %s or %s; got %.40q", ownMemory, globalMemory, *scope)
	}
	if c.Name != nil {
		return checkFilled("name", *c.Name)
	}
	return nil
}

// CreateProject makes a project, with a memory of its own unless told otherwise.
func (b *Bridge) CreateProject(ctx context.Context, settings ProjectChange) (ProjectDetail, error) {
	settings.Name = cmp.Or(settings.Name, new(""))
	if err := cmp.Or(b.MayWrite(), settings.check()); err != nil {
		return ProjectDetail{}, err
	}
	scope := *cmp.Or(settings.MemoryScope, new(ownMemory))
	if scope == globalMemory {
		// The site's word for it, on this route alone.
		scope = "unset"
	}
	project, err := change(ctx, b, "create the project", SiteRequest{Method: http.MethodPost, Path: "/projects", Body: map[string]any{
		"name": settings.Name, "instructions": cmp.Or(settings.Instructions, new("")), "memory_scope": scope,
	}}, chatgpt.ParseProject)
	if err != nil {
		return ProjectDetail{}, err
	}
	revise(&b.cache, projectsKey, sizeOf(project), func(have pile[Project]) (pile[Project], bool) {
		have.Items = slices.Concat([]Project{showProject(project)}, have.Items)
		return have, true
	})
	return detailOf(project, Freshness{}), nil
}

// UpdateProject changes a project, which is named by its id or address. The
// site wants every field, so the others are read just before.
func (b *Bridge) UpdateProject(ctx context.Context, project string, settings ProjectChange) (Changed, error) {
	id, err := projectID(project)
	if err := cmp.Or(b.MayWrite(), err, settings.check()); err != nil {
		return Changed{}, err
	}
	if settings == (ProjectChange{}) {
		return Changed{}, Invalid("instructions", "give instructions, name or memory_scope")
	}
	// Two updates at once would each put back what the other changed.
	if err := b.projectEdit.Acquire(ctx, 1); err != nil {
		return Changed{}, err
	}
	defer b.projectEdit.Release(1)
	was, err := b.readProject(ctx, id, true)
	if err != nil {
		return Changed{}, err
	}
	body := map[string]any{
		"name": cmp.Or(settings.Name, &was.value.Name), "instructions": cmp.Or(settings.Instructions, &was.value.Instructions),
		"emoji": orNull(was.value.Emoji), "theme": orNull(was.value.Theme),
	}
	if settings.MemoryScope != nil {
		body["memory_scope"] = settings.MemoryScope
	}
	if err := b.changeOnly(ctx, "update the project", SiteRequest{Method: http.MethodPatch, Path: "/projects/" + id, Body: body}); err != nil {
		return Changed{}, err
	}
	b.cache.forget(projectKey(id))
	if settings.Name != nil || settings.MemoryScope != nil {
		b.cache.forget(projectsKey)
	}
	return Changed{Success: true, ProjectID: id}, nil
}

// DeleteProject deletes a project and its chats. The same route deletes a
// custom GPT, so only a project's id or address is taken.
func (b *Bridge) DeleteProject(ctx context.Context, project string) (Changed, error) {
	id, err := projectID(project)
	if err := cmp.Or(b.MayDestroy(), err); err != nil {
		return Changed{}, err
	}
	if err := b.changeOnly(ctx, "delete the project", SiteRequest{Method: http.MethodDelete, Path: "/gizmos/" + id}); err != nil {
		return Changed{}, err
	}
	dropItem[Project](&b.cache, projectsKey, id)
	for _, key := range []string{projectKey(id), chatListsKey, searchesKey, transcriptsKey} {
		b.cache.forget(key)
	}
	return Changed{Success: true, ProjectID: id}, nil
}

func checkFilled(param, text string) error {
	if strings.TrimSpace(text) == "" {
		return Invalid(param, "%s is empty", param)
	}
	return nil
}
