package export

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/atomicfile"
)

// With the id and the extension, a name stays well inside every system's limit.
const maxTitleBytes = 100

// folder holds one file for each chat, TITLE_ID.md. The files are the
// whole record of an export: each one's time is when its chat was read.
type folder struct {
	path, extension string
	// names has the file of each chat that the folder held at the start, by id.
	names map[string]string
}

func openFolder(path, extension string) (*folder, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	opened := &folder{path, extension, map[string]string{}}
	for _, entry := range entries {
		if stem, ours := strings.CutSuffix(entry.Name(), extension); ours {
			_, id, _ := strings.Cut(stem, "_")
			opened.names[id] = entry.Name()
		}
	}
	return opened, err
}

func (f *folder) isCurrent(chat account.ConversationSummary) bool {
	name, exported := f.names[chat.ID]
	info, err := os.Stat(filepath.Join(f.path, name))
	if !exported || err != nil {
		return false
	}
	// The site's time is cut to the second. If it gives no time, any saved copy counts as current.
	updated, err := time.Parse(time.RFC3339, chat.UpdateTime)
	return err != nil || info.ModTime().After(updated.Add(time.Second))
}

// write makes the file appear whole or not at all, so that a resumed export can trust it.
func (f *folder) write(chat account.ConversationSummary, document []byte, readAt time.Time) (name string, err error) {
	// A chat keeps its file when it is renamed.
	name = cmp.Or(f.names[chat.ID], safeName(chat.Title)+"_"+chat.ID+f.extension)
	return name, atomicfile.Write(filepath.Join(f.path, name), document, readAt)
}

// safeName keeps a title's letters and digits, in any script, with hyphens between its words.
func safeName(title string) string {
	name := strings.Join(strings.FieldsFunc(norm.NFC.String(title), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	}), "-")
	name = strings.ToValidUTF8(name[:min(len(name), maxTitleBytes)], "")
	return cmp.Or(strings.TrimSuffix(name, "-"), "chat")
}
