package engine

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Submit stores a turn and starts it, or returns the turn that the request
// repeats. It never waits for the browser.
func (e *Engine) Submit(request turn.Request) (turn.Turn, error) {
	if e.options.ReadOnly {
		return turn.Turn{}, errcode.PermissionDenied.Errorf("sending is off because W2A_READ_ONLY is set")
	}
	request.ConversationID = strings.ToLower(request.ConversationID)
	if err := request.Validate(); err != nil {
		return turn.Turn{}, err
	}
	requestDigest, err := request.Hash()
	if err != nil {
		return turn.Turn{}, err
	}
	t := turn.Turn{
		OperationID: cmp.Or(request.Key, "op-"+uuid.NewString()),
		Status:      turn.Queued, Sent: errcode.SentNo,
		Digest: requestDigest, Session: request.Session, ConversationID: request.ConversationID,
		Times: turn.Times{Created: time.Now()},
	}

	e.submitMu.Lock()
	defer e.submitMu.Unlock()
	previous, err := e.bind(&t, &request)
	if err != nil {
		return turn.Turn{}, err
	}
	if earlier, repeated, err := e.findRepeat(&t, &request); err != nil || repeated {
		return earlier, err
	}
	if previous, err = e.history.Resolve(&t, &request, previous); err != nil {
		return turn.Turn{}, err
	}
	defer e.files.Reserve(request.Options.Files)()
	if err := e.takeOptions(&t, &request, &previous); err != nil {
		return turn.Turn{}, err
	}
	if err := e.checkConfirmed(&t, &request); err != nil {
		return turn.Turn{}, err
	}
	warnOfMemory(&t, request.Message)
	if e.ctx.Err() != nil {
		return turn.Turn{}, context.Cause(e.ctx)
	}
	if len(e.turns.all()) >= e.options.MaxQueue {
		return turn.Turn{}, errcode.QueueFull.Errorf("%d turns are in progress, which is the limit (max_queue)", e.options.MaxQueue)
	}
	a := newActiveTurn(t, submitted)
	if err := e.turns.add(a, func() error { return e.turns.insert(t) }); err != nil {
		return turn.Turn{}, err
	}
	e.stats.countRequest()
	e.launch(a)
	return e.turns.withPosition(a), nil
}

// bind decides which conversation the turn is for, and returns the turn
// before it there, if we have one.
func (e *Engine) bind(t *turn.Turn, request *turn.Request) (previous turn.Turn, err error) {
	t.Fingerprint = t.Digest
	switch {
	case t.ConversationID != "":
		previous, err = e.turns.Latest(turn.Query{ConversationID: t.ConversationID, MaybeSent: true})
		return previous, turn.IgnoreNotFound(err)
	case !request.ContinueSession || request.Session == "":
		return turn.Turn{}, nil
	}
	previous, err = e.turns.Latest(turn.Query{Session: request.Session, MaybeSent: true})
	if err != nil || !turn.Continues(request, &previous) {
		return turn.Turn{}, turn.IgnoreNotFound(err)
	}
	t.ConversationID = previous.ConversationID
	if t.ConversationID == "" {
		t.Follows = previous.OperationID
	}
	// Two sessions that each say "continue" mean different things.
	t.Fingerprint = turn.Digest(t.Digest, request.Session)
	return previous, nil
}

// findRepeat looks for the turn that answers the request in place of a new one.
func (e *Engine) findRepeat(t *turn.Turn, request *turn.Request) (turn.Turn, bool, error) {
	if request.Key != "" {
		earlier, err := e.turns.Latest(turn.Query{OperationID: request.Key})
		if err != nil {
			return turn.Turn{}, false, turn.IgnoreNotFound(err)
		}
		if earlier.Digest != t.Digest && !earlier.Damaged {
			conflict := errcode.KeyConflict.Errorf("operation_id %q was used for a request with other content", request.Key)
			conflict.OperationID = request.Key
			return turn.Turn{}, false, conflict
		}
		// A turn that certainly sent nothing may be tried again with the same key.
		return earlier, !earlier.KeyIsFree(), nil
	}
	query := turn.Query{Fingerprint: t.Fingerprint}
	if t.Fingerprint != t.Digest {
		// The turn that this one would continue may be its own first attempt.
		query = turn.Query{Session: t.Session, MaybeSent: true}
	}
	earlier, err := e.turns.Latest(query)
	if err != nil || earlier.Digest != t.Digest && (!earlier.Damaged || earlier.Fingerprint != t.Fingerprint) {
		return turn.Turn{}, false, turn.IgnoreNotFound(err)
	}
	// If a repair of the answer was sent, the retry rule applies to the repair.
	final, err := e.turns.Final(earlier.OperationID)
	if err != nil {
		return turn.Turn{}, false, err
	}
	if final.Status.Ended() && final.Sent == errcode.SentNo {
		final = earlier
	}
	repeated, err := e.isRetry(&final, request.Retry)
	return earlier, repeated, err
}

// isRetry applies the retry rule to a request that has no key.
func (e *Engine) isRetry(earlier *turn.Turn, markedAsRetry bool) (bool, error) {
	repeat := turn.Repeat{Now: time.Now(), MarkedAsRetry: markedAsRetry, Delivered: e.deliveredAt(earlier)}
	if earlier.Status == turn.Completed {
		last, err := e.turns.Latest(turn.Query{ConversationID: earlier.ConversationID, MaybeSent: true})
		if err != nil {
			return false, err
		}
		repeat.ConversationMovedOn = last.OperationID != earlier.OperationID
	}
	return repeat.IsRetryOf(earlier), nil
}
