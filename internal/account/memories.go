package account

import (
	"context"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/site"
)

const (
	memoriesKey   = "memories"
	responseRunes = 200
)

// Memory is one saved memory.
type Memory struct {
	ID        string `json:"id"`
	Content   string `json:"content"`
	CreatedAt string `json:"created_at" jsonschema:"Empty when the site does not say"`
	UpdatedAt string `json:"updated_at" jsonschema:"Only its date is meaningful"`
}

func (m Memory) identity() string { return m.ID }

func (s *Service) memorySource(key string) cache.Source[partialList[Memory]] {
	return onePage(s, key, "list memories", site.ListMemories(), cache.ShortTTL, chatgpt.ParseMemories, func(m chatgpt.Memory) Memory {
		return Memory{ID: m.ID, Content: m.Content, CreatedAt: stamp(m.Created), UpdatedAt: stamp(m.Updated)}
	})
}

// Memories lists the account's saved memories.
func (s *Service) Memories(ctx context.Context, window paging.Window) (Listing[Memory], error) {
	return list(ctx, s, s.memorySource(memoriesKey), window)
}

// DeleteMemory deletes one memory.
func (s *Service) DeleteMemory(ctx context.Context, id string) (Changed, error) {
	if err := s.MayDestroy(); err != nil {
		return Changed{}, err
	}
	if !site.IsID(id) {
		return Changed{}, errcode.Invalid("memory_id", "memory_id must be an id from the list of memories; got %.80q", id)
	}
	if err := s.changeOnly(ctx, "delete the memory", site.DeleteMemory(id)); err != nil {
		return Changed{}, err
	}
	dropItem[Memory](s.cache, memoriesKey, id)
	return Changed{Success: true, MemoryID: id}, nil
}
