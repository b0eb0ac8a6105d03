package bridge

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

const (
	// Chats that end in the same two messages are told apart among this many.
	maxLookalikes = 64

	warnReplayed = "the history is not where any conversation of ours stands (it was edited, regenerated or forked, " +
		"or began elsewhere), so a new conversation was given it"
	warnDiffers   = "the history differs from what this conversation holds; as conversation_id asked, only the new messages were sent to it"
	warnFilesLost = "some files of the earlier messages could not be given to the new conversation"
)

// dialoguePlace is where a Dialogue goes on. The zero value is a new conversation.
type dialoguePlace struct {
	previous Turn
	// known is the transcript so far, when that is more than the request's own.
	known []byte
	// replay is an earlier conversation's text, for a new one to start from.
	replay string
}

// enterDialogue binds a new turn by its request's Dialogue. It runs under the
// admission lock, and the journalled turn is the claim: once a conversation
// has a later turn, no other history matches it.
func (b *Bridge) enterDialogue(turn *Turn, request *Request, previous Turn) (place dialoguePlace, err error) {
	dialogue := request.Dialogue
	turn.Dialogue = DialogueState{Repairs: dialogue.repairs, Dependent: dialogue.repairs != "" || dialogue.Speaker != ""}
	history := marksOf(dialogue.Earlier...)
	switch {
	case dialogue.After != "":
		place, err = b.placeAfter(turn, request)
	case dialogue.repairs != "":
		place, err = b.placeRepair(previous, dialogue.repairs)
	case turn.ConversationID != "":
		place, err = b.placeByID(turn, previous, history)
	case len(history) > 0:
		place, err = b.placeByHistory(request, history)
	case dialogue.Thread != "" && !dialogue.Resends:
		place, err = b.placeByThread(turn, request)
	}
	if err != nil {
		return place, err
	}
	if turn.ConversationID == "" && place.replay == "" {
		turn.ConversationID = place.previous.ConversationID
		if turn.ConversationID == "" {
			turn.Follows = place.previous.OperationID
		}
	}
	if place.known == nil {
		place.known = history
	}
	turn.Dialogue.Record = &DialogueRecord{
		OperationID: turn.OperationID, Thread: dialogue.Thread, Parent: place.previous.OperationID,
		Marks: slices.Concat(place.known, marksOf(dialogue.Latest...)), Resent: len(dialogue.Earlier) > 0, Terms: dialogue.Terms,
	}
	if turn.ConversationID == "" && (len(request.History) > 0 || place.replay != "") {
		turn.Dialogue.Replayed = true
		turn.warn(warnReplayed)
		addEarlierFiles(turn, request)
	}
	return place, nil
}

func addEarlierFiles(turn *Turn, request *Request) {
	if request.Dialogue.EarlierFiles == nil {
		return
	}
	earlier, complete := request.Dialogue.EarlierFiles()
	files := slices.Clone(request.Options.Files)
	for _, id := range slices.Backward(earlier) {
		switch {
		case slices.Contains(files, id):
		case len(files) < maxFilesPerPrompt:
			files = slices.Insert(files, 0, id)
		default:
			complete = false
		}
	}
	request.Options.Files = files
	if !complete {
		turn.warn(warnFilesLost)
	}
}

// placeRepair lets a repair's answer stand in the history for the faulty one.
func (b *Bridge) placeRepair(previous Turn, faultyID string) (dialoguePlace, error) {
	if previous.OperationID != faultyID {
		return dialoguePlace{}, CodeMovedOn.Errorf("the conversation has gone on since that answer")
	}
	record, err := b.dialogueRecord(DialogueQuery{OperationID: faultyID})
	return dialoguePlace{previous: previous, known: record.Marks}, err
}

func (b *Bridge) placeByID(turn *Turn, previous Turn, history []byte) (dialoguePlace, error) {
	place := dialoguePlace{previous: previous}
	if previous.OperationID == "" {
		return place, nil
	}
	record, err := b.dialogueRecord(DialogueQuery{OperationID: previous.OperationID})
	switch {
	case record.endsWith(history):
		place.known = record.transcript()
	case record.Answer != nil && len(history) > 0 && !bytes.HasSuffix(history, record.transcript()):
		turn.warn(warnDiffers)
	}
	return place, err
}

func (b *Bridge) placeByHistory(request *Request, history []byte) (dialoguePlace, error) {
	records, err := b.candidates(request.Dialogue.Thread, history)
	if err != nil {
		return dialoguePlace{}, err
	}
	// A history that is some conversation's whole past is not a window on another's.
	partial := func(record DialogueRecord) bool { return len(record.transcript()) > len(history) }
	if whole := slices.DeleteFunc(slices.Clone(records), partial); len(whole) > 0 {
		records = whole
	}
	var best dialoguePlace
	for _, record := range records {
		previous, err := b.stored(record.OperationID)
		if err != nil {
			return best, err
		}
		open, err := b.isOpenAt(&previous)
		if err != nil {
			return best, err
		}
		if !open || !sameKindOfChat(request, &previous) {
			continue
		}
		place := dialoguePlace{previous: previous, known: record.transcript()}
		if previous.SystemDigest == optionalDigest(request.System) {
			return place, nil
		}
		if best.known == nil {
			best = place
		}
	}
	return best, nil
}

// candidates returns the records that end with the history: the thread's own,
// or failing those, the ones that belong to no thread.
func (b *Bridge) candidates(thread string, history []byte) ([]DialogueRecord, error) {
	queries := []DialogueQuery{{Tail: tailOf(history), Limit: maxLookalikes}}
	if thread != "" {
		// The thread's last turn also fits a window of one message, which has no tail.
		queries = []DialogueQuery{{Thread: thread, Tail: tailOf(history), Limit: maxLookalikes}, {Thread: thread, Limit: 1}, queries[0]}
	}
	for _, query := range queries {
		records, err := b.journal.Dialogues(query)
		records = slices.DeleteFunc(records, func(record DialogueRecord) bool { return !record.endsWith(history) })
		if err != nil || len(records) > 0 {
			return records, err
		}
	}
	return nil, nil
}

// placeByThread serves a caller that names its thread and sends only what is new.
func (b *Bridge) placeByThread(turn *Turn, request *Request) (dialoguePlace, error) {
	record, err := b.dialogueRecord(DialogueQuery{Thread: request.Dialogue.Thread})
	// A caller that has sent a history and now has none has started over.
	if err != nil || record.OperationID == "" || record.Resent {
		return dialoguePlace{}, err
	}
	previous, err := b.stored(record.OperationID)
	regenerates := !previous.Continued && previous.Digest == turn.Digest
	if err != nil || regenerates || !hasConversation(&previous) || !sameKindOfChat(request, &previous) {
		return dialoguePlace{}, err
	}
	if previous.ConversationID != "" {
		if gone, err := b.isGone(previous.ConversationID); gone || err != nil {
			return dialoguePlace{}, err
		}
	}
	return dialoguePlace{previous: previous, known: record.transcript()}, nil
}

func (b *Bridge) placeAfter(turn *Turn, request *Request) (dialoguePlace, error) {
	previous, err := b.Final(request.Dialogue.After)
	if err != nil {
		return dialoguePlace{}, err
	}
	if previous.Status != Completed {
		return dialoguePlace{}, Invalid("previous_response_id", "the previous response is %s, so nothing can follow it", previous.Status)
	}
	record, err := b.dialogueRecord(DialogueQuery{OperationID: previous.OperationID})
	if err != nil {
		return dialoguePlace{}, err
	}
	place := dialoguePlace{previous: previous, known: record.transcript()}
	open, err := b.isOpenAt(&previous)
	if err == nil && !open {
		// The copy belongs where the original was: above all, a temporary chat must not be saved.
		options := &request.Options
		options.Temporary, options.Mode = options.Temporary || previous.Options.Temporary, cmp.Or(options.Mode, previous.Options.Mode)
		if options.GPTID == "" && !options.Temporary {
			options.Project = cmp.Or(options.Project, previous.ProjectID)
		}
		place.replay, err = b.replayUpTo(turn, previous)
	}
	return place, err
}

// replayUpTo writes out a conversation as far as one of its turns.
func (b *Bridge) replayUpTo(turn *Turn, last Turn) (string, error) {
	turns, err := b.journal.Turns(TurnQuery{ConversationID: last.ConversationID, Before: last.OperationID, Reached: true})
	if err != nil {
		return "", err
	}
	turns = slices.Insert(turns, 0, last)
	if turns[len(turns)-1].Continued {
		return "", CodeMovedOn.Errorf("the conversation has gone on since the previous response, and its start is not stored here to be given to a new one")
	}
	var parts []string
	for _, earlier := range slices.Backward(turns) {
		prompt, err := b.journal.Prompt(earlier.OperationID)
		if err != nil {
			return "", err
		}
		if !opensWithLabel.MatchString(prompt) {
			prompt = labelled(userLabel, prompt)
		}
		parts = append(parts, prompt, labelled(assistantLabel, earlier.Answer.Text))
		if len(earlier.Options.Files) > 0 {
			turn.warn(warnFilesLost)
		}
	}
	return strings.Join(parts, "\n"), nil
}

// isOpenAt reports whether a turn is the last of a conversation that can go on.
func (b *Bridge) isOpenAt(turn *Turn) (bool, error) {
	if turn.ConversationID == "" {
		return false, nil
	}
	last, err := b.latest(TurnQuery{ConversationID: turn.ConversationID, Reached: true})
	if err != nil || last.OperationID != turn.OperationID {
		return false, ignoreNoTurn(err)
	}
	if successor, err := b.successorOf(turn.ConversationID); err != nil || successor.Rotation != nil {
		return false, err
	}
	gone, err := b.isGone(turn.ConversationID)
	return !gone, err
}

// isGone reports whether the last attempt found that the conversation takes
// no more prompts. Its caller has had that error, and may now start afresh.
func (b *Bridge) isGone(conversationID string) (bool, error) {
	last, err := b.latest(TurnQuery{ConversationID: conversationID})
	if err != nil || last.Error == nil {
		return false, err
	}
	return slices.Contains([]Code{CodeNotFound, CodeNavigation, CodeConversationFull, CodeTemporaryGone}, last.Error.Code), nil
}

func hasConversation(turn *Turn) bool {
	return turn.ConversationID != "" || !turn.Status.Ended() || turn.Holds()
}

func sameProject(request *Request, previous *Turn) bool {
	project := request.Options.Project
	return project == "" || project == previous.ProjectID || strings.EqualFold(project, previous.Options.Project)
}

func sameKindOfChat(request *Request, previous *Turn) bool {
	return sameProject(request, previous) && request.Options.Temporary == previous.Options.Temporary &&
		cmp.Or(request.Options.Mode, ModeChat) == cmp.Or(previous.Options.Mode, ModeChat)
}
