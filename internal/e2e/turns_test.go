package e2e

import (
	"testing"

	"chatgpt-web2api/internal/sim"
)

func TestCancelSaysWhatIsKnown(t *testing.T) {
	r := newRig(t, setup{})
	cancel := func(id string) reply { return r.post("/v1/turns/"+id+"/cancel", nil) }
	here := obj{"conversation_id": sim.TeaChat}
	hold := r.holdAnswers()
	running := r.submit("first", here)
	receive(t, "the first turn", hold.Reached())
	r.until(running, "sent", "yes")
	queued := r.submit("second", here)
	r.get("/v1/turns/"+queued).want(200, "status", "queued", "queue_position", 1).says("expected_start")
	r.agent().call("cancel_turn", obj{"operation_id": queued}).want(200, "status", "cancelled", "cancel", "withdrawn", "sent", "no")
	cancel(running).want(200, "status", "cancelled", "cancel", "stopped", "sent", "yes", "content", "")
	equal(t, "whether the site stopped", r.sent("first")[0].Stopped, true)

	// In a new chat the page's own Stop tells the site nothing.
	hold = r.holdAnswers()
	fresh := r.submit("third")
	receive(t, "the third turn", hold.Reached())
	r.until(fresh, "sent", "yes")
	cancel(fresh).want(200, "cancel", "stopped")
	equal(t, "whether the site stopped", r.site.Prompts()[1].Stopped, true)

	// Accepted, with no response yet: nothing can be known.
	hold = sim.NewHold()
	r.reply(sim.Reply{Text: "LATE", BeforeHeaders: hold.Wait})
	blind := r.submit("fourth", here)
	receive(t, "the fourth turn", hold.Reached())
	cancel(blind).want(200, "status", "cancelled", "cancel", "may_still_be_running", "sent", "unknown")
	r.site.Script(nil)
	next := r.submit("fifth", here)
	hold.Release()
	r.ended(next).want(200, "content", echo("fifth"))
	r.sent("first", "third", "fourth", "fifth")
}
