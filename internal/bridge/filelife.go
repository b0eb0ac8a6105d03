package bridge

import (
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Upload is a kept file that goes with a prompt.
type Upload struct {
	File
	Path string
}

// IsNamed reports whether a name is the file's, or what the site makes of a
// repeated one: report(1).md for report.md.
func (f File) IsNamed(name string) bool {
	return name == f.Name || strings.HasPrefix(name, strings.TrimSuffix(f.Name, path.Ext(f.Name))+"(")
}

// OpenFile opens a kept file for reading.
func (b *Bridge) OpenFile(id string) (File, *os.File, error) {
	file, err := b.File(id)
	if err != nil {
		return File{}, nil, err
	}
	content, err := os.Open(b.filePath(file))
	return file, content, err
}

// Files lists the kept files, newest first.
func (b *Bridge) Files() ([]File, error) {
	entries, err := b.fileEntries()
	var files []File
	for _, entry := range entries {
		if file, err := b.File(entry.Name()); err == nil {
			files = append(files, file)
		} else if !CodeNotFound.Is(err) {
			return nil, err
		}
	}
	slices.SortStableFunc(files, func(a, b File) int { return b.Created.Compare(a.Created) })
	return files, err
}

func (b *Bridge) fileEntries() ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(b.filesDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// DeleteFile deletes the daemon's copy of a file. One on the site stays there.
func (b *Bridge) DeleteFile(id string) error {
	if b.config.ReadOnly {
		return CodePermissionDenied.Errorf("files are not deleted because W2A_READ_ONLY is set")
	}
	b.admission.Lock()
	defer b.admission.Unlock()
	b.filing.Lock()
	defer b.filing.Unlock()
	if _, err := b.File(id); err != nil {
		return err
	}
	if b.fileInUse(id) {
		return Invalid("file_id", "a turn in progress needs that file")
	}
	return errors.Join(os.Remove(b.fileRecord(id)), os.RemoveAll(b.filePath(File{ID: id})))
}

func (b *Bridge) fileInUse(id string) bool {
	return b.findActive(func(turn *Turn) bool { return slices.Contains(turn.Options.Files, id) }) != nil
}

// pruneFiles deletes the files last used before the time, and what a crash left.
func (b *Bridge) pruneFiles(before time.Time) error {
	b.filing.Lock()
	defer b.filing.Unlock()
	entries, err := b.fileEntries()
	for _, entry := range entries {
		id := strings.TrimSuffix(entry.Name(), ".json")
		if !IsFileID(id) && !strings.HasPrefix(id, draftPrefix) {
			continue
		}
		lastUse, err := os.Stat(b.fileRecord(id))
		if err != nil {
			lastUse, err = entry.Info()
		}
		if err == nil && lastUse.ModTime().Before(before) && !b.fileInUse(id) {
			b.removeFiles(b.fileRecord(id), b.filePath(File{ID: id}))
		}
	}
	return err
}

// useFiles returns a request's files, each once, and puts off their pruning.
func (b *Bridge) useFiles(ids []string) (files []File, err error) {
	b.filing.Lock()
	defer b.filing.Unlock()
	for i, id := range ids {
		if slices.Contains(ids[:i], id) {
			continue
		}
		file, err := b.File(id)
		if err == nil {
			err = b.touchFile(id)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, File{ID: id, Name: file.Name, Size: file.Size})
	}
	return files, nil
}

// uploadsOf checks the turn's files: a browser takes a missing one without complaint.
func (b *Bridge) uploadsOf(turn *Turn) (uploads []Upload, err error) {
	for _, file := range turn.Uploads {
		if _, err := os.Stat(b.filePath(file)); err != nil {
			return nil, CodeUploadFailed.Errorf("the daemon's copy of %q is gone", file.Name)
		}
		uploads = append(uploads, Upload{file, b.filePath(file)})
	}
	return uploads, nil
}

// located returns the files with their addresses on the running daemon.
func (b *Bridge) located(files []File) []File {
	host := b.config.Host
	if address, err := netip.ParseAddr(host); err == nil && address.IsUnspecified() {
		host = "127.0.0.1"
	}
	files = slices.Clone(files)
	for i, file := range files {
		if file.ID != "" {
			files[i].URL = "http://" + net.JoinHostPort(host, strconv.Itoa(b.config.Port)) + "/v1/files/" + file.ID + "/content"
		}
	}
	return files
}

// LeftoverFiles returns the most files that went with a prompt of ours with this text.
func LeftoverFiles(journal Journal, text string) (files []File, err error) {
	const recent = 20
	turns, err := journal.Turns(TurnQuery{DraftDigest: DraftDigest(text), Limit: recent})
	for _, turn := range turns {
		if len(turn.Uploads) > len(files) {
			files = turn.Uploads
		}
	}
	return files, err
}
