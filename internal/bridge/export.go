package bridge

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// The formats of an export.
const (
	FormatMarkdown = "markdown"
	FormatJSON     = "json"
)

// Export is a whole conversation as a document.
type Export struct {
	SiteFile
	Messages int
	Freshness
}

// Saved describes a file that was written for a caller.
type Saved struct {
	OutFile         string `json:"out_file"`
	FileBytes       int    `json:"file_bytes"`
	FileSHA256      string `json:"file_sha256"`
	MessagesWritten *int   `json:"messages_written,omitempty"`
}

// Save writes data, and describes the result.
func (f LocalFile) Save(data []byte) (Saved, error) {
	sum := sha256.Sum256(data)
	return Saved{OutFile: f.Path, FileBytes: len(data), FileSHA256: hex.EncodeToString(sum[:])}, f.Write(data)
}

// Export returns all of the conversation that q names, or an error: never a part.
func (b *Bridge) Export(ctx context.Context, q ConversationQuery, format string) (Export, error) {
	if format != FormatMarkdown && format != FormatJSON {
		return Export{}, Invalid("format", "format must be %s or %s; got %.40q", FormatMarkdown, FormatJSON, format)
	}
	id, err := b.locate(ctx, q)
	if err != nil {
		return Export{}, err
	}
	got, err := cached(ctx, b, b.transcriptSource(id), q.Fresh, nil)
	if err != nil {
		return Export{}, err
	}
	t := got.value
	if got.Partial {
		got.gap.Message = fmt.Sprintf("only the last %d messages have been read, and are kept: %s", len(t.Messages), got.gap.Message)
		return Export{}, got.gap
	}
	export := Export{Messages: len(t.Messages), Freshness: got.Freshness}
	if format == FormatMarkdown {
		export.SiteFile = SiteFile{Name: id + ".md", MimeType: "text/markdown; charset=utf-8", Data: Markdown(t.Messages)}
		return export, nil
	}
	var document bytes.Buffer
	encoder := json.NewEncoder(&document)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(struct {
		ID       string    `json:"id"`
		Title    string    `json:"title"`
		GizmoID  *string   `json:"gizmo_id"`
		Messages []Message `json:"messages"`
	}{id, t.Title, orNull(t.GizmoID), t.Messages})
	export.SiteFile = SiteFile{Name: id + ".json", MimeType: "application/json", Data: document.Bytes()}
	return export, err
}

// Markdown puts each message under a heading that names its role.
func Markdown(messages []Message) []byte {
	var document bytes.Buffer
	for _, m := range messages {
		fmt.Fprintf(&document, "## %s\n\n%s\n\n", m.Role, m.Content)
		for _, name := range m.Files {
			fmt.Fprintf(&document, "[file: %s]\n\n", name)
		}
	}
	return document.Bytes()
}
