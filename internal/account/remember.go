package account

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/turn"
)

// Submitter starts turns.
type Submitter interface {
	Submit(turn.Request) (turn.Turn, error)
}

// Waiter waits for turns to end.
type Waiter interface {
	Wait(ctx context.Context, operationIDs []string, all bool) ([]turn.Turn, error)
}

// MemoryWriter creates memories. It is apart from Service because it needs a chat to do so.
type MemoryWriter struct {
	account *Service
	engine  Submitter
	turns   Waiter
}

// NewMemoryWriter returns a MemoryWriter.
func NewMemoryWriter(account *Service, engine Submitter, turns Waiter) *MemoryWriter {
	return &MemoryWriter{account: account, engine: engine, turns: turns}
}

// Remembered is the result of asking ChatGPT to remember something.
type Remembered struct {
	Success        bool        `json:"success" jsonschema:"True only when the memory was then seen in the list"`
	Memory         *Memory     `json:"memory,omitempty" jsonschema:"As it was saved, perhaps reworded"`
	Content        string      `json:"content"`
	Method         string      `json:"method"`
	Status         turn.Status `json:"status" jsonschema:"running until the chat has ended and the list has been checked; then completed"`
	OperationID    string      `json:"operation_id"`
	ConversationID string      `json:"conversation_id"`
	Response       string      `json:"response" jsonschema:"The start of ChatGPT's reply"`
	Note           string      `json:"note"`

	answered *turn.Turn
}

// Carried returns the turn whose answer this result delivers, or nil.
func (r Remembered) Carried() *turn.Turn { return r.answered }

// Create asks in a new chat, which is the site's only way, and then
// looks for the memory. Repeating it with the result's operation id goes on waiting.
func (w *MemoryWriter) Create(ctx context.Context, content, operationID string) (Remembered, error) {
	if err := cmp.Or(w.account.MayWrite(), checkFilled("content", content)); err != nil {
		return Remembered{}, err
	}
	// The earlier list shows which memory is new, even if it was reworded. It is cached for a repeat of this call.
	baseline := w.account.memorySource("before:" + turn.Digest(content))
	baseline.TTL = cache.ResumeTTL
	before, err := cache.Get(ctx, w.account.cache, baseline, false, nil)
	if err != nil {
		return Remembered{}, err
	}
	t, err := w.engine.Submit(turn.Request{Message: "Please remember this: " + content, Key: operationID, Confirmed: true})
	if err == nil {
		t, err = w.awaitEnd(ctx, t.OperationID)
	}
	if err != nil {
		w.account.cache.Forget(baseline.Key)
		return Remembered{}, err
	}
	var reply []rune
	if t.Status == turn.Completed {
		reply = []rune(t.Answer.Text)
	}
	result := Remembered{
		Content: content, Method: "chat", Status: turn.Running, OperationID: t.OperationID, ConversationID: t.ConversationID,
		Response: string(reply[:min(len(reply), responseRunes)]),
		Note:     "Not known yet. Repeat this call with this operation_id, which never sends twice.",
	}
	if !t.Status.Ended() {
		return result, nil
	}
	after, err := cache.Get(ctx, w.account.cache, w.account.memorySource(memoriesKey), true, nil)
	if err != nil {
		result.Note = "The list could not be checked: " + err.Error() + ". " + result.Note
		return result, nil
	}
	w.account.cache.Forget(baseline.Key)
	result.Status, result.Memory = turn.Completed, newMemory(before.Value.Items, after.Value.Items, content)
	result.Success, result.Note = result.Memory != nil, "The memory is in the list."
	if !result.Success {
		result.Note = "ChatGPT answered, but no new memory is in the list. It may have declined, or memory may be off."
	}
	result.answered = &t
	return result, nil
}

// awaitEnd returns the turn as it is when ctx ends. A turn that ended badly is an error.
func (w *MemoryWriter) awaitEnd(ctx context.Context, operationID string) (turn.Turn, error) {
	turns, err := w.turns.Wait(ctx, []string{operationID}, true)
	if err != nil {
		return turn.Turn{}, err
	}
	if turns[0].Error != nil {
		return turn.Turn{}, turns[0].Error
	}
	return turns[0], nil
}

func newMemory(before, after []Memory, content string) *Memory {
	wanted := strings.ToLower(strings.Trim(content, " \t\r\n.。"))
	at := slices.IndexFunc(after, func(m Memory) bool { return wanted != "" && strings.Contains(strings.ToLower(m.Content), wanted) })
	if at < 0 {
		at = slices.IndexFunc(after, func(m Memory) bool {
			return !slices.ContainsFunc(before, func(old Memory) bool { return old.Content == m.Content })
		})
	}
	if at < 0 {
		return nil
	}
	return &after[at]
}
