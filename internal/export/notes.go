package export

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/atomicfile"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
)

var (
	pictureExtensions = map[string]string{"image/png": ".png", "image/jpeg": ".jpg", "image/webp": ".webp", "image/gif": ".gif", "image/bmp": ".bmp"}
	// quoteLines starts a new line of a quotation after every kind of line ending.
	quoteLines = strings.NewReplacer("\r\n", "\n> ", "\r", "\n> ", "\n", "\n> ")
	plainLabel = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "<", `\<`, "`", "\\`", "\n", " ", "\r", " ")
)

// otherPicture is the extension of a picture of a kind that we cannot tell.
const otherPicture = ".image"

type frontMatter struct {
	Title   string    `yaml:"title"`
	Created time.Time `yaml:"created,omitempty"`
	Updated time.Time `yaml:"updated,omitempty"`
	Link    string    `yaml:"link"`
	Project string    `yaml:"project,omitempty"`
	Model   string    `yaml:"model,omitempty"`
}

// note is a chat in the notes format. pictures has the saved pictures' file names, by id.
// Each message is a quotation, so nothing in it, not even a code block left open, can reach past its end.
func note(chat account.Document, project account.Project, pictures map[string]string) ([]byte, error) {
	head := frontMatter{Title: strings.Join(strings.Fields(chat.Title), " "), Link: "https://chatgpt.com/c/" + chat.ID, Project: project.Name}
	// A time that the site did not give stays zero, and is left out.
	head.Created, _ = time.Parse(time.RFC3339, chat.CreateTime)
	head.Updated, _ = time.Parse(time.RFC3339, chat.UpdateTime)
	for _, m := range chat.Messages {
		head.Model = cmp.Or(m.Model, head.Model)
	}
	encoded, err := yaml.Marshal(head)
	if err != nil {
		return nil, err
	}
	shown := map[string][]account.Picture{}
	for _, picture := range chat.Pictures {
		// One whose message is not shown goes at the end.
		if len(chat.Messages) > 0 && !slices.ContainsFunc(chat.Messages, func(m account.Message) bool { return m.ID == picture.MessageID }) {
			picture.MessageID = chat.Messages[len(chat.Messages)-1].ID
		}
		if pictures[picture.ID] != "" {
			shown[picture.MessageID] = append(shown[picture.MessageID], picture)
		}
	}
	var document bytes.Buffer
	fmt.Fprintf(&document, "---\n%s---\n", encoded)
	for _, m := range chat.Messages {
		fmt.Fprintf(&document, "\n## %s\n", m.Role)
		if m.Content != "" {
			fmt.Fprintf(&document, "\n> %s\n", quoteLines.Replace(m.Content))
		}
		others := slices.Clone(m.Files)
		for _, picture := range shown[m.ID] {
			fmt.Fprintf(&document, "\n![%s](%s)\n", plainLabel.Replace(picture.Name), pictures[picture.ID])
			if at := slices.Index(others, cmp.Or(picture.Name, picture.ID)); at >= 0 {
				others = slices.Delete(others, at, at+1)
			}
		}
		for _, name := range others {
			fmt.Fprintf(&document, "\n[file: %s]\n", plainLabel.Replace(name))
		}
	}
	return document.Bytes(), nil
}

// projectOf returns the chat's project if the format shows it. One that is no longer listed is named by its id.
func (e *Exporter) projectOf(ctx context.Context, chat *savedChat) (account.Project, error) {
	id := gizmoOf(chat.GizmoID)
	if e.Format != FormatNotes || !chatgpt.IsProjectID(id) {
		return account.Project{}, nil
	}
	if chat.Project == "" && e.projects == nil && !e.offline {
		if _, err := e.listProjects(ctx); err != nil {
			return account.Project{}, err
		}
	}
	return account.Project{ID: id, Name: cmp.Or(e.projects[id], chat.Project, id)}, nil
}

// savePictures puts those of a chat's pictures that are not there yet into a folder, and returns all their names by id.
func (e *Exporter) savePictures(ctx context.Context, chat *savedChat, root *os.Root, folder string) (map[string]string, error) {
	names := map[string]string{}
	for _, picture := range chat.Pictures {
		if root == nil || !site.IsID(picture.ID) {
			continue
		}
		if names[picture.ID] = savedPicture(root, folder, picture.ID); names[picture.ID] != "" {
			continue
		}
		data, err := e.download(ctx, chat, picture.ID)
		if failure, ok := errors.AsType[*errcode.Error](err); ok && (concernsOneChat(failure) || e.offline && account.OutOfReach(err)) {
			e.Progress.Warn(fmt.Sprintf("%s (%s) lacks a picture: %s", chat.Title, chat.ID, failure.Message))
			// The next export tries again, unless the picture is gone.
			chat.lacksPicture = chat.lacksPicture || !errcode.NotFound.Is(err)
			continue
		}
		if err != nil {
			return nil, err
		}
		names[picture.ID] = picture.ID + cmp.Or(pictureExtensions[http.DetectContentType(data)], otherPicture)
		if err := atomicfile.WriteIn(root, path.Join(folder, names[picture.ID]), data, time.Time{}); err != nil {
			return nil, err
		}
	}
	return names, nil
}

func savedPicture(root *os.Root, folder, id string) string {
	for _, extension := range slices.AppendSeq([]string{otherPicture}, maps.Values(pictureExtensions)) {
		if _, err := root.Stat(path.Join(folder, id+extension)); err == nil {
			return id + extension
		}
	}
	return ""
}

func (e *Exporter) download(ctx context.Context, chat *savedChat, fileID string) (data []byte, err error) {
	err = e.retryAfterCooldown("Saving a picture of "+chat.Title, func(bool) error {
		response, err := e.Daemon.Open(ctx, http.MethodGet, "/v1/conversations/"+chat.ID+"/files/"+fileID+"?wait="+waitSeconds, nil)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		data, err = io.ReadAll(response.Body)
		return err
	})
	return data, err
}
