package batches

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Request asks for a batch.
type Request struct {
	InputFileID, Endpoint string
	Window                time.Duration
	WindowText            string
	Metadata              map[string]string
	// Key, when set, makes every request with it the same batch.
	Key string
	// Retry is set when the caller says that this repeats its last attempt.
	Retry bool
}

// IDFor returns the id of the batch that a key makes.
func IDFor(key string) string { return "batch_" + turn.Digest(key) }

// LineError returns err as the fault of a line of the input file.
func LineError(line int, err error) error {
	failure := errcode.From(err)
	if class := failure.Code.Class(); class == errcode.ClassInternal || failure.Code == errcode.PermissionDenied {
		return err
	}
	refusal := errcode.Invalid("input_file_id", "line %d: %s", line, strings.TrimSuffix(failure.Message, "."))
	refusal.Next = "Correct that line. Nothing of the file was queued."
	return refusal
}

// Create queues every item that read returns, or none. A request that repeats an earlier one gets that batch.
func (s *Service) Create(request Request, read func() (name string, _ []Item, _ error)) (Batch, error) {
	metadata, err := json.Marshal(request.Metadata)
	if err != nil {
		return Batch{}, err
	}
	b := Batch{
		ID: IDFor(uuid.NewString()), Digest: turn.Digest(request.InputFileID, request.Endpoint, string(metadata)),
		InputFileID: request.InputFileID, Endpoint: request.Endpoint, Metadata: request.Metadata,
		Window: request.Window, WindowText: request.WindowText, Created: time.Now(),
	}
	if request.Key != "" {
		b.ID = IDFor(request.Key)
	}
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	if earlier, repeated, err := s.findRepeat(&b, &request); err != nil || repeated {
		return earlier, err
	}
	name, items, err := read()
	if err != nil {
		return Batch{}, err
	}
	b.InputName = name
	if err := s.submit(&b, items); err != nil {
		return Batch{}, err
	}
	s.follow(b.ID, b.Endpoint)
	return s.Get(b.ID)
}

// findRepeat applies the retry rule of turns: an equal request gets a batch that is still
// running, and one that has only just been made if the caller says that it is retrying.
func (s *Service) findRepeat(b *Batch, request *Request) (Batch, bool, error) {
	query := Query{Digest: b.Digest, Limit: 1}
	if request.Key != "" {
		query = Query{ID: b.ID}
	}
	found, err := s.List(query)
	if err != nil || len(found) == 0 {
		return Batch{}, false, err
	}
	earlier := found[0]
	if earlier.Digest != b.Digest {
		return Batch{}, false, errcode.KeyConflict.Errorf("the key %.140q was used for a batch with other content", request.Key)
	}
	return earlier, request.Key != "" || earlier.Status() == InProgress || request.Retry && time.Since(earlier.Created) < turn.RetryWindow, nil
}

// Retry queues again, for a new window, the items of an ended batch that certainly were not sent.
// A batch that is still running is left as it is, so a repeated call sends nothing twice.
func (s *Service) Retry(id string) (Batch, error) {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	b, err := s.Get(id)
	if err != nil || b.Ended.IsZero() || b.NotSent() == 0 {
		return b, err
	}
	items, err := s.with.Journal.BatchItems(id, Unsent, TooLate)
	if err != nil {
		return Batch{}, err
	}
	b.Retries++
	b.CancelRequested, b.Ended, b.OutputFileID, b.ErrorFileID = time.Time{}, time.Time{}, "", ""
	if err := s.submit(&b, items); err != nil {
		return Batch{}, err
	}
	s.follow(b.ID, b.Endpoint)
	return s.Get(id)
}

// submit stores the batch together with a turn for each item. It needs changeMu.
func (s *Service) submit(b *Batch, items []Item) error {
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	b.Expires = time.Now().Add(b.Window)
	requests, continued := make([]turn.Request, len(items)), map[string]int{}
	for i := range items {
		item := &items[i]
		request, err := s.format.Request(b.Endpoint, item)
		if err == nil {
			err = checkItem(&request, item.Line, continued)
		}
		if err != nil {
			return LineError(item.Line, err)
		}
		item.OperationID = "item-" + turn.Digest(b.ID, item.CustomID, strconv.Itoa(b.Retries))
		// With an identity of its own, an item is never taken for the first attempt of an equal question.
		request.Key, request.Identity, request.Session = item.OperationID, item.OperationID, b.ID
		request.Batch, request.Expires, request.Unattended = b.ID, b.Expires, true
		requests[i] = request
	}
	err := s.with.Engine.SubmitAll(requests, func(turns []turn.Turn) error { return s.with.Journal.SaveBatch(*b, items, turns) })
	if refused, ok := errors.AsType[*engine.RequestError](err); ok {
		return LineError(items[refused.Index].Line, refused.Err)
	}
	return err
}

// checkItem refuses what only a single request can do. continued has the line that continues each earlier answer.
func checkItem(request *turn.Request, line int, continued map[string]int) error {
	switch {
	case request.Key != "":
		return errcode.Invalid("operation_id", "an item cannot have an operation_id; its custom_id names it")
	case request.Options.Hold:
		return errcode.Invalid("hold", "an item cannot be held")
	case request.ClientHistory == nil || request.ClientHistory.After == "":
		return nil
	}
	after := request.ClientHistory.After
	if earlier := continued[after]; earlier != 0 {
		return errcode.Invalid("previous_response_id", "line %d continues the same response, and a conversation on the site cannot fork", earlier)
	}
	continued[after] = line
	return nil
}
