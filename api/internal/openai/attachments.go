package openai

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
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

type filePart struct {
	FileID   string `json:"file_id"`
	FileData string `json:"file_data"`
	FileURL  string `json:"file_url"`
	Filename string `json:"filename"`
}

// attachment is a file of a message: an id, or data that is decoded only if it is to be sent.
type attachment struct {
	id, name, mediaType, data string
	isBase64                  bool
}

func (p *part) attachment(param string) (attachment, error) {
	file := *cmp.Or(p.File, &p.filePart)
	var image struct{ URL string }
	if isSet(p.ImageURL) && json.Unmarshal(p.ImageURL, &image.URL) != nil && json.Unmarshal(p.ImageURL, &image) != nil {
		return attachment{}, errcode.Invalid(param, "%s.image_url must be a string, or an object with url", param)
	}
	a := attachment{id: file.FileID, name: file.Filename}
	if strings.Contains(p.Type, "image") {
		a.name = cmp.Or(a.name, "image")
	}
	source := cmp.Or(image.URL, file.FileURL, file.FileData)
	rest, isDataURL := strings.CutPrefix(source, "data:")
	switch {
	case a.id != "":
	case source == "":
		return a, errcode.Invalid(param, "%s has no data and no file_id", param)
	case isDataURL:
		kind, data, found := strings.Cut(rest, ",")
		if !found {
			return a, errcode.Invalid(param, "%s has a data: URL with no comma before its data", param)
		}
		a.data = data
		a.mediaType, a.isBase64 = strings.CutSuffix(kind, ";base64")
	case source == file.FileData && !strings.Contains(source, ":"):
		a.data, a.isBase64 = source, true
	default:
		return a, errcode.Invalid(param, "%s is a remote URL, which the daemon does not fetch; "+
			"send the bytes as a data: URL, or upload them with POST /v1/files and give the file_id", param)
	}
	return a, nil
}

func (a *attachment) identity() string {
	sum := sha256.Sum256([]byte(a.data))
	return a.id + base64.StdEncoding.EncodeToString(sum[:])
}

// keep returns the file's id in the core.
func (a *attachment) keep(keeper FileKeeper) (string, error) {
	if a.id != "" {
		file, err := keeper.Get(a.id)
		return file.ID, err
	}
	data, err := url.PathUnescape(a.data)
	if err != nil {
		return "", errcode.Invalid("files", "the data: URL of the file %.200q has a malformed %% escape", a.name)
	}
	var content io.Reader = strings.NewReader(data)
	if a.isBase64 {
		content = base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(strings.TrimRight(data, "=\r\n")))
	}
	file, err := keeper.Add(a.name, a.mediaType, content)
	return file.ID, err
}

// keepAll leaves out the files that cannot be kept, and reports whether there were none.
func keepAll(keeper FileKeeper, files []attachment) (ids []string, complete bool) {
	for _, file := range files {
		if id, err := file.keep(keeper); err == nil {
			ids = append(ids, id)
		}
	}
	return ids, len(ids) == len(files)
}

func filesOf(messages []message) (files []attachment) {
	for _, m := range messages {
		files = append(files, m.files...)
	}
	return files
}
