package dialogue

import (
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/url"
	"strings"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// FileKeeper is the core's store of files.
type FileKeeper interface {
	Add(name, mediaType string, content io.Reader) (turn.File, error)
	Get(id string) (turn.File, error)
}

// Attachment is a file of a message: an id, or data that is decoded only if it is to be sent.
type Attachment struct {
	ID, Name, MediaType, Data string
	// IsBase64 says how Data is encoded. Otherwise it has a URL's % escapes.
	IsBase64 bool
}

func (a *Attachment) identity() string {
	sum := sha256.Sum256([]byte(a.Data))
	return a.ID + base64.StdEncoding.EncodeToString(sum[:])
}

// keep returns the file's id in the core.
func (a *Attachment) keep(keeper FileKeeper) (string, error) {
	if a.ID != "" {
		file, err := keeper.Get(a.ID)
		return file.ID, err
	}
	data, err := url.PathUnescape(a.Data)
	if err != nil {
		return "", errcode.Invalid("files", "the data: URL of the file %.200q has a malformed %% escape", a.Name)
	}
	var content io.Reader = strings.NewReader(data)
	if a.IsBase64 {
		content = base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(strings.TrimRight(data, "=\r\n")))
	}
	file, err := keeper.Add(a.Name, a.MediaType, content)
	return file.ID, err
}

// keepAll leaves out the files that cannot be kept, and reports whether there were none.
func keepAll(keeper FileKeeper, files []Attachment) (ids []string, complete bool) {
	for _, file := range files {
		if id, err := file.keep(keeper); err == nil {
			ids = append(ids, id)
		}
	}
	return ids, len(ids) == len(files)
}

func filesOf(messages []Message) (files []Attachment) {
	for _, m := range messages {
		files = append(files, m.Files...)
	}
	return files
}
