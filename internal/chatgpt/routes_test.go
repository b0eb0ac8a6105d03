package chatgpt_test

import (
	"strings"
	"testing"

	"chatgpt-web2api/internal/chatgpt"
)

var (
	handOffBody = banner + token + handOff + done
	socketDone  = envelope(topic, js{"type": "done"})
	start       = opening + add(0, begun("a", "one")) // four events
)

func replay() []js {
	return items(topic, banner, echo, add(0, begun("a", "one")), write(" two"), more(" three"), closing)
}

func TestSyntheticHandOff(t *testing.T) {
	all := replay()
	t.Run("the closed body is not the end", func(t *testing.T) {
		w := watch(t, "").send(handOffBody).is(chatgpt.Streaming, "")
		equal(t, w.State().ConversationID, chat)
		w.saved(paged(user(prompt), thoughts("t"))).is(chatgpt.Streaming, "")
		w.saved(paged(user(prompt), answer("a", "late"))).is(chatgpt.Finished, "late")
	})
	t.Run("catch-ups and duplicates", func(t *testing.T) {
		w := watch(t, "").send(handOffBody).frames(catchUp(all[:4]...), all[3], all[4], catchUp(all[2:5]...), all[5])
		w.is(chatgpt.Streaming, "one two three").frames(socketDone).is(chatgpt.Finished, "one two three")
	})
	t.Run("frames before the body", func(t *testing.T) {
		w := watch(t, "").frames(items(topic, banner, add(0, answer("a", "early")))...).frames(socketDone).is(chatgpt.Waiting, "")
		w.send(handOffBody).is(chatgpt.Finished, "early")
	})
	t.Run("the body is missed", func(t *testing.T) {
		w := watch(t, "").frames(all...).frames(socketDone).is(chatgpt.Finished, "one two three")
		equal(t, w.State().ConversationID, chat)
	})
	t.Run("the body comes in the middle", func(t *testing.T) {
		watch(t, "").frames(all[:4]...).send(handOffBody).is(chatgpt.Streaming, "one two").
			frames(all[4], all[5], socketDone).is(chatgpt.Finished, "one two three")
	})
	t.Run("announced on the socket", func(t *testing.T) {
		control := js{"type": "conversation-turn-handoff-control", "payload": js{"conversation_id": chat, "turn_exchange_id": "T", "topic_id": topic}}
		watch(t, "").frames(control).send(banner+token+done).is(chatgpt.Streaming, "").
			frames(items(topic, add(0, answer("a", "hi")))[0], socketDone).is(chatgpt.Finished, "hi")
	})
	t.Run("the topic goes on from the body, which is still open", func(t *testing.T) {
		w, rest := watch(t, ""), items(topic, "", more(" three"), more(" four"), closing)
		body := w.feed(w.OpenSend(), start+write(" two")+handOff)
		w.frames(rest[1]).feed(body, token+token+done)
		w.is(chatgpt.Streaming, "one two three").frames(rest[2], rest[3], socketDone).is(chatgpt.Finished, "one two three four")
	})
	t.Run("the topic replays what the body told", func(t *testing.T) {
		watch(t, "").send(start+write(" two")+handOff+done).frames(all[:3]...).is(chatgpt.Streaming, "one two").
			frames(all[3:]...).frames(socketDone).is(chatgpt.Finished, "one two three")
	})
	t.Run("a gap is loud until it is filled", func(t *testing.T) {
		w := watch(t, "").send(handOffBody).frames(all[0], all[1], all[2], all[4], all[5], socketDone)
		w.is(chatgpt.Broken, "one").problemIs(chatgpt.ErrGap).frames(catchUp(all[3])).is(chatgpt.Finished, "one two three")
	})
	t.Run("a live item overtakes the catch-up", func(t *testing.T) {
		watch(t, "").send(handOffBody).frames(all[3], all[4], catchUp(all[:3]...), all[5], socketDone).is(chatgpt.Finished, "one two three")
	})
	t.Run("other turns are ignored", func(t *testing.T) {
		later := items("conversation-turn-U", banner, add(0, meta(user(other), js{"parent_id": prompt})), add(1, answer("b", "theirs")), complete)
		w := watch(t, chat).send(handOffBody)
		before := w.State().Activity
		w.frames(later...).is(chatgpt.Streaming, "")
		equal(t, w.State().Activity, before)
		w.frames(envelope(topic, js{"type": "heartbeat"}))
		equal(t, w.State().Activity, before+1)
	})
	t.Run("buffering is bounded", func(t *testing.T) {
		filler := ": " + strings.Repeat("x", 1<<20) + "\n\n"
		w := watch(t, "").frames(items(topic, banner+add(0, answer("a", "evicted")))...)
		for range 8 {
			w.frames(items("conversation-turn-U", filler)...)
		}
		w.send(handOffBody).frames(socketDone).is(chatgpt.Pending, "")
	})
}

func TestSyntheticResume(t *testing.T) {
	cut := start + ping + write(" two") + `data: {"v":" thr` // five whole events
	rest := more(" three") + closing + complete
	for name, tell := range map[string]func(*watcher){
		"at our count":        func(w *watcher) { w.resume(5, rest) },
		"with overlap":        func(w *watcher) { w.resume(4, write(" two")+rest) },
		"from the start":      func(w *watcher) { w.resume(0, start+write(" two")+rest) },
		"a replay at any":     func(w *watcher) { w.resume(3, start+write(" two")+rest) },
		"twice":               func(w *watcher) { w.resume(5, more(" three")).resume(6, closing+complete) },
		"the send is retried": func(w *watcher) { w.send(start + write(" two") + rest) },
		"a gap, then a replay": func(w *watcher) {
			w.resume(6, closing+complete).is(chatgpt.Broken, "one two").problemIs(chatgpt.ErrGap).resume(0, start+write(" two")+rest)
		},
		"a gap, then the saved conversation": func(w *watcher) {
			w.resume(6, closing+complete).saved(paged(user(prompt), answer("a", "one two three")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := watch(t, "").send(cut).is(chatgpt.Streaming, "one two")
			tell(w)
			w.is(chatgpt.Finished, "one two three")
		})
	}
	t.Run("before the hand-off body", func(t *testing.T) {
		for _, known := range []string{"", chat} {
			watch(t, known).resume(3, add(0, answer("a", "hi"))+complete).send(handOffBody).is(chatgpt.Finished, "hi")
		}
	})
	t.Run("after the socket", func(t *testing.T) {
		for _, offset := range []int{4, 7} {
			watch(t, "").send(handOffBody).frames(replay()[:4]...).resume(offset, rest).is(chatgpt.Finished, "one two three")
		}
		watch(t, "").send(handOffBody).frames(replay()[:4]...).resume(2, rest).is(chatgpt.Broken, "one two")
	})
	t.Run("of another conversation", func(t *testing.T) {
		if watch(t, other).OpenResume(encode(js{"conversation_id": chat})) != nil || watch(t, chat).OpenResume([]byte("{")) != nil {
			t.Error("opened")
		}
	})
	t.Run("of another turn", func(t *testing.T) {
		theirs := add(1, meta(answer("b", "theirs"), js{"turn_exchange_id": "U"})) + complete
		watch(t, "").send(cut).resume(0, banner+add(0, user(other))+theirs).is(chatgpt.Streaming, "one two")
		watch(t, "").send(handOffBody).resume(0, banner+theirs).is(chatgpt.Streaming, "")
		watch(t, chat).resume(0, banner+theirs).is(chatgpt.Streaming, "")
	})
}

func TestSyntheticRepeatedSendWithAnotherAnswer(t *testing.T) {
	watch(t, "").send(opening+add(0, begun("a", ""))).send(opening+add(0, answer("b", "second"))+complete).is(chatgpt.Finished, "second")
	watch(t, "").send(opening+add(0, begun("b", ""))).send(handOffBody).frames(replay()...).frames(socketDone).is(chatgpt.Finished, "one two three")
}

func TestSyntheticBrokenStreams(t *testing.T) {
	for name, c := range map[string]struct {
		stream string
		want   error
	}{
		"another encoding":     {"event: delta_encoding\ndata: \"v2\"\n\n", chatgpt.ErrEncoding},
		"not JSON":             {"data: <html>\n\n", chatgpt.ErrEncoding},
		"an unknown operation": {delta(step(textAt, "splice", "x")), chatgpt.ErrEncoding},
		"an unknown slot":      {delta(with(step(textAt, "append", "x"), js{"c": 5})), chatgpt.ErrGap},
		"mixed types":          {delta(step(textAt, "append", 1)), chatgpt.ErrDelta},
		"past the list":        {delta(step("/message/content/parts/7", "append", "x")), chatgpt.ErrDelta},
	} {
		t.Run(name, func(t *testing.T) {
			w := watch(t, "").send(start+c.stream+write("lost")+closing+complete).is(chatgpt.Broken, "one").problemIs(c.want)
			w.saved(paged(user(prompt), answer("a", "one two"))).is(chatgpt.Finished, "one two")
		})
	}
}
