package engine

import (
	"regexp"

	"chatgpt-web2api/internal/turn"
)

const memoryWarning = "the prompt's wording (such as \"remember\" or \"from now on\") may make ChatGPT write to your account's memory; it was sent unchanged"

// memoryWording finds a request to remember, and ignores "do you remember" and "I remember".
var memoryWording = regexp.MustCompile(`(?im)(?:^[\s>*#-]*|[.!?:;,]\s+|\b(?:please|and|to|always|also)\s+)(?:remember|memori[sz]e)\b` +
	`|\bfrom now on\b|\b(?:save|add|commit|store)\b[^.\n]{0,40}\b(?:to|to your|in your) memory\b|记住|記住|牢记|从现在(?:起|开始)|从今以后|以后都|今后都`)

// warnOfMemory notes wording that writes to ChatGPT's memory. The prompt is never rewritten.
func warnOfMemory(t *turn.Turn, message string) {
	// A request of this kind opens or closes a prompt, and a long log between them is slow to search.
	const edge = 2000
	if len(message) > 2*edge {
		message = message[:edge] + " … " + message[len(message)-edge:]
	}
	if !t.Options.Temporary && memoryWording.MatchString(message) {
		t.Warnings = append(t.Warnings, memoryWarning)
	}
}
