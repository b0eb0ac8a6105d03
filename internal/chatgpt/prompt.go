package chatgpt

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// PromptMatch says how the text that the page sends relates to the caller's.
type PromptMatch int

// The results of ComparePrompt.
const (
	PromptDiffers PromptMatch = iota
	PromptEscaped             // the same, except for the editor's Markdown escaping
	PromptExact
)

func (m PromptMatch) String() string { return [...]string{"differs", "escaped", "exact"}[m] }

const (
	escapable  = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~\n"
	maxLinkLen = 8192
)

// ComparePrompt compares the caller's text with the text in the page's request.
func ComparePrompt(want, got string) PromptMatch {
	if want == got {
		return PromptExact
	}
	if _, same := firstDifference(want, got); same {
		return PromptEscaped
	}
	return PromptDiffers
}

// addressChip is what the page's scripts report for a chip: a small label that the editor
// shows in place of a URL.
const addressChip = "\ufffc"

// CompareDraft compares the caller's text with what the editor shows. A chip matches any URL,
// because only the request shows which URL it holds.
func CompareDraft(want, shown string) PromptMatch {
	if match := ComparePrompt(want, shown); match != PromptDiffers || !strings.Contains(shown, addressChip) {
		return match
	}
	c := comparison{strings.TrimFunc(want, isBlank), strings.TrimFunc(shown, isBlank)}
	for c.want != "" && (c.step() || c.chip()) {
		continue
	}
	if c.want == "" && c.got == "" {
		return PromptEscaped
	}
	return PromptDiffers
}

// BeginsWithPrompt reports whether the page's text is the caller's, with or without more after it.
func BeginsWithPrompt(want, got string) bool {
	rest, _ := firstDifference(want, got)
	return rest.want == ""
}

// PromptDifference describes where two prompts first differ, without quoting either. It is
// empty unless ComparePrompt gives PromptDiffers.
func PromptDifference(want, got string) string {
	if ComparePrompt(want, got) != PromptDiffers {
		return ""
	}
	d, _ := firstDifference(want, got)
	what := "the text differs"
	switch {
	case d.got == "":
		what = "the text is cut short"
	case d.want == "":
		what = "other text follows"
	}
	before := want[:len(strings.TrimRightFunc(want, isBlank))-len(d.want)]
	return fmt.Sprintf("%s at character %d (line %d): wanted %d characters, the page has %d", what,
		utf8.RuneCountInString(before)+1, strings.Count(before, "\n")+1, utf8.RuneCountInString(want), utf8.RuneCountInString(got))
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

// comparison holds the parts of both texts that are not yet compared.
type comparison struct{ want, got string }

func firstDifference(want, got string) (comparison, bool) {
	want = strings.TrimFunc(want, isBlank)
	// What looks like escaped white space at the start may be the caller's own text.
	if c, same := compare(want, strings.TrimLeftFunc(got, isBlank)); same {
		return c, true
	}
	return compare(want, trimEscapedBlanks(got))
}

func compare(want, got string) (comparison, bool) {
	c := comparison{want, got}
	for c.want != "" {
		if !c.link() && !c.step() {
			return c, false
		}
	}
	c.got = trimEscapedBlanks(c.got)
	return c, c.got == ""
}

func trimEscapedBlanks(text string) string {
	for n := blankAt(text); n > 0; n = blankAt(text) {
		text = text[n:]
	}
	return text
}

// blankAt measures the white space, plain or escaped, that text starts with.
func blankAt(text string) int {
	for _, blank := range []string{"&#x20;", "&#x9;", "\\\n"} {
		if strings.HasPrefix(text, blank) {
			return len(blank)
		}
	}
	if r, n := utf8.DecodeRuneInString(text); isBlank(r) {
		return n
	}
	return 0
}

func (c *comparison) consume(want, got string) bool {
	if !strings.HasPrefix(c.want, want) || !strings.HasPrefix(c.got, got) {
		return false
	}
	c.want, c.got = c.want[len(want):], c.got[len(got):]
	return true
}

// step matches one character of the wanted text, or one run of backslashes.
func (c *comparison) step() bool {
	if c.want[0] == '\\' {
		return c.backslashes()
	}
	_, size := utf8.DecodeRuneInString(c.want)
	char := c.want[:size]
	switch {
	case c.consume(char, char):
		return true
	case char == " ":
		return c.consume(char, "&#x20;") || c.consume(char, "\u00a0")
	case char == "\u00a0":
		return c.consume(char, " ")
	case char == "\t":
		return c.consume(char, "&#x9;")
	case char == "\r": // an editor has only one kind of line break
		return c.consume("\r\n", "\n") || c.consume("\r\n", "\\\n") || c.consume(char, "\n") || c.consume(char, "\\\n")
	}
	return strings.Contains(escapable, char) && c.consume(char, `\`+char)
}

// backslashes matches a run of backslashes. The editor may double each one, and add one more
// to escape the next character.
func (c *comparison) backslashes() bool {
	want, got := strings.TrimLeft(c.want, `\`), strings.TrimLeft(c.got, `\`)
	wanted, found := len(c.want)-len(want), len(c.got)-len(got)
	most := 2 * wanted
	if got != "" && strings.Contains(escapable, got[:1]) {
		most++
	}
	if found < wanted || found > most {
		return false
	}
	c.want, c.got = want, got
	return true
}

// chip matches a chip with the address that the wanted text has at its place.
func (c *comparison) chip() bool {
	after, found := strings.CutPrefix(c.got, addressChip)
	if !found {
		return false
	}
	// Punctuation after an address stays outside the chip, and another address can follow with no space between.
	word, outside := firstWord(c.want), firstWord(after)
	address, fits := strings.CutSuffix(word, outside)
	if between, _, another := strings.Cut(outside, addressChip); another && between != "" {
		address, _, fits = strings.Cut(word, between)
	}
	return fits && strings.ContainsAny(address, ".:") && c.consume(address, addressChip)
}

func firstWord(text string) string {
	text = text[:min(len(text), maxLinkLen)]
	if end := strings.IndexFunc(text, isBlank); end >= 0 {
		return text[:end]
	}
	return text
}

// link matches a bare address that the editor wrote as <address>, as
// [address](address), or as [title](address) with a title of its own.
func (c *comparison) link() bool {
	if c.got == "" || (c.got[0] != '[' && c.got[0] != '<') || c.want[0] == c.got[0] {
		return false
	}
	near := c.got[1:min(len(c.got), maxLinkLen)]
	if c.got[0] == '<' {
		address, _, ok := strings.Cut(near, ">")
		return ok && strings.ContainsAny(address, ":@") && !strings.ContainsAny(address, " \n") && c.consume(address, "<"+address+">")
	}
	label, rest, ok := strings.Cut(near, "](")
	if !ok || strings.Contains(label, "\n") {
		return false
	}
	// An address can hold parentheses, so each closing one may be the link's end.
	rest = firstWord(rest)
	for end := range len(rest) {
		if rest[end] != ')' {
			continue
		}
		written := c.got[:len("[")+len(label)+len("](")+end+len(")")]
		for _, address := range typedForms(rest[:end], unescape(label)) {
			if strings.ContainsAny(address, ".:") && c.consume(address, written) {
				return true
			}
		}
	}
	return false
}

// typedForms lists what may have been typed for a link with this target. An editor
// can add a scheme or a final slash. A label that is one of these forms comes first.
func typedForms(target, label string) (forms []string) {
	target = strings.TrimSuffix(strings.TrimPrefix(target, "<"), ">")
	for _, spelling := range []string{target, unescape(target)} {
		for _, scheme := range []string{"", "http://", "https://", "mailto:"} {
			if address, found := strings.CutPrefix(spelling, scheme); found {
				forms = append(forms, address, strings.TrimSuffix(address, "/"))
			}
		}
	}
	if slices.Contains(forms, label) {
		return append([]string{label}, forms...)
	}
	return forms
}

func unescape(text string) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(escapable, text[i+1]) >= 0 {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}
