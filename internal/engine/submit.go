package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Submit stores a turn and starts it, or returns the turn that the request
// repeats. It never waits for the browser.
func (e *Engine) Submit(request turn.Request) (turn.Turn, error) {
	t, err := e.newTurn(&request)
	if err != nil {
		return turn.Turn{}, err
	}
	e.submitMu.Lock()
	defer e.submitMu.Unlock()
	previous, err := e.bind(&t, &request)
	if err != nil {
		return turn.Turn{}, err
	}
	if earlier, repeated, err := e.findRepeat(&t, &request); err != nil || repeated {
		if err == nil && request.Unattended {
			err = e.markUnattended(earlier.OperationID)
		}
		return earlier, err
	}
	releaseFiles, err := e.complete(&t, &request, previous)
	defer releaseFiles()
	if err != nil {
		return turn.Turn{}, err
	}
	if err := e.checkRoom(&t); err != nil {
		return turn.Turn{}, err
	}
	started, err := e.start([]turn.Turn{t}, func() error { return e.journal.AddTurn(t) })
	if err != nil {
		return turn.Turn{}, err
	}
	return e.turns.withPosition(started[0]), nil
}

// RequestError says which of SubmitAll's requests was refused.
type RequestError struct {
	Index int
	Err   error
}

func (r *RequestError) Error() string { return r.Err.Error() }
func (r *RequestError) Unwrap() error { return r.Err }

// SubmitAll starts a turn for each of a batch's requests, or for none. Their keys must be new.
// store must put all the turns into the journal in one write.
func (e *Engine) SubmitAll(requests []turn.Request, store func([]turn.Turn) error) error {
	e.submitMu.Lock()
	defer e.submitMu.Unlock()
	turns := make([]turn.Turn, len(requests))
	for i := range requests {
		releaseFiles, err := e.batchTurn(&turns[i], &requests[i])
		defer releaseFiles()
		if err != nil {
			return &RequestError{Index: i, Err: err}
		}
	}
	_, err := e.start(turns, func() error { return store(turns) })
	return err
}

func (e *Engine) batchTurn(t *turn.Turn, request *turn.Request) (releaseFiles func(), err error) {
	if *t, err = e.newTurn(request); err != nil {
		return func() {}, err
	}
	previous, err := e.bind(t, request)
	if err != nil {
		return func() {}, err
	}
	return e.complete(t, request, previous)
}

// newTurn checks a request, and begins its turn.
func (e *Engine) newTurn(request *turn.Request) (turn.Turn, error) {
	if e.options.ReadOnly {
		return turn.Turn{}, errcode.PermissionDenied.Errorf("sending is off because W2A_READ_ONLY is set")
	}
	request.ConversationID = strings.ToLower(request.ConversationID)
	if err := request.Validate(); err != nil {
		return turn.Turn{}, err
	}
	requestDigest, err := request.Hash()
	return turn.Turn{
		OperationID: cmp.Or(request.Key, "op-"+uuid.NewString()),
		Status:      turn.Queued, Sent: errcode.SentNo,
		Digest: requestDigest, Session: request.Session, ConversationID: request.ConversationID,
		Origin: request.Origin, Unattended: request.Unattended, Batch: request.Batch, Expires: request.Expires,
		Times: turn.Times{Created: time.Now()},
	}, err
}

// complete gives a new turn its prompt and its options. Its files are kept until releaseFiles, which is never nil.
func (e *Engine) complete(t *turn.Turn, request *turn.Request, previous turn.Turn) (releaseFiles func(), err error) {
	previous, err = e.history.Resolve(t, request, previous)
	releaseFiles = e.files.Reserve(request.FileIDs())
	if err != nil {
		return releaseFiles, err
	}
	t.MessageStart = max(0, strings.LastIndex(t.Prompt, turn.LineBreaks.Replace(request.Message)))
	if err := e.takeOptions(t, request, &previous); err != nil {
		return releaseFiles, err
	}
	if err := e.takeBundle(t, request.Bundle); err != nil {
		return releaseFiles, err
	}
	warnOfMemory(t, request.Message)
	return releaseFiles, e.checkConfirmed(t, request)
}

// checkRoom refuses a turn that the queue cannot take now. Batches have a limit of their own.
func (e *Engine) checkRoom(t *turn.Turn) error {
	if t.Batch != "" {
		return nil
	}
	if !t.Unattended && !t.Options.Hold && e.Paused() {
		return errcode.NotSent(errPaused)
	}
	others := slices.DeleteFunc(e.turns.all(), func(a *activeTurn) bool { return a.place.rank != interactive })
	if len(others) >= e.options.MaxQueue {
		return errcode.QueueFull.Errorf("%d turns are in progress, which is the limit (max_queue)", e.options.MaxQueue)
	}
	return nil
}

// start stores new turns with write, and runs them. It needs submitMu.
func (e *Engine) start(turns []turn.Turn, write func() error) ([]*activeTurn, error) {
	if e.ctx.Err() != nil {
		return nil, context.Cause(e.ctx)
	}
	started := make([]*activeTurn, len(turns))
	for i, t := range turns {
		started[i] = newActiveTurn(t, submitted)
	}
	if err := e.turns.add(func() error { return e.turns.checkInsert(turns[0], write()) }, started...); err != nil {
		return nil, err
	}
	for _, a := range started {
		e.stats.countRequest()
		e.launch(a)
	}
	return started, nil
}

// markUnattended lets a queued turn wait out limits from now on, because its caller has asked again without waiting.
func (e *Engine) markUnattended(operationID string) error {
	a := e.turns.byOperationID(operationID)
	if a == nil {
		return nil
	}
	return turn.IgnoreNotFound(e.turns.commit(a, func(t *turn.Turn) error {
		if t.Unattended || t.Status != turn.Queued {
			return turn.ErrNotFound
		}
		t.Unattended = true
		return nil
	}, func(*turn.Turn) { e.queue.markUnattended(a.place) }))
}
