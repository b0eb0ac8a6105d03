package e2e

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
)

const byStructure = "goes by what the controls do"

// mutate makes the site's next page loads a mutant. Every one has decoys; some
// open in Work mode, and some show a stand-in first.
func mutate(seed int) func(*sim.Faults) {
	return func(f *sim.Faults) {
		f.MutateSeed, f.Decoys, f.Work, f.MountDelay = uint32(seed), true, seed%4 == 0, 0
		if seed%5 == 0 {
			f.MountDelay = 100 * time.Millisecond
		}
	}
}

var mutants = flag.Int("mutants", 10, "how many seeded redesigns of the page to send to; the full test is 100")

func TestSendsOutliveRedesigns(t *testing.T) {
	t.Parallel()
	var tried, failed atomic.Int32
	t.Cleanup(func() {
		t.Logf("a plain send succeeded on %d of %d mutants", tried.Load()-failed.Load(), tried.Load())
		if 100*failed.Load() > 5*tried.Load() {
			t.Error("more than 5 in 100 took no prompt")
		}
	})
	seeds := map[sim.Layout][]int{}
	for seed := 1; seed <= *mutants; seed++ {
		layout := sim.LayoutC
		if seed%10 >= 7 {
			layout = sim.LayoutB
		}
		seeds[layout] = append(seeds[layout], seed)
	}
	for layout, all := range seeds {
		for part := range slices.Chunk(all, 35) {
			t.Run(fmt.Sprint(layout, part[0]), func(t *testing.T) {
				r := newRig(t, setup{layout: layout, faults: mutate(part[0]), env: []string{"W2A_MAX_TABS=1"}})
				failed.Add(int32(r.sendToMutants(part)))
				tried.Add(int32(len(part)))
			})
		}
	}
}

// sendToMutants returns how many took no prompt. The daemon loads its next page
// as a turn ends, so the site is redesigned during the turn before.
func (r *rig) sendToMutants(seeds []int) (failed int) {
	var wanted []string
	for i, seed := range seeds {
		redesign := func() { r.site.Set(mutate(seeds[(i+1)%len(seeds)])) }
		r.site.Script(func(sim.Prompt) sim.Reply {
			redesign()
			return sim.Reply{Text: "ok"}
		})
		prompt := fmt.Sprintf("Mutant %d: a_b *c*\n\n    indented 中文 https://example.test/a_b", seed)
		if i%2 == 1 {
			prompt = fmt.Sprintf("Mutant %d: a_b on one line", seed)
		}
		r.awaitSpare()
		got := r.chat(prompt)
		if got.status != 200 {
			r.t.Logf("mutant %d: %s", seed, got.want(got.status, "error.sent", "no").str("error.message"))
			failed++
			redesign()
			r.restart() // its spare is still this mutant
			continue
		}
		tab := r.tabOf(got.want(200, "choices.0.message.content", "ok", "prompt_exact", true).str("conversation_id"))
		equal(r.t, "the mutant that took it", r.chrome.eval(r.t, tab, `/"MutateSeed":(\d+)/.exec(document.head.innerHTML)[1]`), strconv.Itoa(seed))
		wanted = append(wanted, prompt)
	}
	for _, prompt := range r.sent(wanted...) {
		if !prompt.New || prompt.Work || prompt.Temporary || prompt.SignedOut || prompt.Attempts != 1 || prompt.ProjectID != "" || len(prompt.Attachments) > 0 {
			r.t.Errorf("sent wrongly: %+v", prompt)
		}
	}
	equal(r.t, "presses of the user's buttons", len(r.site.Presses()), 0)
	return failed
}

func (r *rig) override(content string) {
	r.t.Helper()
	check(r.t, os.WriteFile(r.overrideFile(), []byte(content), 0o600))
}

func (r *rig) warnings() string { return fmt.Sprint(r.get("/health").at("warnings")) }

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	reply{t: t, text: text}.says(parts...)
}

func TestAnUnknownPageIsUsedWithCareAndFixedByAFile(t *testing.T) {
	// This mutant has lost the names of its form and its turns.
	r := newRig(t, setup{faults: mutate(unknownMutant)})
	id := r.chat("one").answers(echo("one")).str("conversation_id")
	contains(t, r.warnings(), byStructure)

	// Stop may be out of sight, so the site is asked whether an answer runs.
	r.chat("two", obj{"conversation_id": id}).answers(echo("two"))
	reads := r.reads()
	equal(t, "reads", len(reads), 1)
	equal(t, "the read", reads[0].Path, "/backend-api/conversation/"+id+"/stream_status")

	// The gate stands behind the guess.
	r.site.Set(func(f *sim.Faults) { f.Misdirect.Conversation = sim.TeaChat })
	r.chat("astray", obj{"conversation_id": id}).fails(502, "send_mismatch", "no")
	r.site.Set(func(f *sim.Faults) { f.Misdirect.Conversation = "" })

	table, _, code := r.cli("doctor")
	equal(t, "doctor's exit code while sends work", code, 0)
	contains(t, table, "WARNING", "Fix: ", r.overrideFile())

	for content, problem := range map[string]string{
		`{"layouts": [{"name": "C", "from": "form"}]}`:  `"C.from" is not a key (did you mean "form"?)`,
		`{"layouts": [{"name": "C", "form": "form["}]}`: "C.form is not a valid CSS selector",
	} {
		r.override(content)
		r.chat(problem).want(200)
		contains(t, r.warnings(), problem, byStructure)
	}
	table, _, code = r.cli("doctor")
	equal(t, "doctor's exit code with a bad file", code, 1)
	contains(t, table, "Correct the file")

	r.override(`{"layouts": [{"name": "D", "marker": "main", "form": "form:has(input[type=file])", "editor": "[role=textbox]"}]}`)
	r.chat("fixed").answers(echo("fixed"))
	equal(t, "the warnings once it is fixed", r.warnings(), "[]")
	equal(t, "prompts that the site got", len(r.site.Prompts()), 5)
}

const unknownMutant = 3

func TestAPromptDoesNotJoinATurnWhoseStopIsOutOfSight(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) {
		f.Redesign = &sim.Redesign{Names: "hashed", Icons: "hashed-sprites", SendLabel: "none"}
	}})
	id := r.chat("ours").want(200).str("conversation_id")

	hold := sim.NewHold()
	r.reply(sim.Reply{Text: "slow", BeforeChunk: hold.At(0)})
	tab := r.tabOf(id)
	r.chrome.eval(t, tab, `[...document.querySelectorAll("[role=textbox]")].at(-1).focus(), document.execCommand("insertText", false, "theirs")`)
	eventually(t, "the user's prompt is sent", func() bool {
		r.chrome.eval(t, tab, `[...document.forms].at(-1).requestSubmit()`)
		return len(r.site.Prompts()) == 2
	})
	receive(t, "the user's turn", hold.Reached())

	operation := r.submit("next", obj{"conversation_id": id})
	eventually(t, "the site is asked twice", func() bool { return len(r.reads()) >= 2 })
	r.sent("ours", "theirs")
	hold.Release()
	r.ended(operation).want(200, "status", "completed")
	r.sent("ours", "theirs", "next")
}

func TestAStreamInAnUnknownEncodingIsReadBack(t *testing.T) {
	t.Parallel()
	// The second change comes unannounced.
	for _, encoding := range []string{"v2", "v1"} {
		t.Run(encoding, func(t *testing.T) {
			r := newRig(t, setup{env: []string{"W2A_STALL_SECONDS=2"}})
			const answer = "The whole answer, from the saved conversation."
			r.reply(sim.Reply{Text: answer, Encoding: encoding})
			text, _ := drain(r.stream("/v1/chat/completions", chatBody("hello")))
			equal(t, "the streamed answer", text, answer)
			r.sent("hello")
			if warnings := r.warnings(); !strings.Contains(warnings, "could not be decoded") {
				t.Errorf("the warnings are %s", warnings)
			}
		})
	}
}
