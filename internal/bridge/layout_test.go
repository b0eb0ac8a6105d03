package bridge

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "chatgpt-web2api/"

// layers lists the core's packages, lowest first. Each may import only those in earlier rows.
var layers = [][]string{
	{"errcode"},
	{"turn", "cache"},
	{"paging", "site", "files", "history"},
	{"mirrorsync"},
	{"account", "models", "bundle"},
	{"engine"},
	{"view"},
	{"batches"},
	{"agents", "diag"},
	{"bridge"},
}

func forbiddenImports() map[string][]string {
	adapters := []string{module + "api", module + "mcp", module + "browser", module + "internal/store", module + "internal/mirror/mirrordb", module + "cmd"}
	// net/http is allowed for the names of the site's own methods and statuses.
	transports := []string{"github.com/gin-gonic", "github.com/mark3labs", "github.com/go-rod", "database/sql"}
	forbidden := map[string][]string{
		"api":              adapters,
		"mcp":              adapters,
		"browser":          adapters,
		"internal/store":   adapters,
		"internal/chatgpt": slices.Concat(transports, []string{module, "os"}),
		"pacing":           slices.Concat(transports, []string{module}),
		// Shared code would let one mistake pass on both sides.
		"internal/sim": {module},
	}
	for row, names := range layers {
		roots := slices.Concat(adapters, transports)
		for _, name := range slices.Concat(layers[row:]...) {
			roots = append(roots, module+"internal/"+name)
		}
		for _, name := range names {
			forbidden["internal/"+name] = slices.Clone(roots)
		}
	}
	// A service takes its own few options, not every setting.
	for _, name := range []string{"site", "files", "history", "mirrorsync", "account", "models", "engine", "batches", "agents"} {
		forbidden["internal/"+name] = append(forbidden["internal/"+name], module+"internal/config")
	}
	forbidden["internal/turn"] = append(forbidden["internal/turn"], "os", "net")
	return forbidden
}

func TestImportsRunOneWay(t *testing.T) {
	list := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", module+"...")
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	within := func(path, root string) bool {
		return path == root || strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/")
	}
	forbidden, seen := forbiddenImports(), map[string]bool{}
	for line := range strings.Lines(string(output)) {
		fields := strings.Fields(line)
		for owner, roots := range forbidden {
			// enginetest wires up the whole core, for tests.
			if !within(fields[0], module+owner) || fields[0] == module+"internal/engine/enginetest" {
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
	if len(seen) != len(forbidden) {
		t.Errorf("%d of %d packages were checked", len(seen), len(forbidden))
	}
}
