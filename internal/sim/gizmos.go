package sim

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	ownMemoryScope = "project_v2"
	// sidebarCursor starts the project list's cursor, which needs URL-encoding.
	sidebarCursor = "K+/=&"
	gizmoTime     = "2026-09-19T15:27:22.192073+00:00"
)

var notSlug = regexp.MustCompile(`[^a-z0-9]+`)

func gizmoType(id string) any {
	switch {
	case id == "":
		return nil
	case isProject(id):
		return "snorlax"
	}
	return "gpt"
}

func (p *Project) slug() string {
	return strings.TrimRight(p.ID+"-"+notSlug.ReplaceAllString(strings.ToLower(p.Name), "-"), "-")
}

// linkedProjects are the few that the sidebar shows.
func (a *account) linkedProjects() []object {
	links := []object{}
	for _, p := range a.gizmos {
		if isProject(p.ID) && len(links) < 5 {
			links = append(links, object{"slug": p.slug(), "name": p.Name})
		}
	}
	return links
}

func (p *Project) resource() object {
	scope := "global"
	if p.OwnMemory {
		scope = ownMemoryScope
	}
	files := make([]object, len(p.Files))
	for i, f := range p.Files {
		files[i] = object{"id": fmt.Sprintf("%024x", i+1), "file_id": f.ID, "name": f.Name, "type": f.MIME, "size": len(f.Data)}
	}
	return object{"tools": []object{}, "files": files, "gizmo": object{
		"id": p.ID, "short_url": p.slug(),
		"gizmo_type": gizmoType(p.ID), "instructions": p.Instructions, "memory_scope": scope, "memory_enabled": !p.OwnMemory,
		"display":      object{"name": p.Name, "description": "", "emoji": orNull(p.Emoji), "theme": orNull(p.Theme)},
		"workspace_id": nil, "created_at": gizmoTime, "updated_at": gizmoTime,
	}}
}

func (b *backend) withGizmo(handle func(call, *Project) result) func(call) result {
	return func(c call) result {
		found := b.gizmo(c.PathValue("id"))
		if found == nil {
			return detail(http.StatusNotFound, "Not Found")
		}
		return handle(c, found)
	}
}

func (b *backend) listProjects(c call) result {
	limit, limitOK := c.number("limit", 5, 50)
	chats, chatsOK := c.number("conversations_per_gizmo", -1, 20)
	position, cursorOK := strings.CutPrefix(cmp.Or(c.query("cursor"), sidebarCursor+"0"), sidebarCursor)
	offset, err := strconv.Atoi(position)
	if !limitOK || !chatsOK || !cursorOK || err != nil || offset < 0 {
		return invalid("query")
	}
	projects := slices.DeleteFunc(slices.Clone(b.gizmos), func(p *Project) bool {
		return !isProject(p.ID) || p.Shared && c.query("owned_only") == "true"
	})
	part, cursor := window(projects, offset, limit)
	list := make([]object, len(part))
	for i, p := range part {
		if list[i] = p.resource(); chats >= 0 {
			list[i] = object{"gizmo": list[i], "conversations": b.projectChats(p, 0, chats)}
		}
	}
	if next, more := cursor.(string); more {
		cursor = sidebarCursor + next
	}
	return success(object{"items": list, "cursor": cursor})
}

func (b *backend) listGPTs(call) result {
	list := []object{}
	for _, g := range b.gizmos {
		if !isProject(g.ID) {
			list = append(list, object{"resource": g.resource()})
		}
	}
	return success(object{"gizmos": list})
}

func readGizmo(_ call, p *Project) result { return success(p.resource()) }

func (b *backend) projectChats(p *Project, offset, limit int) object {
	part, cursor := window(b.listed(func(c *chat) bool { return c.gizmoID == p.ID && !c.archived }), offset, limit)
	return object{"items": items(part), "cursor": cursor}
}

func (b *backend) listProjectChats(c call, p *Project) result {
	offset, offsetOK := c.number("cursor", 0, math.MaxInt32)
	limit, limitOK := c.number("limit", 10, 50)
	if !offsetOK || !limitOK {
		return invalid("query")
	}
	return success(b.projectChats(p, offset, limit))
}

type projectBody struct {
	Name         string `json:"name"`
	Instructions string `json:"instructions"`
	Emoji        string `json:"emoji"`
	Theme        string `json:"theme"`
	Scope        string `json:"memory_scope"`
}

func (b *backend) createProject(c call) result {
	var body projectBody
	if !c.decode(&body) || body.Name == "" {
		return invalid("name")
	}
	p := b.addGizmo(Project{Name: body.Name, Instructions: body.Instructions, OwnMemory: body.Scope == ownMemoryScope},
		projectPrefix+randomHex())
	b.recordChange("project-create", p.ID, p.Name)
	return success(object{"resource": p.resource()})
}

func (b *backend) updateProject(c call, p *Project) result {
	var body projectBody
	var given object
	if !c.decode(&body) || !c.decode(&given) || !isProject(p.ID) {
		return invalid("body")
	}
	for _, field := range []string{"name", "instructions", "emoji", "theme"} {
		if _, ok := given[field]; !ok {
			return invalid(field)
		}
	}
	p.Name, p.Instructions, p.Emoji, p.Theme = body.Name, body.Instructions, body.Emoji, body.Theme
	if body.Scope != "" {
		p.OwnMemory = body.Scope == ownMemoryScope
	}
	b.recordChange("project-update", p.ID, p.Name)
	return success(object{"resource": p.resource(), "error": nil})
}

func (b *backend) deleteGizmo(_ call, p *Project) result {
	b.gizmos = slices.DeleteFunc(b.gizmos, func(g *Project) bool { return g == p })
	kind := "gpt-delete"
	if isProject(p.ID) {
		kind = "project-delete"
		for _, c := range b.chats {
			c.deleted = c.deleted || c.gizmoID == p.ID
		}
	}
	b.recordChange(kind, p.ID, p.Name)
	return success(object{"deleted": true})
}
