package apitest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"golang.org/x/text/encoding/unicode"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/sim"
)

const chatEndpoint = "/v1/chat/completions"

func itemLine(customID, url string, body obj) string {
	return string(must(json.Marshal(obj{"custom_id": customID, "method": "POST", "url": url, "body": body}))) + "\n"
}

// chatLines has one item for each word, which is its id and its prompt.
func chatLines(words string) (lines string) {
	for word := range strings.FieldsSeq(words) {
		lines += itemLine(word, chatEndpoint, chatBody(word))
	}
	return lines
}

func (r *rig) uploadBatch(lines string) string {
	client := r.goClient()
	file := must(client.Files.New(bounded(r.T), openai.FileNewParams{File: openai.File(strings.NewReader(lines), "问题.jsonl", ""), Purpose: "batch"}))
	equal(r.T, "the purpose", file.Purpose, "batch")
	return file.ID
}

func (r *rig) createBatch(endpoint, lines string, headers ...string) Reply {
	return r.Post("/v1/batches", obj{"input_file_id": r.uploadBatch(lines), "endpoint": endpoint, "completion_window": "24h"}, headers...)
}

func (r *rig) batchIs(id, status string) (batch Reply) {
	r.T.Helper()
	eventually(r.T, "the batch to be "+status, func() bool {
		batch = r.Get("/v1/batches/" + id)
		return batch.Str("status") == status
	})
	return batch
}

// linesOf reads an output or error file.
func (r *rig) linesOf(fileID string) (lines []Reply) {
	client := r.goClient()
	response, err := client.Files.Content(bounded(r.T), fileID)
	check(r.T, err)
	defer response.Body.Close()
	for line := range bytes.Lines(must(io.ReadAll(response.Body))) {
		result := Reply{T: r.T, Status: 200, Text: string(line)}
		check(r.T, json.Unmarshal(line, &result.Value))
		lines = append(lines, result)
	}
	return lines
}

func TestOneBadLineRejectsABatch(t *testing.T) {
	r := newRig(t, setup{})
	good := chatLines("a") + "\n"
	for bad, cause := range map[string]string{
		`{"custom_id": "b", `:                                 "not valid JSON",
		`["b"]`:                                               "object",
		`{"body": {}}`:                                        "custom_id",
		`{"custom_id": 2, "body": {}}`:                        "custom_id",
		`{"custom_id": "b"}`:                                  "body",
		`{"custom_id": "b", "method": "GET"}`:                 "POST",
		"{\"custom_id\": \"\xd6\xd0\xce\xc4\"}":               "UTF-8",
		chatLines("a"):                                        "line 1 too",
		itemLine("b", "/v1/responses", obj{"input": "b"}):     "endpoint",
		itemLine("b", chatEndpoint, obj{"messages": []obj{}}): "messages",
		itemLine("b", chatEndpoint, chatBody("b", obj{"stream": true})):              "stream",
		itemLine("b", chatEndpoint, chatBody("b", obj{"hold": true})):                "held",
		itemLine("b", chatEndpoint, chatBody("b", obj{"operation_id": "mine"})):      "operation_id",
		itemLine("b", chatEndpoint, chatBody("b", obj{"conversation_id": "x"})):      "UUID",
		itemLine("b", chatEndpoint, chatBody("b", obj{"files": []string{"file-1"}})): "file-1",
		itemLine("b", chatEndpoint, chatBody("b\x00")):                               "NUL",
	} {
		r.createBatch(chatEndpoint, good+bad).Want(400).Says("line 3: ", cause)
	}
	var tooMany strings.Builder
	for i := range 5001 {
		fmt.Fprintf(&tooMany, `{"custom_id":"%d","body":{}}`+"\n", i)
	}
	r.createBatch(chatEndpoint, tooMany.String()).Want(400).Says("line 5001", "5000")
	r.createBatch(chatEndpoint, "\r\n").Want(400).Says("no lines")
	r.createBatch("/v1/embeddings", good).Want(400, "error.param", "endpoint")
	r.Post("/v1/batches", obj{"input_file_id": r.uploadBatch(good), "endpoint": chatEndpoint, "completion_window": "31d"}).Want(400, "error.param", "completion_window")
	r.Post("/v1/batches", obj{"input_file_id": "file-gone", "endpoint": chatEndpoint}).Want(404)
	r.Get("/v1/batches/batch_none").Want(404)
	equal(t, "batches", r.Get("/v1/batches").Count("data"), 0)
	equal(t, "turns", r.Get("/v1/turns").Count("data"), 0)
}

func TestABatchGivesEachItemTheReplyOfARequestOfItsOwn(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.MaxQueue = 1 }})
	r.Site.Script(func(p sim.Prompt) sim.Reply {
		switch {
		case p.Text == "broken":
			return sim.Reply{Chunks: []string{"Half", "."}, Failure: &sim.Failure{Message: "It broke.", AfterChunks: 1}}
		case strings.HasPrefix(p.Text, "Name a city"):
			return sim.Reply{Text: "Paris, of course."}
		case !p.New:
			return sim.Reply{Text: `{"city": "Paris"}`}
		}
		return sim.DefaultReply(p)
	})
	first := r.Chat("Hello").Want(200)
	history := func(last string) obj { return obj{"messages": dialogue("Hello", echo("Hello"), last)} }
	lines := chatLines("你好 broken") + itemLine("unknown", chatEndpoint, chatBody("x", obj{"model": "no-such-model"})) +
		itemLine("json", chatEndpoint, chatBody("Name a city", obj{"response_format": obj{"type": "json_object"}})) +
		itemLine("h1", chatEndpoint, history("one")) + itemLine("h2", chatEndpoint, history("two"))
	// As Windows PowerShell's > saves it.
	saved := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(lines, "\n", "\r\n")))
	id := r.createBatch(chatEndpoint, saved).Want(200, "request_counts.total", 6).Str("id")
	batch := r.batchIs(id, "completed").Want(200, "request_counts.completed", 4, "request_counts.failed", 2, "progress.not_sent", 1)
	fitsSDK[openai.Batch](t, batch.Text)
	r.fitsDescription("get", "/v1/batches/{batch_id}", batch)

	answers := r.linesOf(batch.Str("output_file_id"))
	answers[0].Want(200, "custom_id", "你好", "response.status_code", 200, "response.body.choices.0.message.content", echo("你好"), "error", nil)
	answers[1].Want(200, "custom_id", "json", "response.body.choices.0.message.content", `{"city": "Paris"}`).Says("repair_operation_id")
	chats := map[string]bool{first.Str("conversation_id"): true}
	for _, answer := range answers[2:] {
		chats[answer.Str("response.body.conversation_id")] = true
	}
	equal(t, "conversations of requests with one history", len(chats), 3)
	failures := r.linesOf(batch.Str("error_file_id"))
	failures[0].Want(200, "custom_id", "broken", "response.status_code", 502, "error.sent", "yes")
	failures[1].Want(200, "custom_id", "unknown", "response.body.error.code", "model_not_found", "error.sent", "no")
	r.Get("/v1/files?purpose=batch_output").Want(200, "data.1.purpose", "batch_output", "data.2", nil)

	lines = itemLine("r", "/v1/responses", obj{"input": "Hi"})
	batch = r.batchIs(r.createBatch("/v1/responses", lines).Want(200).Str("id"), "completed").Want(200, "error_file_id", nil)
	response := r.linesOf(batch.Str("output_file_id"))[0].Want(200, "response.body.output.0.content.0.text", echo("Hi"))
	r.Get("/v1/responses/"+response.Str("response.body.id")).Want(200, "status", "completed")
	r.Get("/v1/batches?limit=1").Want(200, "data.0.id", batch.Str("id"), "has_more", true)
	r.Get("/v1/batches?after="+batch.Str("id")).Want(200, "data.0.id", id, "has_more", false)
}

func TestARepeatedBatchRequestSendsNothingTwice(t *testing.T) {
	r := newRig(t, setup{})
	r.Post("/v1/queue/pause", nil).Want(200, "paused", true)
	// The write is stored, but reports a failure.
	r.core.Journal.Fail(func(w enginetest.Write) enginetest.Fault {
		if w.Method == "SaveBatch" {
			return enginetest.WrittenButFailed
		}
		return enginetest.NoFault
	})
	id := r.createBatch(chatEndpoint, chatLines("a")).Want(200).Str("id")
	r.crash()
	r.start()
	r.createBatch(chatEndpoint, chatLines("a")).Want(200, "id", id, "progress.waiting_for", "pause")
	keyed := r.createBatch(chatEndpoint, chatLines("b"), "Idempotency-Key", "k").Want(200).Str("id")
	r.Post("/v1/queue/resume", nil).Want(200, "paused", false)
	r.batchIs(id, "completed")
	r.batchIs(keyed, "completed")
	r.createBatch(chatEndpoint, chatLines("a"), "X-Stainless-Retry-Count", "1").Want(200, "id", id)
	r.createBatch(chatEndpoint, chatLines("b"), "Idempotency-Key", "k").Want(200, "id", keyed)
	r.createBatch(chatEndpoint, chatLines("c"), "Idempotency-Key", "k").Want(409)
	r.Sent("a", "b")
	r.batchIs(r.createBatch(chatEndpoint, chatLines("a")).Str("id"), "completed")
	r.Sent("a", "b", "a")
}

func TestACancelledBatchKeepsItsAnswersAndRetriesOnlyTheRest(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.MaxTabs = 2 }})
	hold := r.HoldAnswers()
	id := r.createBatch(chatEndpoint, chatLines("a b c")).Want(200).Str("id")
	eventually(t, "the first item", func() bool { return len(r.Site.Prompts()) == 1 })
	// An equal question is not the item, and does not wait for the batch.
	equal(t, "an equal question is the item", strings.HasPrefix(r.Submit("c"), "item-"), false)
	eventually(t, "the question", func() bool { return len(r.Site.Prompts()) == 2 })
	r.Get("/v1/status").Want(200, "batches.0.name", "问题.jsonl", "batches.0.total", 3, "turns.2", nil)
	r.Post("/v1/batches/"+id+"/cancel", nil).Want(200, "status", "cancelling")
	r.Post("/v1/batches/"+id+"/retry", nil).Want(200, "status", "cancelling")
	hold.Release()
	batch := r.batchIs(id, "cancelled").Want(200, "request_counts.completed", 1, "request_counts.failed", 2)
	r.linesOf(batch.Str("error_file_id"))[0].Want(200, "custom_id", "b", "response", nil, "error.code", "batch_cancelled")
	r.Get("/v1/status").Want(200, "batches.0.failed", 2, "turns.0.prompt_start", "c", "turns.1", nil)
	r.Get("/v1/batches/"+id+"/results?limit=2").Want(200, "after", 2, "has_more", true)

	r.restart()
	for range 2 {
		r.Post("/v1/batches/"+id+"/retry", nil).Want(200)
	}
	batch = r.batchIs(id, "completed").Want(200, "request_counts.completed", 3, "error_file_id", nil)
	equal(t, "answers", len(r.linesOf(batch.Str("output_file_id"))), 3)
	equal(t, "new results", r.Get("/v1/batches/"+id+"/results?after=3").Count("data"), 2)
	r.Sent("a", "c", "b", "c")
}

func TestCancellingAllEmptiesTheQueue(t *testing.T) {
	r := newRig(t, setup{})
	r.Post("/v1/queue/pause", nil).Want(200)
	r.Chat("now").Fails(http.StatusConflict, "queue_paused", "no")
	r.Submit("one", obj{"operation_id": "cancel"})
	r.Post("/v1/turns/cancel/cancel", nil).Want(200, "status", "cancelled")
	r.Submit("two")
	id := r.createBatch(chatEndpoint, chatLines("a b")).Str("id")
	r.Get("/v1/queue").Want(200, "queued", 3)
	r.Get("/health").Want(200, "queue_paused", true)
	r.Post("/v1/turns/cancel", nil).Want(200, "withdrawn", 3)
	r.batchIs(id, "cancelled")
	r.Post("/v1/queue/resume", nil).Want(200, "queued", 0)
	r.Chat("after").Want(200)
	r.Sent("after")
}
