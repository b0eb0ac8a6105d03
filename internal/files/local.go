package files

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/atomicfile"
	"chatgpt-web2api/internal/errcode"
)

// Local decides which paths on this machine a caller may read and write.
type Local struct {
	// Roots are the allowed folders. With none, no path is allowed.
	Roots []string
	// Private are folders that are refused even inside a root.
	Private []string
	// Protected are folders that are refused unless a root is inside them, like folders whose names start with a dot.
	Protected []string
	// Temp is the temporary folder. It is not protected, although Windows keeps it in AppData.
	Temp string
}

// LocalFile is a path on this machine that a caller may use. It is opened
// through its root, so a link swapped in after the check cannot lead outside.
type LocalFile struct {
	// Path has its links resolved.
	Path        string
	param       string
	root, below string
	overwrite   bool
}

// Target checks a file that a caller wants written. Nothing is created until Write.
func (l *Local) Target(local bool, param, path string, overwrite bool) (LocalFile, error) {
	file, err := l.Allow(local, param, path)
	if err != nil {
		return file, err
	}
	file.overwrite = overwrite
	switch info, err := os.Lstat(file.Path); {
	case errors.Is(err, fs.ErrNotExist):
		return file, nil
	case err != nil:
		return file, file.failure("write", err)
	case !info.Mode().IsRegular():
		return file, errcode.Invalid(param, "%.300q is not an ordinary file", path)
	case !overwrite:
		return file, errcode.Invalid(param, "%.300q exists, and overwriting it was not asked for", path)
	}
	return file, nil
}

// Open opens the file for reading.
func (f LocalFile) Open() (*os.File, error) {
	file, err := os.OpenInRoot(f.root, f.below)
	return file, f.failure("read", err)
}

// Write stores data for the user alone to read, making folders as needed. A
// failure leaves no part of it behind, and an older file as it was.
func (f LocalFile) Write(data []byte) error {
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return f.failure("write", err)
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(f.below), 0o700); err != nil {
		return f.failure("write", err)
	}
	if f.overwrite {
		return f.failure("write", atomicfile.WriteIn(root, f.below, data, time.Time{}))
	}
	// A rename could replace a file that appeared after the check.
	file, err := root.OpenFile(f.below, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return f.failure("write", err)
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		err = errors.Join(err, root.Remove(f.below))
	}
	return f.failure("write", err)
}

func (f LocalFile) failure(verb string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return errcode.Invalid(f.param, "could not %s %.300q: %v", verb, f.Path, err)
}

// Allow checks that a caller may use a path, which may be a folder or missing. local
// says that the caller is on this machine, and param names the argument in errors.
func (l *Local) Allow(local bool, param, path string) (LocalFile, error) {
	refuse := func(format string, args ...any) (LocalFile, error) {
		err := errcode.PermissionDenied.Errorf(format, args...)
		err.Param, err.Next = param, "Use a path inside file_roots, from the daemon's own machine."
		return LocalFile{}, err
	}
	switch {
	case !local:
		return refuse("only a caller on the daemon's machine may name a local path")
	case !filepath.IsAbs(path) || strings.ContainsRune(path, 0):
		return LocalFile{}, errcode.Invalid(param, "%s must be an absolute path; got %.300q", param, path)
	case strings.HasPrefix(filepath.VolumeName(path), `\\`) && !slices.ContainsFunc(l.Roots, func(root string) bool {
		return strings.EqualFold(filepath.VolumeName(root), filepath.VolumeName(path))
	}):
		// Merely resolving it would have Windows sign in to another machine.
		return refuse("%.300q is on a share that is not in file_roots", path)
	}
	file := LocalFile{Path: resolveLinks(path), param: param}
	for _, private := range l.Private {
		if contains(resolveLinks(private), file.Path) {
			return refuse("%.300q is in the daemon's state folder or browser profile", path)
		}
	}
	for _, root := range l.Roots {
		file.root = resolveLinks(root)
		below, inside := pathBelow(file.root, file.Path)
		hidden := slices.ContainsFunc(strings.Split(below, string(filepath.Separator)), func(name string) bool { return name != "." && strings.HasPrefix(name, ".") })
		if inside && !hidden && !l.isProtected(file) {
			file.below = below
			return file, nil
		}
	}
	return refuse("%.300q is outside file_roots, or in a folder that holds programs' settings: AppData, ~/Library, or one whose name starts with a dot", path)
}

func (l *Local) isProtected(file LocalFile) bool {
	temp := resolveLinks(l.Temp)
	return slices.ContainsFunc(l.Protected, func(folder string) bool {
		folder = resolveLinks(folder)
		// With no TEMP variable, Windows uses the whole home folder, so the exception needs temp to be deeper than the folder.
		inTemp := contains(temp, file.Path) && !contains(temp, folder)
		return contains(folder, file.Path) && !contains(folder, file.root) && !inTemp
	})
}

// SettingsFolders returns the folders in which a system keeps programs' settings, start-up items and
// browser profiles, if their names do not start with a dot.
func SettingsFolders(goos string) []string {
	home, _ := os.UserHomeDir() // without one, the paths are relative and are dropped below
	folders := map[string][]string{
		"darwin": {filepath.Join(home, "Library")},
		// An administrator can move the last two out of the home folder.
		"windows": {filepath.Join(home, "AppData"), os.Getenv("APPDATA"), os.Getenv("LOCALAPPDATA")},
	}[goos]
	return slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) })
}

// contains ignores case, because some file systems do.
func contains(folder, path string) bool {
	_, inside := pathBelow(strings.ToLower(folder), strings.ToLower(path))
	return inside
}

// resolveLinks resolves as much of the path as exists.
func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	path = filepath.Clean(path)
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	path = filepath.Join(resolveLinks(parent), filepath.Base(path))
	// Cleaning may have taken out a missing folder, and left a link at the end.
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func pathBelow(root, path string) (below string, inside bool) {
	below, err := filepath.Rel(root, path)
	return below, err == nil && filepath.IsLocal(below)
}

// Saved describes a file that was written for a caller.
type Saved struct {
	OutFile         string `json:"out_file"`
	FileBytes       int    `json:"file_bytes"`
	FileSHA256      string `json:"file_sha256"`
	MessagesWritten *int   `json:"messages_written,omitempty"`
}

// Save writes data, and describes the result.
func (f LocalFile) Save(data []byte) (Saved, error) {
	sum := sha256.Sum256(data)
	return Saved{OutFile: f.Path, FileBytes: len(data), FileSHA256: hex.EncodeToString(sum[:])}, f.Write(data)
}
