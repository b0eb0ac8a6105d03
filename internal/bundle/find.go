package bundle

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
)

const (
	// maxEntries limits the names that are looked at, chosen or not.
	maxEntries    = 200_000
	maxExclusions = 100
)

// Skipped is a file or folder that a pattern covers, but that is left out.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// The reasons for leaving something out.
const (
	skipIgnored    = "ignored by Git"
	skipGit        = "Git's own data"
	skipSecret     = "likely a secret"
	skipBinary     = "binary"
	skipNotUTF8    = "not UTF-8 text"
	skipLink       = "a link"
	skipSpecial    = "not an ordinary file"
	skipForbidden  = "not allowed by file_roots"
	skipUnreadable = "cannot be read"
	skipOurs       = "this program's own output or data"
)

// candidate is a file that a pattern chose, before it is read.
type candidate struct {
	// id is set, and nothing else, for a file that the daemon keeps.
	id             string
	absolute, path string
	// named is set if the caller named this very file.
	named bool
}

// finder expands a query's patterns.
type finder struct {
	*Query
	ctx        context.Context
	base       string
	exclusions []*exclusion
	entries    int
	namedBytes int64

	found   []*candidate
	byPath  map[string]*candidate
	skipped []Skipped
	folders map[string][]string
}

func (f *finder) find() error {
	// An id has an empty root.
	var all, paths []pattern
	for _, given := range f.Patterns {
		p, err := f.parse(given)
		switch {
		case err != nil:
			return err
		case strings.HasPrefix(given, "!"):
			f.exclusions = append(f.exclusions, &exclusion{pattern: p})
		case p.root == "":
			all = append(all, p)
		default:
			all, paths = append(all, p), append(paths, p)
		}
	}
	if len(f.exclusions) > maxExclusions {
		return errcode.Invalid("files", "there are more than %d patterns that start with !", maxExclusions)
	}
	f.base = baseOf(f.BaseDir, paths)
	for _, p := range all {
		if err := f.expand(p); err != nil {
			return err
		}
	}
	for _, e := range f.exclusions {
		if !e.used {
			return errcode.Invalid("files", "%.300q excludes nothing that the other patterns choose; correct it or leave it out", e.given)
		}
	}
	return nil
}

func (f *finder) parse(given string) (pattern, error) {
	name, excludes := strings.CutPrefix(given, "!")
	switch bare := strings.TrimSuffix(filepath.ToSlash(name), "/"); {
	case name == "" || len(name) > maxPatternBytes || strings.ContainsRune(name, 0):
		return pattern{}, errcode.Invalid("files", "%.80q is not a path or a pattern of 1 to %d bytes", given, maxPatternBytes)
	case strings.Contains(name, "://"):
		return pattern{}, errcode.Invalid("files", "%.200q is a URL, and the daemon does not download URLs: save the file and give its path", name)
	case f.TakesIDs && files.IsID(given):
		return pattern{given: given}, nil
	case excludes && !strings.Contains(bare, "/"):
		return pattern{given: given, glob: bare}, checkGlob(given, bare)
	case excludes && strings.HasPrefix(bare, "**/") && f.BaseDir == "":
		return pattern{given: given, root: f.anyRoot(), glob: bare}, checkGlob(given, bare)
	case filepath.IsAbs(name):
		name = filepath.Clean(name)
	case f.BaseDir == "":
		return pattern{}, errcode.Invalid("files", "%.300q is not an absolute path; give one, or give base_dir", given)
	case filepath.VolumeName(name) != "" || os.IsPathSeparator(name[0]):
		// On Windows, \name and C:name are neither absolute nor below the working folder.
		absolute, err := filepath.Abs(name)
		if err != nil {
			return pattern{}, errcode.Invalid("files", "%.300q: %v", given, err)
		}
		name = absolute
	default:
		name = filepath.Join(f.BaseDir, name)
	}
	// This comes before any look at the disk, so that an error tells nothing of a forbidden place.
	if _, err := f.allow(name); err != nil {
		return pattern{}, err
	}
	return splitPattern(given, name)
}

// anyRoot is the top of the drive that the first absolute path is on.
func (f *finder) anyRoot() string {
	return filepath.VolumeName(f.Patterns[max(0, slices.IndexFunc(f.Patterns, filepath.IsAbs))]) + string(filepath.Separator)
}

func (f *finder) expand(p pattern) error {
	if p.root == "" {
		f.found = append(f.found, &candidate{id: p.given})
		return nil
	}
	info, err := os.Stat(p.root)
	switch {
	case err != nil && p.glob == "":
		return errcode.Invalid("files", "could not read %.300q: %v", p.given, errors.Unwrap(err))
	case err == nil && !info.IsDir() && p.glob == "":
		return f.addNamed(p, info)
	}
	w := &walk{finder: f, pattern: p}
	if err == nil && info.IsDir() {
		if w.rules, err = rulesAbove(p.root, f.base); err != nil {
			return err
		}
		if err := w.folder(p.root, p.glob == ""); err != nil {
			return err
		}
	}
	if !w.matched {
		return errcode.Invalid("files", "%.300q matches no file", p.given)
	}
	return nil
}

func (f *finder) addNamed(p pattern, info fs.FileInfo) error {
	// A pipe is what a shell gives for <(command), but it could keep the daemon waiting for ever.
	if !info.Mode().IsRegular() && (f.Allow != nil || info.Mode()&fs.ModeNamedPipe == 0) {
		return errcode.Invalid("files", "%.300q is not an ordinary file", p.given)
	}
	if f.excluded(p.root) {
		return nil
	}
	if folder := filepath.Dir(p.root); f.folders[filepath.ToSlash(folder)] == nil && info.Mode().IsRegular() {
		_, _ = f.list(folder, MaxFiles) // without the list, files that are gone from there are only not named
	}
	f.namedBytes += info.Size()
	return f.add(p.root, true)
}

func (f *finder) add(absolute string, named bool) error {
	shown, _ := relative(f.base, absolute)
	// JSON holds only valid UTF-8.
	if !utf8.ValidString(shown) {
		shown = strings.Trim(strconv.Quote(shown), `"`)
	}
	if known := f.byPath[shown]; known != nil {
		known.named = known.named || named
		return nil
	}
	f.byPath[shown] = &candidate{absolute: absolute, path: shown, named: named}
	if f.found = append(f.found, f.byPath[shown]); len(f.found) > MaxFiles {
		return errcode.Invalid("files", "the patterns choose more than %d files, which is the limit; name fewer folders", MaxFiles)
	}
	return nil
}

func (f *finder) excluded(absolute string) (excluded bool) {
	shown, _ := relative(f.base, absolute)
	for _, e := range f.exclusions {
		if e.matches(absolute, shown) {
			e.used, excluded = true, true
		}
	}
	return excluded
}

func (f *finder) skip(absolute string, isFolder bool, reason string) {
	shown, _ := relative(f.base, absolute)
	if isFolder {
		shown += "/"
	}
	f.skipped = append(f.skipped, Skipped{shown, reason})
}

var errTooManyEntries = errcode.Invalid("files", "the folders hold more than %d names, which is the limit; name smaller ones", maxEntries)

// list reads a folder of up to limit entries, and notes their names.
func (f *finder) list(folder string, limit int) ([]fs.DirEntry, error) {
	opened, err := f.open(folder)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	entries, err := opened.ReadDir(limit + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if len(entries) > limit {
		return nil, errTooManyEntries
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	f.folders[filepath.ToSlash(folder)] = names
	return entries, nil
}

func reasonOf(err error) string {
	if errcode.PermissionDenied.Is(err) {
		return skipForbidden
	}
	return skipUnreadable
}

// unreadable keeps an error that has a code already.
func unreadable(name string, err error) error {
	if _, described := errors.AsType[*errcode.Error](err); described {
		return err
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return errcode.Invalid("files", "could not read %.300q: %v", name, err)
}
