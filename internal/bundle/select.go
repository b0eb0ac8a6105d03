package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/turn"
)

// Query is the files that a caller asks for.
type Query struct {
	// Patterns are files, folders and globs. One that starts with ! excludes what it matches.
	Patterns []string
	// BaseDir is the absolute folder that relative patterns start from. Without it they are refused.
	BaseDir string
	// Allow, when set, decides which paths may be read.
	Allow func(path string) (files.LocalFile, error)
	// TakesIDs lets a pattern be the id of a file that the daemon keeps.
	TakesIDs bool
	// Omit are absolute paths that folders and globs leave out.
	Omit []string
}

func (q *Query) allow(path string) (files.LocalFile, error) {
	if q.Allow == nil {
		return files.LocalFile{}, nil
	}
	return q.Allow(path)
}

func (q *Query) open(path string) (*os.File, error) {
	if q.Allow == nil {
		return os.Open(path)
	}
	allowed, err := q.Allow(path)
	if err != nil {
		return nil, err
	}
	return allowed.Open()
}

// Selection is the files that a query chose.
type Selection struct {
	Bundle
	Skipped  []Skipped
	Warnings []string

	// attachments has the files that are still to be kept, by path.
	attachments map[string]attachment
	textBytes   int
}

// Select expands the patterns and reads the files. It keeps and sends nothing.
func Select(ctx context.Context, query Query) (*Selection, error) {
	if len(query.Patterns) > MaxFiles {
		return nil, errcode.Invalid("files", "there are %d files and patterns, and the limit is %d", len(query.Patterns), MaxFiles)
	}
	f := &finder{Query: &query, ctx: ctx, byPath: map[string]*candidate{}, folders: map[string][]string{}}
	if err := f.find(); err != nil {
		return nil, err
	}
	s := &Selection{Bundle: Bundle{Base: filepath.ToSlash(f.base), Folders: f.folders}, attachments: map[string]attachment{}}
	alone := attachedAlone(f.found, f.namedBytes)
	for _, c := range f.found {
		reason, err := s.read(f, c, alone[c])
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		} else if reason != "" {
			f.skip(c.absolute, false, reason)
		}
	}
	slices.SortFunc(f.skipped, func(a, b Skipped) int { return strings.Compare(a.Path, b.Path) })
	s.Skipped = slices.DeleteFunc(slices.Compact(f.skipped), func(skipped Skipped) bool {
		c := f.byPath[skipped.Path]
		return c != nil && (c.named || skipped.Reason == skipIgnored)
	})
	if len(s.Files) == 0 && len(query.Patterns) > 0 {
		return nil, errcode.Invalid("files", "no file is left to send: all are excluded or skipped%s", strings.TrimSuffix("; "+describeSkipped(s.Skipped), "; "))
	}
	return s, s.describeAttachments()
}

// attachedAlone returns the named files that are attached even if they are text: all, unless they are too many or share a name.
func attachedAlone(found []*candidate, namedBytes int64) map[*candidate]bool {
	// Some reports have the site take only 10 files. More are risked only if they might not fit in a bundle.
	const safeUploads, packableBytes = 10, 300_000
	limit := safeUploads
	if namedBytes > packableBytes {
		limit = turn.MaxFilesPerPrompt
	}
	uploads, packs, names := 0, 0, map[string]int{}
	for _, c := range found {
		if c.named || c.id != "" || isDocument(c.path) {
			uploads++
			names[uploadName(c.path)]++
		} else {
			packs = 1
		}
	}
	alone := map[*candidate]bool{}
	for _, c := range found {
		alone[c] = c.named && uploads+packs <= limit && names[uploadName(c.path)] == 1
	}
	return alone
}

func uploadName(name string) string { return strings.ToLower(files.SafeFileName(name)) }

// read adds a file to the selection, or says why not.
func (s *Selection) read(f *finder, c *candidate, alone bool) (skip string, _ error) {
	if c.id != "" {
		s.Files = append(s.Files, File{ID: c.id})
		return "", nil
	}
	got, err := readContent(f.Query, c, alone, MaxTextBytes-s.textBytes)
	switch {
	case errors.Is(err, errTooMuchText):
		return "", s.tooMuchText(c.path, got.size)
	case err != nil && c.named:
		return "", unreadable(c.path, err)
	case err != nil:
		return reasonOf(err), nil
	}
	if hasSecretName(path.Base(c.path)) || holdsPrivateKey(got.start) {
		if !c.named {
			return skipSecret, nil
		}
		s.Warnings = append(s.Warnings, fmt.Sprintf("%q is likely a secret, and is included because you named it", c.path))
	}
	switch {
	case got.pack:
		s.textBytes += len(got.start)
		s.Files = append(s.Files, File{Path: c.path, Text: got.start})
	case c.named || isDocument(c.path) && isUploadable(c.path, got.head):
		s.attachments[c.path] = got.attachment
		s.Files = append(s.Files, File{Path: c.path})
	case isBinary(got.head):
		return skipBinary, nil
	default:
		return skipNotUTF8, nil
	}
	return "", nil
}

func (s *Selection) tooMuchText(name string, size int64) error {
	sizes := []FileSize{{Path: name, Bytes: size}}
	for _, file := range s.Files {
		sizes = append(sizes, FileSize{Path: file.Path, Bytes: int64(len(file.Text))})
	}
	slices.SortStableFunc(sizes, func(a, b FileSize) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return tooLarge(fmt.Sprintf("the text files add up to more than %d MB, which is the limit. The largest so far: %s", MaxTextBytes>>20,
		listFirst(sizes, namedFiles, func(f FileSize) string { return fmt.Sprintf("%s (%d KB)", f.Path, f.Bytes>>10) })))
}

// describeAttachments gives each attachment a name of its own and the id that it will have, and checks that the site takes it.
func (s *Selection) describeAttachments() error {
	names := map[string]int{uploadName(PackedName): min(1, s.textBytes)}
	for name := range s.attachments {
		names[uploadName(name)]++
	}
	for i := range s.Files {
		file := &s.Files[i]
		source, found := s.attachments[file.Path]
		if !found {
			continue
		}
		if file.Name = path.Base(file.Path); names[uploadName(file.Path)] > 1 {
			file.Name = flatName(file.Path)
		}
		if err := source.keepAs(file, files.Describe); err != nil {
			return err
		}
	}
	return nil
}

// flatName keeps a path's folders in a name, as far as they fit.
func flatName(name string) string {
	const longest = 100
	name = strings.ReplaceAll(name, "/", "_")
	return files.SafeFileName(strings.ToValidUTF8(name[max(0, len(name)-longest):], ""))
}

// Keeper gives a file to the daemon.
type Keeper func(name string, content io.Reader) (turn.File, error)

func (a attachment) keepAs(file *File, keep Keeper) error {
	content, err := a.open()
	if err != nil {
		return unreadable(file.Path, err)
	}
	defer content.Close()
	kept, err := keep(file.Name, content)
	file.ID, file.Name = kept.ID, cmp.Or(kept.Name, file.Name)
	return err
}

// Keep gives the daemon the attachments and then the bundle, and returns the bundle's id.
func (s *Selection) Keep(keep Keeper) (string, error) {
	for i := range s.Files {
		if source, found := s.attachments[s.Files[i].Path]; found {
			if err := source.keepAs(&s.Files[i], keep); err != nil {
				return "", err
			}
		}
	}
	encoded, err := s.encode()
	if err != nil {
		return "", err
	}
	kept, err := keep(StoredName, encoded)
	return kept.ID, err
}
