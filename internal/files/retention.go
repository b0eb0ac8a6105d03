package files

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Upload is a kept file that goes with a prompt.
type Upload struct {
	turn.File
	Path string
}

// Open opens a kept file for reading.
func (s *Store) Open(id string) (turn.File, *os.File, error) {
	file, err := s.Get(id)
	if err != nil {
		return turn.File{}, nil, err
	}
	content, err := os.Open(s.filePath(file))
	return file, content, err
}

// List lists the kept files, newest first.
func (s *Store) List() ([]turn.File, error) {
	entries, err := s.fileEntries()
	var files []turn.File
	for _, entry := range entries {
		if file, err := s.Get(entry.Name()); err == nil {
			files = append(files, file)
		} else if !errcode.NotFound.Is(err) {
			return nil, err
		}
	}
	slices.SortStableFunc(files, func(a, s turn.File) int { return s.Created.Compare(a.Created) })
	return files, err
}

func (s *Store) fileEntries() ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(s.filesDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Delete deletes the daemon's copy of a file. One on the site stays there.
func (s *Store) Delete(id string) error {
	if s.options.ReadOnly {
		return errcode.PermissionDenied.Errorf("files are not deleted because W2A_READ_ONLY is set")
	}
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	if _, err := s.Get(id); err != nil {
		return err
	}
	if s.fileInUse(id) {
		return errcode.Invalid("file_id", "a turn in progress needs that file; delete it after the turn ends")
	}
	return errors.Join(os.Remove(s.fileRecord(id)), os.RemoveAll(s.filePath(turn.File{ID: id})))
}

// Reserve protects files from Delete and Prune until release is called, once.
func (s *Store) Reserve(ids []string) (release func()) {
	count := func(change int) {
		s.reservedMu.Lock()
		defer s.reservedMu.Unlock()
		for _, id := range ids {
			if s.reserved[id] += change; s.reserved[id] == 0 {
				delete(s.reserved, id)
			}
		}
	}
	count(+1)
	return func() { count(-1) }
}

func (s *Store) fileInUse(id string) bool {
	s.reservedMu.Lock()
	defer s.reservedMu.Unlock()
	return s.reserved[id] > 0
}

// Prune deletes the files last used before the time, and what a crash left.
func (s *Store) Prune(before time.Time) error {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	entries, err := s.fileEntries()
	for _, entry := range entries {
		id := strings.TrimSuffix(entry.Name(), ".json")
		if !IsID(id) && !strings.HasPrefix(id, draftPrefix) {
			continue
		}
		lastUse, err := os.Stat(s.fileRecord(id))
		if err != nil {
			lastUse, err = entry.Info()
		}
		if err == nil && lastUse.ModTime().Before(before) && !s.fileInUse(id) {
			s.removeFiles(s.fileRecord(id), s.filePath(turn.File{ID: id}))
		}
	}
	return err
}

// Use returns a request's files, each once, and delays their pruning.
func (s *Store) Use(ids []string) (files []turn.File, err error) {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	for i, id := range ids {
		if slices.Contains(ids[:i], id) {
			continue
		}
		file, err := s.Get(id)
		if err == nil {
			err = s.touchFile(id)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, turn.File{ID: id, Name: file.Name, Size: file.Size})
	}
	return files, nil
}

// Uploads checks the turn's files: a browser takes a missing one without complaint.
func (s *Store) Uploads(t *turn.Turn) (uploads []Upload, err error) {
	for _, file := range t.Uploads {
		if _, err := os.Stat(s.filePath(file)); err != nil {
			return nil, errcode.UploadFailed.Errorf("the daemon's copy of %q is gone", file.Name)
		}
		uploads = append(uploads, Upload{file, s.filePath(file)})
	}
	return uploads, nil
}
