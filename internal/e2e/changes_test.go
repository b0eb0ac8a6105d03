package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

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
	for open, env := range map[string][]string{
		"WRITE": {"W2A_ENABLE_WRITE=1"}, "DESTRUCTIVE": {"W2A_ENABLE_DESTRUCTIVE=1"}, "read only": append([]string{"W2A_READ_ONLY=1"}, bothGates...),
	} {
		t.Run(open, func(t *testing.T) {
			// With no browser, a change that got past its gate would fail with another code.
			r := newRig(t, setup{env: append(env, "W2A_CDP_PORT=0"), unready: true})
			a := r.agent()
			listed := a.toolNames()
			for _, change := range accountChanges {
				equal(t, change.tool+" is listed", slices.Contains(listed, change.tool), change.gate == open)
				status, code := 403, "permission_denied"
				if change.gate == open {
					status, code = 503, "browser_unavailable"
				}
				a.call(change.tool, change.arguments).want(500).says("(" + code + ")")
				r.do(change.method, change.path, change.body).fails(status, code, "no")
			}
			if open == "read only" {
				equal(t, "a chat tool is listed", slices.Contains(listed, "chat_with_gpt") || slices.Contains(listed, "chat_completion"), false)
				a.call("chat_with_gpt", obj{"gpt_id": sim.TutorGPT, "message": "x"}).want(500).says("W2A_READ_ONLY")
				r.get("/v1/runtime").want(200, "capabilities", []string{"read"})
			}
		})
	}
}

func TestChangingTheAccount(t *testing.T) {
	inOrder(newRig(t, setup{env: bothGates}), refuseBadIDs, resourcesAndPrompts, changeChats, changeProjects, changeMemories, talkToAGPT)
}

// changed checks the changes that reach the site during an action, each as its kind and value.
func (r *rig) changed(want string, action func()) {
	r.t.Helper()
	before := len(r.site.Changes())
	action()
	var got []string
	for _, change := range r.site.Changes()[before:] {
		got = append(got, strings.TrimSpace(change.Kind+" "+change.Value))
	}
	equal(r.t, "the changes", strings.Join(got, "; "), want)
}

func refuseBadIDs(r *rig, a strictAgent) {
	r.costs(0, func() {
		for _, id := range []string{"", " ", "..", "s/", "../conversations", "Green tea", sim.TeaChat + "/../..", "?x"} {
			for _, change := range accountChanges {
				for param := range change.arguments {
					if strings.HasSuffix(param, "_id") {
						arguments := maps.Clone(change.arguments)
						arguments[param] = id
						a.call(change.tool, arguments).want(500).says("(invalid_request)")
					}
				}
			}
		}
		a.call("delete_project", obj{"project_id": sim.TutorGPT}).want(500).says("g-p-")
		a.call("create_project", obj{"name": "x", "memory_scope": "all"}).want(500).says("project_v2")
		a.call("chat_with_gpt", obj{"gpt_id": "", "message": "x"}).want(500).says("gpt_id")
		r.do(http.MethodDelete, "/v1/conversations/", nil).fails(404, "not_found", "no")
		r.do(http.MethodPatch, "/v1/conversations/"+sim.TeaChat, obj{}).fails(400, "invalid_request", "no")
		r.post("/v1/projects", obj{}).fails(400, "invalid_request", "no")
	})
}

func resourcesAndPrompts(r *rig, a strictAgent) {
	ctx := bounded(r.t)
	resources := func() int { return len(must(a.ListResources(ctx, mcp.ListResourcesRequest{})).Resources) }
	r.costs(0, func() { equal(r.t, "resources before any read", resources(), 2) })
	completion := must(a.Complete(ctx, mcp.CompleteRequest{Params: mcp.CompleteParams{
		Ref: mcp.PromptReference{Type: "ref/prompt", Name: "ask-chatgpt"}, Argument: mcp.CompleteArgument{Name: "project", Value: "no"},
	}}))
	equal(r.t, "the completions", fmt.Sprint(completion.Completion.Values), "[Notes]")
	equal(r.t, "resources with the projects", resources(), 5)
	for uri, part := range map[string]string{"models": `{"id":"gpt-6","title":"GPT-6"`, "account": `"connected":true`, "projects/" + sim.NotesProject: `"instructions":"Be brief."`} {
		contents := must(a.ReadResource(ctx, mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "chatgpt://" + uri}})).Contents
		reply{t: r.t, text: contents[0].(mcp.TextResourceContents).Text}.says(part)
	}
	for name, param := range map[string]string{"ask-chatgpt": "question", "continue-chat": "message"} {
		prompt := must(a.GetPrompt(ctx, mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: name, Arguments: map[string]string{param: `Say "hi"`}}}))
		reply{t: r.t, text: prompt.Messages[0].Content.(mcp.TextContent).Text}.says("chat_completion", `"message":"Say \"hi\""`)
		_, err := a.GetPrompt(ctx, mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: name}})
		reply{t: r.t, text: fmt.Sprint(err)}.says(param + " is empty")
	}
	a.call("runtime_info", nil).want(200, "pid", float64(r.PID), "restart_required", false, "capabilities", []string{"destructive", "read", "send", "write"})
}

func changeChats(r *rig, a strictAgent) {
	titles := func(query string, want ...string) {
		r.t.Helper()
		r.get("/v1/conversations"+query).lists("data", "title", want...)
	}
	titles("", "Trip plan", "Green tea", "Meeting outline")
	titles("?archived=true", "Old shopping list")
	tea := "/v1/conversations/" + sim.TeaChat
	r.get(tea).want(200)
	r.intercept("/conversation/id/", always(404, `{"detail":"Not Found"}`))
	r.changed("rename By the older route", func() { r.do(http.MethodPatch, tea, obj{"title": "By the older route"}).want(200) })
	r.intercept("", nil)
	r.changed(`rename 茶 "2"; archive true; archive false; delete`, func() {
		r.costs(1, func() {
			a.call("rename_conversation", obj{"conversation_id": sim.TeaChat, "title": `茶 "2"`}).want(200, "success", true).says("Operation succeeded")
			r.get(tea).want(200, "title", `茶 "2"`)
		})
		a.call("archive_conversation", obj{"conversation_id": sim.TripChat}).want(200, "archived", true)
		titles("", `茶 "2"`, "Meeting outline")
		titles("?archived=true", "Trip plan", "Old shopping list")
		r.do(http.MethodPatch, "/v1/conversations/"+sim.TripChat, obj{"archived": false}).want(200, "archived", false)
		a.call("delete_conversation", obj{"conversation_id": r.siteURL + "/c/" + sim.TeaChat}).want(200, "conversation_id", sim.TeaChat)
	})
	titles("", "Trip plan", "Meeting outline")
	r.get(tea).fails(404, "not_found", "no")
	r.do(http.MethodDelete, tea, nil).fails(404, "not_found", "no")
	r.intercept("/conversation/", always(500, `{"detail":"Internal Server Error"}`))
	r.costs(1, func() {
		r.do(http.MethodDelete, "/v1/conversations/"+sim.TripChat, nil).fails(502, "site_error", "unknown").says("Read it back")
	})
}

func changeProjects(r *rig, a strictAgent) {
	id := a.call("create_project", obj{"name": "Garden", "instructions": "Be green."}).want(200, "memory_scope", "project_v2", "gizmo_type", "snorlax").str("id")
	r.get("/v1/projects/garden").want(200, "id", id, "instructions", "Be green.")
	r.post("/v1/projects", obj{"name": "Shed", "memory_scope": "global"}).want(200, "memory_scope", "global")
	a.call("update_project_instructions", obj{"project_id": sim.NotesProject, "instructions": "Be long."}).want(200, "project_id", sim.NotesProject)
	r.do(http.MethodPatch, "/v1/projects/"+sim.NotesProject, obj{"name": "Minutes"}).want(200, "success", true)
	r.get("/v1/projects/Minutes").want(200, "instructions", "Be long.")
	notes := r.site.Projects()[0]
	equal(r.t, "what the updates left alone", notes.ID+notes.Emoji+notes.Theme, sim.NotesProject+"book#3A83F7")
	r.changed("project-delete Minutes; project-delete Garden", func() {
		a.call("delete_project", obj{"project_id": sim.NotesProject}).want(200, "success", true)
		r.do(http.MethodDelete, "/v1/projects/"+id, nil).want(200, "project_id", id)
	})
	r.get("/v1/projects").lists("data", "name", "Research", "Research", "Shed")
	r.get("/v1/conversations").lists("data", "title", "Trip plan")
}

func changeMemories(r *rig, a strictAgent) {
	hold := sim.NewHold()
	r.reply(sim.Reply{Text: "Noted.", Remember: "Has a cat.", BeforeChunk: hold.At(0)})
	asked := obj{"content": "I own a cat", "timeout_seconds": 1}
	asked["operation_id"] = a.call("create_memory", asked).want(200, "status", "running", "success", false).str("operation_id")
	hold.Release()
	delete(asked, "timeout_seconds")
	id := a.call("create_memory", asked).want(200, "success", true, "memory.content", "Has a cat.", "response", "Noted.", "method", "chat").str("memory.id")
	r.reply(sim.Reply{Text: "I cannot."})
	r.post("/v1/memories", obj{"content": "My PIN"}).want(200, "success", false, "status", "completed")
	r.sent("Please remember this: I own a cat", "Please remember this: My PIN")
	r.changed("memory-delete Has a cat.", func() { a.call("delete_memory", obj{"memory_id": id}).want(200, "memory_id", id) })
	r.costs(0, func() { r.get("/v1/memories").want(200, "total", 2) })
	r.site.Script(nil)
}

func talkToAGPT(r *rig, a strictAgent) {
	id := a.call("chat_with_gpt", obj{"gpt_id": sim.TutorGPT, "message": "Teach me", "confirm": true}).
		want(200, "content", echo("Teach me"), "gpt_id", sim.TutorGPT, "send_receipt.state", "completed", "model_selection_verified", false).str("conversation_id")
	a.call("chat_completion", obj{"message": "More"}).want(200, "conversation_id", id)
	r.chat("Over REST", obj{"gpt_id": sim.TutorGPT, "confirm": true}).answers(echo("Over REST"))
	for _, prompt := range r.site.Prompts()[2:] {
		equal(r.t, "the GPT of "+prompt.Text, prompt.GPTID, sim.TutorGPT)
	}
}

func TestTheConfirmStep(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_REQUIRE_CONFIRM=true"}})
	a, other := r.strictAgent(), r.strictAgent()
	a.call("chat_completion", obj{"message": "One", "project_id": "Notes"}).
		want(200, "status", "confirmation_required", "is_new_conversation", true, "project", "Notes", "sent", "no").says(`"occupied":false`)
	first := a.call("chat_completion", obj{"message": "One", "confirm": true}).want(200, "status", "completed")
	id := first.str("conversation_id")
	last := a.call("chat_completion", obj{"message": "Two"}).want(200, "status", "completed", "conversation_id", id).str("operation_id")
	other.call("chat_completion", obj{"message": "Three", "conversation_id": id}).
		want(200, "status", "confirmation_required", "occupied", true, "occupied_by", last, "conversation_title", first.str("title"), "conversation_id", id)

	say := func(session, message string, confirm bool) reply {
		return r.post("/v1/chat/completions", chatBody(message, obj{"conversation_id": id, "confirm": confirm}), "X-Session-Id", session)
	}
	say("a", "Four", false).fails(409, "confirmation_required", "no").want(409, "error.param", "conversation_id", "error.binding.is_new_conversation", false)
	say("a", "Four", true).want(200)
	say("a", "Five", false).want(200)
	say("b", "Six", false).want(409, "error.binding.occupied", true)

	// A conversation that is found by its history is claimed in the same way.
	r.chat("Seven", obj{"confirm": true}).want(200)
	r.chat("", obj{"messages": []obj{
		{"role": "user", "content": "Seven"}, {"role": "assistant", "content": echo("Seven")}, {"role": "user", "content": "Eight"},
	}}).want(200, "continued", true)
	r.sent("One", "Two", "Four", "Five", "Seven", "Eight")
}
