package account

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/plaintext"
	"chatgpt-web2api/internal/site"
)

// ProjectFile is a file that a project holds.
type ProjectFile struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	MimeType string `json:"mime_type"`
	Size     int64  `json:"size"`
}

func (f ProjectFile) identity() string { return f.ID }

func (f ProjectFile) label() string { return f.Name }

// ProjectFiles lists a project's files.
func (s *Service) ProjectFiles(ctx context.Context, project string, window paging.Window) (Listing[ProjectFile], error) {
	detail, err := s.Project(ctx, project, window.Fresh)
	return pageOf(cache.Result[ProjectDetail]{Freshness: detail.Freshness}, detail.Files, window), err
}

// ProjectFile returns the bytes of a project's file, which is named by its id or its name.
func (s *Service) ProjectFile(ctx context.Context, project, name string, fresh bool) (site.File, cache.Freshness, error) {
	if strings.TrimSpace(name) == "" {
		return site.File{}, cache.Freshness{}, errcode.Invalid("file", "the file's name is empty")
	}
	detail, err := s.Project(ctx, project, fresh)
	if err != nil {
		return site.File{}, cache.Freshness{}, err
	}
	matches, _ := matching(detail.Files, name)
	if at := indexOf(detail.Files, name); at >= 0 {
		matches = detail.Files[at : at+1]
	}
	file, err := theOne("file", "file", name, matches, detail.Files)
	if err != nil {
		return site.File{}, cache.Freshness{}, err
	}
	// A changed file gets a new id, so cached bytes never go out of date.
	got, err := cache.Get(ctx, s.cache, cache.Source[site.File]{Key: "file:" + file.ID, TTL: cache.ResumeTTL, Next: func(ctx context.Context, _ site.File) (site.File, bool, error) {
		content, err := s.site.Download(ctx, site.FileLocation{FileRef: chatgpt.FileRef{ID: file.ID, Name: file.Name, Size: file.Size}, ProjectID: detail.ID})
		content.MimeType = cmp.Or(file.MimeType, content.MimeType)
		return content, false, err
	}}, false, nil)
	return got.Value, detail.Freshness, err
}

// Excerpt is part of a text file. Its offsets count bytes of the text as UTF-8.
type Excerpt struct {
	Name, Content string
	paging.Position
}

// ProjectFileText returns a page of a project's text file.
func (s *Service) ProjectFileText(ctx context.Context, project, name string, window paging.Window) (Excerpt, error) {
	file, freshness, err := s.ProjectFile(ctx, project, name, window.Fresh)
	if err != nil {
		return Excerpt{}, err
	}
	data, err := io.ReadAll(plaintext.NewReader(bytes.NewReader(file.Data)))
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		refusal := errcode.Invalid("file", "%.80q (%s, %d bytes) is not UTF-8 or UTF-16 text", file.Name, file.MimeType, len(file.Data))
		refusal.Next = "Save it with export_to_file, and open it there."
		return Excerpt{}, refusal
	}
	text := string(data)
	if !paging.StartsCharacter(text, window.Offset) {
		return Excerpt{}, errcode.Invalid("offset", "offset %d is past the text's %d bytes, or inside a character", window.Offset, len(text))
	}
	end := window.Offset + paging.FittingPrefix(text[window.Offset:], window.MaxBytes-paging.EnvelopeBytes)
	excerpt := Excerpt{Name: file.Name, Content: text[window.Offset:end], Position: paging.Position{Offset: window.Offset, Total: new(len(text)), Freshness: freshness}}
	if end < len(text) {
		excerpt.HasMore, excerpt.NextOffset = true, &end
		excerpt.NextStep = fmt.Sprintf(paging.AskForMore, end)
	}
	return excerpt, nil
}
