package mcp

import (
	"encoding/base64"
	"io"
	"path/filepath"
	"unicode/utf8"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// In base64 this is 4 MB, under the largest picture that known clients take.
const maxInlineBytes = 3 << 20

type fileArguments struct {
	FileID    string `json:"file_id" jsonschema:"An id from a result's files"`
	OutDir    string `json:"out_dir,omitempty" jsonschema:"An absolute folder on the daemon's machine. The file is saved there under its own name, and not returned"`
	Overwrite bool   `json:"overwrite,omitempty"`
}

type fileResult struct {
	turn.File
	Path string `json:"path,omitempty" jsonschema:"Where it was saved"`
}

// withFiles is a result that carries files as content, after its text.
type withFiles interface{ inlineFiles() []turn.File }

func (r chatResult) inlineFiles() []turn.File { return picturesOf(r.Turn) }

func (r waitResult) inlineFiles() []turn.File {
	var views []view.Turn
	for _, shown := range r.Turns {
		views = append(views, shown.Turn)
	}
	return picturesOf(append(views, r.Turn)...)
}

func (r fileResult) inlineFiles() []turn.File {
	if r.Path != "" {
		return nil
	}
	return []turn.File{r.File}
}

func picturesOf(views ...view.Turn) (pictures []turn.File) {
	var total int64
	for _, view := range views {
		for _, file := range view.Files {
			if file.IsPicture() && total+file.Size <= maxInlineBytes {
				total += file.Size
				pictures = append(pictures, file)
			}
		}
	}
	return pictures
}

func (s *Server) addFileTools() {
	add(s, tool[fileArguments, fileResult]{
		name: "get_file", title: "Get a file that an answer made", effect: sets,
		description: "Return a picture or file from a result's files, or save it in a folder. The daemon already has the file, so this does not contact the site.",
		handle:      (*call).getFile,
	})
}

func (c *call) getFile(in fileArguments) (fileResult, error) {
	file, err := c.server.core.Files.Get(in.FileID)
	switch {
	case err != nil:
		return fileResult{}, err
	case in.OutDir == "" && file.Size > maxInlineBytes:
		return fileResult{}, errcode.Invalid("out_dir", "the file has %d bytes, which is too large for a result: give out_dir, or fetch %s", file.Size, file.URL)
	case in.OutDir == "":
		return fileResult{File: file}, nil
	}
	target, err := c.server.core.LocalFiles.Target(c.local, "out_dir", filepath.Join(in.OutDir, file.Name), in.Overwrite)
	if err != nil {
		return fileResult{}, err
	}
	data, err := c.server.readFile(file.ID)
	if err != nil {
		return fileResult{}, err
	}
	return fileResult{file, target.Path}, target.Write(data)
}

func (s *Server) readFile(id string) ([]byte, error) {
	_, content, err := s.core.Files.Open(id)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// fileContents returns the content blocks for a result's files.
func (s *Server) fileContents(result any) (contents []protocol.Content) {
	carrier, ok := result.(withFiles)
	if !ok {
		return nil
	}
	for _, file := range carrier.inlineFiles() {
		data, err := s.readFile(file.ID)
		encoded := base64.StdEncoding.EncodeToString(data)
		switch {
		case err != nil:
			contents = append(contents, protocol.NewTextContent(file.Name+" could not be read: "+err.Error()))
		case file.IsPicture():
			contents = append(contents, protocol.NewImageContent(encoded, file.Type))
		case utf8.Valid(data):
			contents = append(contents, protocol.NewEmbeddedResource(protocol.TextResourceContents{URI: file.URL, MIMEType: file.Type, Text: string(data)}))
		default:
			contents = append(contents, protocol.NewEmbeddedResource(protocol.BlobResourceContents{URI: file.URL, MIMEType: file.Type, Blob: encoded}))
		}
	}
	return contents
}
