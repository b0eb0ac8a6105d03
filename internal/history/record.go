package history

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"

	"chatgpt-web2api/internal/turn"
)

// Journal keeps the records that AddTurn finds in its turns, for as
// long as it keeps those.
type Journal interface {
	Prompt(operationID string) (string, error)
	// Histories returns records without their ResponseSpec, newest first. By Tail,
	// those that nothing has followed come before the rest. By Thread, turns
	// that ended unsent are left out.
	Histories(turn.HistoryQuery) ([]turn.HistoryRecord, error)
	// SaveHistoryAnswer saves a record's Answer and Tail, and that its Parent was followed.
	SaveHistoryAnswer(turn.HistoryRecord) error
	// ResponseSpec returns nil when a turn has none.
	ResponseSpec(operationID string) ([]byte, error)
}

const digestSize = 8

// AnswerIdentity identifies an answer that is plain text, in a ClientHistory. Outer
// white space and the layout of JSON do not count: clients change both.
func AnswerIdentity(text string) string {
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(text)) == nil {
		text = compact.String()
	}
	return assistantLabel + "\x00" + strings.TrimSpace(text)
}

func digestsOf(messages ...string) []byte {
	digests := make([]byte, 0, digestSize*len(messages))
	for _, message := range messages {
		sum := sha256.Sum256([]byte(message))
		digests = append(digests, sum[:digestSize]...)
	}
	return digests
}

func tailOf(digests []byte) string {
	return turn.Digest(string(digests[max(0, len(digests)-2*digestSize):]))
}

func transcript(r *turn.HistoryRecord) []byte { return slices.Concat(r.Digests, r.Answer) }

// endsWith reports whether a history is the record's, or its end: a sliding
// window drops the oldest messages and nothing else.
func endsWith(r *turn.HistoryRecord, history []byte) bool {
	return r.Answer != nil && bytes.HasSuffix(transcript(r), history)
}

func (m *Matcher) Record(query turn.HistoryQuery) (turn.HistoryRecord, error) {
	query.Limit = 1
	records, err := m.journal.Histories(query)
	if err != nil || len(records) == 0 {
		return turn.HistoryRecord{}, err
	}
	return records[0], nil
}

// ResponseSpec returns the ResponseSpec that was stored with a turn.
func (m *Matcher) ResponseSpec(operationID string) ([]byte, error) {
	spec, err := m.journal.ResponseSpec(operationID)
	if err == nil && spec == nil {
		return nil, turn.ErrNotFound
	}
	return spec, err
}

// RecordAnswer records an answer in the form in which its caller will send it
// back. Without override, a form noted earlier stands.
func (m *Matcher) RecordAnswer(operationID, shown string, override bool) {
	record, err := m.Record(turn.HistoryQuery{OperationID: operationID})
	digest := digestsOf(shown)
	if record.OperationID != "" && (record.Answer == nil || override && !bytes.Equal(record.Answer, digest)) {
		record.Answer = digest
		record.Tail = tailOf(transcript(&record))
		err = m.journal.SaveHistoryAnswer(record)
	}
	if err != nil {
		m.log.Error().Err(err).Str("operation_id", operationID).Msg("an answer was not recorded, so its caller's next request starts a new conversation")
	}
}
