package engine

import (
	"cmp"
	"time"

	"chatgpt-web2api/internal/chatgpt"
)

// researchGrace is how long deep research gets to show that it has started,
// after the site has answered in words.
const researchGrace = 30 * time.Second

// researchOverdue reports whether the site answered a request for deep research
// in words, and has shown no job for longer than the grace period.
func (r *receiver) researchOverdue(s captureState) bool {
	if !s.NoResearchYet {
		r.answeredInWordsAt = time.Time{}
		return false
	}
	r.answeredInWordsAt = cmp.Or(r.answeredInWordsAt, time.Now())
	return s.Superseded || r.active.origin == rechecked || time.Since(r.answeredInWordsAt) >= min(researchGrace, r.options.StallAfter)
}

// endWithoutResearch makes the site's words the answer.
func (r *receiver) endWithoutResearch() {
	r.capture.decode(func() { r.capture.decoder.EndWithoutResearch() })
	if r.capture.state().Phase == chatgpt.Finished {
		r.active.warn("no deep research started: ChatGPT answered in words instead. If it asked you a question, reply in this conversation")
	}
}
