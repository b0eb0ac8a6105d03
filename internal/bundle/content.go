package bundle

import (
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/plaintext"
)

type attachment struct {
	open func() (io.ReadCloser, error)
	size int64
	// start is the beginning of a text file, to estimate its tokens from.
	start string
}

// sniffBytes is how much of a file shows whether it is binary.
const sniffBytes = 64 << 10

// documentExtensions are the files that are attached when a folder holds them.
var documentExtensions = []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx"}

func isDocument(name string) bool {
	return slices.Contains(documentExtensions, strings.ToLower(path.Ext(name)))
}

var errTooMuchText = errors.New("too much text")

// content is what a first reading shows of a file.
type content struct {
	attachment
	head []byte
	// pack is set for a text file that is to be packed. Then start is all of it.
	pack bool
}

// readContent reads all of a file that is to be packed, if it is within room, and only the head of any other.
func readContent(query *Query, c *candidate, alone bool, room int) (got content, _ error) {
	file, err := query.open(c.absolute)
	if err != nil {
		return got, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return got, err
	}
	got.size, got.open = info.Size(), func() (io.ReadCloser, error) { return query.open(c.absolute) }
	var input io.Reader = file
	if !info.Mode().IsRegular() {
		// A pipe can be read only once.
		all, err := io.ReadAll(io.LimitReader(file, int64(room)+1))
		if got.size = int64(len(all)); len(all) > room {
			return got, errTooMuchText
		} else if err != nil {
			return got, err
		}
		input, got.open = bytes.NewReader(all), func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(all)), nil }
	}
	if got.head, err = io.ReadAll(io.LimitReader(input, sniffBytes)); err != nil {
		return got, err
	}
	if isBinary(got.head) || isDocument(c.path) && isUploadable(c.path, got.head) {
		return got, nil
	}
	if got.start = decode(got.head); alone && got.start != "" {
		return got, nil
	}
	if got.size > int64(room) {
		return got, errTooMuchText
	}
	// The file may be growing.
	rest, err := io.ReadAll(io.LimitReader(input, int64(room)))
	if len(rest) > 0 {
		got.start = decode(slices.Concat(got.head, rest))
	}
	got.pack = utf8.ValidString(got.start) && !strings.ContainsRune(got.start, 0)
	return got, err
}

// decode removes a byte order mark, and converts UTF-16 that has one.
func decode(data []byte) string {
	if utf8.Valid(data) {
		return strings.TrimPrefix(string(data), "\ufeff")
	}
	text, _ := io.ReadAll(plaintext.NewReader(bytes.NewReader(data))) // neither reader fails
	return string(text)
}

// isBinary goes by a NUL, as Git does, or by control characters among invalid UTF-8.
func isBinary(head []byte) bool {
	text := decode(head)
	return strings.ContainsRune(text, 0) || !utf8.ValidString(text) && strings.ContainsAny(text, "\x01\x02\x03\x04\x05\x06")
}

func isUploadable(name string, head []byte) bool {
	_, err := files.Describe(name, bytes.NewReader(head))
	return err == nil
}
