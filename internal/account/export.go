package account

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
)

// The formats of an export.
const (
	FormatMarkdown = "markdown"
	FormatJSON     = "json"
)

// Export is a whole conversation as a document.
type Export struct {
	site.File
	Messages int
	cache.Freshness
}

// Export returns all of the conversation that q names, or an error: never a part.
func (s *Service) Export(ctx context.Context, q ConversationQuery, format string) (Export, error) {
	if format != FormatMarkdown && format != FormatJSON {
		return Export{}, errcode.Invalid("format", "format must be %s or %s; got %.40q", FormatMarkdown, FormatJSON, format)
	}
	id, err := s.locate(ctx, q)
	if err != nil {
		return Export{}, err
	}
	got, err := cache.Get(ctx, s.cache, s.transcriptSource(id), q.Fresh, nil)
	if err != nil {
		return Export{}, err
	}
	t := got.Value
	if got.Partial {
		got.Cause.Message = fmt.Sprintf("only the last %d messages have been read, and are kept: %s", len(t.Messages), got.Cause.Message)
		return Export{}, got.Cause
	}
	export := Export{Messages: len(t.Messages), Freshness: got.Freshness}
	if format == FormatMarkdown {
		export.File = site.File{Name: id + ".md", MimeType: "text/markdown; charset=utf-8", Data: Markdown(t.Messages)}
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
	export.File = site.File{Name: id + ".json", MimeType: "application/json", Data: document.Bytes()}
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
