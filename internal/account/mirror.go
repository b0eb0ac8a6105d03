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
	"time"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirrorsync"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/site"
)

// Where a result comes from.
const (
	fromSite   = "backend"
	fromMirror = "mirror"
)

const (
	mayBeStale = "The site cannot be asked now, so this is the mirror's copy, which may be stale. "
	lacksChats = "The mirror lacks some chats. To ask the site, pass fresh; to complete the mirror, run chatgpt-web2api sync. "
)

// OutOfReach reports whether an error says that the site cannot be asked now, and nothing about what was asked for.
func OutOfReach(err error) bool {
	if err == nil {
		return false
	}
	code := errcode.From(err).Code
	classes := []errcode.Class{errcode.ClassSignedOut, errcode.ClassLimited, errcode.ClassUnavailable, errcode.ClassTimeout}
	return code != errcode.ShuttingDown && slices.Contains(classes, code.Class())
}

// mirrorView returns nil if the caller wants the site, or there is no mirror. Like every read of the
// mirror, it runs on the daemon's context: the caller's wait is for the site, and may have run out.
func (s *Service) mirrorView(fresh bool) *mirrorsync.View {
	if fresh {
		return nil
	}
	return s.mirror.View(s.ctx)
}

// mirrorFreshness describes what the mirror had at a time. cause, if set, is why the site was not used.
func mirrorFreshness(asOf time.Time, cause error) (f cache.Freshness) {
	if !asOf.IsZero() {
		f.AgeSeconds = max(0, cache.AgeOf(asOf))
	}
	if cause != nil {
		gap := errcode.From(cause)
		f.Stale, f.Gap, f.RetryAfter = true, gap.Code, gap.RetryAfter()
	}
	return f
}

// whyStale returns a read's error, or else what made its result stale.
func whyStale(f cache.Freshness, err error) error {
	if err != nil || !f.Stale {
		return err
	}
	gap := f.Gap.Errorf("the site cannot be read now")
	if f.RetryAfter > 0 {
		gap.RetryAt = time.Now().Add(time.Duration(f.RetryAfter) * time.Second)
	}
	return gap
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

// listMirror lists as the site does, the pinned chats first.
func (s *Service) listMirror(v *mirrorsync.View, projectID string, archived bool, window paging.Window, cause error) (chatListing, bool) {
	held, _, err := v.List(s.ctx, mirror.ListQuery{GizmoID: projectID, Archived: &archived, Deleted: new(false)})
	s.mirror.Report(err)
	rank := map[bool]int{false: 1}
	slices.SortStableFunc(held, func(a, b mirror.Summary) int { return cmp.Compare(rank[a.Pinned], rank[b.Pinned]) })
	page := pageOf(cache.Result[chatList]{Freshness: mirrorFreshness(v.AsOf, cause)}, mapped(held, showHeld), window)
	// An empty list could hide that the project, or the mirror's data, is not there.
	return describe(page, v), err == nil && (len(held) > 0 || projectID == "" && !v.Partial)
}

// heldProject returns the id of a project if that needs no read, and otherwise "".
func (s *Service) heldProject(v *mirrorsync.View, project string) string {
	if id, err := projectID(project); err == nil {
		return id
	}
	names, err := v.ProjectNames(s.ctx)
	s.mirror.Report(err)
	projects := mapped(slices.Collect(maps.Keys(names)), func(id string) Project { return Project{ID: id, Name: names[id]} })
	if matches, _ := matching(projects, project); len(matches) == 1 && strings.TrimSpace(project) != "" {
		return matches[0].ID
	}
	return ""
}

// projectToRead is ResolveProject with the mirror's help. A send never uses it, because the mirror's names may be old.
func (s *Service) projectToRead(ctx context.Context, v *mirrorsync.View, project string) (string, error) {
	if project == "" {
		return "", nil
	}
	if v != nil {
		if id := s.heldProject(v, project); id != "" {
			return id, nil
		}
	}
	return s.ResolveProject(ctx, project)
}

func (s *Service) searchMirror(v *mirrorsync.View, q mirror.Query, window paging.Window) (chatListing, error) {
	q.Offset, q.Limit = window.Offset, min(window.Limit, maxMirrorHits)
	found, err := v.Search(s.ctx, q)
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

// FindToRead is FindConversation with the mirror's help. A send never uses it, because the mirror's titles may be old.
func (s *Service) FindToRead(ctx context.Context, conversation string, fresh bool) (string, error) {
	if id, err := conversationID(conversation); err == nil {
		return id, nil
	}
	return s.titleToRead(ctx, conversation, fresh)
}

func (s *Service) titleToRead(ctx context.Context, title string, fresh bool) (string, error) {
	v := s.mirrorView(fresh)
	if v == nil || strings.TrimSpace(title) == "" {
		return s.findByTitle(ctx, title, fresh)
	}
	held, _, err := v.List(s.ctx, mirror.ListQuery{Deleted: new(false)})
	s.mirror.Report(err)
	matches, _ := matching(mapped(held, showHeld), title)
	if !v.Current || len(matches) == 0 {
		if id, err := s.findByTitle(ctx, title, false); !OutOfReach(err) || len(matches) == 0 {
			return id, err
		}
	}
	one, err := theOne("title", "conversation", title, matches, nil)
	return one.ID, err
}

// readTranscript reads from the mirror if its copy is current, or the site cannot give one. Otherwise it is cache.Get.
func (s *Service) readTranscript(ctx context.Context, id string, q ConversationQuery, enough func(transcript) bool) (cache.Result[transcript], error) {
	var held *mirrorsync.Copy
	if v := s.mirrorView(q.Fresh && q.AsOf.IsZero()); v != nil {
		found, err := v.Copy(s.ctx, id)
		if s.mirror.Report(err); err == nil {
			held = &found
		}
	}
	if held != nil && q.accepts(held) {
		return heldTranscript(held, nil), nil
	}
	source := s.transcriptSource(id)
	if q.Cursor != "" {
		source.TTL = cache.ResumeTTL
	}
	got, err := cache.Get(ctx, s.cache, source, q.Fresh, enough)
	switch cause := whyStale(got.Freshness, err); {
	case held == nil || q.Fresh:
	case errcode.NotFound.Is(err):
		held.Deleted = true
		return heldTranscript(held, nil), nil
	case OutOfReach(cause):
		return heldTranscript(held, cause), nil
	}
	return got, err
}

func (q *ConversationQuery) accepts(held *mirrorsync.Copy) bool {
	if q.AsOf.IsZero() {
		return held.Current
	}
	return !held.Behind && mirror.CompareUpdates(held.Updated, q.AsOf) >= 0
}

func heldTranscript(c *mirrorsync.Copy, cause error) cache.Result[transcript] {
	t := transcriptOf(c.Conversation)
	t.mirrored = true
	return cache.Result[transcript]{Freshness: mirrorFreshness(c.AsOf, cause), Value: t}
}

// heldFile returns a file that an import kept.
func (s *Service) heldFile(id string) (site.File, bool) {
	v := s.mirrorView(false)
	if v == nil {
		return site.File{}, false
	}
	held, err := v.File(s.ctx, id)
	var data []byte
	if err == nil {
		data, err = os.ReadFile(held.Path)
	}
	s.mirror.Report(err)
	return site.File{Name: filepath.Base(held.Path), MimeType: http.DetectContentType(data), Data: data}, err == nil
}

// addHeldDetails adds what only the mirror knows: the project's name, and the generated pictures
// that a data export has without their messages.
func (s *Service) addHeldDetails(document *Document) {
	v := s.mirrorView(false)
	if v == nil {
		return
	}
	names, err := v.ProjectNames(s.ctx)
	if s.mirror.Report(err); document.GizmoID != nil {
		document.Project = names[*document.GizmoID]
	}
	files, err := v.Files(s.ctx, document.ID)
	s.mirror.Report(err)
	for _, file := range files {
		listed := slices.ContainsFunc(document.Pictures, func(p Picture) bool { return p.ID == file.ID })
		if !listed && strings.HasPrefix(mime.TypeByExtension(path.Ext(file.Name)), "image/") {
			document.Pictures = append(document.Pictures, Picture{file.ID, file.Name, file.MessageID})
		}
	}
}
