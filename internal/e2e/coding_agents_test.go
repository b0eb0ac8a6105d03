package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"chatgpt-web2api/internal/apitest"
	"chatgpt-web2api/internal/sim"
)

const codingTask = "Copy the word in in.txt to out.txt."

// workplace is a folder with in.txt, in which a real coding agent uses the daemon as its model.
type workplace struct {
	*rig
	folder string
}

func newWorkplace(t *testing.T, env ...string) workplace {
	if os.Getenv("CODING_AGENTS_BIN") == "" {
		t.Skip("scripts/test-agents installs the agents and runs this")
	}
	w := workplace{newRig(t, setup{serial: true, env: env}), t.TempDir()}
	w.write("in.txt", "marmalade\n")
	return w
}

func (w workplace) write(name, text string) {
	path := filepath.Join(w.folder, name)
	check(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(w.t, os.WriteFile(path, []byte(text), 0o600))
}

func (w workplace) run(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, filepath.Join(os.Getenv("CODING_AGENTS_BIN"), program), args...)
	command.Dir, command.Env = w.folder, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.t.TempDir(), "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1",
	}
	output, err := command.CombinedOutput()
	w.t.Logf("%s", output)
	check(w.t, ctx.Err())
	return string(output), err
}

func (w workplace) codex(model string) (string, error) {
	provider := fmt.Sprintf(`model_providers.web={name="chatgpt-web2api",base_url="%s/v1",wire_api="responses"}`, w.REST)
	return w.run("codex", "exec", "--skip-git-repo-check", "--sandbox", "workspace-write", "-m", model, "-c", "model_provider=web", "-c", provider, codingTask)
}

func (w workplace) opencode() (string, error) {
	w.write("opencode.json", string(must(json.Marshal(obj{"model": "web/auto", "provider": obj{"web": obj{
		"npm": "@ai-sdk/openai-compatible", "options": obj{"baseURL": w.REST + "/v1"}, "models": obj{"auto": obj{}},
	}}}))))
	return w.run("opencode", "run", codingTask)
}

func (w workplace) claudeCode() (string, error) {
	w.write(".claude/settings.local.json", w.shell("setup", "claude-code", "--as-model", "--json").want(0).str("settings"))
	return w.run("claude", "-p", codingTask, "--allowedTools", "Bash,Write")
}

var (
	onlyAResult    = regexp.MustCompile(`^\[Tool Results]\n.*(\n\n\[For This Reply]\nMake one call at most.)?$`)
	opencodeRead   = apitest.CallBlock("read", `{"filePath": "in.txt"}`)
	claudeCodeRead = apitest.CallBlock("Bash", `{"command": "cat in.txt"}`)
)

// Each agent reads a file with one tool call, writes another with a second, and answers.
func TestCodingAgents(t *testing.T) {
	inScript := func(command string) string {
		return apitest.CallBlock("functions.exec", `"text(await tools.exec_command({cmd: '`+command+`'}))"`)
	}
	for name, agent := range map[string]struct {
		run         func(workplace) (string, error)
		read, write string
	}{
		"codex": {
			func(w workplace) (string, error) { return w.codex("auto") },
			apitest.CallBlock("exec_command", `{"cmd": "cat in.txt"}`), apitest.CallBlock("exec_command", `{"cmd": "echo marmalade > out.txt"}`),
		},
		"codex with its own model name": {
			func(w workplace) (string, error) { return w.codex("gpt-6-sol") }, inScript("cat in.txt"), inScript("echo marmalade > out.txt"),
		},
		"opencode":    {workplace.opencode, opencodeRead, apitest.CallBlock("write", `{"filePath": "out.txt", "content": "marmalade\n"}`)},
		"claude code": {workplace.claudeCode, claudeCodeRead, apitest.CallBlock("Write", `{"file_path": "out.txt", "content": "marmalade\n"}`)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t, "W2A_MODEL_ALIASES=gpt-*=auto")
			w.caller().AnswerInOrder("I will read it first.\n\n"+agent.read, agent.write, "The word is copied.")
			output, err := agent.run(w)
			check(t, err)
			equal(t, "whether the agent showed the answer", strings.Contains(output, "The word is copied."), true)
			equal(t, "out.txt", string(must(os.ReadFile(filepath.Join(w.folder, "out.txt")))), "marmalade\n")
			prompts := w.site.Prompts()
			equal(t, "sends", len(prompts), 3)
			t.Logf("the prompts had %d, %d and %d bytes", len(prompts[0].Text), len(prompts[1].Text), len(prompts[2].Text))
			equal(t, "whether the file's text came back", strings.Contains(prompts[1].Text, "marmalade"), true)
			for _, prompt := range prompts[1:] {
				equal(t, "the conversation", prompt.ConversationID, prompts[0].ConversationID)
				equal(t, "whether only a result was typed", onlyAResult.MatchString(prompt.Text), true)
			}
		})
	}
}

func TestCodingAgentSendsOnceWhenItsStreamFails(t *testing.T) {
	for name, chunks := range map[string]int{"before any text": 0, "after some text": 2} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t)
			w.reply(sim.Reply{
				Chunks: []string{"Half of it.\n\n", "More of it.\n\n", "The rest."}, Delay: 300 * time.Millisecond,
				Failure: &sim.Failure{Message: "It broke.", AfterChunks: chunks},
			})
			output, err := w.claudeCode()
			equal(t, "sends", len(w.site.Prompts()), 1)
			equal(t, "whether Claude Code reported the failure", err != nil && strings.Contains(output, "It broke."), true)
		})
	}
}

// The third prompt is too long. With a pace, the refusal comes inside the stream; without one, as its status.
func TestCodingAgentsCompactAfterAnOverflow(t *testing.T) {
	for name, agent := range map[string]struct {
		run        func(workplace) (string, error)
		read, pace string
	}{
		"opencode":           {workplace.opencode, opencodeRead, "0"},
		"opencode, paced":    {workplace.opencode, opencodeRead, "8"},
		"claude code, paced": {workplace.claudeCode, claudeCodeRead, "8"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t, "W2A_PACE_SEND_S="+agent.pace)
			const summary = "The word was read twice."
			var results atomic.Int32
			w.site.Script(func(p sim.Prompt) sim.Reply {
				switch isResult := onlyAResult.MatchString(p.Text); {
				case strings.Contains(p.Text, summary):
					return sim.Reply{Text: "Done after all."}
				case isResult && results.Add(1) > 1:
					return sim.Reply{Refusal: &sim.Refusal{Status: 413, Body: `{"detail":{"code":"message_length_exceeds_limit"}}`}}
				case results.Load() > 1:
					return sim.Reply{Text: summary}
				}
				return sim.Reply{Text: agent.read}
			})
			// opencode exits with 1 after any error, even one that it recovered from.
			output, _ := agent.run(w)
			equal(t, "results that were typed, with the refused one", results.Load(), 2)
			equal(t, "whether the agent went on from its summary", strings.Contains(output, "Done after all."), true)
		})
	}
}
