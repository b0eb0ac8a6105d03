package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/encoding/unicode"

	"chatgpt-web2api/internal/captures"
	"chatgpt-web2api/internal/sim"
)

var bothGates = []string{"W2A_ENABLE_WRITE=1", "W2A_ENABLE_DESTRUCTIVE=1"}

var initializeRequest = obj{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": obj{
	"protocolVersion": "2025-06-18", "capabilities": obj{}, "clientInfo": obj{"name": "test", "version": "1"},
}}

// listedTools returns the tools as they are on the wire.
func (r *rig) listedTools(address string) []obj {
	r.t.Helper()
	began := r.post(address, initializeRequest).want(200)
	var list struct{ Result struct{ Tools []obj } }
	listed := r.post(address, obj{"jsonrpc": "2.0", "id": 2, "method": "tools/list"}, "Mcp-Session-Id", began.header.Get("Mcp-Session-Id")).want(200)
	check(r.t, json.Unmarshal([]byte(listed.text), &list))
	return list.Result.Tools
}

// strictAgent holds each result to its tool's output schema, as the official client does.
type strictAgent struct {
	agent
	schemas map[string]*jsonschema.Resolved
}

func (r *rig) strictAgent() strictAgent {
	a := strictAgent{r.agent(), map[string]*jsonschema.Resolved{}}
	for _, tool := range r.listedTools(r.MCP) {
		var schema jsonschema.Schema
		check(r.t, json.Unmarshal(must(json.Marshal(tool["outputSchema"])), &schema))
		a.schemas[tool["name"].(string)] = must(schema.Resolve(nil))
	}
	return a
}

func (a strictAgent) call(tool string, arguments obj) reply {
	a.t.Helper()
	got := a.agent.call(tool, arguments)
	if schema := a.schemas[tool]; schema != nil && got.status == 200 {
		check(a.t, schema.Validate(got.value))
	}
	return got
}

// column is one field of every item of a list.
func (r reply) column(list, field string) []string {
	values := make([]string, r.count(list))
	for i := range values {
		values[i] = r.str(fmt.Sprint(list, ".", i, ".", field))
	}
	return values
}

func (r reply) lists(list, field string, want ...string) reply {
	r.t.Helper()
	equal(r.t, list+"."+field, strings.Join(r.want(200).column(list, field), " | "), strings.Join(want, " | "))
	return r
}

// costs checks how many backend requests the daemon makes for an action.
func (r *rig) costs(reads int, action func()) {
	r.t.Helper()
	before := len(r.reads())
	action()
	if made := r.reads()[before:]; len(made) != reads {
		r.t.Fatalf("%d reads were made, want %d: %.1500s", len(made), reads, fmt.Sprint(made))
	}
}

// intercept answers the daemon's requests below a backend path in the site's place, until the test ends or it is called again.
func (r *rig) intercept(path string, answer func(*http.Request) *sim.Refusal) {
	r.site.Set(func(f *sim.Faults) {
		f.Refuse = func(request *http.Request) *sim.Refusal {
			if fromPage := request.Header.Get("Oai-Did") != ""; fromPage || answer == nil || !strings.HasPrefix(request.URL.Path, "/backend-api"+path) {
				return nil
			}
			return answer(request)
		}
	})
}

func always(status int, body string) func(*http.Request) *sim.Refusal {
	return func(*http.Request) *sim.Refusal { return &sim.Refusal{Status: status, Body: body} }
}

// inOrder runs scenarios that share a rig. Its helpers fail the whole test, so these are not subtests.
func inOrder(r *rig, scenarios ...func(*rig, strictAgent)) {
	a := r.strictAgent()
	for _, scenario := range scenarios {
		scenario(r, a)
		r.intercept("", nil)
	}
}

func TestReadingTheAccount(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.ClashingGlobals = true }})
	inOrder(r, readLists, readAChat, findAChat, readProjectFiles, exportAChat, h28ProjectsAreRightOrAnError, shareOneRead)
	equal(t, "prompts and changes", len(r.site.Prompts())+len(r.site.Changes()), 0)
	inOrder(r, ownTurnsUpdateTheCache)
}

func readLists(r *rig, a strictAgent) {
	r.costs(1, func() {
		a.call("list_models", nil).want(200).says(`"gpt-6-thinking"`)
		r.get("/v1/models").want(200, "object", "list", "data.0.owned_by", "chatgpt-web").says(`"age_seconds"`)
	})
	a.call("list_conversations", nil).lists("conversations", "title", "Trip plan", "Green tea", "Meeting outline").
		want(200, "conversations.0.gizmo_id", nil, "conversations.2.gizmo_id", sim.NotesProject, "total", 3, "has_more", false)
	r.costs(0, func() {
		r.get("/v1/conversations?offset=1&limit=1").lists("data", "id", sim.TeaChat).want(200, "next_offset", 2)
	})
	r.costs(1, func() { r.get("/v1/conversations?fresh=true").want(200, "total", 3) })
	a.call("list_conversations", obj{"archived": true}).lists("conversations", "id", sim.ArchivedChat)
	a.call("list_conversations", obj{"project_id": "note"}).lists("conversations", "id", sim.NotesChat)
	a.call("list_gpts", nil).lists("gpts", "id", sim.TutorGPT)
	r.get("/v1/gpts").lists("data", "name", "Tutor")
	for _, name := range []string{"get_memories", "list_memories"} {
		a.call(name, nil).lists("memories", "content", "Prefers metric units.", "Writes Go at work.")
	}
	r.get("/v1/memories").want(200, "total", 2)
	r.get("/v1/account").want(200, "connected", true)
	r.get("/v1/conversations?limit=x").fails(400, "invalid_request", "no")
}

func readAChat(r *rig, a strictAgent) {
	trip := a.call("get_conversation", obj{"conversation_id": sim.TripChat}).lists("messages", "role", "user", "assistant", "user", "assistant").
		want(200, "title", "Trip plan", "total", 4, "offset", 0, "has_more", false, "reason", "ok").says("](https://example.com/ferries)")
	equal(r.t, "the hidden profile is shown", strings.Contains(trip.text, sim.Profile), false)
	r.costs(0, func() {
		address := "https://chatgpt.com/g/" + sim.NotesProject + "-notes/c/" + strings.ToUpper(sim.TripChat) + "?model=x"
		a.call("get_conversation", obj{"conversation_id": address, "tail": 1}).want(200, "offset", 3, "has_earlier", true)
		r.get("/v1/conversations/"+sim.TripChat+"?offset=1&limit=2").want(200, "has_more", true, "messages.1.content", "How do I reach the islands?")
		r.get("/v1/conversations/"+sim.TripChat+"?offset=9").lists("messages", "id").want(200, "total", 4)
		a.call("get_conversation", obj{"conversation_id": "../me"}).want(500).says("must be a UUID")
		a.call("get_conversation", obj{"conversation_id": sim.TripChat, "cursor": "x"}).want(500).says("next_cursor")
	})
	cursor := a.call("get_conversation", obj{"conversation_id": sim.TripChat, "limit": 3}).str("next_cursor")
	must(r.site.AddMessages(sim.TripChat, trip.str("messages.1.id"), sim.Message{Text: "And by bus?"}, sim.Message{Text: "No."}))
	a.call("get_conversation", obj{"conversation_id": sim.TripChat, "fresh": true, "tail": 2}).lists("messages", "content", "And by bus?", "No.").want(200, "total", 4)
	a.call("get_conversation", obj{"conversation_id": sim.TripChat, "cursor": cursor}).want(500).says("(conversation_moved_on)")
	r.get("/v1/conversations/00000000-0000-4000-8000-00000000dead").fails(404, "not_found", "no")
}

func findAChat(r *rig, a strictAgent) {
	twin := r.site.AddConversation(sim.Conversation{Title: "Green tea prices", Messages: []sim.Message{{Text: "Pancakes & tea?"}, {Text: "Yes, pancakes."}}})
	a.call("search_conversations", obj{"query": "pancakes"}).lists("conversations", "id", twin, sim.ArchivedChat)
	r.get("/v1/conversations/search?query=weekly&project_id=Notes").lists("data", "id", sim.NotesChat)
	a.call("get_conversation", obj{"title": "green TEA"}).want(200, "id", sim.TeaChat)
	a.call("get_conversation", obj{"title": "shopping"}).want(200, "id", sim.ArchivedChat, "archived", true)
	a.call("get_conversation", obj{"title": "green"}).want(500).says(twin, sim.TeaChat)
	r.get("/v1/conversations/find?query=prices").want(200, "id", twin)
	r.get("/v1/conversations/find?query=nothing+like+it").fails(400, "invalid_request", "no")
	r.intercept("/global/search", always(404, `{"detail":"Not Found"}`))
	a.call("search_conversations", obj{"query": "s & t"}).lists("conversations", "id", twin)
	r.intercept("/global/search", always(200, `{"items":[],"cursor":null,"partial_results":true}`))
	a.call("search_conversations", obj{"query": "other"}).want(200, "partial", true)
}

func readProjectFiles(r *rig, a strictAgent) {
	long := strings.Repeat("第\"一\"行 🎉\n", 2000)
	id := r.site.AddProject(sim.Project{Name: "Files", Files: []sim.File{
		{Name: "long.txt", Data: []byte(long)}, {Name: "scan.pdf", MIME: "application/pdf", Data: []byte("%PDF\x00\xff")}, {Name: "gone.txt"},
		{Name: "wide.txt", Data: must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte("café")))},
	}})
	a.call("list_project_files", obj{"project_id": sim.NotesProject}).lists("files", "id", sim.NotesFile)
	// The cached list lacks the new project, so it is read again, once.
	r.costs(2, func() {
		a.call("get_project_files", obj{"project_id": "files"}).want(200, "project_id", id, "total", 4)
	})
	var text string
	r.costs(2, func() {
		for page := (reply{value: obj{"has_more": true}}); page.is("has_more"); text += page.str("content") {
			page = a.call("get_project_files", obj{"project_id": id, "file": "long.txt", "offset": page.at("next_offset")}).want(200)
			equal(r.t, "the page fits", len(page.text) <= 10_000, true)
		}
	})
	equal(r.t, "the file's text", text, long)
	a.call("get_project_files", obj{"project_id": id, "file": "wide.txt"}).want(200, "content", "café")
	a.call("get_project_files", obj{"project_id": id, "file": "long.txt", "offset": 1}).want(500).says("inside a character")
	a.call("get_project_files", obj{"project_id": id, "file": ".txt"}).want(500).says("long.txt", "wide.txt")
	a.call("get_project_files", obj{"project_id": id, "file": "gone.txt"}).want(500).says("could not download")
	a.call("get_project_files", obj{"project_id": id, "file": "scan.pdf"}).want(500).says("export_to_file")
	saved := a.call("export_to_file", obj{"project_id": id, "file": "scan.pdf", "out_file": filepath.Join(r.t.TempDir(), "scan.pdf")}).want(200)
	equal(r.t, "the saved file", string(must(os.ReadFile(saved.str("out_file")))), "%PDF\x00\xff")
	equal(r.t, "the served file", r.get("/v1/projects/Files/files/scan.pdf").want(200).text, "%PDF\x00\xff")
	r.get("/v1/projects/"+sim.NotesProject+"-notes").want(200, "instructions", "Be brief.", "files.0.name", "glossary.md")
	r.get("/v1/projects/Notes/files").lists("data", "name", "glossary.md")
	r.intercept("/estuary", always(200, `{"detail":"stub"}`))
	r.get("/v1/projects/Notes/files/glossary.md").fails(502, "backend_read_failed", "no")
}

func exportAChat(r *rig, a strictAgent) {
	const markdown = "## user\n\nHow hot should the water be for green tea?\n\n## assistant\n\nAbout 80 °C.\n\n"
	path := filepath.Join(r.t.TempDir(), "tea.md")
	arguments := obj{"conversation_id": sim.TeaChat, "out_file": path}
	a.call("get_conversation", arguments).want(200, "messages_written", 2, "messages", nil, "file_bytes", len(markdown))
	a.call("get_conversation", arguments).want(500).says("exists")
	a.call("export_to_file", arguments).want(500).says("exists")
	equal(r.t, "the file", string(must(os.ReadFile(path))), markdown)
	arguments["overwrite"], arguments["format"] = true, "json"
	a.call("export_to_file", arguments).want(200, "messages_written", 2)
	equal(r.t, "the JSON", r.get("/v1/conversations/"+sim.TeaChat+"/export?format=json").want(200, "messages.1.content", "About 80 °C.").text, string(must(os.ReadFile(path))))
	equal(r.t, "the Markdown", r.get("/v1/conversations/"+sim.TeaChat+"/export").text, markdown)
	arguments["out_file"] = filepath.Join(r.stateDir, "tea.md")
	a.call("export_to_file", arguments).want(500).says("(permission_denied)")
}

func h28ProjectsAreRightOrAnError(r *rig, a strictAgent) {
	for i := range 120 {
		r.site.AddProject(sim.Project{Name: fmt.Sprint("Project ", i)})
	}
	total := len(r.site.Projects())
	r.costs(3, func() {
		equal(r.t, "projects", r.get("/v1/projects?fresh=true").want(200, "total", total).count("data"), total)
	})
	seen := 0
	for page := (reply{value: obj{"has_more": true}}); page.is("has_more"); seen += page.count("projects") {
		page = a.call("list_projects", obj{"offset": page.at("next_offset")}).want(200, "offset", seen)
		equal(r.t, "the page fits", len(page.text) <= 10_000, true)
	}
	equal(r.t, "projects over MCP", seen, total)
	r.get("/v1/projects/project 119").want(200, "name", "Project 119")
	r.get("/v1/projects/Research").fails(400, "invalid_request", "no").says(sim.ResearchProject, sim.ResearchTwin)
	r.get("/v1/projects/Nothing").fails(400, "invalid_request", "no").says("Notes")
	for _, broken := range []sim.Refusal{{Status: 500, Body: `{}`}, {Status: 200, Body: `<html>`}, {Status: 200, Body: `{"list":[]}`}, {Status: 200, Body: `{"items":[{}]}`}} {
		r.intercept("/gizmos/snorlax", always(broken.Status, broken.Body))
		r.get("/v1/projects?fresh=true").want(502).says("could not list projects")
		a.call("list_projects", obj{"fresh": true}).want(500).says("could not list projects")
	}
}

func shareOneRead(r *rig, a strictAgent) {
	id := r.site.AddConversation(sim.Conversation{Title: "Slow", Messages: []sim.Message{{Text: "a"}, {Text: "b"}}})
	hold := sim.NewHold()
	defer hold.Release()
	r.intercept("/conversation/"+id, func(request *http.Request) *sim.Refusal { hold.Wait(request.Context()); return nil })
	r.costs(1, func() {
		var callers sync.WaitGroup
		for range 5 {
			callers.Go(func() { r.get("/v1/conversations/" + id + "?wait=0.05&fresh=true") })
		}
		callers.Wait()
		a.call("get_conversation", obj{"conversation_id": id, "timeout_seconds": 0.05}).want(500).says("is kept", "(request_timeout)")
		receive(r.t, "the read", hold.Reached())
		hold.Release()
		r.get("/v1/conversations/"+id).want(200, "total", 2)
	})
}

func ownTurnsUpdateTheCache(r *rig, a strictAgent) {
	r.get("/v1/conversations?fresh=true").want(200)
	r.get("/v1/conversations/" + sim.TeaChat + "?fresh=true").want(200)
	var made string
	known := map[string]string{}
	views := func(query string) map[string]string {
		return map[string]string{
			"list": fmt.Sprint(r.get("/v1/conversations?"+query).column("data", "title")),
			"old":  exchanges(r.get("/v1/conversations/" + sim.TeaChat + "?" + query)), "new": exchanges(r.get("/v1/conversations/" + made + "?" + query)),
		}
	}
	r.costs(0, func() {
		made = r.chat("A new chat").want(200).str("conversation_id")
		r.chat("And black tea?", obj{"conversation_id": sim.TeaChat}).want(200, "warnings", nil)
		known = views("")
	})
	equal(r.t, "what the cache showed", fmt.Sprint(known), fmt.Sprint(views("fresh=true")))

	// What the person said elsewhere is not papered over.
	must(r.site.AddMessages(made, "", sim.Message{Text: "From the phone"}, sim.Message{Text: "Seen"}))
	a.call("chat_completion", obj{"conversation_id": made, "message": "From now on, be brief."}).want(200).says("account's memory")
	eventually(r.t, "the chat is read as the site has it", func() bool {
		saved, _ := r.site.Conversation(made)
		return r.get("/v1/conversations/"+made).count("messages") == len(saved.Messages)
	})
}

func exchanges(page reply) string {
	return fmt.Sprint(page.str("title"), page.column("messages", "id"), page.column("messages", "content"))
}

func TestRecordedConversationsAreRead(t *testing.T) {
	dir := captures.Path(t, "conversation")
	r := newRig(t, setup{})
	for name, totals := range map[string][]int{"branches-2024-05.json": {6}, "browsing-and-code-2024-01.json": {6, 4}} {
		var chats []obj
		check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, name))), &chats))
		for i, chat := range chats {
			id := chat["conversation_id"].(string)
			r.intercept("/conversation/"+id, always(200, string(must(json.Marshal(chat)))))
			got := r.get("/v1/conversations/"+id).want(200, "total", totals[i], "title", chat["title"], "last_message_id", chat["current_node"])
			equal(t, "a citation marker is left", strings.ContainsAny(got.text, "【†\ue200"), false)
		}
	}
}
