package sim

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode/utf8"
)

// chunkRunes is the longest chunk that a Reply's Text is cut into.
const chunkRunes = 16

// chunks returns the answer's pieces. There is always at least one.
func (r *Reply) chunks() []string {
	if r.Whole {
		return []string{cmp.Or(strings.Join(r.Chunks, ""), r.Text)}
	}
	if len(r.Chunks) > 0 {
		return r.Chunks
	}
	var chunks []string
	start, runes := 0, 0
	for i := range r.Text {
		if runes == chunkRunes || i > start && strings.HasSuffix(r.Text[:i], markerOpen) {
			chunks, start, runes = append(chunks, r.Text[start:i]), i, 0
		}
		runes++
	}
	return append(chunks, r.Text[start:])
}

// answer is the message being written, or the fragments and their merged message.
type answer struct {
	*generation
	text string
	// main is the message that is kept. echo is a fragment with the same words.
	main, echo *slot
	markers    []marker
	// written counts bytes; announced and resolved count markers.
	written, announced, resolved int
}

func (g *generation) answer(ctx context.Context) {
	chunks := g.reply.chunks()
	a := &answer{generation: g, text: strings.Join(chunks, "")}
	a.markers = findMarkers(a.text, g.reply.Sources)
	for i, chunk := range chunks {
		if !g.waitForChunk(ctx, i) {
			a.end("", object{"type": "interrupted", "reason": "client_stopped"})
			return
		}
		if f := g.reply.Failure; f != nil && i >= f.AfterChunks {
			break
		}
		if a.main == nil && a.begin() {
			return
		}
		if g.reply.Fragments && i == len(chunks)/2 {
			a.merge()
		}
		if i == len(chunks)-1 && g.reply.Failure == nil {
			a.end(chunk, object{"type": cmp.Or(g.reply.Finish, "stop")})
			a.compare()
			return
		}
		a.append(chunk)
	}
	a.fail(*g.reply.Failure)
}

// waitForChunk waits until chunk i is due, and reports whether the turn is still running.
func (g *generation) waitForChunk(ctx context.Context, i int) bool {
	if i == g.reply.CutAt {
		g.markCut()
	}
	if g.reply.BeforeChunk != nil {
		g.reply.BeforeChunk(ctx, i)
	}
	if g.reply.Delay > 0 {
		select {
		case <-time.After(g.reply.Delay):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// begin adds the answer's message, and reports whether it is already complete.
func (a *answer) begin() bool {
	m := unfinished("final", "")
	if a.reply.Legacy {
		m.Channel = nil
	}
	m.Metadata["content_references"] = []object{}
	if a.reply.Whole {
		m.Content, m.Status, m.EndTurn = textContent(a.text), statusFinished, true
		m.Metadata = a.closing(a.text, object{"type": cmp.Or(a.reply.Finish, "stop")})
	}
	if a.reply.Fragments {
		m.Metadata["is_message_fragment"], m.Metadata["merged_message_id"] = true, a.turn.exchange
	}
	if a.reply.Comparison != "" {
		m.Metadata["paragen_variant"] = 0
	}
	a.mark(m, "user_visible_token")
	if a.reply.Fragments && !a.reply.NoMerged {
		a.main = a.stream(m, func() {})
	} else {
		a.main = a.add(m)
	}
	a.mark(m, "final_channel_token")
	return a.reply.Whole
}

// merge ends the first fragment, and starts the merged message and the second.
func (a *answer) merge() {
	first, second := a.main, unfinished("final", "")
	second.Metadata["is_message_fragment"], second.Metadata["merged_message_id"] = true, a.turn.exchange
	a.finish(first, "", false, object{"content_references": references(first.text(), a.reply.Sources)})
	if a.reply.NoMerged {
		a.recap()
		a.main = a.add(second)
		return
	}
	merged := unfinished("final", first.text())
	merged.ID = a.turn.exchange
	merged.Metadata["is_merged_message"], merged.Metadata["source_message_ids"] = true, []string{first.ID, second.ID}
	a.main = a.add(merged)
	a.notify("streaming_parent_patch", object{"logical_answer_id": merged.ID, "revision": 1, "updates": []object{}})
	a.stream(newMessage(roleAssistant, object{"content_type": "reasoning_recap", "content": "Thought for 1s"}), func() {})
	a.echo = a.stream(second, func() {})
}

func (a *answer) append(chunk string) {
	if a.echo != nil {
		a.write(a.echo, chunk)
	}
	a.write(a.main, chunk)
	if !a.reply.Fragments {
		a.track(len(chunk))
	}
}

// track sends a hidden placeholder for a marker's reference when the marker opens. It
// completes the reference one chunk after the marker closes.
func (a *answer) track(added int) {
	before := a.written
	a.written += added
	for ; a.resolved < a.announced && a.markers[a.resolved].end <= before; a.resolved++ {
		a.patch(a.main, func() []step {
			refs, _ := a.main.Metadata["content_references"].([]object)
			refs[a.resolved] = a.markers[a.resolved].reference
			return []step{{referencePath(a.resolved), "replace", refs[a.resolved]}}
		})
	}
	for ; a.announced < len(a.markers) && a.markers[a.announced].start < a.written; a.announced++ {
		m := a.markers[a.announced]
		stub := object{"matched_text": a.text[m.start:min(m.end, a.written)], "type": "hidden", "invalid": true, "alt": nil}
		a.patch(a.main, func() []step {
			refs, _ := a.main.Metadata["content_references"].([]object)
			a.main.Metadata["content_references"] = append(refs, stub)
			return []step{{"/message/metadata/content_references", "append", []object{stub}}}
		})
	}
}

func (a *answer) end(last string, finish object) {
	if a.main == nil {
		return
	}
	if a.echo != nil {
		a.finish(a.echo, last, true, object{"finish_details": finish})
	}
	a.finish(a.main, last, true, a.closing(a.main.body.String()+last, finish))
	a.mark(a.main.message, "last_token")
	a.patch(a.main, func() []step {
		return []step{a.main.mergeMetadata(object{"conversation_followup_suggestions_eligible": true})}
	})
}

// closing is the metadata of a finished answer.
func (a *answer) closing(text string, finish object) object {
	metadata := object{"is_complete": true, "finish_details": finish, "content_references": references(text, a.reply.Sources)}
	switch {
	case a.reply.Fallback != "":
		metadata["content_references"] = []object{}
		metadata["model_dil_v2"] = components(a.reply.Fallback, a.reply.Sources)
	case strings.HasPrefix(a.servedModel(), "gpt-6") && !a.reply.Legacy:
		// Plain text also has a fallback, and the two differ.
		metadata["model_dil_v2"] = components(strings.ReplaceAll(text, "_", `\_`), nil)
	}
	return metadata
}

// compare adds the second answer as a sibling of the first.
func (a *answer) compare() {
	if a.reply.Comparison == "" {
		return
	}
	m := unfinished("final", "")
	m.Metadata["paragen_variant"] = 1
	a.leaf, _ = a.main.Metadata["parent_id"].(string)
	a.finish(a.add(m), a.reply.Comparison, true, object{"is_complete": true, "finish_details": object{"type": "stop"}})
}

func (a *answer) fail(f Failure) {
	text, code := cmp.Or(f.Message, "Something went wrong"), orNull(f.Code)
	frame := object{"message": nil, "conversation_id": a.chat.id, "error": text, "error_code": code}
	switch f.Form {
	case FailString:
	case FailObject:
		frame["error"] = object{"message": text, "code": code}
	case FailEvent:
		frame = object{"type": "error", "message": text, "code": code}
	case FailConversationEvent:
		frame = object{"type": "conversation_error", "conversation_id": a.chat.id, "error": object{"message": text, "code": code}}
	case FailDetail:
		frame = object{"detail": text}
	case FailSystemError:
		a.add(newMessage(roleAssistant, object{"content_type": "system_error", "name": cmp.Or(f.Code, "Error"), "text": text}))
		return
	case FailSlot:
		if !a.reply.Legacy {
			a.emit(func() string {
				return a.deltas.event(a.deltas.slot, step{"", "patch", []step{{"/error", "replace", text}, {"/error_code", "replace", code}}})
			})
			return
		}
	}
	a.emit(func() string { return dataEvent(frame) })
}

func abbreviate(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return string([]rune(text)[:most]) + "…"
}
