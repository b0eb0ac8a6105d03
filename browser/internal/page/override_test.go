package page_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"chatgpt-web2api/browser/internal/page"
)

const (
	renamedSend = `<form data-chatgpt-composer>` + editor + `<button type="button" class="go"></button></form><div role="dialog">Zu häufige Anfragen</div>`
	mend        = `{"layouts": [{"name": "C", "send": "button.go"}], "labels": {"rateLimit": ["Zu häufige Anfragen"]}}`
)

var (
	mended   = conclusions{layout: "C", editors: 1, send: true, obstacles: "rateLimit"}
	unmended = conclusions{layout: "C", editors: 1, obstacles: "otherDialog"}
)

func overridden(t *testing.T, content string) *page.Kit {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, page.OverrideName), []byte(content), 0o600))
	return loadKit(t, dir)
}

func TestAnOverrideAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(mend)
	check(t, err)
	for name, content := range map[string]string{
		"plain": mend, "UTF-16": utf16, "a mark and CRLF": "\ufeff" + strings.ReplaceAll(mend, ", ", ",\r\n"),
		"comments":       "// mine\n" + strings.Replace(mend, `"name"`, `/* C */ "_why": "renamed", "name"`, 1),
		"a last comma":   strings.Replace(mend, "]}}", ",],},}", 1),
		"a pasted label": strings.Replace(mend, "Zu häufige ", "Zu\u00a0ha\u0308ufige  ", 1),
		"one label":      strings.Replace(mend, `["Zu häufige Anfragen"]`, `"Zu häufige Anfragen"`, 1),
		"a whole copy":   strings.NewReplacer(`"send": "button[type='submit']"`, `"send": "button.go"`, "Too many requests", "Zu häufige Anfragen").Replace(string(page.BuiltIn())),
	} {
		t.Run(name, func(t *testing.T) {
			kit := overridden(t, content)
			equal(t, "the conclusions", showWith(t, kit, renamedSend).concludes(), mended)
			equal(t, "a built-in label", showWith(t, kit, `<div role="dialog">Too many requests</div>`).concludes().obstacles, "rateLimit")
		})
	}
}

func TestANewLayoutStartsFromTheNewest(t *testing.T) {
	kit := overridden(t, `{"layouts": [{"name": "D", "marker": "form.d", "form": "form.d"}]}`)
	equal(t, "the new layout", showWith(t, kit, `<form class="d">`+editor+`</form>`).concludes(), conclusions{layout: "D", editors: 1})
	equal(t, "the old layout", showWith(t, kit, composerC).concludes(), conclusions{layout: "C", editors: 1})
}

func TestABadOverrideIsNamedAndNotUsed(t *testing.T) {
	for _, c := range [][3]string{
		{`"send"`, `"sned"`, `"C.sned" is not a key (did you mean "send"?)`},
		{`"rateLimit"`, `"ratelimit"`, `"labels.ratelimit" is not a key (did you mean "rateLimit"?)`},
		{`button.go`, `button..go`, "C.send is not a valid CSS selector"},
		{`button.go`, `button[type='x'`, "C.send is not a valid CSS selector"},
		{`button.go`, `button[title=“Go”]`, "C.send has a curly quote"},
		{`"button.go"`, `["button.go"]`, "C.send must be a selector"},
		{`"button.go"`, `"button.go", "send": "b"`, `"send" is given twice`},
		{`"C"`, `"c"`, `the layout "c" is not built in`},
		{`"Zu häufige Anfragen"`, `" "`, "labels.rateLimit must be a list of labels"},
		{`"labels"`, "\n'labels'", "line 2: JSON needs straight double quotes"},
	} {
		t.Run(c[2], func(t *testing.T) {
			kit := overridden(t, strings.Replace(mend, c[0], c[1], 1))
			equal(t, "the conclusions", showWith(t, kit, renamedSend).concludes(), unmended)
			if _, problem := kit.Override(); !strings.Contains(fmt.Sprint(problem), c[2]) {
				t.Errorf("the problem is %v", problem)
			}
		})
	}
}

func TestPathPatterns(t *testing.T) {
	for path, want := range map[string]string{
		"/backend-api/conversation/0a1b2c3d-1111-4222-8333-444455556666/stream_status": "/backend-api/conversation/*/stream_status",
		"/backend-api/conversations/search?query=secret":                               "/backend-api/conversations/search",
		"/g/g-tutor-secret/project":                                                    "/g/*/project",
		"/backend-api/files/secret":                                                    "/backend-api/files/*",
		"/a/b/d/e/h/i/j/k/l/secret":                                                    "/*/*/*/*/*/*/*/*",
	} {
		equal(t, path, page.PathPattern(path), want)
	}
}
