package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chatgpt-web2api/internal/bridge"
)

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	const module = "chatgpt-web2api/"
	adapters := []string{module + "api", module + "mcp", module + "browser", module + "internal/store", module + "cmd"}
	// net/http is allowed for the names of the site's own methods and statuses.
	transports := []string{"github.com/gin-gonic", "github.com/mark3labs", "github.com/go-rod", "database/sql"}
	forbidden := map[string][]string{
		"api":              adapters,
		"mcp":              adapters,
		"browser":          adapters,
		"internal/store":   adapters,
		"internal/bridge":  slices.Concat(adapters, transports),
		"internal/chatgpt": slices.Concat(transports, []string{module, "os"}),
		"pacing":           slices.Concat(transports, []string{module}),
		// Shared code would let one mistake pass on both sides.
		"internal/sim": {module},
	}
	list := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "./...")
	list.Dir = repoRoot
	within := func(path, root string) bool {
		return path == root || strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/")
	}
	seen := map[string]bool{}
	for line := range strings.Lines(string(must(list.Output()))) {
		fields := strings.Fields(line)
		for owner, roots := range forbidden {
			if !within(fields[0], module+owner) {
				continue
			}
			seen[owner] = true
			for _, imported := range fields[1:] {
				if !within(imported, module+owner) && slices.ContainsFunc(roots, func(root string) bool { return within(imported, root) }) {
					t.Errorf("%s imports %s", fields[0], imported)
				}
			}
		}
	}
	equal(t, "packages checked", len(seen), len(forbidden))
}

func TestEveryErrorCodeIsInTheManual(t *testing.T) {
	manual := string(must(os.ReadFile(filepath.Join(repoRoot, "docs", "troubleshooting.md"))))
	for _, code := range bridge.Codes() {
		if !strings.Contains(manual, "| `"+string(code)+"` |") {
			t.Errorf("docs/troubleshooting.md has no row for %s", code)
		}
	}
}
