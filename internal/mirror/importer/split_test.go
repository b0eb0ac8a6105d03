package importer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

// The items of any valid array must be those that encoding/json finds.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{`[]`, `[{"a":"}\\"},[1,[2]] ,"]\"",null,1e3]`, `[{]`, `{"a":1}{"b":2}`, `[}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		var want []json.RawMessage
		valid := json.Unmarshal(input, &want) == nil && want != nil
		s := splitter{input: bufio.NewReaderSize(bytes.NewReader(input), 16), maxBytes: maxItemBytes}
		for n := 0; ; n++ {
			if err := s.next(); err != nil {
				if valid && (!errors.Is(err, io.EOF) || n != len(want)) {
					t.Fatalf("%v after %d of %d items", err, n, len(want))
				}
				return
			}
			if valid && s.flaw == nil && !bytes.Equal(bytes.TrimSpace(s.item), want[n]) {
				t.Fatalf("got %s, want %s", s.item, want[n])
			}
		}
	})
}

func TestAnItemPastTheLimitIsNotHeld(t *testing.T) {
	s := splitter{input: bufio.NewReaderSize(strings.NewReader(`[{"a":"`+strings.Repeat("x", 1000)+`"},{}]`), 16), maxBytes: 100}
	if err := s.next(); err != nil || !errors.Is(s.flaw, errTooLarge) || len(s.item) > 100 {
		t.Errorf("got %v, %v and %d bytes", err, s.flaw, len(s.item))
	}
	if err := s.next(); err != nil || s.flaw != nil || string(s.item) != "{}" {
		t.Errorf("the next item: %v, %v, %s", err, s.flaw, s.item)
	}
}
