// Package tokens counts tokens as OpenAI's o200k_base encoding does.
//
// The tokenizer libraries load the vocabulary into a map, which costs a good
// part of the daemon's memory for ever. Counting needs less: the vocabulary
// stays in the executable, and only a table of its line offsets is built.
package tokens

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	// A longer run with no break in it is counted in parts, which bounds the cost of merging.
	longestPiece = 256
	// A text above sampleCount samples is counted by that many, spread evenly.
	sampleSize  = 2048
	sampleCount = 32

	space   = `\s\v\x{85}\p{Z}`
	upper   = `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`
	lower   = `[\p{Ll}\p{Lm}\p{Lo}\p{M}]`
	lead    = `[^\r\n\p{L}\p{N}]?`
	elision = `(?i:'s|'t|'re|'ve|'m|'ll|'d)?`
)

// piecePattern is the encoding's rule for where tokens cannot join, less its
// one lookahead, which nextPiece supplies.
var piecePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join([]string{
		lead + upper + `*` + lower + `+` + elision,
		lead + upper + `+` + lower + `*` + elision,
		`\p{N}{1,3}`,
		` ?[^` + space + `\p{L}\p{N}]+[\r\n/]*`,
		`[` + space + `]*[\r\n]+`,
		`[` + space + `]+`,
	}, "|") + `)`)
})

// Count returns the number of tokens in a text; above 64 KiB, an estimate.
func Count(text string) int {
	if text == "" {
		return 0
	}
	c := counter{vocabulary: loadVocabulary()}
	if len(text) <= sampleSize*sampleCount {
		return c.count(text)
	}
	sum := 0
	for i := range sampleCount {
		sum += c.count(text[i*(len(text)/sampleCount):][:sampleSize])
	}
	return int(float64(sum) * float64(len(text)) / (sampleSize * sampleCount))
}

type counter struct {
	vocabulary *vocabulary
	scratch    lookup
}

func (c *counter) count(text string) (total int) {
	for text != "" {
		piece := nextPiece(text)
		total += c.merge([]byte(piece))
		text = text[len(piece):]
	}
	return total
}

func nextPiece(text string) string {
	piece := text[:max(1, len(piecePattern().FindString(text[:min(len(text), longestPiece)])))]
	last, size := utf8.DecodeLastRuneInString(piece)
	// The last of several spaces belongs to the word that follows.
	if len(piece) > size && len(piece) < len(text) && unicode.IsSpace(last) && last != '\r' && last != '\n' {
		return piece[:len(piece)-size]
	}
	return piece
}

// merge joins a piece's bytes, commonest pair first, and counts what is left.
func (c *counter) merge(piece []byte) int {
	if c.vocabulary.rank(piece, &c.scratch) != unranked {
		return 1
	}
	starts := make([]int, len(piece)+1)
	for i := range starts {
		starts[i] = i
	}
	pair := func(i int) uint32 {
		if i+2 >= len(starts) {
			return unranked
		}
		return c.vocabulary.rank(piece[starts[i]:starts[i+2]], &c.scratch)
	}
	ranks := make([]uint32, len(piece))
	for i := range ranks {
		ranks[i] = pair(i)
	}
	for best := slices.Min(ranks); best != unranked; best = slices.Min(ranks) {
		i := slices.Index(ranks, best)
		starts, ranks = slices.Delete(starts, i+1, i+2), slices.Delete(ranks, i+1, i+2)
		ranks[i] = pair(i)
		if i > 0 {
			ranks[i-1] = pair(i - 1)
		}
	}
	return len(ranks)
}
