package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func TestExamples(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_API_KEYS=YOUR_KEY", "W2A_ALLOWED_HOSTS=desktop.example"}})
	r.key = "YOUR_KEY"
	goRun := []string{"go", "run"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		// The SDK is compiled that way already.
		goRun = append(goRun, "-race")
	}
	for file, runner := range map[string][]string{"curl.sh": {"bash"}, "chat.mjs": {"node"}, "chat.py": {"python3"}, "chat.go": goRun} {
		t.Run(file, func(t *testing.T) {
			if file == "chat.py" && os.Getenv("CI") == "" && exec.Command("python3", "-c", "import openai").Run() != nil {
				t.Skip("python3 with the openai package is missing; scripts/test installs it")
			}
			before := len(r.site.Prompts())
			command := exec.CommandContext(t.Context(), runner[0], append(runner[1:], filepath.Join("examples", file))...)
			command.Dir, command.Env = repoRoot, append(os.Environ(), "OPENAI_BASE_URL="+r.REST+"/v1", "OPENAI_API_KEY="+r.key)
			output, err := command.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			reply{t: t, text: string(output)}.says(echo("Name a colour."), echo("Name another."))
			prompts := r.site.Prompts()[before:]
			equal(t, "the prompts", len(prompts), 2)
			equal(t, "the second turn's conversation", prompts[1].ConversationID, prompts[0].ConversationID)
		})
	}

	for _, path := range must(filepath.Glob(filepath.Join(repoRoot, "examples", "mcp", "*"))) {
		var settings struct {
			Servers map[string]struct {
				Command, URL string
				Headers      map[string]string
			} `json:"mcpServers" toml:"mcp_servers"`
		}
		decode := json.Unmarshal
		if filepath.Ext(path) == ".toml" {
			decode = toml.Unmarshal
		}
		check(t, decode(must(os.ReadFile(path)), &settings))
		server := settings.Servers["chatgpt-web"]
		if server.Command != "" {
			r.stdioAgent(server.Command).call("list_gpts", nil).want(200)
			continue
		}
		// The request goes to the rig, under the host name that the file gives.
		host, route, _ := strings.Cut(strings.TrimPrefix(server.URL, "http://"), ":8090")
		headers := []string{"Host", host}
		for name, value := range server.Headers {
			headers = append(headers, name, value)
		}
		r.post(strings.TrimSuffix(r.MCP, "/mcp")+route, initializeRequest, headers...).want(200, "result.serverInfo.name", "chatgpt-web2api")
	}
}
