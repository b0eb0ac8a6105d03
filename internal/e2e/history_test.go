package e2e

import (
	"slices"
	"strings"
	"testing"

	"chatgpt-web2api/internal/sim"
)

// dialogue makes messages in which the user and the assistant take turns.
func dialogue(texts ...string) (messages []obj) {
	for i, text := range texts {
		messages = append(messages, obj{"role": []string{"user", "assistant"}[i%2], "content": text})
	}
	return messages
}

func underSystem(system string, messages []obj) []obj {
	return append([]obj{{"role": "system", "content": system}}, messages...)
}

func (r *rig) converse(messages []obj, headers ...string) reply {
	return r.post("/v1/chat/completions", obj{"model": "auto", "messages": messages}, headers...)
}

// typed checks the newest prompt, and returns its conversation. An empty conversationID means a new one.
func (r *rig) typed(conversationID, text string) string {
	r.t.Helper()
	prompt := r.lastPrompt()
	equal(r.t, "the prompt that the site got", prompt.Text, text)
	equal(r.t, "whether it began a conversation", prompt.New, conversationID == "")
	if conversationID != "" {
		equal(r.t, "its conversation", prompt.ConversationID, conversationID)
	}
	return prompt.ConversationID
}

// shout answers a prompt's last line in capitals.
func shout(p sim.Prompt) sim.Reply {
	return sim.Reply{Text: strings.ToUpper(p.Text[strings.LastIndex(p.Text, "\n")+1:])}
}

func TestH30AResentHistoryIsOneConversation(t *testing.T) {
	r := newRig(t, setup{})
	r.site.Script(shout)
	r.converse(underSystem("Be brief.", dialogue("a"))).answers("A").want(200, "continued", false, "history_replayed", false)
	id := r.typed("", "[System Instructions]\nBe brief.\n\n[User]\na")
	r.converse(underSystem("Be brief.", dialogue("a", " A\n", "b"))).answers("B").want(200, "continued", true, "warnings", nil)
	r.typed(id, "b")

	r.restart()
	r.converse(underSystem("It is Monday.", dialogue("a", "A", "b", "B", "c"))).answers("C")
	r.typed(id, "[System Instructions]\nIt is Monday.\n\n[User]\nc")
	// A sliding window, which starts at an answer. Its answer is collected apart.
	window := obj{"messages": dialogue("b", "B", "c", "C", "d")[1:]}
	r.ended(r.submit("", window)).want(200, "content", "D")
	r.typed(id, "d")

	for _, other := range []struct {
		messages []obj
		text     string
	}{
		{dialogue("edited", "A", "b", "B", "c", "C", "d", "D", "e"),
			"[User]\nedited\n[Assistant]\nA\n[User]\nb\n[Assistant]\nB\n[User]\nc\n[Assistant]\nC\n[User]\nd\n[Assistant]\nD\n[User]\ne"},
		// Regenerated: the same request as before, whose answer was delivered.
		{underSystem("Be brief.", dialogue("a", " A\n", "b")), "[System Instructions]\nBe brief.\n\n[User]\na\n[Assistant]\n A\n\n[User]\nb"},
	} {
		got := r.converse(other.messages).want(200, "continued", false, "history_replayed", true).says("a new conversation was given it")
		equal(t, "the header", got.header.Get("X-History-Replayed"), "true")
		r.typed("", other.text)
	}
	r.converse(dialogue("a", "A", "b", "B", "c", "C", "d", "D", "e")).answers("E")
	r.typed(id, "e")
	r.chat("", obj{"conversation_id": id, "messages": dialogue("x", "X", "f")}).answers("F").says("the history differs")
	r.typed(id, "f")

	// A history whose conversation can take no more is told so once, and then starts afresh.
	r.converse(dialogue("p")).answers("P")
	full := r.tabOf(r.lastPrompt().ConversationID)
	r.site.Set(func(f *sim.Faults) { f.ConversationFull = true })
	eventually(t, "the notice shows", func() bool {
		return strings.Contains(r.chrome.eval(t, full, "document.body.innerText"), "maximum length")
	})
	r.converse(dialogue("p", "P", "q")).fails(400, "conversation_full", "no")
	r.site.Set(func(f *sim.Faults) { f.ConversationFull = false })
	r.converse(dialogue("p", "P", "q")).answers("Q").want(200, "history_replayed", true)
	r.typed("", "[User]\np\n[Assistant]\nP\n[User]\nq")
	equal(t, "sends", len(r.site.Prompts()), 10)
}

func TestCallersWithOneOpeningNeverShareAConversation(t *testing.T) {
	r := newRig(t, setup{})
	r.site.Script(shout)
	opened := []string{r.converse(dialogue("hi")).str("conversation_id"), r.converse(dialogue("hi")).str("conversation_id")}
	var replies []<-chan reply
	for _, next := range []string{"one", "two", "three"} {
		replies = append(replies, later(func() reply { return r.converse(dialogue("hi", "HI", next)) }))
	}
	var continued []string
	for _, coming := range replies {
		if got := receive(t, "a reply", coming).want(200); got.is("continued") {
			continued = append(continued, got.str("conversation_id"))
		} else {
			got.want(200, "history_replayed", true)
		}
	}
	slices.Sort(opened)
	slices.Sort(continued)
	equal(t, "the conversations that went on", strings.Join(continued, " "), strings.Join(opened, " "))

	// A thread header keeps equal histories apart, and serves a caller that sends no history.
	r.converse(dialogue("hello"), "X-Session-Id", "first").answers("HELLO")
	first := r.typed("", "hello")
	r.converse(dialogue("hello"), "X-Session-Id", "second").answers("HELLO")
	second := r.typed("", "hello")
	r.converse(dialogue("hello", "HELLO", "on"), "X-Session-Id", "first").answers("ON")
	r.typed(first, "on")
	r.converse(dialogue("on"), "X-Session-Id", "second").answers("ON")
	r.typed(second, "on")
	// One that did send its history and now has none has edited its first message.
	r.converse(dialogue("anew"), "X-Session-Id", "first").answers("ANEW")
	r.typed("", "anew")
}

func TestHousekeepingCostsNoSend(t *testing.T) {
	r := newRig(t, setup{})
	task := func(first string) []obj {
		return dialogue("### Task:\n" + first + "\n### Output:\nJSON\n### Chat History:\n<chat_history>\nUSER: Plan a \"short\" trip to Oslo in May\nASSISTANT: Gladly.\n</chat_history>")
	}
	title := task("Generate a concise, 3-5 word title with an emoji.")
	for want, messages := range map[string][]obj{
		`{"title":"Plan a \"short\" trip to Oslo"}`: title,
		`{"tags":["General"]}`:                      task("Generate 1-3 broad tags for this."),
		`{"follow_ups":[]}`:                         task("Suggest 3-5 relevant follow-up questions."),
		"Why is it red?":                            dialogue("Given the following... please reply with a title for the chat that is 3-4 words in length, and so on.\n\nWhy is it red?"),
	} {
		got := r.converse(messages).answers(want).want(200, "local", true, "model", "local")
		equal(t, "the header", got.header.Get("X-Answered-Locally"), "true")
	}
	text, last := drain(r.stream("/v1/chat/completions", obj{"messages": []obj{
		{"role": "system", "content": "You are a title generator. You output ONLY a thread title. More."},
		{"role": "user", "content": "Generate a title for this conversation:\n"}, {"role": "user", "content": "修复测试"},
	}}))
	equal(t, "the streamed title", text, "修复测试")
	last.want(200, "local", true, "choices.0.finish_reason", "stop")
	r.sent()

	r.chat("Generate a concise, 3-5 word title for my essay.").want(200, "local", nil)
	r.env = append(r.env, "W2A_LOCAL_HOUSEKEEPING=false")
	r.restart()
	r.converse(title).want(200, "local", nil)
	equal(t, "sends", len(r.site.Prompts()), 2)
}
