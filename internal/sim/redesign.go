package sim

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Redesign describes a rebuilt page, except for its model picker. [DrawRedesign] makes one
// from a seed, and a test may also write one by hand. The traits method lists each field's
// values. An empty field means the same as on today's site, or no such decoy.
type Redesign struct {
	// Seed also decides hashed names and where wrappers go.
	Seed uint32

	// Container is the composer's element, in place of a form.
	Container string
	// Names says what becomes of ids, test ids, classes and data- attributes.
	// Attributes that hold a message's id are never dropped.
	Names    string
	Wrappers string
	Icons    string
	// Order is that of the composer's controls.
	Order string

	// Editor replaces ProseMirror. The other editors send their text unescaped.
	Editor      string
	EditorLabel string
	Enter       string

	// Buttons is the element of Send and of the decoys, in place of a submit button.
	Buttons string
	// SendLabel is what Send is called, and LabelIn is where it says so.
	SendLabel, LabelIn string
	// WhenEmpty is Send's state without text. Today one element is Voice, then Send.
	WhenEmpty string
	// DisabledBy replaces aria-disabled. A div always has aria-disabled.
	DisabledBy string

	// SendPath is as in [Faults], which wins if both are set. Any path will do.
	SendPath string
	// Answers can be marked by nothing but a heading and a message id.
	Answers string

	// Decoys, whose use shows in [Site.Presses]. Where Send takes the voice
	// button's place, there is one even if Voice is empty.

	Voice, Dictate                      string
	Clear, Improve, SendLater, Longer   string
	Upgrade, Share, Feedback            string
	Search, SidebarFilter, HiddenEditor string
}

func (r *Redesign) traits() []trait {
	return []trait{
		{"Container", &r.Container, odds{{"div", 55}, {"section", 10}}},
		{"Names", &r.Names, odds{{"renamed", 25}, {"hashed", 30}, {"dropped", 30}}},
		{"Wrappers", &r.Wrappers, odds{{"some", 40}, {"many", 30}}},
		{"Icons", &r.Icons, odds{{"named-sprites", 25}, {"hashed-sprites", 40}}},
		{"Order", &r.Order, odds{{"send-first", 15}, {"send-before-voice", 25}, {"above-editor", 10}}},
		{"Editor", &r.Editor, odds{{"textarea", 35}, {"editable", 30}}},
		{"EditorLabel", &r.EditorLabel, odds{{"new", 35}, {"none", 20}}},
		{"Enter", &r.Enter, odds{{"newline", 30}}},
		{"Buttons", &r.Buttons, odds{{"button", 20}, {"untyped", 25}, {"div-with-role", 25}, {"div", 15}}},
		{"SendLabel", &r.SendLabel, odds{{"Submit", 12}, {"Ask", 10}, {"Go", 8}, {"other-language", 20}, {"none", 25}}},
		{"LabelIn", &r.LabelIn, odds{{"title", 15}, {"text", 15}}},
		{"WhenEmpty", &r.WhenEmpty, odds{{"disabled", 35}, {"absent", 20}, {"replaces-voice", 20}}},
		{"DisabledBy", &r.DisabledBy, odds{{"attribute", 50}}},
		{"SendPath", &r.SendPath, odds{
			{"/backend-api/f/turn", 15}, {"/backend-api/v2/chat/messages", 15}, {"/backend-alt/f/conversation", 10}, {"/api/chat/send", 10},
		}},
		{"Answers", &r.Answers, odds{{"heading-and-id", 50}}},
		{"Voice", &r.Voice, odds{{"labelled", 50}, {"unlabelled", 25}}},
		{"Dictate", &r.Dictate, odds{{"stays", 60}, {"leaves", 20}}},
		{"Clear", &r.Clear, odds{{"appears", 20}, {"enables", 10}}},
		{"Improve", &r.Improve, odds{{"appears", 8}, {"enables", 12}}},
		{"SendLater", &r.SendLater, odds{{"appears", 5}, {"enables", 5}}},
		{"Longer", &r.Longer, odds{{"appears", 25}}},
		{"Upgrade", &r.Upgrade, odds{{"header", 35}, {"composer", 20}}},
		{"Share", &r.Share, odds{{"header", 40}, {"composer", 10}}},
		{"Feedback", &r.Feedback, odds{{"below", 20}}},
		{"Search", &r.Search, odds{{"input", 20}, {"form", 20}}},
		{"SidebarFilter", &r.SidebarFilter, odds{{"input", 20}, {"editable", 10}}},
		{"HiddenEditor", &r.HiddenEditor, odds{{"before", 15}, {"after", 15}}},
	}
}

// DrawRedesign returns the redesign of a seed.
func DrawRedesign(seed uint32) *Redesign {
	r := &Redesign{Seed: seed}
	drawTraits(r.traits(), rand.NewPCG(uint64(seed), 1))
	return r
}

// String lists the fields that are set, for a test's failure message.
func (r *Redesign) String() string { return describeTraits("redesign", r.Seed, r.traits()) }

// PickerRedesign is a rebuilt model picker. [DrawPickerRedesign] makes one from a
// seed. Its trigger always loses its test id, classes, data- attributes and label.
// The picker's other faults still apply.
type PickerRedesign struct {
	// Seed also decides hashed names.
	Seed uint32

	// Place is where the trigger moves to, from among the composer's controls.
	Place string
	// Trigger is its element, in place of a button.
	Trigger string
	// Shows is what the trigger displays, in place of the effort.
	Shows string
	// Label is its new label, if it has one.
	Label string
	// Popup can take aria-haspopup, aria-expanded and aria-controls away from it.
	Popup string
	// OpensOn replaces pointerdown.
	OpensOn string

	// Menu can be one list of models and efforts, in place of the slider and its views.
	Menu string
	// Roles replace menu and menuitemradio. Without any, only an icon marks the chosen row.
	Roles string
	// Rows is the rows' element, in place of a div.
	Rows string
	// Names is as in [Redesign], for the menu.
	Names string
}

func (p *PickerRedesign) traits() []trait {
	return []trait{
		{"Place", &p.Place, odds{{"header", 40}, {"above", 20}, {"below", 25}, {"sidebar", 15}}},
		{"Trigger", &p.Trigger, odds{{"div-with-role", 25}, {"div", 10}}},
		{"Shows", &p.Shows, odds{{"model", 30}, {"both", 40}}},
		{"Label", &p.Label, odds{{"Switch model", 20}, {"Response mode", 10}}},
		{"Popup", &p.Popup, odds{{"none", 20}}},
		{"OpensOn", &p.OpensOn, odds{{"click", 50}}},
		{"Menu", &p.Menu, odds{{"list", 30}}},
		{"Roles", &p.Roles, odds{{"listbox", 35}, {"none", 25}}},
		{"Rows", &p.Rows, odds{{"li", 30}, {"button", 30}}},
		{"Names", &p.Names, odds{{"renamed", 30}, {"hashed", 35}, {"dropped", 35}}},
	}
}

// DrawPickerRedesign returns the picker of a seed.
func DrawPickerRedesign(seed uint32) *PickerRedesign {
	p := &PickerRedesign{Seed: seed}
	drawTraits(p.traits(), rand.NewPCG(uint64(seed), 2))
	return p
}

// String lists the fields that are set, for a test's failure message.
func (p *PickerRedesign) String() string { return describeTraits("picker", p.Seed, p.traits()) }

// trait is a field of a redesign, and the values that it can have.
type trait struct {
	name  string
	field *string
	odds  odds
}

// odds are percentages. If they add up to less than 100, the rest is the chance of an empty field.
type odds []chance

type chance struct {
	value   string
	percent int
}

func drawTraits(traits []trait, source rand.Source) {
	for _, t := range traits {
		roll := int(source.Uint64() % 100)
		for _, c := range t.odds {
			if roll -= c.percent; roll < 0 {
				*t.field = c.value
				break
			}
		}
	}
}

func describeTraits(kind string, seed uint32, traits []trait) string {
	words := []string{fmt.Sprintf("%s %d:", kind, seed)}
	for _, t := range traits {
		if *t.field != "" {
			words = append(words, t.name+"="+*t.field)
		}
	}
	return strings.Join(words, " ")
}

// checkRedesigns finds misspelled values, which the page would treat as empty.
func (f *Faults) checkRedesigns() (err error) {
	redesign, picker := cmp.Or(f.Redesign, &Redesign{}), cmp.Or(f.PickerRedesign, &PickerRedesign{})
	for _, t := range append(redesign.traits(), picker.traits()...) {
		known := slices.ContainsFunc(t.odds, func(c chance) bool { return c.value == *t.field })
		if !known && *t.field != "" && t.field != &redesign.SendPath {
			err = errors.Join(err, fmt.Errorf("a redesign's %s cannot be %q", t.name, *t.field))
		}
	}
	return err
}

// movedSendPath is empty if sends go to the usual path.
func (f *Faults) movedSendPath() string {
	if f.Redesign == nil {
		return f.SendPath
	}
	return cmp.Or(f.SendPath, f.Redesign.SendPath)
}
