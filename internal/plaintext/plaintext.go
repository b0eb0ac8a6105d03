// Package plaintext turns the bytes of any input into UTF-8.
package plaintext

import (
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader removes a byte order mark, and converts from UTF-16 if the mark
// says so. Windows tools write both. Invalid UTF-8 passes through unchanged,
// so that the caller can refuse it.
func NewReader(input io.Reader) io.Reader {
	return transform.NewReader(input, unicode.BOMOverride(transform.Nop))
}

// IsUTF8 reads all of input, and reports whether it could be read and is valid UTF-8.
func IsUTF8(input io.Reader) bool {
	_, err := io.Copy(io.Discard, transform.NewReader(input, encoding.UTF8Validator))
	return err == nil
}
