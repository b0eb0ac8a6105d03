package page_test

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chatgpt-web2api/internal/captures"
)

func TestRecordedMarkup(t *testing.T) {
	files := captures.Glob(t, "page/*.html")
	const rainbow = "00000000-0000-4000-8000-000000000004"
	// The conclusions are model-labelled. The menus' own are tested with the
	// picker: here they must only not pass for a composer, a turn or a dialog.
	wanted := map[string]conclusions{
		"c-composer-empty.html":      {layout: "C", editors: 1},
		"c-composer-text.html":       {layout: "C", editors: 1, send: true}, // the recorder left the text out
		"c-composer-attachment.html": {layout: "C", editors: 1, send: true, attachments: "example-attached-notes.txt"},
		"c-composer-stop.html":       {layout: "C", stop: true},
		"c-composer-work.html":       {layout: "C", editors: 1, mode: "work"},
		"c-thread-finished.html": {
			layout: "C", editors: 1, turns: 1, answer: "OK", finished: true,
			promptID: "11111111-1111-4111-8111-111111111111", answerIDs: "22222222-2222-4222-8222-222222222222",
		},
		"c-turn-thinking.html":      {layout: "C", turns: 1, promptID: "activity"},
		"c-turn-streaming.html":     {layout: "C", turns: 1, promptID: rainbow, answer: "How a Rainbow Begins"},
		"c-turn-finished.html":      {layout: "C", turns: 1, promptID: rainbow, answer: "How a Rainbow Begins…STREAM_END_927", finished: true},
		"c-answer-code-editor.html": {layout: "C", answer: "Probe…print(1)"},
		"b-turn-finished.html":      {layout: "B", turns: 1, answer: "CODEX WEB GPT READY", finished: true},
		"b-think-pill.html":         {layout: "B"},
		"c-menu-slider.html":        {},
		"c-menu-model-rows.html":    {},
		"c-menu-usage-cap.html":     {},
	}
	// What the closed picker reads: its effort attribute, then the tier that its label names.
	pickers := map[string]string{
		"c-composer-empty.html": "medium/", "c-composer-text.html": "none/", "c-composer-attachment.html": "max/", "c-thread-finished.html": "medium/pro",
	}
	for name := range wanted {
		captures.Path(t, "page/"+name)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want, listed := wanted[filepath.Base(file)]
			if !listed {
				t.Skip("no conclusions are listed for this file yet")
			}
			markup, err := os.ReadFile(file)
			check(t, err)
			d := show(t, string(markup))
			got := d.concludes()
			if start, end, cut := strings.Cut(want.answer, "…"); cut && strings.HasPrefix(got.answer, start) && strings.HasSuffix(got.answer, end) {
				got.answer = want.answer
			}
			equal(t, "the conclusions", got, want)
			controls := d.snapshot().Controls
			equal(t, "the picker", controls.Picker.Trigger.Effort+"/"+controls.Picker.Trigger.Tier, cmp.Or(pickers[filepath.Base(file)], "/"))
			equal(t, "whether an upload is busy", controls.Uploading, false)
			if want.editors == 1 {
				var label string
				d.evaluate(&label, "kit.fileInput().ariaLabel")
				equal(t, "the input that takes any file", label, "Attach files")
			}

			// With every known name gone, structure must lead to the same composer.
			if want.stop {
				// That recording left its editor out, and structure finds a form by its editor.
				markup, want.editors = bytes.Replace(markup, []byte("<button"), []byte(editor+"<button"), 1), 1
			}
			got = show(t, redesign.Replace(string(markup))).concludes()
			equal(t, "the layout after a redesign", got.layout, "")
			equal(t, "the editors after a redesign", got.editors, want.editors)
			equal(t, "Send, Stop and the mode after a redesign", [3]any{got.send, got.stop, got.mode}, [3]any{want.send, want.stop, want.mode})
			equal(t, "the obstacles after a redesign", got.obstacles, "")
		})
	}
}

var redesign = strings.NewReplacer(" data-", " data-x-", ` class="`, ` data-was-class="`, ` aria-label="`, ` aria-label="ჩ`, ">Chat<", ">ჩატი<", ">Work<", ">სამუშაო<")
