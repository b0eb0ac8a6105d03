package engine

import (
	"strings"
	"testing"

	"chatgpt-web2api/internal/turn"
)

func TestWordingThatWritesToMemory(t *testing.T) {
	for message, want := range map[string]bool{
		"Remember that I use tabs.": true, "OK. Please remember my name": true, "From now on, be brief": true,
		"Add this to your memory": true, "请记住我用 Go": true, codeLines + "and remember it": true,
		"Do you remember the plan?": false, "I remember it differently": false, "It leaks memory": false, "继续": false,
	} {
		var warned turn.Turn
		if warnOfMemory(&warned, message); (len(warned.Warnings) > 0) != want {
			t.Errorf("%.40q: warnings %q", message, warned.Warnings)
		}
	}
}

var codeLines = strings.Repeat("x := 1\n", 2000)
