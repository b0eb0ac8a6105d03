package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
)

func (a agent) hire(spec obj) string {
	a.t.Helper()
	return a.call("web_agent_create", spec).want(200).str("agentId")
}

func (a agent) assign(agentID, message, key string) string {
	a.t.Helper()
	return a.call("web_agent_send", obj{"agentId": agentID, "message": message, "requestKey": key}).want(200).str("operation_id")
}

func (a agent) finished(operationID string) reply {
	a.t.Helper()
	return a.call("web_agent_wait", obj{"operation_ids": []string{operationID}, "timeout_seconds": 3600}).want(200, "done", true)
}

// answerOf reads every page of a task's answer.
func (a agent) answerOf(operationID string) (answer string) {
	a.t.Helper()
	for more := true; more; {
		page := a.call("web_agent_result", obj{"operation_id": operationID, "offset": len(answer)}).want(200, "complete", true)
		if len(page.text) > 12_000 || page.str("content") == "" {
			a.t.Fatalf("a page has %d bytes, %d of them content", len(page.text), len(page.str("content")))
		}
		answer, more = answer+page.says(page.str("content")).str("content"), page.is("has_more")
	}
	return answer
}

func withRole(role, message string) string {
	return "[System Instructions]\n" + role + "\n\n[User]\n" + message
}

func TestThreeAgentsOverlapAtThePaceThroughAKill(t *testing.T) {
	const pace = time.Second
	r := newRig(t, setup{env: []string{"W2A_ENABLE_AGENTS=1", fmt.Sprint("W2A_PACE_SEND_S=", pace.Seconds())}})
	names := []string{"ash", "birch", "cedar"}
	answerTo := func(name string) []string {
		return []string{name + " begins. ", strings.Repeat(name+" 继续 🎉 \"quoted\"\n", 900) + "End."}
	}
	holds := map[string]*sim.Hold{"ash": sim.NewHold(), "birch": sim.NewHold(), "cedar": sim.NewHold()}
	r.site.Script(func(p sim.Prompt) sim.Reply {
		name := p.Text[strings.LastIndex(p.Text, " ")+1:]
		return sim.Reply{Chunks: answerTo(name), BeforeChunk: holds[name].At(1)}
	})

	parent := r.agent()
	var agents, tasks []string
	for _, name := range names {
		agents = append(agents, parent.hire(obj{"name": name, "role": "You are " + name, "requestKey": name}))
	}
	for i, name := range names {
		tasks = append(tasks, parent.assign(agents[i], "Review for "+name, "round 1"))
	}
	// All three are in the middle of their answers at once.
	for _, name := range names {
		receive(t, name+"'s answer to begin", holds[name].Reached())
	}
	parent.call("web_agent_result", obj{"operation_id": tasks[0]}).want(200, "complete", false, "content", "")
	parent.call("web_agent_wait", obj{"operation_ids": tasks, "timeout_seconds": 0.01}).want(200, "done", false)
	_, _, exitCode := r.cli("wait", "--timeout", "0.01", tasks[0])
	equal(t, "the exit code of a wait that times out", exitCode, 3)

	var printed bytes.Buffer
	shell, exited := r.command("chatgpt-web2api", append([]string{"wait"}, tasks...)...), make(chan error, 1)
	waiting := &syncBuffer{}
	shell.Stdout, shell.Stderr = &printed, waiting
	check(t, shell.Start())
	defer func() { _ = shell.Process.Kill() }() // it has ended, unless the test failed
	go func() { exited <- shell.Wait() }()
	eventually(t, "the shell waits", func() bool { return strings.Contains(waiting.String(), "waiting") })

	r.kill()
	holds["birch"].Release()
	r.start()
	relay := r.agent()
	equal(t, "the agent of a repeated create", relay.hire(obj{"name": "ash", "role": "You are ash", "requestKey": "ash"}), agents[0])
	equal(t, "the task of a repeated send", relay.assign(agents[0], "Review for ash", "round 1"), tasks[0])
	first := relay.call("web_agent_wait", obj{"operation_ids": tasks}).want(200, "done", true, "tasks.1.status", "completed", "tasks.1.agentId", agents[1])
	equal(t, "whether a wait shows an answer", strings.Contains(first.text, "begins"), false)
	r.get("/v1/wait?all=true&operation_ids="+strings.Join(tasks, ",")).want(200, "done", false)
	holds["ash"].Release()
	holds["cedar"].Release()
	check(t, receive(t, "the shell's wait", exited))
	equal(t, "what the shell printed", printed.String(), strings.Join(tasks, " completed\n")+" completed\n")

	prompts := r.site.Prompts()
	equal(t, "prompts that the site got", len(prompts), 3)
	for i, name := range names {
		equal(t, name+"'s answer", relay.answerOf(tasks[i]), strings.Join(answerTo(name), ""))
		own := slices.IndexFunc(prompts, func(p sim.Prompt) bool { return p.Text == withRole("You are "+name, "Review for "+name) })
		r.get("/v1/agents/"+agents[i]).want(200, "agents.0.state", "idle", "agents.0.conversation_id", prompts[own].ConversationID)
	}
	// The daemon's own times: a busy browser can delay one arrival more than the next.
	var clicks []time.Time
	for _, task := range tasks {
		clicks = append(clicks, must(time.Parse(time.RFC3339Nano, r.get("/v1/turns/"+task).str("times.sending"))))
	}
	slices.SortFunc(clicks, time.Time.Compare)
	if gap := min(clicks[1].Sub(clicks[0]), clicks[2].Sub(clicks[1])); gap < pace {
		t.Errorf("two sends were %s apart", gap)
	}
}

func TestAnAgentsLife(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_ENABLE_AGENTS=1", "W2A_MAX_AGENTS=1", "W2A_REQUIRE_CONFIRM=1"}})
	parent := r.agent()
	spec := obj{"name": "critic", "role": "Be blunt.", "project_id": sim.NotesProject, "requestKey": "c"}
	id := r.post("/v1/agents", spec).want(200, "state", "idle").str("agentId")
	path := "/v1/agents/" + id
	r.post("/v1/agents", obj{"name": "other", "requestKey": "c"}).fails(409, "idempotency_conflict", "no")
	r.post("/v1/agents", obj{"name": "other"}).fails(409, "agent_limit", "no")
	r.post("/v1/agents", obj{"name": " "}).fails(400, "invalid_request", "no")
	r.post(path+"/tasks", obj{"message": "x", "request_key": "k"}).fails(400, "invalid_request", "no").says("request_key")
	r.post("/v1/agents/nobody/tasks", obj{"message": "x"}).fails(404, "not_found", "no")

	// A message that never left does not use up the role, or its key.
	r.site.Set(func(f *sim.Faults) { f.Misdirect.Prefix = "stray " })
	task := parent.assign(id, "one", "1")
	parent.finished(task).want(200, "tasks.0.status", "failed", "tasks.0.sent", "no")
	_, stderr, exitCode := r.cli("wait", task)
	if exitCode != 1 || !strings.Contains(stderr, "sent: no") {
		t.Fatalf("wait exited with %d: %s", exitCode, stderr)
	}
	r.site.Set(func(f *sim.Faults) { f.Misdirect = sim.Misdirect{} })
	equal(t, "the task tried again", parent.assign(id, "one", "1"), task)
	conversation := parent.finished(task).want(200, "tasks.0.status", "completed").str("tasks.0.conversation_id")
	r.post(path+"/tasks", obj{"message": "changed", "requestKey": "1"}).fails(409, "idempotency_conflict", "no")

	hold := sim.NewHold()
	r.reply(sim.Reply{Chunks: []string{"Half", " and the rest"}, BeforeChunk: hold.At(1)})
	second := r.post(path+"/tasks", obj{"message": "two"}).want(200, "status", "queued").str("operation_id")
	receive(t, "the answer's start", hold.Reached())
	r.post(path+"/tasks", obj{"message": "two"}).fails(409, "agent_busy", "no").says(second)
	r.post(path+"/close", nil).fails(409, "agent_busy", "no")
	parent.call("web_agent_status", nil).want(200, "ready", true, "agents.0.state", "busy", "agents.0.tasks.0.operation_id", second)
	r.until(second, "sent", "yes")
	parent.call("web_agent_cancel", obj{"operation_id": second}).want(200, "status", "cancelled", "cancel", "stopped")
	parent.call("web_agent_result", obj{"operation_id": second}).want(200, "complete", false)
	r.site.Script(nil)

	r.tabOf(conversation)
	closing := obj{"agentId": id, "requestKey": "k"}
	parent.call("web_agent_close", closing).want(200, "state", "closed")
	eventually(t, "the agent's tab is gone", func() bool {
		return !strings.Contains(string(must(json.Marshal(r.tabs("")))), conversation)
	})
	r.post(path+"/tasks", obj{"message": "three"}).fails(409, "agent_closed", "no")
	equal(t, "a closed agent's repeated task", parent.assign(id, "one", "1"), task)
	other := parent.hire(obj{"name": "other"})
	r.post(path+"/reopen", nil).fails(409, "agent_limit", "no")
	r.post("/v1/agents/"+other+"/close", nil).want(200)

	// The agent keeps its conversation when its turns have been pruned.
	r.env = append(r.env, "W2A_TURN_RETENTION_DAYS=0.000000001", "W2A_PACE_SEND_S=3600")
	r.restart()
	eventually(t, "the turns are pruned", func() bool { return r.get("/v1/turns").count("data") == 0 })
	parent = r.agent()
	parent.call("web_agent_reopen", closing).want(200, "state", "idle", "conversation_id", conversation)
	parent.call("web_agent_close", closing).want(200, "state", "idle")
	queued := parent.assign(id, "withdrawn", "")
	parent.call("web_agent_status", obj{"agentId": id}).want(200, "queued", 1, "agents.0.tasks.0.queue_position", 1)
	parent.call("web_agent_cancel", obj{"operation_id": queued}).want(200, "cancel", "withdrawn", "sent", "no")
	r.env = append(r.env, "W2A_PACE_SEND_S=0")
	r.restart()
	parent = r.agent()
	task = parent.assign(id, "three", "")
	parent.finished(task)
	equal(t, "the answer", parent.answerOf(task), echo("three"))
	for _, prompt := range r.sent(withRole("Be blunt.", "one"), "two", "three") {
		equal(t, "the place", prompt.ProjectID+"/"+prompt.ConversationID, sim.NotesProject+"/"+conversation)
	}
}

func TestAnAgentsChoicesAndFilesReachTheSite(t *testing.T) {
	folder := t.TempDir()
	r := newRig(t, setup{env: []string{"W2A_ENABLE_AGENTS=1", "W2A_FILE_ROOTS=" + folder}})
	diff := filepath.Join(folder, "change.txt")
	check(t, os.WriteFile(diff, []byte("+ one line"), 0o600))
	parent := r.agent()
	parent.call("web_agent_create", obj{"name": "a", "reasoning_effort": "loud"}).want(500).says("reasoning_effort must be")
	id := parent.hire(obj{"name": "a", "model": "gpt-6-thinking", "reasoning_effort": "high"})
	arguments := obj{"agentId": id, "message": "review", "files": []string{diff}, "requestKey": "k"}
	task := parent.call("web_agent_send", arguments).want(200).str("operation_id")
	parent.finished(task).want(200, "tasks.0.status", "completed")
	parent.call("web_agent_send", arguments).want(200, "operation_id", task)
	check(t, os.WriteFile(diff, []byte("+ another"), 0o600))
	parent.call("web_agent_send", arguments).want(500).says("idempotency_conflict")
	parent.finished(parent.assign(id, "and now?", "")).want(200, "tasks.0.status", "completed")
	parent.call("web_agent_result", obj{"operation_id": task, "offset": 9999}).want(500).says("past the answer's")

	for i, prompt := range r.sent("review", "and now?") {
		equal(t, "the choices", prompt.Model+" "+prompt.Effort, "gpt-6-thinking extended")
		equal(t, "attachments", len(prompt.Attachments), 1-i)
	}
	equal(t, "the file", string(r.site.Prompts()[0].Attachments[0].Data), "+ one line")
}

func TestAgentsAreOffUnlessAskedFor(t *testing.T) {
	r := newRig(t, setup{unready: true})
	agentTools := func() []string {
		return slices.DeleteFunc(r.agent().toolNames(), func(name string) bool { return !strings.HasPrefix(name, "web_agent_") })
	}
	equal(t, "the agents' tools", len(agentTools()), 0)
	r.post("/v1/agents", obj{"name": "a"}).fails(403, "permission_denied", "no").says("W2A_ENABLE_AGENTS")
	_, stderr, exitCode := r.cli("wait", "no-such-turn")
	if exitCode != 4 || !strings.Contains(stderr, "no turn") {
		t.Fatalf("wait exited with %d: %s", exitCode, stderr)
	}
	r.stop()
	r.env = append(r.env, "W2A_ENABLE_AGENTS=1", "W2A_READ_ONLY=1")
	r.start()
	equal(t, "the tools when read-only", fmt.Sprint(agentTools()), "[web_agent_cancel web_agent_close web_agent_result web_agent_status web_agent_wait]")
	r.agent().call("web_agent_create", obj{"name": "a"}).want(500).says("W2A_READ_ONLY")
}
