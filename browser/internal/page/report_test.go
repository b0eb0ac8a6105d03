package page_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var reportFile = flag.String("report", "", "the full path of a file from doctor --report, whose outlines are loaded as pages")

// A report comes from a stranger, so only plain tags and attributes are taken from it.
var (
	outlineLine      = regexp.MustCompile(`^( *)<([a-z][a-z0-9-]*)((?: [\w-]+(?:="[\w -]*")?)*)>$`)
	outlineAttribute = regexp.MustCompile(`([\w-]+)(?:="([^"]*)")?`)
	activeElements   = []string{"script", "style", "iframe", "object", "embed", "link", "meta", "base"}
	voidElements     = []string{"input", "br", "img", "hr", "source", "wbr"}
)

// pageOfOutline turns an outline back into markup.
func pageOfOutline(outline []string) (string, error) {
	var markup strings.Builder
	markup.WriteString("<!doctype html><style>[contenteditable]{min-height:1em}</style><main>")
	var open []string
	closeTo := func(depth int) {
		for ; len(open) > depth; open = open[:len(open)-1] {
			if tag := open[len(open)-1]; !slices.Contains(voidElements, tag) {
				markup.WriteString("</" + tag + ">")
			}
		}
	}
	for number, line := range outline {
		parts := outlineLine.FindStringSubmatch(line)
		if parts == nil {
			return "", fmt.Errorf("line %d of the outline is not a plain tag: %.80q", number+1, line)
		}
		closeTo(len(parts[1]))
		tag := parts[2]
		if slices.Contains(activeElements, tag) {
			tag = "template"
		}
		markup.WriteString("<" + tag)
		for _, attribute := range outlineAttribute.FindAllStringSubmatch(parts[3], -1) {
			if !strings.HasPrefix(strings.ToLower(attribute[1]), "on") {
				fmt.Fprintf(&markup, ` %s="%s"`, attribute[1], html.EscapeString(attribute[2]))
			}
		}
		markup.WriteString(">")
		open = append(open, tag)
	}
	closeTo(0)
	return markup.String() + "</main>", nil
}

// TestReport is a maintainer's tool. It fails for an outline in which the selectors do not find the composer.
func TestReport(t *testing.T) {
	if *reportFile == "" {
		t.Skip("give -report FILE")
	}
	content, err := os.ReadFile(*reportFile)
	check(t, err)
	type outlined struct{ Outline []string }
	var report struct {
		Page   outlined
		Traces []outlined
	}
	check(t, json.Unmarshal(content, &report))
	outlines := slices.DeleteFunc(append([]outlined{report.Page}, report.Traces...), func(o outlined) bool { return len(o.Outline) == 0 })
	if len(outlines) == 0 {
		t.Fatal("the report has no outline")
	}
	for number, o := range outlines {
		markup, err := pageOfOutline(o.Outline)
		check(t, err)
		file := fmt.Sprintf("%s-%d.html", strings.TrimSuffix(*reportFile, filepath.Ext(*reportFile)), number+1)
		check(t, os.WriteFile(file, []byte(markup), 0o600))
		got := show(t, markup).concludes()
		t.Logf("%s: %+v", file, got)
		if got.editors != 1 || got.guessed != "" {
			t.Errorf("%s: it has %d editors, and no selector finds: %s", file, got.editors, got.guessed)
		}
	}
}

func TestAnOutlineLoadsAsTheSameComposer(t *testing.T) {
	for _, markup := range []string{
		strings.Replace(composerC, "</form>", `<input type="file"><button type="submit"><svg><path d="M0 0"/></svg></button></form>`, 1),
		`<main><section><input type="file"><div><textarea></textarea></div><div role="button" data-testid="send-now" title="secret"></div></section></main>`,
	} {
		original := show(t, markup)
		want, outline := original.concludes(), original.survey().Outline
		rebuilt, err := pageOfOutline(outline)
		check(t, err)
		loaded := show(t, rebuilt)
		equal(t, "the conclusions", loaded.concludes(), want)
		equal(t, "the editors", want.editors, 1)
		equal(t, "the outline", strings.Join(loaded.survey().Outline, "\n"), strings.Join(outline, "\n"))
	}
}

func TestAnOutlineCannotRunCode(t *testing.T) {
	markup, err := pageOfOutline([]string{`<div onclick="go">`, ` <script src="x">`})
	check(t, err)
	equal(t, "the markup", markup[strings.Index(markup, "<main>"):], `<main><div><template src="x"></template></div></main>`)
	if _, err := pageOfOutline([]string{`<img src="https://elsewhere.test/">`}); err == nil {
		t.Error("an address was accepted")
	}
}
