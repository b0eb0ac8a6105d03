package apitest

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sim"
)

var noBrowser = errcode.BrowserUnavailable.Errorf("the browser is gone")

func TestBadInputIsRefusedBeforeTheBrowserIsNeeded(t *testing.T) {
	r := newRig(t, setup{})
	r.browser.SetProblem(noBrowser)
	const path = "/v1/chat/completions"
	for _, test := range []struct {
		body   any
		status int
		cause  string
	}{
		{`{"messages": [`, 400, "JSON"},
		{`{"messages": "hi"}`, 400, "messages"},
		{obj{"messages": []obj{}}, 400, "message"},
		{obj{"messages": []obj{{"role": "system", "content": "x"}}}, 400, "user"},
		{chatBody(" \n"), 400, "empty"},
		{chatBody("a\x00b"), 400, "NUL"},
		{chatBody("x", obj{"conversation_id": "../conversations"}), 400, "UUID"},
		{chatBody("x", obj{"conversation_id": "local-chatgpt:" + sim.TeaChat}), 400, "UUID"},
		{chatBody("x", obj{"if_last_message_id": "m"}), 400, "conversation_id"},
		{`{"x":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + `}`, 400, "64"},
	} {
		r.Do(http.MethodPost, path, test.body, "Expect", "100-continue").Want(test.status, "error.sent", "no").Says(test.cause)
	}
	r.Do(http.MethodPost, "/v1/projects", obj{"name": strings.Repeat("x", 11<<20)}, "Expect", "100-continue").Fails(413, "body_too_large", "no")
	r.Get("/v1/turns/x?wait=soon").Fails(400, "invalid_request", "no")
	r.Get("/v1/nothing").Fails(404, "not_found", "no")
	r.Get(path).Want(405, "error.sent", "no")
	r.Agent().Call("chat_completion", obj{"message": "x", "conversation_id": "nope"}).Want(500).Says("UUID")
	equal(t, "turns", r.Get("/v1/turns").Count("data"), 0)
}

func TestTheQueueHasALimit(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.MaxQueue = 2 }})
	r.HoldAnswers()
	r.Submit("a")
	r.Submit("b")
	r.Chat("c").Fails(503, "queue_full", "no")
}

func TestDeletingIsHiddenAndRefusedByDefault(t *testing.T) {
	r := newRig(t, setup{})
	a := r.Agent()
	equal(t, "whether it is listed", slices.Contains(a.ToolNames(), "delete_conversation"), false)
	a.Call("delete_conversation", obj{"conversation_id": sim.TeaChat}).Want(500).Says("W2A_ENABLE_DESTRUCTIVE")
	equal(t, "changes", len(r.Site.Changes()), 0)
}
