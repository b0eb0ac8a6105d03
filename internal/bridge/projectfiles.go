package bridge

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"chatgpt-web2api/internal/chatgpt"
)

// ProjectFile is a file that a project holds.
type ProjectFile struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	MimeType string `json:"mime_type"`
	Size     int64  `json:"size"`
}

func (f ProjectFile) identity() string { return f.ID }
func (f ProjectFile) label() string    { return f.Name }

// ProjectFiles lists a project's files.
func (b *Bridge) ProjectFiles(ctx context.Context, project string, window Window) (Listing[ProjectFile], error) {
	detail, err := b.Project(ctx, project, window.Fresh)
	return pageOf(copyOf[ProjectDetail]{Freshness: detail.Freshness}, detail.Files, window), err
}

// ProjectFile returns the bytes of a project's file, which is named by its id or its name.
func (b *Bridge) ProjectFile(ctx context.Context, project, name string, fresh bool) (SiteFile, Freshness, error) {
	if strings.TrimSpace(name) == "" {
		return SiteFile{}, Freshness{}, Invalid("file", "the file's name is empty")
	}
	detail, err := b.Project(ctx, project, fresh)
	if err != nil {
		return SiteFile{}, Freshness{}, err
	}
	matches, _ := matching(detail.Files, name)
	if at := indexOf(detail.Files, name); at >= 0 {
		matches = detail.Files[at : at+1]
	}
	file, err := theOne("file", "file", name, matches, detail.Files)
	if err != nil {
		return SiteFile{}, Freshness{}, err
	}
	// A changed file gets a new id, so its bytes are never read afresh.
	got, err := cached(ctx, b, source[SiteFile]{key: "file:" + file.ID, life: resumeLife, next: func(ctx context.Context, _ SiteFile) (SiteFile, bool, error) {
		content, err := b.download(ctx, fileLocation{FileRef: chatgpt.FileRef{ID: file.ID, Name: file.Name, Size: file.Size}, projectID: detail.ID})
		content.MimeType = cmp.Or(file.MimeType, content.MimeType)
		return content, false, err
	}}, false, nil)
	return got.value, detail.Freshness, err
}

// Excerpt is part of a text file. Its offsets count bytes of the text as UTF-8.
type Excerpt struct {
	Name, Content string
	Position
}

// ProjectFileText returns a page of a project's text file.
func (b *Bridge) ProjectFileText(ctx context.Context, project, name string, window Window) (Excerpt, error) {
	file, freshness, err := b.ProjectFile(ctx, project, name, window.Fresh)
	if err != nil {
		return Excerpt{}, err
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file.Data)
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		refusal := Invalid("file", "%.80q (%s, %d bytes) is not UTF-8 or UTF-16 text", file.Name, file.MimeType, len(file.Data))
		refusal.Next = "Save it with export_to_file, and open it there."
		return Excerpt{}, refusal
	}
	text := string(data)
	if !startsCharacter(text, window.Offset) {
		return Excerpt{}, Invalid("offset", "offset %d is past the text's %d bytes, or inside a character", window.Offset, len(text))
	}
	end := window.Offset + fittingPrefix(text[window.Offset:], window.MaxBytes-envelopeBytes)
	excerpt := Excerpt{Name: file.Name, Content: text[window.Offset:end], Position: Position{Offset: window.Offset, Total: new(len(text)), Freshness: freshness}}
	if end < len(text) {
		excerpt.HasMore, excerpt.NextOffset = true, &end
		excerpt.NextStep = fmt.Sprintf(askForMore, end)
	}
	return excerpt, nil
}
