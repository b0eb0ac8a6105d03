package importer

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	maxEntries    = 1_000_000
	maxTotalBytes = 200 << 30
)

var (
	shardName = regexp.MustCompile(`^conversations-\d+\.json$`)
	// wholeName allows for what a browser adds to the name of a second download.
	wholeName  = regexp.MustCompile(`^conversations( ?\(\d+\))?\.json$`)
	portalZip  = regexp.MustCompile(`^(Conversations|Files)__.*\.zip$`)
	portalFile = regexp.MustCompile(`(^|/)Files__[^/]*/`)
)

// entry is a file in a folder or a zip.
type entry struct {
	// name has forward slashes. It starts with the zips that hold the file, except the outermost.
	name string
	size int64
	open func() (io.ReadCloser, error)
	// zipped and within are set for a file in a zip.
	zipped *zip.File
	within io.ReaderAt
}

func (e entry) base() string { return path.Base(e.name) }

func (e entry) holdsChats() bool {
	return (e.base() == "conversations.json" || shardName.MatchString(e.base())) && !portalFile.MatchString(e.name)
}

func (e entry) isPortalZip() bool { return portalZip.MatchString(e.base()) }

func totalSize(entries []entry) (size int64) {
	for _, e := range entries {
		size += e.size
	}
	return size
}

// export is the files of an export, in whatever it was packed.
type export struct {
	options Options
	scratch func() (string, error)

	name          string
	chats, others []entry
	// loneFile means that the user named one JSON file.
	loneFile bool
	bytes    int64
	cleanups []func() error
}

func (x *export) close() (err error) {
	for _, cleanup := range slices.Backward(x.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

func (x *export) open(ctx context.Context, location string) error {
	x.name = location
	info, err := os.Stat(location)
	switch {
	case err != nil:
		return badInput("the export cannot be read: %w", err)
	case info.IsDir():
		err = x.addFolder(ctx, location)
	case info.Mode().IsRegular():
		err = x.addFile(ctx, location, info.Size())
	default:
		return badInput("%s is not a file or a folder; save the export to disk first", location)
	}
	if err == nil && len(x.chats) == 0 {
		return badInput("%s is not a ChatGPT export: it has no conversations.json or conversations-000.json", location)
	}
	slices.SortStableFunc(x.chats, func(a, b entry) int { return cmp.Compare(a.name, b.name) })
	return err
}

func onDisk(name, location string, size int64) entry {
	return entry{name: name, size: size, open: func() (io.ReadCloser, error) { return os.Open(location) }}
}

// addFile tells a zip from JSON by its content, because a download can have any name.
func (x *export) addFile(ctx context.Context, location string, size int64) error {
	file, err := os.Open(location)
	if err != nil {
		return badInput("the export cannot be read: %w", err)
	}
	x.cleanups = append(x.cleanups, file.Close)
	if startsAsZip(file) {
		return x.addZip(ctx, location, "", file, size, 1)
	}
	x.loneFile, x.chats = true, []entry{onDisk(filepath.Base(location), location, size)}
	// In an unpacked export, the file beside it says whose chats these are.
	user := filepath.Join(filepath.Dir(location), userName)
	if info, err := os.Stat(user); err == nil && x.chats[0].holdsChats() {
		x.others = []entry{onDisk(userName, user, info.Size())}
	}
	return x.count(size)
}

// addFolder follows no link inside the folder.
func (x *export) addFolder(ctx context.Context, folder string) error {
	var entries []entry
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, found fs.DirEntry, err error) error {
		if err != nil || !found.Type().IsRegular() {
			return cmp.Or(err, ctx.Err())
		}
		if len(entries) == maxEntries {
			return fmt.Errorf("it has more than %d files", maxEntries)
		}
		info, err := found.Info()
		if err == nil {
			entries = append(entries, onDisk(name, filepath.Join(folder, filepath.FromSlash(name)), info.Size()))
		}
		return err
	})
	if err != nil {
		return badInput("the folder %s cannot be read: %w", folder, err)
	}
	return x.add(ctx, entries, 0)
}

// add sorts out the files of a folder or zip. depth counts the zips around them.
func (x *export) add(ctx context.Context, entries []entry, depth int) error {
	// macOS adds a file of its own for each one that it zips.
	entries = slices.DeleteFunc(entries, func(e entry) bool { return strings.HasPrefix(e.base(), "._") })
	if err := x.count(totalSize(entries)); err != nil {
		return err
	}
	// Beside chats, any other zip is something that the user once uploaded.
	wrapper := !slices.ContainsFunc(entries, func(e entry) bool { return e.holdsChats() || e.isPortalZip() })
	for _, e := range entries {
		isPart := e.isPortalZip() || wrapper && strings.EqualFold(path.Ext(e.name), ".zip") && !assetName.MatchString(e.base())
		switch {
		case len(x.chats)+len(x.others) == maxEntries:
			return badInput("%s has more than %d files", x.name, maxEntries)
		case e.holdsChats():
			x.chats = append(x.chats, e)
		case !isPart || portalFile.MatchString(e.name):
			x.others = append(x.others, e)
		case !x.options.NoFiles || !strings.HasPrefix(e.base(), "Files__"):
			if err := x.addInnerZip(ctx, e, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *export) count(bytes int64) error {
	if x.bytes += bytes; x.bytes > maxTotalBytes {
		return badInput("%s is larger than the limit of %d GiB, unpacked", x.name, maxTotalBytes>>30)
	}
	return nil
}
