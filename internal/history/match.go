// Package history serves clients that resend their whole chat with each request.
// It finds the conversation that a history belongs to, and the text that is new to it.
package history

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Turns reads earlier turns.
type Turns interface {
	Get(operationID string) (turn.Turn, error)
	// Latest returns turn.ErrNotFound when no turn matches.
	Latest(turn.Query) (turn.Turn, error)
	List(turn.Query) ([]turn.Turn, error)
	// Final returns the turn that repairs this one, or else this one.
	Final(operationID string) (turn.Turn, error)
	// SuccessorOf returns the turn that began the chat that replaced this one, or a zero Turn.
	SuccessorOf(conversationID string) (turn.Turn, error)
}

// Matcher matches histories to conversations.
type Matcher struct {
	journal Journal
	turns   Turns
	log     zerolog.Logger
}

// New returns a Matcher.
func New(journal Journal, turns Turns, log zerolog.Logger) *Matcher {
	return &Matcher{journal: journal, turns: turns, log: log}
}

// Resolve gives a new turn its conversation and its prompt, and returns the turn
// before it there, or a zero Turn. previous is that turn as far as the request's
// conversation_id or session tells. Resolve may add the history's files and the
// earlier chat's kind to the request's options.
//
// The caller must store each turn before it resolves the next: once a
// conversation has a later turn, no other history matches it.
func (m *Matcher) Resolve(t *turn.Turn, request *turn.Request, previous turn.Turn) (_ turn.Turn, err error) {
	found := match{previous: previous}
	if request.ClientHistory != nil {
		if found, err = m.match(t, request, previous); err != nil {
			return turn.Turn{}, err
		}
	}
	t.Continued = t.ConversationID != "" || t.Follows != ""
	text := compose(t, request, &found)
	t.Prompt = turn.LineBreaks.Replace(text)
	t.PromptAltered = t.Prompt != text
	return found.previous, turn.CheckTypable(t.Prompt)
}

const (
	// Chats that end in the same two messages are told apart among this many.
	maxLookalikes = 64

	warnReplayed = "this history matches no earlier conversation (it was edited, regenerated, forked " +
		"or started elsewhere), so a new one was started with it"
	warnDiffers   = "the history differs from this conversation. Because you gave conversation_id, only the new messages were sent to it"
	warnFilesLost = "some files of the earlier messages could not be attached in the new conversation; attach them again if you need them"
)

// match is the conversation that a ClientHistory continues. The zero value is a new conversation.
type match struct {
	previous turn.Turn
	// known is the transcript so far, when that is more than the request's own.
	known []byte
	// replay is an earlier conversation's text, for a new one to start from.
	replay string
}

// match binds a new turn to a conversation by its request's ClientHistory.
func (m *Matcher) match(t *turn.Turn, request *turn.Request, previous turn.Turn) (found match, err error) {
	client := request.ClientHistory
	t.History = turn.HistoryState{Repairs: client.Repairs, Dependent: client.Repairs != "" || client.Speaker != ""}
	history := digestsOf(client.Earlier...)
	switch {
	case client.After != "":
		found, err = m.matchAfter(t, request)
	case client.Repairs != "":
		found, err = m.matchRepair(previous, client.Repairs)
	case t.ConversationID != "":
		found, err = m.matchByID(t, previous, history)
	case t.Batch != "":
		// Items are independent requests: two with one history must not meet in one conversation.
	case len(history) > 0:
		found, err = m.matchByHistory(request, history)
	case client.Thread != "" && !client.Resends:
		found, err = m.matchByThread(t, request)
	}
	if err != nil {
		return found, err
	}
	if t.ConversationID == "" && found.replay == "" {
		t.ConversationID = found.previous.ConversationID
		if t.ConversationID == "" {
			t.Follows = found.previous.OperationID
		}
	}
	if found.known == nil {
		found.known = history
	}
	t.History.Record = &turn.HistoryRecord{
		OperationID: t.OperationID, Thread: client.Thread, Parent: found.previous.OperationID,
		Digests: slices.Concat(found.known, digestsOf(client.Latest...)), Resent: len(client.Earlier) > 0, ResponseSpec: client.ResponseSpec,
	}
	if t.ConversationID == "" && (len(request.History) > 0 || found.replay != "") {
		t.History.Replayed = true
		if t.Batch == "" {
			t.Warn(warnReplayed)
		}
		addEarlierFiles(t, request)
	}
	return found, nil
}

func addEarlierFiles(t *turn.Turn, request *turn.Request) {
	if request.ClientHistory.EarlierFiles == nil {
		return
	}
	earlier, complete := request.ClientHistory.EarlierFiles()
	files := slices.Clone(request.Options.Files)
	for _, id := range slices.Backward(earlier) {
		switch {
		case slices.Contains(files, id):
		case len(files) < turn.MaxFilesPerPrompt:
			files = slices.Insert(files, 0, id)
		default:
			complete = false
		}
	}
	request.Options.Files = files
	if !complete {
		t.Warn(warnFilesLost)
	}
}

// matchRepair lets a repair's answer stand in the history for the faulty one.
func (m *Matcher) matchRepair(previous turn.Turn, faultyID string) (match, error) {
	if previous.OperationID != faultyID {
		return match{}, errcode.MovedOn.Errorf("the conversation has newer messages than that answer")
	}
	record, err := m.Record(turn.HistoryQuery{OperationID: faultyID})
	return match{previous: previous, known: record.Digests}, err
}

func (m *Matcher) matchByID(t *turn.Turn, previous turn.Turn, history []byte) (match, error) {
	found := match{previous: previous}
	if previous.OperationID == "" {
		return found, nil
	}
	record, err := m.Record(turn.HistoryQuery{OperationID: previous.OperationID})
	switch {
	case endsWith(&record, history):
		found.known = transcript(&record)
	case record.Answer != nil && len(history) > 0 && !bytes.HasSuffix(history, transcript(&record)):
		t.Warn(warnDiffers)
	}
	return found, err
}

func (m *Matcher) matchByHistory(request *turn.Request, history []byte) (match, error) {
	records, err := m.candidates(request.ClientHistory.Thread, history)
	if err != nil {
		return match{}, err
	}
	// A match with a whole conversation wins over a match with only the end of one.
	partial := func(record turn.HistoryRecord) bool { return len(transcript(&record)) > len(history) }
	if whole := slices.DeleteFunc(slices.Clone(records), partial); len(whole) > 0 {
		records = whole
	}
	var found []match
	for _, record := range records {
		previous, err := m.turns.Get(record.OperationID)
		if err != nil {
			return match{}, err
		}
		open, err := m.isOpenAt(&previous)
		if err != nil {
			return match{}, err
		}
		if open && turn.SameKindOfChat(request, &previous) {
			found = append(found, match{previous: previous, known: transcript(&record)})
		}
	}
	if found, err = m.narrowByCalls(found, request.ClientHistory.LastCalls); err != nil || len(found) == 0 {
		return match{}, err
	}
	sameSystem := func(candidate match) bool {
		return candidate.previous.SystemDigest == turn.OptionalDigest(request.System)
	}
	return found[max(0, slices.IndexFunc(found, sameSystem))], nil
}

// candidates returns the records that end with the history: the thread's own,
// or failing those, the ones that belong to no thread.
func (m *Matcher) candidates(thread string, history []byte) ([]turn.HistoryRecord, error) {
	queries := []turn.HistoryQuery{{Tail: tailOf(history), Limit: maxLookalikes}}
	if thread != "" {
		// The thread's last turn also fits a window of one message, which has no tail.
		queries = []turn.HistoryQuery{{Thread: thread, Tail: tailOf(history), Limit: maxLookalikes}, {Thread: thread, Limit: 1}, queries[0]}
	}
	for _, query := range queries {
		records, err := m.journal.Histories(query)
		records = slices.DeleteFunc(records, func(record turn.HistoryRecord) bool { return !endsWith(&record, history) })
		if err != nil || len(records) > 0 {
			return records, err
		}
	}
	return nil, nil
}

// matchByThread serves a caller that names its thread and sends only what is new.
func (m *Matcher) matchByThread(t *turn.Turn, request *turn.Request) (match, error) {
	record, err := m.Record(turn.HistoryQuery{Thread: request.ClientHistory.Thread})
	// A caller that has sent a history and now has none has started over.
	if err != nil || record.OperationID == "" || record.Resent {
		return match{}, err
	}
	previous, err := m.turns.Get(record.OperationID)
	regenerates := !previous.Continued && previous.Digest == t.Digest
	if err != nil || regenerates || !turn.HasConversation(&previous) || !turn.SameKindOfChat(request, &previous) {
		return match{}, err
	}
	if previous.ConversationID != "" {
		if gone, err := m.isGone(previous.ConversationID); gone || err != nil {
			return match{}, err
		}
	}
	return match{previous: previous, known: transcript(&record)}, nil
}

func (m *Matcher) matchAfter(t *turn.Turn, request *turn.Request) (match, error) {
	previous, err := m.turns.Final(request.ClientHistory.After)
	if err != nil {
		return match{}, err
	}
	if previous.Status != turn.Completed {
		return match{}, errcode.Invalid("previous_response_id", "the previous response is %s, so nothing can follow it", previous.Status)
	}
	record, err := m.Record(turn.HistoryQuery{OperationID: previous.OperationID})
	if err != nil {
		return match{}, err
	}
	found := match{previous: previous, known: transcript(&record)}
	open, err := m.isOpenAt(&previous)
	if err == nil && !open {
		// The copy belongs where the original was: above all, a temporary chat must not be saved.
		options := &request.Options
		options.Temporary, options.Mode = options.Temporary || previous.Options.Temporary, cmp.Or(options.Mode, previous.Options.Mode)
		if options.GPTID == "" && !options.Temporary {
			options.Project = cmp.Or(options.Project, previous.ProjectID)
		}
		found.replay, err = m.replayUpTo(t, previous)
	}
	return found, err
}

// replayUpTo writes out a conversation as far as one of its turns.
func (m *Matcher) replayUpTo(t *turn.Turn, last turn.Turn) (string, error) {
	turns, err := m.turns.List(turn.Query{ConversationID: last.ConversationID, Before: last.OperationID, MaybeSent: true})
	if err != nil {
		return "", err
	}
	turns = slices.Insert(turns, 0, last)
	if turns[len(turns)-1].Continued {
		return "", errcode.MovedOn.Errorf("the conversation has newer messages than the previous response, and the daemon does not have its start to copy into a new one")
	}
	var parts []string
	for _, earlier := range slices.Backward(turns) {
		prompt, err := m.journal.Prompt(earlier.OperationID)
		if err != nil {
			return "", err
		}
		if !opensWithLabel.MatchString(prompt) {
			prompt = labelled(userLabel, prompt)
		}
		parts = append(parts, prompt, labelled(assistantLabel, earlier.Answer.Text))
		if len(earlier.Uploads) > 0 {
			t.Warn(warnFilesLost)
		}
	}
	return strings.Join(parts, "\n"), nil
}

// isOpenAt reports whether a turn is the last of a conversation that can go on.
func (m *Matcher) isOpenAt(t *turn.Turn) (bool, error) {
	if t.ConversationID == "" {
		return false, nil
	}
	last, err := m.turns.Latest(turn.Query{ConversationID: t.ConversationID, MaybeSent: true})
	if err != nil || last.OperationID != t.OperationID {
		return false, turn.IgnoreNotFound(err)
	}
	if successor, err := m.turns.SuccessorOf(t.ConversationID); err != nil || successor.Rotation != nil {
		return false, err
	}
	gone, err := m.isGone(t.ConversationID)
	return !gone, err
}

// isGone reports whether the last attempt found that the conversation takes
// no more prompts. Its caller has had that error, and may now start a new one.
func (m *Matcher) isGone(conversationID string) (bool, error) {
	last, err := m.turns.Latest(turn.Query{ConversationID: conversationID})
	if err != nil || last.Error == nil {
		return false, err
	}
	return slices.Contains([]errcode.Code{errcode.NotFound, errcode.NavigationFailed, errcode.ConversationFull, errcode.TemporaryGone}, last.Error.Code), nil
}
