package chatgpt

import (
	"cmp"
	"slices"
)

// Decoder decodes one prompt's answer from all its routes: the send's body, the
// socket, resumed streams and the saved conversation. It is not goroutine-safe.
type Decoder struct {
	promptID       string
	conversationID string
	exchangeID     string
	promptSeen     bool
	activity       int
	thinking       bool
	superseded     bool

	// research means that deep research was requested, and researchStarted that the site started
	// it. jobPending means that the saved conversation showed a pending job when it was last read.
	research, researchStarted, jobPending bool

	messages     []*message
	byID         map[string]*message
	savedOnly    map[string]bool // messages seen only in the saved conversation
	answers      []*message      // the messages being output; out of date while answersStale is set
	answersStale bool

	sends   int     // how many send bodies were opened
	attempt *stream // the send whose messages we hold
	leader  *stream // the stream that a resume would continue
	endedBy *stream
	stalled []*Body // bodies with events that wait for earlier events
	socket  socket
	problem error
	outcome outcome

	output     *output
	reasoning  reasoning
	title      string
	model      string
	allowances []Allowance
}

// NewDecoder returns a decoder for the answer to the given user message. conversationID is
// empty for a new chat. userMessageID is empty if the send request could not be read; the
// decoder then takes it from the stream's copy of the prompt.
func NewDecoder(userMessageID, conversationID string) *Decoder {
	d := &Decoder{
		promptID:  userMessageID,
		byID:      map[string]*message{},
		savedOnly: map[string]bool{},
		output:    newOutput(),
		reasoning: reasoning{cursors: map[string]*thoughtCursor{}},
	}
	d.learnConversation(conversationID)
	return d
}

// ExpectResearch tells the decoder that the streamed answer may only acknowledge a request for
// deep research. The turn then ends with the report, or with EndWithoutResearch.
func (d *Decoder) ExpectResearch() { d.research, d.answersStale = true, true }

// State returns the turn's progress.
func (d *Decoder) State() State {
	s := State{PromptID: d.promptID, ConversationID: d.conversationID, Activity: d.activity, PromptSeen: d.promptSeen}
	switch {
	case d.outcome.failure != nil:
		s.Phase, s.Failure = Failed, d.outcome.failure
	case d.outcome.ended():
		s.Phase = Finished
	case d.problem != nil:
		s.Phase, s.Problem = Broken, d.problem
	case d.endedBy != nil, d.leader == nil && d.promptSeen:
		s.Phase = Pending
	case d.leader != nil:
		s.Phase, s.Thinking = Streaming, d.thinking
	}
	if !d.outcome.ended() {
		last := lastShown(d.messages)
		s.AwaitingUser = last != nil && last.kind == kindCard
		s.Superseded = d.superseded
		researching := d.research && (d.researchStarted || d.jobPending)
		s.Job = s.Phase == Pending && (researching || awaitsImage(d.messages))
		s.NoResearchYet = d.research && !researching && s.Phase != Streaming && d.plainOutcome().finish != ""
	} else {
		s.Alternatives = slices.ContainsFunc(d.messages, func(m *message) bool {
			return slices.ContainsFunc(d.outcome.answers, func(first *message) bool { return m.isAlternativeTo(first, true) })
		})
	}
	return s
}

// EndWithoutResearch accepts the streamed text as the answer, if State has NoResearchYet set.
// That text may be a question for the user or only an acknowledgement, so the caller should
// first wait to see whether research starts in the saved conversation.
func (d *Decoder) EndWithoutResearch() {
	if d.State().NoResearchYet {
		d.research, d.answersStale = false, true
		d.end(d.plainOutcome())
	}
}

// plainOutcome returns the outcome that the turn would have without deep research.
func (d *Decoder) plainOutcome() outcome {
	return outcomeOf(d.messages, false, d.endedBy != nil || d.superseded)
}

// Take returns what is new since the last call. Joined together, the pieces equal Answer.Text,
// unless Answer.Diverged is set.
func (d *Decoder) Take() Piece {
	d.render()
	return Piece{Text: d.output.take(), Reasoning: d.reasoning.take()}
}

// Answer returns the answer so far, which is final once the turn is Finished.
func (d *Decoder) Answer() Answer {
	d.render()
	a := Answer{
		Text:       d.output.text(),
		Reasoning:  d.reasoning.text.String(),
		Title:      d.title,
		Finish:     d.outcome.finish,
		Sources:    d.output.rendered.runeSources(),
		Warning:    omissionWarning(d.output.rendered.omitted),
		Allowances: slices.Clone(d.allowances),
		Diverged:   d.output.diverged,
	}
	// The answers come last, so their metadata overrides that of the other messages.
	for _, m := range slices.Concat(d.messages, d.answers) {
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
		a.Files = append(a.Files, m.charts()...)
	}
	a.Model = cmp.Or(a.Model, d.model)
	for _, m := range d.answers {
		a.MessageID = m.id
		a.Files = append(a.Files, m.files()...)
	}
	if a.Finish != "" {
		a.MessageID = d.outcome.last.id
	}
	return a
}

func (d *Decoder) render() {
	if d.output.final {
		return
	}
	if d.answersStale {
		d.answersStale, d.answers = false, nil
		if !d.research {
			d.answers = chooseAnswers(d.messages, false)
		}
		d.output.follow(d.answers)
	}
	d.output.grow(d.answers)
}

func (d *Decoder) learnConversation(id string) {
	if d.conversationID == "" && IsUUID(id) {
		d.conversationID = id
	}
}

func (d *Decoder) notePrompt(m *message) {
	d.promptSeen = true
	d.exchangeID = cmp.Or(d.exchangeID, str(m.meta("turn_exchange_id")))
	if m.research {
		d.ExpectResearch()
	}
}

// put records a message, or a newer copy of one. edited means that next replaces the recorded
// copy even if it is not further along.
func (d *Decoder) put(next *message, edited bool) {
	m, known := d.byID[next.id]
	switch {
	case !known:
		m, d.answersStale = next, true
		d.byID[m.id], d.messages = m, append(d.messages, m)
	case edited || next.supersedes(m):
		d.answersStale = d.answersStale || m.shape != next.shape
		*m = *next
	default:
		return
	}
	d.researchStarted = d.researchStarted || m.showsResearchJob()
	if m.research && !d.research {
		d.ExpectResearch()
	}
	switch {
	case m.kind == kindThoughts, m.isPreamble():
		d.thinking = true
		d.reasoning.read(m)
	case m.kind == kindWork:
		d.thinking = true
	case m.kind == kindAnswer && m.progress() > 0:
		d.thinking = false
	}
}

func (d *Decoder) forgetMessages() {
	d.messages, d.byID, d.answersStale = nil, map[string]*message{}, true
}

// endIfComplete ends the turn if a stream has ended and its messages show an outcome.
func (d *Decoder) endIfComplete() {
	if d.endedBy != nil && d.problem == nil && !d.outcome.ended() {
		d.end(d.liveOutcome())
	}
}

func (d *Decoder) liveOutcome() outcome {
	o := outcomeOf(d.messages, d.research, true)
	last := lastShown(d.messages)
	switch {
	case !o.ended() && last != nil && str(last.meta("finish_details", "type")) == FinishInterrupted:
		// A stopped answer can keep the status in_progress. The stream has ended, so ignore that.
		return outcome{finish: FinishInterrupted, answers: chooseAnswers(d.messages, true), last: last}
	case o.failure != nil && o.failure.Code == emptyAnswer:
		return outcome{} // an image job does not always show in the stream
	case o.finish == FinishStop && slices.ContainsFunc(o.answers, func(m *message) bool { return !m.closed && m.mergedInto == "" }):
		return outcome{}
	}
	return o
}

func (d *Decoder) end(o outcome) {
	if d.outcome.ended() || !o.ended() {
		return
	}
	d.outcome, d.stalled, d.socket.unclaimed = o, nil, nil
	if o.failure == nil {
		d.answers = o.answers
		d.output.finish(o.answers, d.messages)
	}
}
