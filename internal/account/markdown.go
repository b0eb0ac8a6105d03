package account

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

// roleHeading finds where a line starts that could be read as the heading of a message: a role's name after # marks or
// in an HTML heading, or the line that underlines one.
var roleHeading = func() *regexp.Regexp {
	const role = `[ \t*_]*(?:user|assistant)\b[ \t*_:]*`
	return regexp.MustCompile(`(?im)(?:^|\r)[ \t]*(?:(#{1,6}` + role + `[ \t#]*)|(<h[1-6][^>\n]*>` + role + `</h[1-6]>[ \t]*)|` + role + `(?:\r\n?|\n)[ \t]*([-=]+)[ \t]*)(?:$|\r)`)
}()

// Markdown puts each message under a heading that names its role.
func Markdown(messages []Message) []byte {
	var document bytes.Buffer
	for _, m := range messages {
		fmt.Fprintf(&document, "## %s\n\n%s\n\n", m.Role, escapeRoleHeadings(m.Content))
		for _, name := range m.Files {
			fmt.Fprintf(&document, "[file: %s]\n\n", strings.NewReplacer("\n", " ", "\r", " ").Replace(name))
		}
	}
	return document.Bytes()
}

// escapeRoleHeadings does so in code too, because a program that splits the file by lines does not know what is code.
func escapeRoleHeadings(text string) string {
	var escaped strings.Builder
	for {
		match := roleHeading.FindStringSubmatchIndex(text)
		if match == nil {
			return escaped.String() + text
		}
		from, to := max(match[2], match[4], match[6]), max(match[3], match[5], match[7])
		escaped.WriteString(text[:from] + `\` + text[from:to])
		text = text[to:]
	}
}
