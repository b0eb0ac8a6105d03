package e2e

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
)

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
		agents = append(agents, parent.Hire(obj{"name": name, "role": "You are " + name, "requestKey": name}))
	}
	for i, name := range names {
		tasks = append(tasks, parent.Assign(agents[i], "Review for "+name, "round 1"))
	}
	// All three are in the middle of their answers at once.
	for _, name := range names {
		receive(t, name+"'s answer to begin", holds[name].Reached())
	}
	parent.call("web_agent_result", obj{"operation_id": tasks[0]}).want(200, "complete", false, "content", "")
	parent.call("web_agent_wait", obj{"operation_ids": tasks, "timeout_seconds": 0.01}).want(200, "done", false)
	_, _, exitCode := r.cli("wait", "--timeout", "0.01", tasks[0])
	equal(t, "the exit code of a wait that times out", exitCode, 3)
	r.shell("wait", "no-such-turn").want(4).says("no turn")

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
	equal(t, "the agent of a repeated create", relay.Hire(obj{"name": "ash", "role": "You are ash", "requestKey": "ash"}), agents[0])
	equal(t, "the task of a repeated send", relay.Assign(agents[0], "Review for ash", "round 1"), tasks[0])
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
		equal(t, name+"'s answer", relay.AnswerOf(tasks[i]), strings.Join(answerTo(name), ""))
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

	r.site.Set(func(f *sim.Faults) { f.Misdirect.Prefix = "stray " })
	r.shell("wait", relay.Assign(agents[0], "Again for ash", "round 2")).want(1).says("sent: no")
	conversation := r.get("/v1/agents/" + agents[1]).str("agents.0.conversation_id")
	r.tabOf(conversation)
	relay.call("web_agent_close", obj{"agentId": agents[1]}).want(200, "state", "closed")
	eventually(t, "the agent's tab is gone", func() bool { return len(r.tabs("c/"+conversation)) == 0 })
}
