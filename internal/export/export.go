// Package export saves chats through a running daemon. It waits out rate limits,
// and an export to a folder can be resumed.
package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirrorsync"
	"chatgpt-web2api/internal/turn"
)

const (
	// A long chat takes many paced reads.
	waitSeconds = "3600"
	barColumns  = 20
)

// FormatNotes is Markdown with front matter and pictures, in a folder for each project.
const FormatNotes = "notes"

// Extensions has the file extension of each format.
var Extensions = map[string]string{account.FormatMarkdown: ".md", FormatNotes: ".md", account.FormatJSON: ".json"}

// Progress shows the user how an export is going.
type Progress interface {
	// Show replaces the line that says what is being done.
	Show(doing string)
	Warn(message string)
	// WaitUntil waits for a cooldown to end.
	WaitUntil(until time.Time, doing string) error
}

// Exporter exports chats in one format.
type Exporter struct {
	Daemon   *client.Client
	Format   string
	Progress Progress
	// FollowSync waits for the sync that is running to end.
	FollowSync func() (mirrorsync.Status, error)

	// projects has the projects' names by id, once they have been listed.
	projects map[string]string
	// mirrored says that there is a mirror, synced that it has just been brought up to date, and offline that only it can be read.
	mirrored, synced, offline bool
}

// Chat returns one whole chat. find gives its id, and is repeated after a rate limit.
// Pictures are saved in pictureFolder, unless that is "".
func (e *Exporter) Chat(ctx context.Context, pictureFolder string, find func() (id string, err error)) ([]byte, error) {
	if err := e.findMirror(ctx); err != nil {
		return nil, err
	}
	var id string
	err := e.retryAfterCooldown("Finding the conversation", func(bool) (err error) {
		id, err = find()
		return err
	})
	if err != nil {
		return nil, err
	}
	chat, err := e.read(ctx, "Reading the conversation", account.ConversationSummary{ID: id})
	if err != nil {
		return nil, err
	}
	if pictureFolder == "" {
		return e.render(ctx, chat, nil, "")
	}
	root, err := os.OpenRoot(pictureFolder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return e.render(ctx, chat, root, ".")
}

// ToFolder writes a project's chats, or with no project every chat, and skips
// those that the folder has unchanged. Unless the folder cannot be opened, it
// returns a result even with an error.
func (e *Exporter) ToFolder(ctx context.Context, folderPath, project string) (*Result, error) {
	target, err := openFolder(folderPath, e.Format)
	if err != nil {
		return nil, err
	}
	defer target.close()
	result := &Result{Folder: folderPath, Written: []string{}, Failed: []Failure{}}
	if err := e.findMirror(ctx); err != nil {
		return result, err
	}
	chats, err := e.chatsOrMirrored(ctx, project)
	if err != nil {
		return result, err
	}
	result.Listed = len(chats)
	return result, e.save(ctx, chats, target, result)
}

// Result says what an export to a folder did.
type Result struct {
	Folder   string    `json:"folder"`
	Written  []string  `json:"written"`
	UpToDate int       `json:"up_to_date"`
	Failed   []Failure `json:"failed"`
	// Listed is how many chats were found to export.
	Listed int `json:"-"`
}

// Failure is a chat that could not be exported.
type Failure struct {
	ID    string         `json:"id"`
	Error *errcode.Error `json:"error"`
}

// chats lists what is to be exported. Projects are listed too, because the
// account's main list may leave out their chats.
func (e *Exporter) chats(ctx context.Context, project string) (chats []account.ConversationSummary, err error) {
	lists := []url.Values{{"project_id": {project}}}
	if project == "" && (e.synced || e.offline) {
		lists = []url.Values{{}, {"archived": {"true"}}}
	} else if project == "" {
		projects, err := e.listProjects(ctx)
		if err != nil {
			return nil, err
		}
		lists = []url.Values{{}, {"archived": {"true"}}}
		for _, project := range projects {
			lists = append(lists, url.Values{"project_id": {project.ID}})
		}
	}
	seen := map[string]bool{}
	for _, query := range lists {
		listed, err := readWhole[account.ConversationSummary](ctx, e, "conversations", query)
		if err != nil {
			return nil, err
		}
		for _, chat := range listed {
			if !seen[chat.ID] {
				seen[chat.ID], chats = true, append(chats, chat)
			}
		}
	}
	return chats, nil
}

func (e *Exporter) listProjects(ctx context.Context) ([]account.Project, error) {
	projects, err := readWhole[account.Project](ctx, e, "projects", url.Values{})
	if err != nil {
		return nil, err
	}
	e.projects = map[string]string{}
	for _, project := range projects {
		e.projects[project.ID] = project.Name
	}
	return projects, nil
}

func readWhole[T any](ctx context.Context, e *Exporter, what string, query url.Values) (items []T, err error) {
	query.Set("limit", "100")
	query.Set("wait", waitSeconds)
	for more := true; more; {
		var page struct {
			Data    []T  `json:"data"`
			HasMore bool `json:"has_more"`
		}
		query.Set("offset", strconv.Itoa(len(items)))
		query.Set("fresh", strconv.FormatBool(len(items) == 0 && !e.synced && !e.offline))
		err := e.retryAfterCooldown(fmt.Sprintf("Listing the %s (%d so far)", what, len(items)), func(bool) error {
			return e.Daemon.Call(ctx, http.MethodGet, "/v1/"+what+"?"+query.Encode(), nil, &page)
		})
		if err != nil {
			return nil, err
		}
		items, more = append(items, page.Data...), page.HasMore
	}
	return items, nil
}

func (e *Exporter) save(ctx context.Context, chats []account.ConversationSummary, target *folder, result *Result) error {
	wanted := slices.DeleteFunc(slices.Clone(chats), target.isCurrent)
	result.UpToDate = len(chats) - len(wanted)
	for i, chat := range wanted {
		done := result.UpToDate + i
		filled := barColumns * done / len(chats)
		bar := fmt.Sprintf("[%s%s] %d/%d", strings.Repeat("#", filled), strings.Repeat("-", barColumns-filled), done, len(chats))
		name, err := e.saveOne(ctx, bar+" "+chat.Title, chat, target)
		if failure, ok := errors.AsType[*errcode.Error](err); ok && concernsOneChat(failure) {
			result.Failed = append(result.Failed, Failure{chat.ID, failure})
			e.Progress.Warn(fmt.Sprintf("%s (%s): %s", chat.Title, chat.ID, failure.Message))
			continue
		}
		if err != nil {
			return err
		}
		result.Written = append(result.Written, name)
	}
	return nil
}

func (e *Exporter) saveOne(ctx context.Context, doing string, listed account.ConversationSummary, target *folder) (name string, err error) {
	chat, err := e.read(ctx, doing, listed)
	if err != nil {
		return "", err
	}
	project, err := e.projectOf(ctx, chat)
	if err != nil {
		return "", err
	}
	if name, err = target.place(listed, project); err != nil {
		return "", err
	}
	document, err := e.render(ctx, chat, target.root, path.Dir(name))
	if err != nil {
		return "", err
	}
	kept, err := target.write(name, listed, chat, document)
	if kept != "" {
		e.Progress.Warn(fmt.Sprintf("%s may have had your edits, so it was kept as %s", name, kept))
	}
	return name, err
}

// render returns a chat's file. Its pictures go to a folder inside root, unless root is nil.
func (e *Exporter) render(ctx context.Context, chat *savedChat, root *os.Root, folder string) ([]byte, error) {
	switch e.Format {
	case account.FormatJSON:
		return chat.encoded, nil
	case account.FormatMarkdown:
		return account.Markdown(chat.Messages), nil
	}
	project, err := e.projectOf(ctx, chat)
	if err != nil {
		return nil, err
	}
	pictures, err := e.savePictures(ctx, chat, root, folder)
	if err != nil {
		return nil, err
	}
	return note(chat.Document, project, pictures)
}

func concernsOneChat(failure *errcode.Error) bool {
	return slices.Contains([]errcode.Class{errcode.ClassNotFound, errcode.ClassBadRequest, errcode.ClassSite}, failure.Code.Class())
}

// savedChat is a whole chat, as it was on the site at readAt.
type savedChat struct {
	account.Document
	encoded      []byte
	readAt       time.Time
	lacksPicture bool
}

func (e *Exporter) read(ctx context.Context, doing string, listed account.ConversationSummary) (*savedChat, error) {
	if err := turn.CheckConversationID(listed.ID); err != nil {
		return nil, err
	}
	chat := &savedChat{}
	err := e.retryAfterCooldown(doing, func(again bool) error {
		// On a retry, the daemon keeps the pages that it has already read.
		query := url.Values{"format": {account.FormatJSON}, "wait": {waitSeconds}, "fresh": {strconv.FormatBool(!again && !e.offline)}}
		if e.mirrored && listed.UpdateTime == "" {
			query.Del("fresh")
		} else if e.mirrored {
			query.Set("as_of", listed.UpdateTime)
		}
		response, err := e.Daemon.Open(ctx, http.MethodGet, "/v1/conversations/"+listed.ID+"/export?"+query.Encode(), nil)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		age, err := strconv.Atoi(response.Header.Get("Age"))
		if err != nil {
			return fmt.Errorf("the daemon's reply has no valid Age header: %w", err)
		}
		chat.readAt = time.Now().Add(-time.Duration(age) * time.Second)
		chat.encoded, err = io.ReadAll(response.Body)
		return err
	})
	if err != nil {
		return nil, err
	}
	return chat, json.Unmarshal(chat.encoded, &chat.Document)
}

// retryAfterCooldown repeats a read once a rate limit's cooldown has ended. It cannot
// flood the site: a repeated limit opens the breaker, which is a different error.
func (e *Exporter) retryAfterCooldown(doing string, read func(again bool) error) error {
	for again := false; ; again = true {
		e.Progress.Show(doing)
		err := read(again)
		if !errcode.RateLimited.Is(err) {
			return err
		}
		until := time.Now().Add(time.Duration(max(1, errcode.From(err).RetryAfter())) * time.Second)
		if err := e.Progress.WaitUntil(until, doing); err != nil {
			return err
		}
	}
}
