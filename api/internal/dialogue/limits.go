package dialogue

import (
	"slices"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// A body may be large because of its pictures and its old messages. These limits keep the rest of it cheap.
const (
	maxMessages = 50_000
	// This is for all the names and ids in a request's options together.
	maxOptionBytes = 64 << 10
)

func (a *Ask) checkSize() error {
	if a.tooManyMessages {
		return errcode.PromptTooLong.Errorf("the request has more than %d messages, which is the limit", maxMessages)
	}
	o := &a.Base.Options
	names := []string{a.Base.Key, a.Base.ConversationID, a.After, a.Attempt, o.Project, o.GPTID, o.IfLastMessageID, o.Model, o.Effort, o.Mode}
	if totalBytes(names, o.Apps, o.Files) > maxOptionBytes {
		return errcode.Invalid("", "the request's model, ids, apps and other options add up to more than %d bytes", maxOptionBytes)
	}
	return nil
}

// shortened replaces the messages by their digests if there is more text than a prompt can hold. Shorter
// ones stay as they are, because their fingerprints are stored.
func shortened(messages []string) []string {
	if totalBytes(messages) <= turn.MaxPromptBytes {
		return messages
	}
	digests := slices.Clone(messages)
	for i, text := range messages {
		digests[i] = turn.Digest(text)
	}
	return digests
}

func totalBytes(lists ...[]string) (total int) {
	for _, list := range lists {
		for _, text := range list {
			total += len(text)
		}
	}
	return total
}
