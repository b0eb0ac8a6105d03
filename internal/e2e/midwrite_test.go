package e2e

import (
	"bytes"
	"sync/atomic"
	"testing"

	"chatgpt-web2api/internal/sim"
)

// holdScript holds back the daemon's call of the last of these page scripts, once it has called them in order.
func (r *rig) holdScript(link *relay, scripts ...string) *sim.Hold {
	hold, ctx := sim.NewHold(), bounded(r.t)
	var called atomic.Int32
	link.set(func() {
		link.watch = func(message []byte) {
			next := int(called.Load())
			if next < len(scripts) && bytes.Contains(message, []byte(`"`+scripts[next]+`"`)) && int(called.Add(1)) == len(scripts) {
				hold.Wait(ctx)
			}
		}
	})
	return hold
}

func TestAPageThatChangesDuringTheWritingIsPreparedAgain(t *testing.T) {
	r := newRig(t, setup{stopped: true})
	link, tea := r.relayed(), obj{"conversation_id": sim.TeaChat}
	r.start()
	r.awaitReady()
	r.chat("one", tea).want(200)
	tab := r.tabOf(sim.TeaChat)

	// The site takes its editor away for a moment.
	writing := r.holdScript(link, "pastePlain")
	id := r.submit("two", tea)
	receive(t, "the paste", writing.Reached())
	r.chrome.eval(t, tab, theComposer+`.style.display = "none"`)
	waiting := r.holdScript(link, "inspectOnChange")
	writing.Release()
	eventually(t, "the turn waits for the editor, or has failed", func() bool {
		return isClosed(waiting.Reached()) || r.get("/v1/turns/"+id).str("status") == "failed"
	})
	r.chrome.eval(t, tab, theComposer+`.style.display = ""`)
	waiting.Release()
	r.ended(id).want(200, "content", echo("two"))

	// The user goes to a chat of their own, and begins to write.
	readingBack := r.holdScript(link, "pastePlain", "inspect")
	id = r.submit("three", tea)
	receive(t, "the reading back", readingBack.Reached())
	r.take(tab, r.siteURL+"/c/"+sim.TripChat)
	eventually(t, "their editor is there", func() bool { return r.chrome.eval(t, tab, `String(!!`+theComposer+`)`) == "true" })
	r.typeIn(tab, "mine")
	readingBack.Release()
	r.ended(id).want(200, "content", echo("three"))
	equal(t, "their draft", r.chrome.eval(t, tab, theComposer+".textContent"), "mine")
	r.sent("one", "two", "three")
}
