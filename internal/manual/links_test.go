// Package manual_test checks the Markdown files of the repository.
package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const repoRoot = "../.."

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *````.*?^ *````$|^ *```.*?^ *```$")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\p{L}\p{N}_ -]`)
)

func TestRelativeLinksAndAnchorsResolve(t *testing.T) {
	anchors := map[string][]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*.md", "skill/*.md", "skill/references/*.md"} {
		for _, page := range pages(t, pattern) {
			for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
				if strings.Contains(match[1], "://") {
					continue
				}
				file, anchor, _ := strings.Cut(match[1], "#")
				target := page
				if file != "" {
					target = filepath.Join(filepath.Dir(page), file)
				}
				if _, err := os.Stat(target); err != nil {
					t.Errorf("%s links to %s: %v", page, match[1], err)
					continue
				}
				if anchor == "" {
					continue
				}
				if anchors[target] == nil {
					anchors[target] = anchorsOf(prose(t, target))
				}
				if !slices.Contains(anchors[target], anchor) {
					t.Errorf("%s links to %s, but there is no such heading", page, match[1])
				}
			}
		}
	}
}

func TestReadmeLinksToEveryPage(t *testing.T) {
	readme := prose(t, filepath.Join(repoRoot, "README.md"))
	for _, page := range pages(t, "docs/*.md") {
		if !strings.Contains(readme, "](docs/"+filepath.Base(page)+")") {
			t.Errorf("README.md has no link to %s", page)
		}
	}
}

func pages(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(repoRoot, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no page matches %s (error: %v)", pattern, err)
	}
	return paths
}

// prose returns a page without its code blocks, where a comment can look like a heading.
func prose(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(strings.ReplaceAll(string(text), "\r\n", "\n"), "")
}

// anchorsOf returns the anchors that GitHub would give to the headings.
func anchorsOf(text string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}
