package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"
)

// viewer is a user at the status page.
type viewer struct {
	t      testing.TB
	chrome *chromium
	tab    proto.TargetTargetID
	// session stays open, since emulation ends with it.
	session proto.TargetSessionID
}

func newViewer(t testing.TB, address string) *viewer {
	v := &viewer{t: t, chrome: sharedChromium(t)}
	if os.Getenv("W2A_SCREENSHOTS") != "" {
		// The shared browser cannot take one.
		v.chrome = newChromium(t, "")
	}
	v.tab = v.chrome.open(t, address)
	v.session = must(v.chrome.attach(v.tab))
	// The page stays visible when another test's tab comes to the front.
	v.do(proto.EmulationSetFocusEmulationEnabled{Enabled: true})
	v.do(proto.EmulationSetDeviceMetricsOverride{Width: 1100, Height: 760, DeviceScaleFactor: 1})
	eventually(t, "the page has loaded", func() bool {
		// Nothing can be evaluated in a tab that is still on its way to the page.
		tabs := v.chrome.tabs(t, address+"/")
		return len(tabs) == 1 && strings.HasSuffix(tabs[0].Title, "· chatgpt-web2api")
	})
	return v
}

func (v *viewer) do(request proto.Request) {
	v.t.Helper()
	check(v.t, v.chrome.try(v.session, request, nil))
}

func (v *viewer) eval(format string, args ...any) string {
	v.t.Helper()
	return v.chrome.eval(v.t, v.tab, "String("+fmt.Sprintf(format, args...)+")")
}

// text is what an element shows, without what is folded away.
func (v *viewer) text(selector string) string {
	v.t.Helper()
	return v.eval(`[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.innerText).join("\n")`, selector)
}

// sees waits until the element shows each of these texts.
func (v *viewer) sees(selector string, texts ...string) {
	v.t.Helper()
	for _, text := range texts {
		eventually(v.t, fmt.Sprintf("%s shows %q", selector, text), func() bool { return strings.Contains(v.text(selector), text) })
	}
}

// count is how many of these elements are visible.
func (v *viewer) count(selector string) int {
	v.t.Helper()
	return must(strconv.Atoi(v.eval(`[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).length`, selector)))
}

func (v *viewer) counts(selector string, want int) {
	v.t.Helper()
	eventually(v.t, fmt.Sprintf("the page shows %d of %s", want, selector), func() bool { return v.count(selector) == want })
}

func (v *viewer) focuses(selector string) {
	v.t.Helper()
	eventually(v.t, selector+" has the focus", func() bool { return v.eval("document.activeElement.matches(%q)", selector) == "true" })
}

// middle is the point on the screen at which to click an element.
func (v *viewer) middle(selector string) (at proto.Point) {
	v.t.Helper()
	v.counts(selector, 1)
	check(v.t, json.Unmarshal([]byte(v.eval(`((element) => {
		element.scrollIntoView({block: "nearest"});
		const {x, y, width, height} = element.getBoundingClientRect();
		return JSON.stringify({x: x + width / 2, y: y + height / 2});
	})(document.querySelector(%q))`, selector)), &at))
	return at
}

// click makes the nth click of a series: 2 is the second half of a double click.
func (v *viewer) click(at proto.Point, nth int) {
	v.t.Helper()
	for _, kind := range []proto.InputDispatchMouseEventType{proto.InputDispatchMouseEventTypeMousePressed, proto.InputDispatchMouseEventTypeMouseReleased} {
		v.do(proto.InputDispatchMouseEvent{Type: kind, X: at.X, Y: at.Y, Button: proto.InputMouseButtonLeft, ClickCount: nth})
	}
}

// activate presses Enter on an element.
func (v *viewer) activate(selector string) {
	v.t.Helper()
	v.counts(selector, 1)
	v.eval("document.querySelector(%q).focus()", selector)
	v.enter()
}

// ask sends a prompt from the page's box.
func (v *viewer) ask(text string) {
	v.t.Helper()
	v.typeInto("#prompt", text)
	const control = 2
	v.press("Enter", 13, "", control)
}

func (v *viewer) unlock(key string) {
	v.t.Helper()
	v.typeInto("#key", key)
	v.enter()
}

// rowOf selects the row of a turn or a batch.
func rowOf(id string) string { return fmt.Sprintf("#work [data-key=%q]", id) }

func (v *viewer) press(key string, code int, text string, modifiers int) {
	v.t.Helper()
	for _, kind := range []proto.InputDispatchKeyEventType{proto.InputDispatchKeyEventTypeKeyDown, proto.InputDispatchKeyEventTypeKeyUp} {
		v.do(proto.InputDispatchKeyEvent{Type: kind, Key: key, WindowsVirtualKeyCode: code, Text: text, Modifiers: modifiers})
	}
}

func (v *viewer) enter() { v.press("Enter", 13, "\r", 0) }

// tabTo presses Tab or Shift+Tab. It never goes past the page's end, where the focus would leave the page.
func (v *viewer) tabTo(selector string) {
	v.t.Helper()
	eventually(v.t, "Tab reaches "+selector, func() bool {
		const shift = 8
		place := v.eval(`((target) => {
			if (!target?.checkVisibility()) return "absent";
			if (target === document.activeElement) return "here";
			return document.activeElement.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_PRECEDING ? "before" : "after";
		})(document.querySelector(%q))`, selector)
		if modifiers, shown := map[string]int{"before": shift, "after": 0}[place]; shown {
			v.press("Tab", 9, "", modifiers)
		}
		return place == "here"
	})
}

func (v *viewer) typeInto(selector, text string) {
	v.t.Helper()
	v.tabTo(selector)
	v.do(proto.InputInsertText{Text: text})
}

// look shows the page at a width and in a scheme. With W2A_SCREENSHOTS naming a folder, it keeps a picture there.
func (v *viewer) look(name string, width int, scheme string) (background string) {
	v.t.Helper()
	v.do(proto.EmulationSetDeviceMetricsOverride{Width: width, Height: 760, DeviceScaleFactor: 1})
	v.do(proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	equal(v.t, "whether the page scrolls sideways", v.eval("document.documentElement.scrollWidth > document.documentElement.clientWidth"), "false")
	if folder := os.Getenv("W2A_SCREENSHOTS"); folder != "" {
		var height int
		check(v.t, json.Unmarshal([]byte(v.eval("document.documentElement.scrollHeight")), &height))
		v.do(proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1.5})
		var picture proto.PageCaptureScreenshotResult
		check(v.t, v.chrome.try(v.session, proto.PageCaptureScreenshot{}, &picture))
		check(v.t, os.WriteFile(filepath.Join(folder, name+".png"), picture.Data, 0o600))
	}
	return v.eval("getComputedStyle(document.body).backgroundColor")
}
