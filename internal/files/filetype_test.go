package files

import (
	"strings"
	"testing"
)

func TestAFileNameIsSafeOnEverySystem(t *testing.T) {
	for name, want := range map[string]string{
		`..\..\a/b\报告.md`:                  "报告.md",
		"..":                               "file",
		".bashrc":                          "bashrc",
		"NUL.txt":                          "_NUL.txt",
		"a:b\r\n\u202egnp.exe. ":           "a_b___gnp.exe",
		strings.Repeat("长", 200) + ".xlsx": strings.Repeat("长", 38) + ".xlsx",
	} {
		if got := SafeFileName(name); got != want {
			t.Errorf("safeFileName(%q) = %q, want %q", name, got, want)
		}
	}
}
