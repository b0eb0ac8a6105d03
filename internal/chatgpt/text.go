package chatgpt

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// editedText is a JSON string under edit. Appending and cutting cost only the
// bytes that they touch, and reading copies nothing unless a cut came before.
type editedText struct {
	whole strings.Builder
	cut   []byte // holds the text in place of whole between a cut and the next read
	units int    // length in UTF-16 units
	pairs int    // characters that take two units

	// doubtful is set by a cut that lands elsewhere if the site counts
	// characters and not UTF-16 units. Which it counts is unknown.
	doubtful bool
}

func editable(v any) (*editedText, bool) {
	if s, ok := v.(string); ok {
		t := &editedText{}
		t.add(s)
		return t, true
	}
	t, ok := v.(*editedText)
	return t, ok
}

func (t *editedText) String() string {
	if t.cut != nil {
		t.whole = strings.Builder{}
		t.whole.Write(t.cut)
		t.cut = nil
	}
	return t.whole.String()
}

func (t *editedText) add(s string) {
	if t.cut != nil {
		t.cut = append(t.cut, s...)
	} else {
		t.whole.WriteString(s)
	}
	for _, r := range s {
		t.count(r, 1)
	}
}

func (t *editedText) truncate(length int) {
	if length >= t.units {
		return
	}
	if t.cut == nil {
		t.cut = []byte(t.whole.String())
	}
	splitsPair := false
	for t.units > length {
		r, size := utf8.DecodeLastRune(t.cut)
		t.cut = t.cut[:len(t.cut)-size]
		t.count(r, -1)
		splitsPair = t.units < length
	}
	t.doubtful = length > 0 && (t.doubtful || t.pairs > 0 || splitsPair)
}

func (t *editedText) count(r rune, sign int) {
	t.units += sign
	if utf16.RuneLen(r) == 2 {
		t.units += sign
		t.pairs += sign
	}
}

func isDoubtful(v any) bool {
	t, ok := v.(*editedText)
	return ok && t.doubtful
}
