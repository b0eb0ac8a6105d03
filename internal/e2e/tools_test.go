package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"chatgpt-web2api/internal/bridge"
)

var update = flag.Bool("update", false, "rewrite the tools' golden files and their reference in docs/mcp.md")

const (
	generatedMark = "<!-- The rest is generated: go test ./internal/e2e -run TestToolsAreAsPublished -update -->\n"
	howToUpdate   = "if the change is meant, run: go test ./internal/e2e -run TestToolsAreAsPublished -update"
)

// The schemas are a promise to clients, so any change to one must show in review.
func TestToolsAreAsPublished(t *testing.T) {
	// The switches go on one at a time, which shows the tools that each brings.
	r := newRig(t, setup{stopped: true, env: []string{"W2A_CDP_PORT=0", "W2A_INBOX_PORT=0"}})
	var tools []obj
	needs := map[string]string{}
	for _, variable := range []string{"", "W2A_ENABLE_WRITE=1", "W2A_ENABLE_DESTRUCTIVE=1", "W2A_ENABLE_AGENTS=1", "W2A_ENABLE_INBOX=1"} {
		if variable != "" {
			r.env = append(r.env, variable)
		}
		r.start()
		listed := r.listedTools(r.MCP)
		if r.Inbox != "" {
			listed = append(listed, r.listedTools(r.Inbox)...)
		}
		for _, tool := range listed {
			if _, known := needs[tool["name"].(string)]; !known {
				needs[tool["name"].(string)], tools = variable, append(tools, tool)
			}
		}
		r.stop()
	}

	dir := filepath.Join(repoRoot, "mcp", "testdata", "tools")
	if *update {
		check(t, os.RemoveAll(dir))
		check(t, os.MkdirAll(dir, 0o755))
	}
	for _, tool := range tools {
		golden(t, filepath.Join(dir, tool["name"].(string)+".json"), append(must(json.MarshalIndent(tool, "", "  ")), '\n'))
		equal(t, "the description of "+tool["name"].(string)+" fits every client", len(tool["description"].(string)) <= 2000, true)
	}
	equal(t, "golden files; "+howToUpdate, len(must(os.ReadDir(dir))), len(tools))
	manual := filepath.Join(repoRoot, "docs", "mcp.md")
	head, _, _ := strings.Cut(string(must(os.ReadFile(manual))), generatedMark)
	golden(t, manual, []byte(head+generatedMark+toolReference(tools, needs)))
	checkNamesInDocuments(t, tools)
}

func golden(t *testing.T, path string, want []byte) {
	t.Helper()
	if *update {
		check(t, os.WriteFile(path, want, 0o644))
	} else if stored, err := os.ReadFile(path); err != nil || !bytes.Equal(stored, want) {
		t.Errorf("%s is out of date; %s", path, howToUpdate)
	}
}

func toolReference(tools []obj, needs map[string]string) string {
	var page strings.Builder
	page.WriteString("\n## Tools\n\n| Tool | Purpose | Effect | Needs |\n| --- | --- | --- | --- |\n")
	for _, tool := range tools {
		name, hints := tool["name"].(string), reply{value: tool["annotations"]}
		effect, variable := "changes", needs[name]
		if hints.is("readOnlyHint") {
			effect = "reads"
		} else if hints.is("destructiveHint") {
			effect = "can replace or delete"
		}
		if variable != "" {
			variable = "`" + variable + "`"
		}
		fmt.Fprintf(&page, "| [`%s`](#%s) | %s | %s | %s |\n", name, name, hints.str("title"), effect, variable)
	}
	for _, tool := range tools {
		fmt.Fprintf(&page, "\n### %s\n\n%s\n", tool["name"], tool["description"])
		arguments := propertiesOf(tool, "inputSchema")
		if len(arguments) > 0 {
			page.WriteString("\n| Argument | Type | Meaning |\n| --- | --- | --- |\n")
		}
		required, _ := reply{value: tool}.at("inputSchema.required").([]any)
		for _, name := range slices.Sorted(maps.Keys(arguments)) {
			argument := reply{value: arguments[name]}
			kind := argument.str("type") + argument.str("type.1")
			if slices.Contains(required, any(name)) {
				kind += ", required"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", name, kind, strings.ReplaceAll(argument.str("description"), "|", `\|`))
		}
		fmt.Fprintf(&page, "\nResult: `%s`.\n", strings.Join(slices.Sorted(maps.Keys(propertiesOf(tool, "outputSchema"))), "`, `"))
	}
	return page.String()
}

func propertiesOf(tool obj, schema string) obj {
	properties, _ := reply{value: tool}.at(schema + ".properties").(obj)
	return properties
}

var (
	writtenCall  = regexp.MustCompile(`\b([a-z]+(?:_[a-z]+)+)\(([^()]*)\)`)
	writtenParam = regexp.MustCompile(`(\w+)=`)
	quotedWord   = regexp.MustCompile("`([a-z][A-Za-z_]*)`")
	plainWord    = regexp.MustCompile(`\w+`)
	// namePattern is a prefix of several tools, or an inbox tool, which takes its name from a setting.
	namePattern = regexp.MustCompile(`^web_agent_$|_event(_status)?$`)
	toolLike    = regexp.MustCompile(`^(get|list|search|export|create|update|rename|archive|delete|chat|wait|cancel|clear|acknowledge|web_agent)_`)
)

// checkNamesInDocuments holds the skill to the words of the schemas and the
// error codes, and the docs to real tools and arguments.
func checkNamesInDocuments(t *testing.T, tools []obj) {
	arguments := map[string]obj{}
	known := map[string]bool{"list_memories": true, "list_project_files": true}
	for _, tool := range tools {
		arguments[tool["name"].(string)] = propertiesOf(tool, "inputSchema")
		for _, word := range plainWord.FindAllString(string(must(json.Marshal(tool))), -1) {
			known[word] = true
		}
	}
	for _, code := range bridge.Codes() {
		known[string(code)] = true
	}
	skill := filepath.Join(repoRoot, "skill", "SKILL.md")
	for _, pattern := range []string{"skill/*.md", "*.md", "docs/*.md", "examples/*.md"} {
		for _, path := range must(filepath.Glob(filepath.Join(repoRoot, pattern))) {
			text := string(must(os.ReadFile(path)))
			for _, call := range writtenCall.FindAllStringSubmatch(text, -1) {
				has, isTool := arguments[call[1]]
				if !isTool && (path == skill || toolLike.MatchString(call[1])) {
					t.Errorf("%s calls %s, which is not a tool", path, call[1])
				}
				for _, param := range writtenParam.FindAllStringSubmatch(call[2], -1) {
					if isTool && has[param[1]] == nil {
						t.Errorf("%s gives %s the argument %s, which it does not have", path, call[1], param[1])
					}
				}
			}
			for _, word := range quotedWord.FindAllStringSubmatch(text, -1) {
				if !known[word[1]] && !namePattern.MatchString(word[1]) && (path == skill || toolLike.MatchString(word[1])) {
					t.Errorf("%s names %s, which no tool has", path, word[1])
				}
			}
		}
	}
}
