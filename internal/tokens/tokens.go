// Package tokens counts tokens with OpenAI's o200k_base encoding.
package tokens

import (
	"sync"
	"unicode"

	"github.com/tiktoken-go/tokenizer/codec"
)

// A text longer than sampleCount samples is estimated from that many, spread
// evenly. This bounds the time and memory that any one text can cost.
const (
	sampleSize  = 2048
	sampleCount = 32
)

// The library takes quadratic time on a run of lines that hold only spaces, so a longer run is counted in parts.
const maxBlanks = 256

// The vocabulary is part of the executable, and is loaded on first use.
var encoding = sync.OnceValue(codec.NewO200kBase)

// Count returns the number of tokens in a text. Above 64 KiB it is an estimate.
func Count(text string) int {
	if text == "" {
		return 0
	}
	if len(text) > sampleSize*sampleCount {
		return fromSamples(text, sampleCount, sampleSize)
	}
	total, start, blanks := 0, 0, 0
	for i, r := range text {
		if blanks++; !unicode.IsSpace(r) {
			blanks = 0
		} else if blanks > maxBlanks {
			total += countPart(text[start:i])
			start, blanks = i, 1
		}
	}
	return total + countPart(text[start:])
}

// Estimate is Count, but reads only about budget bytes, for a caller with many texts to count.
func Estimate(text string, budget int) (count int, exact bool) {
	// Each cut splits a token, so shorter samples would count too many.
	const shortestSample = 256
	if budget = max(budget, shortestSample); budget >= min(len(text), sampleSize*sampleCount) {
		return Count(text), len(text) <= sampleSize*sampleCount
	}
	samples := min(sampleCount, budget/shortestSample)
	return fromSamples(text, samples, budget/samples), false
}

// fromSamples counts the middle of each of several equal parts.
func fromSamples(text string, count, size int) int {
	sum, part := 0, len(text)/count
	for i := range count {
		sum += Count(text[i*part+(part-size)/2:][:size])
	}
	return int(float64(sum) * float64(len(text)) / float64(size*count))
}

// countPart may count one token too many for each line that holds only spaces, because the library splits there.
func countPart(text string) int {
	// It fails only with a match timeout or in strict mode, and neither is set.
	count, _ := encoding().Count(text)
	return count
}
