// Package words splits text for the mirror's search index, and finds a user's words in text.
//
// Chinese, Japanese, Korean and Thai are written without spaces between words, so a run of their
// characters is indexed as its overlapping pairs and its last character. A word of any length is
// then a series of pairs. For words of one character, each character is indexed too.
//
// A change to the tokens is a change to the mirror's format.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type class int

const (
	gap class = iota
	// letter includes digits.
	letter
	unspaced
	// symbol is an emoji or the like, which is a word by itself.
	symbol
)

// boundary is a token that no text has. It keeps a phrase from spanning two messages.
const boundary = "# "

var unspacedScripts = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

func isCommonHan(r rune) bool { return 0x4e00 <= r && r <= 0x9fff }

func classOf(r rune) class {
	switch {
	case r < utf8.RuneSelf:
		if 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' {
			return letter
		}
		return gap
	case isCommonHan(r), r == 'ー', r >= 0xe00 && unicode.In(r, unspacedScripts...):
		return unspaced
	case unicode.In(r, unicode.L, unicode.N, unicode.M):
		return letter
	case r != utf8.RuneError && unicode.Is(unicode.So, r):
		return symbol
	}
	return gap
}

// simplify gives a character's plain form: without accents, and narrow if it is a wide Latin one.
// It returns -1 for one that does not count.
func simplify(r rune) rune {
	switch {
	case r < 0xc0, isCommonHan(r):
		return r
	case 0xff01 <= r && r <= 0xff5e:
		return r - 0xff01 + '!'
	case r == '’':
		return '\''
	case r == 'ς':
		return 'σ'
	case 0x300 <= r && r <= 0x36f, 0xfe00 <= r && r <= 0xfe0f:
		return -1
	case r < 0x400, 0x1e00 <= r && r < 0x2000:
		if parts := norm.NFD.PropertiesString(string(r)).Decomposition(); parts != nil {
			r, _ = utf8.DecodeRune(parts)
		}
	}
	return r
}

// compose joins the characters that some systems write in two parts, and widens narrow kana.
func compose(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool {
		return r >= 0x300 && (r <= 0x36f || 0x1100 <= r && r <= 0x11ff || r == 0x3099 || r == 0x309a || 0xff66 <= r && r <= 0xff9f)
	}) {
		var composed strings.Builder
		narrowKana := func(r rune) bool { return 0xff66 <= r && r <= 0xff9f }
		for _, r := range text {
			if narrowKana(r) {
				composed.WriteString(norm.NFKC.String(string(r)))
			} else {
				composed.WriteRune(r)
			}
		}
		return norm.NFC.String(composed.String())
	}
	return text
}

// plain is the form of a text that is indexed and searched. It keeps case, which shows the parts of an identifier.
func plain(text string) string { return strings.Map(simplify, compose(text)) }

// eachRun calls visit for each word, run of unspaced characters and symbol, with the text after it.
func eachRun(text string, visit func(kind class, run, rest string)) {
	start, kind := 0, gap
	for i, r := range text {
		if next := classOf(r); next != kind || kind == symbol {
			if kind != gap {
				visit(kind, text[start:i], text[i:])
			}
			start, kind = i, next
		}
	}
	if kind != gap {
		visit(kind, text[start:], "")
	}
}

// startsPart reports whether a part of an identifier starts at r, as in load|User|HTTP|Client|2.
func startsPart(before, r, after rune) bool {
	return unicode.IsDigit(before) != unicode.IsDigit(r) && !unicode.IsMark(r) ||
		unicode.IsUpper(r) && (unicode.IsLower(before) || unicode.IsUpper(before) && unicode.IsLower(after))
}

// parts splits an identifier. It returns nil for a word of one part.
func parts(word string) (all []string) {
	start, before := 0, rune(0)
	for i, r := range word {
		if lower := 'a' <= r && r <= 'z'; i > 0 && (!lower || before < 'A' || before >= utf8.RuneSelf) {
			if after, _ := utf8.DecodeRuneInString(word[i+utf8.RuneLen(r):]); startsPart(before, r, after) {
				all, start = append(all, word[start:i]), i
			}
		}
		before = r
	}
	if all == nil {
		return nil
	}
	return append(all, word[start:])
}

// suffix returns the signs that make another name of a word, as in c++ and c#.
func suffix(rest string) string {
	for _, signs := range []string{"++", "#"} {
		if strings.HasPrefix(rest, signs) {
			return signs
		}
	}
	return ""
}

// joinedWord returns the word that follows an underscore or a hyphen at the start of rest, or "".
func joinedWord(rest string) string {
	if rest == "" || rest[0] != '_' && rest[0] != '-' {
		return ""
	}
	rest = rest[1:]
	return rest[:len(rest)-len(strings.TrimLeftFunc(rest, func(r rune) bool { return classOf(r) == letter }))]
}

// joint is the token for two joined words, which tells user_id from the far commoner "user id".
func joint(first, second string) string { return first + "#" + second }

// eachPair calls visit for a run's overlapping pairs, and returns its last character.
func eachPair(run string, visit func(pair string)) (last string) {
	start := 0
	for i, r := range run {
		if i > 0 {
			visit(run[start : i+utf8.RuneLen(r)])
		}
		start = i
	}
	return run[start:]
}

// Tokens collects the index's tokens for several texts. The zero value is ready for use.
type Tokens struct {
	// extra has other forms of words. They go last, so that they do not break up a phrase.
	main, extra []byte
	characters  map[rune]int
}

func appendToken(to []byte, token string) []byte {
	return append(append(to, strings.ToLower(token)...), ' ')
}

// Add adds a text.
func (t *Tokens) Add(text string) {
	pair := func(pair string) { t.main = append(append(t.main, pair...), ' ') }
	eachRun(plain(text), func(kind class, run, rest string) {
		if kind == unspaced {
			pair(eachPair(run, pair))
			t.addCharacters(run)
			return
		}
		t.main = appendToken(t.main, run)
		for _, part := range parts(run) {
			t.extra = appendToken(t.extra, part)
		}
		if signs := suffix(rest); signs != "" {
			t.extra = appendToken(t.extra, run+signs)
		}
		if next := joinedWord(rest); next != "" {
			t.extra = appendToken(t.extra, joint(run, next))
		}
	})
	t.main = append(t.main, boundary...)
}

// addCharacters indexes a character only the first few times, which is enough to rank by.
func (t *Tokens) addCharacters(run string) {
	const enough = 3
	if t.characters == nil {
		t.characters = map[rune]int{}
	}
	for _, r := range run {
		if t.characters[r]++; t.characters[r] <= enough {
			t.extra = append(utf8.AppendRune(t.extra, r), ' ')
		}
	}
}

// Take returns the tokens with spaces between them, and starts again.
func (t *Tokens) Take() string {
	all := string(t.main) + string(t.extra)
	t.main, t.extra = t.main[:0], t.extra[:0]
	clear(t.characters)
	return all
}
