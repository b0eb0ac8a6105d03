package apitest

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/export"
	"chatgpt-web2api/internal/mirrorsync"
	"chatgpt-web2api/internal/sim"
	"chatgpt-web2api/internal/statedir"
)

// exportWarnings is an export's progress, of which only the warnings are kept.
type exportWarnings []string

func (*exportWarnings) Show(string)                       {}
func (w *exportWarnings) Warn(message string)             { *w = append(*w, message) }
func (*exportWarnings) WaitUntil(time.Time, string) error { return nil }

// export writes every chat to a folder, and checks how many files that took.
func (r *rig) export(folder, format string, written int) (warnings exportWarnings) {
	r.T.Helper()
	check(r.T, statedir.WriteAddress(r.core.Config.StateDir, statedir.Address{PID: os.Getpid(), REST: r.REST}))
	exporter := export.Exporter{Daemon: must(client.Connect(bounded(r.T), r.core.Config)), Format: format, Progress: &warnings}
	exporter.FollowSync = func() (mirrorsync.Status, error) { return r.core.Sync.Await(bounded(r.T)), nil }
	result, err := exporter.ToFolder(bounded(r.T), folder, "")
	check(r.T, err)
	equal(r.T, "failures", len(result.Failed), 0)
	equal(r.T, "files written, "+strings.Join(result.Written, " "), len(result.Written), written)
	return warnings
}

// changeElsewhere changes a chat as the user would on another device.
func (r *rig) changeElsewhere(id string, fields obj) {
	r.T.Helper()
	reply := must(r.browser.fetch(bounded(r.T), http.MethodPatch, r.SiteURL+"/backend-api/conversation/"+id, must(json.Marshal(fields)), true))
	equal(r.T, "the status of the change", reply.Status, 200)
}

func (r *rig) fileText(path ...string) Reply {
	return Reply{T: r.T, Text: string(must(os.ReadFile(filepath.Join(path...))))}
}

func TestAnExportGoesByItsRecordAndNotByFileTimes(t *testing.T) {
	r := newRig(t, setup{})
	first, copied := t.TempDir(), t.TempDir()
	tea, trip := "Green-tea_"+sim.TeaChat+".md", filepath.Join(copied, "Trip-plan_"+sim.TripChat+".md")
	r.export(first, "markdown", 4)
	r.Site.AddConversation(sim.Conversation{ID: sim.TeaChat, Title: "Green tea", Updated: time.Now().Add(-time.Hour), Messages: []sim.Message{{Text: "And black?"}, {Text: "Boiling."}}})
	// A copy's files are newer than the change that they lack.
	check(t, os.CopyFS(copied, os.DirFS(first)))
	equal(t, "warnings", len(r.export(copied, "markdown", 1)), 0)
	r.fileText(copied, tea).Says("Boiling.")

	whole := r.fileText(trip).Text
	check(t, os.WriteFile(trip, []byte(whole+"My own note.\n"), 0o600))
	r.export(copied, "markdown", 0)
	check(t, os.WriteFile(trip, []byte("My own summary.\n"), 0o600))
	equal(t, "warnings", len(r.export(copied, "markdown", 1)), 1)
	equal(t, "the file", r.fileText(trip).Text, whole)
	r.fileText(must(filepath.Glob(trip + ".*.bak"))[0]).Says("My own summary.")

	records := filepath.Join(copied, ".chatgpt-web2api-export")
	check(t, os.Truncate(records, must(os.Stat(records)).Size()-20))
	r.export(copied, "markdown", 0) // the line before it recorded the same file
	check(t, os.Remove(records))
	equal(t, "warnings", len(r.export(copied, "markdown", 4)), 0)

	// The site's time for a chat stands still while it answers.
	running := sim.Conversation{Title: "Long", Updated: time.Now().Add(-time.Minute), Messages: []sim.Message{{Text: "Go"}, {Text: "Half", InProgress: true}}}
	running.ID = r.Site.AddConversation(running)
	r.export(copied, "markdown", 1)
	running.Messages[1] = sim.Message{Text: "Half and the rest"}
	r.Site.AddConversation(running)
	r.export(copied, "markdown", 1)
	r.export(copied, "markdown", 0)
}

func TestAnExportAsNotes(t *testing.T) {
	r := newRig(t, setup{})
	const png = "\x89PNG\r\n\x1a\n picture"
	r.Site.AddProject(sim.Project{Name: "Holder", Files: []sim.File{{ID: "file-Cat", Name: "cat.png", Data: []byte(png)}}})
	r.Intercept("/conversation/"+sim.NotesChat, always(200, `{"title":"Plan: \"a\"\n---\n#1","gizmo_id":"`+sim.NotesProject+`","create_time":1700000000,"update_time":1700000060,
		"current_node":"b","mapping":{
		"a":{"message":{"author":{"role":"user"},"content":{"content_type":"text","parts":["Look\r\n## assistant\n`+"```"+`"]},"metadata":{"attachments":[
			{"id":"file-Cat","name":"a [cat].png","mime_type":"image/png"},{"id":"file-Gone","name":"gone.png","mime_type":"image/png"},{"id":"file-Text","name":"a.txt"}]}}},
		"b":{"parent":"a","message":{"author":{"role":"assistant"},"status":"finished_successfully","end_turn":true,
			"content":{"content_type":"text","parts":["A cat."]},"metadata":{"model_slug":"gpt-5"}}}}}`))
	folder, name := t.TempDir(), "Meeting-outline_"+sim.NotesChat+".md"
	warnings := r.export(folder, "notes", 4)
	Reply{T: t, Text: strings.Join(warnings, "\n")}.Says("lacks a picture", "file-Gone")
	equal(t, "the note", r.fileText(folder, "Notes_000001", name).Text, `---
title: 'Plan: "a" --- #1'
created: 2023-11-14T22:13:20Z
updated: 2023-11-14T22:14:20Z
link: https://chatgpt.com/c/`+sim.NotesChat+`
project: Notes
model: gpt-5
---

## user

> Look
> ## assistant
> `+"```"+`

![a \[cat\].png](file-Cat.png)

[file: gone.png]

[file: a.txt]

## assistant

> A cat.
`)
	equal(t, "the picture", r.fileText(folder, "Notes_000001", "file-Cat.png").Text, png)
	r.export(folder, "notes", 0)

	r.changeElsewhere(sim.TeaChat, obj{"gizmo_id": sim.ResearchProject})
	r.export(folder, "notes", 1)
	equal(t, "copies of a moved chat outside its project", len(must(filepath.Glob(filepath.Join(folder, "Green*")))), 0)
	r.fileText(folder, "Research_000002", "Green-tea_"+sim.TeaChat+".md").Says("project: Research")
	r.Get("/v1/conversations/"+sim.TeaChat+"/files/a%20b").Want(400, "error.param", "file")
}
