package chatgpt

import (
	"cmp"
	"slices"
)

// Turn decodes one prompt's answer from all its routes: the send's body, the
// socket, resumed streams and the saved conversation. It is not goroutine-safe.
type Turn struct {
	promptID       string
	conversationID string
	exchangeID     string
	promptSeen     bool
	research       bool
	activity       int
	thinking       bool
	superseded     bool

	messages  []*message
	byID      map[string]*message
	savedOnly map[string]bool // messages that no live route has told
	answers   []*message      // the messages being emitted, unless reshaped
	reshaped  bool

	sends   int     // how many send bodies were opened
	attempt *stream // the send whose messages we hold
	leader  *stream // the stream that a resume would continue
	endedBy *stream
	stalled []*Body // bodies that hold events which cannot be placed yet
	socket  socket
	problem error
	outcome outcome

	output     *output
	reasoning  reasoning
	title      string
	model      string
	allowances []Allowance
}

// NewTurn follows the user message with the given id. conversationID is empty for a
// new chat. If the send was unreadable the id may be empty too, and is taken from its echo.
func NewTurn(userMessageID, conversationID string) *Turn {
	t := &Turn{
		promptID:  userMessageID,
		byID:      map[string]*message{},
		savedOnly: map[string]bool{},
		output:    newOutput(),
		reasoning: reasoning{cursors: map[string]*thoughtCursor{}},
	}
	t.learnConversation(conversationID)
	return t
}

// ExpectResearch says that the streamed answer is only an acknowledgement, and
// that the deep-research report ends the turn.
func (t *Turn) ExpectResearch() { t.research, t.reshaped = true, true }

// State returns the turn's progress.
func (t *Turn) State() State {
	s := State{PromptID: t.promptID, ConversationID: t.conversationID, Activity: t.activity, PromptSeen: t.promptSeen}
	switch {
	case t.outcome.failure != nil:
		s.Phase, s.Failure = Failed, t.outcome.failure
	case t.outcome.ended():
		s.Phase = Finished
	case t.problem != nil:
		s.Phase, s.Problem = Broken, t.problem
	case t.endedBy != nil, t.leader == nil && t.promptSeen:
		s.Phase = Pending
	case t.leader != nil:
		s.Phase, s.Thinking = Streaming, t.thinking
	}
	if !t.outcome.ended() {
		last := lastShown(t.messages)
		s.AwaitingPerson = last != nil && last.kind == kindCard
		s.Superseded = t.superseded
		s.Job = s.Phase == Pending && (t.research || awaitsImage(t.messages))
	} else {
		s.Rivals = slices.ContainsFunc(t.messages, func(m *message) bool {
			return slices.ContainsFunc(t.outcome.answers, func(first *message) bool { return m.rivals(first, true) })
		})
	}
	return s
}

// Take returns what is new since the last call. The pieces add up to the
// Answer's text, unless it says Diverged.
func (t *Turn) Take() Piece {
	t.render()
	return Piece{Text: t.output.take(), Reasoning: t.reasoning.take()}
}

// Answer returns the answer so far, which is final once the turn is Finished.
func (t *Turn) Answer() Answer {
	t.render()
	a := Answer{
		Text:       t.output.text(),
		Reasoning:  t.reasoning.text.String(),
		Title:      t.title,
		Finish:     t.outcome.finish,
		Sources:    t.output.page.runeSources(),
		Allowances: slices.Clone(t.allowances),
		Diverged:   t.output.diverged,
	}
	// The answer's own metadata has the last word.
	for _, m := range slices.Concat(t.messages, t.answers) {
		if m.kind == kindPrompt {
			continue
		}
		a.Model = cmp.Or(m.model(), a.Model)
		a.Effort = cmp.Or(str(m.meta("thinking_effort")), a.Effort)
		for _, adjustment := range stringList(m.meta("model_adjustments")) {
			if !slices.Contains(a.Adjustments, adjustment) {
				a.Adjustments = append(a.Adjustments, adjustment)
			}
		}
		if m.kind == kindImage && m.closed {
			a.Files = append(a.Files, m.images()...)
		}
	}
	a.Model = cmp.Or(a.Model, t.model)
	for _, m := range t.answers {
		a.MessageID = m.id
		a.Files = append(a.Files, m.files()...)
	}
	if a.Finish != "" {
		a.MessageID = t.outcome.last.id
	}
	return a
}

func (t *Turn) render() {
	if t.output.final {
		return
	}
	if t.reshaped {
		t.reshaped, t.answers = false, nil
		if !t.research {
			t.answers = chooseAnswers(t.messages, false)
		}
		t.output.follow(t.answers)
	}
	t.output.grow(t.answers)
}

func (t *Turn) learnConversation(id string) {
	if t.conversationID == "" && IsUUID(id) {
		t.conversationID = id
	}
}

func (t *Turn) notePrompt(m *message) {
	t.promptSeen = true
	t.exchangeID = cmp.Or(t.exchangeID, str(m.meta("turn_exchange_id")))
	if m.research {
		t.ExpectResearch()
	}
}

// put records a message, or a newer copy of one. edited says that the copy is
// the one already held, changed in place.
func (t *Turn) put(next *message, edited bool) {
	m, known := t.byID[next.id]
	switch {
	case !known:
		m, t.reshaped = next, true
		t.byID[m.id], t.messages = m, append(t.messages, m)
	case edited || next.supersedes(m):
		t.reshaped = t.reshaped || m.shape != next.shape
		*m = *next
	default:
		return
	}
	if m.research && !t.research {
		t.ExpectResearch()
	}
	switch {
	case m.kind == kindThoughts:
		t.thinking = true
		t.reasoning.read(m)
	case m.kind == kindWork:
		t.thinking = true
	case m.kind == kindAnswer && m.progress() > 0:
		t.thinking = false
	}
}

func (t *Turn) forgetMessages() {
	t.messages, t.byID, t.reshaped = nil, map[string]*message{}, true
}

// settle ends the turn if a live route is over and its messages are conclusive.
func (t *Turn) settle() {
	if t.endedBy != nil && t.problem == nil && !t.outcome.ended() {
		t.end(t.liveOutcome())
	}
}

func (t *Turn) liveOutcome() outcome {
	o := conclude(t.messages, t.research, true)
	last := lastShown(t.messages)
	switch {
	case !o.ended() && last != nil && str(last.meta("finish_details", "type")) == FinishInterrupted:
		// A stop can leave the status at in_progress, but the stream has said that it is over.
		return outcome{finish: FinishInterrupted, answers: chooseAnswers(t.messages, true), last: last}
	case o.failure != nil && o.failure.Code == emptyAnswer:
		return outcome{} // an image job does not always show in the stream
	case o.finish == FinishStop && slices.ContainsFunc(o.answers, func(m *message) bool { return !m.closed && m.mergedInto == "" }):
		return outcome{}
	}
	return o
}

func (t *Turn) end(o outcome) {
	if t.outcome.ended() || !o.ended() {
		return
	}
	t.outcome, t.stalled, t.socket.unclaimed = o, nil, nil
	if o.failure == nil {
		t.answers = o.answers
		t.output.finish(o.answers, t.messages)
	}
}
