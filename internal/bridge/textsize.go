package bridge

import "unicode/utf8"

// widestCharacter is the most that one character takes in JSON, as \u001f does.
const widestCharacter = 6

// characterBytes is a character's size in the JSON text that a model is shown.
func characterBytes(r rune) int {
	switch {
	case r == '"' || r == '\\' || r == '\n' || r == '\r' || r == '\t':
		return 2
	case r < ' ' || r == '\u2028' || r == '\u2029' || r == utf8.RuneError:
		return widestCharacter
	}
	return utf8.RuneLen(r)
}

func textBytes(text string) (size int) {
	for _, r := range text {
		size += characterBytes(r)
	}
	return size
}

// fittingPrefix returns how many bytes from the start fit in room: whole
// characters, and at least one, so that paging always moves on.
func fittingPrefix(text string, room int) int {
	for at, r := range text {
		if room -= characterBytes(r); room < 0 && at > 0 {
			return at
		}
	}
	return len(text)
}

// fittingSuffix is fittingPrefix from the end.
func fittingSuffix(text string, room int) (taken int) {
	for taken < len(text) {
		r, width := utf8.DecodeLastRuneInString(text[:len(text)-taken])
		if room -= characterBytes(r); room < 0 && taken > 0 {
			break
		}
		taken += width
	}
	return taken
}

func startsCharacter(text string, at int) bool {
	return at == len(text) || at < len(text) && utf8.RuneStart(text[at])
}
