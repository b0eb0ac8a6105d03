package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/turn"
)

// Journal stores turns. A write is on disk when it returns, and a read never
// waits for a write. Turns come back without their Prompt, which can be large.
type Journal interface {
	// AddTurn stores a new turn, in place of any with the same operation id.
	AddTurn(turn.Turn) error
	SaveTurn(turn.Turn) error
	// SaveTurnAndPrompt is SaveTurn for a queued turn whose Prompt has changed.
	SaveTurnAndPrompt(turn.Turn) error
	// Turns returns those that match, newest first. A turn whose record cannot
	// be read comes back marked Damaged.
	Turns(turn.Query) ([]turn.Turn, error)
	Prompt(operationID string) (string, error)
	// PruneTurns deletes turns and batches that ended before the time, but no turn that blocks a conversation.
	PruneTurns(before time.Time) error
	// LoadValue leaves into alone when nothing is stored under the name.
	LoadValue(name string, into any) error
	SaveValue(name string, value any) error
}

// Registry knows every turn: those in progress from memory, and the rest from
// the journal. Its exported methods only read, and never wait for a write.
type Registry struct {
	ctx     context.Context
	journal Journal
	// queue is set when the engine starts.
	queue *queue
	files *files.Store
	log   zerolog.Logger
	// writeFailed wakes retryStorage.
	writeFailed chan struct{}

	// mu is never held during I/O.
	mu sync.Mutex
	// active are the turns in progress, in order of arrival.
	active []*activeTurn
	byID   map[string]*activeTurn
	// adding are the turns whose first write is under way.
	adding []*activeTurn
	// lastWriteFailure is nil if the latest write succeeded.
	lastWriteFailure *errcode.Error
}

// NewRegistry returns a Registry. Waits for turns end when ctx does.
func NewRegistry(ctx context.Context, journal Journal, kept *files.Store, log zerolog.Logger) *Registry {
	return &Registry{ctx: ctx, journal: journal, byID: map[string]*activeTurn{}, files: kept, log: log, writeFailed: make(chan struct{}, 1)}
}

// all returns the turns in progress, in order of arrival.
func (r *Registry) all() []*activeTurn {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.active)
}

// byOperationID returns a turn in progress, or nil.
func (r *Registry) byOperationID(operationID string) *activeTurn {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byID[operationID]
}

// findActive returns the newest turn in progress that matches, or nil.
func (r *Registry) findActive(match func(*turn.Turn) bool) *activeTurn {
	for _, a := range slices.Backward(r.all()) {
		if t := a.snapshot(); match(&t) {
			return a
		}
	}
	return nil
}

// Counts returns how many turns wait to be sent, and how many wait for their answer.
func (r *Registry) Counts() (queued, inProgress int) {
	for _, a := range r.all() {
		if a.snapshot().Status == turn.Queued {
			queued++
		} else {
			inProgress++
		}
	}
	return queued, inProgress
}

// Unfinished returns the turns in progress that match, in order of arrival.
func (r *Registry) Unfinished(match func(*turn.Turn) bool) (turns []turn.Turn) {
	for _, a := range r.all() {
		if t := a.snapshot(); match(&t) {
			turns = append(turns, r.withPosition(a))
		}
	}
	return turns
}

// AwaitEnd waits, without polling, until the turn is not in progress. It reports false if the daemon stops first.
func (r *Registry) AwaitEnd(operationID string) bool {
	if a := r.byOperationID(operationID); a != nil {
		select {
		case <-a.done:
		case <-r.ctx.Done():
		}
	}
	return r.ctx.Err() == nil
}

// Get returns a turn as it is now.
func (r *Registry) Get(operationID string) (turn.Turn, error) {
	subscription, err := r.Subscribe(operationID)
	if err != nil {
		return turn.Turn{}, err
	}
	return subscription.Turn(), nil
}

// Message returns the caller's own words in a turn's prompt.
func (r *Registry) Message(t *turn.Turn) (string, error) {
	prompt, err := r.journal.Prompt(t.OperationID)
	return t.MessageIn(prompt), turn.IgnoreNotFound(err)
}

// List returns the turns that match, newest first. It skips damaged ones.
func (r *Registry) List(query turn.Query) (listed []turn.Turn, _ error) {
	for {
		found, err := r.find(query)
		if err != nil || len(found) == 0 {
			return listed, err
		}
		count, last := len(found), found[len(found)-1].OperationID
		// A turn in progress can have another status than the one that it was selected by.
		readable := slices.DeleteFunc(found, func(t turn.Turn) bool { return t.Damaged || query.Status != "" && t.Status != query.Status })
		listed = append(listed, readable...)
		if count != query.Limit || len(readable) == count {
			return listed, nil
		}
		query.Before, query.Limit = last, count-len(readable)
	}
}

// Latest returns the newest turn that matches, or turn.ErrNotFound. The turn
// may be Damaged: skipping it here could send its prompt a second time.
func (r *Registry) Latest(query turn.Query) (turn.Turn, error) {
	query.Limit = 1
	found, err := r.find(query)
	if err != nil {
		return turn.Turn{}, err
	}
	if len(found) == 0 {
		return turn.Turn{}, turn.ErrNotFound
	}
	return found[0], nil
}

// find reads turns from the journal, and brings those in progress up to date.
func (r *Registry) find(query turn.Query) ([]turn.Turn, error) {
	found, err := r.journal.Turns(query)
	for i, t := range found {
		// Memory wins even if the journal has the turn's end already. Otherwise a caller
		// could see it end and then run again, or reuse its key while its runner still writes.
		if a := r.byOperationID(t.OperationID); a != nil {
			found[i] = r.withPosition(a)
			continue
		}
		if !t.Status.Ended() {
			// It has ended since it was read, unless it is only now being added.
			again, err := r.journal.Turns(turn.Query{OperationID: t.OperationID})
			if err != nil {
				return nil, err
			}
			if len(again) > 0 {
				found[i] = again[0]
			}
		}
		found[i].Answer.Files = r.files.WithURLs(found[i].Answer.Files)
	}
	return found, err
}

// withPosition returns the turn with what the queue knows of it.
func (r *Registry) withPosition(a *activeTurn) turn.Turn {
	t, _ := r.watch(a)
	return t
}

// watch is withPosition, with a channel that closes at the turn's next change.
func (r *Registry) watch(a *activeTurn) (turn.Turn, <-chan struct{}) {
	t, changed := a.watch()
	if t.Status == turn.Queued {
		r.queue.describe(a.place, &t)
	}
	return t, changed
}

// lastEnded returns the latest ended turn that was sent to a conversation, or a zero Turn.
func (r *Registry) lastEnded(conversationID string) (turn.Turn, error) {
	found, err := r.journal.Turns(turn.Query{ConversationID: conversationID, MaybeSent: true, Limit: len(r.all()) + 1})
	for _, t := range found {
		if t.Status.Ended() {
			return t, nil
		}
	}
	return turn.Turn{}, err
}

// repairKey derives a repair's key from the turn that it repairs, so there can be only one.
func repairKey(operationID string) string { return "repair-" + turn.Digest(operationID) }

// Final returns the turn that repairs this one, or this one if there is none.
func (r *Registry) Final(operationID string) (turn.Turn, error) {
	repair, err := r.Latest(turn.Query{OperationID: repairKey(operationID)})
	if errors.Is(err, turn.ErrNotFound) {
		return r.Get(operationID)
	}
	return repair, err
}

func successorName(conversationID string) string { return "successor/" + conversationID }

// SuccessorOf returns the turn that began the chat that replaced this one, or a zero Turn.
func (r *Registry) SuccessorOf(conversationID string) (turn.Turn, error) {
	var operationID string
	if err := r.journal.LoadValue(successorName(conversationID), &operationID); err != nil || operationID == "" {
		return turn.Turn{}, err
	}
	t, err := r.Latest(turn.Query{OperationID: operationID, MaybeSent: true})
	if err != nil || t.Rotation == nil || t.Rotation.From != conversationID || t.Dismissed && t.ConversationID == "" {
		return turn.Turn{}, turn.IgnoreNotFound(err)
	}
	return t, nil
}
