package api

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/plaintext"
	"chatgpt-web2api/internal/turn"
)

const longestPurpose = 64

// fileHandlers serve the files that the daemon stores.
type fileHandlers struct {
	reply *replier
	files *files.Store
}

// file is OpenAI's file object.
type file struct {
	ID        string `json:"id"`
	Object    string `json:"object"`
	Bytes     int64  `json:"bytes"`
	CreatedAt int64  `json:"created_at"`
	Filename  string `json:"filename"`
	Purpose   string `json:"purpose"`
	Status    string `json:"status"`
	MimeType  string `json:"mime_type"`
}

func fileOf(kept turn.File) file {
	return file{
		ID: kept.ID, Object: "file", Bytes: kept.Size, CreatedAt: kept.Created.Unix(), Filename: kept.Name,
		Purpose: cmp.Or(kept.Purpose, "user_data"), Status: "processed", MimeType: kept.Type,
	}
}

func (h *fileHandlers) getFile(c *gin.Context) (any, error) {
	kept, err := h.files.Get(c.Param("id"))
	return fileOf(kept), err
}

func (h *fileHandlers) deleteFile(c *gin.Context) (any, error) {
	return gin.H{"id": c.Param("id"), "object": "file", "deleted": true}, h.files.Delete(c.Param("id"))
}

func (h *fileHandlers) addFile(c *gin.Context) (any, error) {
	form, err := c.Request.MultipartReader()
	if err != nil {
		return nil, errcode.Invalid("file", "the body must be multipart/form-data, with a part named file")
	}
	var kept turn.File
	var purpose []byte
	for {
		part, err := form.NextPart()
		switch {
		case errors.Is(err, io.EOF) && kept.ID == "":
			return nil, errcode.Invalid("file", "the form has no part named file")
		case errors.Is(err, io.EOF) && string(purpose) == files.PurposeBatch:
			kept, err = h.files.SetPurpose(kept.ID, files.PurposeBatch)
			return fileOf(kept), err
		case errors.Is(err, io.EOF):
			return fileOf(kept), nil
		case err != nil:
		case part.FormName() == "purpose":
			purpose, err = io.ReadAll(io.LimitReader(part, longestPurpose))
		case part.FormName() == "file" && kept.ID == "":
			if kept, err = h.files.Add(part.FileName(), part.Header.Get("Content-Type"), part); err != nil {
				return nil, err
			}
		}
		if err != nil {
			return nil, errcode.Invalid("file", "the form could not be read: %v", err)
		}
	}
}

func (h *fileHandlers) listFiles(c *gin.Context) (any, error) {
	q := query{c: c}
	limit := q.integer("limit", 10_000, 1, 10_000)
	if q.err != nil {
		return nil, q.err
	}
	kept, err := h.files.List()
	if purpose := c.Query("purpose"); purpose == files.PurposeBatch || purpose == files.PurposeBatchOutput {
		kept = slices.DeleteFunc(kept, func(f turn.File) bool { return f.Purpose != purpose })
	}
	kept = kept[slices.IndexFunc(kept, func(f turn.File) bool { return f.ID == c.Query("after") })+1:]
	reply := list[file]{Object: "list", Data: []file{}, HasMore: len(kept) > limit}
	for _, f := range kept[:min(limit, len(kept))] {
		reply.Data = append(reply.Data, fileOf(f))
	}
	return reply, err
}

// fileContent serves files that a model wrote, from the API's own origin. So a
// browser may display only pictures, and must download anything else.
func (h *fileHandlers) fileContent(c *gin.Context) {
	kept, content, err := h.files.Open(c.Param("id"))
	if err != nil {
		h.reply.fail(c, err)
		return
	}
	defer content.Close()
	disposition, mediaType := "attachment", kept.Type
	if kept.IsPicture() {
		disposition = "inline"
	} else if !slices.Contains(inertTypes, mediaType) {
		mediaType = "application/octet-stream"
	}
	// ServeContent goes back to the start of the file.
	c.Header("Content-Type", downloadType(mediaType, content))
	c.Header("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": kept.Name}))
	c.Header("Content-Security-Policy", "sandbox; default-src 'none'")
	c.Header("Cache-Control", "private")
	http.ServeContent(c.Writer, c.Request, "", kept.Created, content)
}

// downloadType does not call a file text unless it is UTF-8, because every text reply states that charset.
func downloadType(mediaType string, content io.Reader) string {
	if guard.IsText(mediaType) && !plaintext.IsUTF8(content) {
		return "application/octet-stream"
	}
	return mediaType
}

// inertTypes are those that no browser runs.
var inertTypes = []string{"text/plain", "text/markdown", "text/csv", "application/json", "application/pdf", "application/zip"}
