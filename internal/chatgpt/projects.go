package chatgpt

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Project is a project with its files. An update must include Emoji and Theme, as null if they are empty.
type Project struct {
	ID, Name, Description, Instructions string
	ShortURL, Emoji, Theme, MemoryScope string
	Created, Updated                    time.Time
	Files                               []ProjectFile
}

// ProjectFile is a project's file. Use ID to download it.
type ProjectFile struct {
	ID, Name, MimeType string
	Size               int64
}

// GPT is a custom GPT.
type GPT struct{ ID, Name, Description, ShortURL string }

// ParseProjects decodes a page of the project list.
func ParseProjects(body []byte) (Page[Project], error) {
	reply, projects, err := parseList("projects", body, "items", readProject)
	return Page[Project]{projects, token(reply, "cursor")}, err
}

// ParseProject decodes a project's detail, or the reply to creating or updating one.
func ParseProject(body []byte) (Project, error) {
	reply, err := parseReply("project", body)
	if err != nil {
		return Project{}, err
	}
	project, id := readProject(reply)
	if id == "" {
		return Project{}, fmt.Errorf("%w: the project reply has no id", ErrUnknownShape)
	}
	return project, nil
}

// ParseGPTs decodes the list of the account's custom GPTs.
func ParseGPTs(body []byte) ([]GPT, error) {
	_, gpts, err := parseList("GPTs", body, "gizmos", func(v any) (GPT, string) {
		p, id := readProject(v)
		return GPT{ID: id, Name: p.Name, Description: p.Description, ShortURL: p.ShortURL}, id
	})
	return slices.DeleteFunc(gpts, func(g GPT) bool { return IsProjectID(g.ID) }), err
}

// readProject reads a "gizmo", the site's word for a project or GPT. Routes differ in how
// deeply they nest it and its files.
func readProject(v any) (Project, string) {
	var files []any
	for {
		if found := list(v, "files"); len(found) > 0 {
			files = found
		}
		inner := obj(v, "gizmo")
		if inner == nil {
			inner = obj(v, "resource")
		}
		if inner == nil {
			break
		}
		v = inner
	}
	display := get(v, "display")
	p := Project{
		ID: str(v, "id"), Name: cmp.Or(str(display, "name"), str(v, "name")), Description: str(display, "description"),
		Instructions: str(v, "instructions"), ShortURL: str(v, "short_url"),
		Emoji: str(display, "emoji"), Theme: str(display, "theme"), MemoryScope: str(v, "memory_scope"),
		Created: timestamp(v, "created_at"), Updated: timestamp(v, "updated_at"),
	}
	for _, f := range files {
		p.Files = append(p.Files, ProjectFile{
			ID: cmp.Or(str(f, "file_id"), str(f, "id")), Name: str(f, "name"), MimeType: str(f, "type"), Size: integer(f, "size"),
		})
	}
	return p, p.ID
}
