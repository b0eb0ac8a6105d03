package chatgpt_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"chatgpt-web2api/internal/chatgpt"
)

const markerParts = "\ue200\ue201\ue202\ue203\ue204\ue206"

// checkInvariants checks what must be true of any turn, whatever its input.
func (w *watcher) checkInvariants() {
	w.t.Helper()
	w.take()
	a, state := w.Answer(), w.State()
	switch all := w.text + a.Text + a.Reasoning; {
	case !a.Diverged && w.text != a.Text, w.reasoning != a.Reasoning:
		w.t.Fatalf("pieces %q do not add up to %+v", w.text, a)
	case strings.ContainsAny(all, markerParts) || !utf8.ValidString(all):
		w.t.Fatalf("a marker or broken character in %q", all)
	case state.ConversationID != "" && !chatgpt.IsUUID(state.ConversationID):
		w.t.Fatalf("conversation id %q", state.ConversationID)
	case (state.Phase == chatgpt.Finished) != (a.Finish != ""):
		w.t.Fatalf("%v with finish %q", state.Phase, a.Finish)
	}
	for _, s := range a.Sources {
		if s.Start < 0 || s.Start > s.End || s.End > utf8.RuneCountInString(a.Text) {
			w.t.Fatalf("source %+v lies outside %q", s, a.Text)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(start+write(" two"+citeOne), closing+complete, uint8(5))
	f.Add(start+delta(step(textAt, "truncate", 1)), start+closing+done, uint8(0))
	f.Add(handOffBody, add(0, thoughts("t", js{"summary": "s", "content": "c"}))+add(1, picture("i"))+complete, uint8(3))
	f.Add(data(js{"message": meta(answer("a", "a <box>b</box>"), dil("a b"))})+done, data(js{"error": "x"}), uint8(1))
	f.Fuzz(func(t *testing.T, sent, resumed string, offset uint8) {
		w := watch(t, "")
		w.feedSplit(w.OpenSend(), []byte(sent), uint64(offset))
		w.checkInvariants()
		if body := w.OpenResume(encode(js{"conversation_id": chat, "offset": offset})); body != nil {
			w.feedSplit(body, []byte(resumed), uint64(offset))
		}
		w.checkInvariants()
	})
}

// FuzzText also checks that text that only grows never diverges, and equals the saved text.
func FuzzText(f *testing.F) {
	f.Add("a\n\n<box>b</box> `<c>` "+citeOne+"\n:::writing{}\nd\n:::", "a\n\nb", uint8(1), true)
	f.Add("```\n<A/>\n```\n{#if a}\\<b>【1†x】\ue200entity\ue202[1,\"b\"]\ue201<Cite a={[\"turn0x1\"]}/>", "", uint8(3), false)
	f.Add("{@body const a=[{b:'c'},1]}\n<row>\n  {#each a as d,i}<text>{d.b}</text>{:else}e{/each}<Chart content={{data:a}}/></row><f_g>{h}</f_g>", "c", uint8(2), true)
	f.Add(":::writing{subject=\"a\"}\n<table><table-row><Link url=\"b\"/></table-row></table>\ue200genui\ue202{\"math_\":{\"content\":\"c\"}}\ue201", "", uint8(0), true)
	f.Fuzz(func(t *testing.T, raw, fallback string, size uint8, components bool) {
		metadata, runes := js{}, []rune(raw)
		if components {
			metadata = dil(fallback)
		}
		w := watch(t, "")
		body := w.feed(w.OpenSend(), add(0, meta(begun("a", ""), metadata)))
		for rest := runes; len(rest) > 0; {
			n := min(len(rest), 1+int(size))
			w.feed(body, write(string(rest[:n])))
			rest = rest[n:]
		}
		w.feed(body, closing+complete)
		w.checkInvariants()
		if raw != "" {
			saved := watch(t, chat).saved(paged(user(prompt), meta(answer("a", string(runes)), metadata)))
			w.is(chatgpt.Finished, saved.text)
		}
	})
}

// FuzzFrames reads one frame per line. Then it sends valid items in any order, with losses and
// repeats. If the turn finishes, its text must be right.
func FuzzFrames(f *testing.F) {
	good := append(replay(), socketDone)
	f.Add(string(encode(good)), []byte{0, 1, 2, 3, 4, 5, 6})
	f.Add(string(encode(catchUp(good[:3]...)))+"\n"+string(encode(good[4])), []byte{4, 5, 0, 1, 2, 2, 3, 6})
	f.Add(`{"type":"conversation-update","payload":{"conversation_id":"`+chat+`","update_content":{"message":{"id":"a"}}}}`, []byte{2, 3})
	f.Fuzz(func(t *testing.T, frames string, order []byte) {
		w := watch(t, "")
		for i, frame := range strings.Split(frames, "\n") {
			w.Frame([]byte(frame))
			if w.take(); i == 0 {
				w.send(handOffBody)
			}
		}
		w.checkInvariants()

		w = watch(t, "").send(handOffBody)
		for _, i := range order {
			w.frames(good[int(i)%len(good)])
			if w.State().Phase == chatgpt.Finished {
				w.is(chatgpt.Finished, "one two three")
			} else if !strings.HasPrefix("one two three", w.text) {
				t.Fatalf("emitted %q", w.text)
			}
		}
	})
}

func FuzzConversation(f *testing.F) {
	f.Add(tree("b", []js{user(prompt), answer("a", "x"+citeOne)}, []js{user(prompt), picture("b")}))
	f.Add(paged(user(prompt), widget("completed", "r【1†s】"), meta(answer("a", "<box>x</box>"), dil("x"))))
	f.Fuzz(func(t *testing.T, body []byte) {
		c, err := chatgpt.ParseConversation(body)
		if err != nil {
			return
		}
		for _, m := range c.Messages() {
			if !c.Has(m.ID) || (m.Role != "user" && strings.ContainsAny(m.Text, markerParts)) {
				t.Fatalf("message %+v", m)
			}
		}
		watch(t, "").saved(body).checkInvariants()
		watch(t, "").send(start).saved(body).saved(body).checkInvariants()
	})
}

func FuzzSend(f *testing.F) {
	f.Add(encode(js{"action": "next", "messages": []js{user(prompt)}}), " a_b\\\n https://a.example", "a\\_b\\\\\\\n&#x20;[https://a.example](https://a.example)")
	f.Fuzz(func(t *testing.T, body []byte, want, got string) {
		if send, err := chatgpt.ParseSend(body); err == nil && send.MessageID == "" && send.Action != "continue" && send.Action != "variant" {
			t.Fatalf("no id in %+v", send)
		}
		match := chatgpt.ComparePrompt(want, got)
		if (match == chatgpt.PromptExact) != (want == got) || (match == chatgpt.PromptDiffers) != (chatgpt.PromptDifference(want, got) != "") {
			t.Fatalf("%v, %q", match, chatgpt.PromptDifference(want, got))
		}
		want = string([]rune(want))
		escaped := strings.NewReplacer(`\`, `\\`, "_", `\_`, "[", `\[`, "&", `\&`, "\n ", "\\\n&#x20;", "\n", "\\\n").Replace(want)
		if chatgpt.ComparePrompt(want, escaped) == chatgpt.PromptDiffers {
			t.Fatalf("%q is refused as %q", want, escaped)
		}
		if chatgpt.ComparePrompt(want, escaped+"z") != chatgpt.PromptDiffers || chatgpt.ComparePrompt(want+"z", escaped) != chatgpt.PromptDiffers {
			t.Fatalf("%q passes with a letter added or lost", want)
		}
	})
}
