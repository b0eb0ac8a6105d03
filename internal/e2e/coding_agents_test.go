package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"chatgpt-web2api/internal/apitest"
)

// Each agent reads a file with one tool call, writes another with a second, and answers.
func TestCodingAgents(t *testing.T) {
	bin := os.Getenv("CODING_AGENTS_BIN")
	if bin == "" {
		t.Skip("scripts/test-agents installs the agents and runs this")
	}
	const task = "Copy the word in in.txt to out.txt."
	codex := func(r *rig, model string) []string {
		provider := fmt.Sprintf(`model_providers.web={name="chatgpt-web2api",base_url="%s/v1",wire_api="responses"}`, r.REST)
		return []string{"codex", "exec", "--skip-git-repo-check", "--sandbox", "workspace-write", "-m", model, "-c", "model_provider=web", "-c", provider, task}
	}
	readInShell := apitest.CallBlock("exec_command", `{"cmd": "cat in.txt"}`)
	for name, agent := range map[string]struct {
		command     func(r *rig, folder string) []string
		read, write string
	}{
		"codex": {
			func(r *rig, _ string) []string { return codex(r, "auto") },
			readInShell, apitest.CallBlock("exec_command", `{"cmd": "echo marmalade > out.txt"}`),
		},
		"opencode": {
			func(r *rig, folder string) []string {
				check(r.t, os.WriteFile(filepath.Join(folder, "opencode.json"), must(json.Marshal(obj{"model": "web/auto", "provider": obj{"web": obj{
					"npm": "@ai-sdk/openai-compatible", "options": obj{"baseURL": r.REST + "/v1"}, "models": obj{"auto": obj{}},
				}}})), 0o600))
				return []string{"opencode", "run", task}
			},
			apitest.CallBlock("read", `{"filePath": "in.txt"}`), apitest.CallBlock("write", `{"filePath": "out.txt", "content": "marmalade\n"}`),
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, folder := newRig(t, setup{serial: true}), t.TempDir()
			r.caller().AnswerInOrder("I will read it first.\n\n"+agent.read, agent.write, "The word is copied.")
			check(t, os.WriteFile(filepath.Join(folder, "in.txt"), []byte("marmalade\n"), 0o600))
			args := agent.command(r, folder)
			command := exec.CommandContext(bounded(t), filepath.Join(bin, args[0]), args[1:]...)
			command.Dir, command.Env = folder, []string{
				"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1",
			}
			output, err := command.CombinedOutput()
			t.Logf("%s", output)
			check(t, err)
			equal(t, "whether the agent showed the answer", strings.Contains(string(output), "The word is copied."), true)
			equal(t, "out.txt", string(must(os.ReadFile(filepath.Join(folder, "out.txt")))), "marmalade\n")
			prompts := r.site.Prompts()
			equal(t, "sends", len(prompts), 3)
			t.Logf("the prompts had %d, %d and %d bytes", len(prompts[0].Text), len(prompts[1].Text), len(prompts[2].Text))
			equal(t, "whether the file's text came back", strings.Contains(prompts[1].Text, "marmalade"), true)
			for _, prompt := range prompts[1:] {
				equal(t, "the conversation", prompt.ConversationID, prompts[0].ConversationID)
				equal(t, "whether only a result was typed", strings.HasPrefix(prompt.Text, "[Tool Results]\n") && strings.Count(prompt.Text, "\n") == 1, true)
			}
		})
	}
}
