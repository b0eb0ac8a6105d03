package apitest

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/sim"
)

// accountChanges is every change, as a tool and as a route.
var accountChanges = []struct {
	gate, tool   string
	arguments    obj
	method, path string
	body         obj
}{
	{"WRITE", "create_project", obj{"name": "x"}, "POST", "/v1/projects", obj{"name": "x"}},
	{"WRITE", "update_project_instructions", obj{"project_id": sim.NotesProject, "instructions": ""}, "PATCH", "/v1/projects/" + sim.NotesProject, obj{"name": "x"}},
	{"WRITE", "rename_conversation", obj{"conversation_id": sim.TeaChat, "title": "x"}, "PATCH", "/v1/conversations/" + sim.TeaChat, obj{"title": "x"}},
	{"WRITE", "archive_conversation", obj{"conversation_id": sim.TeaChat}, "PATCH", "/v1/conversations/" + sim.TeaChat, obj{"archived": true}},
	{"WRITE", "create_memory", obj{"content": "x"}, "POST", "/v1/memories", obj{"content": "x"}},
	{"DESTRUCTIVE", "delete_conversation", obj{"conversation_id": sim.TeaChat}, "DELETE", "/v1/conversations/" + sim.TeaChat, nil},
	{"DESTRUCTIVE", "delete_project", obj{"project_id": sim.NotesProject}, "DELETE", "/v1/projects/" + sim.NotesProject, nil},
	{"DESTRUCTIVE", "delete_memory", obj{"memory_id": "m1"}, "DELETE", "/v1/memories/m1", nil},
}

func TestEachGateHoldsOnEveryTransport(t *testing.T) {
	t.Parallel()
	for open, settings := range map[string]func(*config.Config){
		"WRITE":       func(cfg *config.Config) { cfg.EnableWrite = true },
		"DESTRUCTIVE": func(cfg *config.Config) { cfg.EnableDestructive = true },
		"read only":   func(cfg *config.Config) { cfg.EnableWrite, cfg.EnableDestructive, cfg.ReadOnly = true, true, true },
	} {
		t.Run(open, func(t *testing.T) {
			// With no browser, a change that got past its gate would fail with another code.
			r := newRig(t, setup{config: settings})
			r.browser.SetProblem(noBrowser)
			a := r.Agent()
			listed := a.ToolNames()
			for _, change := range accountChanges {
				equal(t, change.tool+" is listed", slices.Contains(listed, change.tool), change.gate == open)
				status, code := 403, "permission_denied"
				if change.gate == open {
					status, code = 503, "browser_unavailable"
				}
				a.Call(change.tool, change.arguments).Want(500).Says("(" + code + ")")
				r.Do(change.method, change.path, change.body).Fails(status, code, "no")
			}
			if open == "read only" {
				equal(t, "a chat tool is listed", slices.Contains(listed, "chat_with_gpt") || slices.Contains(listed, "chat_completion"), false)
				a.Call("chat_with_gpt", obj{"gpt_id": sim.TutorGPT, "message": "x"}).Want(500).Says("W2A_READ_ONLY")
				r.Get("/v1/runtime").Want(200, "capabilities", []string{"read"})
			}
		})
	}
}

func TestChangingTheAccount(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.EnableWrite, cfg.EnableDestructive = true, true }})
	inOrder(r, refuseBadIDs, resourcesAndPrompts, changeChats, changeProjects, changeMemories, talkToAGPT)
}

// changed checks the changes that reach the site during an action, each as its kind and value.
func (r *rig) changed(want string, action func()) {
	r.T.Helper()
	before := len(r.Site.Changes())
	action()
	var got []string
	for _, change := range r.Site.Changes()[before:] {
		got = append(got, strings.TrimSpace(change.Kind+" "+change.Value))
	}
	equal(r.T, "the changes", strings.Join(got, "; "), want)
}

func refuseBadIDs(r *rig, a Agent) {
	r.costs(0, func() {
		for _, id := range []string{"", " ", "..", "s/", "../conversations", "Green tea", sim.TeaChat + "/../..", "?x"} {
			for _, change := range accountChanges {
				for param := range change.arguments {
					if strings.HasSuffix(param, "_id") {
						arguments := maps.Clone(change.arguments)
						arguments[param] = id
						a.Call(change.tool, arguments).Want(500).Says("(invalid_request)")
					}
				}
			}
		}
		a.Call("delete_project", obj{"project_id": sim.TutorGPT}).Want(500).Says("g-p-")
		a.Call("create_project", obj{"name": "x", "memory_scope": "all"}).Want(500).Says("project_v2")
		a.Call("chat_with_gpt", obj{"gpt_id": "", "message": "x"}).Want(500).Says("gpt_id")
		r.Do(http.MethodDelete, "/v1/conversations/", nil).Fails(404, "not_found", "no")
		r.Do(http.MethodPatch, "/v1/conversations/"+sim.TeaChat, obj{}).Fails(400, "invalid_request", "no")
		r.Post("/v1/projects", obj{}).Fails(400, "invalid_request", "no")
	})
}

func resourcesAndPrompts(r *rig, a Agent) {
	ctx := bounded(r.T)
	resources := func() int { return len(must(a.ListResources(ctx, mcp.ListResourcesRequest{})).Resources) }
	r.costs(0, func() { equal(r.T, "resources before any read", resources(), 2) })
	completion := must(a.Complete(ctx, mcp.CompleteRequest{Params: mcp.CompleteParams{
		Ref: mcp.PromptReference{Type: "ref/prompt", Name: "ask-chatgpt"}, Argument: mcp.CompleteArgument{Name: "project", Value: "no"},
	}}))
	equal(r.T, "the completions", fmt.Sprint(completion.Completion.Values), "[Notes]")
	equal(r.T, "resources with the projects", resources(), 5)
	for uri, part := range map[string]string{"models": `{"id":"gpt-6","title":"GPT-6"`, "account": `"connected":true`, "projects/" + sim.NotesProject: `"instructions":"Be brief."`} {
		contents := must(a.ReadResource(ctx, mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "chatgpt://" + uri}})).Contents
		Reply{T: r.T, Text: contents[0].(mcp.TextResourceContents).Text}.Says(part)
	}
	for name, param := range map[string]string{"ask-chatgpt": "question", "continue-chat": "message"} {
		prompt := must(a.GetPrompt(ctx, mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: name, Arguments: map[string]string{param: `Say "hi"`}}}))
		Reply{T: r.T, Text: prompt.Messages[0].Content.(mcp.TextContent).Text}.Says("chat_completion", `"message":"Say \"hi\""`)
		_, err := a.GetPrompt(ctx, mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: name}})
		Reply{T: r.T, Text: fmt.Sprint(err)}.Says(param + " is empty")
	}
	a.Call("runtime_info", nil).Want(200, "pid", float64(os.Getpid()), "restart_required", false, "capabilities", []string{"destructive", "read", "send", "write"})
}

func changeChats(r *rig, a Agent) {
	titles := func(query string, want ...string) {
		r.T.Helper()
		r.Get("/v1/conversations"+query).lists("data", "title", want...)
	}
	titles("", "Trip plan", "Green tea", "Meeting outline")
	titles("?archived=true", "Old shopping list")
	tea := "/v1/conversations/" + sim.TeaChat
	r.Get(tea).Want(200)
	r.Intercept("/conversation/id/", always(404, `{"detail":"Not Found"}`))
	r.changed("rename By the older route", func() { r.Do(http.MethodPatch, tea, obj{"title": "By the older route"}).Want(200) })
	r.Intercept("", nil)
	r.changed(`rename 茶 "2"; archive true; archive false; delete`, func() {
		r.costs(1, func() {
			a.Call("rename_conversation", obj{"conversation_id": sim.TeaChat, "title": `茶 "2"`}).Want(200, "success", true).Says("Operation succeeded")
			r.Get(tea).Want(200, "title", `茶 "2"`)
		})
		a.Call("archive_conversation", obj{"conversation_id": sim.TripChat}).Want(200, "archived", true)
		titles("", `茶 "2"`, "Meeting outline")
		titles("?archived=true", "Trip plan", "Old shopping list")
		r.Do(http.MethodPatch, "/v1/conversations/"+sim.TripChat, obj{"archived": false}).Want(200, "archived", false)
		a.Call("delete_conversation", obj{"conversation_id": r.SiteURL + "/c/" + sim.TeaChat}).Want(200, "conversation_id", sim.TeaChat)
	})
	titles("", "Trip plan", "Meeting outline")
	r.Get(tea).Fails(404, "not_found", "no")
	r.Do(http.MethodDelete, tea, nil).Fails(404, "not_found", "no")
	r.Intercept("/conversation/", always(500, `{"detail":"Internal Server Error"}`))
	r.costs(1, func() {
		r.Do(http.MethodDelete, "/v1/conversations/"+sim.TripChat, nil).Fails(502, "site_error", "unknown").Says("Read it back")
	})
}

func changeProjects(r *rig, a Agent) {
	id := a.Call("create_project", obj{"name": "Garden", "instructions": "Be green."}).Want(200, "memory_scope", "project_v2", "gizmo_type", "snorlax").Str("id")
	r.Get("/v1/projects/garden").Want(200, "id", id, "instructions", "Be green.")
	r.Post("/v1/projects", obj{"name": "Shed", "memory_scope": "global"}).Want(200, "memory_scope", "global")
	a.Call("update_project_instructions", obj{"project_id": sim.NotesProject, "instructions": "Be long."}).Want(200, "project_id", sim.NotesProject)
	r.Do(http.MethodPatch, "/v1/projects/"+sim.NotesProject, obj{"name": "Minutes"}).Want(200, "success", true)
	r.Get("/v1/projects/Minutes").Want(200, "instructions", "Be long.")
	notes := r.Site.Projects()[0]
	equal(r.T, "what the updates left alone", notes.ID+notes.Emoji+notes.Theme, sim.NotesProject+"book#3A83F7")
	r.changed("project-delete Minutes; project-delete Garden", func() {
		a.Call("delete_project", obj{"project_id": sim.NotesProject}).Want(200, "success", true)
		r.Do(http.MethodDelete, "/v1/projects/"+id, nil).Want(200, "project_id", id)
	})
	r.Get("/v1/projects").lists("data", "name", "Research", "Research", "Shed")
	r.Get("/v1/conversations").lists("data", "title", "Trip plan")
}

func changeMemories(r *rig, a Agent) {
	hold := sim.NewHold()
	r.Reply(sim.Reply{Text: "Noted.", Remember: "Has a cat.", BeforeChunk: hold.At(0)})
	asked := obj{"content": "I own a cat", "timeout_seconds": 1}
	asked["operation_id"] = a.Call("create_memory", asked).Want(200, "status", "running", "success", false).Str("operation_id")
	hold.Release()
	delete(asked, "timeout_seconds")
	id := a.Call("create_memory", asked).Want(200, "success", true, "memory.content", "Has a cat.", "response", "Noted.", "method", "chat").Str("memory.id")
	r.Reply(sim.Reply{Text: "I cannot."})
	r.Post("/v1/memories", obj{"content": "My PIN"}).Want(200, "success", false, "status", "completed")
	r.Sent("Please remember this: I own a cat", "Please remember this: My PIN")
	r.changed("memory-delete Has a cat.", func() { a.Call("delete_memory", obj{"memory_id": id}).Want(200, "memory_id", id) })
	r.costs(0, func() { r.Get("/v1/memories").Want(200, "total", 2) })
	r.Site.Script(nil)
}

func talkToAGPT(r *rig, a Agent) {
	id := a.Call("chat_with_gpt", obj{"gpt_id": sim.TutorGPT, "message": "Teach me", "confirm": true}).
		Want(200, "content", echo("Teach me"), "gpt_id", sim.TutorGPT, "send_receipt.state", "completed", "model_selection_verified", false).Str("conversation_id")
	a.Call("chat_completion", obj{"message": "More"}).Want(200, "conversation_id", id)
	r.Chat("Over REST", obj{"gpt_id": sim.TutorGPT, "confirm": true}).Answers(echo("Over REST"))
	for _, prompt := range r.Site.Prompts()[2:] {
		equal(r.T, "the GPT of "+prompt.Text, prompt.GPTID, sim.TutorGPT)
	}
}

func TestTheConfirmStep(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.RequireConfirm = true }})
	a, other := r.Agent(), r.Agent()
	a.Call("chat_completion", obj{"message": "One", "project_id": "Notes"}).
		Want(200, "status", "confirmation_required", "is_new_conversation", true, "project", "Notes", "sent", "no").Says(`"occupied":false`)
	first := a.Call("chat_completion", obj{"message": "One", "confirm": true}).Want(200, "status", "completed")
	id := first.Str("conversation_id")
	last := a.Call("chat_completion", obj{"message": "Two"}).Want(200, "status", "completed", "conversation_id", id).Str("operation_id")
	other.Call("chat_completion", obj{"message": "Three", "conversation_id": id}).
		Want(200, "status", "confirmation_required", "occupied", true, "occupied_by", last, "conversation_title", first.Str("title"), "conversation_id", id)

	say := func(session, message string, confirm bool) Reply {
		return r.Post("/v1/chat/completions", chatBody(message, obj{"conversation_id": id, "confirm": confirm}), "X-Session-Id", session)
	}
	say("a", "Four", false).Fails(409, "confirmation_required", "no").Want(409, "error.param", "conversation_id", "error.binding.is_new_conversation", false)
	say("a", "Four", true).Want(200)
	say("a", "Five", false).Want(200)
	say("b", "Six", false).Want(409, "error.binding.occupied", true)

	// A conversation that is found by its history is claimed in the same way.
	r.Chat("Seven", obj{"confirm": true}).Want(200)
	r.Chat("", obj{"messages": []obj{
		{"role": "user", "content": "Seven"}, {"role": "assistant", "content": echo("Seven")}, {"role": "user", "content": "Eight"},
	}}).Want(200, "continued", true)
	r.Sent("One", "Two", "Four", "Five", "Seven", "Eight")
}
