package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"chatgpt-web2api/internal/sim"
)

func TestOfficialClientsRunABatchAcrossALimitAndAKill(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_PACE_COOLDOWN_S=1"}})
	goClient := func() *openai.Client {
		return new(openai.NewClient(option.WithBaseURL(r.REST+"/v1"), option.WithAPIKey("unused")))
	}
	var refused atomic.Bool
	r.site.Script(func(p sim.Prompt) sim.Reply {
		if p.Text == "g2" && !refused.Swap(true) {
			// The pause keeps the queue as the limit left it, however slow this machine is.
			r.post("/v1/queue/pause", nil)
			return sim.Reply{Refusal: sim.TooManyRequests(time.Second)}
		}
		return sim.DefaultReply(p)
	})
	var lines strings.Builder
	for _, word := range []string{"g1", "g2", "g3"} {
		fmt.Fprintf(&lines, `{"custom_id":%[1]q,"method":"POST","url":"/v1/chat/completions","body":{"messages":[{"role":"user","content":%[1]q}]}}`+"\n", word)
	}
	file := must(goClient().Files.New(bounded(t), openai.FileNewParams{File: strings.NewReader(lines.String()), Purpose: openai.FilePurposeBatch}))
	batch := must(goClient().Batches.New(bounded(t), openai.BatchNewParams{
		InputFileID: file.ID, Endpoint: openai.BatchNewParamsEndpointV1ChatCompletions, CompletionWindow: openai.BatchNewParamsCompletionWindow24h,
	}))
	npmBatch := r.node("batch.mjs", "create", "n1", "n2").want(200, "request_counts.total", 2).str("id")
	eventually(t, "the refused item to be queued again", func() bool { return refused.Load() && r.get("/v1/queue").at("queued") == 4.0 })
	r.kill()
	r.start()
	r.awaitReady()

	hold := r.holdAnswers()
	urgent := r.submit("urgent")
	r.get("/v1/turns/"+urgent).want(200, "queue_position", 1, "waiting_for", "pause")
	r.post("/v1/queue/resume", nil).want(200)
	// The second kill comes while every answer is under way.
	eventually(t, "every item to be sent", func() bool { return r.get("/v1/turns?status=running").count("data") == 5 && len(r.site.Prompts()) >= 7 })
	r.kill()
	hold.Release()
	r.start()

	r.node("batch.mjs", "collect", npmBatch).want(200, "status", "completed", "answers.n1", "About n1.", "answers.n2", "About n2.", "listed.1", batch.ID)
	eventually(t, "the Go client's batch", func() bool {
		batch = must(goClient().Batches.Get(bounded(t), batch.ID))
		return batch.Status == openai.BatchStatusCompleted
	})
	output, err := goClient().Files.Content(bounded(t), batch.OutputFileID)
	check(t, err)
	defer output.Body.Close()
	results := json.NewDecoder(output.Body)
	for _, answer := range []string{echo("g1"), "About g2.", "About g3."} {
		var result struct {
			CustomID string `json:"custom_id"`
			Response struct{ Body openai.ChatCompletion }
		}
		check(t, results.Decode(&result))
		equal(t, "the answer to "+result.CustomID, result.Response.Body.Choices[0].Message.Content, answer)
	}
	// The first g2 is the one that the site refused.
	r.sent("g1", "g2", "urgent", "g2", "g3", "n1", "n2")
}

func TestTheBatchCommandPicksUpWhereItWas(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_BATCH_SENDS_PER_HOUR=1"}})
	in := localFile(t, "问题.jsonl", []byte("\ufeff"+`{"prompt": "你好 <b>"}`+"\r\n\r\n"+`{"custom_id": 7, "system": "Be brief.", "prompt": "two"}`+"\r\n"))
	out := filepath.Join(t.TempDir(), "out.jsonl")
	written := func() string {
		data, _ := os.ReadFile(out) // it is not there at first
		return string(data)
	}
	r.shell("batch", localFile(t, "bad.jsonl", []byte(`{"prompt": "a"}`+"\n"+`{"prompt": ""}`)), "--out", out).want(4).says("line 2", "empty")
	r.shell("batch", in, "--out", in).want(4).says("not empty")

	job := r.background("batch", in, "--out", out)
	eventually(t, "the first result", func() bool { return strings.Contains(written(), `{"custom_id":"line-1","answer":"`+echo("你好 <b>")) })
	equal(t, "the exit code after Ctrl-C", job.interrupt(), 130)
	r.shell("batch", in, "--out", out+"2").want(4).says("still running")
	r.shell("batches").want(0).says("1 of 2", "问题.jsonl")
	r.shell("queue", "pause").want(0).says("paused: 1 queued")
	r.shell("turns", "cancel", "--all").want(0).says("Withdrew 1 turn")
	r.shell("queue", "resume").want(0).says("running")
	check(t, os.WriteFile(out, []byte(written()[:20]), 0o600))
	r.shell("batch", in, "--out", out).want(1).says("1 of 2", "--retry-failed")
	equal(t, "lines with the cancelled item", strings.Count(written(), "\n"), 2)

	job = r.background("batch", in, "--out", out, "--retry-failed")
	eventually(t, "the item to be queued again", func() bool { return r.get("/v1/queue").at("queued") == 1.0 })
	r.env = append(r.env, "W2A_BATCH_SENDS_PER_HOUR=2")
	r.restart()
	equal(t, "the exit code", job.exitCode(), 0)
	equal(t, "lines", strings.Count(written(), "\n"), 2)
	equal(t, "the second answer is there", strings.Contains(written(), `{"custom_id":"7","answer":"`), true)
	r.shell("batch", in, "--out", out).want(0).says("2 of 2", "nothing is sent again")
	r.sent("你好 <b>", "[System Instructions]\nBe brief.\n\n[User]\ntwo")
}
