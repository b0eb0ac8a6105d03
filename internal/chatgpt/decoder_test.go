package chatgpt_test

import (
	"testing"
	"time"

	"chatgpt-web2api/internal/chatgpt"
)

func TestSyntheticEndings(t *testing.T) {
	ended := func(message js, reason string) js { return meta(message, js{"finish_details": js{"type": reason}}) }
	call := with(ended(closed(begun("c", "remember this")), "stop"), js{"recipient": "bio"})
	for name, c := range map[string]struct {
		stream       string
		phase        chatgpt.Phase
		text, finish string
	}{
		"a final message alone":  {add(0, answer("a", "hi")), chatgpt.Streaming, "hi", ""},
		"an end alone":           {add(0, begun("a", "hi")) + complete, chatgpt.Pending, "hi", ""},
		"[DONE] with no newline": {add(0, answer("a", "hi")) + "data: [DONE]", chatgpt.Finished, "hi", "stop"},
		"a system message":       {add(0, as("system", answer("s", "x"))) + complete, chatgpt.Pending, "", ""},
		"a tool call":            {add(0, call) + complete, chatgpt.Pending, "", ""},
		"an empty answer":        {add(0, answer("a", "")) + complete, chatgpt.Pending, "", ""},
		"a stop":                 {add(0, ended(closed(begun("a", "hi")), "interrupted")) + complete, chatgpt.Finished, "hi", "interrupted"},
		"a stop left open":       {add(0, ended(begun("a", "hi"), "interrupted")) + complete, chatgpt.Finished, "hi", "interrupted"},
		"a stop while thinking":  {add(0, ended(closed(thoughts("t")), "interrupted")) + complete, chatgpt.Finished, "", "interrupted"},
		"the token limit":        {add(0, ended(closed(begun("a", "hi")), "max_tokens")) + complete, chatgpt.Finished, "hi", "max_tokens"},
		"two answers":            {add(0, closed(begun("a", "one"))) + add(1, call) + add(2, answer("b", "two")) + complete, chatgpt.Finished, "one\n\ntwo", "stop"},
		"legacy": {
			data(js{"message": begun("a", "h"), "error": nil}) + data(js{"message": answer("a", "hi"), "error": nil}) + done,
			chatgpt.Finished, "hi", "stop",
		},
		"unknown events": {data(js{"type": "novelty", "v": 1}) + add(0, answer("a", "hi")) + complete, chatgpt.Finished, "hi", "stop"},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, watch(t, "").send(opening+c.stream).is(c.phase, c.text).Answer().Finish, c.finish)
		})
	}
}

func TestSyntheticPreambleIsNotTheAnswer(t *testing.T) {
	w := watch(t, "")
	body := w.feed(w.OpenSend(), opening+add(0, with(closed(begun("p", "I will look.")), js{"channel": "commentary"})))
	before := w.is(chatgpt.Streaming, "").State()
	w.feed(body, ping)
	equal(t, w.State(), chatgpt.State{Phase: chatgpt.Streaming, PromptID: prompt, ConversationID: chat, Activity: before.Activity + 1, Thinking: true, PromptSeen: true})
	w.feed(body, add(1, answer("a", "Found.")))
	equal(t, w.State().Thinking, false)
	w.feed(body, complete)
	equal(t, w.is(chatgpt.Finished, "Found.").Answer().MessageID, "a")
}

func TestSyntheticUnknownPromptIDIsTakenFromTheEcho(t *testing.T) {
	w := &watcher{Decoder: chatgpt.NewDecoder("", ""), t: t}
	w.frames(items("conversation-turn-U", banner, add(0, user(other)))...).send(handOffBody).frames(replay()[:3]...)
	equal(t, w.State().PromptID, prompt)
	w.saved(paged(user(prompt), answer("a", "one two"))).is(chatgpt.Finished, "one two")
}

func TestSyntheticReasoning(t *testing.T) {
	const at = "/message/content/thoughts"
	stream := opening + add(0, closed(thoughts("t", js{"summary": "Plan", "content": "First"}))) +
		delta(step(at+"/0/content", "append", " this\ue200cite")) + more("\ue202turn0search1\ue201.") +
		delta(step(at, "append", []js{{"summary": "Check", "content": ""}})) + delta(js{"v": []js{{"summary": "Done", "finished": true}}})
	w := watch(t, "").send(stream).resume(0, stream+add(1, answer("a", "hi"))+complete).is(chatgpt.Finished, "hi")
	equal(t, w.reasoning, "**Plan**\n\nFirst this.\n\n**Check**\n\n**Done**")
}

func TestSyntheticInterleavedSlots(t *testing.T) {
	in := func(slot int, text string) string { return delta(js{"c": slot, "v": text}) }
	w := watch(t, "")
	body := w.feed(w.OpenSend(), opening+add(0, begun("a", "a"))+add(1, begun("b", "b"))+write("1")+in(0, "2")+more("3")+in(1, "4")+closing)
	w.is(chatgpt.Streaming, "a23")
	w.feed(body, delta(js{"c": 0, "p": "/message/status", "o": "replace", "v": "finished_successfully"})+complete)
	w.is(chatgpt.Finished, "a23\n\nb14")
}

func TestSyntheticFragments(t *testing.T) {
	fragment := func(m js) js { return meta(m, js{"is_message_fragment": true, "merged_message_id": "m"}) }
	merged := func(m js) js { return meta(m, js{"is_merged_message": true, "source_message_ids": []string{"f", "g"}}) }
	first, second := fragment(closed(begun("f", "One."))), fragment(answer("g", "Two."))
	whole := merged(answer("m", "One. Two."))
	for name, c := range map[string]struct{ stream, want string }{
		"merged in the middle": {add(0, first) + add(1, merged(begun("m", "On"))) + add(2, second) +
			delta(with(step(textAt, "append", "e. Two."), js{"c": 1})) + closing, "One. Two."},
		"merged last":            {add(0, first) + add(1, second) + add(2, whole), "One. Two."},
		"flagged late":           {add(0, closed(begun("f", "One."))) + add(1, whole) + add(2, answer("g", "Two.")), "One. Two."},
		"merged never comes":     {add(0, first) + add(1, second), "One.\n\nTwo."},
		"merged never completes": {add(0, first) + add(1, merged(begun("m", "One."))) + add(2, second), "One.\n\nTwo."},
	} {
		t.Run(name, func(t *testing.T) { watch(t, "").send(opening+c.stream+complete).is(chatgpt.Finished, c.want) })
	}
	messages := parse(t, paged(user(prompt), first, whole, second)).Messages()
	equal(t, []any{len(messages), messages[1].Text}, []any{2, "One. Two."})
}

func TestSyntheticRewrites(t *testing.T) {
	cut := func(n int) string { return delta(step(textAt, "truncate", n)) }
	for name, c := range map[string]struct {
		stream, pieces, text string
	}{
		"cut and retold":     {write(" 二三") + cut(5) + write("三四"), "one 二三四", "one 二三四"},
		"a held marker cut":  {write(" \ue200cite") + cut(4) + write("two"), "one two", "one two"},
		"replaced by more":   {delta(step(textAt, "replace", "one two")), "one two", "one two"},
		"cut and changed":    {cut(1) + write("ur words"), "one", "our words"},
		"cut and left short": {cut(2), "one", "on"},
		"replaced":           {delta(step(textAt, "replace", "uno dos")), "one", "uno dos"},
	} {
		t.Run(name, func(t *testing.T) {
			w := watch(t, "").send(start + c.stream + closing + complete)
			a := w.Answer()
			equal(t, []any{w.State().Phase, w.text, a.Text, a.Diverged}, []any{chatgpt.Finished, c.pieces, c.text, c.pieces != c.text})
		})
	}
	t.Run("a cut after an emoji is not guessed", func(t *testing.T) {
		watch(t, "").send(start+write("👋ab")+cut(6)+closing+complete).is(chatgpt.Broken, "one👋ab").problemIs(chatgpt.ErrDelta)
	})
	t.Run("list and key operations", func(t *testing.T) {
		const at = metaAt + "/model_adjustments"
		a := watch(t, "").send(start+delta(js{"p": "", "o": "patch", "v": []js{
			step(at, "append", []string{"a", "b", "c", "d"}), step(at+"/1", "add", "x"), step(at+"/0", "remove", nil), step(at, "truncate", 3),
			step(metaAt, "append", js{"a/b": "", "resolved_model_slug": "served"}), step(metaAt+"/a~1b", "append", "x"),
		}})).is(chatgpt.Streaming, "one").Answer()
		equal(t, []any{a.Adjustments, a.Model}, []any{[]string{"x", "b", "c"}, "served"})
	})
}

func TestSyntheticFailures(t *testing.T) {
	crash := with(closed(begun("e", "")), js{"content": js{"content_type": "system_error", "name": "crash", "text": "Oops"}})
	for name, c := range map[string]struct {
		stream string
		want   chatgpt.Failure
	}{
		"a whole frame": {data(js{"message": nil, "error": "Oops", "error_code": "x"}), chatgpt.Failure{Kind: chatgpt.FailTurn, Code: "x", Message: "Oops"}},
		"a slot's root": {
			delta(step("/error", "replace", js{"code": "model_cap_exceeded", "clears_in": 9})),
			chatgpt.Failure{Kind: chatgpt.FailModelCap, Code: "model_cap_exceeded", RetryAfter: 9 * time.Second},
		},
		"a typed event": {data(js{"type": "conversation_error", "message": "Oops"}), chatgpt.Failure{Kind: chatgpt.FailTurn, Message: "Oops"}},
		"a detail":      {data(js{"detail": "Too many requests"}), chatgpt.Failure{Kind: chatgpt.FailTurn, Message: "Too many requests"}},
		"a message":     {add(1, crash), chatgpt.Failure{Kind: chatgpt.FailTurn, Code: "crash", Message: "Oops"}},
		"moderation": {
			data(js{"type": "moderation", "moderation_response": js{"blocked": true}}),
			chatgpt.Failure{Kind: chatgpt.FailModeration, Message: "the site's moderation blocked the turn"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, *watch(t, "").send(start+c.stream+complete).is(chatgpt.Failed, "one").State().Failure, c.want)
		})
	}
	t.Run("a tool's error that the model gets over", func(t *testing.T) {
		watch(t, "").send(opening+add(0, as("tool", crash))+add(1, answer("a", "hi"))+complete).is(chatgpt.Finished, "hi")
	})
}

func TestSyntheticPermissionCard(t *testing.T) {
	card := meta(as("tool", closed(begun("c", ""))), js{"jit_plugin_data": js{"from_server": js{"type": "oauth_required"}}})
	w := watch(t, "").send(opening+add(0, card)+complete).is(chatgpt.Pending, "")
	equal(t, w.State().AwaitingUser, true)
	equal(t, w.saved(paged(user(prompt), card, begun("a", "hi"))).State().AwaitingUser, false)
}

func TestSyntheticAllowancesFollowTheEnd(t *testing.T) {
	at, none := time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC), 0
	a := watch(t, "").send(start + closing + complete + data(js{
		"type": "conversation_detail_metadata", "limits_progress": []js{{"feature_name": "image_gen", "remaining": 0}},
		"blocked_features": []js{{"name": "image_gen", "resets_after": at}}, "model_limits": []js{{"model_slug": "pro", "resets_after": at}},
	})).Answer()
	equal(t, a.Allowances, []chatgpt.Allowance{
		{Name: "image_gen", Kind: "feature", Remaining: &none, ResetsAt: at, Blocked: true}, {Name: "pro", Kind: "model", ResetsAt: at, Blocked: true},
	})
}

func TestSyntheticImageJob(t *testing.T) {
	placeholder := meta(thoughts("i"), js{"async_source": "job"})
	pending := func() *watcher {
		return watch(t, "").send(opening+add(0, placeholder)+complete).is(chatgpt.Pending, "")
	}
	want := []chatgpt.FileRef{{ID: "file_ab", MessageID: "i", Size: 42}}

	w := pending().saved(paged(user(prompt), placeholder)).saved(paged(user(prompt), with(picture("i"), js{"status": "in_progress"})))
	w.is(chatgpt.Pending, "").saved(paged(user(prompt), picture("i"))).is(chatgpt.Finished, "")
	equal(t, w.Answer().Files, want)

	update := func(m js) js {
		return js{"type": "conversation-update", "payload": js{"conversation_id": chat, "update_content": js{"messages": []js{m}}}}
	}
	w = pending().frames(update(picture("theirs"))).is(chatgpt.Pending, "").frames(update(picture("i"))).is(chatgpt.Finished, "")
	equal(t, w.Answer().Files, want)

	watch(t, "").send(opening+add(0, answer("a", "Drawing."))+add(1, placeholder)+complete).is(chatgpt.Pending, "Drawing.")
	watch(t, "").send(opening+add(0, placeholder)+add(1, answer("a", "Only text."))+complete).is(chatgpt.Finished, "Only text.")
}

func TestSyntheticDeepResearch(t *testing.T) {
	ack, running := answer("a", "I have started."), widget("in_progress", "")
	hinted := meta(user(prompt), js{"system_hints": []string{"plugin:connector_openai_deep_research"}})
	told := watch(t, "")
	told.ExpectResearch()
	for _, w := range []*watcher{
		told.send(opening + add(0, ack) + complete),
		watch(t, "").send(banner + add(0, hinted) + add(1, ack) + complete),
		watch(t, "").send(opening + add(0, running) + add(1, ack) + complete),
	} {
		w.is(chatgpt.Pending, "").saved(paged(user(prompt), running, ack)).is(chatgpt.Pending, "")
		w.saved(paged(user(prompt), widget("completed", "# Report"), ack)).is(chatgpt.Finished, "# Report")
	}
	watch(t, chat).saved(paged(user(prompt), widget("failed", ""), ack)).is(chatgpt.Failed, "")
}

func TestDeepResearchEndsInWordsOnlyIfNoJobWasSeen(t *testing.T) {
	words := answer("a", "Which years?")
	withStatus := func(status any) []byte {
		return encode(js{"conversation_id": chat, "messages": []js{user(prompt), words}, "async_status": status})
	}
	const started = "data: {\"type\": \"conversation_async_status\", \"async_status\": 7}\n\n"
	for name, c := range map[string]struct {
		stream string
		saved  [][]byte
		job    bool
	}{
		"the stream alone":             {stream: add(0, words)},
		"no saved status":              {saved: [][]byte{withStatus(nil)}},
		"a finished status":            {saved: [][]byte{withStatus(4)}},
		"a pending status that clears": {saved: [][]byte{withStatus(5), withStatus(nil)}},
		"a pending status":             {saved: [][]byte{withStatus(5)}, job: true},
		"a research status, once":      {saved: [][]byte{withStatus(7), withStatus(nil)}, job: true},
		"a status in the stream":       {stream: add(0, words) + started, job: true},
		"a widget":                     {stream: add(0, widget("in_progress", "")) + add(1, words), job: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := watch(t, "")
			w.ExpectResearch()
			if c.stream != "" {
				w.send(opening + c.stream + complete)
			}
			for _, body := range c.saved {
				w.saved(body)
			}
			w.is(chatgpt.Pending, "")
			equal(t, []bool{w.State().Job, w.State().NoResearchYet}, []bool{c.job, !c.job})
			if w.EndWithoutResearch(); c.job {
				w.is(chatgpt.Pending, "")
			} else {
				equal(t, w.State().Phase, chatgpt.Finished)
				equal(t, w.Answer().Text, "Which years?")
			}
		})
	}
}
