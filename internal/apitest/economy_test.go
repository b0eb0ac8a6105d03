package apitest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chatgpt-web2api/internal/sim"
	"chatgpt-web2api/internal/tokens"
)

func (r Reply) costsUnder(budget int) Reply {
	r.T.Helper()
	if count := tokens.Count(r.Text); count >= budget {
		r.T.Errorf("%d tokens, want fewer than %d: %s", count, budget, r.Text)
	}
	return r
}

func TestAnUnfinishedTurnIsCheapAndConsistent(t *testing.T) {
	r := newRig(t, setup{})
	a, hold := r.Agent(), sim.NewHold()
	r.Reply(sim.Reply{Thoughts: []sim.Thought{{Summary: "Reading", Content: "A"}, {Summary: strings.Repeat("Checking 检查锁 ", 30), Content: "B"}}, Chunks: []string{"Done", "."}, BeforeChunk: hold.At(1)})
	r.Post("/v1/queue/pause", nil).Want(200)
	id := a.Call("chat_completion", obj{"message": "Hi", "wait": false}).
		Want(200, "status", "running", "send_receipt.status", "running", "sent", "no").Str("operation_id")
	wait := obj{"operation_id": id, "timeout_seconds": 0.01}
	a.Call("wait_reply", wait).Says("queue_paused")
	r.Post("/v1/queue/resume", nil).Want(200)
	eventually(t, "the thinking shows", func() bool { return strings.HasPrefix(a.Call("wait_reply", wait).Str("thinking"), "Checking") })
	a.Call("wait_reply", wait).costsUnder(80).Says(`"status":"running"`, `"elapsed_s":`, `"thinking":"Checking`, "Do not resend")
	queued := a.Call("chat_completion", obj{"message": "And?", "wait": false}).Str("operation_id")
	a.Call("wait_reply", obj{"operation_id": queued, "timeout_seconds": 0.01}).costsUnder(80).Says(`"sent":"no"`, "queue_position")
	a.Call("wait_reply", obj{"operation_ids": []string{id, queued}, "timeout_seconds": 0.01}).costsUnder(160)
	hold.Release()

	arguments := obj{"message": "Last", "operation_id": "last"}
	done := a.Call("chat_completion", arguments).Want(200, "content", "Done.", "next_step", nil, "send_receipt.next_action", "None.", "thinking", nil)
	promptID, answerID := done.Str("send_receipt.message_id"), done.Str("message_id")
	equal(t, "the ids differ", promptID != answerID && promptID != "", true)
	for _, got := range []Reply{done, a.Call("get_send_status", obj{"operation_id": "last"}), r.Get("/v1/turns/last")} {
		got.Want(200, "prompt_message_id", promptID, "answer_message_id", answerID)
	}
	arguments["wait"] = false
	a.Call("chat_completion", arguments).Want(200, "status", "completed", "content", "").Says("Get the answer with wait_reply")
}

func TestALongAnswerCanStayOutOfTheResult(t *testing.T) {
	r := newRig(t, setup{})
	a, answer, path := r.Agent(), strings.Repeat("茶 is tea. ", 1000)+"End", filepath.Join(t.TempDir(), "answer.md")
	r.Reply(sim.Reply{Text: answer})
	for range 2 {
		a.Call("chat_completion", obj{"message": "Hi", "operation_id": "long", "out_file": path}).
			Want(200, "content", "", "content_cut", true, "file_bytes", len(answer)).costsUnder(350)
	}
	equal(t, "the file", string(must(os.ReadFile(path))), answer)
	a.Call("wait_reply", obj{"operation_id": "long", "max_inline_bytes": 14}).
		Want(200, "content", "茶 is tea. ", "content_bytes", len(answer)).Says("out_file").costsUnder(300)
	a.Call("wait_reply", obj{"operation_ids": []string{"long"}, "max_inline_bytes": 3}).Want(200, "turns.0.content", "茶").Says("茶")
	a.Call("wait_reply", obj{"operation_id": "long", "out_file": path, "max_inline_bytes": 3}).Want(200, "content", "茶", "next_step", nil)
	a.Call("wait_reply", obj{"operation_id": "long"}).Want(200, "content", answer, "content_cut", nil)

	check(t, os.WriteFile(path, []byte("mine"), 0o600))
	a.Call("wait_reply", obj{"operation_id": "long", "out_file": path}).Want(200, "content", answer).Says("was not saved")
	a.Call("chat_completion", obj{"message": "Again", "out_file": path}).Want(500).Says("exists", "sent: no")
	a.Call("chat_completion", obj{"message": "Hi", "operation_id": "long", "out_file": "relative"}).Want(500).Says("absolute", "sent: yes")
	equal(t, "the user's file", string(must(os.ReadFile(path))), "mine")
	r.Sent("Hi")
}

func TestAWrongArgumentsErrorNamesTheRightOne(t *testing.T) {
	r := newRig(t, setup{})
	a := r.Agent()
	for given, meant := range map[string]string{
		"prompt": "message", "conversationId": "conversation_id", "file": "files", "cwd": "base_dir", "timeout": "timeout_seconds",
		"effort": "reasoning_effort", "system": "system_prompt", "project": "project_id",
	} {
		a.Call("chat_completion", obj{given: "x"}).Want(500).Says("; use " + meant + "\n")
	}
	a.Call("wait_reply", obj{"zzz": 1}).Want(500).Says("its arguments are all, conversation_id")
	a.Call("chat_completion", obj{"message": "x", "conversation_id": "Trip plan"}).Want(500).Says("get_conversation with it as title")
	a.Call("get_conversation", obj{"conversation_id": "Trip plan"}).Want(500).Says("give it as title")
	a.Call("wait_reply", obj{"operation_id": sim.TripChat}).Want(500).Says("give it as conversation_id")
	r.Sent()
}

func TestADryRunAndARefusalSendNothing(t *testing.T) {
	r := newRig(t, setup{})
	a, dir := r.Agent(), t.TempDir()
	for name, text := range map[string]string{"a.go": "package a\n", "b.go": "package b\n", "id_rsa": "secret"} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	call := func(extra obj) Reply {
		extra["message"], extra["files"], extra["base_dir"] = "Review", []string{"."}, dir
		return a.Call("chat_completion", extra)
	}
	out := filepath.Join(t.TempDir(), "prompt.txt")
	call(obj{"dry_run": true, "out_file": out, "system_prompt": "Be brief."}).Want(200, "status", "dry_run", "dry_run.fits", true,
		"dry_run.limit_tokens", 137000, "dry_run.files.1.path", "b.go", "dry_run.files.1.tokens", 3, "dry_run.skipped.0.path", "id_rsa")
	call(obj{"dry_run": true, "max_inline_bytes": 60}).Want(200, "dry_run.more_files", 1, "dry_run.file_count", 2)
	equal(t, "stored files", r.Get("/v1/files").Count("data"), 0)

	call(obj{"system_prompt": "Be brief.", "operation_id": "first"}).Want(200, "prompt_files.sent", 2).Says("id_rsa (likely a secret)")
	// A file that appears beside the chosen ones does not make a retry a new request.
	check(t, os.WriteFile(filepath.Join(dir, ".env"), nil, 0o600))
	call(obj{"system_prompt": "Be brief.", "operation_id": "first"}).Want(200)
	check(t, os.Remove(filepath.Join(dir, "b.go")))
	call(obj{"dry_run": true}).Want(200, "dry_run.files.0.as", "unchanged", "dry_run.removed", []string{"b.go"})
	check(t, os.WriteFile(filepath.Join(dir, "large.txt"), []byte(strings.Repeat("1,2,", 40_000)), 0o600))
	call(obj{}).Want(500).Says("prompt_too_long", "137000", "large.txt", "sent: no")
	r.Sent(string(must(os.ReadFile(out))))
}
