package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
)

var bothGates = []string{"W2A_ENABLE_WRITE=1", "W2A_ENABLE_DESTRUCTIVE=1"}

func always(status int, body string) func(*http.Request) *sim.Refusal {
	return func(*http.Request) *sim.Refusal { return &sim.Refusal{Status: status, Body: body} }
}

var initializeRequest = obj{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": obj{
	"protocolVersion": "2025-06-18", "capabilities": obj{}, "clientInfo": obj{"name": "test", "version": "1"},
}}

// internal/apitest has the rules for reads and changes. This test shows that each kind of request gets through the page.
func TestReadsAndChangesGoThroughThePage(t *testing.T) {
	r := newRig(t, setup{env: bothGates, faults: func(f *sim.Faults) { f.ClashingGlobals, f.Workspace = true, true }})
	long := r.site.AddConversation(sim.Conversation{Title: "Long", Messages: slices.Repeat([]sim.Message{{Text: "消息"}}, 5000)})
	r.get("/v1/conversations/"+long).want(200, "total", 5000, "messages.0.content", "消息")
	r.site.AddProject(sim.Project{Name: "Files", Files: []sim.File{{Name: "scan.pdf", MIME: "application/pdf", Data: []byte("%PDF\x00\xff")}}})
	equal(t, "a binary file", r.get("/v1/projects/Files/files/scan.pdf").want(200).text, "%PDF\x00\xff")

	r.do(http.MethodPatch, "/v1/conversations/"+sim.TeaChat, obj{"title": `茶 "2"`}).want(200)
	r.get("/v1/conversations/"+sim.TeaChat).want(200, "title", `茶 "2"`)
	r.do(http.MethodDelete, "/v1/projects/"+sim.NotesProject, nil).want(200)
	equal(t, "changes", len(r.site.Changes()), 2)

	id := r.chat("Teach me", obj{"gpt_id": sim.TutorGPT}).answers(echo("Teach me")).str("conversation_id")
	// The cached conversation must not hide what the user said on another device.
	must(r.site.AddMessages(id, "", sim.Message{Text: "From the phone"}, sim.Message{Text: "Seen"}))
	r.chat("More", obj{"conversation_id": id}).want(200)
	eventually(t, "the chat is read as the site has it", func() bool {
		saved, _ := r.site.Conversation(id)
		return r.get("/v1/conversations/"+id).count("messages") == len(saved.Messages)
	})
	for _, prompt := range r.sent("Teach me", "More") {
		equal(t, "the GPT of "+prompt.Text, prompt.GPTID, sim.TutorGPT)
	}

	r.intercept("/memories", func(*http.Request) *sim.Refusal { return sim.TooManyRequests(time.Hour) })
	retryAfter(t, r.get("/v1/memories").fails(429, "rate_limit_exceeded", "no"), 3500, 3600)
}
