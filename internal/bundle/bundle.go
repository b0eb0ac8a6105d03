// Package bundle turns files, folders and globs into what goes with a prompt: text files
// packed into one text, and other files attached. It leaves out what a conversation has already.
package bundle

import (
	"bytes"
	"encoding/json"
	"io"
	"path"
	"strings"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/turn"
)

const (
	// MaxFiles and MaxTextBytes limit a selection. Both are far more than any model takes.
	MaxFiles     = 10_000
	MaxTextBytes = 50 << 20

	// StoredName is the name under which the daemon keeps a Bundle.
	StoredName     = "bundle.json"
	maxStoredBytes = 2 * MaxTextBytes
)

// Bundle is all the files that a caller chose for a prompt, as they were at that moment.
// Its JSON form is stored while its turn is queued: only add fields.
type Bundle struct {
	Files []File `json:"files"`
	// Base is the folder that paths are relative to, with forward slashes.
	Base string `json:"base,omitempty"`
	// Folders has the names in each folder that was read, by its absolute path. It shows which earlier files are gone.
	Folders map[string][]string `json:"folders,omitempty"`
}

// File is a text to pack, or else an attachment.
type File struct {
	// Path is empty for a file that the caller gave by its id. Such a file is always sent.
	Path string `json:"path,omitempty"`
	Text string `json:"text,omitempty"`
	// ID and Name are set for an attachment.
	ID   string `json:"file_id,omitempty"`
	Name string `json:"name,omitempty"`
}

func (f *File) attached() bool { return f.ID != "" }

// digest identifies the content. An attachment's id depends on its content too.
func (f *File) digest() string { return turn.Digest(f.ID, f.Text) }

// uploads counts the files that the bundle attaches if nothing is left out.
func (b *Bundle) uploads() int {
	message := b.Message(nil)
	if message.Packed != "" {
		return len(message.Attached) + 1
	}
	return len(message.Attached)
}

// ref describes the bundle for a request. Folders is not in the digest: a retry
// must be recognised even if another file has appeared beside the chosen ones.
func (b *Bundle) ref(id string) *turn.Bundle {
	ref := &turn.Bundle{ID: id, Uploads: b.uploads()}
	var parts []string
	for _, file := range b.Files {
		parts = append(parts, file.Path, file.digest())
		if file.attached() {
			ref.Attachments = append(ref.Attachments, file.ID)
		}
	}
	ref.Digest = turn.Digest(parts...)
	return ref
}

func (b *Bundle) encode() (io.Reader, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	return &encoded, encoder.Encode(b)
}

// Load reads a bundle that the daemon keeps.
func Load(store *files.Store, id string) (*Bundle, error) {
	_, content, err := store.Open(id)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	var b Bundle
	if err := json.NewDecoder(io.LimitReader(content, maxStoredBytes)).Decode(&b); err != nil {
		return nil, errcode.Invalid("bundle", "the file %s is not a bundle in JSON of up to %d MB: %v", id, maxStoredBytes>>20, err)
	}
	if len(b.Files) == 0 || len(b.Files) > MaxFiles {
		return nil, errcode.Invalid("bundle", "a bundle must have 1 to %d files; got %d", MaxFiles, len(b.Files))
	}
	seen := map[string]bool{"": false}
	for i, file := range b.Files {
		if seen[file.Path] || file.Path == "" && !file.attached() || file.attached() && file.Text != "" {
			return nil, errcode.Invalid("bundle", "the bundle's files[%d] needs a path of its own, and either text or file_id", i)
		}
		seen[file.Path] = file.Path != ""
	}
	return &b, nil
}

// Ref checks a kept bundle, and describes it for a request.
func Ref(store *files.Store, id string, resend bool) (*turn.Bundle, error) {
	b, err := Load(store, id)
	if err != nil {
		return nil, err
	}
	ref := b.ref(id)
	ref.Resend = resend
	return ref, nil
}

// origin returns the absolute path of a file that was named relative to base.
func origin(base, name string) string {
	if path.IsAbs(name) || strings.HasPrefix(name[min(1, len(name)):], ":/") {
		return name
	}
	return path.Join(base, name)
}
