package chatgpt_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chatgpt-web2api/internal/captures"
	"chatgpt-web2api/internal/chatgpt"
)

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// feedSplit cuts the stream at random. Seed 0 gives single bytes.
func (w *watcher) feedSplit(b *chatgpt.Body, stream []byte, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 1))
	for len(stream) > 0 {
		n := min(len(stream), 1+random.IntN(1<<(seed%14)))
		b.Feed(stream[:n])
		w.take()
		stream = stream[n:]
	}
	b.End()
	w.take()
}

func TestRecordedStreamsHoweverSplit(t *testing.T) {
	for _, file := range captures.Glob(t, "stream/*.sse") {
		t.Run(filepath.Base(file), func(t *testing.T) {
			stream, want := read(t, file), string(read(t, strings.TrimSuffix(file, "sse")+"expected.txt"))
			for seed := range uint64(28) {
				w := watch(t, "")
				w.feedSplit(w.OpenSend(), stream, seed)
				if !strings.Contains(file, "resume") {
					w.is(chatgpt.Finished, want)
					if id := w.State().ConversationID; chatgpt.IsUUID(id) == strings.Contains(file, "legacy") {
						t.Fatalf("conversation id %q", id)
					}
					continue
				}
				w.is(chatgpt.Broken, "").problemIs(chatgpt.ErrGap)

				// Given a made-up start of 17 events, the excerpt continues it and stays unfinished.
				w = watch(t, "").send(opening + strings.Repeat(token, 12) + add(10, thoughts("t")) +
					delta(step("/message/content/thoughts", "append", []js{})))
				w.feedSplit(w.OpenResume(encode(js{"conversation_id": chat, "offset": 17})), stream, seed)
				w.is(chatgpt.Streaming, want)
				equal(t, strings.Count(w.reasoning, "**"), 6)
				w.resume(17+strings.Count(string(stream), "data:"), closing+complete).is(chatgpt.Finished, want)
			}
		})
	}
}

func TestRecordedMetadata(t *testing.T) {
	dir := captures.Path(t, "stream")
	a := watch(t, "").send(string(read(t, dir, "2026-05-thinking-model-emoji.sse"))).Answer()
	equal(t, []string{a.Model, a.Effort, a.Finish, a.Allowances[0].Name}, []string{"gpt-5-5-thinking", "standard", "stop", "deep_research"})
	equal(t, *a.Allowances[0].Remaining, 25)
	a = watch(t, "").send(string(read(t, dir, "2026-05-instant-whole-answer.sse"))).Answer()
	equal(t, a.Model, "gpt-5-3")
	a = watch(t, "").send(string(read(t, dir, "2026-10-first-turn.sse"))).Answer()
	equal(t, a.Title, "Spell Customer Name")
}

func TestRecordedSends(t *testing.T) {
	dir := captures.Path(t, "stream")
	const id = "00000000-0000-4000-8000-0000000000"
	for name, want := range map[string]chatgpt.Send{
		"2026-10-first-turn": {
			Action: "next", MessageID: id + "03", ParentID: "client-created-root", Model: "gpt-5-6",
			Text: "Our customer Zorblax Holdings NV had revenue of 1,200. Repeat the customer name once, then spell it with dashes.",
		},
		"2026-10-follow-up-with-image": {
			Action: "next", MessageID: id + "17", ParentID: id + "16", ConversationID: id + "04", Model: "gpt-5-6",
			Text:        "What does this screenshot say?",
			Attachments: []chatgpt.Attachment{{ID: "file_00000000000000000000000000000001", Name: "zorblax_customer(1).png", MimeType: "image/png", Size: 13685}},
		},
	} {
		send, err := chatgpt.ParseSend(read(t, dir, name+".request.json"))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, send, want)
		turn := chatgpt.NewDecoder(send.MessageID, send.ConversationID)
		turn.OpenSend().Feed(read(t, dir, name+".sse"))
		if state := turn.State(); !state.PromptSeen || state.Phase != chatgpt.Finished || len(turn.Answer().Files) > 0 {
			t.Errorf("%s: %+v, files %v", name, state, turn.Answer().Files)
		}
	}
}

func TestRecordedConversations(t *testing.T) {
	dir := captures.Path(t, "conversation")
	var counts []int
	var all strings.Builder
	for _, name := range []string{"branches-2024-05.json", "browsing-and-code-2024-01.json"} {
		var bodies []json.RawMessage
		if err := json.Unmarshal(read(t, dir, name), &bodies); err != nil {
			t.Fatal(err)
		}
		for _, body := range bodies {
			c := parse(t, body)
			messages := c.Messages()
			counts = append(counts, len(messages))
			equal(t, c.LastPrompt(), messages[len(messages)-2].ID)
			for i, m := range messages {
				equal(t, m.Role, []string{"user", "assistant"}[i%2])
				all.WriteString(m.Text)
			}
			turn := chatgpt.NewDecoder(c.LastPrompt(), c.ID)
			turn.Saved(c)
			if a := turn.Answer(); turn.State().Phase != chatgpt.Finished || a.Text == "" {
				t.Errorf("%s: the last prompt is %v", c.Title, turn.State().Phase)
			}
		}
	}
	equal(t, counts, []int{6, 6, 4})
	equal(t, strings.Count(all.String(), "【"), 0)
	equal(t, strings.Count(all.String(), "](https://www.carsales.com.au/"), 2)
}

func (w *watcher) problemIs(want error) *watcher {
	w.t.Helper()
	if got := w.State().Problem; !errors.Is(got, want) {
		w.t.Fatalf("problem %v, want %v", got, want)
	}
	return w
}
