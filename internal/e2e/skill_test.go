package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"go.yaml.in/yaml/v3"

	"chatgpt-web2api/internal/sim"
)

// replies has the site give these answers in turn, and the last from then on.
func (r *rig) replies(texts ...string) {
	var given atomic.Int32
	r.site.Script(func(sim.Prompt) sim.Reply { return sim.Reply{Text: texts[min(int(given.Add(1)), len(texts))-1]} })
}

func TestTheSkillsModes(t *testing.T) {
	r := newRig(t, setup{env: bothGates})
	walk := func(mode string) (result reply, exported string) {
		path := filepath.Join(t.TempDir(), "chat.md")
		result = r.node("modes.mjs", mode, filepath.Join(binDir, "chatgpt-web2api-mcp"), r.stateDir, path)
		text, _ := os.ReadFile(path) // not every mode exports
		return result, string(text)
	}

	result, exported := walk("D")
	result.want(200, "outcome", "Outline the weekly meeting. | # Glossary | Prefers metric units.")
	reply{t: t, text: exported}.says("2. Blockers")
	equal(t, "mode D's sends and changes", len(r.site.Prompts())+len(r.site.Changes()), 0)

	r.replies("Day three: the forest.", "The stage is done.")
	result, exported = walk("A")
	result.want(200, "outcome", "The stage is done.", "rounds", 2)
	reply{t: t, text: exported}.says("Plan two days", "the forest", "stage is done")

	r.replies("Print: process.platform", "The task is done.")
	result, _ = walk("B")
	result.want(200, "outcome", "The task is done.")

	r.replies("Spaces, always.")
	result, _ = walk("C")
	result.want(200, "outcome", "disagreed", "rounds", 5)

	want := []string{"继续", "继续", "Find my Node's platform.", "Result: ran it\nEvidence: " + runtime.GOOS + "\nBlockers: none", "Tabs or spaces?"}
	for _, round := range "12345" {
		want = append(want, "[PEER R"+string(round)+"]\nTopic: indentation\nPosition: tabs")
	}
	prompts := r.sent(want...)
	for i, first := range []int{0, 0, 2, 2, 4, 4, 4, 4, 4, 4} {
		equal(t, "the conversation of "+prompts[i].Text, prompts[i].ConversationID, prompts[first].ConversationID)
	}
	equal(t, "mode A's conversation", prompts[0].ConversationID, sim.TripChat)
	equal(t, "mode B's project", prompts[2].ProjectID, sim.NotesProject)
}

func TestInstallingTheSkill(t *testing.T) {
	t.Parallel()
	r, dir := &rig{t: t}, t.TempDir()
	path := filepath.Join(dir, "chatgpt-web", "SKILL.md")
	install := func(wantExit int, args ...string) {
		t.Helper()
		_, stderr, exit := r.cli(append([]string{"skill", "install"}, args...)...)
		equal(t, "the exit code after "+stderr, exit, wantExit)
	}
	install(0, dir)
	install(0, filepath.Dir(path))
	check(t, os.WriteFile(path, []byte("my edits"), 0o600))
	install(1, dir)
	equal(t, "an edited skill", string(must(os.ReadFile(path))), "my edits")
	install(0, dir, "--force")
	text := string(must(os.ReadFile(path)))
	equal(t, "the installed skill", text, string(must(os.ReadFile(filepath.Join(repoRoot, "skill", "SKILL.md")))))
	reference := filepath.Join(dir, "chatgpt-web", "references", "errors.md")
	reply{t: t, text: string(must(os.ReadFile(reference)))}.says("rate_limit_exceeded")
	check(t, os.WriteFile(reference, []byte("my edits"), 0o600))
	install(1, dir)

	var head struct{ Name, Description string }
	check(t, yaml.Unmarshal([]byte(strings.Split(text, "---\n")[1]), &head))
	equal(t, "the skill's name", head.Name, "chatgpt-web")
	equal(t, "the description fits the format", head.Description != "" && len([]rune(head.Description)) <= 1024, true)
}
