package e2e

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// prose makes up text in which, as in real text, a few words are very common and most are rare.
type prose struct {
	random           *rand.Rand
	rank             *rand.Zipf
	english, chinese []string
}

func newProse() *prose {
	const vocabulary = 50_000
	p := &prose{random: rand.New(rand.NewPCG(1, 2))}
	p.rank = rand.NewZipf(p.random, 1.07, 2, vocabulary-1)
	character := rand.NewZipf(p.random, 1.07, 20, 3499)
	for i := range vocabulary {
		var english, chinese []rune
		for range min(3+i/20, 4+p.random.IntN(7)) {
			english = append(english, 'a'+p.random.Int32N(26))
		}
		for range []int{1, 2, 2, 2, 3, 4}[i%6] {
			chinese = append(chinese, 0x4e00+5*rune(character.Uint64()))
		}
		p.english, p.chinese = append(p.english, string(english)), append(p.chinese, string(chinese))
	}
	return p
}

func (p *prose) word() string { return p.english[p.rank.Uint64()] }

func (p *prose) identifier() string {
	second := p.word()
	if p.random.IntN(2) == 0 {
		return p.word() + "_" + second
	}
	return p.word() + strings.ToUpper(second[:1]) + second[1:]
}

// message is English 4 times in 10, Chinese 4 times, and otherwise code.
func (p *prose) message(size int) string {
	var text strings.Builder
	for kind := p.random.IntN(10); text.Len() < size; {
		pause := p.random.IntN(12) == 0
		switch {
		case kind < 4:
			text.WriteString(p.word() + map[bool]string{true: ".\n", false: " "}[pause])
		case kind < 8:
			text.WriteString(p.chinese[p.rank.Uint64()] + map[bool]string{true: "。"}[pause])
		default:
			fmt.Fprintf(&text, "\t%s := %s.%s(%s, %d)\n", p.word(), p.word(), p.identifier(), p.identifier(), p.random.IntN(100))
		}
	}
	return text.String()
}

func exportedChatID(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

// writeExport makes a zip of chats in shards, with messages of about size bytes.
// It writes their text to plain too.
func (p *prose) writeExport(t testing.TB, chats, messages, size int, plain io.Writer) string {
	path := filepath.Join(t.TempDir(), "export.zip")
	file := must(os.Create(path))
	archive := zip.NewWriter(file)
	var shard []any
	for n := range chats {
		at, mapping, parent := 1.7e9+3600*float64(n), map[string]any{}, ""
		for i := range messages {
			// Answers are longer than prompts.
			id, text := exportedChatID(n*messages+i), p.message(size/2+i%2*size)
			must(fmt.Fprintln(plain, text))
			mapping[id] = map[string]any{"id": id, "parent": parent, "message": map[string]any{
				"id": id, "author": map[string]any{"role": []string{"user", "assistant"}[i%2]}, "create_time": at + float64(i),
				"content": map[string]any{"content_type": "text", "parts": []string{text}}, "metadata": map[string]any{"model_slug": "gpt-5"},
			}}
			parent = id
		}
		shard = append(shard, map[string]any{
			"id": exportedChatID(n), "title": fmt.Sprintf("Chat %d %s", n, p.word()), "create_time": at, "update_time": at + 20, "mapping": mapping, "current_node": parent,
		})
		if len(shard) == 100 || n == chats-1 {
			check(t, json.NewEncoder(must(archive.Create(fmt.Sprintf("conversations-%03d.json", n/100)))).Encode(shard))
			shard = nil
		}
	}
	check(t, archive.Close())
	check(t, file.Close())
	return path
}
