package chatgpt_test

import (
	"strings"
	"testing"

	"chatgpt-web2api/internal/chatgpt"
)

// checkRendering streams the text whole, by single characters and cut in two at
// every place, with its metadata before and after it, and reads it saved too.
func checkRendering(t *testing.T, raw string, metadata js, want string) {
	t.Helper()
	splits := [][]string{strings.Split(raw, "")}
	for at := range raw {
		splits = append(splits, []string{raw[:at], raw[at:]})
	}
	patch := delta(step(metaAt, "append", metadata))
	for i, chunks := range splits {
		var text strings.Builder
		for _, chunk := range chunks {
			text.WriteString(write(chunk))
		}
		first := opening + add(0, begun("a", ""))
		watch(t, "").send(first+patch+text.String()+closing+complete).is(chatgpt.Finished, want)
		if i < 2 {
			watch(t, "").send(first+text.String()+closing+patch+complete).is(chatgpt.Finished, want)
		}
	}
	equal(t, parse(t, paged(user(prompt), meta(answer("a", raw), metadata))).Messages()[1].Text, want)
}

func dil(fallback string) js { return js{"model_dil_v2": js{"fallbackMarkdown": fallback}} }

func TestSyntheticMarkers(t *testing.T) {
	site := []js{{"url": "https://a.example/x", "title": "A"}}
	references := func(all ...js) js { return js{"content_references": all} }
	hits := js{"search_result_groups": []js{{"entries": []js{
		with(site[0], js{"ref_id": js{"turn_index": 9, "ref_type": "search", "ref_index": 1}}),
	}}}}
	const fence, linked = "```go\nx\n```", "Hot ([A](https://a.example/x)) tea"
	for name, c := range map[string]struct {
		raw      string
		metadata js
		want     string
	}{
		"ready Markdown":   {"Hot " + citeOne + " tea", references(js{"matched_text": citeOne, "alt": "([A](https://a.example/x))"}), linked},
		"items only":       {"Hot" + citeOne + " tea", references(js{"matched_text": citeOne, "items": site}), linked},
		"search hits only": {"Hot" + citeOne + " tea", hits, linked},
		"no source":        {"Hot" + citeOne + " tea", references(js{"matched_text": citeOne, "type": "hidden", "invalid": true}), "Hot tea"},
		"an entity":        {"In \ue200entity\ue202[\"city\",\"Oslo\",\"capital\"]\ue201.", js{}, "In Oslo."},
		"a link":           {"\ue200url\ue202A [b]\ue202https://a.example/(x)\ue201", js{}, `[A \[b\]](https://a.example/%28x%29)`},
		"strays":           {"\ue203a\ue204 b\ue206 c\ue200 and more\nd", js{}, "a b c and more\nd"},
		"cut off":          {"a\ue200cite\ue202turn0", js{}, "a"},
		"a code reference": {fence, references(js{"matched_text": fence, "type": "client_defined_widget", "alt": nil}), fence},
		"the old style":    {"Hot【6†source】 tea", js{"citations": []js{{"start_ix": 3, "end_ix": 13, "metadata": site[0]}}}, linked},
		"a writing block":  {"A\n:::writing{id=\"1\"}\nBody\n:::\nB\n:::\n", js{}, "A\nBody\nB\n:::\n"},
	} {
		t.Run(name, func(t *testing.T) { checkRendering(t, c.raw, c.metadata, c.want) })
	}
}

func TestSyntheticReferenceTakesShapeLate(t *testing.T) {
	const at = metaAt + "/content_references"
	w := watch(t, "")
	body := w.feed(w.OpenSend(), opening+add(0, begun("a", "茶👋 \ue200ci"))+
		delta(step(at, "append", []js{{"matched_text": "\ue200ci", "type": "hidden", "invalid": true}}))+write(citeOne[5:]+" more"))
	w.is(chatgpt.Streaming, "茶👋 ")
	w.feed(body, delta(step(at+"/0", "append", js{
		"matched_text": citeOne, "type": "grouped_webpages", "invalid": false, "alt": "([A](u))", "items": []js{{"url": "u", "title": "A"}},
	})))
	w.is(chatgpt.Streaming, "茶👋 ([A](u)) more")
	w.feed(body, delta(step(at+"/0/alt", "replace", "([Retouched](u))"))+closing+complete)
	equal(t, w.is(chatgpt.Finished, "茶👋 ([A](u)) more").Answer().Sources, []chatgpt.Source{{URL: "u", Title: "A", Start: 3, End: 11}})
}

func TestSyntheticTextPassesUnchanged(t *testing.T) {
	for name, raw := range map[string]string{
		"LaTeX":       `\[\frac{#1}{b_2} \text{"x"}\] \(a<b \) and $c<d$ \\ more\`,
		"code":        "```jsx\n<Chart a={1}/>\n:::writing{}\n{#if a}\n```\n`<box>` ``a`<row/>`` ~~~",
		"generics":    "A List<String> or <T> and <https://a.example>\n\n",
		"JSON":        `{"html": "<box>a_b</box>"}`,
		"a tool call": `<tool_call>{"name":"a_b"}</tool_call>`,
		"brackets":    "【重要】 【1】 a: b\n::: note\n",
	} {
		t.Run(name, func(t *testing.T) {
			checkRendering(t, raw, js{}, raw)
			checkRendering(t, raw, dil("mangled"), raw)
		})
	}
	const html = "Use <b>bold</b>, <Foo x={1}/> or <box>{#if a}b{/if}</box>."
	checkRendering(t, html, js{}, html)
	watch(t, "").send(opening+add(0, begun("a", "Use <b>a</b> or List<T> now"))).is(chatgpt.Streaming, "Use <b>a</b> or List<T> now")
}

func TestSyntheticComponents(t *testing.T) {
	results := js{"appData": js{"opGenui": js{"componentResults": js{"k": js{"state": js{"items": []js{
		{"ref_id": "turn0search1", "url": "https://a.example", "title": "A"},
	}}}}}}}
	for name, c := range map[string]struct{ raw, fallback, want string }{
		"a table":     {"Hi.\n\n<box><text>a</text></box>\n\nBye.", "Hi.\n\n| a |\n\nBye.", "Hi.\n\n| a |\n\nBye."},
		"re-escaped":  {"a_b *c*.\n\n<row>d</row>", "a\\_b *c*.\n\nd", "a_b *c*.\n\nd"},
		"markup only": {"<box>a</box>", "**a**", "**a**"},
		"a citation":  {`Tea. <Cite refs={["turn0search1"]}/> Next.`, "Tea. " + citeOne + " Next.", "Tea. ([A](https://a.example)) Next."},
		"lossy": {
			"Hi.\n\n{@body const f = () => \"}\"}\n<box a={b>1}>\n    <text>Long prose</text>\n</box>\n\nIn <Entity value=\"Oslo\"/>.<Cite refs={[\"turn0search1\"]}/>",
			"Hi.", "Hi.\n\nLong prose\n\nIn Oslo. ([A](https://a.example))",
		},
		"unrelated": {"Hi <box>there</box>", "Something else entirely", "Hi there"},
		"missing":   {"Hi <box>there</box>", "", "Hi there"},
	} {
		t.Run(name, func(t *testing.T) {
			checkRendering(t, c.raw, js{"model_dil_v2": with(results, js{"fallbackMarkdown": c.fallback})}, c.want)
		})
	}
}

func TestSyntheticSandboxFiles(t *testing.T) {
	const text = "[a](sandbox:/mnt/data/my%20plan (1).csv), [again](sandbox:/mnt/data/b.txt) and sandbox:/mnt/data/b.txt."
	equal(t, watch(t, "").send(opening+add(0, answer("a", text))+complete).is(chatgpt.Finished, text).Answer().Files, []chatgpt.FileRef{
		{SandboxPath: "/mnt/data/my plan (1).csv", Name: "my plan (1).csv", MessageID: "a"},
		{SandboxPath: "/mnt/data/b.txt", Name: "b.txt", MessageID: "a"},
	})
}
