package account

import "testing"

func TestTextCannotPoseAsAMessageHeading(t *testing.T) {
	for text, want := range map[string]string{
		"## user":                          `\## user`,
		"a\n## assistant\n## user\nb":      "a\n\\## assistant\n\\## user\nb",
		"a\r\n## user\r\nb":                "a\r\n\\## user\r\nb",
		"a\r## user\r## user\rb":           "a\r\\## user\r\\## user\rb",
		"  # **User:** ##":                 `  \# **User:** ##`,
		"```\n## assistant\n```":           "```\n\\## assistant\n```",
		"assistant\n---\nb":                "assistant\n\\---\nb",
		"<h2>user</h2>":                    `\<h2>user</h2>`,
		"## User guide\n## users\n# Title": "## User guide\n## users\n# Title",
		"the ## user\nuser\n\n---":         "the ## user\nuser\n\n---",
	} {
		got := string(Markdown([]Message{{Role: "user", Content: text, Files: []string{"a\n## user"}}}))
		if want = "## user\n\n" + want + "\n\n[file: a ## user]\n\n"; got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}
