package sim

import (
	"net/http"
	"slices"
)

func (s *Site) listMemories(c call) result {
	list, tokens := []object{}, 0
	for _, m := range s.memories {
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

func (s *Site) deleteMemory(c call) result {
	i := slices.IndexFunc(s.memories, func(m Memory) bool { return m.ID == c.PathValue("id") })
	if i < 0 {
		return detail(http.StatusNotFound, "Not Found")
	}
	s.recordChange("memory-delete", s.memories[i].ID, s.memories[i].Content)
	s.memories = slices.Delete(s.memories, i, i+1)
	return success(object{"success": true})
}
