// Package files keeps uploads, downloads and archives in the state folder, and
// checks the local paths that callers name.
package files

import (
	"bufio"
	"bytes"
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
	"sync"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/atomicfile"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Options say where files are kept and served.
type Options struct {
	StateDir string
	// Host and Port are the REST listener's, for the files' URLs.
	Host     string
	Port     int
	ReadOnly bool
	// LinkKey is from LoadLinkKey.
	LinkKey []byte
}

// Store keeps files under ids that depend on their name and content.
type Store struct {
	options Options
	log     zerolog.Logger

	// filesMu serializes changes to the kept files. It is taken before reservedMu.
	filesMu    sync.Mutex
	reservedMu sync.Mutex
	// reserved counts the turns in progress that need each file.
	reserved map[string]int
}

// NewStore returns a Store.
func NewStore(options Options, log zerolog.Logger) *Store {
	return &Store{options: options, log: log, reserved: map[string]int{}}
}

// draftPrefix starts the name of a file that is still being written.
const draftPrefix = "draft-"

var fileIDPattern = regexp.MustCompile(`^file-[0-9a-f]{32}$`)

// IsID reports whether s has the form of a kept file's id.
func IsID(s string) bool { return fileIDPattern.MatchString(s) }

// A file is files/ID/NAME, since the browser uploads it under its name on
// disk. files/ID.json describes it, and that one's time is its last use.
func (s *Store) filesDir() string { return filepath.Join(s.options.StateDir, "files") }

func (s *Store) filePath(file turn.File) string {
	return filepath.Join(s.filesDir(), file.ID, file.Name)
}

func (s *Store) fileRecord(id string) string { return filepath.Join(s.filesDir(), id+".json") }

// Add checks and keeps a file for Options.Files. The same name and bytes
// always give the same id. Either of name and mediaType may be empty.
func (s *Store) Add(name, mediaType string, content io.Reader) (turn.File, error) {
	if s.options.ReadOnly {
		return turn.File{}, errcode.PermissionDenied.Errorf("uploads are off because W2A_READ_ONLY is set")
	}
	buffered := bufio.NewReader(content)
	file, err := describeUpload(name, mediaType, buffered)
	if err != nil {
		return turn.File{}, err
	}
	return s.keep(file, buffered, uploadLimit(file))
}

// Describe checks a file as Add does, and returns the same id, but keeps nothing.
func Describe(name string, content io.Reader) (turn.File, error) {
	buffered := bufio.NewReader(content)
	file, err := describeUpload(name, "", buffered)
	if err != nil {
		return turn.File{}, err
	}
	return identify(file, buffered, io.Discard, uploadLimit(file))
}

func describeUpload(name, mediaType string, content *bufio.Reader) (turn.File, error) {
	head, err := content.Peek(sniffLength)
	if err != nil && !errors.Is(err, io.EOF) {
		return turn.File{}, unreadableFile(name, err)
	}
	file := describeFile(name, mediaType, head)
	return file, checkUploadType(file, head)
}

// identify copies the content, and returns the file with its id and size.
func identify(file turn.File, content io.Reader, to io.Writer, limit int64) (_ turn.File, err error) {
	hash := sha256.New()
	hash.Write([]byte(file.Name + "\x00"))
	file.Size, err = io.Copy(io.MultiWriter(to, hash), io.LimitReader(content, limit+1))
	if _, onDisk := errors.AsType[*fs.PathError](err); err != nil && !onDisk {
		return file, unreadableFile(file.Name, err)
	}
	if file.Size > limit {
		return file, errcode.Invalid("files", "the file %q is over the limit of %d MB for its type", file.Name, limit>>20)
	}
	file.ID, file.Created = "file-"+hex.EncodeToString(hash.Sum(nil)[:16]), time.Now()
	return file, err
}

// AddDownload keeps a file that an answer made. Any type is accepted.
func (s *Store) AddDownload(name, mediaType string, data []byte) (turn.File, error) {
	return s.keep(describeFile(name, mediaType, data), bytes.NewReader(data), maxFileBytes)
}

func unreadableFile(name string, err error) error {
	return fmt.Errorf("%w: %w", errcode.Invalid("files", "the file %.200q could not be read: %v", name, err), err)
}

// keep stores the content, and returns the file with its id and size.
func (s *Store) keep(file turn.File, content io.Reader, limit int64) (turn.File, error) {
	if err := os.MkdirAll(s.filesDir(), 0o700); err != nil {
		return turn.File{}, err
	}
	draft, err := os.CreateTemp(s.filesDir(), draftPrefix)
	if err != nil {
		return turn.File{}, err
	}
	defer s.removeFiles(draft.Name())
	file, err = identify(file, content, draft, limit)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return turn.File{}, err
	}

	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	// Replacing a file would break an upload that is reading it.
	if known, err := s.Get(file.ID); err == nil {
		return known, s.touchFile(file.ID)
	}
	record, err := json.Marshal(file)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(s.filePath(file)), 0o700)
	}
	if err == nil {
		err = os.Rename(draft.Name(), s.filePath(file))
	}
	if err == nil {
		err = atomicfile.Write(s.fileRecord(file.ID), record, time.Time{})
	}
	return s.WithURLs([]turn.File{file})[0], err
}

func (s *Store) touchFile(id string) error {
	return os.Chtimes(s.fileRecord(id), time.Time{}, time.Now())
}

func (s *Store) removeFiles(paths ...string) {
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			s.log.Warn().Err(err).Msg("a stored file was not deleted")
		}
	}
}

// Get describes a kept file.
func (s *Store) Get(id string) (file turn.File, err error) {
	missing := errcode.NotFound.Errorf("there is no file with the id %.80q", id)
	missing.Next = "Upload it again with POST /v1/files."
	if !IsID(id) {
		return file, missing
	}
	encoded, err := os.ReadFile(s.fileRecord(id))
	if err == nil {
		var stored record
		err = json.Unmarshal(encoded, &stored)
		file = stored.File
		file.Purpose = stored.Purpose
	}
	if err == nil {
		_, err = os.Stat(s.filePath(file))
	}
	if _, torn := errors.AsType[*json.SyntaxError](err); torn || errors.Is(err, fs.ErrNotExist) {
		return turn.File{}, missing
	}
	return s.WithURLs([]turn.File{file})[0], err
}
