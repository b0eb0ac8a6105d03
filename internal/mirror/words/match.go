package words

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A snippet's length in characters, and how many of them come before the match.
const (
	snippetLength = 200
	snippetLead   = 50
)

// subject is a plain text, and the same in lower case with every character at the same offset.
type subject struct{ text, lower string }

func newSubject(text string) subject {
	text = plain(strings.ToValidUTF8(text, " "))
	lower := strings.ToLower(text)
	if len(lower) != len(text) {
		text = lower
	}
	return subject{text, lower}
}

// Mark sets seen[i] if the text has term i, and returns how many of the terms it has.
func (terms Terms) Mark(text string, seen []bool) (count int) {
	s := newSubject(text)
	for i, t := range terms {
		if s.find(t) >= 0 {
			seen[i] = true
			count++
		}
	}
	return count
}

// find returns the offset of the term's first match, or -1.
func (s subject) find(t term) int {
	for from := 0; ; from++ {
		at := strings.Index(s.lower[from:], t.pieces[0])
		if at < 0 {
			return -1
		}
		if from += at; s.isEdge(from) && s.goesOn(from+len(t.pieces[0]), t.pieces[1:]) {
			return from
		}
	}
}

// goesOn reports whether a phrase's other words follow, with only spaces and punctuation between them.
func (s subject) goesOn(at int, pieces []string) bool {
	const longestGap = 64
	for _, piece := range pieces {
		start := at
		for !s.isEdge(at) || !strings.HasPrefix(s.lower[at:], piece) {
			r, size := utf8.DecodeRuneInString(s.lower[at:])
			if size == 0 || classOf(r) != gap || at-start > longestGap {
				return false
			}
			at += size
		}
		at += len(piece)
	}
	return s.isEdge(at)
}

// isEdge reports whether a word, or a part of an identifier, can start or end at the offset.
func (s subject) isEdge(at int) bool {
	before, _ := utf8.DecodeLastRuneInString(s.text[:at])
	r, size := utf8.DecodeRuneInString(s.text[at:])
	after, _ := utf8.DecodeRuneInString(s.text[at+size:])
	return classOf(before) != letter || classOf(r) != letter || startsPart(before, r, after)
}

// Snippet returns one line of the text, around the first match of the term that has the most others near it.
func (terms Terms) Snippet(text string) string {
	text = compose(strings.ToValidUTF8(text, " "))
	s, at, most := newSubject(text), 0, 0
	for _, t := range terms {
		found := s.find(t)
		if found < 0 {
			continue
		}
		near := s.text[max(0, found-snippetLead):min(len(s.text), found+snippetLength-snippetLead)]
		if n := 1 + terms.Mark(near, make([]bool, len(terms))); n > most {
			at, most = found, n
		}
	}
	// The plain text lacks the characters that do not count.
	offset, before := 0, utf8.RuneCountInString(s.lower[:at])
	for i, r := range text {
		if offset = i; simplify(r) >= 0 {
			if before--; before < 0 {
				break
			}
		}
	}
	start := offset
	for range snippetLead {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	if space := strings.IndexFunc(text[start:offset], unicode.IsSpace); start > 0 && space >= 0 {
		start += space
	}
	end := start
	for range snippetLength {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	snippet := strings.Join(strings.Fields(text[start:end]), " ")
	if start > 0 {
		snippet = "…" + snippet
	}
	if end < len(text) {
		snippet += "…"
	}
	return snippet
}
