package tokens

import (
	"strconv"
	"strings"
	"testing"
)

const code = "\tif a_1 < b {   *p = 12345 }  // It's DONE"

func TestCountsAreThoseOfO200k(t *testing.T) {
	for text, want := range map[string]int{"": 0, "Hello, world!": 4, "继续，请用中文。👨‍👩‍👧 🎉 é": 16, code: 19} {
		if got := Count(text); got != want {
			t.Errorf("%q has %d tokens, want %d", text, got, want)
		}
	}
}

func TestALongTextIsEstimatedFromSamples(t *testing.T) {
	const lines = 30_000
	want := lines * Count(code+"\n")
	if got := Count(strings.Repeat(code+"\n", lines)); got < want*98/100 || got > want*102/100 {
		t.Errorf("got %d, want about %d", got, want)
	}
}

func TestMegabytesWithNoSpacesAreCounted(t *testing.T) {
	// Eight of this letter make one token.
	if got := Count(strings.Repeat("a", 8<<20)); got != 1<<20 {
		t.Errorf("got %d, want %d", got, 1<<20)
	}
}

// The longest text that is counted exactly, with nothing in it that ends a word.
func BenchmarkCountOneLongWord(b *testing.B) {
	for _, unit := range []string{"a", "A", "aA", " ", "\n", " \n", "!", "7", "中", "A中", "\u0301", "\xff"} {
		text := strings.Repeat(unit, sampleSize*sampleCount/len(unit))
		b.Run(strconv.QuoteToASCII(unit), func(b *testing.B) {
			for b.Loop() {
				Count(text)
			}
		})
	}
}

func BenchmarkCount4KB(b *testing.B) {
	text := strings.Repeat("Green tea is steeped at 80 degrees, for about two minutes or so.\n", 63)
	for b.Loop() {
		Count(text)
	}
}
