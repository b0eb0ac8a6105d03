package sim

import "fmt"

// Control names something on the page that a user can click, however the page has
// been redesigned. Nothing in the DOM marks it: a test asks the page's own script,
// by evaluating [Control.Element] or [Control.Point] in the tab's main world.
type Control string

// The controls.
const (
	ControlEditor Control = "editor"
	ControlSend   Control = "send"
	ControlStop   Control = "stop"
	ControlPicker Control = "picker"
	// ControlStandIn is the textarea that layout C shows before its editor.
	ControlStandIn Control = "stand-in"
)

// PickerRow is a row of the open picker, by its English label: a model ("GPT-5.6 Sol"),
// an effort ("High"), the slider ("Power"), or a way to further rows ("Select model",
// "Advanced", "Model", "Effort", "Older models").
func PickerRow(label string) Control { return Control("row " + label) }

// Decoy is a decoy of a [Redesign], by the name that it has in [Site.Presses].
func Decoy(name string) Control { return Control("decoy " + name) }

// Element is a JavaScript expression for the control's element. It is null while
// the control is absent or inert.
func (c Control) Element() string {
	return fmt.Sprintf(`(() => {
		const detail = {name: %s, element: null};
		dispatchEvent(new CustomEvent('sim-locate', {detail}));
		return detail.element;
	})()`, encode(string(c)))
}

// Point is a JavaScript expression that scrolls the control into view and gives its
// centre in the viewport, as "X Y". It is empty while a click there would not reach
// the control, or the control is disabled.
func (c Control) Point() string {
	return fmt.Sprintf(`((element) => {
		if (!element || element.matches(':disabled, [aria-disabled="true"]')) return '';
		element.scrollIntoView({block: 'nearest'});
		const box = element.getBoundingClientRect();
		const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
		return element.contains(document.elementFromPoint(x, y)) ? x + ' ' + y : '';
	})(%s)`, c.Element())
}
