package files

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"chatgpt-web2api/internal/atomicfile"
	"chatgpt-web2api/internal/chatgpt"
)

// Archive writes a whole conversation to a Markdown file, and returns its path.
func (s *Store) Archive(conversation *chatgpt.Conversation) (string, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "# %s\n\nConversation %s, archived %s.\n\n", strings.TrimSpace(conversation.Title), conversation.ID, time.Now().Format(time.RFC3339))
	for _, message := range conversation.Messages() {
		fmt.Fprintf(&text, "## %s\n\n%s\n\n", message.Role, message.Text)
		for _, attachment := range message.Attachments {
			fmt.Fprintf(&text, "Attached: %s\n\n", cmp.Or(attachment.Name, attachment.ID))
		}
		for _, made := range message.Files {
			fmt.Fprintf(&text, "File: %s\n\n", cmp.Or(made.Name, made.ID))
		}
	}
	dir := filepath.Join(s.options.StateDir, "archives")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(dir, conversation.ID+".md")
	return path, atomicfile.Write(path, []byte(text.String()), time.Time{})
}
