package apitest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sim"
)

func withRole(role, message string) string {
	return "[System Instructions]\n" + role + "\n\n[User]\n" + message
}

func (a Agent) finished(operationID string) Reply {
	a.T.Helper()
	return a.Call("web_agent_wait", obj{"operation_ids": []string{operationID}, "timeout_seconds": 3600}).Want(200, "done", true)
}

func TestAnAgentsLife(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.EnableAgents, cfg.MaxAgents, cfg.RequireConfirm = true, 1, true }})
	parent := r.Agent()
	spec := obj{"name": "critic", "role": "Be blunt.", "project_id": sim.NotesProject, "requestKey": "c"}
	id := r.Post("/v1/agents", spec).Want(200, "state", "idle").Str("agentId")
	path := "/v1/agents/" + id
	r.Post("/v1/agents", obj{"name": "other", "requestKey": "c"}).Fails(409, "idempotency_conflict", "no")
	r.Post("/v1/agents", obj{"name": "other"}).Fails(409, "agent_limit", "no")
	r.Post("/v1/agents", obj{"name": " "}).Fails(400, "invalid_request", "no")
	r.Post(path+"/tasks", obj{"message": "x", "request_key": "k"}).Fails(400, "invalid_request", "no").Says("request_key")
	r.Post("/v1/agents/nobody/tasks", obj{"message": "x"}).Fails(404, "not_found", "no")

	// A message that never left does not use up the role, or its key.
	r.browser.prepareError.Store(errcode.PageUnusable.Errorf("the page has no editor"))
	task := parent.Assign(id, "one", "1")
	parent.finished(task).Want(200, "tasks.0.status", "failed", "tasks.0.sent", "no")
	r.browser.prepareError.Store(nil)
	equal(t, "the task tried again", parent.Assign(id, "one", "1"), task)
	conversation := parent.finished(task).Want(200, "tasks.0.status", "completed").Str("tasks.0.conversation_id")
	r.Post(path+"/tasks", obj{"message": "changed", "requestKey": "1"}).Fails(409, "idempotency_conflict", "no")

	hold := sim.NewHold()
	r.Reply(sim.Reply{Chunks: []string{"Half", " and the rest"}, BeforeChunk: hold.At(1)})
	second := r.Post(path+"/tasks", obj{"message": "two"}).Want(200, "status", "queued").Str("operation_id")
	receive(t, "the answer's start", hold.Reached())
	r.Post(path+"/tasks", obj{"message": "two"}).Fails(409, "agent_busy", "no").Says(second)
	r.Post(path+"/close", nil).Fails(409, "agent_busy", "no")
	parent.Call("web_agent_status", nil).Want(200, "ready", true, "agents.0.state", "busy", "agents.0.tasks.0.operation_id", second)
	r.Until(second, "sent", "yes")
	parent.Call("web_agent_cancel", obj{"operation_id": second}).Want(200, "status", "cancelled", "cancel", "stopped")
	parent.Call("web_agent_result", obj{"operation_id": second}).Want(200, "complete", false)
	r.Site.Script(nil)

	closing := obj{"agentId": id, "requestKey": "k"}
	parent.Call("web_agent_close", closing).Want(200, "state", "closed")
	_, freed := r.browser.freed.Load(conversation)
	equal(t, "whether the agent's tab was freed", freed, true)
	r.Post(path+"/tasks", obj{"message": "three"}).Fails(409, "agent_closed", "no")
	equal(t, "a closed agent's repeated task", parent.Assign(id, "one", "1"), task)
	other := parent.Hire(obj{"name": "other"})
	r.Post(path+"/reopen", nil).Fails(409, "agent_limit", "no")
	r.Post("/v1/agents/"+other+"/close", nil).Want(200)

	// The agent keeps its conversation when its turns have been pruned.
	r.core.Config.TurnRetention, r.core.Config.PaceSend = time.Microsecond, time.Hour
	r.restart()
	eventually(t, "the turns are pruned", func() bool { return r.Get("/v1/turns").Count("data") == 0 })
	parent = r.Agent()
	parent.Call("web_agent_reopen", closing).Want(200, "state", "idle", "conversation_id", conversation)
	parent.Call("web_agent_close", closing).Want(200, "state", "idle")
	queued := parent.Assign(id, "withdrawn", "")
	parent.Call("web_agent_status", obj{"agentId": id}).Want(200, "queued", 1, "agents.0.tasks.0.queue_position", 1)
	parent.Call("web_agent_cancel", obj{"operation_id": queued}).Want(200, "cancel", "withdrawn", "sent", "no")
	r.core.Config.PaceSend = 0
	r.restart()
	parent = r.Agent()
	task = parent.Assign(id, "three", "")
	parent.finished(task)
	equal(t, "the answer", parent.AnswerOf(task), echo("three"))
	for _, prompt := range r.Sent(withRole("Be blunt.", "one"), "two", "three") {
		equal(t, "the place", prompt.ProjectID+"/"+prompt.ConversationID, sim.NotesProject+"/"+conversation)
	}
}

func TestAnAgentsChoicesAndFilesReachTheSite(t *testing.T) {
	folder := t.TempDir()
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.EnableAgents, cfg.FileRoots = true, []string{folder} }})
	diff := filepath.Join(folder, "change.txt")
	check(t, os.WriteFile(diff, []byte("+ one line"), 0o600))
	parent := r.Agent()
	parent.Call("web_agent_create", obj{"name": "a", "reasoning_effort": "loud"}).Want(500).Says("reasoning_effort must be")
	id := parent.Hire(obj{"name": "a", "model": "gpt-6-thinking", "reasoning_effort": "high"})
	arguments := obj{"agentId": id, "message": "review", "files": []string{diff}, "requestKey": "k"}
	task := parent.Call("web_agent_send", arguments).Want(200).Str("operation_id")
	parent.finished(task).Want(200, "tasks.0.status", "completed")
	parent.Call("web_agent_send", arguments).Want(200, "operation_id", task)
	check(t, os.WriteFile(diff, []byte("+ another"), 0o600))
	parent.Call("web_agent_send", arguments).Want(500).Says("idempotency_conflict")
	parent.finished(parent.Assign(id, "and now?", "")).Want(200, "tasks.0.status", "completed")
	parent.Call("web_agent_result", obj{"operation_id": task, "offset": 9999}).Want(500).Says("past the answer's")

	for i, prompt := range r.Sent("review", "and now?") {
		equal(t, "the choices", prompt.Model+" "+prompt.Effort, "gpt-6-thinking extended")
		equal(t, "attachments", len(prompt.Attachments), 1-i)
	}
	equal(t, "the file", string(r.Site.Prompts()[0].Attachments[0].Data), "+ one line")
}

func TestAgentsAreOffUnlessAskedFor(t *testing.T) {
	r := newRig(t, setup{})
	agentTools := func() []string {
		return slices.DeleteFunc(r.Agent().ToolNames(), func(name string) bool { return !strings.HasPrefix(name, "web_agent_") })
	}
	equal(t, "the agents' tools", len(agentTools()), 0)
	r.Post("/v1/agents", obj{"name": "a"}).Fails(403, "permission_denied", "no").Says("W2A_ENABLE_AGENTS")
	r.stop()
	r.core.Config.EnableAgents, r.core.Config.ReadOnly = true, true
	r.start()
	equal(t, "the tools when read-only", fmt.Sprint(agentTools()), "[web_agent_cancel web_agent_close web_agent_result web_agent_status web_agent_wait]")
	r.Agent().Call("web_agent_create", obj{"name": "a"}).Want(500).Says("W2A_READ_ONLY")
}
