package apitest

import (
	"slices"
	"strings"
	"testing"

	"chatgpt-web2api/internal/errcode"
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

func (r *rig) converse(messages []obj, headers ...string) Reply {
	return r.Post("/v1/chat/completions", obj{"model": "auto", "messages": messages}, headers...)
}

// typed checks the newest prompt, and returns its conversation. An empty conversationID means a new one.
func (r *rig) typed(conversationID, text string) string {
	r.T.Helper()
	prompt := r.LastPrompt()
	equal(r.T, "the prompt that the site got", prompt.Text, text)
	equal(r.T, "whether it began a conversation", prompt.New, conversationID == "")
	if conversationID != "" {
		equal(r.T, "its conversation", prompt.ConversationID, conversationID)
	}
	return prompt.ConversationID
}

// shout answers a prompt's last line in capitals.
func shout(p sim.Prompt) sim.Reply {
	return sim.Reply{Text: strings.ToUpper(p.Text[strings.LastIndex(p.Text, "\n")+1:])}
}

func TestAResentHistoryIsOneConversation(t *testing.T) {
	r := newRig(t, setup{})
	r.Site.Script(shout)
	r.converse(underSystem("Be brief.", dialogue("a"))).Answers("A").Want(200, "continued", false, "history_replayed", false)
	id := r.typed("", "[System Instructions]\nBe brief.\n\n[User]\na")
	r.converse(underSystem("Be brief.", dialogue("a", " A\n", "b"))).Answers("B").Want(200, "continued", true, "warnings", nil)
	r.typed(id, "b")

	r.restart()
	r.converse(underSystem("It is Monday.", dialogue("a", "A", "b", "B", "c"))).Answers("C")
	r.typed(id, "[System Instructions]\nIt is Monday.\n\n[User]\nc")
	// A sliding window, which starts at an answer. Its answer is collected apart.
	window := obj{"messages": dialogue("b", "B", "c", "C", "d")[1:]}
	r.Ended(r.Submit("", window)).Want(200, "content", "D")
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
		got := r.converse(other.messages).Want(200, "continued", false, "history_replayed", true).Says("a new one was started")
		equal(t, "the header", got.Header.Get("X-History-Replayed"), "true")
		r.typed("", other.text)
	}
	r.converse(dialogue("a", "A", "b", "B", "c", "C", "d", "D", "e")).Answers("E")
	r.typed(id, "e")
	r.Chat("", obj{"conversation_id": id, "messages": dialogue("x", "X", "f")}).Answers("F").Says("the history differs")
	r.typed(id, "f")

	// A history whose conversation can take no more is told so once, and then starts afresh.
	r.converse(dialogue("p")).Answers("P")
	r.browser.prepareError.Store(errcode.ConversationFull.Errorf("the page shows the maximum length"))
	r.converse(dialogue("p", "P", "q")).Fails(400, "context_length_exceeded", "no").Want(400, "error.reason", "conversation_full")
	r.browser.prepareError.Store(nil)
	r.converse(dialogue("p", "P", "q")).Answers("Q").Want(200, "history_replayed", true)
	r.typed("", "[User]\np\n[Assistant]\nP\n[User]\nq")
	equal(t, "sends", len(r.Site.Prompts()), 10)
}

func TestCallersWithOneOpeningNeverShareAConversation(t *testing.T) {
	r := newRig(t, setup{})
	r.Site.Script(shout)
	opened := []string{r.converse(dialogue("hi")).Str("conversation_id"), r.converse(dialogue("hi")).Str("conversation_id")}
	var replies []<-chan Reply
	for _, next := range []string{"one", "two", "three"} {
		replies = append(replies, later(func() Reply { return r.converse(dialogue("hi", "HI", next)) }))
	}
	var continued []string
	for _, coming := range replies {
		if got := receive(t, "a reply", coming).Want(200); got.Is("continued") {
			continued = append(continued, got.Str("conversation_id"))
		} else {
			got.Want(200, "history_replayed", true)
		}
	}
	slices.Sort(opened)
	slices.Sort(continued)
	equal(t, "the conversations that went on", strings.Join(continued, " "), strings.Join(opened, " "))

	// A thread header keeps equal histories apart, and serves a caller that sends no history.
	r.converse(dialogue("hello"), "X-Session-Id", "first").Answers("HELLO")
	first := r.typed("", "hello")
	r.converse(dialogue("hello"), "X-Session-Id", "second").Answers("HELLO")
	second := r.typed("", "hello")
	r.converse(dialogue("hello", "HELLO", "on"), "X-Session-Id", "first").Answers("ON")
	r.typed(first, "on")
	r.converse(dialogue("on"), "X-Session-Id", "second").Answers("ON")
	r.typed(second, "on")
	// One that did send its history and now has none has edited its first message.
	r.converse(dialogue("anew"), "X-Session-Id", "first").Answers("ANEW")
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
		got := r.converse(messages).Answers(want).Want(200, "local", true, "model", "local")
		equal(t, "the header", got.Header.Get("X-Answered-Locally"), "true")
	}
	text, last := Drain(r.Stream("/v1/chat/completions", obj{"messages": []obj{
		{"role": "system", "content": "You are a title generator. You output ONLY a thread title. More."},
		{"role": "user", "content": "Generate a title for this conversation:\n"}, {"role": "user", "content": "修复测试"},
	}}))
	equal(t, "the streamed title", text, "修复测试")
	last.Want(200, "local", true, "choices.0.finish_reason", "stop")
	r.Sent()

	r.Chat("Generate a concise, 3-5 word title for my essay.").Want(200, "local", nil)
	r.core.Config.LocalHousekeeping = false
	r.restart()
	r.converse(title).Want(200, "local", nil)
	equal(t, "sends", len(r.Site.Prompts()), 2)
}
