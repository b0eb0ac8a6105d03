package page_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/captures"
)

// describePicker puts a reading on one line. Rows are marked * checked,
// - disabled and ~ behind the view in front; a tier follows its label after =.
func describePicker(picker page.Picker) string {
	named := func(name page.Named) string { return strings.TrimSuffix(name.Label+"="+name.Tier, "=") }
	mark := func(on bool, sign string) string { return map[bool]string{true: sign}[on] }
	var parts []string
	if trigger := picker.Trigger; trigger.Ready {
		parts = append(parts, strings.TrimSpace("trigger "+named(trigger.Named)+" "+trigger.Effort+trigger.Pressed))
	}
	if slider := picker.Slider; slider != nil {
		parts = append(parts, fmt.Sprintf("%sslider %s %d/%d %v", mark(!slider.InFront, "~"), named(slider.Named), slider.At, slider.Count, slider.Locked))
	}
	for _, row := range picker.Rows {
		parts = append(parts, mark(!row.InFront, "~")+mark(row.Checked, "*")+mark(row.Disabled, "-")+named(row.Named)+mark(row.Latest, "=latest"))
	}
	for _, door := range picker.Submenus {
		parts = append(parts, "door "+door)
	}
	return strings.Join(parts, " | ")
}

func TestRecordedPickers(t *testing.T) {
	capturesDir := captures.Path(t, "page")
	// The readings are model-labelled.
	for name, want := range map[string]string{
		"c-menu-slider.html":     "slider 매우 높음=xhigh 3/5 [] | ~*최신=latest | door 매우 높음",
		"c-menu-model-rows.html": "~6.2 | ~*6 | ~GPT-5.6 Sol",
		"c-menu-usage-cap.html":  "~slider Instant=instant 0/1 [] | *6 | GPT-5.6 Sol | -Medium=medium | -High=high | door 6",
		"b-think-pill.html":      "trigger Think false",
		"c-thread-finished.html": "trigger Pro=pro medium",
	} {
		t.Run(name, func(t *testing.T) {
			markup, err := os.ReadFile(filepath.Join(capturesDir, name))
			check(t, err)
			equal(t, "the picker", describePicker(show(t, string(markup)).snapshot().Controls.Picker), want)
		})
	}
	markup, err := os.ReadFile(filepath.Join(capturesDir, "c-composer-attachment.html"))
	check(t, err)
	controls := show(t, string(markup)).snapshot().Controls
	equal(t, "plus, file input, uploading and temporary", [4]bool{controls.Plus, controls.FileInput, controls.Uploading, controls.Temporary}, [4]bool{true, true})
}

func TestOnlyAWholeLabelNamesATier(t *testing.T) {
	const menu = `<div role="menu"><span id="s">%s</span><div role="menuitem" aria-describedby="s">
		<span data-selected="true"></span><span data-selected="true"></span><span data-selected="false" data-locked="true"></span>
		<span role="slider" aria-valuemax="2" aria-valuenow="0.9"></span></div>
		<div inert><div role="menuitemradio" aria-checked="true"><span>GPT-5.6 Sol</span><span>Leaving soon</span></div></div></div>`
	for status, want := range map[string]string{
		"5.6 Sol High, 3 of 5.":       "High=high",
		"5.6 Sol Extra High, 4 of 5.": "Extra High=xhigh",
		"6 非常に高い、4 / 5。":              "非常に高い=xhigh",
		"极高，第 4 项，共 5 项":              "极高=xhigh",
		"6 Muito alta, 4 de 5.":       "Muito alta",
	} {
		got := describePicker(show(t, fmt.Sprintf(menu, status)).snapshot().Controls.Picker)
		equal(t, status, got, "slider "+want+" 1/3 [2] | ~*GPT-5.6 Sol")
	}
}

func TestTemporaryIsToldByWhatThePageDraws(t *testing.T) {
	const paths = `<path d="M1 1"/><path d="M2 2"/><path d="M11.957 7.40698"/>`
	for markup, want := range map[string]bool{
		`<button aria-label="Turn off temporary chat">x</button>`:                                                                   true,
		`<button aria-label="Temporary chat">x</button>`:                                                                            false,
		`<button><svg><use href="/a.svg#chat-temp-checked"/></svg></button>`:                                                        true,
		`<button aria-label="Turn off temporary chat"><svg style="opacity:0"><use href="/a.svg#chat-temp-checked"/></svg></button>`: false,
		`<button><svg>` + paths + `<path d="M4 4"/></svg></button>`:                                                                 true,
		`<button><svg>` + paths + `</svg></button>`:                                                                                 false,
		`<div data-turn-key="1"><button aria-label="Turn off temporary chat">x</button></div>`:                                      false,
	} {
		equal(t, markup, show(t, markup).snapshot().Controls.Temporary, want)
	}
}
