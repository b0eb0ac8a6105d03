package bridge

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"
)

const (
	// Clients retry by themselves for about this long.
	retryWindow = 3 * time.Minute
	// An answer that nobody collected goes to the same request for this long.
	replayWindow = 24 * time.Hour
)

// Submit journals a turn and starts it, or returns the turn that the request
// repeats. It never waits for the browser.
func (b *Bridge) Submit(request Request) (Turn, error) {
	if b.config.ReadOnly {
		return Turn{}, CodePermissionDenied.Errorf("sending is off because W2A_READ_ONLY is set")
	}
	request.ConversationID = strings.ToLower(request.ConversationID)
	if err := request.validate(); err != nil {
		return Turn{}, err
	}
	requestDigest, err := request.digest()
	if err != nil {
		return Turn{}, err
	}
	turn := Turn{
		OperationID: cmp.Or(request.Key, "op-"+uuid.NewString()),
		Status:      Queued, Sent: SentNo,
		Digest: requestDigest, Session: request.Session, ConversationID: request.ConversationID,
		Times: Times{Created: time.Now()},
	}

	b.admission.Lock()
	defer b.admission.Unlock()
	previous, err := b.bind(&turn, &request)
	if err != nil {
		return Turn{}, err
	}
	if earlier, repeated, err := b.findRepeat(&turn, &request); err != nil || repeated {
		return earlier, err
	}
	place := dialoguePlace{previous: previous}
	if request.Dialogue != nil {
		if place, err = b.enterDialogue(&turn, &request, previous); err != nil {
			return Turn{}, err
		}
	}
	if err := b.fill(&turn, &request, &place); err != nil {
		return Turn{}, err
	}
	if err := b.checkConfirmed(&turn, &request); err != nil {
		return Turn{}, err
	}
	warnOfMemory(&turn, request.Message)
	if b.ctx.Err() != nil {
		return Turn{}, context.Cause(b.ctx)
	}
	if len(b.activeTurns()) >= b.config.MaxQueue {
		return Turn{}, CodeQueueFull.Errorf("%d turns are in progress, which is the limit (max_queue)", b.config.MaxQueue)
	}
	if err := b.journal.AddTurn(turn); err != nil {
		return Turn{}, err
	}
	b.usage.countRequest()
	l := newLive(turn, submitted)
	b.launch(l)
	return b.placed(l), nil
}

// bind decides which conversation the turn is for, and returns the turn
// before it there, if we have one.
func (b *Bridge) bind(turn *Turn, request *Request) (previous Turn, err error) {
	turn.Fingerprint = turn.Digest
	switch {
	case turn.ConversationID != "":
		previous, err = b.latest(TurnQuery{ConversationID: turn.ConversationID, Reached: true})
		return previous, ignoreNoTurn(err)
	case !request.ContinueSession || request.Session == "":
		return Turn{}, nil
	}
	previous, err = b.latest(TurnQuery{Session: request.Session, Reached: true})
	if err != nil || !continues(request, &previous) {
		return Turn{}, ignoreNoTurn(err)
	}
	turn.ConversationID = previous.ConversationID
	if turn.ConversationID == "" {
		turn.Follows = previous.OperationID
	}
	// Two sessions that each say "continue" mean different things.
	turn.Fingerprint = digest(turn.Digest, request.Session)
	return previous, nil
}

// continues reports whether a session's request belongs after its last turn.
func continues(request *Request, previous *Turn) bool {
	return hasConversation(previous) && sameProject(request, previous) && request.Options.sameKind(previous.Options) &&
		(request.System == "" || digest(request.System) == previous.SystemDigest)
}

// fill gives a new turn its text and choices.
func (b *Bridge) fill(turn *Turn, request *Request, place *dialoguePlace) error {
	turn.Continued = turn.ConversationID != "" || turn.Follows != ""
	if err := b.takeOptions(turn, request, &place.previous); err != nil {
		return err
	}
	if turn.Continued && turn.Options.Project == "" {
		turn.ProjectID = place.previous.ProjectID
	}
	text := compose(turn, request, place)
	turn.Prompt = lineBreaks.Replace(text)
	turn.PromptAltered = turn.Prompt != text
	return checkTypable(turn.Prompt)
}

// findRepeat looks for the turn that answers the request in place of a new one.
func (b *Bridge) findRepeat(turn *Turn, request *Request) (Turn, bool, error) {
	if request.Key != "" {
		earlier, err := b.latest(TurnQuery{OperationID: request.Key})
		if err != nil {
			return Turn{}, false, ignoreNoTurn(err)
		}
		if earlier.Digest != turn.Digest {
			conflict := CodeKeyConflict.Errorf("operation_id %q was used for a request with other content", request.Key)
			conflict.OperationID = request.Key
			return Turn{}, false, conflict
		}
		// What provably never left may be tried again under its key.
		return earlier, earlier.Status != Failed || earlier.Sent != SentNo, nil
	}
	query := TurnQuery{Fingerprint: turn.Fingerprint}
	if turn.Fingerprint != turn.Digest {
		// The turn that this one would continue may be its own first attempt.
		query = TurnQuery{Session: turn.Session, Reached: true}
	}
	earlier, err := b.latest(query)
	if err != nil || earlier.Digest != turn.Digest {
		return Turn{}, false, ignoreNoTurn(err)
	}
	// A request whose answer went for repair stands or falls with that, once it is sent.
	outcome, err := b.Final(earlier.OperationID)
	if err != nil {
		return Turn{}, false, err
	}
	if outcome.Status.Ended() && outcome.Sent == SentNo {
		outcome = earlier
	}
	repeated, err := b.repeats(&outcome, request.Retry)
	return earlier, repeated, err
}

// repeats decides whether an equal request with no key is the earlier turn
// again. Often it is not: "continue" is rightly sent many times.
func (b *Bridge) repeats(earlier *Turn, markedAsRetry bool) (bool, error) {
	sinceEnd, delivered := time.Since(earlier.Times.Ended), b.deliveredAt(earlier)
	switch {
	case !earlier.Status.Ended() || earlier.Holds():
		return true, nil
	case earlier.Dismissed:
		return false, nil
	case earlier.Sent == SentNo:
		return earlier.Status == Cancelled && markedAsRetry && sinceEnd < retryWindow, nil
	case earlier.Status != Completed:
		return sinceEnd < retryWindow, nil
	case !delivered.IsZero():
		return (markedAsRetry || earlier.Dialogue.Rejected) && time.Since(delivered) < retryWindow, nil
	case markedAsRetry || sinceEnd < retryWindow && !earlier.Continued:
		return sinceEnd < replayWindow, nil
	}
	// Once the conversation has gone on, the same words ask something new.
	last, err := b.latest(TurnQuery{ConversationID: earlier.ConversationID, Reached: true})
	return sinceEnd < replayWindow && last.OperationID == earlier.OperationID, err
}

func ignoreNoTurn(err error) error {
	if errors.Is(err, ErrNoTurn) {
		return nil
	}
	return err
}
