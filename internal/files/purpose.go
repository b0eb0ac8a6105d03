package files

import (
	"encoding/json"
	"time"

	"chatgpt-web2api/internal/atomicfile"
	"chatgpt-web2api/internal/turn"
)

// The purposes that set a file apart from those for prompts. The names are OpenAI's.
const (
	PurposeBatch       = "batch"
	PurposeBatchOutput = "batch_output"
)

// record is how a file is described on disk.
type record struct {
	turn.File
	Purpose string `json:"purpose,omitempty"`
}

// SetPurpose notes what a kept file is for.
func (s *Store) SetPurpose(id, purpose string) (turn.File, error) {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	file, err := s.Get(id)
	if err != nil || file.Purpose == purpose {
		return file, err
	}
	stored := record{file, purpose}
	stored.URL, file.Purpose = "", purpose
	encoded, err := json.Marshal(stored)
	if err != nil {
		return file, err
	}
	return file, atomicfile.Write(s.fileRecord(id), encoded, time.Time{})
}
