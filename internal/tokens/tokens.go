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
		sum := 0
		for i := range sampleCount {
			sum += Count(text[i*(len(text)/sampleCount):][:sampleSize])
		}
		return int(float64(sum) * float64(len(text)) / (sampleSize * sampleCount))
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

// countPart may count one token too many for each line that holds only spaces, because the library splits there.
func countPart(text string) int {
	// It fails only with a match timeout or in strict mode, and neither is set.
	count, _ := encoding().Count(text)
	return count
}
