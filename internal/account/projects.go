package account

import (
	"context"
	"regexp"
	"strings"
	"time"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/site"
)

const (
	projectsKey     = "projects"
	projectsPerPage = 50
)

// The site's addresses put the project's name after its id.
var projectAddress = regexp.MustCompile(`^(?:(?:https?://)?[^/\s]*/g/)?(g-p-[0-9a-fA-F]{32})(?:[-/?#]\S*)?$`)

// Project is a project in a list.
type Project struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	MemoryScope string `json:"memory_scope"`
	ShortURL    string `json:"short_url"`
}

func (p Project) identity() string { return p.ID }

func (p Project) label() string { return p.Name }

func showProject(p chatgpt.Project) Project {
	return Project{ID: p.ID, Name: p.Name, MemoryScope: p.MemoryScope, ShortURL: p.ShortURL}
}

func (s *Service) projectSource() cache.Source[partialList[Project]] {
	return cache.Source[partialList[Project]]{Key: projectsKey, TTL: cache.LongTTL, Next: func(ctx context.Context, have partialList[Project]) (partialList[Project], bool, error) {
		page, err := site.Read(ctx, s.site, "list projects", site.ListProjects(have.cursor, projectsPerPage), chatgpt.ParseProjects)
		if err != nil {
			return have, false, err
		}
		s.mirror.NoteProjects(page.Items...)
		return appendCursorPage(have, mapped(page.Items, showProject), page.Cursor)
	}}
}

// Projects lists the account's projects, those shared with it included.
func (s *Service) Projects(ctx context.Context, window paging.Window) (Listing[Project], error) {
	return list(ctx, s, s.projectSource(), window)
}

// projectID takes the id out of an id or an address. No path is built from one that has not passed it.
func projectID(project string) (string, error) {
	match := projectAddress.FindStringSubmatch(strings.TrimSpace(project))
	if match == nil {
		return "", errcode.Invalid("project_id", "project_id must be g-p- and 32 hex digits, or the project's address; got %.80q", project)
	}
	return strings.ToLower(match[1]), nil
}

// ResolveProject returns the id for a project's id, address or name. A name
// must fit one project alone, so the whole list is read for it.
func (s *Service) ResolveProject(ctx context.Context, project string) (string, error) {
	id, err := projectID(project)
	if err == nil || strings.TrimSpace(project) == "" || strings.HasPrefix(project, "g-p-") {
		return id, err
	}
	asked := time.Now()
	for fresh := false; ; fresh = true {
		got, err := cache.Get(ctx, s.cache, s.projectSource(), fresh, nil)
		if err != nil {
			return "", err
		}
		if got.Partial {
			return "", got.Cause
		}
		matches, exact := matching(got.Value.Items, project)
		// A project of just this name may have been made, or one with the same name removed, since an older list was read.
		if exact && len(matches) == 1 || fresh || got.ReadAt.After(asked) || len(matches) == 1 && time.Since(got.ReadAt) < cache.ShortTTL {
			found, err := theOne("project_id", "project", project, matches, got.Value.Items)
			return found.ID, err
		}
	}
}

// ProjectDetail is a project with its instructions and files.
type ProjectDetail struct {
	Project
	Instructions string        `json:"instructions"`
	Files        []ProjectFile `json:"files"`
	cache.Freshness
}

func projectKey(id string) string { return "project:" + id }

func (s *Service) readProject(ctx context.Context, id string, fresh bool) (cache.Result[chatgpt.Project], error) {
	return cache.Get(ctx, s.cache, cache.Source[chatgpt.Project]{
		Key: projectKey(id), TTL: cache.ShortTTL,
		Next: func(ctx context.Context, _ chatgpt.Project) (chatgpt.Project, bool, error) {
			project, err := site.Read(ctx, s.site, "read the project", site.GetProject(id), chatgpt.ParseProject)
			return project, false, err
		},
	}, fresh, nil)
}

// Project returns one project, by id, address or name.
func (s *Service) Project(ctx context.Context, project string, fresh bool) (ProjectDetail, error) {
	id, err := s.ResolveProject(ctx, project)
	if err != nil {
		return ProjectDetail{}, err
	}
	got, err := s.readProject(ctx, id, fresh)
	return detailOf(got.Value, got.Freshness), err
}

func detailOf(project chatgpt.Project, freshness cache.Freshness) ProjectDetail {
	return ProjectDetail{
		Project: showProject(project), Instructions: project.Instructions, Freshness: freshness,
		Files: mapped(project.Files, func(file chatgpt.ProjectFile) ProjectFile { return ProjectFile(file) }),
	}
}

// GPT is a custom GPT.
type GPT struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
}

// GPTs lists the account's custom GPTs.
func (s *Service) GPTs(ctx context.Context, window paging.Window) (Listing[GPT], error) {
	return list(ctx, s, onePage(s, "gpts", "list GPTs", site.ListGPTs(), cache.LongTTL, chatgpt.ParseGPTs, func(gpt chatgpt.GPT) GPT {
		return GPT{ID: gpt.ID, Name: gpt.Name, Description: gpt.Description}
	}), window)
}

// KnownProjects returns the projects that the cache has, however old, without a read.
func (s *Service) KnownProjects() []Project {
	if lists := cache.Values[partialList[Project]](s.cache, projectsKey); len(lists) > 0 {
		return lists[0].Items
	}
	return nil
}
