package account

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/mirror/mirrordb"
	"chatgpt-web2api/internal/mirrorsync"
)

func randomMessages(random *rand.Rand) []Message {
	alphabet := []string{"a", " ", "\n", `"`, `\`, "<", "\x01", "é", "长", "🎉", "\u2028", "\ufffd"}
	messages := make([]Message, random.IntN(12))
	for i := range messages {
		var text strings.Builder
		for range random.IntN([]int{1, 40, 3000}[random.IntN(3)]) {
			text.WriteString(alphabet[random.IntN(len(alphabet))])
		}
		messages[i] = Message{ID: fmt.Sprint("m.", i), Role: "user", Content: text.String()}
	}
	return messages
}

func TestPagesAddUpFromEitherEndAndFitTheirSize(t *testing.T) {
	const id = "00000000-0000-4000-8000-000000000001"
	noMirror := mirrorsync.NewKeeper(t.Context(), mirrordb.In(t.TempDir()), mirrorsync.Daemon{}, zerolog.Nop())
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		b, want := New(t.Context(), Options{}, nil, cache.New(t.Context(), func() string { return "" }, zerolog.Nop()), noMirror), randomMessages(random)
		b.cache.Put(transcriptsKey+id, transcript{Title: "Title", Messages: want})
		q := ConversationQuery{Conversation: id, Limit: 1 + random.IntN(5), MaxBytes: minPageBytes + random.IntN(2000)}
		if seed%2 == 1 {
			q.Tail = q.Limit
		}
		var parts []Message
		for more := true; more; more = q.Cursor != "" {
			page, err := b.Conversation(context.Background(), q)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			var shown bytes.Buffer
			encoder := json.NewEncoder(&shown)
			encoder.SetEscapeHTML(false)
			if err := encoder.Encode(page); err != nil || shown.Len() > q.MaxBytes || len(page.Messages) > q.Limit {
				t.Fatalf("seed %d: %d messages in %d bytes, for %+v (%v)", seed, len(page.Messages), shown.Len(), q, err)
			}
			if q.Cursor = page.NextCursor; q.Tail > 0 {
				parts = slices.Concat(page.Messages, parts)
			} else {
				parts = append(parts, page.Messages...)
			}
		}
		got := []Message{}
		for _, part := range parts {
			if !utf8.ValidString(part.Content) {
				t.Fatalf("seed %d: a character was split", seed)
			}
			if part.Part != nil && part.Part.From > 0 {
				got[len(got)-1].Content += part.Content
				continue
			}
			part.Part = nil
			got = append(got, part)
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: the pages do not add up to the conversation", seed)
		}
	}
}
