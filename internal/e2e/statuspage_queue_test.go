package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine/enginetest"
)

func longQueueLeavesRecentTurns(t *testing.T) {
	r := newPageRig(t)
	r.Chat("earlier").Want(200)
	r.signOut()
	for i := range 24 {
		r.submitAll(fmt.Sprint("prompt-", i))
	}
	r.counts("#queue > li", 24)
	r.sees("#recent", "earlier\nCompleted")
	r.sees("#queue > li:last-child", "prompt-23", "#24", "sign in")
	r.look("long-queue", 1100, "light")
	// The turn that ended last comes first, however long it waited.
	for _, id := range []string{"prompt-23", "prompt-0"} {
		r.Post("/v1/turns/"+id+"/cancel", nil).Want(200)
		r.sees("#recent > li:first-child", id)
	}

	r.activate("#cancel-all")
	r.activate("#confirm [value=no]")
	r.focuses("#cancel-all")
	r.Get("/health").Want(200, "queued", 22)
	r.enter()
	r.activate("#confirm [value=yes]")
	r.counts("#queue > li", 0)
	r.focuses("#queue-title")
	equal(t, "what was sent", fmt.Sprint(r.received()), "[earlier]")
}

func rowShowsTheUsersMessage(t *testing.T) {
	r := newPageRig(t)
	r.answerWith("Because of light.", nil)
	system := obj{"role": "system", "content": strings.Repeat("You are a careful assistant. ", 40)}
	for _, question := range []string{"Why is the sky blue?", "Why is grass green?"} {
		r.Chat("", obj{"messages": []obj{system, {"role": "user", "content": question}}}).Want(200)
	}
	r.Post("/v1/responses", obj{"instructions": system["content"], "input": "Why is snow white?"}).Want(200)
	r.Chat("", obj{
		"messages": []obj{system, {"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}, {"role": "user", "content": "Why is coal black?"}},
		"tools":    []obj{{"type": "function", "function": obj{"name": "look_up"}}},
	}).Want(200)
	r.counts("#recent > li", 4)
	equal(t, "the rows", r.text("#recent .prompt"), "Why is coal black?\nWhy is snow white?\nWhy is grass green?\nWhy is the sky blue?")
}

func turnSaysUntilWhenItWaits(t *testing.T) {
	r := newPageRig(t)
	// No daemon is likely to run in this zone, which is 5:45 ahead of UTC all year.
	r.do(proto.EmulationSetTimezoneOverride{TimezoneID: "Asia/Kathmandu"})
	r.do(proto.EmulationSetLocaleOverride{Locale: "en-GB"})
	r.core.Browser.Always(enginetest.Script{Refusal: chatgpt.Refusal(429, "1800", nil)})
	r.submitAll("limited")
	until := must(time.Parse(time.RFC3339, r.Until("limited", "waiting_for", "cooldown").Str("blocked_by.retry_at")))
	local := until.In(time.FixedZone("", (5*60+45)*60)).Format("15:04")
	r.ask("behind it")
	for _, place := range []string{rowOf("limited"), "#asked"} {
		r.sees(place, "cooldown until", local, "sends in")
	}
	r.sees("#state", "Cooling down", local)
	equal(t, "whether the page shows a raw time", strings.Contains(r.text("main"), until.Format("2006-01-02T")), false)
	r.look("cooldown", 360, "light")
}

func queueIsPausedAndResumed(t *testing.T) {
	r := newPageRig(t)
	at := r.middle("#pause")
	r.click(at, 1)
	r.sees("#headline", "paused")
	r.focuses("#resume")
	r.click(r.middle("#resume"), 2)
	r.ask("later")
	r.sees("#queue", "later", "resume the queue")
	r.look("paused", 1100, "dark")
	equal(t, "prompts sent", len(r.received()), 0)
	r.activate("#resume")
	r.sees("#asked", enginetest.AnswerTo("later"))
	r.focuses("#pause")
}

func batchIsOneRow(t *testing.T) {
	r := newPageRig(t, func(c *config.Config) { c.BatchSendsPerHour = 3 })
	row := rowOf(r.startBatch("night.jsonl", 10))
	r.sees(row, "night.jsonl", "In progress", "3 of 10 answered", "batch budget until", "ends at about")
	r.counts("#queue > li", 0)
	equal(t, "the progress", r.eval(`document.querySelector("[role=progressbar]").ariaValueNow`), "3")
	r.look("batch", 1100, "light")
	r.look("batch-narrow", 320, "dark")
	r.activate(row + " [data-action=cancel]")
	r.sees("#confirm", "night.jsonl")
	r.look("confirm", 320, "light")
	r.activate("#confirm [value=yes]")
	r.sees(row, "Cancelled", "3 of 10 answered · 7 not sent")
	r.focuses("#batches-title")
	equal(t, "prompts sent", len(r.received()), 3)
}

func (r *pageRig) startBatch(name string, items int) (id string) {
	const endpoint = "/v1/chat/completions"
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	check(r.T, form.WriteField("purpose", "batch"))
	lines := json.NewEncoder(must(form.CreateFormFile("file", name)))
	for i := range items {
		item := fmt.Sprint("item-", i)
		check(r.T, lines.Encode(obj{"custom_id": item, "method": "POST", "url": endpoint, "body": chatBody(item)}))
	}
	check(r.T, form.Close())
	file := r.Post("/v1/files", body.String(), "Content-Type", form.FormDataContentType()).Want(200).Str("id")
	return r.Post("/v1/batches", obj{"input_file_id": file, "endpoint": endpoint, "completion_window": "24h"}).Want(200).Str("id")
}
