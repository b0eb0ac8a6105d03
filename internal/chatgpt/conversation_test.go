package chatgpt_test

import (
	"errors"
	"fmt"
	"testing"

	"chatgpt-web2api/internal/chatgpt"
)

func TestSyntheticSavedFollowsOurMessage(t *testing.T) {
	before, ours, mine := answer("z", "earlier"), user(prompt), answer("a", "one two")
	later := []js{before, ours, mine, user("u"), answer("b", "later")}
	for name, body := range map[string][]byte{
		"later turns":        tree("b", later),
		"later turns, paged": paged(later...),
		"a regeneration":     tree("0", []js{ours, mine}, []js{ours, answer("0", "again")}),
		"an edit":            tree("b", []js{before, ours, mine}, []js{before, user("u"), answer("b", "edited")}),
		"a dead first try":   tree("a", []js{ours, begun("0", "")}, []js{ours, mine}),
		"context between":    paged(ours, with(user("c"), js{"content": js{"content_type": "user_editable_context"}}), mine),
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, watch(t, "").saved(body).is(chatgpt.Finished, "one two").Answer().MessageID, "a")
			watch(t, "").send(start).is(chatgpt.Streaming, "one").saved(body).is(chatgpt.Finished, "one two")
		})
	}
	t.Run("the streamed answer, though not the first", func(t *testing.T) {
		first := []js{ours, answer("0", "first")}
		w := watch(t, "").send(start).saved(tree("0", first, []js{ours, begun("a", "one t")})).is(chatgpt.Streaming, "one t")
		w.saved(tree("0", first, []js{ours, mine})).is(chatgpt.Finished, "one two")
	})
	t.Run("the paged form holds only a regeneration", func(t *testing.T) {
		a := watch(t, "").send(start).saved(paged(ours, answer("0", "again"))).Answer()
		equal(t, []any{a.Text, a.Diverged}, []any{"again", true})
	})
	t.Run("our prompt is absent", func(t *testing.T) {
		equal(t, watch(t, chat).saved(paged(user("u"), mine)).is(chatgpt.Waiting, "").State().PromptSeen, false)
		watch(t, other).saved(paged(ours, mine)).is(chatgpt.Waiting, "")
	})
	t.Run("a fragment is never finished", func(t *testing.T) {
		open := with(begun("a", "one"), js{"end_turn": true})
		w := watch(t, chat).saved(paged(ours)).is(chatgpt.Pending, "").saved(paged(ours, open)).is(chatgpt.Pending, "one")
		equal(t, w.saved(paged(ours, open, user("u"), answer("b", "later"))).is(chatgpt.Pending, "one").State().Superseded, true)
		watch(t, chat).saved(paged(ours, mine, thoughts("t"))).is(chatgpt.Pending, "one two")
	})
	t.Run("a stale or early poll does not disturb the stream", func(t *testing.T) {
		w := watch(t, "")
		body := w.feed(w.OpenSend(), start)
		w.saved(paged(ours, begun("a", ""))).saved(paged(ours, begun("a", "one two"))).is(chatgpt.Streaming, "one two")
		w.feed(body, write(" t")+more("wo three")+closing+complete)
		w.is(chatgpt.Finished, "one two three")
	})
	t.Run("an empty answer fails", func(t *testing.T) { watch(t, chat).saved(paged(ours, answer("a", ""))).is(chatgpt.Failed, "") })
}

func transcript(c *chatgpt.Conversation) (lines []string) {
	for _, m := range c.Messages() {
		lines = append(lines, fmt.Sprint(m.Role, " ", m.Text, " ", len(m.Files), " ", m.Finished))
	}
	return lines
}

func TestSyntheticTranscript(t *testing.T) {
	hidden := meta(answer("h", "secret"), js{"is_visually_hidden_from_conversation": true})
	c := parse(t, tree("c", []js{
		as("system", answer("s", "rules")), user("u"), hidden, thoughts("t"), as("tool", answer("r", "result")), picture("i"),
		user("v"), widget("completed", "report"), user("x"), begun("c", "half"),
	}, []js{user("u"), answer("o", "other branch")}))
	equal(t, transcript(c), []string{
		"user question 0 true", "assistant  1 true", "user question 0 true", "assistant report 0 true", "user question 0 true", "assistant half 0 false",
	})
	equal(t, []any{c.ID, c.Title, c.LastPrompt(), c.Has("o"), c.Has("none")}, []any{chat, "Saved", "x", true, false})
}

func TestSyntheticCycle(t *testing.T) {
	body := encode(js{"current_node": "a", "mapping": js{
		prompt: js{"parent": "a", "message": user(prompt)}, "a": js{"parent": prompt, "message": answer("a", "hi")},
	}})
	equal(t, transcript(parse(t, body)), []string{"user question 0 true", "assistant hi 0 true"})
	watch(t, chat).saved(body).is(chatgpt.Finished, "hi")
}

func TestSyntheticOlderPages(t *testing.T) {
	newest := encode(js{"messages": []js{answer("a", "hi"), user("u")}, "page_info": js{"has_previous_page": true, "start_cursor": "a"}})
	c := parse(t, newest)
	for _, bad := range [][]byte{newest, []byte(`{}`)} {
		if err := c.Prepend(bad); !errors.Is(err, chatgpt.ErrUnknownShape) || c.OlderCursor != "a" {
			t.Fatalf("%v, cursor %q", err, c.OlderCursor)
		}
	}
	if err := c.Prepend(paged(user(prompt), answer("a", "hi"))); err != nil || c.OlderCursor != "" {
		t.Fatalf("%v, cursor %q", err, c.OlderCursor)
	}
	equal(t, transcript(c), []string{"user question 0 true", "assistant hi 0 true", "user question 0 true"})
	turn := chatgpt.NewDecoder(prompt, chat)
	turn.Saved(c)
	equal(t, turn.Answer().Text, "hi")
}
