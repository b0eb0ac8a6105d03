package apitest

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The suite's other scenarios need tools, resources or prompts of its own invention.
func TestMCPConformance(t *testing.T) {
	needsNode(t)
	r := newRig(t, setup{})
	for _, scenario := range []string{
		"server-initialize", "ping", "logging-set-level", "tools-list", "resources-list", "prompts-list", "completion-complete",
		"server-sse-multiple-streams", "dns-rebinding-protection",
	} {
		command := exec.CommandContext(bounded(t), filepath.Join(repoRoot, "node_modules", ".bin", "conformance"), "server", "--url", r.MCP, "--scenario", scenario)
		command.Dir = t.TempDir()
		if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), " 0 failed") {
			t.Errorf("%s: %v\n%s", scenario, err, output)
		}
	}
}
