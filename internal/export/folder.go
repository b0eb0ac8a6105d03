package export

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/atomicfile"
	"chatgpt-web2api/internal/mirrorsync"
)

const (
	// With the id and the extension, a name stays well inside every system's limit.
	maxTitleBytes = 100
	// A project's folder has the end of its id in its name, because names repeat and Windows reserves some.
	projectIDCharacters = 6
)

// folder holds one file for each chat, TITLE_ID.md, and a record of what each file holds.
type folder struct {
	root    *os.Root
	format  string
	records *records
	// names has the file of each chat that the folder held at the start, by id.
	names map[string]string
}

func openFolder(folderPath, format string) (*folder, error) {
	if err := os.MkdirAll(folderPath, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(folderPath)
	if err != nil {
		return nil, err
	}
	f := &folder{root: root, format: format, names: map[string]string{}}
	f.records, err = loadRecords(root, format)
	if err = errors.Join(err, f.findFiles()); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *folder) close() {
	_ = f.root.Close() // it is only a handle of the folder
}

func (f *folder) findFiles() error {
	patterns := []string{"*"}
	if f.format == FormatNotes {
		patterns = append(patterns, "*/*")
	}
	for _, pattern := range patterns {
		names, err := fs.Glob(f.root.FS(), pattern+Extensions[f.format])
		if err != nil {
			return err
		}
		for _, name := range names {
			_, id, _ := strings.Cut(strings.TrimSuffix(path.Base(name), Extensions[f.format]), "_")
			if f.names[id] == "" || f.records.byID[id].File == name {
				f.names[id] = name
			}
		}
	}
	return nil
}

// isCurrent never goes by a file's time, which a copy or a restore changes.
func (f *folder) isCurrent(listed account.ConversationSummary) bool {
	saved, recorded := f.records.byID[listed.ID]
	info, err := f.root.Stat(f.names[listed.ID])
	// A file that has grown has the user's notes in it. One that has shrunk lacks something.
	if !recorded || saved.Format != f.format || err != nil || info.Size() < saved.Size || saved.Unfinished {
		return false
	}
	if f.format != account.FormatMarkdown && (saved.Title != listed.Title || saved.GizmoID != gizmoOf(listed.GizmoID)) {
		return false
	}
	// The site's time is cut to the second. If it gives no time, any saved copy counts as current.
	updated, err := time.Parse(time.RFC3339, listed.UpdateTime)
	return err != nil || saved.Updated == listed.UpdateTime && saved.ReadAt.After(updated.Add(time.Second))
}

// place returns the name for a chat's file, and makes its folder. A chat keeps its file's name when it is renamed.
func (f *folder) place(listed account.ConversationSummary, in account.Project) (name string, err error) {
	old := f.names[listed.ID]
	name = path.Base(cmp.Or(old, safeName(listed.Title)+"_"+listed.ID+Extensions[f.format]))
	if in.ID != "" {
		subfolder := safeName(in.Name) + "_" + safeName(in.ID[max(0, len(in.ID)-projectIDCharacters):])
		if err := f.root.MkdirAll(subfolder, 0o700); err != nil {
			return "", err
		}
		name = path.Join(subfolder, name)
	}
	if _, err := f.root.Stat(name); old != "" && errors.Is(err, fs.ErrNotExist) {
		return name, f.root.Rename(old, name)
	}
	return name, nil
}

// write makes the file appear whole or not at all, and then records it. kept names the copy of a file that it replaced, if it made one.
func (f *folder) write(name string, listed account.ConversationSummary, chat *savedChat, document []byte) (kept string, err error) {
	if kept, err = f.keepEdits(name, listed.ID, document); err != nil {
		return "", err
	}
	if err := atomicfile.WriteIn(f.root, name, document, time.Time{}); err != nil {
		return kept, err
	}
	return kept, f.records.add(record{
		ID: listed.ID, Format: f.format, File: name, Title: listed.Title, GizmoID: gizmoOf(listed.GizmoID), Updated: listed.UpdateTime,
		ReadAt: chat.readAt, Unfinished: chat.lacksPicture || chat.mayStillGrow(), Size: int64(len(document)), SHA256: checksum(document),
	})
}

// keepEdits copies a Markdown file that is not as it was written, unless the new one has all its text.
func (f *folder) keepEdits(name, id string, document []byte) (kept string, err error) {
	if f.format == account.FormatJSON {
		return "", nil
	}
	old, err := f.root.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (bytes.HasPrefix(document, old) || checksum(old) == f.records.byID[id].SHA256) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	kept = name + "." + checksum(old)[:8] + ".bak"
	return kept, atomicfile.WriteIn(f.root, kept, old, time.Time{})
}

// mayStillGrow reports whether an answer may have been running, during which the site's time for the chat stands still.
func (c *savedChat) mayStillGrow() bool {
	if len(c.Messages) == 0 {
		return false
	}
	last := c.Messages[len(c.Messages)-1]
	// A time that the site did not give stays zero.
	began, _ := time.Parse(time.RFC3339, last.CreateTime)
	updated, _ := time.Parse(time.RFC3339, c.UpdateTime)
	return last.Unfinished && mirrorsync.MayStillRun(began, updated, c.readAt)
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func gizmoOf(id *string) string { return *cmp.Or(id, new("")) }

// safeName keeps a title's letters and digits, in any script, with hyphens between its words.
func safeName(title string) string {
	name := strings.Join(strings.FieldsFunc(norm.NFC.String(title), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	}), "-")
	name = strings.ToValidUTF8(name[:min(len(name), maxTitleBytes)], "")
	return cmp.Or(strings.TrimSuffix(name, "-"), "chat")
}
