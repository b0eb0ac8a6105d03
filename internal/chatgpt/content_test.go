package chatgpt_test

import (
	"fmt"
	"strings"
	"testing"

	"chatgpt-web2api/internal/chatgpt"
)

func marked(fields ...string) string { return "\ue200" + strings.Join(fields, "\ue202") + "\ue201" }

// checkContent also checks that there is a warning if and only if there is a placeholder.
func checkContent(t *testing.T, raw string, metadata js, want string) {
	t.Helper()
	checkRendering(t, raw, metadata, want)
	message := meta(answer("a", raw), metadata)
	live := watch(t, "").send(opening + add(0, message) + complete).Answer().Warning
	equal(t, live != "", strings.Contains(want, " not shown"))
	equal(t, parse(t, paged(user(prompt), message)).Messages()[1].Warning, live)
}

func TestSyntheticTagsOfTheModelsOwnStayExact(t *testing.T) {
	for _, raw := range []string{
		"<read_file><path>my_app.py</path></read_file>",
		"I will look.\n\n<read_file>\n  <path>my_app.py</path>\n</read_file>\n",
		"<write_to_file><content><title>{a}</title>\n\n\n\n  <box gap={1}>{#if b}</box><Chart a={1}/></content></write_to_file>",
		"<write_to_file>\n<content><text>never closed</text>",
		"<thinking>a_b</thinking>\n<title>c_d</title><text>e</text>",
		`<Response><Say voice="a">b_c</Say><Pause length="1"/></Response>`,
		`<tool name="a_b"/> <ns:call>c</ns:call>`,
		"<row><id>1</id></row>", `<table border="1"><tr><td>a_b</td></tr></table>`,
		"Replace <text> with {{#if a}}b{{/if}}, <b>a_b</b> or {x}.",
	} {
		for _, fallback := range []string{"", "short", strings.ReplaceAll(raw, "_", `\_`)} {
			checkContent(t, raw, dil(fallback), raw)
		}
	}
	const call = "<read_file><path>my_app.py</path></read_file>"
	checkContent(t, "<box>Hi</box>\n\n"+call, dil("Hi\n\n"+strings.ReplaceAll(call, "_", `\_`)), "Hi\n\n"+call)
	checkContent(t, `<result>In <Entity value="Oslo" disambig="city"/></result>`, dil("x"), "<result>In Oslo</result>")
}

func TestSyntheticComponentsKeepTheirContent(t *testing.T) {
	const total, chart = "<box><text>Total</text><title>{x.toFixed(2)}</title></box>",
		`{chartType:"bar", meta:{title:'Tea'}, xKey:"k", series:[{dataKey:"v",label:"Cups",valueSuffix:"%"}], data:[{k:"a|b",v:1.5},]}`
	for name, c := range map[string]struct{ raw, fallback, want string }{
		"an expression":               {total, "Total", "Total\n\n[value not shown]"},
		"the fallback has its value":  {total, "Total\n\n## 12.50", "Total\n\n## 12.50"},
		"the fallback has its source": {total, "Total {x.toFixed(2)}", "Total\n\n[value not shown]"},
		"the fallback has the tags":   {"<box>a</box>", "<box>a</box>", "a"},
		"the fallback loses a little": {"<box>one two three four five 6</box>", "one two three four five", "one two three four five 6"},
		"outside a component":         {"{@body const n = f()}\nSum {n * 2} of {a, b}.", "", "Sum [value not shown] of {a, b}."},
		"markup in an expression":     {"<box>{a.map(b => <text>{b}</text>)}{/* c */}</box>", "", "[value not shown]"},
		"literals":                    {"<text>{\"a\\\"<\"} {'b'} {`c`} {4} {`${d}`}</text>", "", `a"< b c 4 [value not shown]`},
		"state":                       {"{@body const [n,setN] = DIL.useState(3)}\n<text>${n} or ${n}</text>", "", "$3 or $3"},
		"a changed value":             {"{@body const a = [1]}{@body a.push(2)}<text>{a.length}</text>", "", "[value not shown]"},
		"a loop": {
			"{@body const teas = [{name:\"Green\",cups:[2]},{name:\"Black\",cups:[3]}]}\n<list>\n  {#each teas as tea, i}\n    <list-item>{tea.name}: {tea.cups[0]}</list-item>\n  {/each}\n</list>",
			"", "- Green: 2\n- Black: 3",
		},
		"a computed loop": {"{#each f() as a}<text>Cup {a}</text>{/each}", "", "[list not shown]\n\nCup [value not shown]"},
		"a condition":     {"{#if a>1}b{:else}c{/if}", "", "[condition not shown]\n\nb\n\n[condition not shown]\n\nc"},
		"LaTeX and data":  {`<text>\(a{b}\) $\frac{a}{b}{c}$ x^{2} {1, 2} {"a": 1} {{b}}</text>`, "", `\(a{b}\) $\frac{a}{b}{c}$ x^{2} {1, 2} {"a": 1} {{b}}`},
		"indentation": {
			"<box>\n    - a\n      - b\n\n    ```py\n    if {a}:\n\n\n        <b>\n    ```\n</box>\nEnd", "", "- a\n  - b\n\n```py\nif {a}:\n\n\n    <b>\n```\n\nEnd",
		},
		"a table": {
			"<table><table-row><table-cell header>a</table-cell><table-cell>b</table-cell></table-row>\n<table-row><table-cell><bold>1</bold></table-cell><table-cell>2</table-cell></table-row></table>",
			"", "| a | b |\n| --- | --- |\n| **1** | 2 |",
		},
		"a chart":          {"<Chart content={" + chart + "}/>", "", "Tea\n\n| k | Cups |\n| --- | --- |\n| a\\|b | 1.5% |"},
		"a computed chart": {"A\n\n<Chart content={{data:f()}}/>\n\nB", "A\n\nB", "A\n\n[chart not shown]\n\nB"},
		"a picture":        {`<AsyncImage query="green tea" maxHeight=420/>`, "", "[image not shown: green tea]"},
		"a map":            {`<MapWidgetV2 title="Cafés" points={[{ref:"turn0business3"}]}/>`, "", "[MapWidgetV2 not shown: Cafés]"},
		"a new component":  {`Scores: <SoccerGames game_ids={["1"]}/>`, "Scores:", "Scores: [SoccerGames not shown]"},
		"a link":           {`See <Link url="https://a.example" title="A"/>.`, "See A.", "See [A](https://a.example)."},
		"a form": {
			`<form onSubmit={()=>go("a>b")}><select options={[{label:"Hot",value:"h"}]}/><checkbox label="Milk"/><button>Go</button></form>`, "", "- Hot\n\n- Milk\n\nGo",
		},
		"a draft":                             {`<WritingBlock subject="Hi">Body</WritingBlock>`, "Body", "Subject: Hi\n\nBody"},
		"an app":                              {`<AppBlock title="Game"><script>f()</script></AppBlock>`, "", "[widget not shown: Game]"},
		"after a stray marker":                {"\ue200a<box>b</box>c d", "", "a b c d"},
		"after a stray marker, with no space": {"\ue200a{@body const b = 1}", "", "a"},
		"stopped in it":                       {`<box><text>a</text><text color="sec`, "", "a"},
	} {
		t.Run(name, func(t *testing.T) { checkContent(t, c.raw, dil(c.fallback), c.want) })
	}
}

func TestSyntheticMarkersKeepTheirContent(t *testing.T) {
	a, b := js{"url": "https://a.example", "title": "A"}, js{"url": "https://b.example", "title": "B"}
	supported := with(a, js{"supporting_websites": []js{b, a}, "ref_id": "turn0search1"})
	const both = "([A](https://a.example), [B](https://b.example))"
	hits := js{"search_result_groups": []js{{"entries": []js{supported}}}}
	for name, c := range map[string]struct {
		raw       string
		reference js
		want      string
	}{
		"a formula":          {marked("genui", `{"math_block_widget_always_prefetch_v2": {"content": "e^{i\\pi}"}}`), nil, `\[e^{i\pi}\]`},
		"single backslashes": {marked("genui", `{"math_inline_widget":{"content":"\frac{a}{b}"}}`), nil, `\(\frac{a}{b}\)`},
		"a formula as data":  {marked("genui", "x"), js{"data": js{"widget_type": "math_block_widget", "content": "y"}}, `\[y\]`},
		"a chart":            {marked("genui", `{"charts_widget_v2":{"content":{"xKey":"k","data":[{"k":"x","a":1}]}}}`), nil, "| k | a |\n| --- | --- |\n| x | 1 |"},
		"another widget":     {marked("genui", `{"clock":{}}`), js{"type": "hidden", "invalid": true}, "[widget not shown: clock]"},
		"pictures":           {marked("image_group", `{"query":["tea","cup"]}`), nil, "[images not shown: tea, cup]"},
		"products":           {marked("products", `{"selections":[["turn0product1","Pot"]]}`), nil, "[products not shown: Pot]"},
		"a forecast":         {marked("forecast", "turn0forecast0"), js{"type": "forecast"}, "[forecast not shown]"},
		"a video":            {marked("video", "Brewing", "turn0search1"), nil, "[Brewing](https://a.example)"},
		"a list of links":    {marked("navlist", "News", "turn0search1,turn0news7"), nil, "News " + both},
		"a broken entity":    {marked("entity", `["city",`), js{"name": "Oslo"}, "Oslo"},
		"a file":             {marked("filecite", "turn0file0"), js{"type": "file", "name": "a.pdf"}, "(a.pdf)"},
		"an unknown source":  {marked("cite", "turn0news7"), nil, "[source not shown]"},
		"more sources":       {citeOne, js{"items": []js{supported}}, both},
		"more than its text": {citeOne, js{"items": []js{supported}, "alt": "([A](https://a.example))"}, both},
		"all in its text":    {citeOne, js{"items": []js{supported}, "alt": both}, both},
		"more among hits":    {citeOne, nil, both},
	} {
		t.Run(name, func(t *testing.T) {
			metadata := hits
			if c.reference != nil {
				metadata = with(hits, js{"content_references": []js{with(c.reference, js{"matched_text": c.raw})}})
			}
			checkContent(t, "So "+c.raw+" then", metadata, "So "+c.want+" then")
		})
	}
	checkContent(t, "a\ue200cite\ue202turn0search1 and more", js{}, "a and more")
	checkContent(t, `Tea.<Cite refs={["turn0search1"]}/>`, hits, "Tea. "+both)
}

func TestSyntheticSourcesThatComeLate(t *testing.T) {
	const at = metaAt + "/content_references"
	page := func(name string) js { return js{"url": name, "title": name} }
	marker := marked("cite", "turn0search1", "turn0search2")
	w := watch(t, "")
	body := w.feed(w.OpenSend(), opening+add(0, begun("a", "Tea "+marker))+
		delta(step(at, "append", []js{{"matched_text": marker, "alt": "([a](a))", "items": []js{page("a")}}})))
	w.is(chatgpt.Streaming, "Tea ")
	w.feed(body, delta(step(at+"/0/items/0/supporting_websites", "append", []js{page("b")})))
	w.is(chatgpt.Streaming, "Tea ([a](a), [b](b))")
	w.feed(body, delta(step(at+"/0/items/0/supporting_websites", "append", []js{page("c")}))+
		delta(step(at, "append", []js{{"type": "sources_footnote", "matched_text": " ", "sources": []js{page("a"), page("d")}}}))+closing+complete)
	equal(t, fmt.Sprint(w.is(chatgpt.Finished, "Tea ([a](a), [b](b))").Answer().Sources), "[{a a 4 20} {b b 4 20} {c c 4 20} {d d 20 20}]")
}

func TestSyntheticWritingBlocks(t *testing.T) {
	long := strings.Repeat("a", 600)
	for opening, want := range map[string]string{
		`{variant="email" subject="Hi"}` + "\n":                          "Subject: Hi\n\n",
		`{subject="A \"b\" } title='c'" recipient="d@a.example"}` + "\n": "To: d@a.example\nSubject: A \"b\" } title='c'\n\n",
		`{title="` + long + `"}` + "\n":                                  "Title: " + long + "\n\n",
		`{id="1"}`:                                                       "",
	} {
		checkContent(t, ":::writing"+opening+"Body\n:::\nEnd", js{}, want+"Body\nEnd")
	}
}

func TestSyntheticContentOutsideTheText(t *testing.T) {
	holding := func(message, content js) js { return with(message, js{"content": content}) }
	parts := func(all ...any) js { return js{"content_type": "multimodal_text", "parts": all} }
	canvas := func(action string, call js) js {
		return with(closed(begun("c", string(encode(call)))), js{"recipient": "canmore." + action + "_textdoc"})
	}
	result, said := as("tool", closed(begun("r", ""))), answer("a", "Done.")
	audio := js{"content_type": "audio_asset_pointer"}
	for name, c := range map[string]struct {
		turn  []js
		want  string
		files int
	}{
		"a canvas":         {[]js{canvas("create", js{"name": "a", "type": "code/go", "content": "b"}), said}, "Done.\n\nTitle: a\n\n```go\nb\n```", 0},
		"only a canvas":    {[]js{canvas("update", js{"updates": []js{{"pattern": ".*", "replacement": "b"}}}), result, answer("a", "")}, "b", 0},
		"a canvas edit":    {[]js{canvas("update", js{"updates": []js{{"pattern": "a"}}}), said}, "Done.\n\n[canvas edit not shown]", 0},
		"an app":           {[]js{meta(result, js{"chatgpt_sdk": js{"html_asset_pointer": "x"}}), said}, "Done.\n\n[app not shown]", 0},
		"a chart":          {[]js{meta(result, js{"aggregate_result": js{"messages": []js{{"image_url": "file-service://file-1"}}}}), said}, "Done.", 1},
		"a video":          {[]js{holding(said, parts("See", js{"content_type": "video_asset_pointer"}))}, "See\n[video not shown]", 0},
		"speech":           {[]js{holding(said, parts(js{"content_type": "audio_transcription", "text": "Hi"}, audio))}, "Hi", 0},
		"code":             {[]js{holding(said, js{"content_type": "code", "language": "go", "text": "b"})}, "```go\nb\n```", 0},
		"a new kind of it": {[]js{holding(said, js{"content_type": "slide_deck"})}, "[slide deck not shown]", 0},
	} {
		t.Run(name, func(t *testing.T) {
			stream := opening
			for i, message := range c.turn {
				stream += add(i, message)
			}
			live := watch(t, "").send(stream+complete).is(chatgpt.Finished, c.want).Answer()
			saved := parse(t, paged(append([]js{user(prompt)}, c.turn...)...)).Messages()[1]
			equal(t, []any{len(live.Files), live.Warning != ""}, []any{c.files, strings.Contains(c.want, "not shown")})
			equal(t, []any{saved.Text, saved.Files, saved.Warning}, []any{live.Text, live.Files, live.Warning})
		})
	}
	equal(t, parse(t, paged(holding(user(prompt), parts(audio)))).Messages()[0].Text, "[audio not shown]")
}

func TestSyntheticPreamblesAreReasoning(t *testing.T) {
	w := watch(t, "").send(opening + add(0, with(begun("p", "I will look in \ue200entity\ue202[\"city\","), js{"channel": "commentary"})) +
		write("\"Oslo\"]\ue201."+citeOne) + add(1, answer("a", "Tea")) + complete)
	equal(t, w.is(chatgpt.Finished, "Tea").reasoning, "I will look in Oslo.")
}

func TestSyntheticInputTooLarge(t *testing.T) {
	frame := js{"error_code": "input_too_large", "error_reason": "Too long"}
	for name, stream := range map[string]string{
		"alone":             data(frame),
		"after the echo":    opening + data(with(frame, js{"message": nil, "error": nil, "conversation_id": chat})) + done,
		"with a type":       opening + data(with(frame, js{"type": "stream_error"})),
		"named a delta":     opening + delta(frame),
		"after a bad delta": opening + delta(step("/a/b", "what", 1)) + data(frame),
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, watch(t, "").send(stream).is(chatgpt.Failed, "").State().Failure,
				&chatgpt.Failure{Kind: chatgpt.FailPromptTooLong, Code: "input_too_large", Message: "Too long"})
		})
	}
}

func TestSyntheticLoopsAreLimited(t *testing.T) {
	raw := "{@body const a = [1,2,3,4,5,6,7,8,9]}" + strings.Repeat("{#each a as b}", 30) + "{b}"
	text := parse(t, paged(user(prompt), meta(answer("a", raw), dil("")))).Messages()[1].Text
	equal(t, []bool{len(text) < 2<<20, strings.HasSuffix(text, "[list not shown]")}, []bool{true, true})
}
