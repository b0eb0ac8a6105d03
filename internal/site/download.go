package site

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
)

var idPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,127}$`)

// IsID reports whether the id of a file or a memory is safe to put into a path.
func IsID(id string) bool { return idPattern.MatchString(id) }

// File is a file from the site. Callers must not change Data.
type File struct {
	// Name has no folder in it.
	Name, MimeType string
	Data           []byte
}

// FileLocation names a file of a conversation, or else of a project.
type FileLocation struct {
	chatgpt.FileRef
	ConversationID, ProjectID string
}

func (c *Client) Download(ctx context.Context, file FileLocation) (File, error) {
	linkPath, err := file.linkPath()
	if err != nil {
		return File{}, err
	}
	step := fmt.Sprintf("download %.80q", cmp.Or(file.Name, file.ID))
	link, err := Read(ctx, c, step, Request{Path: linkPath}, chatgpt.ParseDownload)
	if err != nil {
		return File{}, err
	}
	_, response, err := ReadWithResponse(ctx, c, step, Request{Download: link.URL}, RawBody)
	if err != nil {
		return File{}, err
	}
	// A refused link can answer 200 with a stub.
	if size := cmp.Or(link.Size, file.Size); size > 0 && size != int64(len(response.Body)) {
		return File{}, errcode.ReadFailed.Errorf("could not %s: got %d of %d bytes", step, len(response.Body), size)
	}
	return File{
		Name:     baseName(cmp.Or(file.Name, link.Name), cmp.Or(file.ID, "file")),
		MimeType: cmp.Or(link.MimeType, response.ContentType, http.DetectContentType(response.Body)), Data: response.Body,
	}, nil
}

func baseName(name, fallback string) string {
	name = path.Base(strings.ReplaceAll(name, `\`, "/"))
	if strings.Trim(name, "./") == "" {
		return fallback
	}
	return name
}

// Size is the number of bytes in the file.
func (f File) Size() int { return len(f.Data) }
