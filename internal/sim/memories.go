package sim

import (
	"net/http"
	"slices"
)

func (b *backend) listMemories(c call) result {
	list, tokens := []object{}, 0
	for _, m := range b.memories {
		tokens += len(m.Content) / 4
		if c.query("include_memory_entries") == "true" {
			list = append(list, object{
				"id": m.ID, "content": m.Content, "updated_at": "2026-08-14", "created_timestamp": nil,
				"conversation_id": nil, "gizmo_id": nil, "status": "warm", "labels": nil,
			})
		}
	}
	return success(object{"memories": list, "memory_num_tokens": tokens, "memory_max_tokens": 10000})
}

func (b *backend) deleteMemory(c call) result {
	i := slices.IndexFunc(b.memories, func(m Memory) bool { return m.ID == c.PathValue("id") })
	if i < 0 {
		return detail(http.StatusNotFound, "Not Found")
	}
	b.recordChange("memory-delete", b.memories[i].ID, b.memories[i].Content)
	b.memories = slices.Delete(b.memories, i, i+1)
	return success(object{"success": true})
}
