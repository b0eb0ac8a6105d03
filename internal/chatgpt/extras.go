package chatgpt

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// otherContent returns what stands for the content that is neither a text part nor a picture.
// A recording needs no placeholder beside its transcript.
func (m *message) otherContent(hasText bool) []string {
	content := obj(m.doc, "content")
	switch kind := str(content, "content_type"); {
	case kind == "code" && str(content, "text") != "":
		return []string{codeBlock(str(content, "language"), str(content, "text"))}
	case kind != "" && kind != "text" && kind != "multimodal_text" && !hasText:
		return []string{cmp.Or(str(content, "text"), omission(kind, ""))}
	}
	var texts []string
	for _, part := range list(content, "parts") {
		kind := str(part, "content_type")
		if kind != "" && !isImage(part) && !has(obj(part), "text") && (!hasText || !strings.Contains(kind, "audio")) {
			texts = append(texts, omission(strings.TrimSuffix(kind, "_asset_pointer"), ""))
		}
	}
	return texts
}

func codeBlock(language, code string) string {
	longest, run := 2, 0
	for _, c := range []byte(code) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + singleLine(language) + "\n" + strings.Trim(code, "\n") + "\n" + fence
}

// extra returns what the site shows for a tool's call or result, apart from pictures: a canvas document or an app's view.
func (m *message) extra() string {
	if m.kind != kindWork || m.research {
		return ""
	}
	if m.meta("chatgpt_sdk", "html_asset_pointer") != nil && m.role() == "tool" {
		return omission("app", "")
	}
	recipient := str(m.doc, "recipient")
	if recipient != "canmore.create_textdoc" && recipient != "canmore.update_textdoc" {
		return ""
	}
	var call object
	if json.Unmarshal([]byte(cmp.Or(str(m.doc, "content", "text"), m.rawText())), &call) != nil {
		return omission("canvas", "")
	}
	text := str(call, "content")
	if updates := list(call, "updates"); len(updates) == 1 && str(updates[0], "pattern") == ".*" {
		text = str(updates[0], "replacement")
	}
	if text == "" {
		return omission("canvas edit", "")
	}
	if language, isCode := strings.CutPrefix(str(call, "type"), "code/"); isCode {
		text = codeBlock(language, text)
	}
	if name := str(call, "name"); name != "" {
		text = "Title: " + singleLine(name) + "\n\n" + text
	}
	return text
}

func hasExtras(turn []*message) bool {
	return slices.ContainsFunc(turn, func(m *message) bool { return m.extra() != "" })
}

// charts lists the pictures that the model's code displayed.
func (m *message) charts() []FileRef {
	if m.kind != kindWork {
		return nil
	}
	var files []FileRef
	for _, output := range list(m.meta("aggregate_result", "messages")) {
		if scheme, id, ok := strings.Cut(str(output, "image_url"), "://"); ok && !strings.HasPrefix(scheme, "http") {
			id, _, _ = strings.Cut(id, "?")
			files = append(files, FileRef{ID: id, MessageID: m.id})
		}
	}
	return files
}
