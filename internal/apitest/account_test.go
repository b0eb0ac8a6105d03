package apitest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"chatgpt-web2api/internal/captures"
	"chatgpt-web2api/internal/sim"
)

var initializeRequest = obj{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": obj{
	"protocolVersion": "2025-06-18", "capabilities": obj{}, "clientInfo": obj{"name": "test", "version": "1"},
}}

// listedTools returns the tools as they are on the wire.
func (r *rig) listedTools(address string) []obj {
	r.T.Helper()
	began := r.Post(address, initializeRequest).Want(200)
	var list struct{ Result struct{ Tools []obj } }
	listed := r.Post(address, obj{"jsonrpc": "2.0", "id": 2, "method": "tools/list"}, "Mcp-Session-Id", began.Header.Get("Mcp-Session-Id")).Want(200)
	check(r.T, json.Unmarshal([]byte(listed.Text), &list))
	return list.Result.Tools
}

// column is one field of every item of a list.
func (r Reply) column(list, field string) []string {
	values := make([]string, r.Count(list))
	for i := range values {
		values[i] = r.Str(fmt.Sprint(list, ".", i, ".", field))
	}
	return values
}

func (r Reply) lists(list, field string, want ...string) Reply {
	r.T.Helper()
	equal(r.T, list+"."+field, strings.Join(r.Want(200).column(list, field), " | "), strings.Join(want, " | "))
	return r
}

// costs checks how many backend requests the daemon makes for an action.
func (r *rig) costs(reads int, action func()) {
	r.T.Helper()
	before := len(r.Reads())
	action()
	if made := r.Reads()[before:]; len(made) != reads {
		r.T.Fatalf("%d reads were made, want %d: %.1500s", len(made), reads, fmt.Sprint(made))
	}
}

func always(status int, body string) func(*http.Request) *sim.Refusal {
	return func(*http.Request) *sim.Refusal { return &sim.Refusal{Status: status, Body: body} }
}

// inOrder runs scenarios that share a rig. Its helpers fail the whole test, so these are not subtests.
func inOrder(r *rig, scenarios ...func(*rig, Agent)) {
	a := r.Agent()
	for _, scenario := range scenarios {
		scenario(r, a)
		r.Intercept("", nil)
	}
}

func TestReadingTheAccount(t *testing.T) {
	r := newRig(t, setup{})
	inOrder(r, readLists, readAChat, findAChat, readProjectFiles, exportAChat, projectsAreRightOrAnError, shareOneRead)
	equal(t, "prompts and changes", len(r.Site.Prompts())+len(r.Site.Changes()), 0)
	inOrder(r, ownTurnsUpdateTheCache)
}

func readLists(r *rig, a Agent) {
	r.costs(1, func() {
		a.Call("list_models", nil).Want(200).Says(`"gpt-6-thinking"`)
		r.Get("/v1/models").Want(200, "object", "list", "data.0.owned_by", "chatgpt-web").Says(`"age_seconds"`)
	})
	a.Call("list_conversations", nil).lists("conversations", "title", "Trip plan", "Green tea", "Meeting outline").
		Want(200, "conversations.0.gizmo_id", nil, "conversations.2.gizmo_id", sim.NotesProject, "total", 3, "has_more", false)
	r.costs(0, func() {
		r.Get("/v1/conversations?offset=1&limit=1").lists("data", "id", sim.TeaChat).Want(200, "next_offset", 2)
	})
	r.costs(1, func() { r.Get("/v1/conversations?fresh=true").Want(200, "total", 3) })
	a.Call("list_conversations", obj{"archived": true}).lists("conversations", "id", sim.ArchivedChat)
	a.Call("list_conversations", obj{"project_id": "note"}).lists("conversations", "id", sim.NotesChat)
	a.Call("list_gpts", nil).lists("gpts", "id", sim.TutorGPT)
	r.Get("/v1/gpts").lists("data", "name", "Tutor")
	for _, name := range []string{"get_memories", "list_memories"} {
		a.Call(name, nil).lists("memories", "content", "Prefers metric units.", "Writes Go at work.")
	}
	r.Get("/v1/memories").Want(200, "total", 2)
	r.Get("/v1/account").Want(200, "connected", true)
	r.Get("/v1/conversations?limit=x").Fails(400, "invalid_request", "no")
}

func readAChat(r *rig, a Agent) {
	trip := a.Call("get_conversation", obj{"conversation_id": sim.TripChat}).lists("messages", "role", "user", "assistant", "user", "assistant").
		Want(200, "title", "Trip plan", "total", 4, "offset", 0, "has_more", false, "reason", "ok").Says("](https://example.com/ferries)")
	equal(r.T, "the hidden profile is shown", strings.Contains(trip.Text, sim.Profile), false)
	r.costs(0, func() {
		address := "https://chatgpt.com/g/" + sim.NotesProject + "-notes/c/" + strings.ToUpper(sim.TripChat) + "?model=x"
		a.Call("get_conversation", obj{"conversation_id": address, "tail": 1}).Want(200, "offset", 3, "has_earlier", true)
		r.Get("/v1/conversations/"+sim.TripChat+"?offset=1&limit=2").Want(200, "has_more", true, "messages.1.content", "How do I reach the islands?")
		r.Get("/v1/conversations/"+sim.TripChat+"?offset=9").lists("messages", "id").Want(200, "total", 4)
		a.Call("get_conversation", obj{"conversation_id": "../me"}).Want(500).Says("must be a UUID")
		a.Call("get_conversation", obj{"conversation_id": sim.TripChat, "cursor": "x"}).Want(500).Says("next_cursor")
	})
	cursor := a.Call("get_conversation", obj{"conversation_id": sim.TripChat, "limit": 3}).Str("next_cursor")
	must(r.Site.AddMessages(sim.TripChat, trip.Str("messages.1.id"), sim.Message{Text: "And by bus?"}, sim.Message{Text: "No."}))
	a.Call("get_conversation", obj{"conversation_id": sim.TripChat, "fresh": true, "tail": 2}).lists("messages", "content", "And by bus?", "No.").Want(200, "total", 4)
	a.Call("get_conversation", obj{"conversation_id": sim.TripChat, "cursor": cursor}).Want(500).Says("(conversation_moved_on)")
	r.Get("/v1/conversations/00000000-0000-4000-8000-00000000dead").Fails(404, "not_found", "no")
}

func findAChat(r *rig, a Agent) {
	twin := r.Site.AddConversation(sim.Conversation{Title: "Green tea prices", Messages: []sim.Message{{Text: "Pancakes & tea?"}, {Text: "Yes, pancakes."}}})
	a.Call("search_conversations", obj{"query": "pancakes"}).lists("conversations", "id", twin, sim.ArchivedChat)
	r.Get("/v1/conversations/search?query=weekly&project_id=Notes").lists("data", "id", sim.NotesChat)
	a.Call("get_conversation", obj{"title": "green TEA"}).Want(200, "id", sim.TeaChat)
	a.Call("get_conversation", obj{"title": "shopping"}).Want(200, "id", sim.ArchivedChat, "archived", true)
	a.Call("get_conversation", obj{"title": "green"}).Want(500).Says(twin, sim.TeaChat)
	r.Get("/v1/conversations/find?query=prices").Want(200, "id", twin)
	r.Get("/v1/conversations/find?query=nothing+like+it").Fails(400, "invalid_request", "no")
	r.Intercept("/global/search", always(404, `{"detail":"Not Found"}`))
	a.Call("search_conversations", obj{"query": "s & t"}).lists("conversations", "id", twin)
	r.Intercept("/global/search", always(200, `{"items":[],"cursor":null,"partial_results":true}`))
	a.Call("search_conversations", obj{"query": "other"}).Want(200, "partial", true)
}

func readProjectFiles(r *rig, a Agent) {
	long := strings.Repeat("第\"一\"行 🎉\n", 2000)
	id := r.Site.AddProject(sim.Project{Name: "Files", Files: []sim.File{
		{Name: "long.txt", Data: []byte(long)}, {Name: "scan.pdf", MIME: "application/pdf", Data: []byte("%PDF\x00\xff")}, {Name: "gone.txt"},
		{Name: "wide.txt", Data: must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte("café")))},
	}})
	a.Call("list_project_files", obj{"project_id": sim.NotesProject}).lists("files", "id", sim.NotesFile)
	// The cached list lacks the new project, so it is read again, once.
	r.costs(2, func() {
		a.Call("get_project_files", obj{"project_id": "files"}).Want(200, "project_id", id, "total", 4)
	})
	var text string
	r.costs(2, func() {
		for page := (Reply{Value: obj{"has_more": true}}); page.Is("has_more"); text += page.Str("content") {
			page = a.Call("get_project_files", obj{"project_id": id, "file": "long.txt", "offset": page.At("next_offset")}).Want(200)
			equal(r.T, "the page fits", len(page.Text) <= 10_000, true)
		}
	})
	equal(r.T, "the file's text", text, long)
	a.Call("get_project_files", obj{"project_id": id, "file": "wide.txt"}).Want(200, "content", "café")
	a.Call("get_project_files", obj{"project_id": id, "file": "long.txt", "offset": 1}).Want(500).Says("inside a character")
	a.Call("get_project_files", obj{"project_id": id, "file": ".txt"}).Want(500).Says("long.txt", "wide.txt")
	a.Call("get_project_files", obj{"project_id": id, "file": "gone.txt"}).Want(500).Says("could not download")
	a.Call("get_project_files", obj{"project_id": id, "file": "scan.pdf"}).Want(500).Says("export_to_file")
	saved := a.Call("export_to_file", obj{"project_id": id, "file": "scan.pdf", "out_file": filepath.Join(r.T.TempDir(), "scan.pdf")}).Want(200)
	equal(r.T, "the saved file", string(must(os.ReadFile(saved.Str("out_file")))), "%PDF\x00\xff")
	equal(r.T, "the served file", r.Get("/v1/projects/Files/files/scan.pdf").Want(200).Text, "%PDF\x00\xff")
	r.Get("/v1/projects/"+sim.NotesProject+"-notes").Want(200, "instructions", "Be brief.", "files.0.name", "glossary.md")
	r.Get("/v1/projects/Notes/files").lists("data", "name", "glossary.md")
	r.Intercept("/estuary", always(200, `{"detail":"stub"}`))
	r.Get("/v1/projects/Notes/files/glossary.md").Fails(502, "backend_read_failed", "no")
}

func exportAChat(r *rig, a Agent) {
	const markdown = "## user\n\nHow hot should the water be for green tea?\n\n## assistant\n\nAbout 80 °C.\n\n"
	path := filepath.Join(r.T.TempDir(), "tea.md")
	arguments := obj{"conversation_id": sim.TeaChat, "out_file": path}
	a.Call("get_conversation", arguments).Want(200, "messages_written", 2, "messages", nil, "file_bytes", len(markdown))
	a.Call("get_conversation", arguments).Want(500).Says("exists")
	a.Call("export_to_file", arguments).Want(500).Says("exists")
	equal(r.T, "the file", string(must(os.ReadFile(path))), markdown)
	arguments["overwrite"], arguments["format"] = true, "json"
	a.Call("export_to_file", arguments).Want(200, "messages_written", 2)
	equal(r.T, "the JSON", r.Get("/v1/conversations/"+sim.TeaChat+"/export?format=json").Want(200, "messages.1.content", "About 80 °C.").Text, string(must(os.ReadFile(path))))
	equal(r.T, "the Markdown", r.Get("/v1/conversations/"+sim.TeaChat+"/export").Text, markdown)
	arguments["out_file"] = filepath.Join(r.core.Config.StateDir, "tea.md")
	a.Call("export_to_file", arguments).Want(500).Says("(permission_denied)")
}

func projectsAreRightOrAnError(r *rig, a Agent) {
	for i := range 120 {
		r.Site.AddProject(sim.Project{Name: fmt.Sprint("Project ", i)})
	}
	total := len(r.Site.Projects())
	r.costs(3, func() {
		equal(r.T, "projects", r.Get("/v1/projects?fresh=true").Want(200, "total", total).Count("data"), total)
	})
	seen := 0
	for page := (Reply{Value: obj{"has_more": true}}); page.Is("has_more"); seen += page.Count("projects") {
		page = a.Call("list_projects", obj{"offset": page.At("next_offset")}).Want(200, "offset", seen)
		equal(r.T, "the page fits", len(page.Text) <= 10_000, true)
	}
	equal(r.T, "projects over MCP", seen, total)
	r.Get("/v1/projects/project 119").Want(200, "name", "Project 119")
	r.Get("/v1/projects/Research").Fails(400, "invalid_request", "no").Says(sim.ResearchProject, sim.ResearchTwin)
	r.Get("/v1/projects/Nothing").Fails(400, "invalid_request", "no").Says("Notes")
	for _, broken := range []sim.Refusal{{Status: 500, Body: `{}`}, {Status: 200, Body: `<html>`}, {Status: 200, Body: `{"list":[]}`}, {Status: 200, Body: `{"items":[{}]}`}} {
		r.Intercept("/gizmos/snorlax", always(broken.Status, broken.Body))
		r.Get("/v1/projects?fresh=true").Want(502).Says("could not list projects")
		a.Call("list_projects", obj{"fresh": true}).Want(500).Says("could not list projects")
	}
}

func shareOneRead(r *rig, a Agent) {
	id := r.Site.AddConversation(sim.Conversation{Title: "Slow", Messages: []sim.Message{{Text: "a"}, {Text: "b"}}})
	hold := sim.NewHold()
	defer hold.Release()
	r.Intercept("/conversation/"+id, func(request *http.Request) *sim.Refusal { hold.Wait(request.Context()); return nil })
	r.costs(1, func() {
		var callers sync.WaitGroup
		for range 5 {
			callers.Go(func() { r.Get("/v1/conversations/" + id + "?wait=0.05&fresh=true") })
		}
		callers.Wait()
		a.Call("get_conversation", obj{"conversation_id": id, "timeout_seconds": 0.05}).Want(500).Says("is kept", "(request_timeout)")
		receive(r.T, "the read", hold.Reached())
		hold.Release()
		r.Get("/v1/conversations/"+id).Want(200, "total", 2)
	})
}

func ownTurnsUpdateTheCache(r *rig, a Agent) {
	r.Get("/v1/conversations?fresh=true").Want(200)
	r.Get("/v1/conversations/" + sim.TeaChat + "?fresh=true").Want(200)
	var made string
	known := map[string]string{}
	views := func(query string) map[string]string {
		return map[string]string{
			"list": fmt.Sprint(r.Get("/v1/conversations?"+query).column("data", "title")),
			"old":  exchanges(r.Get("/v1/conversations/" + sim.TeaChat + "?" + query)), "new": exchanges(r.Get("/v1/conversations/" + made + "?" + query)),
		}
	}
	r.costs(0, func() {
		made = r.Chat("A new chat").Want(200).Str("conversation_id")
		r.Chat("And black tea?", obj{"conversation_id": sim.TeaChat}).Want(200, "warnings", nil)
		known = views("")
	})
	equal(r.T, "what the cache showed", fmt.Sprint(known), fmt.Sprint(views("fresh=true")))
	a.Call("chat_completion", obj{"conversation_id": made, "message": "From now on, be brief."}).Want(200).Says("account's memory")
}

func exchanges(page Reply) string {
	return fmt.Sprint(page.Str("title"), page.column("messages", "id"), page.column("messages", "content"))
}

func TestRecordedConversationsAreRead(t *testing.T) {
	dir := captures.Path(t, "conversation")
	r := newRig(t, setup{})
	for name, totals := range map[string][]int{"branches-2024-05.json": {6}, "browsing-and-code-2024-01.json": {6, 4}} {
		var chats []obj
		check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, name))), &chats))
		for i, chat := range chats {
			id := chat["conversation_id"].(string)
			r.Intercept("/conversation/"+id, always(200, string(must(json.Marshal(chat)))))
			got := r.Get("/v1/conversations/"+id).Want(200, "total", totals[i], "title", chat["title"], "last_message_id", chat["current_node"])
			equal(t, "a citation marker is left", strings.ContainsAny(got.Text, "【†\ue200"), false)
		}
	}
}
