package account

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/chatgpt"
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

// Document is a whole conversation in the JSON format.
type Document struct {
	ID      string  `json:"id"`
	Title   string  `json:"title"`
	GizmoID *string `json:"gizmo_id"`
	// Project is the project's name, if the mirror knows it.
	Project    string    `json:"project,omitempty"`
	CreateTime string    `json:"create_time,omitempty"`
	UpdateTime string    `json:"update_time,omitempty"`
	Messages   []Message `json:"messages"`
	Pictures   []Picture `json:"pictures,omitempty"`
}

// Picture is an attached or generated picture, which ConversationFile can fetch.
type Picture struct {
	ID        string `json:"id"`
	Name      string `json:"name,omitempty"`
	MessageID string `json:"message_id"`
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
	got, err := s.readTranscript(ctx, id, q, nil)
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
	document := Document{
		ID: id, Title: t.Title, GizmoID: orNull(t.GizmoID), CreateTime: stamp(t.Created), UpdateTime: stamp(t.Updated), Messages: t.Messages,
	}
	for _, m := range t.Messages {
		document.Pictures = append(document.Pictures, m.pictures...)
	}
	s.fromMirror.addDetails(&document)
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(document)
	export.File = site.File{Name: id + ".json", MimeType: "application/json", Data: encoded.Bytes()}
	return export, err
}

// ConversationFile returns a picture or an attachment of a conversation, by the file's id.
func (s *Service) ConversationFile(ctx context.Context, conversation, fileID string) (site.File, error) {
	id, err := conversationID(conversation)
	if err != nil {
		return site.File{}, err
	}
	if !site.IsID(fileID) {
		return site.File{}, errcode.Invalid("file", "file must be an id from the pictures of a JSON export; got %.80q", fileID)
	}
	if file, held := s.fromMirror.file(fileID); held {
		return file, nil
	}
	return s.site.Download(ctx, site.FileLocation{FileRef: chatgpt.FileRef{ID: fileID}, ConversationID: id})
}
