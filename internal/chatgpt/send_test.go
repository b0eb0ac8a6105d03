package chatgpt_test

import (
	"errors"
	"testing"

	"chatgpt-web2api/internal/chatgpt"
)

func TestSyntheticSend(t *testing.T) {
	message := meta(user(prompt), js{"system_hints": []string{"search"}, "attachments": []js{{"id": "f", "name": "p.txt", "size": 3, "is_big_paste": true}}})
	request := js{
		"action": "next", "model": "m", "thinking_effort": "max", "system_hints": []string{"search"},
		"conversation_mode": js{"gizmo_id": "g"}, "messages": []js{as("system", closed(begun("s", "context"))), message},
	}
	send, err := chatgpt.ParseSend(encode(request))
	equal(t, err == nil, true)
	equal(t, send, chatgpt.Send{
		Action: "next", MessageID: prompt, GizmoID: "g", Model: "m", Effort: "max", Text: "question", Hints: []string{"search"},
		Attachments: []chatgpt.Attachment{{ID: "f", Name: "p.txt", Size: 3, BigPaste: true}},
	})
	const older, newer = "history_and_training_disabled", "is_do_not_remember"
	for _, c := range []struct {
		flags js
		want  any
	}{{js{older: true}, true}, {js{older: false}, false}, {js{newer: true}, true}, {js{newer: false}, nil}, {js{older: false, newer: true}, nil}} {
		send, _ = chatgpt.ParseSend(encode(with(request, c.flags)))
		equal[any](t, send.Temporary, c.want)
	}
	for _, body := range []string{``, `null`, `[]`, `{"action":"next"}`, string(encode(js{"messages": []js{user("a"), user("b")}}))} {
		if _, err := chatgpt.ParseSend([]byte(body)); !errors.Is(err, chatgpt.ErrUnknownShape) {
			t.Errorf("%q: %v", body, err)
		}
	}
}

func TestComparePrompt(t *testing.T) {
	for match, pairs := range map[chatgpt.PromptMatch][][2]string{
		chatgpt.PromptExact: {{"", ""}, {"a\\_b\n", "a\\_b\n"}},
		chatgpt.PromptEscaped: {
			{"# a_b `c`\n- d", "\\# a\\_b \\`c\\`\\\n\\- d"}, {"a\n  b", "a\\\n&#x20; b"}, {"a  b", "a \u00a0b"}, {"a\r\nb", "a\nb"},
			{"\n a \n", "a"}, {" a\n", "&#x20;a\\\n"}, {`C:\dir\_x \\`, `C:\dir\\\_x \\\\`}, {"&#x20;a", `\&#x20;a`},
			{"see https://a.example/b_(c).", `see [https://a.example/b\_(c)](https://a.example/b_\(c\)).`},
			{"www.a.example", "[www.a.example](http://www.a.example)"}, {"https://a.example", "<https://a.example>"},
		},
		chatgpt.PromptDiffers: {
			{"abcd", "acbd"}, {"abc", "ab"}, {"abc", "draft abc"}, {"abc", "abc draft"}, {"a", ""}, {"", "a"}, {"a\n\nb", "a\nb"},
			{"a  b", "a b"}, {`a\_b`, "a_b"}, {"ab", `a\b`}, {`a\b`, `a\\\b`}, {"word", "[word](word)"},
			{"https://a.example", "[https://a.example](https://b.example)"},
		},
	} {
		for _, pair := range pairs {
			if got := chatgpt.ComparePrompt(pair[0], pair[1]); got != match {
				t.Errorf("%q as %q: %v, want %v", pair[0], pair[1], got, match)
			}
		}
	}
	equal(t, chatgpt.PromptDifference(" 茶_\nsecret", "茶\\_\nsecert"), "the text differs at character 8 (line 2): wanted 10 characters, the page has 10")
	equal(t, chatgpt.PromptDifference("secret", "sec"), "the text is cut short at character 4 (line 1): wanted 6 characters, the page has 3")
}

func TestIDs(t *testing.T) {
	const project = "g-p-0123456789abcdef0123456789abcdef"
	for id, want := range map[string][3]bool{
		chat: {true}, project: {false, true}, "g-Abc123": {false, false, true},
		"": {}, "WEB:" + chat: {}, "local-chatgpt:" + chat: {}, chat + "\n": {}, project + "-notes": {}, "g-a/../b": {}, "g-p-": {},
	} {
		equal(t, [3]bool{chatgpt.IsUUID(id), chatgpt.IsProjectID(id), chatgpt.IsGPTID(id)}, want)
	}
}
