package bundle

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"chatgpt-web2api/internal/errcode"
)

const (
	wildcards = "*?[{"
	// Each group of braces can multiply the time that a match takes.
	maxBraces, maxPatternBytes = 8, 4096
)

// pattern is a path that exists, and the glob to match below it, if any.
type pattern struct {
	given string
	root  string
	glob  string
}

// splitPattern takes as much of the path literally as exists, so that a folder named [id] is no wildcard.
func splitPattern(given, absolute string) (pattern, error) {
	p := pattern{given: given, root: absolute}
	for strings.ContainsAny(p.root, wildcards) && p.root != filepath.Dir(p.root) {
		if _, err := os.Lstat(p.root); err == nil {
			break
		}
		p.root, p.glob = filepath.Dir(p.root), path.Join(filepath.Base(p.root), p.glob)
	}
	if !strings.ContainsAny(p.glob, wildcards) {
		return pattern{given: given, root: absolute}, nil
	}
	return p, checkGlob(given, p.glob)
}

func checkGlob(given, glob string) error {
	switch {
	case strings.Count(glob, "{")+strings.Count(glob, "**") > maxBraces:
		return errcode.Invalid("files", "the pattern %.300q has more than %d of { and **", given, maxBraces)
	case !doublestar.ValidatePattern(glob):
		return errcode.Invalid("files", "%.300q is neither a file nor a valid pattern: look for an unclosed [ or {", given)
	}
	return nil
}

// mayMatchInside reports whether a folder, given relative to the root, is worth reading.
func (p *pattern) mayMatchInside(folder string) bool {
	wanted := strings.Split(p.glob, "/")
	for i, name := range strings.Split(folder, "/") {
		switch {
		case i < len(wanted) && (strings.Contains(wanted[i], "**") || !doublestar.ValidatePattern(wanted[i])):
			// A part is invalid by itself if braces span a slash.
			return true
		case i >= len(wanted)-1 || !doublestar.MatchUnvalidated(wanted[i], name):
			return false
		}
	}
	return true
}

// exclusion is a pattern that began with !. With no root, it matches a name at any depth.
type exclusion struct {
	pattern
	used bool
}

// matches takes a file's absolute path, and the path that the prompt shows. A folder that matches excludes all that is in it.
func (e *exclusion) matches(absolute, shown string) bool {
	if e.root == "" {
		return slices.ContainsFunc(strings.Split(shown, "/"), func(name string) bool {
			return name != ".." && (name == e.glob || doublestar.MatchUnvalidated(e.glob, name))
		})
	}
	below, inside := relative(e.root, absolute)
	if !inside || e.glob == "" {
		return inside
	}
	for ; below != "."; below = path.Dir(below) {
		if doublestar.MatchUnvalidated(e.glob, below) {
			return true
		}
	}
	return false
}

// relative gives a path from a folder, with forward slashes. On another drive, that is the absolute path.
func relative(folder, absolute string) (_ string, inside bool) {
	below, err := filepath.Rel(folder, absolute)
	if err != nil {
		return filepath.ToSlash(absolute), false
	}
	below = filepath.ToSlash(below)
	return below, below != ".." && !strings.HasPrefix(below, "../")
}

// baseOf returns the folder that paths are shown relative to: the caller's own, unless an absolute
// path leaves it. Then it is the repository that holds all the paths, or else the folder that does.
func baseOf(callers string, patterns []pattern) string {
	outside := func(folder string) bool {
		return slices.ContainsFunc(patterns, func(p pattern) bool {
			_, inside := relative(folder, p.root)
			return !inside && (folder != callers || filepath.IsAbs(p.given))
		})
	}
	if len(patterns) == 0 || callers != "" && !outside(callers) {
		return callers
	}
	if repository := repositoryOf(patterns[0].root); repository != "" && !outside(repository) {
		return repository
	}
	base := filepath.Dir(patterns[0].root)
	for outside(base) && base != filepath.Dir(base) {
		base = filepath.Dir(base)
	}
	return base
}

// repositoryOf returns the top of the Git working tree that holds the path, or "".
func repositoryOf(folder string) string {
	for ; ; folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder
		} else if folder == filepath.Dir(folder) {
			return ""
		}
	}
}
