package account

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirrorsync"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/site"
)

// mirrorReader answers from the mirror alone. The Service decides when to use it in place of the site.
type mirrorReader struct {
	ctx    context.Context
	keeper *mirrorsync.Keeper
}

// view returns nil if the caller wants the site, or there is no mirror. Like every read of the
// mirror, it runs on the daemon's context: the caller's wait is for the site, and may have run out.
func (m mirrorReader) view(fresh bool) *mirrorsync.View {
	if fresh {
		return nil
	}
	return m.keeper.View(m.ctx)
}

// describe completes a page of a list from the mirror.
func describe(page chatListing, v *mirrorsync.View) chatListing {
	if page.Source, page.Partial = fromMirror, v.Partial; v.Partial {
		page.NextStep = lacksChats + page.NextStep
	}
	if page.Stale {
		page.NextStep = mayBeStale + page.NextStep
	}
	page.NextStep = strings.TrimSpace(page.NextStep)
	return page
}

func showHeld(c mirror.Summary) ConversationSummary {
	return ConversationSummary{
		ID: c.ID, Title: c.Title, UpdateTime: stamp(c.Updated), GizmoID: orNull(c.GizmoID), Archived: c.Archived, Pinned: c.Pinned, Deleted: c.Deleted,
	}
}

// list lists as the site does, the pinned chats first.
func (m mirrorReader) list(v *mirrorsync.View, projectID string, archived bool, window paging.Window, cause error) (chatListing, bool) {
	held, _, err := v.List(m.ctx, mirror.ListQuery{GizmoID: projectID, Archived: &archived, Deleted: new(false)})
	m.keeper.Report(err)
	rank := map[bool]int{false: 1}
	slices.SortStableFunc(held, func(a, b mirror.Summary) int { return cmp.Compare(rank[a.Pinned], rank[b.Pinned]) })
	page := pageOf(cache.Result[chatList]{Freshness: mirrorFreshness(v.AsOf, cause)}, mapped(held, showHeld), window)
	// An empty list could hide that the project, or the mirror's data, is not there.
	return describe(page, v), err == nil && (len(held) > 0 || projectID == "" && !v.Partial)
}

// project returns the id of a project if that needs no read, and otherwise "".
func (m mirrorReader) project(v *mirrorsync.View, project string) string {
	if id, err := projectID(project); err == nil {
		return id
	}
	names, err := v.ProjectNames(m.ctx)
	m.keeper.Report(err)
	projects := mapped(slices.Collect(maps.Keys(names)), func(id string) Project { return Project{ID: id, Name: names[id]} })
	if matches, _ := matching(projects, project); len(matches) == 1 && strings.TrimSpace(project) != "" {
		return matches[0].ID
	}
	return ""
}

func (m mirrorReader) search(v *mirrorsync.View, q mirror.Query, window paging.Window) (chatListing, error) {
	q.Offset, q.Limit = window.Offset, min(window.Limit, maxMirrorHits)
	found, err := v.Search(m.ctx, q)
	if err != nil {
		return chatListing{}, err
	}
	items, _ := cut(mapped(found.Hits, func(hit mirror.Hit) ConversationSummary {
		shown := showHeld(hit.Summary)
		if shown.Snippet = hit.Snippet; hit.MessageID != "" {
			shown.Message = &Match{ID: hit.MessageID, Offset: hit.Index, Role: hit.Role, CreateTime: stamp(hit.Written)}
		}
		return shown
	}), paging.Window{MaxBytes: window.MaxBytes})
	page := chatListing{Items: items, Position: paging.Position{Offset: window.Offset, Freshness: mirrorFreshness(v.AsOf, nil)}}
	if end := window.Offset + len(items); found.HasMore || len(items) < len(found.Hits) {
		page.HasMore, page.NextOffset, page.NextStep = true, &end, fmt.Sprintf(paging.AskForMore, end)
	} else if len(items) > 0 || window.Offset == 0 {
		page.Total = &end
	}
	return describe(page, v), nil
}

// file returns a file that an import kept.
func (m mirrorReader) file(id string) (site.File, bool) {
	v := m.view(false)
	if v == nil {
		return site.File{}, false
	}
	held, err := v.File(m.ctx, id)
	var data []byte
	if err == nil {
		data, err = os.ReadFile(held.Path)
	}
	m.keeper.Report(err)
	return site.File{Name: filepath.Base(held.Path), MimeType: http.DetectContentType(data), Data: data}, err == nil
}

// addDetails adds what only the mirror knows: the project's name, and the generated pictures
// that a data export has without their messages.
func (m mirrorReader) addDetails(document *Document) {
	v := m.view(false)
	if v == nil {
		return
	}
	names, err := v.ProjectNames(m.ctx)
	if m.keeper.Report(err); document.GizmoID != nil {
		document.Project = names[*document.GizmoID]
	}
	files, err := v.Files(m.ctx, document.ID)
	m.keeper.Report(err)
	for _, file := range files {
		listed := slices.ContainsFunc(document.Pictures, func(p Picture) bool { return p.ID == file.ID })
		if !listed && strings.HasPrefix(mime.TypeByExtension(path.Ext(file.Name)), "image/") {
			document.Pictures = append(document.Pictures, Picture{file.ID, file.Name, file.MessageID})
		}
	}
}
