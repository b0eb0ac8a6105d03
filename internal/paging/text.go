// Package paging cuts lists and texts into pages of a given size.
package paging

import "unicode/utf8"

// WidestCharacter is the most that one character takes in JSON, as \u001f does.
const WidestCharacter = 6

// characterBytes is a character's size in the JSON text that a model is shown.
func characterBytes(r rune) int {
	switch {
	case r == '"' || r == '\\' || r == '\n' || r == '\r' || r == '\t':
		return 2
	case r < ' ' || r == '\u2028' || r == '\u2029' || r == utf8.RuneError:
		return WidestCharacter
	}
	return utf8.RuneLen(r)
}

func TextBytes(text string) (size int) {
	for _, r := range text {
		size += characterBytes(r)
	}
	return size
}

// FittingPrefix returns how many bytes from the start fit in room: whole
// characters, and at least one, so that paging always moves on.
func FittingPrefix(text string, room int) int {
	for at, r := range text {
		if room -= characterBytes(r); room < 0 && at > 0 {
			return at
		}
	}
	return len(text)
}

// FittingSuffix is FittingPrefix from the end.
func FittingSuffix(text string, room int) (taken int) {
	for taken < len(text) {
		r, width := utf8.DecodeLastRuneInString(text[:len(text)-taken])
		if room -= characterBytes(r); room < 0 && taken > 0 {
			break
		}
		taken += width
	}
	return taken
}

func StartsCharacter(text string, at int) bool {
	return at == len(text) || at < len(text) && utf8.RuneStart(text[at])
}
