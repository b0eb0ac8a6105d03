package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

// writeJSON writes a value as one line of ASCII.
func writeJSON(out io.Writer, value any) error { return encodeJSON(out, value, "") }

// encodeJSON is the one way in which commands print JSON. indent is "" for one line.
func encodeJSON(out io.Writer, value any, indent string) error {
	text, err := marshalJSON(value, indent)
	if err != nil {
		return err
	}
	_, err = out.Write(asciiJSON(text))
	return err
}

// marshalJSON leaves <, > and & as they are, and ends with a line break.
func marshalJSON(value any, indent string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return text.Bytes(), err
}

// asciiUnlessTerminal is for JSON that the user may read on the screen, or save with a shell's >.
func asciiUnlessTerminal(out io.Writer, text []byte) []byte {
	if isTerminal(out) {
		return text
	}
	return asciiJSON(text)
}

// asciiJSON writes non-ASCII characters as \uXXXX. PowerShell decodes a program's output with the console's
// code page, which damages UTF-8 but never ASCII. In JSON, such characters can only be inside strings.
func asciiJSON(text []byte) []byte {
	escaped := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r < utf8.RuneSelf {
			escaped = append(escaped, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}
