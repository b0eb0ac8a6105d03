package chatgpt_test

import (
	"fmt"
	"strings"
	"testing"

	"chatgpt-web2api/internal/chatgpt"
)

const words = "Some ordinary words of an answer, with `code` and 中文.\n"

// BenchmarkTurn feeds one event at a time and takes a piece after each.
// Equal MB/s at both sizes means that the time is linear.
func BenchmarkTurn(b *testing.B) {
	plain := func(int) string { return write(words) }
	for _, shape := range []struct {
		name  string
		event func(i int) string
	}{
		{"plain", plain},
		{"socket", plain},
		{"citations", func(i int) string {
			marker := fmt.Sprintf("\ue200cite\ue202turn0search%d\ue201", i)
			return write(words+marker) + delta(step(metaAt+"/content_references", "append", []js{
				{"matched_text": marker, "alt": "([A](https://a.example))", "items": []js{{"url": "https://a.example"}}},
			}))
		}},
		{"components", func(i int) string {
			const fallback = metaAt + "/model_dil_v2/fallbackMarkdown"
			return write("<text>"+words+"</text>") + delta(step(fallback, "append", words+"cut")) +
				delta(step(fallback, "truncate", (i+1)*len([]rune(words))))
		}},
	} {
		for _, size := range []int{2_500_000, 25_000_000} {
			b.Run(fmt.Sprintf("%s/%gMB", shape.name, float64(size)/1e6), func(b *testing.B) {
				events := []string{start}
				for i, n := 0, 0; n < size; i++ {
					events = append(events, shape.event(i))
					n += len(events[i+1])
				}
				benchmarkTurn(b, append(events, closing+complete), shape.name == "socket")
			})
		}
	}
}

func benchmarkTurn(b *testing.B, events []string, onSocket bool) {
	chunks, size := make([][]byte, len(events)), 0
	for i, item := range items(topic, events...) {
		if chunks[i] = []byte(events[i]); onSocket {
			chunks[i] = encode(item)
		}
		size += len(chunks[i])
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		turn := chatgpt.NewDecoder(prompt, chat)
		feed, taken := turn.OpenSend().Feed, 0
		if onSocket {
			feed = turn.Frame
		}
		for _, chunk := range chunks {
			feed(chunk)
			taken += len(turn.Take().Text)
			turn.State()
		}
		if turn.State().Phase != chatgpt.Finished || taken != len(turn.Answer().Text) {
			b.Fatalf("%+v", turn.State())
		}
	}
}

func BenchmarkConversationOf5000(b *testing.B) {
	var chain []js
	for i := range 2500 {
		chain = append(chain, user(fmt.Sprint("u", i)), answer(fmt.Sprint("a", i), strings.Repeat(words, 20)))
	}
	body := tree("a2499", chain)
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		if c, err := chatgpt.ParseConversation(body); err != nil || len(c.Messages()) != len(chain) {
			b.Fatal(err)
		}
	}
}

func BenchmarkComparePrompt(b *testing.B) {
	want, got := strings.Repeat("a_b https://a.example\n", 25_000), strings.Repeat("a\\_b [https://a.example](https://a.example)\\\n", 25_000)
	b.SetBytes(int64(len(want)))
	for b.Loop() {
		if chatgpt.ComparePrompt(want, got) != chatgpt.PromptEscaped {
			b.Fatal(chatgpt.PromptDifference(want, got))
		}
	}
}
