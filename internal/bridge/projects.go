package bridge

import (
	"context"
	"net/url"
	"regexp"
	"strings"
	"time"

	"chatgpt-web2api/internal/chatgpt"
)

const projectsKey = "projects"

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
func (p Project) label() string    { return p.Name }

func showProject(p chatgpt.Project) Project {
	return Project{ID: p.ID, Name: p.Name, MemoryScope: p.MemoryScope, ShortURL: p.ShortURL}
}

func (b *Bridge) projectSource() source[pile[Project]] {
	return source[pile[Project]]{key: projectsKey, life: longLife, next: func(ctx context.Context, have pile[Project]) (pile[Project], bool, error) {
		path := "/gizmos/snorlax/sidebar?owned_only=false&conversations_per_gizmo=0&limit=50"
		if have.cursor != "" {
			path += "&cursor=" + url.QueryEscape(have.cursor)
		}
		page, err := read(ctx, b, "list projects", SiteRequest{Path: path}, chatgpt.ParseProjects)
		if err != nil {
			return have, false, err
		}
		return followed(have, mapped(page.Items, showProject), page.Cursor)
	}}
}

// Projects lists the account's projects, those shared with it included.
func (b *Bridge) Projects(ctx context.Context, window Window) (Listing[Project], error) {
	return list(ctx, b, b.projectSource(), window)
}

// projectID takes the id out of an id or an address. No path is built from one that has not passed it.
func projectID(project string) (string, error) {
	match := projectAddress.FindStringSubmatch(strings.TrimSpace(project))
	if match == nil {
		return "", Invalid("project_id", "project_id must be g-p- and 32 hex digits, or the project's address; got %.80q", project)
	}
	return strings.ToLower(match[1]), nil
}

// ResolveProject returns the id for a project's id, address or name. A name
// must fit one project alone, so the whole list is read for it.
func (b *Bridge) ResolveProject(ctx context.Context, project string) (string, error) {
	id, err := projectID(project)
	if err == nil || strings.TrimSpace(project) == "" || strings.HasPrefix(project, "g-p-") {
		return id, err
	}
	asked := time.Now()
	for fresh := false; ; fresh = true {
		got, err := cached(ctx, b, b.projectSource(), fresh, nil)
		if err != nil {
			return "", err
		}
		if got.Partial {
			return "", got.gap
		}
		matches, exact := matching(got.value.Items, project)
		// A project of just this name may have been made, or a twin removed, since an older list was read.
		if exact && len(matches) == 1 || fresh || got.readAt.After(asked) || len(matches) == 1 && time.Since(got.readAt) < shortLife {
			found, err := theOne("project_id", "project", project, matches, got.value.Items)
			return found.ID, err
		}
	}
}

// ProjectDetail is a project with its instructions and files.
type ProjectDetail struct {
	Project
	Instructions string        `json:"instructions"`
	Files        []ProjectFile `json:"files"`
	Freshness
}

func projectKey(id string) string { return "project:" + id }

func (b *Bridge) readProject(ctx context.Context, id string, fresh bool) (copyOf[chatgpt.Project], error) {
	return cached(ctx, b, source[chatgpt.Project]{
		key: projectKey(id), life: shortLife,
		next: func(ctx context.Context, _ chatgpt.Project) (chatgpt.Project, bool, error) {
			project, err := read(ctx, b, "read the project", SiteRequest{Path: "/gizmos/" + id}, chatgpt.ParseProject)
			return project, false, err
		},
	}, fresh, nil)
}

// Project returns one project, by id, address or name.
func (b *Bridge) Project(ctx context.Context, project string, fresh bool) (ProjectDetail, error) {
	id, err := b.ResolveProject(ctx, project)
	if err != nil {
		return ProjectDetail{}, err
	}
	got, err := b.readProject(ctx, id, fresh)
	return detailOf(got.value, got.Freshness), err
}

func detailOf(project chatgpt.Project, freshness Freshness) ProjectDetail {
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
func (b *Bridge) GPTs(ctx context.Context, window Window) (Listing[GPT], error) {
	return list(ctx, b, onePage(b, "gpts", "list GPTs", "/gizmos/bootstrap", longLife, chatgpt.ParseGPTs, func(gpt chatgpt.GPT) GPT {
		return GPT{ID: gpt.ID, Name: gpt.Name, Description: gpt.Description}
	}), window)
}

// KnownProjects returns the projects that the cache has, however old, without a read.
func (b *Bridge) KnownProjects() []Project {
	b.cache.mu.Lock()
	defer b.cache.mu.Unlock()
	if e := b.cache.entries[projectsKey]; e != nil && e.value != nil {
		return e.value.(pile[Project]).Items
	}
	return nil
}
