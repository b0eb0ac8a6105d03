package page_test

import (
	"encoding/json"
	"fmt"
	"testing"
)

// typeInto shows a composer with no form, and then gives it text and other controls.
func typeInto(t *testing.T, empty, withText string) *document {
	d := show(t, `<style>.p{cursor:pointer;width:20px;height:20px}</style><main><section><textarea></textarea><div id="_r1_">`+empty+`</div></section></main>`)
	d.snapshot()
	markup, err := json.Marshal(withText)
	check(t, err)
	d.evaluate(nil, fmt.Sprintf(`document.querySelector("textarea").value = "hi", document.getElementById("_r1_").innerHTML = %s`, markup))
	return d
}

func icon(id string) string { return `<svg width="9" height="9"><use href="/s.svg#` + id + `"/></svg>` }

func TestSendIsFoundByWhatItDoes(t *testing.T) {
	voice, arrow := `<button type="submit">`+icon("a1")+`</button>`, `<button type="submit">`+icon("b2")+`</button>`
	plain := `<div class="p">` + icon("b2") + `</div>`
	const sure, likely, unknown, none = "sure", "likely", "unknown", "none"
	for name, c := range map[string]struct{ empty, withText, want, selector string }{
		"Voice has not become Send yet": {voice, voice, none, ""},
		"Voice has become Send":         {voice, arrow, sure, `button:has(> * > use[href$="#b2"])`},
		"a div that appears":            {"", plain, likely, `div:has(> * > use[href$="#b2"])`},
		"a button that is enabled":      {`<button disabled data-action="finish"></button>`, `<button data-action="finish"></button>`, likely, `button[data-action="finish"]`},
		"a div with only an icon":       {"", `<div>` + icon("b2") + `</div>`, likely, `div:has(> * > use[href$="#b2"])`},
		"a span that says Send":         {"", `<span data-role="action">Send</span>`, sure, `span[data-role="action"]`},
		"by its label":                  {"", `<div class="p" title="发送"></div>` + plain, sure, `div[title="发送"]`},
		"by its icon's name":            {"", `<div class="p">` + icon("icon-arrow-up") + `</div>` + plain, sure, `div:has(> * > use[href$="#icon-arrow-up"])`},
		"two that nothing tells apart":  {"", plain + `<button>` + icon("c3") + `</button>`, unknown, ""},
		"beside what must not be pressed": {
			"", plain + `<button aria-label="Dictate"></button><a href="/x">Longer</a><button>升级</button><button>Send later</button><button>` + icon("mic-20") + `</button>`,
			likely, `div:has(> * > use[href$="#b2"])`,
		},
		"only dictation appears":        {"", `<button type="submit" aria-label="Start dictation"></button>`, none, ""},
		"a Send that was always there":  {`<button>Send to a friend</button>`, `<button>Send to a friend</button>`, none, ""},
		"a menu that mounts with text":  {"", `<button aria-haspopup="menu"></button>`, none, ""},
		"hashed classes are never used": {"", `<button class="Send-XCKS7O kQzXbw css-abcdef x9f3k2"></button>`, likely, ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := typeInto(t, c.empty, c.withText)
			snapshot, got := d.snapshot(), none
			switch {
			case snapshot.SendAt != nil:
				got = sure
			case snapshot.LikelySendAt != nil:
				got = likely
			case snapshot.NoticedText:
				got = unknown
			}
			equal(t, "what is known of Send", got, c.want)
			var found struct{ Send string }
			d.run(&found, "describeComposer")
			equal(t, "the selector to remember", found.Send, c.selector)
		})
	}
}

func TestTheEditorIsToldFromOtherTextBoxes(t *testing.T) {
	const composer = `<section style="margin:200px 0"><input type="file"><textarea>ours</textarea></section>`
	for name, other := range map[string]string{
		"a search box":         `<div><textarea placeholder="Search chats"></textarea></div>`,
		"a filter":             `<nav><div contenteditable="true">&nbsp;</div></nav>`,
		"a hidden copy":        `<div style="width:0;height:0;overflow:hidden"><div style="width:0"><div contenteditable="true">old</div></div></div>`,
		"a block in an answer": `<div><div contenteditable="true">Dear reader</div><button>Copy</button></div>`,
		"an empty box":         `<div><textarea></textarea></div>`,
	} {
		got := show(t, `<main>`+other+composer+other+`</main>`).concludes()
		equal(t, "beside "+name, got, conclusions{guessed: "form editor", editors: 1, draft: "ours"})
	}
}

func TestAnAnswerIsFoundWithoutItsUnitKey(t *testing.T) {
	const id = ` data-chatgpt-selection-message-id="a1"`
	for name, answer := range map[string]string{
		"by its heading": `<div><h4 data-conversation-role="assistant">ChatGPT said:</h4><div` + id + `>Yes</div></div>`,
		"by its id":      `<div` + id + `>Yes</div>`,
	} {
		got := show(t, `<div data-turn-key="p1">`+answer+`</div>`).concludes()
		equal(t, name, got, conclusions{layout: "C", turns: 1, promptID: "p1", answerIDs: "a1", answer: "Yes"})
	}
}
