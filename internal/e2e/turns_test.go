package e2e

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"chatgpt-web2api/internal/sim"
)

// holdAnswers has the site stop after each answer's first chunk.
func (r *rig) holdAnswers() *sim.Hold {
	hold := sim.NewHold()
	r.site.Script(func(prompt sim.Prompt) sim.Reply {
		return sim.Reply{Chunks: []string{"About ", prompt.Text, "."}, BeforeChunk: hold.At(1)}
	})
	return hold
}

// abandon makes a request and hangs up when told.
func (r *rig) abandon(body obj, when <-chan struct{}) {
	ctx, hangUp := context.WithCancel(bounded(r.t))
	gone := later(func() reply {
		if response, err := r.open(ctx, http.MethodPost, "/v1/chat/completions", body); err == nil {
			response.Body.Close()
		}
		return reply{}
	})
	receive(r.t, "the moment to hang up", when)
	hangUp()
	<-gone
}

func TestAKeyNamesOneTurnAcrossTransportsAndRestarts(t *testing.T) {
	r := newRig(t, setup{})
	const path = "/v1/chat/completions"
	first := r.post(path, chatBody("one"), "Idempotency-Key", "k1").answers(echo("one"))
	r.restart()
	r.chat("one", obj{"operation_id": "k1"}).want(200, "id", first.str("id"), "conversation_id", first.str("conversation_id"))
	r.chat("other", obj{"operation_id": "k1"}).fails(409, "idempotency_conflict", "no")
	r.chat("x", obj{"operation_id": "bad key"}).fails(400, "invalid_request", "no")
	r.agent().call("wait_reply", obj{"operation_id": "k1"}).want(200, "content", echo("one")).says(echo("one"), first.str("conversation_id"))
	r.get("/v1/send-status?operation_id=k1").want(200, "state", "completed", "can_retry_send", false, "message_id", r.sent("one")[0].MessageID)
	r.get("/v1/send-status?operation_id=none").want(200, "state", "not_found")
	r.get("/v1/turns/none").fails(404, "not_found", "no")

	// What provably never left may be tried again under its key.
	r.site.Set(func(f *sim.Faults) { f.Misdirect.Prefix = "x" })
	r.chat("two", obj{"operation_id": "k2"}).fails(502, "send_mismatch", "no")
	r.get("/v1/send-status?operation_id=k2").want(200, "state", "not_sent", "can_retry_send", true)
	r.site.Set(func(f *sim.Faults) { f.Misdirect.Prefix = "" })
	r.chat("two", obj{"operation_id": "k2"}).answers(echo("two"))
	r.sent("one", "two")
	r.get("/v1/turns?limit=1").want(200, "data.0.operation_id", "k2", "has_more", true)
	r.get("/v1/turns?after=k2").want(200, "data.0.operation_id", "k1", "has_more", false)
	equal(t, "receipts", r.get("/v1/send-status").count("receipts"), 2)
}

func TestRequestsWithNoKey(t *testing.T) {
	r := newRig(t, setup{})
	here := obj{"conversation_id": sim.TeaChat}
	hold := r.holdAnswers()
	r.abandon(chatBody("continue", here), hold.Reached())
	running := r.submit("continue", here)
	hold.Release()
	eventually(t, "the turn ends with nobody waiting", func() bool { return r.get("/v1/send-status").str("receipts.0.state") == "completed" })
	r.chat("continue", here).want(200, "operation_id", running)
	r.post("/v1/chat/completions", chatBody("continue", here), "X-Stainless-Retry-Count", "1").want(200, "operation_id", running)
	r.sent("continue")

	// Its answer was delivered, so the same words ask for more.
	r.chat("continue", here).answers("About continue.")
	r.sent("continue", "continue")

	// So it is when the answer is collected by its conversation.
	uncollected := r.submit("continue", here)
	eventually(t, "the turn ends", func() bool { return r.get("/v1/send-status").str("receipts.0.state") == "completed" })
	r.agent().call("wait_reply", here).want(200, "status", "replied", "operation_id", uncollected)
	r.chat("continue", here).want(200)
	r.sent("continue", "continue", "continue", "continue")
}

func TestAnMCPSessionContinuesOnlyItsOwnConversation(t *testing.T) {
	r := newRig(t, setup{})
	one, other := r.agent(), r.agent()
	say := func(a agent, message string, more obj, continued bool) string {
		t.Helper()
		more["message"] = message
		return a.call("chat_completion", more).want(200, "continued", continued, "status", "completed").str("conversation_id")
	}
	first := say(one, "go", obj{"system_prompt": "Be brief."}, false)
	theirs := say(other, "go", obj{}, false)
	equal(t, "the next turn's conversation", say(one, "go", obj{"system_prompt": "Be brief."}, true), first)
	equal(t, "the other session's conversation", say(other, "go", obj{}, true), theirs)
	say(one, "a", obj{"system_prompt": "Be long."}, false)
	say(one, "b", obj{"project_id": sim.NotesProject}, false)
	say(one, "c", obj{"project_id": sim.NotesProject}, true)
	r.sent("[System Instructions]\nBe brief.\n\n[User]\ngo", "go", "go", "go", "[System Instructions]\nBe long.\n\n[User]\na", "b", "c")

	// The second is submitted before the first has a conversation.
	hold := sim.NewHold()
	r.reply(sim.Reply{Text: "ok", BeforeHeaders: hold.Wait})
	d := one.call("chat_completion", obj{"message": "d", "new_conversation": true, "wait": false}).want(200, "status", "running", "content", "")
	e := one.call("chat_completion", obj{"message": "e", "wait": false}).want(200, "continued", true)
	ids := []string{d.str("operation_id"), e.str("operation_id")}
	other.call("wait_reply", obj{"operation_ids": ids, "timeout_seconds": 0.05}).want(200, "status", "running")
	hold.Release()
	both := other.call("wait_reply", obj{"operation_ids": ids, "all": true}).want(200, "status", "completed", "turns.1.content", "ok")
	equal(t, "the follower's conversation", both.str("turns.1.conversation_id"), both.str("turns.0.conversation_id"))

	one.call("chat_completion", obj{"message": "x", "conversationId": first}).want(500).says("conversationId", "sent: no", "(invalid_request)")
}

func TestH21EndingAWaitDoesNotEndTheTurn(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_HEARTBEAT_SECONDS=0.05"}})
	hold := r.holdAnswers()
	a := r.agent()
	progress := make(chan string, 1)
	a.OnNotification(func(notification mcp.JSONRPCNotification) {
		if message, _ := notification.Params.AdditionalFields["message"].(string); strings.HasPrefix(message, "running") && len(progress) == 0 {
			progress <- message
		}
	})
	id := a.call("chat_completion", obj{"message": "long", "timeout_seconds": 0.05}).
		want(200, "status", "running", "content", "").says("Do not resend", "wait_reply").str("operation_id")
	ctx, giveUp := context.WithCancel(bounded(t))
	gone := later(func() reply {
		_, _ = a.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{ // it is cancelled below
			Name: "wait_reply", Arguments: obj{"operation_id": id}, Meta: &mcp.Meta{ProgressToken: "p"},
		}})
		return reply{}
	})
	equal(t, "whether progress names the turn", strings.Contains(receive(t, "progress", progress), id), true)
	giveUp()
	<-gone
	check(t, a.Close())

	again := r.agent()
	equal(t, "whether the status shows the answer", strings.Contains(again.call("get_send_status", obj{"operation_id": id}).want(200).text, "About"), false)
	hold.Release()
	again.call("wait_reply", obj{"operation_id": id}).want(200, "status", "completed", "content", "About long.")
	r.sent("long")
}

func TestWaitingForAnAnswerThatThePersonBegan(t *testing.T) {
	r := newRig(t, setup{})
	a := r.agent()
	wait := func(more obj) reply {
		more["conversation_id"], more["poll_seconds"] = sim.TeaChat, 0.02
		return a.call("wait_reply", more)
	}
	wait(obj{"since_total": 2, "timeout_seconds": 0.3}).want(200, "status", "timeout", "content", "")
	must(r.site.AddMessages(sim.TeaChat, "", sim.Message{Role: "user", Text: "theirs"}))
	wait(obj{"dead_after_seconds": 0.1}).want(200, "status", "dead", "last_role", "user", "total", 3)
	before := len(r.reads())
	waiting := later(func() reply { return wait(obj{"since_total": 3}) })
	eventually(t, "the wait has begun", func() bool { return len(r.reads()) > before+1 })
	must(r.site.AddMessages(sim.TeaChat, "", sim.Message{Role: "assistant", Text: "for them"}))
	receive(t, "the reply", waiting).want(200, "status", "replied", "content", "for them", "total", 4)
	r.sent()
}

func TestH23CancelSaysWhatIsKnown(t *testing.T) {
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

func TestAWaitingReplyKeepsItsConnectionAlive(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_HEARTBEAT_SECONDS=0.02"}})
	hold := r.holdAnswers()
	interim := make(chan int, 1)
	ctx := httptrace.WithClientTrace(bounded(t), &httptrace.ClientTrace{Got1xxResponse: func(code int, _ textproto.MIMEHeader) error {
		if len(interim) == 0 {
			interim <- code
		}
		return nil
	}})
	// Others get their headers late, then spaces.
	padded, err := r.open(ctx, http.MethodPost, "/v1/chat/completions", chatBody("slow"), "User-Agent", "Python-urllib/3.11")
	check(t, err)
	defer padded.Body.Close()
	equal(t, "interim statuses for Python", len(interim), 0)

	node := later(func() reply {
		response, err := r.open(ctx, http.MethodPost, "/v1/chat/completions", chatBody("slow"), "User-Agent", "OpenAI/JS 7.0")
		if err != nil {
			return reply{t: t, text: err.Error()}
		}
		defer response.Body.Close()
		return reply{t: t, status: response.StatusCode, text: string(must(io.ReadAll(response.Body)))}
	})
	equal(t, "the interim status for Node", receive(t, "an interim status", interim), http.StatusProcessing)
	hold.Release()
	equal(t, "the first byte for Node", receive(t, "the answer", node).want(200).says("About slow.").text[0], '{')
	body := string(must(io.ReadAll(padded.Body)))
	equal(t, "whether it is spaces, then the answer", body[0] == ' ' && strings.Contains(body, "About slow."), true)
	r.sent("slow")
}

func TestImpatientClientsCauseOneSendEach(t *testing.T) {
	r := newRig(t, setup{})
	for _, client := range []string{"openai", "ai-sdk", "langchain"} {
		hold := r.holdAnswers()
		// The script asks for this address once its first attempt has timed out and it has tried again.
		retried := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hold.Release() }))
		t.Cleanup(retried.Close)
		r.node("impatient.mjs", client, retried.URL).want(200, "answer", "About "+client+".")
	}
	r.sent("openai", "ai-sdk", "langchain")
}

func TestOldTurnsAreDeleted(t *testing.T) {
	r := newRig(t, setup{})
	id := r.chat("old").want(200).str("operation_id")
	r.env = append(r.env, "W2A_TURN_RETENTION_DAYS=0.00000001")
	r.restart()
	eventually(t, "the turn is gone", func() bool { return r.get("/v1/turns/"+id).status == 404 })
}
