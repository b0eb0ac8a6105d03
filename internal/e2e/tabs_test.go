package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/sim"
)

func (r *rig) loadsOf(path string) (count int) {
	for _, request := range r.site.Requests() {
		if request.Load && request.Path == path {
			count++
		}
	}
	return count
}

func (r *rig) awaitSpare() {
	r.t.Helper()
	eventually(r.t, "there is a spare", func() bool { return strings.Contains(r.get("/v1/status").text, `"spare"`) })
}

func TestAConversationKeepsItsTabAndIdleOnesAreEvicted(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_MAX_TABS=2"}})
	// The utility tab and the spare.
	eventually(t, "the spare is warm", func() bool { return r.site.OpenPages() == 2 })
	before := r.tabs("")
	id := r.chat("one").want(200).str("conversation_id")
	tab := r.tabOf(id)
	equal(t, "whether the spare was used", tab == before[0].TargetID || tab == before[1].TargetID, true)
	r.chat("two", obj{"conversation_id": id}).want(200)
	equal(t, "loads of the conversation", r.loadsOf("/c/"+id), 0)

	eventually(t, "there is a new spare", func() bool { return r.site.OpenPages() == 3 })
	r.restart()
	r.chat("three", obj{"conversation_id": id}).want(200)
	equal(t, "the tab after a restart", r.tabOf(id), tab)
	equal(t, "tabs after a restart", len(r.tabs("")), 3)

	hold := sim.NewHold()
	r.site.Script(func(prompt sim.Prompt) sim.Reply {
		if prompt.Text == "busy" {
			return sim.Reply{Text: "done", BeforeEnd: hold.Wait}
		}
		return sim.Reply{Text: "ok"}
	})
	busy := r.submit("busy", obj{"conversation_id": id})
	receive(t, "the busy turn", hold.Reached())
	r.chat("a", obj{"conversation_id": sim.TeaChat}).want(200)
	r.chat("b", obj{"conversation_id": sim.TripChat}).want(200)
	eventually(t, "the idle tab is evicted", func() bool { return len(r.tabs("/c/"+sim.TeaChat)) == 0 })
	equal(t, "the busy tab", r.tabOf(id), tab)
	r.get("/v1/projects").want(200)
	hold.Release()
	r.ended(busy).want(200, "content", "done")
}

func TestASurplusTabBecomesTheSpareUnlessTheUserUsesIt(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_MAX_TABS=1"}})
	newChat := func(prompt string) proto.TargetTargetID {
		r.awaitSpare()
		return r.tabOf(r.chat(prompt).answers(echo(prompt)).str("conversation_id"))
	}
	first, second := newChat("one"), newChat("two")
	equal(t, "the third chat's tab", newChat("three"), first)

	eventually(t, "only the third chat is on show", func() bool { return len(r.tabs("/c/")) == 1 })
	r.typeIn(first, "mine")
	equal(t, "the fourth chat's tab", newChat("four"), second)
	if fifth := newChat("five"); fifth == first || fifth == second {
		t.Fatal("the fifth chat has no tab of its own")
	}
	equal(t, "the user's draft", r.chrome.eval(t, first, `document.querySelector("form [contenteditable]").textContent`), "mine")

	// The next spare does not wait for a long answer.
	r.awaitSpare()
	hold := r.holdAnswers()
	long := r.submit("long")
	receive(t, "the long answer", hold.Reached())
	r.awaitSpare()
	hold.Release()
	r.ended(long).want(200, "content", "About long.")
}

func TestCallersGetTheirOwnAnswersAndQueueBeyondTheTabLimit(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_MAX_TABS=2"}})
	holds := map[string]*sim.Hold{"slow": sim.NewHold(), "quick": sim.NewHold(), "third": sim.NewHold()}
	r.site.Script(func(prompt sim.Prompt) sim.Reply {
		return sim.Reply{Text: "for " + prompt.Text, BeforeChunk: holds[prompt.Text].At(0), Route: sim.RouteSocket}
	})
	slow, quick := later(func() reply { return r.chat("slow") }), later(func() reply { return r.chat("quick") })
	receive(t, "the first turn", holds["slow"].Reached())
	receive(t, "the second turn", holds["quick"].Reached())
	third := r.submit("third")
	r.until(third, "waiting_for", "queue").want(200, "status", "queued", "queue_position", 1)

	holds["quick"].Release()
	second := receive(t, "the second answer", quick).answers("for quick")
	holds["third"].Release()
	r.ended(third).want(200, "content", "for third")
	holds["slow"].Release()
	first := receive(t, "the first answer", slow).answers("for slow")
	equal(t, "whether they share a conversation", first.str("conversation_id") == second.str("conversation_id"), false)
}

func TestATabThatMissedMessagesIsReloadedBeforeItSends(t *testing.T) {
	r := newRig(t, setup{})
	first := r.chat("one", obj{"conversation_id": sim.TeaChat}).want(200)
	added := must(r.site.AddMessages(sim.TeaChat, "", sim.Message{Role: "user", Text: "from the phone"}, sim.Message{Role: "assistant", Text: "seen"}))
	r.chat("two", obj{"conversation_id": sim.TeaChat, "if_last_message_id": first.str("message_id")}).fails(409, "conversation_moved_on", "no")
	r.chat("two", obj{"conversation_id": sim.TeaChat, "if_last_message_id": added[1]}).want(200)
	equal(t, "the parent of our prompt", r.sent("one", "two")[1].ParentID, added[1])
}

// desktop starts an X server with a window manager, and returns its display.
func desktop(t *testing.T) string {
	run := func(command *exec.Cmd) {
		check(t, command.Start())
		t.Cleanup(func() { _, _ = command.Process.Signal(os.Interrupt), command.Wait() }) // only its end matters
	}
	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp")
	output := must(server.StdoutPipe())
	run(server)
	display := ":" + strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n')))
	manager := exec.Command("openbox", "--startup", "echo up")
	manager.Env = append(os.Environ(), "DISPLAY="+display)
	output = must(manager.StdoutPipe())
	run(manager)
	lines := bufio.NewScanner(output)
	for lines.Scan() && lines.Text() != "up" {
	}
	return display
}

func xdotool(t *testing.T, display string, args ...string) {
	command := exec.CommandContext(bounded(t), "xdotool", args...)
	command.Env = append(os.Environ(), "DISPLAY="+display)
	check(t, command.Run())
}

// Headless Chromium delivers clicks that a real background tab drops, so this runs in a window.
func TestHeadfulWorkLeavesTheUserUndisturbed(t *testing.T) {
	t.Parallel()
	display := desktop(t)
	r := newRig(t, setup{chrome: newChromium(t, display), serial: true, stopped: true})
	theirs := r.chrome.open(t, "data:text/html,<title>theirs</title><textarea autofocus onblur='blurs++'></textarea><script>blurs=0</script>")
	const state = `[document.visibilityState, document.activeElement.localName, blurs, navigator.userAgent, innerWidth].join()`
	xdotool(t, display, "search", "--sync", "--name", "theirs", "windowactivate", "--sync")
	eventually(t, "the user can type", func() bool {
		return r.chrome.eval(t, theirs, `String(document.hasFocus() && document.activeElement.localName)`) == "textarea"
	})
	before := r.chrome.eval(t, theirs, state)
	r.start()
	r.awaitReady()

	turn := later(func() reply { return r.chat("while typing") })
	typed := ""
	for word := 0; len(turn) == 0 || word < 3; word++ {
		typed += fmt.Sprint("w", word)
		xdotool(t, display, "type", fmt.Sprint("w", word))
	}
	receive(t, "the answer", turn).answers(echo("while typing"))
	eventually(t, "every key arrived", func() bool { return r.chrome.eval(t, theirs, `document.querySelector("textarea").value`) == typed })
	equal(t, "the user's tab", r.chrome.eval(t, theirs, state), before)

	var window proto.BrowserGetWindowForTargetResult
	check(t, r.chrome.try("", proto.BrowserGetWindowForTarget{TargetID: theirs}, &window))
	minimised := func() bool {
		check(t, r.chrome.try("", proto.BrowserGetWindowForTarget{TargetID: theirs}, &window))
		return window.Bounds.WindowState == proto.BrowserWindowStateMinimized
	}
	check(t, r.chrome.try("", proto.BrowserSetWindowBounds{
		WindowID: window.WindowID, Bounds: &proto.BrowserBounds{WindowState: proto.BrowserWindowStateMinimized},
	}, nil))
	eventually(t, "the window is minimised", minimised)
	r.talkWithOfficialClients()
	equal(t, "whether the window stayed minimised", minimised(), true)
}
