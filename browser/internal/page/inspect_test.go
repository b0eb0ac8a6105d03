package page_test

import (
	"strings"
	"testing"

	"chatgpt-web2api/browser/internal/page"
)

const (
	editor    = `<div contenteditable="true" role="textbox" class="ProseMirror"></div>`
	composerC = `<form data-chatgpt-composer>` + editor + `</form>`
	// plainForm has none of the site's names, not even the editor's class.
	plainForm = `<form><input type="file"><div contenteditable="true"></div><button type="submit"></button></form>`
	quotes    = "Too many requests. Your session has expired. Suspicious activity detected. Unable to load conversation."
)

func turnC(id, answer string) string {
	return `<div data-turn-key="` + id + `"><div data-content-search-unit-key="0:assistant">` + answer + `</div></div>`
}

func TestWhatIsMadeOfAPage(t *testing.T) {
	ready := conclusions{layout: "C", editors: 1}
	with := func(obstacles string) conclusions { return conclusions{layout: "C", editors: 1, obstacles: obstacles} }
	guessed := conclusions{guessed: "form editor", editors: 1, send: true}
	toggle := func(first, second string) string {
		return `<div role="group"><div><button aria-pressed="true">` + first + `</button><button aria-pressed="false">` + second + `</button></div></div>`
	}
	for name, c := range map[string]struct {
		markup string
		want   conclusions
	}{
		"a rate limit":                  {composerC + `<div role="dialog"><h2>请求过于频繁</h2><button>知道了</button></div>`, with("rateLimit")},
		"a warning in bold":             {composerC + `<div role="dialog"><p><b>Suspicious activity detected</b></p></div>`, with("accountWarning")},
		"a hidden dialog":               {composerC + `<div role="dialog" hidden>Too many requests</div>`, ready},
		"an alert for screen readers":   {composerC + `<div role="alert" class="sr-only">` + quotes + `</div>`, ready},
		"titles in a search dialog":     {composerC + `<div role="dialog"><a href="/c/1">` + quotes + `</a><div role="option">` + quotes + `</div></div>`, with("otherDialog")},
		"a title in a question":         {composerC + `<div role="dialog">This will delete <strong>` + quotes + `</strong>.</div>`, with("otherDialog")},
		"an answer in a sharing dialog": {composerC + `<div role="dialog"><div data-markdown-text-style>` + quotes + `</div></div>`, with("otherDialog")},
		"a draft in a dialog":           {composerC + `<div role="dialog"><textarea>` + quotes + `</textarea><div contenteditable>` + quotes + `</div></div>`, with("otherDialog")},
		"components in an answer":       {composerC + `<div data-dil-message-id><div role="alert">` + quotes + `</div><button>I prefer this option</button></div>`, ready},
		"a title as a button":           {composerC + `<div data-sidebar-chatgpt-conversation-key><button>I prefer this option</button></div>`, ready},
		"the app's error screen":        {`<div><button>Try again</button></div>`, conclusions{obstacles: "loadFailure"}},
		"a sidebar that failed":         {`<nav></nav><div><button>Try again</button></div>`, conclusions{}},
		"a chat that will not load":     {`<main data-app-shell-main-surface><div>Could not load this ChatGPT conversation</div></main>`, conclusions{layout: "C", obstacles: "loadFailure"}},
		"a kept page that quotes that": {
			`<main data-app-shell-main-surface><div data-app-shell-active-page="false">` + quotes + composerC + `</div><a href="/c/1">` + quotes + `</a></main>`,
			conclusions{layout: "C"},
		},
		"an earlier turn's failure": {
			`<main>` + turnC("a", `<aside role="alert">Oops</aside>`) + turnC("b", "") + composerC + `</main>`,
			conclusions{layout: "C", editors: 1, turns: 2, promptID: "b"},
		},
		"a red menu item": {
			`<main><form><div id="prompt-textarea" contenteditable="true"></div></form></main><div role="menuitem" class="text-token-text-error">Delete</div>`,
			conclusions{layout: "B", editors: 1},
		},
		"a challenge":                 {`<title>Just a moment...</title>`, conclusions{obstacles: "challenge"}},
		"a chat with that title":      {`<title>Just a moment</title>` + plainForm, guessed},
		"a stand-in beside its frame": {`<form><textarea id="pending-home-input"></textarea><button type="submit"></button></form><div id="challenge-form"></div>`, conclusions{}},

		"an unknown form":            {plainForm, guessed},
		"beside an edit form":        {`<form><div contenteditable="true">old</div><button type="submit">Send</button></form>` + plainForm, guessed},
		"beside a kept page":         {`<div style="visibility:hidden">` + plainForm + `</div>` + plainForm, guessed},
		"an editor outside any form": {`<div contenteditable="true">Dear reader</div>`, conclusions{}},
		"a code block in a form":     {`<form><div contenteditable="true" data-language="go">x</div><button type="submit"></button></form>`, conclusions{}},
		"a form in a dialog":         {`<div role="dialog">` + plainForm + `</div>`, conclusions{obstacles: "otherDialog"}},
		"two equal forms":            {plainForm + plainForm, conclusions{guessed: "form editor", editors: 2}},
		"two submit controls": {
			strings.Replace(plainForm, "</form>", `<button type="submit"></button></form>`, 1), conclusions{guessed: "form editor", editors: 1},
		},
		"a Stop that submits": {
			strings.Replace(plainForm, "></button>", `><svg><path d="M4.5 5.75H9"/></svg></button>`, 1), conclusions{guessed: "form editor stop", editors: 1, stop: true},
		},
		"a renamed editor": {strings.Replace(composerC, "ProseMirror", "x", 1), conclusions{layout: "C", guessed: "editor", editors: 1}},

		"a Chinese switch":       {toggle("聊天", "工作") + composerC, conclusions{layout: "C", editors: 1, mode: "chat"}},
		"Work coming first":      {toggle("Work", "Talk") + composerC, conclusions{layout: "C", editors: 1, mode: "work"}},
		"two unlabelled toggles": {toggle("ა", "ბ") + toggle("გ", "დ") + composerC, ready},
	} {
		t.Run(name, func(t *testing.T) { equal(t, "the conclusions", show(t, c.markup).concludes(), c.want) })
	}
}

func TestOnlyADialogThatAsksForNothingMayBeClosed(t *testing.T) {
	for inside, want := range map[string]page.Meaning{
		`<h2>Meet GPT-7</h2><button>Try it</button>`:              page.OtherDialog,
		`<h2>We have updated our terms</h2><button>OK</button>`:   page.Consent,
		`<h2>One more thing</h2><button>I agree</button>`:         page.Consent,
		`<h2>新功能</h2><a href="/x">隐私政策</a><button>好</button>`:     page.Consent,
		`<h2>You have reached your limit</h2><button>OK</button>`: page.UsageLimit,
	} {
		d := show(t, composerC+`<div class="codex-dialog">`+inside+`</div>`)
		equal(t, inside, d.kit.MeaningOf(d.snapshot().Notices[0]), want)
		var closeAt *page.Point
		d.run(&closeAt, "locateDialogClose", 0)
		equal(t, "whether a button of it passes for Close", closeAt != nil, false)
	}
}

func TestEveryBuiltInSelectorIsValid(t *testing.T) {
	// A survey runs every selector that is in force.
	for layout, markup := range map[string]string{"C": composerC, "B": `<div id="prompt-textarea"></div>`} {
		equal(t, "matches of the marker", show(t, markup).survey().Matches[layout+".marker"], 1)
	}
}

func TestTheOutlineHoldsNoTextOrID(t *testing.T) {
	const id = "0a1b2c3d-1111-4222-8333-444455556666"
	survey := show(t, `<form class="composer row-`+id+`" data-id="`+id+`" data-`+id+` id="secret" aria-label="New chat in secret">secret`+
		`<div contenteditable="true"><p class="language-secret">secret</p></div><button type="submit" title="secret" data-testid="send"></button></form>`).survey()
	equal(t, "the outline", strings.Join(survey.Outline, "\n"),
		"<form class=\"composer\" data-id id aria-label>\n <div contenteditable=\"true\">\n <button type=\"submit\" title data-testid=\"send\">")
	equal(t, "the attributes", strings.Join(survey.DataAttributes, " "), "data-id data-testid")
}

// BenchmarkInspect is one look at a page, round trip included.
func BenchmarkInspect(b *testing.B) {
	answer := `<div data-markdown-text-style>` + strings.Repeat("<p><span>A line of an answer.</span></p>", 100) + `</div>` + strings.Repeat("<button></button>", 8)
	form := func(draft string) string {
		return `<form data-chatgpt-composer><div contenteditable="true" role="textbox" class="ProseMirror">` + draft + `</div><button type="submit"></button></form>`
	}
	for name, markup := range map[string]string{
		"empty":                     form(""),
		"200000-character draft":    form(strings.Repeat("<p>"+strings.Repeat("x", 39)+"</p>", 5000)),
		"200 turns, 42000 elements": strings.Repeat(turnC("a", answer), 200) + form(""),
	} {
		b.Run(name, func(b *testing.B) {
			d := show(b, markup)
			for b.Loop() {
				d.snapshot()
			}
		})
	}
}
