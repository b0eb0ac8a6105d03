package apitest

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sim"
)

// abandon makes a request and hangs up when told.
func (r *rig) abandon(body obj, when <-chan struct{}) {
	ctx, hangUp := context.WithCancel(bounded(r.T))
	gone := later(func() Reply {
		if response, err := r.Open(ctx, http.MethodPost, "/v1/chat/completions", body); err == nil {
			response.Body.Close()
		}
		return Reply{}
	})
	receive(r.T, "the moment to hang up", when)
	hangUp()
	<-gone
}

func TestAKeyNamesOneTurnAcrossTransportsAndRestarts(t *testing.T) {
	r := newRig(t, setup{})
	const path = "/v1/chat/completions"
	first := r.Post(path, chatBody("one"), "Idempotency-Key", "k1").Answers(echo("one"))
	r.restart()
	r.Chat("one", obj{"operation_id": "k1"}).Want(200, "id", first.Str("id"), "conversation_id", first.Str("conversation_id"))
	r.Chat("other", obj{"operation_id": "k1"}).Fails(409, "idempotency_conflict", "no")
	r.Chat("x", obj{"operation_id": "bad key"}).Fails(400, "invalid_request", "no")
	r.Agent().Call("wait_reply", obj{"operation_id": "k1"}).Want(200, "content", echo("one")).Says(echo("one"), first.Str("conversation_id"))
	r.Get("/v1/send-status?operation_id=k1").Want(200, "state", "completed", "can_retry_send", false, "message_id", r.Sent("one")[0].MessageID)
	r.Get("/v1/send-status?operation_id=none").Want(200, "state", "not_found")
	r.Get("/v1/turns/none").Fails(404, "not_found", "no")

	// What provably never left may be tried again under its key.
	r.browser.prepareError.Store(errcode.GateRefused.Errorf("the page has other text"))
	r.Chat("two", obj{"operation_id": "k2"}).Fails(502, "send_mismatch", "no")
	r.Get("/v1/send-status?operation_id=k2").Want(200, "state", "not_sent", "can_retry_send", true)
	r.browser.prepareError.Store(nil)
	r.Chat("two", obj{"operation_id": "k2"}).Answers(echo("two"))
	r.Sent("one", "two")
	r.Get("/v1/turns?limit=1").Want(200, "data.0.operation_id", "k2", "has_more", true)
	r.Get("/v1/turns?after=k2").Want(200, "data.0.operation_id", "k1", "has_more", false)
	equal(t, "receipts", r.Get("/v1/send-status").Count("receipts"), 2)
}

func TestRequestsWithNoKey(t *testing.T) {
	r := newRig(t, setup{})
	here := obj{"conversation_id": sim.TeaChat}
	hold := r.HoldAnswers()
	r.abandon(chatBody("continue", here), hold.Reached())
	running := r.Submit("continue", here)
	hold.Release()
	eventually(t, "the turn ends with nobody waiting", func() bool { return r.Get("/v1/send-status").Str("receipts.0.state") == "completed" })
	r.Chat("continue", here).Want(200, "operation_id", running)
	r.Post("/v1/chat/completions", chatBody("continue", here), "X-Stainless-Retry-Count", "1").Want(200, "operation_id", running)
	r.Sent("continue")

	// Its answer was delivered, so the same words ask for more.
	r.Chat("continue", here).Answers("About continue.")
	r.Sent("continue", "continue")

	// So it is when the answer is collected by its conversation.
	uncollected := r.Submit("continue", here)
	eventually(t, "the turn ends", func() bool { return r.Get("/v1/send-status").Str("receipts.0.state") == "completed" })
	r.Agent().Call("wait_reply", here).Want(200, "status", "replied", "operation_id", uncollected)
	r.Chat("continue", here).Want(200)
	r.Sent("continue", "continue", "continue", "continue")
}

func TestAnMCPSessionContinuesOnlyItsOwnConversation(t *testing.T) {
	r := newRig(t, setup{})
	one, other := r.Agent(), r.Agent()
	say := func(a Agent, message string, more obj, continued bool) string {
		t.Helper()
		more["message"] = message
		return a.Call("chat_completion", more).Want(200, "continued", continued, "status", "completed").Str("conversation_id")
	}
	first := say(one, "go", obj{"system_prompt": "Be brief."}, false)
	theirs := say(other, "go", obj{}, false)
	equal(t, "the next turn's conversation", say(one, "go", obj{"system_prompt": "Be brief."}, true), first)
	equal(t, "the other session's conversation", say(other, "go", obj{}, true), theirs)
	say(one, "a", obj{"system_prompt": "Be long."}, false)
	say(one, "b", obj{"project_id": sim.NotesProject}, false)
	say(one, "c", obj{"project_id": sim.NotesProject}, true)
	r.Sent("[System Instructions]\nBe brief.\n\n[User]\ngo", "go", "go", "go", "[System Instructions]\nBe long.\n\n[User]\na", "b", "c")

	// The second is submitted before the first has a conversation.
	hold := sim.NewHold()
	r.Reply(sim.Reply{Text: "ok", BeforeHeaders: hold.Wait})
	d := one.Call("chat_completion", obj{"message": "d", "new_conversation": true, "wait": false}).Want(200, "status", "running", "content", "")
	e := one.Call("chat_completion", obj{"message": "e", "wait": false}).Want(200, "continued", true)
	ids := []string{d.Str("operation_id"), e.Str("operation_id")}
	other.Call("wait_reply", obj{"operation_ids": ids, "timeout_seconds": 0.05}).Want(200, "status", "running")
	hold.Release()
	both := other.Call("wait_reply", obj{"operation_ids": ids, "all": true}).Want(200, "status", "completed", "turns.1.content", "ok")
	equal(t, "the follower's conversation", both.Str("turns.1.conversation_id"), both.Str("turns.0.conversation_id"))

	one.Call("chat_completion", obj{"message": "x", "conversationId": first}).Want(500).Says("conversationId", "sent: no", "(invalid_request)")
}

func TestEndingAWaitDoesNotEndTheTurn(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.Heartbeat = 50 * time.Millisecond }})
	hold := r.HoldAnswers()
	a := r.Agent()
	progress := make(chan string, 1)
	a.OnNotification(func(notification mcp.JSONRPCNotification) {
		if message, _ := notification.Params.AdditionalFields["message"].(string); strings.HasPrefix(message, "running") && len(progress) == 0 {
			progress <- message
		}
	})
	id := a.Call("chat_completion", obj{"message": "long", "timeout_seconds": 0.05}).
		Want(200, "status", "running", "content", "").Says("Do not resend", "wait_reply").Str("operation_id")
	ctx, giveUp := context.WithCancel(bounded(t))
	gone := later(func() Reply {
		_, _ = a.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{ // it is cancelled below
			Name: "wait_reply", Arguments: obj{"operation_id": id}, Meta: &mcp.Meta{ProgressToken: "p"},
		}})
		return Reply{}
	})
	equal(t, "whether progress names the turn", strings.Contains(receive(t, "progress", progress), id), true)
	giveUp()
	<-gone
	check(t, a.Close())

	again := r.Agent()
	equal(t, "whether the status shows the answer", strings.Contains(again.Call("get_send_status", obj{"operation_id": id}).Want(200).Text, "About"), false)
	hold.Release()
	again.Call("wait_reply", obj{"operation_id": id}).Want(200, "status", "completed", "content", "About long.")
	r.Sent("long")
}

func TestWaitingForAnAnswerThatTheUserBegan(t *testing.T) {
	r := newRig(t, setup{})
	a := r.Agent()
	wait := func(more obj) Reply {
		more["conversation_id"], more["poll_seconds"] = sim.TeaChat, 0.02
		return a.Call("wait_reply", more)
	}
	wait(obj{"since_total": 2, "timeout_seconds": 0.3}).Want(200, "status", "timeout", "content", "")
	must(r.Site.AddMessages(sim.TeaChat, "", sim.Message{Role: "user", Text: "theirs"}))
	wait(obj{"dead_after_seconds": 0.1}).Want(200, "status", "dead", "last_role", "user", "total", 3)
	before := len(r.Reads())
	waiting := later(func() Reply { return wait(obj{"since_total": 3}) })
	eventually(t, "the wait has begun", func() bool { return len(r.Reads()) > before+1 })
	must(r.Site.AddMessages(sim.TeaChat, "", sim.Message{Role: "assistant", Text: "for them"}))
	receive(t, "the reply", waiting).Want(200, "status", "replied", "content", "for them", "total", 4)
	r.Sent()
}

func TestAWaitingReplyKeepsItsConnectionAlive(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.Heartbeat = 20 * time.Millisecond }})
	hold := r.HoldAnswers()
	interim := make(chan int, 1)
	ctx := httptrace.WithClientTrace(bounded(t), &httptrace.ClientTrace{Got1xxResponse: func(code int, _ textproto.MIMEHeader) error {
		if len(interim) == 0 {
			interim <- code
		}
		return nil
	}})
	// Others get their headers late, then spaces.
	padded, err := r.Open(ctx, http.MethodPost, "/v1/chat/completions", chatBody("slow"), "User-Agent", "Python-urllib/3.11")
	check(t, err)
	defer padded.Body.Close()
	equal(t, "interim statuses for Python", len(interim), 0)

	node := later(func() Reply {
		response, err := r.Open(ctx, http.MethodPost, "/v1/chat/completions", chatBody("slow"), "User-Agent", "OpenAI/JS 7.0")
		if err != nil {
			return Reply{T: t, Text: err.Error()}
		}
		defer response.Body.Close()
		return Reply{T: t, Status: response.StatusCode, Text: string(must(io.ReadAll(response.Body)))}
	})
	equal(t, "the interim status for Node", receive(t, "an interim status", interim), http.StatusProcessing)
	hold.Release()
	equal(t, "the first byte for Node", receive(t, "the answer", node).Want(200).Says("About slow.").Text[0], '{')
	body := string(must(io.ReadAll(padded.Body)))
	equal(t, "whether it is spaces, then the answer", body[0] == ' ' && strings.Contains(body, "About slow."), true)
	r.Sent("slow")
}

func TestImpatientClientsCauseOneSendEach(t *testing.T) {
	needsNode(t)
	r := newRig(t, setup{})
	for _, client := range []string{"openai", "ai-sdk", "langchain"} {
		hold := r.HoldAnswers()
		// The script asks for this address once its first attempt has timed out and it has tried again.
		retried := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hold.Release() }))
		t.Cleanup(retried.Close)
		r.Node("impatient.mjs", client, retried.URL).Want(200, "answer", "About "+client+".")
	}
	r.Sent("openai", "ai-sdk", "langchain")
}

func TestOldTurnsAreDeleted(t *testing.T) {
	r := newRig(t, setup{})
	id := r.Chat("old").Want(200).Str("operation_id")
	r.core.Config.TurnRetention = time.Microsecond
	r.restart()
	eventually(t, "the turn is gone", func() bool { return r.Get("/v1/turns/"+id).Status == 404 })
}
