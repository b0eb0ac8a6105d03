package plaintext

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestInputBecomesUTF8(t *testing.T) {
	for input, want := range map[string]string{
		"": "", "a": "a", "\ufeff": "", "\ufeffé": "é", "a\ufeff": "a\ufeff", "caf\xe9": "caf\xe9", "\ufeff\xe9": "\xe9",
		"\xff\xfea\x00\xe9\x00": "aé", "\xfe\xff\x00a\xd8\x3c\xdf\x89": "a🎉",
	} {
		got, err := io.ReadAll(NewReader(iotest.OneByteReader(strings.NewReader(input))))
		if err != nil || string(got) != want {
			t.Errorf("%q: got %q, %v; want %q", input, got, err, want)
		}
	}
}
