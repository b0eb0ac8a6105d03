package account

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/site"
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
func (s *Service) MayWrite() error { return s.mayChange(s.options.EnableWrite, "W2A_ENABLE_WRITE") }

// MayDestroy returns an error unless things may be deleted.
func (s *Service) MayDestroy() error {
	return s.mayChange(s.options.EnableDestructive, "W2A_ENABLE_DESTRUCTIVE")
}

func (s *Service) mayChange(allowed bool, setting string) error {
	if s.options.ReadOnly {
		return errcode.PermissionDenied.Errorf("changes are off because W2A_READ_ONLY is set")
	}
	if !allowed {
		return errcode.PermissionDenied.Errorf("to make this change, start the daemon with %s=1", setting)
	}
	return nil
}

// change makes one change. If it is not known whether that worked, everything is read again.
func change[T any](ctx context.Context, s *Service, step string, request site.Request, decode func([]byte) (T, error)) (T, error) {
	result, err := site.Change(ctx, s.ctx, s.site, step, request, decode)
	if err != nil && errcode.From(err).Sent == errcode.SentUnknown {
		s.cache.Invalidate("")
		s.mirror.NoteUnknownChange()
	}
	return result, err
}

func (s *Service) changeOnly(ctx context.Context, step string, request site.Request) error {
	_, err := change(ctx, s, step, request, func(body []byte) (struct{}, error) { return struct{}{}, chatgpt.ParseSuccess(body) })
	return err
}

// patchConversation takes only an id or an address: a title could fit the wrong chat.
func (s *Service) patchConversation(ctx context.Context, step, conversation, field string, value any) (string, error) {
	id, err := conversationID(conversation)
	if err != nil {
		return "", err
	}
	if err := s.changeOnly(ctx, step, site.PatchConversation(id, field, value)); err != nil {
		return "", err
	}
	s.cache.Forget(searchesKey)
	return id, nil
}

// RenameConversation gives a chat a new title.
func (s *Service) RenameConversation(ctx context.Context, conversation, title string) (Changed, error) {
	id, err := conversationID(conversation)
	if err := cmp.Or(s.MayWrite(), err, checkFilled("title", title)); err != nil {
		return Changed{}, err
	}
	const step = "rename the conversation"
	err = s.changeOnly(ctx, step, site.RenameConversation(id, title))
	if errcode.NotFound.Is(err) {
		// The page uses that route. An account without it may have the older one.
		_, err = s.patchConversation(ctx, step, id, "title", title)
	}
	if err != nil {
		return Changed{}, err
	}
	s.cache.Forget(searchesKey)
	s.mirror.NoteChange(mirror.Change{ID: id, Title: &title})
	cache.Revise(s.cache, transcriptsKey+id, len(title), func(t transcript) (transcript, bool) {
		t.Title = title
		return t, true
	})
	cache.Revise(s.cache, chatListsKey, len(title), func(chats chatList) (chatList, bool) {
		if at := indexOf(chats.Items, id); at >= 0 {
			chats.Items = slices.Clone(chats.Items)
			chats.Items[at].Title = title
		}
		return chats, true
	})
	return Changed{Success: true, ConversationID: id, Title: title}, nil
}

// ArchiveConversation archives a chat, or brings it back.
func (s *Service) ArchiveConversation(ctx context.Context, conversation string, archive bool) (Changed, error) {
	if err := s.MayWrite(); err != nil {
		return Changed{}, err
	}
	id, err := s.patchConversation(ctx, "archive or restore the conversation", conversation, "is_archived", archive)
	if err != nil {
		return Changed{}, err
	}
	s.mirror.NoteChange(mirror.Change{ID: id, Archived: &archive})
	cache.Revise(s.cache, transcriptsKey+id, 0, func(t transcript) (transcript, bool) {
		t.Archived = archive
		return t, true
	})
	dropItem[ConversationSummary](s.cache, chatListsKey, id)
	if archive {
		s.cache.Invalidate(archivedChatsKey)
	} else {
		s.cache.Invalidate(chatListsKey)
	}
	return Changed{Success: true, ConversationID: id, Archived: &archive}, nil
}

// DeleteConversation deletes a chat for good.
func (s *Service) DeleteConversation(ctx context.Context, conversation string) (Changed, error) {
	if err := s.MayDestroy(); err != nil {
		return Changed{}, err
	}
	id, err := s.patchConversation(ctx, "delete the conversation", conversation, "is_visible", false)
	if err != nil {
		return Changed{}, err
	}
	s.mirror.NoteDeleted(id)
	s.cache.Forget(transcriptsKey + id)
	dropItem[ConversationSummary](s.cache, chatListsKey, id)
	return Changed{Success: true, ConversationID: id}, nil
}

// dropItem takes an item out of cached lists. A cursor that is still open may count it, so such a list is read again.
func dropItem[T identified](c *cache.Cache, key, id string) {
	cache.Revise(c, key, 0, func(have partialList[T]) (partialList[T], bool) {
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
		return errcode.Invalid("memory_scope", "memory_scope must be %s or %s; got %.40q", ownMemory, globalMemory, *scope)
	}
	if c.Name != nil {
		return checkFilled("name", *c.Name)
	}
	return nil
}

// CreateProject makes a project, with a memory of its own unless told otherwise.
func (s *Service) CreateProject(ctx context.Context, settings ProjectChange) (ProjectDetail, error) {
	settings.Name = cmp.Or(settings.Name, new(""))
	if err := cmp.Or(s.MayWrite(), settings.check()); err != nil {
		return ProjectDetail{}, err
	}
	scope := *cmp.Or(settings.MemoryScope, new(ownMemory))
	if scope == globalMemory {
		// Only this route calls it that.
		scope = "unset"
	}
	project, err := change(ctx, s, "create the project", site.CreateProject(map[string]any{
		"name": settings.Name, "instructions": cmp.Or(settings.Instructions, new("")), "memory_scope": scope,
	}), chatgpt.ParseProject)
	if err != nil {
		return ProjectDetail{}, err
	}
	s.mirror.NoteProjects(project)
	cache.Revise(s.cache, projectsKey, cache.SizeOf(project), func(have partialList[Project]) (partialList[Project], bool) {
		have.Items = slices.Concat([]Project{showProject(project)}, have.Items)
		return have, true
	})
	return detailOf(project, cache.Freshness{}), nil
}

// UpdateProject changes a project, which is named by its id or address. The
// site wants every field, so the others are read just before.
func (s *Service) UpdateProject(ctx context.Context, project string, settings ProjectChange) (Changed, error) {
	id, err := projectID(project)
	if err := cmp.Or(s.MayWrite(), err, settings.check()); err != nil {
		return Changed{}, err
	}
	if settings == (ProjectChange{}) {
		return Changed{}, errcode.Invalid("instructions", "give instructions, name or memory_scope")
	}
	// Two updates at once would each put back what the other changed.
	if err := s.projectEdit.Acquire(ctx, 1); err != nil {
		return Changed{}, errcode.NotSent(err)
	}
	defer s.projectEdit.Release(1)
	was, err := s.readProject(ctx, id, true)
	if err != nil {
		return Changed{}, err
	}
	body := map[string]any{
		"name": cmp.Or(settings.Name, &was.Value.Name), "instructions": cmp.Or(settings.Instructions, &was.Value.Instructions),
		"emoji": orNull(was.Value.Emoji), "theme": orNull(was.Value.Theme),
	}
	if settings.MemoryScope != nil {
		body["memory_scope"] = settings.MemoryScope
	}
	if err := s.changeOnly(ctx, "update the project", site.UpdateProject(id, body)); err != nil {
		return Changed{}, err
	}
	s.cache.Forget(projectKey(id))
	s.mirror.NoteProjects(chatgpt.Project{ID: id, Name: *cmp.Or(settings.Name, &was.Value.Name)})
	if settings.Name != nil || settings.MemoryScope != nil {
		s.cache.Forget(projectsKey)
	}
	return Changed{Success: true, ProjectID: id}, nil
}

// DeleteProject deletes a project and its chats. The same route deletes a
// custom GPT, so only a project's id or address is taken.
func (s *Service) DeleteProject(ctx context.Context, project string) (Changed, error) {
	id, err := projectID(project)
	if err := cmp.Or(s.MayDestroy(), err); err != nil {
		return Changed{}, err
	}
	if err := s.changeOnly(ctx, "delete the project", site.DeleteProject(id)); err != nil {
		return Changed{}, err
	}
	s.mirror.NoteProjectDeleted(id)
	dropItem[Project](s.cache, projectsKey, id)
	for _, key := range []string{projectKey(id), chatListsKey, searchesKey, transcriptsKey} {
		s.cache.Forget(key)
	}
	return Changed{Success: true, ProjectID: id}, nil
}

func checkFilled(param, text string) error {
	if strings.TrimSpace(text) == "" {
		return errcode.Invalid(param, "%s is empty", param)
	}
	return nil
}
