//go:build linux

package simtest_test

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"

	"chatgpt-web2api/internal/sim"
	"chatgpt-web2api/internal/sim/simtest"
)

var redesigns = flag.Uint("redesigns", 4, "how many seeds of redesigns to try")

func TestAUserCanUseEveryRedesign(t *testing.T) {
	browser := startChromium(t)
	for seed := uint32(1); seed <= uint32(*redesigns); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			layout, language := []sim.Layout{sim.LayoutC, sim.LayoutB}[seed%2], []string{"en", "zh", "ja"}[seed%3]
			design, picker := sim.DrawRedesign(seed), sim.DrawPickerRedesign(seed)
			t.Logf("layout %s, %s\n%s\n%s", layout, language, design, picker)
			site, address := simtest.Serve(t, layout)
			late := seed%4 >= 2
			site.Set(func(f *sim.Faults) {
				f.Redesign, f.PickerRedesign, f.Language = design, picker, language
				f.OlderModels, f.Decoys, f.SendDecoy = seed%5 == 0, seed%7 == 0, late
				if late {
					f.MountDelay, f.ControlsDelay, f.SendAfter = 30*time.Millisecond, 30*time.Millisecond, 30*time.Millisecond
					f.MountOnTouch, f.FirstPressPrepares, f.PrepareOnPress, f.ClearAtPress = true, true, true, true
					f.FreezeFor, f.QueuePresses, f.ServiceWorker = 30*time.Millisecond, true, seed%8 == 7
				}
			})
			page := openTab(t, browser, address)
			if late && layout == sim.LayoutC {
				page.click(sim.ControlStandIn)
			}
			chooseModel(page, "GPT-5.6 Sol")
			sendTwoLines(page, site, design, late)
			checkMarkup(page, design)
			if presses := site.Presses(); len(presses) > 0 {
				t.Errorf("the true controls were reported as decoys: %q", presses)
			}
			useDecoys(page, site, design)
			if prompts := site.Prompts(); len(prompts) != 1 {
				t.Errorf("%d prompts were sent", len(prompts))
			}
		})
	}
}

func chooseModel(page *tab, label string) {
	page.click(sim.ControlPicker)
	rows := []sim.Control{sim.PickerRow(label)}
	for _, way := range []string{"Older models", "Model", "Advanced", "Select model"} {
		rows = append(rows, sim.PickerRow(way))
	}
	for range rows {
		if page.click(rows...) == rows[0] {
			break
		}
	}
	page.press(input.Escape)
	page.await("!" + sim.PickerRow("Select model").Element() + " && !" + rows[0].Element())
}

func sendTwoLines(page *tab, site *sim.Site, design *sim.Redesign, pressTwice bool) {
	t := page.t
	page.click(sim.ControlEditor)
	if page.eval(sim.ControlSend.Point()) != "" {
		t.Error("Send can be pressed with no text")
	}
	if design.Enter == "newline" {
		page.write("One line")
		page.await(sim.ControlSend.Point())
		page.press(input.Enter)
		page.write("and another")
	} else {
		page.write("One line\nand another")
	}
	submit := func() { page.click(sim.ControlSend) }
	if design.Enter == "" && design.Seed%3 == 0 {
		page.await(sim.ControlSend.Point())
		submit = func() { page.press(input.Enter) }
	}
	submit()
	if pressTwice {
		submit()
	}
	eventually(t, "the answer", func() bool { return len(site.Prompts()) > 0 && site.Prompts()[0].Finished })
	if got := site.Prompts()[0]; got.Text != "One line\nand another" || got.Model != "gpt-5-6" {
		t.Errorf("sent %q to %s", got.Text, got.Model)
	}
	page.await("!" + sim.ControlStop.Element())

	path := cmp.Or(design.SendPath, "/backend-api/f/conversation")
	for _, want := range []string{path, path + "/prepare"} {
		if !slices.ContainsFunc(site.Requests(), func(r sim.Request) bool { return r.Path == want && r.Status == 200 }) {
			t.Errorf("nothing was posted to %s", want)
		}
	}
}

// checkMarkup makes sure that the page has really lost what the redesign takes away.
func checkMarkup(page *tab, design *sim.Redesign) {
	editor := sim.ControlEditor.Element()
	for _, c := range []struct{ change, oldMark string }{
		{design.Container, editor + `.closest('form')`},
		{design.Editor, editor + `.matches('.ProseMirror,[role]')`},
		{design.Icons, `document.querySelector('main svg > path')`},
		{design.Names, `document.querySelector('[data-chatgpt-composer],[data-type="unified-composer"],[data-testid]')`},
		{design.Answers, `/:assistant"|author-role/.test(document.querySelector('main').innerHTML)`},
	} {
		if c.change != "" && page.eval("Boolean("+c.oldMark+")") == "true" {
			page.t.Errorf("despite %q, the page has %s", c.change, c.oldMark)
		}
	}
}

func useDecoys(page *tab, site *sim.Site, design *sim.Redesign) {
	use := func(name string, drawn bool, action func(sim.Control)) {
		if drawn {
			action(sim.Decoy(name))
			eventually(page.t, "the report of "+name, func() bool { return slices.Contains(site.Presses(), name) })
		}
	}
	click := func(control sim.Control) { page.click(control) }
	write := func(control sim.Control) {
		page.eval(control.Element() + ".focus()")
		page.write("text")
	}
	use("Start Voice", design.Voice != "" || design.WhenEmpty == "" || design.WhenEmpty == "replaces-voice", click)
	use("Dictate", design.Dictate != "", click)
	use("Upgrade", design.Upgrade != "", click)
	use("Share", design.Share != "", click)
	use("Send feedback", design.Feedback != "", click)
	use("Search chats", design.Search != "", write)
	use("Filter chats", design.SidebarFilter != "", write)
	use("hidden composer", design.HiddenEditor != "", write)

	page.click(sim.ControlEditor)
	page.write("A draft")
	use("Upgrade for longer messages", design.Longer != "", click)
	use("Improve prompt", design.Improve != "", click)
	use("Send later", design.SendLater != "", click)
	use("Clear", design.Clear != "", click)
}
