package bridge

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"
)

// Dialogue is what a stateless caller knows of its own chat. By it, a request
// that names no conversation finds the one that it continues.
type Dialogue struct {
	// Thread is the caller's own name for the chat, if it has one.
	Thread string
	// Resends is set for a caller known to send its history with every
	// request, so that having none means a fresh start.
	Resends bool
	// Earlier and Latest identify each message up to the last answer, and
	// after it. Equal messages have equal strings.
	Earlier, Latest []string
	// EarlierFiles keeps the files of Request.History and returns their ids.
	// It is called only when a new conversation needs them.
	EarlierFiles func() (ids []string, complete bool)
	// After names the turn whose answer the request follows.
	After string
	// Tools is typed unless the conversation has had it already.
	Tools string
	// Speaker is the label of Request.Message when that is not the user's.
	Speaker string
	// Terms are kept with the turn, for its transport to read back.
	Terms []byte

	repairs string
}

// DialogueState is a turn's part in a Dialogue, and is stored with it.
type DialogueState struct {
	// ToolsDigest identifies the tools that the conversation knows by now.
	ToolsDigest string `json:"tools_digest,omitempty"`
	// Replayed is set when a new conversation was given the caller's history.
	Replayed bool `json:"replayed,omitempty"`
	// Repairs names the turn whose answer this one asks to have corrected.
	Repairs string `json:"repairs,omitempty"`
	// Dependent marks a repair or a tool's result, which no other chat could make sense of.
	Dependent bool `json:"dependent,omitempty"`
	// Rejected is set when the caller got an error in place of the answer.
	Rejected bool `json:"rejected,omitempty"`
	// Record is stored apart, once.
	Record *DialogueRecord `json:"-"`
}

// DialogueRecord is what a later request is matched against.
type DialogueRecord struct {
	OperationID, Thread string
	// Parent is the turn before this one in the caller's history.
	Parent string
	// Marks are the digests of the messages so far, and Answer that of the
	// answer as the caller got it. Tail is the last two, once there is an answer.
	Marks, Answer []byte
	Tail          string
	// Resent says that the request carried a history.
	Resent bool
	Terms  []byte
}

// DialogueQuery selects records by one of OperationID, Tail with Thread, or Thread.
type DialogueQuery struct {
	OperationID, Thread, Tail string
	Limit                     int
}

// DialogueJournal keeps the records that AddTurn finds in its turns, for as
// long as it keeps those.
type DialogueJournal interface {
	// Dialogues returns records without their Terms, newest first. By Tail,
	// those that nothing has followed come before the rest. By Thread, turns
	// that ended unsent are left out.
	Dialogues(DialogueQuery) ([]DialogueRecord, error)
	// AnswerDialogue saves a record's Answer and Tail, and that its Parent was followed.
	AnswerDialogue(DialogueRecord) error
	// DialogueTerms returns nil when a turn has none.
	DialogueTerms(operationID string) ([]byte, error)
}

const markSize = 8

// AnswerIdentity identifies an answer that is plain text, in a Dialogue. Outer
// white space and the layout of JSON do not count: clients change both.
func AnswerIdentity(text string) string {
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(text)) == nil {
		text = compact.String()
	}
	return assistantLabel + "\x00" + strings.TrimSpace(text)
}

func marksOf(messages ...string) []byte {
	marks := make([]byte, 0, markSize*len(messages))
	for _, message := range messages {
		sum := sha256.Sum256([]byte(message))
		marks = append(marks, sum[:markSize]...)
	}
	return marks
}

func tailOf(marks []byte) string { return digest(string(marks[max(0, len(marks)-2*markSize):])) }

func (r *DialogueRecord) transcript() []byte { return slices.Concat(r.Marks, r.Answer) }

// endsWith reports whether a history is the record's, or its end: a sliding
// window drops the oldest messages and nothing else.
func (r *DialogueRecord) endsWith(history []byte) bool {
	return r.Answer != nil && bytes.HasSuffix(r.transcript(), history)
}

func (b *Bridge) dialogueRecord(query DialogueQuery) (DialogueRecord, error) {
	query.Limit = 1
	records, err := b.journal.Dialogues(query)
	if err != nil || len(records) == 0 {
		return DialogueRecord{}, err
	}
	return records[0], nil
}

// Terms returns what a turn's Dialogue gave to be kept.
func (b *Bridge) Terms(operationID string) ([]byte, error) {
	terms, err := b.journal.DialogueTerms(operationID)
	if err == nil && terms == nil {
		return nil, ErrNoTurn
	}
	return terms, err
}

// noteAnswer records an answer in the form in which its caller will send it
// back. Without override, a form noted earlier stands.
func (b *Bridge) noteAnswer(operationID, shown string, override bool) {
	record, err := b.dialogueRecord(DialogueQuery{OperationID: operationID})
	mark := marksOf(shown)
	if record.OperationID != "" && (record.Answer == nil || override && !bytes.Equal(record.Answer, mark)) {
		record.Answer = mark
		record.Tail = tailOf(record.transcript())
		err = b.journal.AnswerDialogue(record)
	}
	if err != nil {
		b.log.Error().Err(err).Str("operation_id", operationID).Msg("an answer was not noted, so its caller's next request starts a new conversation")
	}
}
