package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"chatgpt-web2api/internal/atomicfile"
)

// recordsName has no extension, so that a program that reads the folder's .json or .md files passes it by.
const recordsName = ".chatgpt-web2api-export"

// record says which state of a chat a file holds.
type record struct {
	ID      string `json:"id"`
	Format  string `json:"format"`
	File    string `json:"file"`
	Title   string `json:"title"`
	GizmoID string `json:"gizmo_id,omitempty"`
	// Updated is the chat's time in the site's list.
	Updated    string    `json:"update_time"`
	ReadAt     time.Time `json:"read_at"`
	Unfinished bool      `json:"unfinished,omitempty"`
	Size       int64     `json:"size"`
	SHA256     string    `json:"sha256"`
}

// records is a file of JSON lines, in which a later line replaces an earlier one for the same file.
type records struct {
	root *os.Root
	// byID has the records of one format's files.
	byID map[string]record
}

// loadRecords also rewrites the file without its replaced and damaged lines. A chat that loses its line is exported again.
func loadRecords(root *os.Root, format string) (*records, error) {
	loaded := &records{root, map[string]record{}}
	data, err := root.ReadFile(recordsName)
	if errors.Is(err, fs.ErrNotExist) {
		return loaded, nil
	}
	if err != nil {
		return loaded, err
	}
	lines := map[string][]byte{}
	for line := range bytes.Lines(data) {
		var r record
		if json.Unmarshal(line, &r) != nil || !bytes.HasSuffix(line, []byte("\n")) {
			continue
		}
		lines[r.ID+Extensions[r.Format]] = line
		if Extensions[r.Format] == Extensions[format] {
			loaded.byID[r.ID] = r
		}
	}
	var tidy []byte
	for _, key := range slices.Sorted(maps.Keys(lines)) {
		tidy = append(tidy, lines[key]...)
	}
	if len(tidy) == len(data) {
		return loaded, nil
	}
	return loaded, atomicfile.WriteIn(root, recordsName, tidy, time.Time{})
}

func (r *records) add(added record) error {
	file, err := r.root.OpenFile(recordsName, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(added), file.Close())
}
