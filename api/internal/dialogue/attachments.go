package dialogue

import (
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/url"
	"slices"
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

// keepNew returns the ids of the files for this prompt. The newest message's
// files must all be kept. Of the others, the later ones fill the room that is left.
func (a *Ask) keepNew(keeper FileKeeper, latest, system []Message) ([]string, error) {
	given, known := a.Base.Options.Files, keptFiles{}
	var backward []string
	for _, messages := range [][]Message{latest, system} {
		for at := range slices.Backward(messages) {
			m := &messages[at]
			var kept []Attachment
			for _, file := range slices.Backward(m.Files) {
				id, err := "", error(errTooManyFiles)
				if m.newest || len(given)+len(backward) < turn.MaxFilesPerPrompt {
					id, err = known.keep(keeper, file)
				}
				switch {
				case err != nil && (m.newest || errcode.From(err).Code.Class() == errcode.ClassInternal):
					return nil, err
				case err != nil:
					a.WarnLeftOut(err)
					m.AddText(placeholder("a file"))
					continue
				case !slices.Contains(given, id) && !slices.Contains(backward, id):
					backward = append(backward, id)
				}
				if kept = append(kept, file); len(backward) > turn.MaxFilesPerPrompt {
					return nil, errTooManyFiles
				}
			}
			if m.Files = kept; len(m.texts) > 0 {
				m.Text = strings.TrimSpace(m.Text + "\n" + strings.Join(m.texts, "\n"))
			}
		}
	}
	slices.Reverse(backward)
	return slices.Concat(given, backward), nil
}

var errTooManyFiles = errcode.Invalid("files", "a prompt takes up to %d files, and this one has more", turn.MaxFilesPerPrompt)

// keepAll keeps the latest files, as many as a prompt takes. It reports whether none was left out.
func keepAll(keeper FileKeeper, files []Attachment) (ids []string, complete bool) {
	known, complete := keptFiles{}, true
	for _, file := range slices.Backward(files) {
		if _, repeated := known[file]; repeated {
			continue
		}
		if len(ids) == turn.MaxFilesPerPrompt {
			complete = false
			break
		}
		if id, err := known.keep(keeper, file); err == nil {
			ids = append(ids, id)
		} else {
			complete = false
		}
	}
	slices.Reverse(ids)
	return ids, complete
}

// keptFiles has the id of each file that is kept already, so that a repeat is not written to disk again.
type keptFiles map[Attachment]string

func (k keptFiles) keep(keeper FileKeeper, file Attachment) (id string, err error) {
	if id = k[file]; id == "" {
		if id, err = file.keep(keeper); err == nil {
			k[file] = id
		}
	}
	return id, err
}

func filesOf(messages []Message) (files []Attachment) {
	for _, m := range messages {
		files = append(files, m.Files...)
	}
	return files
}
