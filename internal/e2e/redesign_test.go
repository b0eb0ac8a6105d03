package e2e

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"chatgpt-web2api/internal/sim"
)

var (
	redesignCount = flag.Int("redesigns", 3, "how many redesigned pages get a plain prompt; the full test is 100")
	pickerCount   = flag.Int("pickers", 2, "how many redesigned pickers get doctor --fix and a named model; the full test is 100")
)

// drawRedesignedPage is a random page, with its random delays, whose composer has been rebuilt. Its request is a plain prompt.
func drawRedesignedPage(seed uint64, number int) *randomPage {
	p := drawPage(seed+1000, number)
	p.faults.Redesign = sim.DrawRedesign(p.dice.Uint32())
	p.fields, p.wanted = nil, p.users
	if p.conversationID != "" {
		p.wanted = modelChoices[0]
	}
	return p
}

func TestRedesignedPagesTakeAPlainPromptWithNoHelp(t *testing.T) {
	askRandomPages(t, "redesigns", *redesignCount, 95, drawRedesignedPage)
}

func TestRedesignedPickersTakeANamedModelAfterAFix(t *testing.T) {
	askRandomPages(t, "pickers", *pickerCount, 90, func(seed uint64, number int) *randomPage {
		p := drawRedesignedPage(seed+1000, number)
		p.faults.PickerRedesign, p.faults.ThinkPill = sim.DrawPickerRedesign(p.dice.Uint32()), false
		// These name an effort too, which the page's address cannot ask for.
		p.wanted = oneOf(p.dice, modelChoices[2], modelChoices[3], modelChoices[5])
		p.fields = p.wanted.fields
		p.prepare = func(r *rig) {
			r.awaitReady()
			out, errs, _ := r.cli("doctor", "--fix")
			fmt.Fprint(&r.log, out, errs)
			r.sent()
		}
		return p
	})
}

// unnamedSend is a page whose Send has no name, beside decoys, and where Enter only makes a new line.
func unnamedSend(f *sim.Faults) {
	f.KeepDrafts = true
	f.Redesign = &sim.Redesign{
		Container: "div", Names: "renamed", Buttons: "button", SendLabel: "none", Icons: "hashed-sprites", Enter: "newline",
		Voice: "unlabelled", Dictate: "stays", Clear: "appears", Longer: "appears", SendPath: "/api/chat/send",
	}
}

func (r *rig) overrideFile() string { return filepath.Join(r.stateDir, "selectors.json") }

func TestWhatIsLearnedOfARedesignIsKeptAndReported(t *testing.T) {
	r := newRig(t, setup{faults: unnamedSend, env: []string{shortPageTimeout}})
	r.chat("one\n  two").answers(echo("one\n  two")).want(200, "prompt_exact", true)
	r.restart()
	contains(t, r.warnings(), "has learned", "how to find Send", "the new path of sends", "doctor --fix")
	r.chat("again").answers(echo("again"))
	r.sent("one\n  two", "again")
	r.pressedNothing()

	// The trace of a failed turn shows that the first try was now the right one.
	r.site.Set(func(f *sim.Faults) { f.Misdirect.Conversation = sim.TeaChat })
	r.chat("astray", obj{"conversation_id": sim.TripChat}).fails(502, "send_mismatch", "no")
	steps := fmt.Sprint(r.post("/v1/doctor", obj{"verify": "list_models"}).want(200).at("traces.0.steps"))
	if !strings.Contains(steps, "clicking Send") || strings.Contains(steps, "Enter") {
		t.Errorf("the steps were %s", steps)
	}

	r.site.Set(func(f *sim.Faults) { f.Redesign, f.Misdirect.Conversation = nil, "" })
	r.chat("as before", obj{"conversation_id": sim.TeaChat}).answers(echo("as before"))
	if warnings := r.warnings(); strings.Contains(warnings, "has learned") {
		t.Errorf("after a send on the old page, the warnings are %s", warnings)
	}
}

func TestDoctorFixesARedesignAndSendsNothing(t *testing.T) {
	r := newRig(t, setup{env: []string{shortPageTimeout}, faults: func(f *sim.Faults) {
		unnamedSend(f)
		f.PickerRedesign = &sim.PickerRedesign{Place: "header", Trigger: "div", Roles: "none", Names: "hashed"}
		// Neither its path nor its body shows this request to be a send.
		f.Misdirect.UnknownShape = true
	}})
	const mine = `// mine` + "\n" + `{"labels": {"rateLimit": ["Zu viele Anfragen"]}, "composer": {"send": "#gone"}}`
	r.override(mine)
	before, _, _ := r.cli("doctor")
	if !strings.HasPrefix(before, "WARNING") || strings.Contains(before, "sign-in") {
		t.Errorf("doctor must begin with what is wrong, and not list what passed:\n%s", before)
	}
	contains(t, before, "the Send button was not found", "the model picker was not found", "Fix: Run: chatgpt-web2api doctor --fix", "--verbose")

	reads := len(r.reads())
	out, errs, code := r.cli("doctor", "--fix")
	equal(t, "the exit code of "+out+errs, code, 0)
	contains(t, out, "fix composer.send", "fix picker.trigger", "wrote "+r.overrideFile())
	equal(t, "backend reads", len(r.reads()), reads)
	r.awaitPendingPresses()
	r.sent()
	r.pressedNothing()
	equal(t, "drafts that are left", strings.Join(r.inEveryTab(savedHomeDraft), ""), "")

	backups := must(filepath.Glob(r.overrideFile() + "*.bak"))
	equal(t, "backups", len(backups), 1)
	equal(t, "the backup", string(must(os.ReadFile(backups[0]))), mine)
	written := string(must(os.ReadFile(r.overrideFile())))
	contains(t, written, "Zu viele Anfragen", "#gone")

	again, _, _ := r.cli("doctor", "--fix", "--verbose")
	contains(t, again, "sign-in", "the Send button was found", "the model picker was found")
	equal(t, "the file after a second fix", string(must(os.ReadFile(r.overrideFile()))), written)
	r.site.Set(func(f *sim.Faults) { f.Misdirect.UnknownShape = false })
	r.chat("for Pro", obj{"model": "gpt-6-pro"}).answers(echo("for Pro"))
	r.askedFor("gpt-6-pro", "standard")
	r.pressedNothing()
}

func TestTheUserTeachesControlsByClicking(t *testing.T) {
	t.Parallel()
	display := desktop(t)
	r := newRig(t, setup{chrome: newChromium(t, display), serial: true, env: []string{shortPageTimeout}, faults: func(f *sim.Faults) {
		// In an unknown language, nothing names the picker, or tells Send from the other control that comes with the text.
		f.MutateSeed, f.PickerRedesign = unknownMutant, &sim.PickerRedesign{Place: "header"}
		f.Redesign = &sim.Redesign{Buttons: "div", Names: "hashed", SendLabel: "none", Icons: "hashed-sprites", Enter: "newline", Improve: "appears"}
	}})
	r.override(`{"waits": {"send": 3, "pressAgain": 3, "controls": 2, "modeSwitch": 0.5, "sendButton": 3}}`)
	r.chat("too early").fails(503, "send_ignored", "no").says("no control is known to be its Send button", "doctor --fix")

	var out syncBuffer
	doctor := r.command("chatgpt-web2api", "doctor", "--fix")
	doctor.Stdout, doctor.Stderr = io.MultiWriter(&out, &r.log), io.MultiWriter(&out, &r.log)
	check(t, doctor.Start())
	t.Cleanup(func() { _ = doctor.Process.Kill() }) // it has ended, unless the test failed
	pressesBefore, _ := r.site.SendPresses()
	r.clickWhenAsked(display, &out, "Click the Send button now", sim.ControlSend)
	r.clickWhenAsked(display, &out, "Click the model picker now", sim.ControlPicker)
	check(t, receive(t, "doctor's exit", later(doctor.Wait)))
	contains(t, out.String(), "ok       fix composer.send", "ok       fix picker.trigger", "wrote "+r.overrideFile())
	presses, _ := r.site.SendPresses()
	equal(t, "presses that the page got: doctor's proof, and not the user's click", presses, pressesBefore+1)
	r.sent()
	if class := regexp.MustCompile(`[a-z\]]\.[\w-]+`).FindString(string(must(os.ReadFile(r.overrideFile())))); class != "" {
		t.Errorf("a selector has a class, and all of this page's are hashed: %s", class)
	}

	r.chat("taught", obj{"model": "gpt-6-pro"}).answers(echo("taught"))
	r.sentOnce("taught")
	r.askedFor("gpt-6-pro", "standard")
}

// clickWhenAsked clicks on the screen, so the click reaches the tab only if that is in front.
func (r *rig) clickWhenAsked(display string, doctorOutput *syncBuffer, request string, control sim.Control) {
	t := r.t.(*testing.T)
	eventually(t, "doctor says: "+request, func() bool { return strings.Contains(doctorOutput.String(), request) })
	const toScreen = `.split(" ").map((at, i) => Math.round(Number(at) + [screenX, screenY + outerHeight - innerHeight][i] + (outerWidth - innerWidth) * [0.5, -0.5][i])).join(" ")`
	where := fmt.Sprintf(`document.documentElement.lastChild.textContent.startsWith(%q) ? (%s)%s : ""`, request, control.Point(), toScreen)
	var at []string
	eventually(t, "a page says it too", func() bool {
		at = strings.Fields(strings.Join(r.inEveryTab(where), " "))
		return len(at) == 2
	})
	xdotool(t, display, "mousemove", at[0], at[1], "click", "1")
}
