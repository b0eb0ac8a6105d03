package chatgpt

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// editedText is a JSON string that deltas change. Appending and truncating take time only for
// the bytes that change. Reading makes a copy only after a truncation.
type editedText struct {
	whole strings.Builder
	cut   []byte // holds the text in place of whole between a cut and the next read
	units int    // length in UTF-16 units
	pairs int    // characters that take two units

	// ambiguous is set if a truncation's result depends on whether the site counts characters or
	// UTF-16 units. We do not know which it counts.
	ambiguous bool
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
	t.ambiguous = length > 0 && (t.ambiguous || t.pairs > 0 || splitsPair)
}

func (t *editedText) count(r rune, sign int) {
	t.units += sign
	if utf16.RuneLen(r) == 2 {
		t.units += sign
		t.pairs += sign
	}
}

func isAmbiguous(v any) bool {
	t, ok := v.(*editedText)
	return ok && t.ambiguous
}
