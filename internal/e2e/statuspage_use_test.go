package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sim"
)

// These mostly wait for the page's next refresh.
func TestUsingTheStatusPage(t *testing.T) {
	t.Parallel()
	runTogether(t, 6, map[string]func(*testing.T){
		"a double click cancels one turn":         doubleClickCancelsOneTurn,
		"a second prompt joins the queue":         secondPromptJoinsTheQueue,
		"a prompt is followed across a restart":   promptIsFollowedAcrossARestart,
		"a lost reply does not send twice":        lostReplyDoesNotSendTwice,
		"a long queue leaves the recent turns":    longQueueLeavesRecentTurns,
		"a row shows the user's message":          rowShowsTheUsersMessage,
		"a turn says until when it waits":         turnSaysUntilWhenItWaits,
		"the queue is paused and resumed":         queueIsPausedAndResumed,
		"a batch is one row":                      batchIsOneRow,
		"a row shows its turn's warnings":         rowShowsWarnings,
		"a long answer is whole":                  longAnswerIsWhole,
		"pictures and files are shown with a key": picturesAndFilesAreShown,
		"read_only says that sending is off":      readOnlySaysSo,
		"a long diagnostic is shown once, folded": longDiagnosticIsFolded,
		"the prompt box comes first":              promptBoxComesFirst,
		"the focus outlasts its button":           focusOutlastsItsButton,
	})
}

func doubleClickCancelsOneTurn(t *testing.T) {
	r := newPageRig(t)
	r.signOut()
	r.submitAll("a", "b", "c", "d")
	r.counts("#queue > li", 4)
	at := r.middle(rowOf("a") + " [data-action=cancel]")
	// Two taps, or two clicks that the system does not count as one, must do no more than a double click.
	// The page's clock stands still, so that they are quick however busy the machine is.
	r.eval(`(performance.now = () => 0, Object.defineProperty(Event.prototype, "timeStamp", {get: () => window.clock ?? 0}))`)
	r.click(at, 1)
	r.counts("#queue > li", 3)
	equal(t, "what is under the pointer", r.eval(`document.elementFromPoint(%v, %v).ariaLabel`, at.X, at.Y), "Cancel: b")
	r.click(at, 1)
	r.eval("window.clock = 1000")
	r.click(at, 2)
	r.activate(rowOf("d") + " [data-action=cancel]")
	r.sees("#recent", "d\nCancelled")
	r.Get("/v1/turns/b").Want(200, "status", "queued")

	// A later click is meant.
	r.click(at, 1)
	r.Ended("b").Want(200, "status", "cancelled")
	r.signIn()
	r.Ended("c").Want(200, "status", "completed")
	equal(t, "what was sent", fmt.Sprint(r.received()), "[c]")
}

func secondPromptJoinsTheQueue(t *testing.T) {
	r := newPageRig(t)
	r.signOut()
	// They are more than a browser has connections.
	prompts := strings.Fields("one two three four five six seven seven")
	for _, prompt := range prompts {
		r.ask(prompt)
	}
	r.counts("#queue > li", len(prompts))
	equal(t, "the queue", strings.Join(strings.Fields(r.text("#queue .prompt")), " "), strings.Join(prompts, " "))
	r.signIn()
	r.counts("#asked .copy", len(prompts))
	for _, prompt := range prompts {
		r.sees("#asked", enginetest.AnswerTo(prompt))
	}
	equal(t, "prompts sent", len(r.received()), len(prompts))
}

func promptIsFollowedAcrossARestart(t *testing.T) {
	r := newPageRig(t)
	r.signOut()
	r.ask("before")
	r.sees("#queue", "before")
	r.stop()
	r.sees("#headline", "not answering")
	r.activate("#queue [data-action=cancel]")
	r.ask("meanwhile")
	r.sees("#trouble", "did not answer")
	r.sees("#asked .error", "did not answer")
	r.look("stopped", 1100, "light")

	r.signIn()
	r.start()
	r.sees("#headline", "Ready")
	r.sees("#asked", enginetest.AnswerTo("before"), "Not sent.")
	r.counts(".error", 0)
	r.activate("#send")
	r.sees("#asked", enginetest.AnswerTo("meanwhile"))
	equal(t, "what was sent", fmt.Sprint(r.received()), "[before meanwhile]")

	// This time the answer is being followed, and the site has saved it by the next start.
	r.core.Browser.Always(enginetest.Script{LoseTab: true, Reply: []enginetest.Message{}})
	r.ask("during")
	r.sees("#queue", "during\nRecovering")
	r.stop()
	r.core.Site.Add(r.core.Site.Prompts()[2].ConversationID, enginetest.Answer("Found again."))
	r.start()
	r.sees("#asked", "Found again.")
}

func lostReplyDoesNotSendTwice(t *testing.T) {
	r := newPageRig(t, func(c *config.Config) { c.MaxQueue = 1 })
	r.signOut()
	r.loseReplies.Store(true)
	r.ask("once")
	r.sees("#asked .state", "Waiting")
	equal(t, "the box", r.eval(`document.querySelector("#prompt").value`), "")
	r.counts(".error", 0)

	// A refusal lasts as long as its cause.
	r.loseReplies.Store(false)
	r.ask("too many")
	r.sees("#asked .error", "max_queue")
	r.counts("#asked .error", 1)
	r.signIn()
	r.sees("#asked", enginetest.AnswerTo("once"))
	r.counts(".error", 0)
	equal(t, "the box", r.eval(`document.querySelector("#prompt").value`), "too many")
	equal(t, "what was sent", fmt.Sprint(r.received()), "[once]")
}

func rowShowsWarnings(t *testing.T) {
	r := newPageRig(t)
	r.core.Browser.Always(enginetest.Script{LoseTab: true, Reply: []enginetest.Message{}})
	r.submitAll("lost")
	r.sees(rowOf("lost"), "Recovering")
	r.activate(rowOf("lost") + " [data-action=cancel]")
	r.sees(rowOf("lost"), "Cancelled", "may still be answering")

	r.answerWith("It begins", obj{"finish_details": obj{"type": chatgpt.FinishMaxTokens}})
	r.ask("cut")
	r.sees("#recent > li:first-child", "Completed", "length limit")
	r.sees("#asked", "It begins", "length limit")
	r.look("warnings", 1100, "light")
}

func longAnswerIsWhole(t *testing.T) {
	r := newPageRig(t)
	answer := strings.Repeat("Twenty-five 字 in a line.\n", 100) + "![not ours](http://127.0.0.1:1/a.png) The end."
	r.answerWith(answer, nil)
	r.submitAll("long")
	r.sees(rowOf("long"), "Completed")
	r.activate(rowOf("long") + " summary")
	r.sees(rowOf("long")+" .text", answer)
	equal(t, "pictures", r.count("main img"), 0)
	r.Get("/v1/turns").Want(200, "data.0.times.delivered", nil)

	permissions := []proto.BrowserPermissionType{proto.BrowserPermissionTypeClipboardReadWrite, proto.BrowserPermissionTypeClipboardSanitizedWrite}
	check(t, r.chrome.try("", proto.BrowserGrantPermissions{Origin: r.REST, Permissions: permissions}, nil))
	r.eval("window.clipboard = navigator.clipboard")
	// The second is a page that is served from another machine without TLS.
	for _, clipboard := range []string{"clipboard", "undefined"} {
		r.eval(`Object.defineProperty(navigator, "clipboard", {value: %s, configurable: true})`, clipboard)
		r.chrome.eval(t, r.tab, `clipboard.writeText("")`)
		r.activate(rowOf("long") + " .copy")
		eventually(t, "the answer is copied", func() bool { return r.chrome.eval(t, r.tab, "clipboard.readText()") == answer })
	}
	r.look("long", 360, "light")
}

func picturesAndFilesAreShown(t *testing.T) {
	r := newRig(t, setup{serial: true, env: []string{"W2A_API_KEYS=page-key"}, faults: func(f *sim.Faults) { f.PollEvery = 100 * time.Millisecond }})
	r.key = "page-key"
	v := newViewer(t, r.REST)
	v.unlock(r.key)
	v.focuses("#prompt")
	r.reply(sim.Reply{Image: &sim.File{Name: "dot.png", MIME: "image/png", Data: picture}})
	v.ask("draw")
	v.activate("#recent summary")
	for _, place := range []string{"#asked", "#recent"} {
		eventually(t, place+" shows the picture", func() bool { return v.eval(`document.querySelector("%s img")?.naturalWidth > 0`, place) == "true" })
	}
	equal(t, "whether the page shows Markdown", strings.Contains(v.text("main"), "!["), false)

	page, folder := "<script>alert(1)</script>", t.TempDir()
	r.reply(sim.Reply{Text: "[page](sandbox:/mnt/data/a.html)", Title: page, Files: []sim.File{{Name: "a.html", MIME: "text/html", Data: []byte(page)}}})
	id := r.submit("write")
	check(t, v.chrome.try("", proto.BrowserSetDownloadBehavior{Behavior: proto.BrowserSetDownloadBehaviorBehaviorAllow, DownloadPath: folder}, nil))
	v.sees(rowOf(id), "Completed")
	v.sees("#tabs", page)
	v.activate(rowOf(id) + " summary")
	v.activate(rowOf(id) + " .save")
	eventually(t, "the file is saved", func() bool {
		saved, err := os.ReadFile(filepath.Join(folder, "a.html"))
		return err == nil && string(saved) == page
	})
	v.look("picture", 1100, "light")
}

func readOnlySaysSo(t *testing.T) {
	r := newPageRig(t, func(c *config.Config) { c.ReadOnly = true })
	r.sees("#headline", "Sending is off")
	r.sees("#try-card", "read_only")
	equal(t, "buttons on offer", r.count("button, textarea"), 0)
	r.look("read-only", 1100, "light")
	r.signOut()
	r.sees("#state", "Sign in", "read_only")
}

func longDiagnosticIsFolded(t *testing.T) {
	r := newPageRig(t)
	diagnostic := "could not find the editor; tried " + strings.Repeat("another way, ", 40) + "and the last way"
	times := func(text string) int { return strings.Count(strings.ToLower(r.text("main")), text) }
	r.core.Browser.SetProblem(errcode.BrowserUnavailable.Errorf("%s", diagnostic))
	r.ask("first")
	r.submitAll("second")
	r.counts("#queue > li", 2)
	r.activate(rowOf("second") + " summary")
	r.sees(rowOf("second"), "Chat")
	r.sees("#advice", "browser open")
	equal(t, "the start and the end, folded", [2]int{times("could not find"), times("the last way")}, [2]int{1, 0})
	r.look("diagnostic", 1100, "light")
	r.activate("#reason summary")
	r.sees("#reason", "the last way")
	equal(t, "the start and the end, open", [2]int{times("could not find"), times("the last way")}, [2]int{1, 1})

	r.core.Browser.Always(enginetest.Script{PrepareError: errcode.PageUnusable.Errorf("%s", diagnostic)})
	r.signIn()
	r.sees("#asked .error", "Could not find", "doctor")
	r.sees("#recent [data-key=second] .error", "Could not find")
	r.activate(rowOf("second") + " > details > summary")
	r.counts("#recent .error", 0)
	equal(t, "the start and the end of a turn's error", [2]int{times("could not find"), times("the last way")}, [2]int{1, 0})
	for _, property := range []string{"color", "backgroundColor", "borderLeftWidth"} {
		style := func(selector string) string {
			return r.eval("getComputedStyle(document.querySelector(%q))[%q]", selector, property)
		}
		equal(t, "whether an error has a hint's "+property, style("#asked .error") == style("#asked .state"), false)
	}
	r.look("error", 360, "dark")
}

func promptBoxComesFirst(t *testing.T) {
	r := newPageRig(t)
	r.signOut()
	r.submitAll("a", "b", "c", "d", "e", "f")
	r.counts("#queue > li", 6)
	r.press("Tab", 9, "", 0)
	r.focuses("#prompt")
	r.look("first", 320, "light")
	equal(t, "whether Send is on the first screen", r.eval(`document.querySelector("#send").getBoundingClientRect().bottom + scrollY < 600`), "true")
}

func focusOutlastsItsButton(t *testing.T) {
	r := newPageRig(t)
	r.signOut()
	r.submitAll("a", "b", "c")
	r.activate(rowOf("a") + " [data-action=cancel]")
	r.focuses(rowOf("b") + " summary")
	// The focus stays on a row that ends, and the row stays open.
	r.enter()
	r.Post("/v1/turns/b/cancel", nil).Want(200)
	r.focuses("#recent [data-key=b] [open] summary")
	r.activate(rowOf("c") + " [data-action=cancel]")
	r.focuses("#queue-title")

	r.signIn()
	r.core.Browser.Always(enginetest.Script{Refusal: chatgpt.Refusal(403, "", []byte(`{"detail":"Unusual activity has been detected from your device."}`))})
	r.Chat("warned")
	r.counts("#confirmed", 1)
	r.tabTo("#confirmed")
	r.press(" ", 32, " ", 0)
	r.activate("#breaker button")
	r.focuses("#headline")
}
