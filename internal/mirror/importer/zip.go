package importer

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"os"
	"strings"
)

const (
	maxZipDepth = 3
	// Chats shrink to about a tenth in a zip. A small zip may grow by any factor.
	maxGrowth      = 100
	anyGrowthBytes = 256 << 20
	encryptedFlag  = 1
)

func startsAsZip(content io.ReaderAt) bool {
	start := make([]byte, 2)
	n, _ := content.ReadAt(start, 0) // a file that cannot be read is reported when it is read as JSON
	return string(start[:n]) == "PK"
}

// addZip reads only the zip's directory. prefix goes before the names of its files.
func (x *export) addZip(ctx context.Context, name, prefix string, content io.ReaderAt, size int64, depth int) error {
	archive, err := zip.NewReader(content, size)
	// A name in the zip never becomes a path, so it cannot be insecure.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return badInput("the zip %s is cut short or damaged (%w); download the export again", name, err)
	}
	var entries []entry
	for _, file := range archive.File {
		switch {
		case !file.Mode().IsRegular() || strings.HasSuffix(file.Name, `\`):
			continue
		case file.Flags&encryptedFlag != 0:
			return badInput("the zip %s has a password; unpack it, and import the folder", name)
		case file.Method != zip.Store && file.Method != zip.Deflate:
			return badInput("the zip %s uses a rare kind of compression; unpack it, and import the folder", name)
		}
		// Some Windows programs write backslashes.
		entries = append(entries, entry{
			name: prefix + strings.ReplaceAll(file.Name, `\`, "/"), size: int64(min(file.UncompressedSize64, maxTotalBytes+1)),
			open: file.Open, zipped: file, within: content,
		})
	}
	if unpacked := totalSize(entries); unpacked > anyGrowthBytes && unpacked/maxGrowth > size {
		return badInput("the zip %s would unpack to more than the limit of %d times its size; if you trust it, unpack it and import the folder", name, maxGrowth)
	}
	return x.add(ctx, entries, depth)
}

func (x *export) addInnerZip(ctx context.Context, e entry, depth int) error {
	if depth > maxZipDepth {
		return badInput("%s has zips nested deeper than the limit of %d; unpack it, and import the inner one", x.name, maxZipDepth)
	}
	content, err := x.randomAccess(ctx, e)
	if err != nil {
		return err
	}
	return x.addZip(ctx, e.name, e.name+"/", content, e.size, depth)
}

// randomAccess makes a temporary copy only of a zip that was compressed again.
func (x *export) randomAccess(ctx context.Context, e entry) (io.ReaderAt, error) {
	if e.zipped != nil && e.zipped.Method == zip.Store {
		offset, err := e.zipped.DataOffset()
		if err != nil {
			return nil, damaged(e, err)
		}
		return io.NewSectionReader(e.within, offset, e.size), nil
	}
	content, err := e.open()
	if err != nil {
		return nil, damaged(e, err)
	}
	x.cleanups = append(x.cleanups, content.Close)
	if file, ok := content.(*os.File); ok {
		return file, nil
	}
	folder, err := x.scratch()
	if err != nil {
		return nil, err
	}
	copied, err := os.CreateTemp(folder, "")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	if os.Remove(copied.Name()) != nil {
		x.cleanups = append(x.cleanups, func() error { return os.RemoveAll(copied.Name()) })
	}
	x.cleanups = append(x.cleanups, copied.Close)
	input := &meter{ctx: ctx, input: content, report: func(done int64) { x.options.Progress(Progress{"Unpacking an inner zip", done, e.size}) }}
	if _, err = io.Copy(copied, input); input.failure != nil {
		return nil, damaged(e, input.failure)
	}
	return copied, err
}

func damaged(e entry, cause error) error {
	return badInput("%s cannot be read to its end: %w", e.name, cause)
}

// meter counts what is read, stops with its context, and tells a failed read from a failed write.
type meter struct {
	ctx     context.Context
	input   io.Reader
	report  func(done int64)
	done    int64
	failure error
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.input.Read(p)
	if m.done += int64(n); m.report != nil {
		m.report(m.done)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		m.failure = err
	}
	return n, err
}
