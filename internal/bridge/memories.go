package bridge

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
)

const (
	memoriesKey   = "memories"
	responseRunes = 200
)

// Memory is one saved memory.
type Memory struct {
	ID        string `json:"id"`
	Content   string `json:"content"`
	CreatedAt string `json:"created_at" jsonschema:"Empty when the site does not say"`
	UpdatedAt string `json:"updated_at" jsonschema:"Only its date is meaningful"`
}

func (m Memory) identity() string { return m.ID }

func (b *Bridge) memorySource(key string) source[pile[Memory]] {
	return onePage(b, key, "list memories", "/memories?include_memory_entries=true", shortLife, chatgpt.ParseMemories, func(m chatgpt.Memory) Memory {
		return Memory{ID: m.ID, Content: m.Content, CreatedAt: stamp(m.Created), UpdatedAt: stamp(m.Updated)}
	})
}

// Memories lists the account's saved memories.
func (b *Bridge) Memories(ctx context.Context, window Window) (Listing[Memory], error) {
	return list(ctx, b, b.memorySource(memoriesKey), window)
}

// DeleteMemory deletes one memory.
func (b *Bridge) DeleteMemory(ctx context.Context, id string) (Changed, error) {
	if err := b.MayDestroy(); err != nil {
		return Changed{}, err
	}
	if !siteIDPattern.MatchString(id) {
		return Changed{}, Invalid("memory_id", "memory_id must be an id from the list of memories; got %.80q", id)
	}
	if err := b.changeOnly(ctx, "delete the memory", SiteRequest{Method: http.MethodDelete, Path: "/memories/" + id}); err != nil {
		return Changed{}, err
	}
	dropItem[Memory](&b.cache, memoriesKey, id)
	return Changed{Success: true, MemoryID: id}, nil
}

// Remembered is what came of asking ChatGPT to remember something.
type Remembered struct {
	carrying
	Success        bool    `json:"success" jsonschema:"True only when the memory was then seen in the list"`
	Memory         *Memory `json:"memory,omitempty" jsonschema:"As it was saved, perhaps reworded"`
	Content        string  `json:"content"`
	Method         string  `json:"method"`
	Status         Status  `json:"status" jsonschema:"running until the chat has ended and the list has been checked; then completed"`
	OperationID    string  `json:"operation_id"`
	ConversationID string  `json:"conversation_id"`
	Response       string  `json:"response" jsonschema:"The start of ChatGPT's reply"`
	Note           string  `json:"note"`
}

// CreateMemory asks in a new chat, which is the site's only way, and then
// looks for the memory. Repeating it with the result's operation id goes on waiting.
func (b *Bridge) CreateMemory(ctx context.Context, content, operationID string) (Remembered, error) {
	if err := cmp.Or(b.MayWrite(), checkFilled("content", content)); err != nil {
		return Remembered{}, err
	}
	// The list as it was tells a reworded memory from the others. It is kept apart, for a repeat of this call.
	baseline := b.memorySource("before:" + digest(content))
	baseline.life = resumeLife
	before, err := cached(ctx, b, baseline, false, nil)
	if err != nil {
		return Remembered{}, err
	}
	turn, err := b.Submit(Request{Message: "Please remember this: " + content, Key: operationID, Confirmed: true})
	if err == nil {
		turn, err = b.awaitEnd(ctx, turn.OperationID)
	}
	if err != nil {
		b.cache.forget(baseline.key)
		return Remembered{}, err
	}
	reply := []rune(turn.View().Content)
	result := Remembered{
		Content: content, Method: "chat", Status: Running, OperationID: turn.OperationID, ConversationID: turn.ConversationID,
		Response: string(reply[:min(len(reply), responseRunes)]),
		Note:     "Not known yet. Repeat this call with this operation_id, which never sends twice.",
	}
	if !turn.Status.Ended() {
		return result, nil
	}
	after, err := cached(ctx, b, b.memorySource(memoriesKey), true, nil)
	if err != nil {
		result.Note = "The list could not be checked: " + err.Error() + ". " + result.Note
		return result, nil
	}
	b.cache.forget(baseline.key)
	result.Status, result.Memory = Completed, newMemory(before.value.Items, after.value.Items, content)
	result.Success, result.Note = result.Memory != nil, "The memory is in the list."
	if !result.Success {
		result.Note = "ChatGPT answered, but no new memory is in the list. It may have declined, or memory may be off."
	}
	result.turn = &turn
	return result, nil
}

// awaitEnd returns the turn as it is when ctx ends. A turn that ended badly is an error.
func (b *Bridge) awaitEnd(ctx context.Context, operationID string) (Turn, error) {
	turns, err := b.WaitTurns(ctx, []string{operationID}, true)
	if err != nil {
		return Turn{}, err
	}
	if turns[0].Error != nil {
		return Turn{}, turns[0].Error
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
