package bridge

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// File is a file that the daemon keeps: a caller's, or one that an answer made.
type File struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	Type string `json:"mime_type,omitempty"`
	Size int64  `json:"size,omitempty"`
	URL  string `json:"url,omitempty" jsonschema:"Serves the file's bytes"`
	// Error is set, in place of ID and URL, for a file that could not be fetched.
	Error   string    `json:"error,omitempty" jsonschema:"Why the file could not be fetched"`
	Created time.Time `json:"created,omitzero"`
}

// draftPrefix starts the name of a file that is still being written.
const draftPrefix = "draft-"

var fileIDPattern = regexp.MustCompile(`^file-[0-9a-f]{32}$`)

// IsFileID reports whether s has the form of a kept file's id.
func IsFileID(s string) bool { return fileIDPattern.MatchString(s) }

// A file is files/ID/NAME, since the browser uploads it under its name on
// disk. files/ID.json describes it, and that one's time is its last use.
func (b *Bridge) filesDir() string { return filepath.Join(b.config.StateDir, "files") }

func (b *Bridge) filePath(file File) string { return filepath.Join(b.filesDir(), file.ID, file.Name) }

func (b *Bridge) fileRecord(id string) string { return filepath.Join(b.filesDir(), id+".json") }

// AddFile checks and keeps a file for Options.Files. The same name and bytes
// always give the same id. Either of name and mediaType may be empty.
func (b *Bridge) AddFile(name, mediaType string, content io.Reader) (File, error) {
	if b.config.ReadOnly {
		return File{}, CodePermissionDenied.Errorf("files are not taken because W2A_READ_ONLY is set")
	}
	buffered := bufio.NewReader(content)
	head, err := buffered.Peek(sniffLength)
	if err != nil && !errors.Is(err, io.EOF) {
		return File{}, unreadableFile(name, err)
	}
	file := describeFile(name, mediaType, head)
	if err := checkUploadType(file, head); err != nil {
		return File{}, err
	}
	return b.keepFile(file, buffered, uploadLimit(file))
}

func unreadableFile(name string, err error) error {
	return fmt.Errorf("%w: %w", Invalid("files", "the file %.200q could not be read: %v", name, err), err)
}

// keepFile stores the content, and returns the file with its id and size.
func (b *Bridge) keepFile(file File, content io.Reader, limit int64) (File, error) {
	if err := os.MkdirAll(b.filesDir(), 0o700); err != nil {
		return File{}, err
	}
	draft, err := os.CreateTemp(b.filesDir(), draftPrefix)
	if err != nil {
		return File{}, err
	}
	defer b.removeFiles(draft.Name())
	hash := sha256.New()
	hash.Write([]byte(file.Name + "\x00"))
	file.Size, err = io.Copy(io.MultiWriter(draft, hash), io.LimitReader(content, limit+1))
	if _, onDisk := errors.AsType[*fs.PathError](err); err != nil && !onDisk {
		err = unreadableFile(file.Name, err)
	}
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return File{}, err
	}
	if file.Size > limit {
		return File{}, Invalid("files", "the file %q is over the limit of %d MB for its type", file.Name, limit>>20)
	}
	file.ID, file.Created = "file-"+hex.EncodeToString(hash.Sum(nil)[:16]), time.Now()

	b.filing.Lock()
	defer b.filing.Unlock()
	// Replacing a file would break an upload that is reading it.
	if known, err := b.File(file.ID); err == nil {
		return known, b.touchFile(file.ID)
	}
	record, err := json.Marshal(file)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(b.filePath(file)), 0o700)
	}
	if err == nil {
		err = os.Rename(draft.Name(), b.filePath(file))
	}
	if err == nil {
		err = os.WriteFile(b.fileRecord(file.ID), record, 0o600)
	}
	return b.located([]File{file})[0], err
}

func (b *Bridge) touchFile(id string) error {
	return os.Chtimes(b.fileRecord(id), time.Time{}, time.Now())
}

func (b *Bridge) removeFiles(paths ...string) {
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			b.log.Warn().Err(err).Msg("a stored file was not deleted")
		}
	}
}

// File describes a kept file.
func (b *Bridge) File(id string) (file File, err error) {
	missing := CodeNotFound.Errorf("there is no file with the id %.80q", id)
	missing.Next = "Upload it again with POST /v1/files."
	if !IsFileID(id) {
		return file, missing
	}
	record, err := os.ReadFile(b.fileRecord(id))
	if err == nil {
		err = json.Unmarshal(record, &file)
	}
	if err == nil {
		_, err = os.Stat(b.filePath(file))
	}
	if _, torn := errors.AsType[*json.SyntaxError](err); torn || errors.Is(err, fs.ErrNotExist) {
		return File{}, missing
	}
	return b.located([]File{file})[0], err
}
