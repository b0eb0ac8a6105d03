package bridge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
)

var siteIDPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,127}$`)

// SiteFile is a file from the site. Callers must not change Data.
type SiteFile struct {
	// Name has no folder in it.
	Name, MimeType string
	Data           []byte
}

// fileLocation names a file of a conversation, or else of a project.
type fileLocation struct {
	chatgpt.FileRef
	conversationID, projectID string
}

func (f fileLocation) linkPath() (string, error) {
	query := url.Values{"gizmo_id": {f.projectID}}
	if f.projectID == "" {
		if err := CheckConversationID(f.conversationID); err != nil {
			return "", err
		}
		query = url.Values{"conversation_id": {f.conversationID}, "inline": {"false"}}
	}
	if f.SandboxPath != "" && f.projectID == "" {
		query = url.Values{"message_id": {f.MessageID}, "sandbox_path": {f.SandboxPath}}
		return "/conversation/" + f.conversationID + "/interpreter/download?" + query.Encode(), nil
	}
	if !siteIDPattern.MatchString(f.ID) {
		return "", CodeReadFailed.Errorf("the site named a file by %.80q, which is not an id", f.ID)
	}
	return "/files/download/" + f.ID + "?" + query.Encode(), nil
}

func (b *Bridge) download(ctx context.Context, file fileLocation) (SiteFile, error) {
	linkPath, err := file.linkPath()
	if err != nil {
		return SiteFile{}, err
	}
	step := fmt.Sprintf("download %.80q", cmp.Or(file.Name, file.ID))
	link, err := read(ctx, b, step, SiteRequest{Path: linkPath}, chatgpt.ParseDownload)
	if err != nil {
		return SiteFile{}, err
	}
	response, err := b.request(ctx, step, SiteRequest{Download: link.URL})
	if err != nil {
		return SiteFile{}, err
	}
	// A refused link can answer 200 with a stub.
	if size := cmp.Or(link.Size, file.Size); size > 0 && size != int64(len(response.Body)) {
		return SiteFile{}, CodeReadFailed.Errorf("could not %s: %d bytes came, of %d", step, len(response.Body), size)
	}
	return SiteFile{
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
