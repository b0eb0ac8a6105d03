package bundle

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// walk expands one folder or glob.
type walk struct {
	*finder
	pattern pattern
	rules   *ignoreRules
	matched bool
}

// folder goes through a folder. whole says that the pattern covers all of it.
func (w *walk) folder(folder string, whole bool) error {
	entries, err := w.list(folder, maxEntries-w.entries)
	switch w.entries += len(entries); {
	case w.ctx.Err() != nil:
		return w.ctx.Err()
	case errors.Is(err, errTooManyEntries):
		return err
	case err != nil && folder == w.pattern.root:
		return unreadable(w.pattern.given, err)
	case err != nil:
		w.skip(folder, true, reasonOf(err))
		return nil
	}
	if err := w.rules.enter(folder); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := w.entry(filepath.Join(folder, entry.Name()), entry, whole); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) entry(absolute string, entry fs.DirEntry, covered bool) error {
	if !covered {
		below, _ := relative(w.pattern.root, absolute)
		covered = doublestar.MatchUnvalidated(w.pattern.glob, below)
		if !covered && (!entry.IsDir() || !w.pattern.mayMatchInside(below)) {
			return nil
		}
	}
	if w.excluded(absolute) {
		w.matched = w.matched || covered
		return nil
	}
	if reason := w.reasonToSkip(absolute, entry); reason != "" {
		w.matched = w.matched || covered
		w.skip(absolute, entry.IsDir(), reason)
		return nil
	}
	if entry.IsDir() {
		return w.folder(absolute, covered)
	}
	w.matched = true
	return w.add(absolute, false)
}

func (w *walk) reasonToSkip(absolute string, entry fs.DirEntry) string {
	switch name := entry.Name(); {
	case name == ".git":
		return skipGit
	case slices.Contains(w.Omit, absolute):
		return skipOurs
	case entry.IsDir() && slices.Contains(secretFolders, name), !entry.IsDir() && hasSecretName(name):
		return skipSecret
	case w.rules.ignores(absolute, entry.IsDir()):
		return skipIgnored
	case entry.Type()&fs.ModeSymlink != 0:
		return skipLink
	case !entry.IsDir() && !entry.Type().IsRegular():
		return skipSpecial
	}
	return ""
}
