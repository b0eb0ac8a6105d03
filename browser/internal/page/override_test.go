package page_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"chatgpt-web2api/browser/internal/page"
)

const (
	renamedSend = `<form data-chatgpt-composer>` + editor + `<button type="button" class="go"></button></form><div role="dialog">Zu häufige Anfragen</div>`
	fix         = `{"layouts": [{"name": "C", "send": "button.go"}], "labels": {"rateLimit": ["Zu häufige Anfragen"]}}`
)

var (
	fixed   = conclusions{layout: "C", editors: 1, send: true, obstacles: "rateLimit"}
	unfixed = conclusions{layout: "C", editors: 1, obstacles: "otherDialog"}
)

func overridden(t *testing.T, content string) *page.Kit {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, page.OverrideName), []byte(content), 0o600))
	return loadKit(t, dir)
}

func TestAnOverrideAsUsersSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(fix)
	check(t, err)
	for name, content := range map[string]string{
		"plain": fix, "UTF-16": utf16, "a mark and CRLF": "\ufeff" + strings.ReplaceAll(fix, ", ", ",\r\n"),
		"comments":       "// mine\n" + strings.Replace(fix, `"name"`, `/* C */ "_why": "renamed", "name"`, 1),
		"a last comma":   strings.Replace(fix, "]}}", ",],},}", 1),
		"a pasted label": strings.Replace(fix, "Zu häufige ", "Zu\u00a0ha\u0308ufige  ", 1),
		"one label":      strings.Replace(fix, `["Zu häufige Anfragen"]`, `"Zu häufige Anfragen"`, 1),
		"a whole copy":   strings.NewReplacer(`"send": "button[type='submit']"`, `"send": "button.go"`, "Too many requests", "Zu häufige Anfragen").Replace(string(page.BuiltIn())),
	} {
		t.Run(name, func(t *testing.T) {
			kit := overridden(t, content)
			equal(t, "the conclusions", showWith(t, kit, renamedSend).concludes(), fixed)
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
		{`"button.go"`, `["button.go", 7]`, "C.send must be a selector"},
		{`"labels"`, `"waits": {"send": "30"}, "labels"`, "waits.send must be a number of seconds"},
		{`"labels"`, `"waits": {"menu": 0}, "labels"`, "waits.menu must be a number of seconds"},
		{`"labels"`, `"paths": {"backend": "//elsewhere.test"}, "labels"`, "paths.backend must be a path"},
		{`"labels"`, `"paths": {"session": "https://elsewhere.test/session"}, "labels"`, "paths.session must be a path"},
		{`"labels"`, `"paths": {"send": "/backend-api/*"}, "labels"`, "paths.send must be a path"},
		{`"labels"`, `"paths": {"moved": [{"from": "/models", "to": "/../x"}]}, "labels"`, "paths.moved must be a path"},
		{`"labels"`, `"paths": {"moved": {"/models": "/x"}}, "labels"`, "paths.moved must be a list"},
		{`"button.go"`, `"button.go", "send": "b"`, `"send" is given twice`},
		{`"C"`, `"c"`, `the layout "c" is not built in`},
		{`"Zu häufige Anfragen"`, `" "`, "labels.rateLimit must be a list of labels"},
		{`"labels"`, "\n'labels'", "line 2: JSON needs straight double quotes"},
	} {
		t.Run(c[2], func(t *testing.T) {
			kit := overridden(t, strings.Replace(fix, c[0], c[1], 1))
			equal(t, "the conclusions", showWith(t, kit, renamedSend).concludes(), unfixed)
			if _, problem := kit.Override(); !strings.Contains(fmt.Sprint(problem), c[2]) {
				t.Errorf("the problem is %v", problem)
			}
		})
	}
}

func TestAnOverrideThatMatchesNothingHidesNoBuiltInSelector(t *testing.T) {
	kit := overridden(t, `{
		"layouts": [{"name": "C", "marker": "#gone", "form": "#gone", "editor": "#gone", "send": ["#gone", "button.go"]}],
		"dialog": "#gone", "standIn": ["#gone", "input.soon"], "picker": {"trigger": "#gone"}}`)
	d := showWith(t, kit, strings.Replace(renamedSend, "</form>", `<button data-codex-intelligence-trigger>x</button></form><input class="soon">`, 1))
	equal(t, "the conclusions", d.concludes(), conclusions{layout: "C", editors: 1, send: true, obstacles: "otherDialog"})
	equal(t, "the picker and the stand-in", [2]bool{d.snapshot().Controls.Picker.Trigger.Ready, d.snapshot().StandIn}, [2]bool{true, true})
}

func TestPathsAndWaitsCanBeOverridden(t *testing.T) {
	kit := overridden(t, `{"waits": {"send": 45.5}, "paths": {"backend": "/api/v3/", "send": "/api/v3/turns", "moved": [{"from": "/conversation", "to": "/chat"}]}}`)
	showWith(t, kit, composerC)
	const site, id = "https://site.test", "0a1b2c3d-1111-4222-8333-444455556666"
	data := kit.Data()
	equal(t, "the waits", [2]page.Wait{data.Waits.Send, data.Waits.Menu}, [2]page.Wait{45.5, 3})
	equal(t, "a moved read", data.Paths.OfBackend("/conversation/"+id+"?x=/y"), "/api/v3/chat/"+id+"?x=/y")
	equal(t, "a read whose name only begins alike", data.Paths.OfBackend("/conversations?limit=1"), "/api/v3/conversations?limit=1")
	for path, want := range map[string]page.Call{
		"/api/v3/turns?a=1": page.SendCall, "/backend-api/f/conversation": page.SendCall, "/backend-alt/f/conversation": page.SendCall,
		"/api/v3/turns/prepare": page.PrepareCall, "/api/v3/chat/" + id: page.ConversationCall, "/api/v3/turns/x": page.OtherCall,
	} {
		equal(t, path, data.Paths.Classify(site, site+path), want)
		equal(t, "whether the gate always holds "+path, slices.Contains(data.Paths.Gated(), strings.TrimSuffix(path, "?a=1")), want == page.SendCall)
	}
	equal(t, "another site's request", data.Paths.Classify(site, site+".elsewhere.test/api/v3/turns"), page.OtherCall)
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

// For "a ~ b", the browser walks back through every earlier sibling of each element. A long prompt has thousands of lines.
func TestNoBuiltInSelectorSearchesEarlierSiblings(t *testing.T) {
	selectors, err := os.ReadFile("selectors.json")
	check(t, err)
	for line := range strings.Lines(string(selectors)) {
		if strings.Contains(strings.ReplaceAll(line, "~=", ""), "~") {
			t.Errorf("use :has(> a) > b in place of a ~ b: %s", line)
		}
	}
}
