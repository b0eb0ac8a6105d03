// Package atomicfile writes a file so that it appears whole or not at all.
// The libraries for this cannot stay inside an os.Root, or set the file's time before it appears.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// Write creates or replaces a file that only its owner can read. If it fails, an older file stays as it was.
// A zero modified means now.
func Write(path string, data []byte, modified time.Time) error {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	return WriteIn(root, filepath.Base(path), data, modified)
}

// WriteIn is Write for a file inside root.
func WriteIn(root *os.Root, name string, data []byte, modified time.Time) error {
	draftName := filepath.Join(filepath.Dir(name), ".draft-"+rand.Text())
	draft, err := root.OpenFile(draftName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close(), root.Chtimes(draftName, modified, modified)); err == nil {
		err = root.Rename(draftName, name)
	}
	if err != nil {
		return errors.Join(err, root.Remove(draftName))
	}
	return nil
}
