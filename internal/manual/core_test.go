package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

func page(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryErrorCodeIsInTheManual(t *testing.T) {
	manual := page(t, "troubleshooting.md")
	for _, code := range errcode.All() {
		if !strings.Contains(manual, "| `"+string(code)+"` |") {
			t.Errorf("docs/troubleshooting.md has no row for %s", code)
		}
	}
}

func TestThePackageTableListsEveryInternalPackageAndNoOther(t *testing.T) {
	_, table, _ := strings.Cut(page(t, "architecture.md"), "The rest are in `internal/`:")
	table, _, _ = strings.Cut(table, "\n## ")
	var listed, present []string
	for _, cell := range regexp.MustCompile(`(?m)^\|[^|]*`).FindAllString(table, -1) {
		for _, name := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(cell, -1) {
			listed = append(listed, name[1])
		}
	}
	folders, err := os.ReadDir("..")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		present = append(present, folder.Name())
	}
	if slices.Sort(listed); !slices.Equal(listed, present) {
		t.Errorf("docs/architecture.md lists\n%q\nbut internal has\n%q", listed, present)
	}
}

func TestTheStatusDiagramShowsEveryLegalChangeAndNoOther(t *testing.T) {
	_, diagram, _ := strings.Cut(page(t, "architecture.md"), "stateDiagram-v2")
	diagram, _, _ = strings.Cut(diagram, "```")
	drawn := regexp.MustCompile(`\w+ --> \w+`).FindAllString(diagram, -1)
	var legal []string
	for from, targets := range turn.Changes {
		for _, to := range targets {
			legal = append(legal, string(from)+" --> "+string(to))
		}
	}
	slices.Sort(drawn)
	slices.Sort(legal)
	if !slices.Equal(drawn, legal) {
		t.Errorf("docs/architecture.md shows\n%q\nbut turn.Changes has\n%q", drawn, legal)
	}
}
