package chatgpt

import (
	"cmp"
	"slices"
	"strings"
)

const emptyAnswer = "empty_answer"

// outcome describes how a turn ended. The zero value means that it has not ended.
type outcome struct {
	finish  string
	answers []*message
	last    *message // the parent of the next prompt
	failure *Failure
}

func (o outcome) ended() bool { return o.finish != "" || o.failure != nil }

// outcomeOf finds a turn's outcome from its messages. over means that we know from another
// source that the site will add no more messages.
func outcomeOf(messages []*message, research, over bool) outcome {
	last := lastShown(messages)
	if last == nil {
		return outcome{}
	}
	if last.kind == kindError && (over || last.role() != "tool") {
		return outcome{failure: last.failure()}
	}
	answers := chooseAnswers(messages, true)
	stopped := last.ending() == FinishInterrupted
	if research || slices.ContainsFunc(messages, (*message).showsResearchJob) {
		if o := researchOutcome(messages); o.ended() || !stopped {
			return o
		}
	}
	if stopped {
		return outcome{finish: FinishInterrupted, answers: answers, last: last}
	}
	if awaitsImage(messages) || last.kind == kindCard || (!last.closed && !over) {
		return outcome{}
	}
	if last.kind == kindImage {
		isResult := str(last.doc, "channel") == "final" || flag(last.doc, "end_turn") || last.meta("async_source") != nil
		if last.closed && (over || isResult) {
			return outcome{finish: FinishStop, answers: answers, last: last}
		}
		return outcome{}
	}
	if len(answers) == 0 {
		return outcome{}
	}
	last = answers[len(answers)-1]
	finish := last.ending()
	if finish == FinishStop && !hasContent(messages) {
		if slices.ContainsFunc(messages, func(m *message) bool { return m.role() == "tool" }) {
			return outcome{} // the tool's result may still be on its way
		}
		return outcome{failure: &Failure{Kind: FailTurn, Code: emptyAnswer, Message: "the turn ended with an empty answer"}}
	}
	return outcome{finish: finish, answers: answers, last: last}
}

func researchOutcome(messages []*message) outcome {
	for _, m := range slices.Backward(messages) {
		switch report, status := m.report(); {
		case report != nil:
			return outcome{finish: FinishStop, answers: []*message{report}, last: m}
		case slices.Contains([]string{"failed", "error", "cancelled", "canceled"}, status):
			return outcome{failure: &Failure{Kind: FailTurn, Code: "research_" + status, Message: "deep research ended without a report"}}
		}
	}
	return outcome{}
}

// lastShown returns the last message that can show whether the turn has ended.
func lastShown(messages []*message) *message {
	for _, m := range slices.Backward(messages) {
		recap := str(m.doc, "content", "content_type") == "reasoning_recap"
		if m.kind != kindContext && m.kind != kindPrompt && (!recap || m.ending() == FinishInterrupted) {
			return m
		}
	}
	return nil
}

// awaitsImage reports whether an image job has started and has no image yet. Text turns have
// async_source too, so a placeholder counts only if no answer text follows it.
func awaitsImage(messages []*message) bool {
	answered := false
	for _, m := range slices.Backward(messages) {
		switch {
		case m.kind == kindImage:
			return !m.closed
		case m.kind == kindAnswer:
			answered = answered || len(m.textParts()) > 0
		case m.kind == kindThoughts && !m.closed && !answered && m.meta("async_source") != nil:
			return true
		}
	}
	return false
}

func hasContent(messages []*message) bool {
	return slices.ContainsFunc(messages, func(m *message) bool {
		return m.kind == kindImage || (m.kind == kindAnswer && m.progress()+len(m.images()) > 0)
	}) || hasExtras(messages)
}

// chooseAnswers lists the messages that make up the answer, in order. A merged message
// replaces its fragments. Until the turn is final, the list ends before a second fragment,
// because only the merged message shows how to join the two.
func chooseAnswers(messages []*message, final bool) []*message {
	answers := slices.DeleteFunc(slices.Clone(messages), func(m *message) bool { return m.kind != kindAnswer })
	merged, groupOf := map[string]*message{}, map[string]string{}
	for _, m := range answers {
		if m.merged {
			merged[m.id], groupOf[m.id] = m, m.id
			for _, id := range stringList(m.meta("source_message_ids")) {
				groupOf[id] = m.id
			}
		}
	}
	group := func(m *message) string { return cmp.Or(groupOf[m.id], m.mergedInto) }
	for _, m := range answers {
		// If the merged message was never completed, use its fragments.
		whole := merged[group(m)]
		if final && whole != nil && whole.ending() == "" && m.ending() != "" {
			delete(merged, whole.id)
		}
	}
	var chosen []*message
	begun := map[string]bool{}
	for _, m := range answers {
		id := group(m)
		whole := merged[id]
		switch {
		case slices.ContainsFunc(chosen, func(first *message) bool { return m.isAlternativeTo(first, final) }):
			continue
		case id == "":
			chosen = append(chosen, m)
		case whole != nil && !begun[id]:
			chosen = append(chosen, whole)
		case whole != nil || m.merged:
			continue
		case begun[id] && !final:
			return chosen
		default:
			chosen = append(chosen, m)
		}
		begun[id] = true
	}
	return chosen
}

// isAlternativeTo reports whether m is an alternative to first, as in a side-by-side
// comparison. We have no recording of such a stream, so when unsure we keep both answers.
func (m *message) isAlternativeTo(first *message, final bool) bool {
	plain := func(m *message) bool { return m.kind == kindAnswer && !m.merged && m.mergedInto == "" }
	parent := str(m.meta("parent_id"))
	return m.id != first.id && plain(m) && plain(first) && parent != "" && parent == str(first.meta("parent_id")) &&
		(!final || flag(first.doc, "end_turn"))
}

// images lists the pictures in a message, by the id that downloads them.
func (m *message) images() []FileRef {
	var files []FileRef
	for _, part := range list(m.doc, "content", "parts") {
		if _, id, ok := strings.Cut(str(part, "asset_pointer"), "://"); ok && isImage(part) {
			id, _, _ = strings.Cut(id, "?")
			files = append(files, FileRef{ID: id, MessageID: m.id, Size: integer(part, "size_bytes")})
		}
	}
	return files
}
